"""Reading the tables that users bring: arrays, lists, and those of pandas and polars."""

import re
import reprlib
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..value import MEND_DATA, Array, ArrayLike, Value, is_number, keeping_times, to_floats

NAMES_SHOWN = 10


def column_names(X: object) -> list[str] | None:
    """The names in a DataFrame or in named tuples, or that of a Series as one column."""
    row = X[0] if isinstance(X, list) and X else X
    names = getattr(X, "columns", getattr(row, "_fields", None))
    if names is not None:
        return [str(name) for name in names]
    name = getattr(X, "name", None)
    return None if name is None or not str(name) else [str(name)]  # polars has "" for no name


def is_row(X: Any, known: list[str] | None) -> bool:
    """Whether X is a Series that holds one row of the known columns, and not one column."""
    if not (known and hasattr(X, "iloc") and X.ndim == 1):
        return False
    return len(known) > 1 or (len(X) == 1 and str(X.index[0]) == known[0])


def by_name(known: list[str] | None, X: Any) -> Any:
    """X with its columns in the known order. Where names are lacking, position counts."""
    if not known:
        return X
    if isinstance(X, list) and X and (hasattr(X[0], "_fields") or hasattr(X[0], "iloc")):
        return [by_name(known, row) for row in X]
    given = [str(name) for name in X.index] if is_row(X, known) else column_names(X)
    if isinstance(X, tuple) and given and len(given) == len(known):
        # itertuples writes _0, _1 and so on for names such as "hours left".
        unnamed = iter([name for name in known if name not in given])
        given = [next(unnamed, name) if re.fullmatch(r"_\d+", name) else name for name in given]
    if given is None or given == known:
        return X
    if sorted(given) == sorted(known) and len(set(known)) == len(known):
        position = {name: i for i, name in enumerate(given)}
        order = [position[name] for name in known]
        if hasattr(X, "columns"):
            return X[[X.columns[i] for i in order]]
        return np.asarray(X, object)[order]
    if _is_counting(given) or _is_counting(known):  # stand-ins for names
        return X
    missing, unknown = _lacking(known, given), _lacking(given, known)
    if not (missing or unknown):
        raise ValueError(
            f"Expected columns that their names tell apart, got {reprlib.repr(given)}. "
            "Rename or drop those that repeat."
        )
    remedy = _how_to_read(given) or (
        "Rename, add or drop them. Make dummies before you split the rows. Or, in pandas, give "
        "the column the categories of the training rows before get_dummies."
    )
    raise ValueError(
        f"Expected the columns that the model knows, got others. Missing: {missing or 'none'}. "
        f"Unknown: {unknown or 'none'}. {remedy}"
    )


def _is_counting(names: Iterable[object]) -> bool:
    """Whether they are 0, 1, 2 ... as in pandas, or column_0, column_1 ... as in polars."""
    return all(str(name).removeprefix("column_") == str(i) for i, name in enumerate(names))


def _lacking(names: list[str], others: list[str]) -> str:
    present = set(others)
    lacking = [repr(name) for name in names if name not in present]
    if len(lacking) > NAMES_SHOWN:
        lacking[NAMES_SHOWN:] = [f"and {len(lacking) - NAMES_SHOWN:,} more"]
    return ", ".join(lacking)


def check_aligned(X: Any, y: Any) -> None:
    """Rows count by position, so the indexes of two pandas objects must not say otherwise."""
    if not (hasattr(X, "iloc") and hasattr(y, "iloc")) or len(X) != len(y):
        return
    if X.index.equals(y.index):
        return
    if X.index.is_unique and set(X.index) == set(y.index):
        raise ValueError(
            "Expected X and y with their rows in one order, got one index in two orders. "
            "Pass y.loc[X.index], or y.to_numpy() if they do match by position."
        )
    if not (_is_counting(X.index) or _is_counting(y.index)):
        raise ValueError(
            "Expected the same rows in X and y, got two different indexes. Drop or sort rows in "
            "the whole table, and then take X and y from it. If they do match by position, pass "
            "y.to_numpy()."
        )


def check_same_length(X: Array, y: Array) -> None:
    if not y.ndim:
        raise ValueError(
            f"Expected one target for each row of X, got just {y.item()!r}. "
            'Pass the whole column, such as table["kind"].'
        )
    if y.shape[:1] != X.shape[:1]:
        remedy = "Drop rows in the whole table, and then take X and y from it."
        if y.ndim == 2 and X.shape[1:] == y.shape[1:] and y.shape[1] > max(len(X), len(y)):
            remedy = (
                f"X has shape {X.shape}. Each sample is a row: transpose both with .transpose()."
            )
        elif len(y) in X.shape[1:] or len(X) in y.shape[1:]:
            remedy = f"X has shape {X.shape}. Each sample is a row: transpose the one that differs."
        raise ValueError(
            f"Expected one target for each of the {len(X)} rows of X, got y of shape {y.shape}. "
            f"{remedy}"
        )


