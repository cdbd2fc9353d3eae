"""The points as a hidden layer sees them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..nn import Layer, Module, Sequential, Unit
from ..nn.structure import steps
from ..nn.tables import column_names
from ..value import Array, no_grad
from .axes import class_order, grid_around, new_axes, read_points, scatter
from .diagram import INK
from .plots import plot_boundary

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_LINES = 16
_PLATE = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": "none", "alpha": 0.85}


def plot_hidden(model: Module, X: Any, y: Any, *, layer: int = 0, ax: Axes | None = None) -> Axes:
    """The points as hidden layer number `layer` sees them.

    With two inputs it splits `ax`: on the left is each neuron's line z = 0 among the inputs.
    More than two neurons are shown along the directions in which the points vary most, or,
    before a single output neuron, along that neuron's z.
    """
    rows, labels = read_points(model, X, y)
    parts = steps(model)
    hidden = [i for i, part in enumerate(parts[:-1]) if isinstance(part, Layer)]
    if not -len(hidden) <= layer < len(hidden):
        raise ValueError(
            f"Expected a model with hidden layer number {layer}, got {len(hidden)} hidden layers. "
            "Pass an MLP such as MLP([2, 2, 1]), and count its hidden layers from 0."
        )
    index, classes = hidden[layer], class_order(y, labels)
    with no_grad():
        seen = Sequential(*parts[: index + 1])(rows).data
    width = seen.shape[1]
    ax = inner = new_axes(ax, width=10 if rows.shape[1] == 2 else 5.4)
    if rows.shape[1] == 2:
        inner = _split(ax)
        across, up, grid = grid_around(rows)
        with no_grad():
            z = parts[index].weighted_sum(Sequential(*parts[:index])(grid) if index else grid).data
        for i in range(min(width, MAX_LINES)):
            line = ax.contour(across, up, z[:, i].reshape(up.shape), [0], colors=INK, linewidths=1)
            if len(path := np.asarray(line.get_paths()[0].vertices)):
                spot = path[len(path) * (1 + i % 4) // 5]
                ax.text(
                    spot[0], spot[1], f"h{i + 1}", ha="center", va="center", bbox=_PLATE, zorder=2.5
                )
        scatter(ax, rows, labels, classes, column_names(X) or ["x1", "x2"])
        whose = "each neuron" if width <= MAX_LINES else f"{MAX_LINES} of {width} neurons"
        ax.set_title(f"The inputs, with z = 0 for {whose}")
    if width == 2:
        plot_boundary(Sequential(*parts[index + 1 :]), seen, y, ax=inner)
        inner.set(xlabel="h1", ylabel="h2")
    elif width == 1:
        spread = np.column_stack([seen, (labels[:, None] == classes).argmax(axis=1)])
        scatter(inner, spread, labels, classes, ["h1", "class"])
    else:
        _scatter_flattened(inner, seen, labels, classes, parts[index + 1])
    inner.set_title("As the hidden layer sees them")
    return ax


def _split(ax: Any) -> Any:
    """Move ax into the left half of its place, and return new Axes for the right half."""
    left, right = ax.get_subplotspec().subgridspec(1, 2)
    ax.set_subplotspec(left)
    return ax.figure.add_subplot(right)


def _scatter_flattened(
    ax: Axes, seen: Array, labels: Array, classes: Array, following: Any
) -> None:
    centred, width = seen - seen.mean(axis=0), seen.shape[1]
    names = [f"main direction {i} of {width} neurons" for i in (1, 2)]
    single = isinstance(following, Unit) and following.weight.size == width
    if single:  # the main directions need not be those that separate the classes, but this one is
        w = following.weight.numbers.reshape(-1)
        centred = centred - np.outer(centred @ w, w) / (w @ w or 1)
    flat = centred @ np.linalg.eigh(centred.T @ centred).eigenvectors[:, :-3:-1]
    if single:
        flat = np.column_stack([following.weighted_sum(seen).data, flat[:, 0]])
        names = ["z of the next neuron", f"main other direction of {width} neurons"]
        ax.axvline(0, color=INK, linewidth=1.2)
    scatter(ax, flat, labels, classes, names)
