"""What the plots share: reading points, and drawing them on matplotlib's Axes."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...data.schema import check_one_label_per_row, known_columns, read_examples
from ...data.tables import as_rows, column_names
from ...value import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours for colour-blind readers, and three more. Each class has a marker too.
COLORS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
COLORS += ["#999933", "#882255", "#888888"]
MARKERS = "o^sDvPX*<>p"
MAX_CLASSES = 30
_OURS = "tinygrad_edu"  # marks what these plots drew, on Axes that the user may draw on too
_serial = itertools.count()
GRID = 200  # points along each axis


class Points(NamedTuple):
    rows: Array
    labels: Array  # one for each row, as the user gave them
    columns: list[str]


def read_points(model: Any, X: Any, y: Any) -> Points:
    """X with its columns in the model's order, and y."""
    known = known_columns(model)
    cells, labels = read_examples(X, y, known)
    rows = as_rows(cells)
    columns = known or column_names(X) or [f"x{i + 1}" for i in range(rows.shape[1])]
    return Points(rows, labels, columns)


def read_classified_points(model: Any, X: Any, y: Any) -> Points:
    rows, labels, columns = read_points(model, X, y)
    check_one_label_per_row(rows, labels)
    count = len(np.unique(labels))
    if count > MAX_CLASSES:
        raise ValueError(
            f"Expected at most {MAX_CLASSES} classes in y, got {count} different values. "
            "For numbers, use plot_fit."
        )
    return Points(rows, labels.ravel(), columns)


def table_like(X: Any, rows: Array) -> Any:
    """New rows as a DataFrame if X is one, for a model that picks its columns by name."""
    return type(X)(rows, columns=X.columns) if hasattr(X, "iloc") and X.ndim == 2 else rows


def new_axes(ax: Axes | None, width: float = 5.4) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot  # here, because the diagrams do without it and it loads slowly

    return pyplot.subplots(figsize=(width, 4.4), layout="constrained")[1]


def class_color(k: int) -> str:
    return COLORS[k % len(COLORS)]


def dot_size(count: int) -> float:
    return float(np.clip(5000 / count, 3, 90))


def span_around(numbers: Array, margin: float, scale: str) -> Array:
    """Evenly spaced points on an axis of that scale, from below the numbers to above them."""
    if scale == "log" and numbers.min() > 0:
        return np.asarray(np.exp(span_around(np.log(numbers), margin, "linear")))
    low, high = float(numbers.min()), float(numbers.max())
    room = (high - low) * margin if high > low else 1
    return np.linspace(low - room, high + room, GRID)


def grid_around(rows: Array, ax: Axes | None) -> tuple[Array, Array, Array]:
    if rows.shape[1] != 2:
        raise ValueError(
            f"Expected 2 columns to draw in a plane, got {rows.shape[1]}. "
            "Train on two columns, or use plot_hidden."
        )
    margin = 0.3 if len(rows) < 10 else 0.07
    across, up = np.meshgrid(
        span_around(rows[:, 0], margin, ax.get_xscale() if ax else "linear"),
        span_around(rows[:, 1], margin, ax.get_yscale() if ax else "linear"),
    )
    return across, up, np.column_stack([across.ravel(), up.ravel()])


def scatter(ax: Axes, points: Points, classes: Array) -> None:
    """The points, with a colour and a marker for each class, and their legend."""
    size, dots = dot_size(len(points.rows)), []
    for k, label in enumerate(classes):
        rows = points.rows[points.labels == label]
        if len(rows):
            style: dict[str, Any] = {"color": class_color(k), "marker": MARKERS[k % len(MARKERS)]}
            style |= {"edgecolors": "white", "linewidths": 0.5 if size > 10 else 0, "zorder": 3}
            dots.append(ax.scatter(rows[:, 0], rows[:, 1], size, label=str(label), **style))
    name_axes(ax, *points.columns)
    add_legend(
        ax,
        dots,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        markerscale=(40 / size) ** 0.5,
        frameon=False,
        handletextpad=0,
        borderaxespad=0,
    )


def name_axes(ax: Axes, across: str, up: str) -> None:
    """Label the axes that have no label yet. A column's name stays text, also with a $ in it."""
    for axis, name in (ax.xaxis, across), (ax.yaxis, up):
        if not axis.get_label_text():
            axis.set_label_text(name, parse_math="$" not in name, usetex=False)


def name_plot(ax: Axes, title: str) -> None:
    if not ax.get_title():
        ax.set_title(title)


def is_ours(artist: Any) -> bool:
    return str(getattr(artist, "get_gid", str)()).startswith(_OURS)


def add_legend(ax: Axes, artists: list[Any], **options: Any) -> None:
    """A legend of what the user has labelled on `ax`, and of `artists`, whose labels stay text."""
    for artist in artists:
        artist.set_gid(f"{_OURS}-{next(_serial)}")  # in an SVG, each id must be unique
    labelled = ax.get_legend_handles_labels()[0]  # which leaves out labels with a _ in front
    handles = [x for x in labelled if not is_ours(x)]
    theirs = len(handles)
    handles += [x for x in ax.get_children() if is_ours(x)]
    legend = ax.legend(handles, [" "] * len(handles), **options)
    for i, (entry, handle) in enumerate(zip(legend.get_texts(), handles, strict=True)):
        entry.set_text(str(handle.get_label()))
        if i >= theirs:
            entry.set(parse_math=False, usetex=False)
