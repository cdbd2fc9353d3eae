"""How numbers, nodes and tables are written, in `explain` and in the diagrams alike."""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from . import ops
from .engine import Value

INFIX = (ops.add, ops.subtract, ops.multiply, ops.divide, ops.power, ops.matmul)
_Row = TypeVar("_Row")


def number(x: Any, digits: int = 4) -> str:
    """Short and readable: 0.2141, 1e-12, 1e12, nan, and 0 for -0.0."""
    text = f"{x:.0f}" if 10**digits - 1 < abs(x) < 1e7 else f"{x + 0.0:.{digits}g}"
    return re.sub(r"e\+?(-?)0*", r"e\1", text)


def preview(x: Any, room: int = 20) -> str:
    """A scalar, or as many of an array's first elements as fit in about `room` characters."""
    if not np.ndim(x):
        return number(x)
    items = [number(item, 3) for item in x.flat[:6]]
    while len(items) > 1 and len(", ".join(items)) > room - 3 * (len(items) < x.size):
        items.pop()
    return f"[{', '.join(items + ['…'] * (len(items) < x.size))}]"


def factor(text: str) -> str:
    return f"({text})" if text.startswith("-") else text


def name_nodes(nodes: Sequence[Value]) -> dict[Value, str]:
    """A name for each node: its label, a parameter's path, a constant's number, else v1, v2 ..."""
    names = {node: str(node.label) or node._name for node in nodes}
    taken = set(names.values())
    spare = (name for i in itertools.count(1) if (name := f"v{i}") not in taken)
    for node in nodes:
        if not names[node]:
            plain = not (node.requires_grad or node.ndim)
            names[node] = number(node._data) if plain else next(spare)
    return names


def formula(node: Value, operands: Sequence[str]) -> str:
    """How a node was computed, written with the given text for its inputs."""
    assert node.op is not None
    if node.op in INFIX:
        return f" {node.op.name} ".join(map(factor, operands))
    if node.op is ops.negative:
        return f"-{factor(operands[0])}"
    if node.op is ops.linear:
        return "{} @ {}.T + {}".format(*operands)
    options = node._saved[2 if node.op.variadic else 1 + len(node.inputs) :]
    if node.op is ops.index:
        return f"{operands[0]}[{_option(options[0]).removeprefix('(').removesuffix(')')}]"
    shown = [*operands[:3], "…"] if len(node.inputs) > 4 else list(operands)
    if node.op.variadic:
        shown = [f"[{', '.join(shown)}]"]
    shown += [_option(x) for x in options if isinstance(x, float | tuple) or type(x) is int]
    return f"{node.op.name}({', '.join(shown)})"


def title(node: Value, names: Mapping[Value, str]) -> str:
    """A node's name, and how it was computed."""
    if not node.inputs:
        return names[node]
    return f"{names[node]} = {formula(node, _operands(node, names))}"


def matrix_rule(node: Value, position: int, names: Mapping[Value, str]) -> str | None:
    """The rule of a matrix product in words, where no single local derivative can stand for it."""
    if node.op not in (ops.linear, ops.matmul) or position > 1:
        return None
    a, b = _operands(node, names)[:2]
    if node.op is ops.linear:
        return (f"g @ {b}", f"g.T @ {a}" if node.ndim == 2 else f"outer(g, {a})")[position]
    return (f"g @ {b}.T", f"{a}.T @ g")[position] if all(x.ndim == 2 for x in node.inputs) else None


def _operands(node: Value, names: Mapping[Value, str]) -> list[str]:
    operands = [names.get(x, "…") for x in node.inputs[:4]]
    if node.op is ops.linear:  # the layer's path is on its parameters already
        pairs = zip(operands, node.inputs, strict=True)
        return [name.rpartition(".")[2] if name == x._name else name for name, x in pairs]
    return operands


def _option(x: Any) -> str:
    if isinstance(x, tuple):
        return f"({', '.join(map(_option, x))})"
    if isinstance(x, slice):
        parts = [x.start, x.stop] + [x.step] * (x.step is not None)
        return ":".join("" if part is None else str(part) for part in parts)
    if isinstance(x, list | np.ndarray | float):
        return preview(np.asarray(x))
    return "..." if x is ... else str(x)


class Rows(list[_Row]):
    """A list whose repr is a table."""

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))  # or a notebook would print it as a plain list


def table(header: Sequence[str], rows: Iterable[Sequence[str]], left_out: int = 0) -> str:
    cells = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    lines.insert(1, "  ".join("-" * width for width in widths))
    return "\n".join(lines + [f"… and {left_out:,} more"] * (left_out > 0))
