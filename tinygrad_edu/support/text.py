"""Numbers and tables as short text."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

_Row = TypeVar("_Row")


def counted(count: int, noun: str) -> str:
    """Such as "1 input" and "1,000 inputs"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def number(x: Any, digits: int = 4) -> str:
    """Short and readable: 0.2141, 1e-12, 1e12, nan, and 0 for -0.0."""
    text = f"{x:.0f}" if 10**digits - 1 < abs(x) < 1e7 else f"{x + 0.0:.{digits}g}"
    return re.sub(r"e\+?(-?)0*", r"e\1", text)


def preview(x: Any, room: int = 20) -> str:
    """A scalar, or as many of an array's first elements as fit in about `room` characters."""
    if not np.ndim(x):
        return number(x)
    items = [number(item, 3) for item in x.flat[:6]]
    while True:
        words = ", ".join(items if len(items) == x.size else [*items, "…"])
        if len(words) <= room or len(items) <= 1:
            return f"[{words}]"
        items.pop()


class Rows(list[_Row]):
    """A list whose repr is a table."""

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))  # or a notebook would print it as a plain list


def table(header: Sequence[str], rows: Iterable[Sequence[str]], left_out: int = 0) -> str:
    cells = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    lines.insert(1, "  ".join("-" * width for width in widths))
    if left_out > 0:
        lines.append(f"… and {left_out:,} more")
    return "\n".join(lines)
