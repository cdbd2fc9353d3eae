"""The textbook picture of a network: circles and connections."""

import itertools
from typing import Any

import numpy as np

from ..nn import Layer, Neuron, Perceptron, Standardize
from ..nn.checks import as_input
from ..nn.module import known_columns
from ..nn.structure import computes_as, steps
from ..nn.tables import check_columns, column_names
from ..support.checks import check_count
from ..support.text import number
from ..value import Value, no_grad
from .diagram import BLUE, GREY, PALE_BLUE, PALE_GREY, PALE_YELLOW, VERMILION, Diagram, label, text

COLUMN, ROW = 230, 84  # points between neurons


def draw_network(
    model: Any, x: Any = None, *, max_neurons: int = 10, max_layers: int = 5
) -> Diagram:
    """Draw a network or a Perceptron, and for one sample `x` what each neuron outputs.

    It draws at most `max_neurons` of each layer and `max_layers` layers, and says what it
    left out. Small layers have their weights written on the connections.
    """
    layers = [_as_neuron(model)] if isinstance(model, Perceptron) else steps(model)
    for layer in layers:
        if not any(computes_as(layer, kind) for kind in (Layer, Neuron, Standardize)):
            raise TypeError(
                f"Expected Layers, Neurons and Standardize, got {type(layer).__name__}. "
                "For anything else, draw(model(x)) shows the computation."
            )
    first = layers[0].mean if isinstance(layers[0], Standardize) else layers[0].weight.numbers
    widths = [first.shape[-1], *map(_width, layers)]
    outputs = None if x is None else _outputs(layers, x, first)
    sample = x.to_frame().T if hasattr(x, "to_frame") else x  # a Series is one row here
    check_columns(known_columns(model), sample)
    names = column_names(sample) or known_columns(model)
    shown = [min(width, check_count("max_neurons", max_neurons)) for width in widths]
    columns = list(range(len(widths)))
    if len(layers) > check_count("max_layers", max_layers, least=2):
        del columns[max_layers - 1 : -2]
    diagram = Diagram("neato", inputscale="72", splines="line", outputorder="edgesfirst")
    graph = diagram.digraph
    graph.node_attr.update(shape="plain")
    graph.edge_attr.update(arrowhead="none")
    top = (max(shown) - 1) / 2 * ROW

    def place(column: int, row: float) -> tuple[float, float]:
        return columns.index(column) * COLUMN, ((shown[column] - 1) / 2 - row) * ROW

    def write(name: str, where: Any, *lines: str, **style: str) -> None:
        graph.node(name, label(*lines), pos="{:g},{:g}!".format(*where), **style)

    for c in columns:
        layer = layers[c - 1] if c else None
        heading = [text(line, bold=not i) for i, line in enumerate(_heading(layers, c))]
        write(f"heading{c}", (place(c, 0)[0], top + 62), *heading)
        weighted = isinstance(layer, Layer | Neuron)
        fill = PALE_YELLOW if c == len(layers) else PALE_BLUE if weighted else PALE_GREY
        shape = {"shape": "circle" if weighted else "square", "fixedsize": "shape", "width": "0.72"}
        for i in range(shown[c]):
            name = f"{'y' if c == len(layers) else 'h' if weighted else 'x'}{i + 1}"
            if getattr(layer, "activation", None) == "softmax" and c == len(layers):
                name = f"class {i}"
            inside = name if outputs is None else number(outputs[c][i], 3)
            write(f"n{c}_{i}", place(c, i), text(inside, size=13), fillcolor=fill, **shape)
            below = _caption(layer, i, names)
            if outputs and (weighted or not below):  # the number has taken the name's place
                below = f"{name}, {below}".removesuffix(", ")
            if below:
                write(f"under{c}_{i}", place(c, i + 0.43), text(below, GREY, 12))
        if shown[c] < widths[c]:
            more = text(f"… {widths[c] - shown[c]:,} more", bold=True)
            write(f"more{c}", place(c, shown[c] - 0.2), more)

    for before, c in itertools.pairwise(columns):
        layer = layers[c - 1]
        if before != c - 1:
            words = f"… {c - before - 1} more layer{'s' * (c - before > 2)} …"
            write("gap", (place(c, 0)[0] - COLUMN / 2, 0), text(words, bold=True))
        elif isinstance(layer, Standardize):
            graph.edges((f"n{before}_{i}", f"n{c}_{i}") for i in range(shown[c]))
        else:
            weights = np.atleast_2d(layer.weight.numbers)[: shown[c], : shown[before]]
            # At this part of the way along, the numbers of all connections are evenly spaced.
            narrow = min(weights.shape)
            sparse = weights.size <= (24 if narrow <= 2 else 12)
            along = max(narrow / (narrow + 1), 0.6)
            along = along if shown[before] <= shown[c] else 1 - along
            for (j, i), w in np.ndenumerate(weights):
                color = VERMILION if w < 0 else BLUE if w > 0 else GREY
                graph.edge(
                    f"n{before}_{i}",
                    f"n{c}_{j}",
                    color=color,
                    style="dashed" if w < 0 else "solid",
                    penwidth=f"{0.4 + (3 if sparse else 1.2) * _strength(w, weights):.2f}",
                    tooltip=number(w),
                )
                if sparse:
                    where = np.average([place(before, i), place(c, j)], 0, [1 - along, along])
                    write(f"w{c}_{j}_{i}", where, text(number(w, 3), color, 12))

    legend = [
        text("solid: positive weight, ", BLUE, 12)
        + text("dashed: negative, ", VERMILION, 12)
        + text("thicker: larger in its layer", GREY, 12)
    ]
    if left_out := sum(widths) - sum(shown[c] for c in columns):
        limits = f"max_neurons={max_neurons}, max_layers={max_layers}"
        legend.append(text(f"Left out: {left_out:,} inputs and neurons ({limits}).", bold=True))
    graph.attr(label=label(text(""), *legend))
    return diagram


