"""Arrays side by side on a page. Each cell of a result knows the cells that made it."""

import html
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...support.text import as_matrix, corner, grid
from ...teaching.arithmetic import sum_of_products
from ..page.page import escape

DIGITS = 3  # as in the cells
Index = tuple[int, ...]
# From a cell of the result to its arithmetic, and to what it uses of each operand's `places`.
Work = Callable[[Index], tuple[str, Sequence[Any]]]


class Matrix(NamedTuple):
    sign: str  # what stands before it, such as "@" or "="
    name: str
    numbers: Any

    def places(self) -> Any:
        """An array of its shape, with its elements numbered from 0."""
        return np.arange(np.size(self.numbers)).reshape(np.shape(self.numbers))

    def visible_places(self) -> Any:
        """The `corner` of its `places`, without numbering all of a large array."""
        row, column = np.indices(corner(self.numbers).shape)
        return row * as_matrix(self.numbers).shape[1] + column


def side_by_side(operands: Sequence[Matrix], result: Matrix, work: Work | None = None) -> str:
    visible = [x.visible_places() for x in operands]

    def operand_cell(k: int) -> Callable[[int], str]:
        return lambda place: f'data-cell="{k}-{place}"'

    def result_cell(place: int) -> str:
        if work is None:
            return ""
        at = tuple(map(int, np.unravel_index(place, np.shape(result.numbers))))
        arithmetic, used = work(at)
        uses = [f"{k}-{i}" for k, x in enumerate(visible) for i in x[np.isin(x, used[k])]]
        name = escape(f"{result.name}{list(at)}" if at else result.name)
        data = f'data-name="{name}" data-arithmetic="{html.escape(arithmetic)}"'
        return f'tabindex="0" data-uses="{" ".join(uses)}" {data}'

    tables = [_table(x, operand_cell(k)) for k, x in enumerate(operands)]
    tables.append(_table(result, result_cell))
    chosen = '<p class="cell"><span></span> <b></b></p>' if work else ""
    return f'<div class="matrices">{"".join(tables)}</div>{chosen}'


def product(left: Matrix, right: Matrix, result: Matrix, bias: Matrix | None = None) -> str:
    """left @ right + bias, for matrices and vectors: each cell is a row times a column."""
    rows, columns, shape = left.places(), right.places(), np.shape(result.numbers)

    def work(at: Index) -> tuple[str, list[Any]]:
        row = at[: rows.ndim - 1]
        column = (slice(None), *at[rows.ndim - 1 :])
        used, plus = [rows[row], columns[column]], []
        if bias is not None:
            used.append(np.broadcast_to(bias.places(), shape)[at])
            plus.append(np.broadcast_to(bias.numbers, shape)[at])
        factors = left.numbers[row], right.numbers[column]
        return sum_of_products(*factors, result.numbers[at], plus, DIGITS), used

    return side_by_side([left, right] if bias is None else [left, right, bias], result, work)


def elementwise(operands: Sequence[Matrix], result: Matrix, write: Callable[..., str]) -> str:
    """Operands that broadcast. A result that is smaller has summed over the repeats.

    `write` gets each operand's numbers for one cell, and then the result's.
    """
    numbers = np.broadcast_arrays(*(x.numbers for x in operands))
    places = np.broadcast_arrays(*(x.places() for x in operands))
    full, own = numbers[0].shape, np.shape(result.numbers)

    def work(at: Index) -> tuple[str, list[Any]]:
        sizes = zip(at, own, full[len(full) - len(own) :], strict=True)
        key = (..., *(i if length == whole else slice(None) for i, length, whole in sizes))
        arithmetic = write(*(x[key] for x in numbers), np.asarray(result.numbers)[at])
        return arithmetic, [x[key] for x in places]

    return side_by_side(operands, result, work)


def _table(matrix: Matrix, attributes: Callable[[int], str]) -> str:
    places, rows = matrix.visible_places(), []
    for i, row in enumerate(grid(matrix.numbers)):
        cells = []
        for j, words in enumerate(row):
            is_number = i < places.shape[0] and j < places.shape[1]
            cells.append(f"<td {attributes(places[i, j]) if is_number else ''}>{words}</td>")
        rows.append(f"<tr>{''.join(cells)}</tr>")
    caption = escape(matrix.name)
    if np.ndim(matrix.numbers) > 2 or places.size < np.size(matrix.numbers):
        caption += f" <small>{matrix.numbers.shape}</small>"
    kind = "array" if np.ndim(matrix.numbers) else "scalar"
    table = f"<table class={kind}><caption>{caption}</caption>{''.join(rows)}</table>"
    return f"<div><i>{escape(matrix.sign)}</i>{table}</div>"
