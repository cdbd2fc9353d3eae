"""A page that steps through the forward and the backward pass."""

import html
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from ..support.files import write_file
from ..support.text import preview
from ..teaching.notation import factor, formula, matrix_rule, title
from ..teaching.steps import Step, trace
from ..value import Value
from .diagram import VERMILION, FilePath, checked_path, printable
from .graph import GRADIENT_ROOM, MAX_NODES, View


@dataclass
class Walkthrough:
    """One self-contained web page, in `html`. It shows in a notebook."""

    html: str = field(repr=False)

    def save(self, path: FilePath) -> Path:
        """Write an .html file, and return its path."""
        return write_file(checked_path(path, (".html", ".htm")), self.html.encode())

    def _repr_html_(self) -> str:
        # A frame of its own keeps each page's ids, styles and keys apart from the others'.
        return (
            '<div><iframe title="Backpropagation, step by step" sandbox="allow-scripts" '
            f'style="width:100%;height:580px;border:0" srcdoc="{html.escape(self.html)}">'
            "</iframe></div>"
        )


def walkthrough(value: Value, seed: Any = None, *, max_nodes: int = MAX_NODES) -> Walkthrough:
    """Step through how `value` was computed and how `value.backward(seed)` finds each gradient.

    No `.grad` is touched. A graph of more than `max_nodes` nodes is cut down as in `draw`.
    """
    view = View(value, max_nodes)
    start = value.seed(seed)
    drawn = {(node, position) for node, edges in view.edges.items() for position, _ in edges}
    backward = trace(value, seed, only=drawn)
    gradients = {value: start} | {step.input: step.total for step in backward}
    items = [*_forward(view), *_backward(view, start, backward)]
    assets = files(__package__)
    page = Template((assets / "walkthrough.html").read_text("utf-8")).substitute(
        css=(assets / "walkthrough.css").read_text("utf-8"),
        script=(assets / "walkthrough.js").read_text("utf-8"),
        svg=view.diagram(gradients)._repr_svg_(),
        gradient_color=VERMILION,
        steps="\n".join(items),
    )
    return Walkthrough(page)


def _forward(view: View) -> Iterator[str]:
    given = " ".join(name for node, name in view.ids.items() if not node.inputs)
    yield _item("Forward", "The inputs are given.", "Each step computes one node.", values=given)
    for node, name in view.ids.items():
        if node.inputs:
            operands = [preview(view.numbers[x]) for x in node.inputs[:4]]
            arithmetic = f"{formula(node, operands)} = {preview(view.numbers[node])}"
            edges = " ".join(f"{name}_{i}" for i, _ in view.edges[node])
            yield _item(
                "Forward", title(node, view.names), arithmetic, values=name, lit=f"{name} {edges}"
            )


def _backward(view: View, seed: Any, steps: list[Step]) -> Iterator[str]:
    result, name = view.names[view.result], view.ids[view.result]
    start = f"∂{result}/∂{result} = 1" if (seed == 1).all() else f"seed = {preview(seed)}"
    gradient = {"node": name, "grad": preview(seed, GRADIENT_ROOM)}
    yield _item("Backward", "Start at the result.", start, lit=name, **gradient)
    totals: dict[Value, Any] = {}
    for step in steps:
        y, x = view.names[step.node], view.names[step.input]
        incoming, share = preview(step.incoming), preview(step.share)
        if step.local is None:
            rule = f"∂{result}/∂{y} goes back to {x}, through {title(step.node, view.names)}"
            words = matrix_rule(step.node, step.position, view.names) or "the op's rule"
            arithmetic = f"g = {incoming}, so {words} gives {share}"
        else:
            rule = f"To {x}: ∂{result}/∂{y} × ∂{y}/∂{x}, where {title(step.node, view.names)}"
            spread = step.input.size < step.node.size
            equals = ", summed over the repeats =" if spread else " ="
            arithmetic = f"{incoming} × {factor(preview(step.local))}{equals} {share}"
        total = preview(step.total)
        if view.left_out and (step.input in totals or total != share):
            arithmetic += f". With the other paths so far: {total}"
        elif step.input in totals:
            arithmetic += f". Paths meet: {preview(totals[step.input])} + {factor(share)} = {total}"
        totals[step.input] = step.total
        name, edge = view.ids[step.input], f"{view.ids[step.node]}_{step.position}"
        yield _item(
            "Backward",
            rule,
            arithmetic,
            lit=f"{name} {edge}",
            edge=edge,
            node=name,
            grad=preview(step.total, GRADIENT_ROOM),
        )


def _item(phase: str, rule: str, arithmetic: str, **data: str) -> str:
    attributes = "".join(f' data-{key}="{html.escape(words)}"' for key, words in data.items())
    lines = "".join(f"<p>{html.escape(printable(words))}</p>" for words in (rule, arithmetic))
    return f'<li data-phase="{phase}"{attributes} hidden>{lines}</li>'
