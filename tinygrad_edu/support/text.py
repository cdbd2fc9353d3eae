"""Numbers, arrays and tables as short text."""

import itertools
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from ..ops import Numbers
from ..value import Array

_Row = TypeVar("_Row")


def counted(count: int, noun: str) -> str:
    """Such as "1 input" and "1,000 inputs"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def number(x: Numbers, digits: int = 4) -> str:
    """Short and readable: 0.2141, 1e-12, 1e12, nan, and 0 for -0.0."""
    text = f"{x:.0f}" if 10**digits - 1 < abs(x) < 1e7 else f"{x + 0.0:.{digits}g}"
    return re.sub(r"e\+?(-?)0*", r"e\1", text)


def preview(x: Numbers, room: int = 20) -> str:
    """A scalar or an array on one line. Past two elements, it is cut at about `room` characters."""
    if not np.ndim(x):
        return number(x)
    items = [preview(item, room) if x.ndim > 1 else number(item, 3) for item in x[:6]]
    while True:
        words = ", ".join(items if len(items) == len(x) else [*items, "…"])
        if len(words) <= room or len(items) <= 2:
            return f"[{words}]"
        items.pop()


def as_matrix(x: Numbers) -> Array:
    """An array as rows and columns: a vector is one row, and a stack goes one under the other."""
    x = np.atleast_2d(x)
    return x.reshape(math.prod(x.shape[:-1]), x.shape[-1])


def corner(x: Numbers, most: int = 8) -> Array:
    """What shows of a matrix: an axis of up to `most` in full, and half that of a longer one."""
    matrix = as_matrix(x)
    rows, columns = (length if length <= most else most // 2 for length in matrix.shape)
    return matrix[:rows, :columns]


def grid(x: Numbers, most: int = 8, digits: int = 3) -> list[list[str]]:
    """The `corner` of an array as rows of text, with dots where it is cut."""
    if not np.size(x):
        return [["empty"]]
    shown, (height, width) = corner(x, most), as_matrix(x).shape
    rows = [[number(cell, digits) for cell in row] for row in shown]
    if shown.shape[0] < height:
        rows.append(["⋮"] * shown.shape[1])
    if shown.shape[1] < width:
        rows = [[*row, "…"] for row in rows]
    return rows


def block(x: Numbers) -> str:
    """A scalar, or an array as lines of aligned columns, and its shape where they do not tell."""
    if not np.ndim(x):
        return number(x)
    rows = grid(x)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [f"[{' '.join(map(str.rjust, row, widths))}]" for row in rows]
    if x.ndim > 2 or corner(x).size < x.size:
        lines.append(f"shape {x.shape}")
    return "\n".join(lines)


def settings(thing: object) -> str:
    """An object with the numbers and switches that it holds, such as "SGD(lr=0.1, ...)"."""
    held = {name.lstrip("_"): x for name, x in vars(thing).items()}
    shown = [f"{name}={x}" for name, x in held.items() if isinstance(x, float | int | tuple)]
    return f"{type(thing).__name__}({', '.join(shown)})"


class Rows(list[_Row]):
    """A list whose repr is a table."""

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))  # or a notebook would print it as a plain list


def table(header: Sequence[str], rows: Iterable[Sequence[str]], left_out: int = 0) -> str:
    """Aligned columns. A cell can have several lines."""
    cells: list[Sequence[str]] = [header]
    for row in rows:
        cells += itertools.zip_longest(*(cell.split("\n") for cell in row), fillvalue="")
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    lines.insert(1, "  ".join("-" * width for width in widths))
    if left_out > 0:
        lines.append(f"… and {left_out:,} more")
    return "\n".join(lines)
