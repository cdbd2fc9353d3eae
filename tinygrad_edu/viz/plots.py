"""Plots of what a network has learned. Each takes `ax=`, returns the Axes, and never shows it."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import ops
from ..arrays import Array
from ..checks import check_count, column_names, read_labels, read_rows
from ..engine import no_grad
from ..module import Module
from ..nn import Layer, Sequential, Unit, steps
from ..perceptron import Perceptron
from ..training import History, fit
from .diagram import INK, FilePath, checked_path

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours for colour-blind readers, and three more. Each class has a marker too.
COLORS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
COLORS += ["#999933", "#882255", "#888888"]
MARKERS = "o^sDvPX*<>p"
MAX_CLASSES = 30
MAX_LINES = 16
_PLATE = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": "none", "alpha": 0.85}


def plot_boundary(model: Any, X: Any, y: Any, *, ax: Axes | None = None) -> Axes:
    """The points of a task with two inputs, over the regions that `model` gives to each class.

    `model` is a network, a Perceptron, or anything with `predict`. One output without an
    activation could be a logit or a probability, so both its 0 and its 0.5 are drawn.
    """
    rows, labels = _points(X, y)
    across, up, grid = _grid(rows)
    scores, classes = _scores(model, grid, np.unique(labels))
    ax = _axes(ax)
    if scores.ndim == 1:
        field = scores.reshape(across.shape)
        ax.contourf(across, up, field, 20, cmap="RdBu_r", alpha=0.25)
        lines = ax.contour(across, up, field, [0, 0.5], colors=INK, linestyles=["--", "-"])
        ax.clabel(lines, fmt="output %g")
    else:
        for k in np.unique(scores.argmax(axis=1)):
            lead = (scores[:, k] - np.delete(scores, k, axis=1).max(axis=1)).reshape(across.shape)
            ax.contourf(across, up, lead, [-1e-300, np.inf], colors=[_color(k)], alpha=0.16)
            ax.contour(across, up, lead, [0], colors=INK, linewidths=1.2)
    _scatter(ax, rows, labels, classes, column_names(X) or ["x1", "x2"])
    return ax


def plot_hidden(model: Module, X: Any, y: Any, *, layer: int = 0, ax: Axes | None = None) -> Axes:
    """The points as hidden layer number `layer` sees them.

    With two inputs it splits `ax`: on the left is each neuron's line z = 0 among the inputs.
    More than two neurons are shown along the directions in which the points vary most, or,
    before a single output neuron, along that neuron's z.
    """
    rows, labels = _points(X, y)
    parts = steps(model)
    hidden = [i for i, part in enumerate(parts[:-1]) if isinstance(part, Layer)]
    if not -len(hidden) <= layer < len(hidden):
        raise ValueError(
            f"Expected a model with hidden layer number {layer}, got {len(hidden)} hidden layers. "
            "Pass an MLP such as MLP([2, 2, 1]), and count its hidden layers from 0."
        )
    index, classes = hidden[layer], np.unique(labels)
    with no_grad():
        seen = Sequential(*parts[: index + 1])(rows).data
    width = seen.shape[1]
    ax = inner = _axes(ax, width=10 if rows.shape[1] == 2 else 5.4)
    if rows.shape[1] == 2:
        inner = _split(ax)
        across, up, grid = _grid(rows)
        with no_grad():
            z = parts[index].weighted_sum(Sequential(*parts[:index])(grid) if index else grid).data
        for i in range(min(width, MAX_LINES)):
            line = ax.contour(across, up, z[:, i].reshape(up.shape), [0], colors=INK, linewidths=1)
            if len(path := np.asarray(line.get_paths()[0].vertices)):
                spot = path[len(path) * (1 + i % 4) // 5]
                ax.text(
                    spot[0], spot[1], f"h{i + 1}", ha="center", va="center", bbox=_PLATE, zorder=2.5
                )
        _scatter(ax, rows, labels, classes, column_names(X) or ["x1", "x2"])
        whose = "each neuron" if width <= MAX_LINES else f"{MAX_LINES} of {width} neurons"
        ax.set_title(f"The inputs, with z = 0 for {whose}")
    if width == 2:
        plot_boundary(Sequential(*parts[index + 1 :]), seen, labels, ax=inner)
        inner.set(xlabel="h1", ylabel="h2")
    elif width == 1:
        spread = np.column_stack([seen, np.searchsorted(classes, labels)])
        _scatter(inner, spread, labels, classes, ["h1", "class"])
    else:
        _scatter_flattened(inner, seen, labels, parts[index + 1])
    inner.set_title("As the hidden layer sees them")
    return ax


def plot_history(history: History, *, label: str = "", ax: Axes | None = None) -> Axes:
    """The loss per epoch, with the validation loss dashed. `label` tells runs on one `ax` apart."""
    if not (isinstance(history, History) and history.loss):
        raise TypeError(
            f"Expected a History with losses, got {type(history).__name__}. "
            "Pass what fit returned, or History(loss=[...]) from a loop of your own."
        )
    ax = _axes(ax)
    color = _color(sum(line.get_linestyle() == "-" for line in ax.lines))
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
    _legend(ax, list(ax.lines))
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
    ax = plot_boundary(model, X, y, ax=figure.add_subplot())  # refuses bad data before training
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


def _axes(ax: Axes | None, width: float = 5.4) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot  # here, because the diagrams do without it and it loads slowly

    return pyplot.subplots(figsize=(width, 4.4), layout="constrained")[1]


def _split(ax: Any) -> Any:
    """Move ax into the left half of its place, and return new Axes for the right half."""
    left, right = ax.get_subplotspec().subgridspec(1, 2)
    ax.set_subplotspec(left)
    return ax.figure.add_subplot(right)


def _color(k: int) -> str:
    return COLORS[k % len(COLORS)]


def _points(X: Any, y: Any) -> tuple[Array, Array]:
    rows = read_rows(X)
    labels = read_labels(rows, y)
    if (count := len(np.unique(labels))) > MAX_CLASSES:
        raise ValueError(
            f"Expected at most {MAX_CLASSES} classes in y, got {count} different values. "
            "For numbers, plot model.predict(X) against y."
        )
    return rows, labels


def _grid(rows: Array) -> tuple[Array, Array, Array]:
    if rows.shape[1] != 2:
        raise ValueError(
            f"Expected 2 columns to draw in a plane, got {rows.shape[1]}. "
            "Train on two columns, or use plot_hidden."
        )
    low, high = rows.min(axis=0), rows.max(axis=0)
    margin = np.where(high > low, (high - low) * (0.3 if len(rows) < 10 else 0.07), 1)
    across, up = np.meshgrid(*np.linspace(low - margin, high + margin, 200).T)
    return across, up, np.column_stack([across.ravel(), up.ravel()])


def _scores(model: Any, grid: Array, present: Array) -> tuple[Array, Array]:
    """A score per class for each point, the highest of which wins, and the classes."""
    if isinstance(model, Perceptron):
        z = model.weighted_sum(grid)
        scores, classes = np.column_stack([-z, z]), model.classes
    elif isinstance(model, Module):
        with no_grad():
            output = model(grid)
        scores = output.data.reshape(len(grid), -1)
        if scores.shape[1] == 1 and output.op not in (ops.sigmoid, ops.step, ops.sign):
            return scores[:, 0], present
        if scores.shape[1] == 1:
            scores = np.hstack([-scores if output.op is ops.sign else 1 - scores, scores])
        classes = np.array([-1, 1]) if output.op is ops.sign else np.arange(scores.shape[1])
    else:
        predicted = model.predict(grid)
        classes = np.union1d(predicted, present)
        scores = (predicted[:, None] == classes).astype(float)
    if len(present) == len(classes):
        return scores, present  # such as words, for class numbers in their sorted order
    if not set(present.tolist()) <= set(classes.tolist()):
        raise ValueError(
            f"Expected labels among the classes {classes.tolist()}, got {present.tolist()}. "
            "Pass the labels that it was trained on."
        )
    return scores, classes


def _scatter(ax: Axes, rows: Array, labels: Array, classes: Array, names: list[str]) -> None:
    size = float(np.clip(5000 / len(rows), 3, 90))
    dots = [
        ax.scatter(
            rows[labels == name, 0],
            rows[labels == name, 1],
            s=size,
            color=_color(k),
            marker=MARKERS[k % len(MARKERS)],
            edgecolors="white",
            linewidths=0.5 * (size > 10),
            label=str(name),
            zorder=3,
        )
        for k, name in enumerate(classes)
        if name in labels
    ]
    ax.locator_params(nbins=6)
    ax.set_xlabel(names[0], parse_math=False)
    ax.set_ylabel(names[1], parse_math=False)
    _legend(
        ax,
        dots,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        markerscale=(40 / size) ** 0.5,
        frameon=False,
        handletextpad=0,
        borderaxespad=0,
    )


def _scatter_flattened(ax: Axes, seen: Array, labels: Array, following: Any) -> None:
    centred, width = seen - seen.mean(axis=0), seen.shape[1]
    names = [f"main direction {i} of {width} neurons" for i in (1, 2)]
    single = isinstance(following, Unit) and following.weight.size == width
    if single:  # the main directions need not be those that separate the classes, but this one is
        w = following.weight._current().reshape(-1)
        centred = centred - np.outer(centred @ w, w) / (w @ w or 1)
    flat = centred @ np.linalg.eigh(centred.T @ centred).eigenvectors[:, :-3:-1]
    if single:
        flat = np.column_stack([following.weighted_sum(seen).data, flat[:, 0]])
        names = ["z of the next neuron", f"main other direction of {width} neurons"]
        ax.axvline(0, color=INK, linewidth=1.2)
    _scatter(ax, flat, labels, np.unique(labels), names)


def _legend(ax: Axes, artists: list[Any], **options: Any) -> None:
    """A legend whose entries stay text, also with a $ in them or a _ in front."""
    legend = ax.legend(artists, [" "] * len(artists), **options)
    for entry, artist in zip(legend.get_texts(), artists, strict=True):
        entry.set(text=artist.get_label(), parse_math=False)
