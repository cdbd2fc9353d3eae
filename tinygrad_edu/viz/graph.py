"""The computation graph, left to right."""

import itertools
import re
from collections.abc import Mapping
from typing import Any

from ..engine import ancestry
from ..support.checks import check_count
from ..support.text import preview
from ..teaching.notation import factor, matrix_rule, name_nodes, title
from ..teaching.steps import check_value, local_derivatives
from ..value import Value
from .diagram import (
    BLUE,
    GREY,
    MAX_LABEL,
    PALE_BLUE,
    PALE_GREY,
    PALE_YELLOW,
    VERMILION,
    Diagram,
    label,
    text,
)

MAX_NODES = 60
GRADIENT_ROOM = 12  # characters; with the word before it, as wide as the value above
STYLES = {
    "input": {"style": "filled", "fillcolor": PALE_GREY},
    "parameter": {"style": "filled,rounded,bold", "fillcolor": PALE_BLUE, "color": BLUE},
    "constant": {"style": "filled,dashed"},
    "step": {"style": "filled,rounded"},
    "result": {"style": "filled,rounded", "fillcolor": PALE_YELLOW, "peripheries": "2"},
}


def draw(value: Value, *, max_nodes: int = MAX_NODES) -> Diagram:
    """Draw how `value` was computed: each node's value and, after `backward`, its gradient.

    Edges carry the local derivative. Of a graph with more than `max_nodes` nodes it draws the
    part nearest to `value`, and says what it left out.
    """
    view = View(value, max_nodes)
    # Before this graph's own backward pass, a parameter's gradient belongs to an older graph.
    if not value.gradient:
        return view.diagram({})
    return view.diagram({x: x.gradient.numbers for x in view.ids if x.requires_grad and x.gradient})


class View:
    """The part of a graph that fits in a picture, with its ids, names and numbers."""

    def __init__(self, result: Value, max_nodes: int) -> None:
        check_value(result)
        self.result, self.max_nodes = result, check_count("max_nodes", max_nodes)
        nodes = ancestry(result)
        shown = set(nodes) if len(nodes) <= max_nodes else _nearest(result, max_nodes)
        self.left_out = len(nodes) - len(shown)
        self.ids = {x: f"n{i}" for i, x in enumerate(x for x in nodes if x in shown)}
        self.names = name_nodes(list(self.ids))
        self.edges = {node: _edges(node, shown) for node in shown}
        # What the forward pass saw, even if an optimizer has stepped since.
        self.numbers = {x: x.result if x.inputs else x.numbers for x in shown}
        for node in self.ids:
            self.numbers |= zip(node.inputs, node.operands, strict=True)

    def kind(self, node: Value) -> str:
        if node.inputs:
            return "result" if node is self.result else "step"
        if node.path:
            return "parameter"
        return "input" if node.requires_grad or node.label else "constant"

    def diagram(self, gradients: Mapping[Value, Any]) -> Diagram:
        diagram = Diagram(rankdir="LR", ranksep="0.1", nodesep="0.22")
        graph = diagram.digraph
        graph.node_attr.update(shape="box", margin="0.1,0.05", width="0.5", height="0.3")
        graph.edge_attr.update(arrowsize="0.7")
        for node, name in self.ids.items():
            lines = self._lines(node, gradients)
            graph.node(
                name, label(*lines), id=name, tooltip=self.kind(node), **STYLES[self.kind(node)]
            )
            edges, factors = self.edges[node], local_derivatives(node) if node.inputs else []
            for i, x in edges:
                rule = matrix_rule(node, i, self.names) if x.requires_grad else None
                graph.edge(self.ids[x], name, _edge_label(factors[i], rule), id=f"{name}_{i}")
            if hidden := len(node.inputs) - len(edges):
                words = text(f"… {hidden:,} more input{'s' * (hidden > 1)}", GREY, 12)
                graph.node(f"{name}_more", label(words), shape="plain")
                graph.edge(f"{name}_more", name, style="dotted")
        graph.attr(label=self._legend())
        return diagram

    def _lines(self, node: Value, gradients: Mapping[Value, Any]) -> list[str]:
        heading, numbers = title(node, self.names), preview(self.numbers[node], 17)
        size = 12 if node.ndim else 14
        parts = [heading]
        if node.inputs and len(heading) > 18:  # a label alone is never broken
            parts = _wrap(heading)
        lines = [text(part, size=size if len(parts) == 1 else 12, bold=True) for part in parts]
        if node.ndim:
            lines.append(text(f"shape {node.shape}", GREY, 12))
        if numbers != heading:
            lines.append(text(numbers, size=size))
        if node in gradients:
            lines.append(text(f"grad {preview(gradients[node], GRADIENT_ROOM)}", VERMILION, size))
        return lines

    def _legend(self) -> str:
        kinds = {self.kind(node) for node in self.ids} - {"step"}
        cells = []
        for kind in (kind for kind in STYLES if kind in kinds):
            color, fill = STYLES[kind].get("color", GREY), STYLES[kind].get("fillcolor", "white")
            dashes = ' style="dashed"' * (kind == "constant")
            look = f'border="1" color="{color}" bgcolor="{fill}"{dashes}'
            cells.append(f"<td {look}>{text(kind, size=11)}</td>")
        cells.append(f"<td>{text('× local derivative', VERMILION, 11)}</td>")
        lines = [f'<table border="0" cellspacing="6"><tr>{"".join(cells)}</tr></table>']
        if self.left_out:
            note = f"Left out: {self.left_out:,} earlier nodes (max_nodes={self.max_nodes})."
            lines.append(text(note, bold=True))
        return label(*lines)


def _edges(node: Value, shown: set[Value]) -> list[tuple[int, Value]]:
    """The positions and inputs to draw edges for: at most four from any one input."""
    uses = {x: itertools.count() for x in shown}
    return [(i, x) for i, x in enumerate(node.inputs) if x in shown and next(uses[x]) < 4]


def _wrap(formula: str, room: int = 16) -> list[str]:
    """Break a formula after a space or a bracket, or inside the long names of the losses."""
    lines = [""]
    for piece in re.split(r"(?<=[ (])|(?<=cross_)|(?<=entropy_)", formula[:MAX_LABEL]):
        if lines[-1] and len(lines[-1] + piece.rstrip()) > room:
            lines.append("")
        lines[-1] += piece
    return lines


def _edge_label(local: Any, rule: str | None) -> str | None:
    if local is None:
        return rule and label(text(rule, VERMILION, 11))
    if local.size and (local == local.flat[0]).all():
        local = local.flat[0]
    return label(text(f"× {factor(preview(local, 0))}", VERMILION, 11 if local.ndim else 13))


def _nearest(result: Value, max_nodes: int) -> set[Value]:
    """The nodes nearest to the result, in few enough columns and rows to stay legible."""
    shown, column, side = {result}, [result], max(max_nodes // 8, 2)
    for _ in range(side - 1):
        fresh = dict.fromkeys(x for node in column for x in node.inputs if x not in shown)
        column = list(fresh)[: min(side, max_nodes - len(shown))]
        shown.update(column)
    return shown
