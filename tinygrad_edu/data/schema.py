"""What a model knows of its data, and reading more data in the same way."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Protocol

from ..value import Array, ArrayLike, Shape, as_value, stacked
from .labels import read_labels
from .tables import as_rows, by_name, check_aligned, check_same_length, finite, is_row, read_table


@dataclass(frozen=True, eq=False)
class Schema:
    """The record that `fit` leaves in `model.data_schema`. A new model has an empty one."""

    columns: list[str] | None = None  # the names of X's columns, if it had any
    sample_shape: Shape | None = None  # of one row of X, so () for a flat X
    classes: Array | None = None  # the user's label for each class number
    fractions: bool = False  # a sigmoid or softmax learned numbers, and not classes
    logits_of: str | None = None  # "sigmoid" or "softmax", if the loss applied it for the model
    most_axes: int | None = None  # that an input may have, for a copy of a PyTorch network


NO_DATA = Schema()


class Model(Protocol):
    """A Module or a Perceptron."""

    data_schema: Schema


def labels_known_to(last_layer: object) -> Schema:
    """What a Sequential takes over from its last layer."""
    schema = getattr(last_layer, "data_schema", NO_DATA)
    return schema if schema is NO_DATA else replace(schema, columns=None, sample_shape=None)


def _first_layers(model: object) -> Iterator[object]:
    """The model, its first layer, the first layer of that, and so on."""
    yield model
    layers = getattr(model, "layers", None)
    if isinstance(layers, list) and layers:
        yield from _first_layers(layers[0])


def known_columns(model: object) -> list[str] | None:
    """The column names that a model or its first layer knows."""
    known = (getattr(part, "data_schema", NO_DATA).columns for part in _first_layers(model))
    return next(filter(None, known), None)


def as_in_fit(model: Model, x: Any) -> Any:
    """x with its columns in the known order, and as a column if `fit` took a flat one."""
    schema: Schema = model.data_schema
    x = by_name(schema.columns, x)
    if schema.most_axes and as_value(x).ndim > schema.most_axes:
        raise ValueError(
            f"Expected one sample or a batch of rows, got shape {as_value(x).shape}, for which "
            "PyTorch's Softmax takes another axis. Convert a network with Softmax(dim=-1)."
        )
    if schema.sample_shape == ():
        *_, first = _first_layers(model)
        if getattr(first, "takes_rows", False):  # a forward of the user's may want it flat
            flat = as_value(x, label="x")
            if flat.ndim == 1 and len(flat) > 1:  # one number is one sample, as for any layer
                return flat[:, None]
    return x


def read_examples(
    X: ArrayLike, y: ArrayLike, columns: list[str] | None = None, role: str = ""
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


def read_samples(model: Model, X: ArrayLike) -> tuple[Array, bool]:
    """X as `fit` would hand it to the model, and whether one sample became a batch of one."""
    if isinstance(X, dict):
        raise TypeError(
            "Expected numbers or a table, got a dict. For one row, pass pd.Series(X) "
            "(in polars, pl.DataFrame([X]))."
        )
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
