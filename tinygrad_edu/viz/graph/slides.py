"""A page that steps through a graph's forward and backward pass."""

import collections
from collections.abc import Iterator

import numpy as np

from ...ops import Numbers
from ...teaching.notation import title
from ...teaching.steps import check_value, trace
from ...value import ArrayLike, Value, dense
from ..formulas import defined
from ..page.page import HIDE_ANSWERS, KEYS, Body, Line, Slide, Walkthrough, define, page, reveal
from . import words
from .picture import Rows, gradient_rows, graph_diagram
from .view import MAX_NODES, View


def walkthrough(
    value: Value, seed: ArrayLike | None = None, *, max_nodes: int = MAX_NODES
) -> Walkthrough:
    """Step through how `value` was computed and how `value.backward(seed)` finds each gradient.

    No `.grad` is touched. A graph of more than `max_nodes` nodes is cut down as in `draw`.
    """
    check_value(value)
    view = View(value, max_nodes)
    widest: dict[Value, Rows] = {}
    slides = [*_forward(view), *_backward(view, seed, widest)]
    name = f"{title(value, view.names)}, step by step"
    return page(name, graph_diagram(view, widest), view.notice, slides)


def _forward(view: View) -> Iterator[Slide]:
    advice = Line("Click a node for its steps, and a cell of a result for what made it.")
    style = HIDE_ANSWERS + ".computed { opacity: 0.4 }"
    yield Slide("Forward", "The inputs are given", [advice, define(KEYS)], [".given"], style=style)
    for node, name in view.ids.items():
        if node.inputs:
            heading, body = title(node, view.names), words.forward(view, node)
            body += map(define, defined([node], view.names))
            uses = [f"#{view.ids[x]}, #{name}_{i}" for i, x in view.edges[node].items()]
            style = reveal(f"#{name}", ".value") + f"#{name} {{ opacity: 1 }}"
            yield Slide("Forward", heading, body, [f"#{name}"], uses, style)


def _backward(view: View, seed: ArrayLike | None, widest: dict[Value, Rows]) -> Iterator[Slide]:
    """It notes the `widest` texts of each gradient, as a box needs room for every running sum."""
    drawn = {(node, position) for node, edges in view.edges.items() for position in edges}
    steps, unlisted, gradients = trace(view.result, seed, only=drawn)
    paths = collections.Counter([*(step.input for step in steps), *unlisted])  # still to come
    so_far: dict[Value, Numbers] = {}

    def slide(heading: str, body: Body, node: Value, gradient: Numbers) -> Slide:
        """A slide that leaves this gradient in the node's box."""
        box, rows = f"#{view.ids[node]}", gradient_rows(node, gradient)
        so_far[node] = gradient
        pairs = zip(rows, widest.get(node, rows), strict=True)
        widest[node] = [[max(x, key=len) for x in zip(*pair, strict=True)] for pair in pairs]
        writes = {f"{box} .gradient": [cell for row in rows for cell in row]}
        return Slide("Backward", heading, body, [box], [], reveal(box, ".gradient"), writes)

    seed = gradients[view.result]
    yield slide("Start at the result", words.start(view, seed), view.result, seed)
    for node, name in reversed(view.ids.items()):
        if node in unlisted:  # a gradient is complete before it is passed on
            share, total = dense(unlisted[node]), dense(gradients[node])
            before = so_far.get(node, np.zeros_like(share))
            body = words.paths_meet(view, node, before, share, total, complete=True)
            heading = f"Paths that are not drawn also lead to {view.names[node]}"
            yield slide(heading, body, node, total)
        for step in (step for step in steps if step.node is node):
            x, edge = step.input, f"#{name}_{step.position}"
            paths[x] -= 1
            heading = f"Back through {title(node, view.names)}, to {view.names[x]}"
            body = words.backward(view, step, only_path=x not in so_far and not paths[x])
            meeting = []
            if x in so_far:
                meeting = words.paths_meet(view, x, so_far[x], step.share, step.total, not paths[x])
            if meeting and x.ndim:  # two rows of matrices would not fit one slide
                along = slide(heading, body, x, so_far[x])
            else:
                along = slide(heading, body + meeting, x, step.total)
            along.about, along.uses = [*along.about, edge], [f"#{name}"]
            along.style += reveal(edge, ".rule, .gradient")
            yield along
            if meeting and x.ndim:
                yield slide(f"Paths meet at {view.names[x]}", meeting, x, step.total)
