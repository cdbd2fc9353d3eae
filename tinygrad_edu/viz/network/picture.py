"""The textbook picture of a network: circles and connections."""

import itertools
from typing import Any

import numpy as np

from ...support.text import counted, number
from ...training import Loss
from ...value import Array
from ..diagram import Diagram
from ..labels import BLUE, GREEN, GREY, PALE_BLUE, PALE_GREY, PALE_YELLOW, VERMILION, label, text
from .layout import Layout, Point
from .run import Column, Run

TAG = {
    "shape": "box", "style": "filled,rounded", "color": "#b8c1ca",
    "margin": "0.05,0.025", "width": "0.9", "height": "0",
}  # fmt: skip


def draw_network(
    model: Any,
    x: Any = None,
    target: Any = None,
    *,
    loss: Loss | None = None,
    max_neurons: int = 10,
    max_layers: int = 5,
) -> Diagram:
    """Draw a network or a Perceptron, and for one sample `x` what each neuron outputs.

    With a `target` it shows the backward pass too: each neuron's sum and δ, and each weight's
    gradient, for the loss that `fit` would choose or for `loss`. No `.grad` is touched.
    It draws at most `max_neurons` of each layer and `max_layers` layers, and says what it
    left out. Small layers have their numbers written on the connections.
    """
    picture = Picture(Run(model, x, target, loss), max_neurons, max_layers)
    picture.diagram.digraph.attr(label=label(text(""), *_legend(picture)))
    return picture.diagram


class Picture:
    """A run, drawn in `diagram`. On a page, crowded numbers are there too, to be shown in turn.

    Parts have ids: n1_0 is neuron 0 of column 1, with under1_0 and delta1_0 below it. e1_0_2 is
    its connection from neuron 2, with its numbers in w1_0_2.
    """

    def __init__(self, run: Run, max_neurons: int, max_layers: int, on_page: bool = False) -> None:
        self.run, self.on_page, self.backward = run, on_page, run.loss is not None
        self.layout = Layout(run, max_neurons, max_layers)
        self.digits = 4 if self.backward else 3
        self.crowded: list[str] = []  # the layers whose gradients show by colour and width
        self.diagram = Diagram("neato", inputscale="72", splines="line", outputorder="edgesfirst")
        self.graph = self.diagram.digraph
        self.graph.graph_attr["class"] = "network"
        self.graph.node_attr.update(shape="plain")
        self.graph.edge_attr.update(arrowhead="none")
        for before, c in itertools.pairwise(self.layout.columns):
            self._connect(before, c)
        for c in self.layout.columns:
            self._column(c)
        if self.backward:
            self._loss()

    def _node(self, name: str, where: Point, *lines: str, **style: str) -> None:
        self.graph.node(name, label(*lines), id=name, pos="{:g},{:g}!".format(*where), **style)

    def _label(self, name: str, where: Point, line: str) -> None:
        self._node(name, where, line, **{"class": "label"})

    def _column(self, c: int) -> None:
        column, layout = self.run.columns[c], self.layout
        first, *rest = column.heading
        lines = [text(first, "name"), *(text(words) for words in rest or [""])]
        height = layout.top + layout.diameter / 2 + 14 + 9 * len(lines)
        self._node(f"heading{c}", (layout.x[c], height), *lines)
        for i in range(layout.shown[c]):
            self._neuron(c, i)
        if hidden := column.output.size - layout.shown[c]:
            where = layout.place(c, layout.shown[c] - 0.2)
            self._node(f"more{c}", where, text(f"… {hidden:,} more", "name"))

    def _neuron(self, c: int, i: int) -> None:
        column, layout = self.run.columns[c], self.layout
        shape, size, fill = "circle", layout.diameter, PALE_BLUE
        if column.z is None:
            shape, size, fill = "square", 52, PALE_GREY
        if column is self.run.columns[-1]:
            fill = PALE_YELLOW
        has_delta = self.backward and column.z is not None
        inside = [text(f"z {number(column.sums[i])}", "value")] if has_delta else []
        output = column.names[i] if self.run.x is None else number(column.outputs[i], self.digits)
        inside.append(text(output, "output"))
        look = {"shape": shape, "fixedsize": "shape", "width": f"{size / 72:.2f}"}
        self._node(f"n{c}_{i}", layout.place(c, i), *inside, fillcolor=fill, **look)

        lines_below = (layout.place(c, i, size / 2 + 10 + 16 * k) for k in range(3))
        if c and column.captions:
            self._node(f"class{i}", next(lines_below), text(column.captions[i], "name"))
        if words := under(self.run, column, i, self.digits):
            self._label(f"under{c}_{i}", next(lines_below), text(words, "note"))
        if has_delta:
            delta = text(f"δ = {number(self.run.gradient(column.z)[i])}", "delta")
            self._label(f"delta{c}_{i}", next(lines_below), delta)

    def _connect(self, before: int, c: int) -> None:
        column, layout = self.run.columns[c], self.layout
        if c not in layout.joined:
            words = text(f"… {counted(c - before - 1, 'more layer')} …", "name")
            self._node("gap", ((layout.x[before] + layout.x[c]) / 2, 0), words)
        elif column.z is None:
            for i in range(layout.shown[c]):
                self.graph.edge(f"n{before}_{i}", f"n{c}_{i}", id=f"e{c}_{i}_{i}")
        else:
            self._weights(c)

    def _weights(self, c: int) -> None:
        column, layout, has_room = self.run.columns[c], self.layout, self.layout.has_room(c)
        part = slice(layout.shown[c]), slice(layout.shown[c - 1])
        weights, gradients = column.weights[part], None
        if self.backward and column.layer.weight.requires_grad:
            gradients = self.run.weight_gradients(column)[part]
        # Vermilion is a gradient's colour wherever there are any.
        drawn, colors, widest = weights, (BLUE, BLUE if self.backward else VERMILION), 1.2
        if has_room:
            widest = 3
        elif gradients is not None and not self.on_page:
            drawn, colors, widest = gradients, (VERMILION, GREEN), 3
            self.crowded.append(column.heading[0])
        for (j, i), weight in np.ndenumerate(weights):
            name, look = f"{c}_{j}_{i}", _line_style(drawn[j, i], drawn, colors, widest)
            tip = number(weight)
            if gradients is not None:
                tip += f", gradient {number(gradients[j, i])}"
            self.graph.edge(f"n{c - 1}_{i}", f"n{c}_{j}", id=f"e{name}", tooltip=tip, **look)
            if has_room or self.on_page:
                lines = [text(number(weight, self.digits), "weight")]
                if gradients is not None:
                    lines.append(text(f"grad {number(gradients[j, i])}", "gradient"))
                style = TAG if self.backward else {}
                style = style | {"class": "label" if has_room else "label brief"}
                self._node(f"w{name}", layout.on_connection(c, j, i), *lines, **style)

    def _loss(self) -> None:
        c, layout = self.layout.columns[-1], self.layout
        left = layout.x[c]
        lines = text("loss"), text(number(self.run.loss.item()), "output")
        look = {"shape": "box", "style": "filled,rounded", "fillcolor": PALE_YELLOW}
        self._node("loss", (left + 170, 0), *lines, peripheries="2", **look)
        for i in range(layout.shown[c]):
            self.graph.edge(f"n{c}_{i}", "loss", id=f"to_loss{i}")
            words = text(f"target {number(self.run.targets[i])}")
            self._label(f"target{i}", (left + 85, layout.place(c, i)[1] / 2), words)


