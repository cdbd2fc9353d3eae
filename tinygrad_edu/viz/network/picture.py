"""The textbook picture of a network: circles and connections, still or step by step."""

import itertools

import numpy as np

from ...nn import Module, Perceptron
from ...support.checks import check_rate
from ...support.text import counted, number, preview
from ...training import Loss
from ...value import ArrayLike
from ..diagram import Diagram
from ..labels import (
    BLUE,
    GREEN,
    GREY,
    PALE_BLUE,
    PALE_GREY,
    PALE_YELLOW,
    VERMILION,
    label,
    paragraph,
    text,
    width,
)
from ..page.page import Line, Walkthrough, page
from ..worksheet import ROUNDING, check_complete, digits_to_give, formula_lines
from .layout import Layout, Point
from .loss_words import LossWords
from .run import Run
from .slides import first_pass, training_step
from .texts import inside, on_connection, short, under

ROUNDED = {"shape": "box", "style": "filled,rounded"}
TAG = ROUNDED | {"color": "#b8c1ca", "margin": "0.08,0.02", "height": "0"}
HALF_LINE, HEADING_HEIGHT, BOX_WIDTH = 8, 66, 62  # points


@np.errstate(all="ignore")
def draw_network(
    model: Module | Perceptron,
    x: ArrayLike | None = None,
    target: ArrayLike | None = None,
    *,
    loss: Loss | None = None,
    max_neurons: int = 10,
    max_layers: int = 5,
    blank: bool = False,
    formulas: bool = True,
    title: str = "",
) -> Diagram:
    """Draw a network or a Perceptron, and for one sample `x` what each neuron outputs.

    With a `target` it shows the backward pass too: each neuron's sum and δ, and each weight's
    gradient, for the loss that `fit` would choose or for `loss`. No `.grad` is touched.
    The model may hold Layers, Neurons, Standardize and Dropout. `x` is read as `fit` reads a row.
    It draws at most `max_neurons` of each layer and `max_layers` layers, and says what it
    left out. Small layers have their numbers written on the connections. `title` goes above it.

    `blank=True` makes a worksheet, with the formulas and an empty box for each number that is to
    be computed. Its key is the same call without `blank`. With `formulas=False` it is an exam,
    which defines the forward pass and the loss, and gives no derivative.
    """
    run = Run(model, x, target, loss)
    layout, instructions = Layout(run, max_neurons, max_layers, blank), []
    if blank:
        if x is None:
            raise TypeError("Expected a sample for a worksheet, got no x. Pass one row of X.")
        check_complete(layout.notice)
        run.given_digits = digits_to_give(run.columns[-1].output if target is None else run.loss)
        instructions = _instructions(run, Layout(run, 1, max_layers), formulas)
    picture = Picture(run, layout, "worksheet" if blank else "still", title)
    picture.diagram.finish([*picture.legend, *instructions], layout.notice)
    if blank:
        picture.diagram.erase_answers(BOX_WIDTH)
    return picture.diagram


def _instructions(run: Run, one_per_layer: Layout, formulas: bool) -> list[str]:
    """The formulas on the walkthrough's slides, without their numbers."""
    task = f"Fill in the boxes, to {run.digits} significant digits. {ROUNDING}"
    alike = "The formulas are for one neuron of each layer, and the others go alike."
    lines, slides = [text(task, "name"), text(alike)], first_pass(run, one_per_layer)
    for phase, role in ("Forward", "plain"), ("Backward", "rule"):
        if formulas or phase == "Forward":
            body = [x for slide in slides if slide.phase == phase for x in slide.body]
            found = [x.formula for x in body if isinstance(x, Line) and "=" in x.formula]
            lines += formula_lines(found, role, formulas)
    return lines


@np.errstate(all="ignore")
def walkthrough_network(
    model: Module | Perceptron,
    x: ArrayLike,
    target: ArrayLike,
    *,
    loss: Loss | None = None,
    lr: float = 0.1,
    max_neurons: int = 10,
    max_layers: int = 5,
) -> Walkthrough:
    """Step through one training step on the sample `x`, with all its arithmetic written out.

    It goes forward to the loss, back to each neuron's δ and each weight's gradient, moves the
    weights at the rate `lr`, and goes forward again. The model and its `.grad` stay as they
    are. The other arguments are those of `draw_network`.
    """
    if x is None or target is None:
        raise TypeError("Expected a sample and its target, got None. Pass one row of X and of y.")
    lr, run = check_rate("lr", lr), Run(model, x, target, loss)
    layout = Layout(run, max_neurons, max_layers)
    title = f"One training step for x = {preview(run.columns[0].outputs)}"
    diagram = Picture(run, layout, "page").diagram
    return page(title, diagram, layout.notice, training_step(run, layout, lr))