def read_table(X: ArrayLike, name: str = "X") -> Array:
    """Rows to learn from, as finite floats in the shape that they came in."""
    cells, names = finite(X, name), column_names(X)
    if names == []:
        raise ValueError(
            f"Expected columns in {name}, got none. A file that is read with the wrong separator "
            'arrives as one column of text: tell read_csv the right one, such as sep=";" '
            '(in polars, separator=";").'
        )
    if not (cells.ndim and cells.size):
        raise ValueError(
            f"Expected {name} to have rows and columns, got shape {cells.shape}. "
            "Pass at least one sample, with one row per sample and one column per input."
        )
    if names and names[0] in ("Unnamed: 0", ""):  # a saved index, in pandas and in polars
        warnings.warn(
            f"The column {names[0]!r} of {name} counts as an input. If it holds row numbers, "
            'pass index_col=0 to read_csv (in polars, use .drop("")). Else give it a name.',
            stacklevel=1,  # so that Standardize and fit do not both say it
        )
    return np.ascontiguousarray(cells)


def as_rows(cells: Array) -> Array:
    """A flat X is one column."""
    return cells.reshape(-1, 1) if cells.ndim < 2 else cells


def _how_to_read(names: list[str] | None, cell: object = None) -> str | None:
    """A remedy, if the names or a bad cell show that read_csv was not told how to read a file."""
    names = names or [""]
    separator = re.search(r"[;\t|]|,(?! )", names[0])
    if names[0].startswith("sep="):
        return (
            "The file's first line names its separator: pass skiprows=1 to read_csv "
            "(in polars, skip_rows=1)."
        )
    if separator and len(names) == 1:
        return (
            f"The file was probably read with the wrong separator: pass sep={separator[0]!r} "
            f"(in polars, separator={separator[0]!r})."
        )
    if (names[-1].startswith("Unnamed: ") or "" in names[1:]) and isinstance(cell, str):
        return (
            f"For a title above the header, as the name {names[-1]!r} suggests, use read_csv's "
            "skiprows= (in polars, skip_rows=)."
        )
    if re.fullmatch(r"[-+\d. ]*\d,[\d,.]+", str(cell).strip()):
        return (
            'Tell read_csv what the comma means: decimal="," or thousands=",". In polars, pass '
            'decimal_comma=True, or mend thousands with .str.replace_all(",", "").cast(float).'
        )
    return None


def finite(
    data: ArrayLike, name: str, dtype: np.dtype | None = None, remedy: str = MEND_DATA
) -> Array:
    """Data as an array of finite floats, or an error that names the first bad cell."""
    data = data.numbers if isinstance(data, Value) else data
    try:
        with np.errstate(over="ignore"):
            cells = to_floats(data, dtype)
        bad = ~np.isfinite(cells)
    except TypeError:
        cells = np.asarray(keeping_times(data), object)
        bad = ~np.vectorize(lambda cell: is_number(type(cell)))(cells)
        if not (cells.ndim and bad.any()):
            raise
        # One "?" makes pandas read a whole column as text. It is the "?" that needs mending.
        wordy = bad & ~np.vectorize(_spells_number)(cells)
        bad = wordy if wordy.any() else bad
    if bad.any():
        cell = cells.item(bad.argmax())
        remedy = _how_to_read(column_names(data), cell) or remedy
        raise ValueError(
            f"Expected finite numbers in {name}, got {reprlib.repr(cell)} in {locate(data, bad)}. "
            f"{remedy}"
        )
    return cells


def _spells_number(cell: Any) -> bool:
    try:
        float(cell)
    except (TypeError, ValueError):
        return False
    return True


def locate(data: Any, bad: Array) -> str:
    """Name the first bad cell as its owner knows it, such as: row 3, column 'km'."""
    row, column = np.argwhere(as_rows(bad))[0, :2]
    names = column_names(data)
    place = f"row {row}"
    if hasattr(data, "iloc") and str(data.index[row]) != str(row):
        place += f" (index {data.index[row]})"
    if names:
        return f"{place}, column {names[column]!r}"
    return f"{place}, column {column}" if bad.ndim > 1 else place