def under(run: Run, column: Column, i: int, digits: int) -> str:
    """What is written under a neuron or an input."""
    words = [] if run.x is None else [column.names[i]]  # a number has taken the name's place
    if column.layer is None:
        return ": ".join(words + column.captions[i : i + 1])
    if column.z is None:
        words.append(f"{number(column.layer.mean[i], 3)} ± {number(column.layer.std[i], 3)}")
    elif column.biases is not None:
        words.append(f"b = {number(column.biases[i], digits)}")
    return ", ".join(words)


def _line_style(x: Any, layer: Array, colors: tuple[str, str], widest: float) -> dict[str, str]:
    """Colour and dashes for a number's sign, and width for its size within its layer."""
    largest = abs(layer[np.isfinite(layer)]).max(initial=0)
    strength = abs(x) / largest if largest and np.isfinite(x) else 0
    color = GREY
    if abs(x) > 0:
        color = colors[0] if x > 0 else colors[1]
    style = "dashed" if x < 0 else "solid"
    return {"color": color, "style": style, "penwidth": f"{0.4 + widest * strength:.2f}"}


def _legend(picture: Picture) -> list[str]:
    lines = []
    weighted = [c for c in picture.layout.joined if picture.run.columns[c].z is not None]
    if len(picture.crowded) < len(weighted):
        words = "solid: positive weight, dashed: negative, thicker: larger in its layer"
        lines.append(text(words, "note"))
    if picture.backward:
        lines.append(text("in a circle: the weighted sum z and the output", "note"))
        lines.append(text("δ = ∂loss/∂z; grad = ∂loss/∂weight = δ × input", "rule"))
    if picture.crowded:
        words = "solid: positive gradient, dashed: negative, thicker: larger"
        lines.append(text(f"No room for numbers in {', '.join(picture.crowded)}; {words}", "rule"))
    if picture.layout.notice:
        lines.append(text(picture.layout.notice, "name"))
    return lines
