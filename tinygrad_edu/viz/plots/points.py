"""The user's rows as points: reading them, and drawing them by class."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from ...data.schema import check_one_label_per_row, known_columns, read_examples
from ...data.tables import as_rows, column_names
from ...value import Array, ArrayLike
from .axes import Axes, add_legend, color, dot_size, name_axes

MARKERS = "o^sDvPX*<>p"  # so that classes differ in more than their colour
MAX_CLASSES = 30
BESIDE = {"loc": "upper left", "bbox_to_anchor": (1, 1), "borderaxespad": 0, "frameon": False}


class Predictor(Protocol):
    """A network, a Perceptron, or another library's model."""

    def predict(self, X: Array, /) -> ArrayLike: ...


class Points(NamedTuple):
    rows: Array
    labels: Array  # one for each row, as the user gave them
    columns: list[str]


def read_points(model: Predictor, X: ArrayLike, y: ArrayLike) -> Points:
    """X with its columns in the model's order, and y."""
    known = known_columns(model)
    cells, labels = read_examples(X, y, known)
    rows = as_rows(cells)
    columns = known or column_names(X) or [f"x{i + 1}" for i in range(rows.shape[1])]
    return Points(rows, labels, columns)


def read_classified_points(model: Predictor, X: ArrayLike, y: ArrayLike) -> Points:
    rows, labels, columns = read_points(model, X, y)
    check_one_label_per_row(rows, labels)
    count = len(np.unique(labels))
    if count > MAX_CLASSES:
        raise ValueError(
            f"Expected at most {MAX_CLASSES} classes in y, got {count} different values. "
            "For numbers, use plot_fit."
        )
    return Points(rows, labels.ravel(), columns)


def predict(model: Predictor, rows: Array, X: Any) -> Array:
    """Another library's answers. It gets a DataFrame if X is one, as it may go by the names."""
    if hasattr(X, "columns"):  # pandas and polars both take the names as the keys of a dict
        return np.asarray(model.predict(type(X)(dict(zip(X.columns, rows.T, strict=True)))))
    return np.asarray(model.predict(rows))


def scatter(ax: Axes, points: Points, classes: Array) -> None:
    """The points, with a colour and a marker for each class, and their legend."""
    size, dots = dot_size(len(points.rows)), []
    rim = {"edgecolors": ax.get_facecolor(), "linewidths": 0.5 if size > 10 else 0, "zorder": 3}
    for k, label in enumerate(classes):
        across, up = points.rows[points.labels == label].T
        if len(up):
            look: dict[str, Any] = {"color": color(k), "marker": MARKERS[k % len(MARKERS)], **rim}
            dots.append(ax.scatter(across, up, size, label=str(label), **look))
    name_axes(ax, *points.columns)
    add_legend(ax, dots, markerscale=(40 / size) ** 0.5, handletextpad=0, **BESIDE)