class Picture:
    """A run, drawn in `diagram`. Its `use` is "still", "worksheet" or "page".

    n1_0 is the id of neuron 0 of column 1, with under1_0 below it. e1_0_2 is its connection from
    neuron 2, with its numbers in w1_0_2. Classes name groups of parts: the first two are in at1_0
    and column1, and the last two in into1_0 and from0_2. The loss counts as a further column.
    """

    def __init__(self, run: Run, layout: Layout, use: str, title: str = "") -> None:
        self.run, self.layout, self.use, self.backward = run, layout, use, run.loss is not None
        self.legend: dict[str, None] = {}  # its lines, each once
        self.top = max(layout.place(c, 0)[1] for c in layout.shown) + layout.diameter / 2
        self.diagram = Diagram("neato", inputscale="72", splines="line", outputorder="edgesfirst")
        self.graph = self.diagram.digraph
        self.graph.graph_attr["class"] = "network"
        self.graph.node_attr.update(shape="plain")
        self.graph.edge_attr.update(arrowhead="none")
        for before, c in itertools.pairwise(layout.shown):
            self._connect(before, c)
        for c in layout.shown:
            self._column(c)
        self._classes_and_loss()
        if title:
            cells = paragraph(title, "name")
            place = layout.x[layout.last] / 2, self.top + HEADING_HEIGHT + HALF_LINE * len(cells)
            self._node("title", "", place, *cells)

    def _node(self, name: str, groups: str, where: Point, *cells: str, **look: str) -> None:
        look |= {"class": groups, "pos": "{:g},{:g}!".format(*where)}
        self.graph.node(name, label(*cells), id=name, **look)

    def _edge(self, name: str, groups: str, tail: str, head: str, **look: str) -> None:
        self.graph.edge(tail, head, id=name, **look, **{"class": groups})

    def _explain(self, words: str, role: str = "note") -> None:
        self.legend[text(words, role)] = None

    def _column(self, c: int) -> None:
        column, layout = self.run.columns[c], self.layout
        first, *rest = column.heading
        cells = [text(first, "name"), *map(text, rest or [""])]
        self._node(f"heading{c}", "", (layout.x[c], self.top + 12 + HALF_LINE * len(cells)), *cells)
        for j in layout.shown[c]:
            self._neuron(c, j)
        if hidden := column.output.size - len(layout.shown[c]):
            x, y = layout.place(c, layout.shown[c][-1])
            words = text(f"… {hidden:,} more", "name")
            self._node(f"more{c}", "", (x, y - 0.8 * layout.down), words)

    def _neuron(self, c: int, j: int) -> None:
        run, column = self.run, self.run.columns[c]
        x, y = self.layout.place(c, j)
        groups, size = f"at{c}_{j} column{c}", self.layout.diameter
        look = {"shape": "circle", "fixedsize": "shape", "fillcolor": PALE_BLUE}
        if column.z is None:
            look, size = {"shape": "box", "fillcolor": PALE_GREY}, 52
        if c == self.layout.last:
            look["fillcolor"] = PALE_YELLOW
        look["width"] = look["height"] = f"{size / 72:.2f}"  # in inches
        cells = [text(words, role) for role, words in inside(run, c, j).items()]
        self._node(f"n{c}_{j}", groups, (x, y), *cells, **look)

        cells = [text(words, "note") for words in under(run, c, j)]
        if column.deltas is not None:
            cells.append(text(f"δ = {number(column.deltas[j])}", "delta"))
        below = size / 2 + 3 + len(cells) * (11 if self.use == "worksheet" else HALF_LINE)
        self._node(f"under{c}_{j}", groups, (x, y - below), *cells)
        if c == 0 and run.inputs:  # on the left, where a name of any length has room
            name = run.inputs[j]
            self._node(f"input{j}", groups, (x - 40 - 0.55 * width(name), y), text(name))

    def _connect(self, before: int, c: int) -> None:
        if before < c - 1:
            words = text(f"… {counted(c - before - 1, 'more layer')} …", "name")
            self._node("gap", "", ((self.layout.x[before] + self.layout.x[c]) / 2, 0), words)
        elif self.run.columns[c].z is None:
            for j in self.layout.sources(c):
                groups = f"into{c}_{j} from{before}_{j}"
                self._edge(f"e{c}_{j}_{j}", groups, f"n{before}_{j}", f"n{c}_{j}")
        else:
            self._weights(c)

    def _weights(self, c: int) -> None:
        column, layout, has_room = self.run.columns[c], self.layout, self.layout.has_room(c)
        # Vermilion is a gradient's colour wherever there are any.
        drawn, colors = column.weights, {1: BLUE, -1: BLUE if self.backward else VERMILION}
        widest = 3 if has_room else 1.2
        if column.gradients is not None and self.use == "still" and not has_room:
            drawn, colors, widest = column.gradients, {1: VERMILION, -1: GREEN}, 3
            self._explain(
                f"No room for numbers in {column.heading[0]}, so its lines show gradients: "
                "solid if positive, dashed if negative, thicker if larger",
                "rule",
            )
        else:
            self._explain("solid: positive weight, dashed: negative, thicker: larger in its layer")
        sizes = np.nan_to_num(abs(drawn[np.ix_(layout.shown[c], layout.sources(c))]), posinf=0)
        widths = 0.4 + widest * sizes / (sizes.max() or 1)
        connections = itertools.product(layout.shown[c], layout.sources(c))
        for (j, i), thickness in zip(connections, widths.flat, strict=True):
            name, groups = f"{c}_{j}_{i}", f"into{c}_{j} from{c - 1}_{i}"
            tag = on_connection(self.run, c, j, i)
            self._edge(
                f"e{name}",
                groups,
                f"n{c - 1}_{i}",
                f"n{c}_{j}",
                color=colors.get(np.sign(drawn[j, i]), GREY),
                style="dashed" if drawn[j, i] < 0 else "solid",
                penwidth=f"{thickness:.2f}",
                # A page has tooltips that follow its steps, and a worksheet none to give away.
                tooltip=", ".join(tag.values()) if self.use == "still" else "",
            )
            if has_room or self.use == "page":  # which shows crowded numbers in turn
                groups += " tag" if has_room else " tag brief"
                cells = [text(words, role) for role, words in tag.items()]
                self._node(f"w{name}", groups, layout.on_connection(c, j, i), *cells, **TAG)

    def _classes_and_loss(self) -> None:
        """To the right of each output are its class and its target, and then comes the loss."""
        run, layout, c = self.run, self.layout, self.layout.last
        if not (run.classes or self.backward):
            return
        room = 1.1 * max(map(width, [f"target {short(run, 1 / 3)}", *run.classes]))
        x = layout.x[c] + layout.diameter / 2 + 24 + room / 2
        for j in layout.shown[c]:
            groups = f"into{c + 1}_0 from{c}_{j}"
            cells = [text(name, "name") for name in run.classes[j : j + 1]]
            if self.backward:
                cells.append(text(f"target {short(run, run.targets[j])}"))
                self._edge(f"to_loss{j}", groups, f"target{j}", "loss", tailport="e")
            self._edge(f"to_target{j}", groups, f"n{c}_{j}", f"target{j}")
            self._node(f"target{j}", f"{groups} tag", (x, layout.place(c, j)[1]), *cells, **TAG)
        if self.backward:
            cells = [text("loss"), text(number(run.loss.item()), "output")]
            look = ROUNDED | {"fillcolor": PALE_YELLOW, "peripheries": "2"}
            self._node("loss", f"column{c + 1}", (x + room / 2 + 70, 0), *cells, **look)
            if self.use == "worksheet":  # whose formulas say the rest
                self._explain("δ = ∂loss/∂z; grad = ∂loss/∂weight", "rule")
                return
            self._explain("in a circle: z = Σ weight × input + b, and the output, activation(z)")
            self._explain(LossWords(run).meaning)
            self._explain("δ = ∂loss/∂z; grad = ∂loss/∂weight = δ × input", "rule")
