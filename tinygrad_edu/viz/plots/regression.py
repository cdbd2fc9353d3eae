"""How well a model's numbers meet their targets."""

from typing import Any

import numpy as np

from ...data.labels import are_class_numbers, are_numbers, listing
from ...data.outputs import evaluate
from ...data.tables import column_names
from ...nn import Module
from ...value import Array, ArrayLike
from .axes import Axes, Plot, add_legend, color, dot_size, ink, name_axes, new_axes, span_around
from .points import Predictor, predict, read_points

MAX_TARGETS = 10


def plot_fit(model: Predictor, X: ArrayLike, y: ArrayLike, *, ax: Axes | None = None) -> Plot:
    """A regression's curve over its points. For several inputs, predicted against true.

    `model` is a network, or anything with `predict`. Each column of y gets a colour.
    """
    rows, labels, columns = read_points(model, X, y)
    classes = model.data_schema.classes if isinstance(model, Module) else None
    if not are_numbers(labels) or (classes is not None and not are_class_numbers(classes, 2)):
        raise ValueError(
            f"Expected numbers in y, got the labels {listing(np.unique(labels))}. "
            "For classes, use plot_boundary."
        )
    truth, predicted = labels.reshape(len(rows), -1).astype(float), _outputs(model, rows, X)
    if predicted.shape != truth.shape or truth.shape[1] > MAX_TARGETS:
        raise ValueError(
            f"Expected one output for each of at most {MAX_TARGETS} targets, got "
            f"{predicted.shape[1]} for {truth.shape[1]}. For classes, use plot_boundary."
        )
    names = column_names(y) or ["y"]
    if len(names) < truth.shape[1]:
        names = [f"y{k + 1}" for k in range(truth.shape[1])]
    ax, subject = new_axes(ax), names[0] if len(names) == 1 else "y"
    if rows.shape[1:] == (1,):
        drawn = _draw_dots(ax, np.broadcast_to(rows, truth.shape), truth, names)
        x = span_around(rows, 0.03, ax.get_xscale())
        for k, curve in enumerate(_outputs(model, x[:, None], X).T):
            shade = ink(ax) if len(names) == 1 else color(k)
            drawn += ax.plot(x, curve, color=shade, label="predicted")
        name_axes(ax, columns[0], subject)
    else:
        drawn, ends = _draw_dots(ax, truth, predicted, names), [truth.min(), truth.max()]
        drawn += ax.plot(ends, ends, "--", color=ink(ax), label="predicted = true")
        name_axes(ax, f"true {subject}", f"predicted {subject}")
    add_legend(ax, drawn)
    return ax


def _draw_dots(ax: Axes, across: Array, up: Array, names: list[str]) -> list[Any]:
    """A colour of dots for each target, which is a column of both arrays."""
    style: dict[str, Any] = {"s": min(dot_size(len(up)), 30), "alpha": 0.6, "linewidths": 0}
    return [
        ax.scatter(across[:, k], up[:, k], color=color(k), label=name, **style)
        for k, name in enumerate(names)
    ]


def _outputs(model: Predictor, rows: Array, X: ArrayLike) -> Array:
    """A row of numbers for each row. A sigmoid shows its curve, and not the class."""
    if isinstance(model, Module):
        return evaluate(model, rows)[0].reshape(len(rows), -1)
    return np.reshape(predict(model, rows, X), (len(rows), -1))
