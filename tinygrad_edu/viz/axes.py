"""What the plots share: reading points, and drawing them on matplotlib's Axes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..nn.labels import read_labels
from ..nn.schema import known_columns
from ..nn.tables import as_rows, by_name, check_aligned, read_table
from ..value import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours for colour-blind readers, and three more. Each class has a marker too.
COLORS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
COLORS += ["#999933", "#882255", "#888888"]
MARKERS = "o^sDvPX*<>p"
MAX_CLASSES = 30


def new_axes(ax: Axes | None, width: float = 5.4) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot  # here, because the diagrams do without it and it loads slowly

    return pyplot.subplots(figsize=(width, 4.4), layout="constrained")[1]


def class_color(k: int) -> str:
    return COLORS[k % len(COLORS)]


def read_points(model: Any, X: Any, y: Any) -> tuple[Array, Array]:
    check_aligned(X, y)
    rows = as_rows(read_table(by_name(known_columns(model), X)))
    labels = read_labels(y).reshape(len(rows))
    if (count := len(np.unique(labels))) > MAX_CLASSES:
        raise ValueError(
            f"Expected at most {MAX_CLASSES} classes in y, got {count} different values. "
            "For numbers, plot model.predict(X) against y."
        )
    return rows, labels


def class_order(y: Any, labels: Array) -> Array:
    """The different labels: in the order of a pandas column's categories, or else sorted."""
    return np.asarray(getattr(getattr(y, "dtype", None), "categories", np.unique(labels)))


def grid_around(rows: Array) -> tuple[Array, Array, Array]:
    if rows.shape[1] != 2:
        raise ValueError(
            f"Expected 2 columns to draw in a plane, got {rows.shape[1]}. "
            "Train on two columns, or use plot_hidden."
        )
    low, high = rows.min(axis=0), rows.max(axis=0)
    margin = np.where(high > low, (high - low) * (0.3 if len(rows) < 10 else 0.07), 1)
    across, up = np.meshgrid(*np.linspace(low - margin, high + margin, 200).T)
    return across, up, np.column_stack([across.ravel(), up.ravel()])


def scatter(ax: Axes, rows: Array, labels: Array, classes: Array, names: list[str]) -> None:
    size = float(np.clip(5000 / len(rows), 3, 90))
    dots = [
        ax.scatter(
            rows[labels == name, 0],
            rows[labels == name, 1],
            s=size,
            color=class_color(k),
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


def add_legend(ax: Axes, artists: list[Any], **options: Any) -> None:
    """A legend whose entries stay text, also with a $ in them or a _ in front."""
    legend = ax.legend(artists, [" "] * len(artists), **options)
    for entry, artist in zip(legend.get_texts(), artists, strict=True):
        entry.set(text=artist.get_label(), parse_math=False)
