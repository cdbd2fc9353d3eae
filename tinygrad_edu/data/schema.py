"""What a model knows of its data, and reading more data in the same way."""

from dataclasses import dataclass
from typing import Any

from ..value import Array, Shape, stacked
from .labels import class_numbers, read_labels
from .tables import as_rows, by_name, check_aligned, check_same_length, finite, is_row, read_table


@dataclass(frozen=True, eq=False)
class Schema:
    """The record that `fit` leaves in `model.data_schema`. A new model has an empty one."""

    columns: list[str] | None = None  # the names of X's columns, if it had any
    sample_shape: Shape | None = None  # of one row of X, so () for a flat X
    classes: Array | None = None  # the user's label for each class number
    fractions: bool = False  # a sigmoid or softmax learned numbers, and not classes
    logits_of: str | None = None  # "sigmoid" or "softmax", if the loss applied it for the model


def known_columns(model: Any) -> list[str] | None:
    """The column names that a model or its first layer knows."""
    if not isinstance(getattr(model, "data_schema", None), Schema):
        return None
    columns: list[str] | None = model.data_schema.columns
    layers = getattr(model, "layers", None)
    if not columns and isinstance(layers, list) and layers:
        return known_columns(layers[0])
    return columns


def read_examples(
    X: Any, y: Any, columns: list[str] | None = None, role: str = ""
) -> tuple[Array, Array]:
    """X as finite floats, with known columns in their order, and the labels that go with it."""
    labels = read_labels(y, f"{role}y")  # first: where y is an empty column, X has the labels
    cells = read_table(by_name(columns, X), f"{role}X")
    check_aligned(X, y)
    check_same_length(cells, labels)
    return cells, labels


def check_one_label_per_row(rows: Array, labels: Array) -> None:
    if rows.ndim != 2 or labels.size != len(rows):
        raise ValueError(
            f"Expected rows of inputs and one label per row, got X of shape {rows.shape} and "
            f"y of shape {labels.shape}. For one-hot rows, pass y.argmax(axis=1)."
        )


def read_samples(model: Any, X: Any) -> tuple[Array, bool]:
    """X as `fit` would hand it to the model, and whether one sample became a batch of one."""
    if isinstance(X, dict):
        raise TypeError("Expected numbers or a table, got a dict. For one row, pass pd.Series(X).")
    columns, shape = known_columns(model), model.data_schema.sample_shape
    cells = finite(by_name(columns, stacked(X)), "X")
    if shape is None:
        return cells, False
    if shape in ((), (1,)) and cells.ndim < 2:  # with one input, a flat X may be either
        if hasattr(X, "iloc"):
            return as_rows(cells), is_row(X, columns)
        return as_rows(cells), cells.shape in ((), shape)
    if cells.ndim == len(shape):
        return cells[None], True
    return cells, False


def read_targets(schema: Schema, y: Any, name: str = "y") -> Array:
    """y as the numbers that a loss takes: the user's labels become class numbers."""
    labels = read_labels(y, name)
    if schema.classes is not None:
        return class_numbers(labels, schema.classes, name)
    remedy = 'For classes, end the model in "sigmoid" (two) or "softmax" (one output each).'
    return finite(stacked(y), name, remedy=remedy)
