"""Reading the tables of training data that users bring."""

from typing import Any

import numpy as np

from ..value import MEND_DATA, Array, Value, is_number, to_floats


def column_names(X: Any) -> list[str] | None:
    """The names in a DataFrame or a Series, or None for other data."""
    if hasattr(X, "columns"):
        return [str(column) for column in X.columns]
    return None if getattr(X, "name", None) is None else [str(X.name)]


def check_columns(known: list[str] | None, X: Any) -> None:
    """Columns count by position, so the known names in another order would give wrong answers."""
    given = column_names(X)
    if known and given and given != known and sorted(given) == sorted(known):
        raise ValueError(
            f"Expected the columns {known}, got {given}. Select them in the same order: X[{known}]."
        )


def check_aligned(X: Any, y: Any) -> None:
    """Rows count by position too, so pandas objects must not be sorted differently."""
    indexed = hasattr(X, "iloc") and hasattr(y, "iloc") and len(X) == len(y)
    if indexed and not X.index.equals(y.index) and X.index.isin(y.index).all():
        raise ValueError(
            "Expected X and y with their rows in one order, got one index in two orders. "
            "Pass y.loc[X.index], or y.to_numpy() if they do match by position."
        )


def locate(data: Any, position: tuple[int, ...]) -> str:
    """Name a cell as its owner knows it, such as: row 3, column 'km'."""
    row, column = (*position, 0, 0)[:2]
    names = column_names(data)
    place = f"row {row}"
    if hasattr(data, "iloc") and data.index[row] != row:
        place += f" (index {data.index[row]})"
    if names:
        return f"{place}, column {names[column]!r}"
    return f"{place}, column {column}" if len(position) > 1 else place


def finite(data: Any, name: str, dtype: Any = None, remedy: str = MEND_DATA) -> Array:
    """Data as an array of finite floats, or an error that names the first bad cell."""
    data = data.numbers if isinstance(data, Value) else data
    try:
        with np.errstate(over="ignore"):
            cells = to_floats(data, dtype)
        bad = ~np.isfinite(cells)
    except TypeError:
        cells = np.asarray(data, object)
        bad = ~np.vectorize(lambda cell: is_number(type(cell)))(cells)
        if not (cells.ndim and bad.any()):
            raise
    if bad.any():
        position = np.unravel_index(bad.argmax(), bad.shape)
        raise ValueError(
            f"Expected finite numbers in {name}, got {cells.item(position)!r} in "
            f"{locate(data, tuple(map(int, position)))}. {remedy}"
        )
    return cells


def read_rows(X: Any, name: str = "X", dtype: Any = None) -> Array:
    """X as a table with one row per sample. A flat X is one column."""
    rows = finite(X, name, dtype)
    if rows.ndim not in (1, 2) or not rows.size:
        raise ValueError(
            f"Expected {name} to have rows and columns, got shape {rows.shape}. "
            "Pass at least one sample, with one row per sample and one column per input."
        )
    return np.ascontiguousarray(rows.reshape(len(rows), -1))


def check_same_length(X: Array, y: Array) -> None:
    if y.shape[:1] != X.shape[:1]:
        raise ValueError(
            f"Expected one target for each of the {len(X)} rows of X, got y of shape {y.shape}. "
            "Select the same rows from both."
        )


def read_labels(X: Array, y: Any) -> Array:
    """y as one label per row of X. Labels may be numbers, booleans or words."""
    y = y.numbers if isinstance(y, Value) else y
    labels = np.asarray(y)
    check_same_length(X, labels)
    if labels.size != len(X):
        raise ValueError(
            f"Expected one label per row, got y of shape {labels.shape}. "
            "Pass one column; for one-hot rows that is y.argmax(axis=1)."
        )
    if labels.dtype.kind in "OU":
        words = [isinstance(label, str) for label in np.asarray(y, object).flat]
        if all(words):
            return labels.reshape(-1)
        if 2 * sum(words) >= len(words):
            row = words.index(False)
            raise ValueError(
                f"Expected a word for every label in y, got {labels.flat[row]} in "
                f"{locate(y, (row,))}. Fill in that label or drop the row."
            )
    finite(y, "y")
    return labels.reshape(-1)
