"""Arrays side by side on a page. Each cell of a result knows the cells that made it."""

import html
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...support.text import corner, grid
from ...teaching.arithmetic import sum_of_products
from ...value import Array
from ..page.page import escape

DIGITS = 3  # as in the cells
Index = tuple[int, ...]


class Matrix(NamedTuple):
    name: str
    numbers: Array

    def places(self) -> Array:
        """An array of its shape, with its elements numbered from 0."""
        return np.arange(np.size(self.numbers)).reshape(np.shape(self.numbers))

    def transposed(self) -> "Matrix":
        name = self.name[:-2] if self.name.endswith(".T") else f"{self.name}.T"
        return Matrix(name, self.numbers.T)


def side_by_side(
    matrices: Sequence[Matrix],
    signs: Sequence[str] = (),
    work: Callable[[Index], tuple[str, Sequence[Array]]] | None = None,
) -> str:
    """Operands and a result, with one of `signs` before each but the first, or else commas and →.

    For a cell of the result, `work` gives its arithmetic and the `places` that it uses of each
    operand.
    """
    *operands, result = matrices
    visible = [corner(x.places()) for x in matrices]

    def attributes(k: int, place: int) -> str:
        if k < len(operands) or not work:
            return f'class="cell{k}-{place}"'
        at = tuple(map(int, np.unravel_index(place, np.shape(result.numbers))))
        arithmetic, used = work(at)
        uses = []
        for operand, shown in enumerate(visible[:-1]):
            uses += [f".cell{operand}-{x}" for x in shown[np.isin(shown, used[operand])]]
        name = escape(f"{result.name}{list(at)}" if at else result.name)
        data = f'data-name="{name}" data-arithmetic="{html.escape(arithmetic)}"'
        return f'tabindex="0" data-uses="{",".join(uses)}" {data}'

    signs = signs or "," * (len(operands) - 1) + "→"
    tables = []
    for k, matrix in enumerate(matrices):
        known = {at: attributes(k, place) for at, place in np.ndenumerate(visible[k])}
        tables.append(f"<div><b>{signs[k - 1] if k else ''}</b>{_table(matrix, known)}</div>")
    figure = f'<div class="matrices">{"".join(tables)}</div>'
    if work:
        figure += '<p class="cell"><span></span> <b></b></p>'
    return figure


def _table(matrix: Matrix, attributes: dict[Index, str]) -> str:
    rows = ""
    for i, row in enumerate(grid(matrix.numbers)):
        cells = [f"<td {attributes.get((i, j), '')}>{words}</td>" for j, words in enumerate(row)]
        rows += f"<tr>{''.join(cells)}</tr>"
    caption, shape = escape(matrix.name), np.shape(matrix.numbers)
    if len(shape) > 2 or len(attributes) < np.size(matrix.numbers):
        caption += f" {shape}"
    kind = "array" if shape else "scalar"
    return f"<table class={kind}><caption>{caption}</caption>{rows}</table>"


def product(factors: Sequence[Matrix], result: Matrix) -> str:
    """Two matrices and perhaps a bias, as in a @ b + bias: each cell is a row times a column."""
    rows, columns, *bias = [x.places() for x in factors]
    places = result.places()

    def work(at: Index) -> tuple[str, list[Array]]:
        i, j = divmod(places[at], columns.shape[1])  # as the result may be a vector
        used = [rows[i], columns[:, j], *(np.broadcast_to(x, places.shape)[at] for x in bias)]
        row, column, *plus = (x.numbers.flat[k] for x, k in zip(factors, used, strict=True))
        return sum_of_products(row, column, result.numbers[at], plus, DIGITS), used

    return side_by_side([*factors, result], "@+=" if bias else "@=", work)


def elementwise(matrices: Sequence[Matrix], signs: Sequence[str], write: Callable[..., str]) -> str:
    """Operands that broadcast, and their result. One that is smaller has summed over the repeats.

    `write` gets each operand's numbers for one cell, and then the result's.
    """
    *operands, result = matrices
    numbers = np.broadcast_arrays(*(x.numbers for x in operands))
    places = np.broadcast_arrays(*(x.places() for x in operands))
    full, own = numbers[0].shape, np.shape(result.numbers)

    def work(at: Index) -> tuple[str, list[Array]]:
        sizes = zip(at, own, full[len(full) - len(own) :], strict=True)
        key = (..., *(i if length == whole else slice(None) for i, length, whole in sizes))
        arithmetic = write(*(x[key] for x in numbers), np.asarray(result.numbers)[at])
        return arithmetic, [x[key] for x in places]

    return side_by_side(matrices, signs, work)
