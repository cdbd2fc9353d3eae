"""A page that steps through a graph's forward and backward pass."""

import collections
from collections.abc import Iterator
from typing import Any

from ...ops import Numbers
from ...teaching.notation import title
from ...teaching.steps import Trace, check_value, trace
from ...value import Value, dense
from ..page.page import Slide, Walkthrough, line, page
from . import words
from .picture import Rows, gradient_rows, graph_diagram
from .view import MAX_NODES, View


def walkthrough(value: Value, seed: Any = None, *, max_nodes: int = MAX_NODES) -> Walkthrough:
    """Step through how `value` was computed and how `value.backward(seed)` finds each gradient.

    No `.grad` is touched. A graph of more than `max_nodes` nodes is cut down as in `draw`.
    """
    check_value(value)
    view = View(value, max_nodes)
    drawn = {(node, position) for node, edges in view.edges.items() for position in edges}
    backward = _Backward(view, trace(value, seed, only=drawn))
    slides = [*_forward(view), *backward.slides()]
    key = "Click a cell of a result to see what made it." if any(x.ndim for x in view.ids) else ""
    return page(graph_diagram(view, backward.widest), slides, view.notice, key)


def _forward(view: View) -> Iterator[Slide]:
    advice = line("Each step computes one node. Click a node to go to its steps.")
    yield Slide("Forward", "The inputs are given", [advice])
    for node, name in view.ids.items():
        if node.inputs:
            lit = [name]
            for position, x in view.edges[node].items():
                lit += [view.ids[x], f"{name}_{position}"]
            shows = [f"#{name}", f"#{name} .value"]
            heading = title(node, view.names)
            yield Slide("Forward", heading, words.forward(view, node), lit, [name], shows)


class _Backward:
    """The backward slides, and the gradients that the boxes hold as they go by."""

    def __init__(self, view: View, traced: Trace) -> None:
        self.view, self.traced = view, traced
        self.so_far: dict[Value, Numbers] = {}
        self.widest: dict[Value, Rows] = {}  # each box must have room for every running sum
        self.paths = collections.Counter([step.input for step in traced.steps])
        self.paths.update(traced.unlisted.keys())

    def slides(self) -> Iterator[Slide]:
        view, gradients = self.view, self.traced.gradients
        seed = gradients[view.result]
        yield self._slide("Start at the result", words.start(view, seed), view.result, seed)
        for node in reversed(view.ids):
            if node in self.traced.unlisted:  # a gradient is complete before it is passed on
                share, total = dense(self.traced.unlisted[node]), dense(gradients[node])
                body = words.paths_meet(view, node, self.so_far.get(node), share, total, True)
                heading = f"Paths that are not drawn also lead to {view.names[node]}"
                yield self._slide(heading, body, node, total)
            yield from self._through(node)

    def _through(self, node: Value) -> Iterator[Slide]:
        view = self.view
        for step in (step for step in self.traced.steps if step.node is node):
            x, edge = step.input, f"{view.ids[node]}_{step.position}"
            self.paths[x] -= 1
            before, complete = self.so_far.get(x), not self.paths[x]
            heading = f"Back through {title(node, view.names)}, to {view.names[x]}"
            body = words.backward(view, step, only_path=before is None and complete)
            meeting = []
            if before is not None:
                meeting = words.paths_meet(view, x, before, step.share, step.total, complete)
            if meeting and x.ndim:  # two rows of matrices would not fit one slide
                slide = self._slide(heading, body, x, before)
            else:
                slide = self._slide(heading, body + meeting, x, step.total)
            slide.lit, slide.about = [*slide.lit, edge, view.ids[node]], [*slide.about, edge]
            slide.shows = [*slide.shows, f"#{edge} text"]
            yield slide
            if meeting and x.ndim:
                yield self._slide(f"Paths meet at {view.names[x]}", meeting, x, step.total)

    def _slide(self, heading: str, body: list[str], node: Value, gradient: Numbers) -> Slide:
        """A slide that leaves this gradient in the node's box."""
        name, rows = self.view.ids[node], gradient_rows(node, gradient)
        self.so_far[node] = gradient
        pairs = zip(rows, self.widest.get(node, rows), strict=True)
        self.widest[node] = [[max(x, key=len) for x in zip(*pair, strict=True)] for pair in pairs]
        texts = f"#{name} .gradient"
        writes = {texts: [cell for row in rows for cell in row]}
        return Slide("Backward", heading, body, [name], [name], [texts], writes=writes)
