"""Plots of a model's boundary and of its training. None of them calls show()."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any

import numpy as np

from ..nn import Module, Perceptron
from ..nn.outputs import CLASSIFYING, evaluate
from ..nn.tables import column_names
from ..support.checks import check_count
from ..training import History, fit
from ..training.task import Task
from ..value import Array, more_ops
from .axes import add_legend, class_color, class_order, grid_around, new_axes, read_points, scatter
from .diagram import INK, FilePath, checked_path

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_boundary(model: Any, X: Any, y: Any, *, ax: Axes | None = None) -> Axes:
    """The points of a task with two inputs, over the regions that `model` gives to each class.

    `model` is a network, a Perceptron, or anything with `predict`. One output without an
    activation could be a logit or a probability, so both its 0 and its 0.5 are drawn. Words in
    y stand for a network's class numbers in sorted order, or in the order of their categories.
    """
    rows, labels = read_points(model, X, y)
    across, up, grid = grid_around(rows)
    scores, classes = _scores(model, grid, np.unique(labels))
    if isinstance(model, Module) and not set(labels.tolist()) <= set(classes.tolist()):
        labels, classes = _numbered(y, labels, classes)
    ax = new_axes(ax)
    if scores.ndim == 1:
        field = scores.reshape(across.shape)
        ax.contourf(across, up, field, 20, cmap="RdBu_r", alpha=0.25)
        several = len(classes) > 2 and classes.dtype.kind in "iuf"
        levels = (classes[1:] + classes[:-1]) / 2 if several else [0, 0.5]
        lines = ax.contour(across, up, field, levels, colors=INK)
        ax.clabel(lines, fmt="output %g")
    else:
        for k in np.unique(scores.argmax(axis=1)):
            lead = (scores[:, k] - np.delete(scores, k, axis=1).max(axis=1)).reshape(across.shape)
            ax.contourf(across, up, lead, [-1e-300, np.inf], colors=[class_color(k)], alpha=0.16)
            ax.contour(across, up, lead, [0], colors=INK, linewidths=1.2)
    scatter(ax, rows, labels, classes, column_names(X) or ["x1", "x2"])
    return ax


def plot_history(history: History, *, label: str = "", ax: Axes | None = None) -> Axes:
    """The loss per epoch, with the validation loss dashed. `label` tells runs on one `ax` apart."""
    if not (isinstance(history, History) and history.loss):
        raise TypeError(
            f"Expected a History with losses, got {type(history).__name__}. "
            "Pass what fit returned, or History(loss=[...]) from a loop of your own."
        )
    ax = new_axes(ax)
    color = class_color(sum(line.get_linestyle() == "-" for line in ax.lines))
    curves = [
        (history.loss, "-", label or "training"),
        (history.val_loss, "--", f"{label} validation"),
    ]
    for curve, style, name in curves:
        if len(curve):
            dots = "o" * (len(curve) < 20)
            ax.plot(range(1, len(curve) + 1), curve, style + dots, color=color, label=name.strip())
    losses = np.concatenate([line.get_ydata() for line in ax.lines])
    wide = 0 < 30 * losses.min() < losses.max()
    ax.set(xlabel="epoch", ylabel="loss", yscale="log" if wide else "linear")
    ax.locator_params(axis="x", integer=True)
    add_legend(ax, list(ax.lines))
    return ax


def animate(
    model: Module,
    X: Any,
    y: Any,
    path: FilePath,
    *,
    epochs: int = 200,
    frames: int = 30,
    **options: Any,
) -> History:
    """Train `model` with `fit` and its options, and write a GIF of the boundary as it learns."""
    from matplotlib.animation import PillowWriter
    from matplotlib.figure import Figure

    file, figure = checked_path(path, (".gif",)), Figure(figsize=(5.4, 4.4), layout="constrained")
    Task(model, X, y, options.get("loss"))  # these two refuse bad input before any training
    ax = plot_boundary(model, X, y, ax=figure.add_subplot())
    ax.set_title("epoch 0")
    # The frames are closer together early on, when the boundary moves fastest.
    marks = np.linspace(0, 1, check_count("frames", frames, least=2)) ** 2
    wanted = set(np.ceil(marks * check_count("epochs", epochs)))
    stills = [("epoch 0", copy.deepcopy(model))]

    def keep(history: History) -> None:
        if len(history.loss) in wanted:
            title = f"epoch {len(history.loss)}, loss {history.loss[-1]:.3g}"
            stills.append((title, copy.deepcopy(model)))

    history = fit(model, X, y, epochs=epochs, on_epoch=keep, **options)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # so that the frames do not jitter
    writer = PillowWriter(fps=6)
    with writer.saving(figure, file, dpi=90):
        for title, still in stills:
            ax.clear()
            plot_boundary(still, X, y, ax=ax).set_title(title)
            writer.grab_frame()
    return history


def _scores(model: Any, grid: Array, present: Array) -> tuple[Array, Array]:
    """A score per class for each point, the highest of which wins, and the classes."""
    if isinstance(model, Perceptron):
        z = model.weighted_sum(grid)
        scores, classes = np.column_stack([-z, z]), model.classes
    elif isinstance(model, Module):
        outputs, op = evaluate(model, grid)
        scores = outputs.reshape(len(grid), -1)
        if scores.shape[1] == 1 and op not in CLASSIFYING:
            return scores[:, 0], present
        if scores.shape[1] == 1:
            scores = np.hstack([-scores if op is more_ops.sign else 1 - scores, scores])
        return scores, np.array([-1, 1]) if op is more_ops.sign else np.arange(scores.shape[1])
    else:
        predicted = model.predict(grid)
        classes = np.union1d(predicted, present)
        scores = (predicted[:, None] == classes).astype(float)
    if not set(present.tolist()) <= set(classes.tolist()):
        raise ValueError(
            f"Expected labels among the classes {classes.tolist()}, got {present.tolist()}. "
            "Pass the labels that it was trained on."
        )
    return scores, classes


def _numbered(y: Any, labels: Array, numbers: Array) -> tuple[Array, Array]:
    """Labels and classes as "0: no", "1: yes", so that the legend shows how they were matched."""
    words = class_order(y, labels)
    if len(words) != len(numbers):
        raise ValueError(
            f"Expected one label for each of the classes {numbers.tolist()}, got "
            f"{', '.join(map(str, words))}. Pass the class numbers that it was trained on."
        )
    names = {word: f"{k}: {word}" for k, word in zip(numbers, words, strict=True)}
    return np.array([names[label] for label in labels]), np.array(list(names.values()))
