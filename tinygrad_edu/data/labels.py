"""The user's labels, and the class numbers 0, 1, 2 ... that a network has for them."""

import reprlib
import unicodedata
from typing import Any

import numpy as np

from ..value import Array, ArrayLike, Value, is_number, stacked
from .tables import column_names, finite, locate

LABELS_SHOWN = 12


def read_labels(y: ArrayLike, name: str = "y") -> Array:
    """y as an array with nothing missing: all numbers, all booleans, all words or all dates."""
    y = stacked(y)
    y = y.numbers if isinstance(y, Value) else y
    labels = np.asarray(y)
    if labels.dtype.kind in "OUT":
        cells = np.asarray(y, object)  # as text, a nan among words would turn into "nan"
        _check_filled(np.vectorize(_is_missing, [bool])(cells), cells, y, name)
        if not any(map(is_number, set(map(type, cells.flat)))):
            if not all(isinstance(cell, str) for cell in cells.flat):
                return cells  # such as the intervals of pd.cut
            _check_spelling(sorted(set(cells.flat)), name)
            return cells.astype(str)
        floats = finite(y, name, remedy="Write the labels all as numbers, or all as words.")
        labels = np.array(cells.tolist())  # integers and booleans stay what they are
        return labels if are_numbers(labels) else floats
    if labels.dtype.kind in "fmM":  # floats, and times, whose nan is NaT
        _check_filled(np.isnan(labels), labels, y, name)
    if labels.dtype.kind not in "mM":
        finite(y, name)
    return labels


def _is_missing(cell: object) -> bool:
    if isinstance(cell, str):
        return not cell
    return cell is None or str(cell) in ("nan", "<NA>", "NaT")


def _check_spelling(words: list[str], name: str) -> None:
    """Refuse labels that differ from what they look like. Among letters, a space is a letter."""
    padded = [word for word in words if word != word.strip()]
    if padded and max(map(len, words)) > 1:
        raise ValueError(
            f"Expected labels in {name} without spaces around them, got {reprlib.repr(padded)}. "
            "Pass skipinitialspace=True to read_csv, or use y.str.strip() "
            "(in polars, y.str.strip_chars())."
        )
    if len({unicodedata.normalize("NFC", word) for word in words}) < len(words):
        raise ValueError(
            f"Expected one spelling of each label in {name}, got two that look the same but "
            'encode an accent differently. Use y.str.normalize("NFC").'
        )


def _check_filled(missing: Array, cells: Array, y: ArrayLike, name: str) -> None:
    if missing.size > 1 and missing.all():
        column = (column_names(y) or [name])[0]
        raise ValueError(
            f"Expected targets in {name}, got an empty column: {column!r} has no value in any "
            "row. Pick the column that holds them. A separator at the end of each line of a file "
            "adds an empty one, or in pandas shifts them unless read_csv has index_col=False."
        )
    if missing.any():
        raise ValueError(
            f"Expected a target for every row of {name}, got {cells.item(missing.argmax())!r} in "
            f"{locate(y, missing)}. Fill it in, or drop that row from the whole table."
        )


def are_numbers(labels: Array) -> bool:
    return labels.dtype.kind in "biuf"


def are_class_numbers(labels: Array, count: int) -> bool:
    return are_numbers(labels) and bool(np.isin(labels, np.arange(count)).all())


def distinct_labels(y: ArrayLike, labels: Array, count: int | None = None) -> Array:
    """The labels in the one order used everywhere: that of y's categories, or else sorted.

    Categories that no row has are kept only if that makes `count` classes.
    """
    categories = _categories(y)
    if not hasattr(categories, "__len__"):  # polars lists them for an Enum, not for a Categorical
        return np.unique(labels)
    listed = read_labels(categories)
    return listed if len(listed) == count else listed[np.isin(listed, np.unique(labels))]


def _categories(y: ArrayLike) -> Any:
    """Those of a Categorical. Any other y has None."""
    dtype = getattr(y, "dtype", None)
    if dtype is None and hasattr(y, "dtypes"):  # a table of one column
        dtype = next(iter(y.dtypes))
    return getattr(dtype, "categories", None)


def _check_capitals(words: list[str]) -> None:
    """Cat is a slip for cat. But among single letters, A and a may well be two classes."""
    spellings: dict[str, str] = {}
    for word in words:
        first = spellings.setdefault(word.lower(), word)
        if first != word and len(word) > 1:
            raise ValueError(
                f"Expected one spelling of each label in y, got {first!r} and {word!r}. Write "
                "them all in lower case. If they are two classes, pass y as a Categorical."
            )


def choose_classes(y: ArrayLike, labels: Array, count: int) -> Array:
    """The label for each of a model's `count` classes. Valid class numbers stay as they are."""
    if are_class_numbers(labels, count):
        return np.arange(count).astype(bool if labels.dtype == bool and count == 2 else int)
    classes = distinct_labels(y, labels, count)
    if classes.dtype.kind == "U" and _categories(y) is None:
        _check_capitals(classes.tolist())
    if len(classes) != count:
        if len(labels) == 1:  # as in the picture of one sample
            raise ValueError(
                f"Expected a class number, got {listing(labels)}. The target must be "
                f"{'0 or 1' if count == 2 else f'from 0 to {count - 1}'}, unless fit has taught "
                "the model other labels."
            )
        remedy = (
            'For two classes use one output with "sigmoid", for more an MLP with one each and '
            '"softmax", and for numbers "identity". Mend any misspelt label.'
        )
        if len(classes) == 1:
            remedy = "A classifier needs rows of two classes at least."
        raise ValueError(
            f"Expected {count} classes in y to suit the model, got {len(classes):,}: "
            f"{listing(classes)}. {remedy} If some class has no row here, pass a pandas "
            "Categorical or a polars Enum that lists them all."
        )
    return classes


def class_numbers(labels: Array, classes: Array, name: str = "y") -> Array:
    """The position of each label among the classes."""
    number = {label: k for k, label in enumerate(classes.tolist())}
    present, positions = np.unique(labels, return_inverse=True)
    numbers = np.array([number.get(label, -1) for label in present.tolist()], int)
    if -1 in numbers:
        raise ValueError(
            f"Expected labels in {name} among the model's classes {listing(classes)}, got "
            f"{listing(present[numbers == -1])}. Write them as they were in training. For other "
            "classes, train a new model."
        )
    return numbers[positions]


def listing(labels: Array) -> str:
    shown = [reprlib.repr(label) for label in labels[:LABELS_SHOWN].tolist()]
    if len(labels) > len(shown):
        shown.append("…")
    return f"[{', '.join(shown)}]"
