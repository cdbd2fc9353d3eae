"""A classifier's regions, under the points that it learned from."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ...data.labels import are_class_numbers, class_numbers, distinct_labels, listing
from ...data.outputs import CLASSIFYING, evaluate
from ...nn import Module, Perceptron
from ...value import Array, more_ops
from ..labels import INK
from .axes import (
    Points,
    class_color,
    grid_around,
    new_axes,
    read_classified_points,
    scatter,
    table_like,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_boundary(model: Any, X: Any, y: Any, *, ax: Axes | None = None) -> Axes:
    """The points of a task with two inputs, over the regions that `model` gives to each class.

    `model` is a network, a Perceptron, or anything with `predict`. One output without an
    activation is cut halfway between the labels; for 0 and 1 it could be a logit too, so its 0
    is drawn as well. For a network that knows no labels, the legend shows how they were matched.
    """
    points = read_classified_points(model, X, y)
    if isinstance(model, Module):
        grid_around(points.rows, ax)  # refuses any but two columns
        points, classes = network_classes(model, y, points)
        ax = new_axes(ax)
        draw_boundary(ax, model, points.rows, classes)
    else:
        across, up, grid = grid_around(points.rows, ax)
        scores, classes = _other_scores(model, grid, X, points.labels)
        ax = new_axes(ax)
        _draw_regions(ax, across, up, scores)
    scatter(ax, points, classes)
    return ax


def draw_boundary(ax: Axes, model: Module, rows: Array, classes: Array) -> None:
    """Shade the plane around the rows by what a network makes of it."""
    across, up, grid = grid_around(rows, ax)
    scores, numbers = _network_scores(model, grid)
    if numbers is None:
        _draw_levels(ax, across, up, scores.reshape(up.shape), classes)
    else:
        _draw_regions(ax, across, up, scores)


def _network_scores(model: Module, rows: Array) -> tuple[Array, Array | None]:
    """A score per class for each row, and the class numbers. One plain output has none."""
    outputs, op = evaluate(model, rows)
    scores = outputs.reshape(len(rows), -1)
    if scores.shape[1] > 1:
        return scores, np.arange(scores.shape[1])
    if op is more_ops.sign:
        return np.hstack([-scores, scores]), np.array([-1, 1])
    if op in CLASSIFYING and not model.data_schema.fractions:
        return np.hstack([1 - scores, scores]), np.arange(2)
    return scores, None


def _other_scores(model: Any, grid: Array, X: Any, labels: Array) -> tuple[Array, Array]:
    if isinstance(model, Perceptron):
        z = model.weighted_sum(grid)
        class_numbers(labels, model.classes)  # refuses labels that it does not know
        return np.column_stack([-z, z]), model.classes
    predicted = np.ravel(model.predict(table_like(X, grid)))
    classes = np.union1d(predicted, labels)
    return (predicted[:, None] == classes).astype(float), classes


def network_classes(model: Module, y: Any, points: Points) -> tuple[Points, Array]:
    """The points under the labels to show, and the label for each of a network's classes."""
    known, labels = model.data_schema.classes, points.labels
    _, numbers = _network_scores(model, points.rows[:2])
    if numbers is None:
        return points, distinct_labels(y, labels)
    if known is not None and len(known) == len(numbers):
        knows_labels = not are_class_numbers(known, len(known))
        if knows_labels or set(labels.tolist()) <= set(known.tolist()):
            class_numbers(labels, known)  # refuses labels that it does not know
            return points, known
    if set(labels.tolist()) <= set(numbers.tolist()):
        return points, numbers
    return _matched_to_numbers(y, points, numbers, was_trained=known is not None)


def _matched_to_numbers(
    y: Any, points: Points, numbers: Array, was_trained: bool
) -> tuple[Points, Array]:
    """For a network that knows only class numbers, labels such as "0: cat" show the match."""
    labels = points.labels
    words = distinct_labels(y, labels, len(numbers))
    if len(words) != len(numbers):
        raise ValueError(
            f"Expected one label for each of the classes {numbers.tolist()}, got "
            f"{listing(words)}. Pass the class numbers that it was trained on."
        )
    if was_trained and (words != np.sort(words)).any():
        raise ValueError(
            f"Expected the class numbers that the model was trained on, got {listing(words)}, "
            "which could have been numbered in that order or sorted. Pass the numbers, or fit "
            "the model to these labels."
        )
    shown = np.array([f"{k}: {word}" for k, word in zip(numbers, words, strict=True)])
    return points._replace(labels=shown[class_numbers(labels, words)]), shown


def _draw_regions(ax: Axes, across: Array, up: Array, scores: Array) -> None:
    """Shade where each class has the highest score."""
    scores = scores.reshape(*up.shape, -1)
    for k in np.unique(scores.argmax(axis=-1)):
        lead = scores[..., k] - np.delete(scores, k, axis=-1).max(axis=-1, initial=-1e300)
        ax.contourf(across, up, lead, [-1e-300, np.inf], colors=[class_color(k)], alpha=0.16)
        ax.contour(across, up, lead, [0], colors=INK, linewidths=1.2)


def _draw_levels(ax: Axes, across: Array, up: Array, outputs: Array, classes: Array) -> None:
    """Shade one plain output, with a line where it is halfway between two labels."""
    levels = np.array([0, 0.5])
    if classes.dtype.kind in "iuf" and len(classes) > 1 and not are_class_numbers(classes, 2):
        ordered = np.sort(classes).astype(float)
        levels = (ordered[1:] + ordered[:-1]) / 2
    ax.contourf(across, up, outputs, 20, cmap="RdBu_r", alpha=0.25)
    ax.clabel(ax.contour(across, up, outputs, levels, colors=INK), fmt="output %g")
