"""A classifier's regions, under the points that it learned from."""

from typing import Any

import numpy as np

from ...data.labels import are_class_numbers, class_numbers, distinct_labels, listing
from ...data.outputs import CLASSIFYING, evaluate
from ...nn import Module, Perceptron
from ...value import Array, ArrayLike, more_ops
from .axes import GRID, Axes, Plot, color, ink, new_axes, span_around
from .points import Points, Predictor, predict, read_classified_points, scatter


def plot_boundary(model: Predictor, X: ArrayLike, y: ArrayLike, *, ax: Axes | None = None) -> Plot:
    """The points of a task with two inputs, over the regions that `model` gives to each class.

    `model` is a network, a Perceptron, or anything with `predict`. One output without an
    activation is cut halfway between the labels; for 0 and 1 it could be a logit too, so its 0
    is drawn as well. For a network that knows no labels, the legend shows how they were matched.
    """
    points = read_classified_points(model, X, y)
    if len(points.columns) != 2:
        raise ValueError(
            f"Expected 2 columns to draw in a plane, got {len(points.columns)}. "
            "Train on two columns, or use plot_hidden."
        )
    ax = new_axes(ax)
    plane = Plane(ax, points.rows)
    if isinstance(model, Module):
        points, classes = network_classes(model, y, points)
        plane.show_network(model, classes)
    elif isinstance(model, Perceptron):
        z, classes = model.weighted_sum(plane.rows), model.classes
        class_numbers(points.labels, classes)  # refuses labels that it does not know
        plane.show_regions(np.c_[-z, z])
    else:
        predicted = np.ravel(predict(model, plane.rows, X))
        classes = np.union1d(predicted, points.labels)
        plane.show_regions(1.0 * (predicted[:, None] == classes))
    scatter(ax, points, classes)
    return ax


class Plane:
    """A fine grid around some points. What it draws has a number for each of its `rows`."""

    def __init__(self, ax: Axes, points: Array) -> None:
        margin = 0.3 if len(points) < 10 else 0.07
        across = span_around(points[:, 0], margin, ax.get_xscale())
        up = span_around(points[:, 1], margin, ax.get_yscale())
        self.ax, self.grid = ax, np.meshgrid(across, up)
        self.rows = np.reshape(self.grid, (2, -1)).T

    def lines(self, heights: Array, levels: ArrayLike = (0,)) -> Any:
        surface = heights.reshape(GRID, GRID)
        return self.ax.contour(*self.grid, surface, levels, colors=[ink(self.ax)], linewidths=1.2)

    def shade(self, heights: Array, levels: ArrayLike, **look: Any) -> None:
        self.ax.contourf(*self.grid, heights.reshape(GRID, GRID), levels, alpha=0.2, **look)

    def show_regions(self, scores: Array) -> None:
        """Shade where each class has the highest score."""
        for k in np.unique(scores.argmax(axis=1)):
            lead = scores[:, k] - np.delete(scores, k, axis=1).max(axis=1, initial=-1e300)
            self.shade(lead, [-1e-300, np.inf], colors=color(k))
            self.lines(lead)

    def show_network(self, model: Module, classes: Array) -> None:
        """Its regions. For one plain output, a line where it is halfway between two labels."""
        scores, numbers = _scores(model, self.rows)
        if numbers is not None:
            return self.show_regions(scores)
        levels = np.array([0, 0.5])
        if classes.dtype.kind in "iuf" and len(classes) > 1 and not are_class_numbers(classes, 2):
            ordered = np.sort(classes).astype(float)
            levels = (ordered[1:] + ordered[:-1]) / 2
        self.shade(scores, 20, cmap="RdBu_r")
        self.ax.clabel(self.lines(scores, levels), fmt="output %g")


def _scores(model: Module, rows: Array) -> tuple[Array, Array | None]:
    """A score per class for each row, and the class numbers. One plain output has none."""
    outputs, op = evaluate(model, rows)
    scores = outputs.reshape(len(rows), -1)
    if scores.shape[1] > 1:
        return scores, np.arange(scores.shape[1])
    if op is more_ops.sign:
        return np.c_[-scores, scores], np.array([-1, 1])
    if op in CLASSIFYING and not model.data_schema.fractions:
        return np.c_[1 - scores, scores], np.arange(2)
    return scores, None


def network_classes(model: Module, y: ArrayLike, points: Points) -> tuple[Points, Array]:
    """The points under the labels to show, and the label for each of a network's classes."""
    known, labels, numbers = (
        model.data_schema.classes,
        points.labels,
        _scores(model, points.rows[:2])[1],
    )
    if numbers is None:
        return points, distinct_labels(y, labels)
    classes = known if known is not None and len(known) == len(numbers) else numbers
    if set(labels.tolist()) <= set(classes.tolist()):
        return points, classes
    if classes is known and not are_class_numbers(known, len(known)):
        class_numbers(labels, known)  # refuses the labels that it does not know

    # The network knows only class numbers. Labels such as "0: cat" show how they were matched.
    words = distinct_labels(y, labels, len(numbers))
    if len(words) != len(numbers):
        raise ValueError(
            f"Expected one label for each of the classes {numbers.tolist()}, got "
            f"{listing(words)}. Pass the class numbers that it was trained on."
        )
    if known is not None and (words != np.sort(words)).any():
        raise ValueError(
            f"Expected the class numbers that the model was trained on, got {listing(words)}, "
            "which could have been numbered in that order or sorted. Pass the numbers, or fit "
            "the model to these labels."
        )
    shown = np.array([f"{k}: {word}" for k, word in zip(numbers, words, strict=True)])
    return points._replace(labels=shown[class_numbers(labels, words)]), shown