def _as_neuron(perceptron: Perceptron) -> Neuron:
    def step(z: Value) -> Value:
        return Value(perceptron.fires(z.data))

    perceptron.check_trained()
    neuron = Neuron(len(perceptron.weight), step)
    neuron.weight.data, neuron.bias.data = perceptron.weight, perceptron.bias
    return neuron


def _width(layer: Any) -> int:
    return len(
        layer.mean if isinstance(layer, Standardize) else np.atleast_2d(layer.weight.numbers)
    )


def _outputs(layers: list[Any], x: Any, like: Any) -> list[Any]:
    values = [as_input(x, like)]
    if values[0].size != like.shape[-1]:
        raise ValueError(f"Expected one sample, got shape {values[0].shape}. Pass one row of X.")
    with no_grad():
        for layer in layers:
            values.append(layer(values[-1].reshape(-1)))
    return [value.numbers.reshape(-1) for value in values]


def _heading(layers: list[Any], column: int) -> list[str]:
    if not column:
        return ["input", ""]
    layer = layers[column - 1]
    if isinstance(layer, Standardize):
        return ["standardize", "(x - mean) / std"]
    depth = sum(not isinstance(earlier, Standardize) for earlier in layers[:column])
    return ["output" if column == len(layers) else f"hidden {depth}", layer.activation_name]


def _caption(layer: Any, i: int, names: list[str] | None) -> str:
    if layer is None:
        return names[i] if names else ""
    if isinstance(layer, Standardize):
        return f"{number(layer.mean[i], 3)} ± {number(layer.std[i], 3)}"
    return "" if layer.bias is None else f"b = {number(layer.bias.numbers.flat[i], 3)}"


def _strength(weight: float, weights: Any) -> float:
    largest = abs(weights[np.isfinite(weights)]).max(initial=0)
    return float(abs(weight) / largest) if largest and np.isfinite(weight) else 0
