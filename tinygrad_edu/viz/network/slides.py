"""A page that steps through one training step, on the picture of the network."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...support.checks import check_rate
from ...support.text import number
from ...teaching.arithmetic import digits_to_show, equals
from ...training import Loss
from ..page.page import Slide, Walkthrough, line, page
from . import loss_words, words
from .layout import Layout
from .picture import Picture, under
from .run import Run

KEY = "In a circle: the weighted sum z, and the output. δ is ∂loss/∂z. Dashed: a negative weight."
# Two kinds of text: an output or a weight, and the sum or the gradient that goes with it.
BOLD, PLAIN = ":is(.output, .weight)", ":is(.value, .gradient)"


@np.errstate(all="ignore")
def walkthrough_network(
    model: Any,
    x: Any,
    target: Any,
    *,
    loss: Loss | None = None,
    lr: float = 0.1,
    max_neurons: int = 10,
    max_layers: int = 5,
) -> Walkthrough:
    """Step through one training step on the sample `x`, with all its arithmetic written out.

    It goes forward to the loss, back to each neuron's δ and each weight's gradient, and then
    moves the weights at the rate `lr`. The model and its `.grad` stay as they are. The other
    arguments are those of `draw_network`.
    """
    if x is None or target is None:
        raise TypeError("Expected a sample and its target, got None. Pass one row of X and of y.")
    lr, run = check_rate("lr", lr), Run(model, x, target, loss)
    picture = Picture(run, max_neurons, max_layers, on_page=True)
    layout, after = picture.layout, run.after_step(lr)
    backward = list(_backward(run, layout))
    slides = [*_forward(run, layout), *backward, *_updates(run, after, layout, lr)]
    slides.append(_new_loss(run, after, layout))
    # The gradients are unknown at first, and again once the weights have moved.
    unknown = {tag: ["grad ?"] for slide in backward for tag in slide.writes}
    slides[0].writes |= unknown
    slides[-1].writes |= unknown
    slides[-1].hides = [delta for slide in backward for delta in slide.shows]
    return page(picture.diagram, slides, layout.notice, KEY)


def _forward(run: Run, layout: Layout) -> Iterator[Slide]:
    advice = line("Click a neuron or a weight to go to its steps.")
    yield Slide("Forward", "One training step, for one sample", [advice])
    for c in layout.columns[1:]:
        before, column, shown = run.columns[c - 1], run.columns[c], layout.shown[c]
        is_softmax = column.z is not None and column.layer.activation == "softmax"
        for j in range(shown):
            name, lit = f"n{c}_{j}", _neuron(c, j)
            shows = [] if is_softmax else [f"#{name} {BOLD}"]
            if column.z is None:
                title, body = f"Scale {before.names[j]}", [words.standardized(before, column, j)]
                lit += [f"e{c}_{j}_{j}", *_neuron(c - 1, j)] if c in layout.joined else []
            else:
                title, body = f"Neuron {column.names[j]}", [words.weighted_sum(before, column, j)]
                lit += _into(layout, c, j)
                if not is_softmax:
                    body.append(words.activation(column, j))
                shows.append(f"#{name} {PLAIN}")
            yield Slide("Forward", title, body, lit, [name], shows)
        if is_softmax:
            lit = [part for j in range(shown) for part in _neuron(c, j)]
            shows = [f"#n{c}_{j} {BOLD}" for j in range(shown)]
            title = "Softmax turns the sums into probabilities"
            yield Slide("Forward", title, words.softmax(column, shown), lit, [], shows)
    c = layout.columns[-1]
    lit = [part for j in range(layout.shown[c]) for part in (*_neuron(c, j), *_to_loss(j))]
    shows = [f"#loss {BOLD}"]
    yield Slide("Forward", "How wrong is it?", loss_words.value(run), lit, ["loss"], shows)


def _backward(run: Run, layout: Layout) -> Iterator[Slide]:
    for c in reversed(_with_weights(run, layout)):
        column = run.columns[c]
        for j in range(layout.shown[c]):
            lit = [*_neuron(c, j), f"delta{c}_{j}", *_out_of(run, layout, c, j)]
            title = f"δ of {column.names[j]}"
            if column.biases is not None:
                title += ", which is also the gradient of its bias"
            about, shows = [f"n{c}_{j}", f"delta{c}_{j}"], f"#delta{c}_{j}"
            yield Slide("Backward", title, words.delta(run, c, j), lit, about, [shows])
        if c not in layout.joined or not column.layer.weight.requires_grad:
            continue
        gradients = run.weight_gradients(column)
        for j, i in np.ndindex(layout.shown[c], layout.shown[c - 1]):
            title = f"The weight from {run.columns[c - 1].names[i]} to {column.names[j]}"
            about = [f"{part}{c}_{j}_{i}" for part in "ew"]
            lit = [*about, *_neuron(c, j), f"delta{c}_{j}", *_neuron(c - 1, i)]
            body = [words.weight_gradient(run, c, j, i)]
            writes = {f"#w{c}_{j}_{i} {PLAIN}": [f"grad {number(gradients[j, i])}"]}
            yield Slide("Backward", title, body, lit, about, writes=writes)


def _updates(run: Run, after: Run, layout: Layout, lr: float) -> Iterator[Slide]:
    for c in _with_weights(run, layout):
        old, new = run.columns[c], after.columns[c]
        gradients = run.weight_gradients(old)
        moves = c in layout.joined and old.layer.weight.requires_grad
        for j, name in enumerate(old.names[: layout.shown[c]]):
            body, about, writes = [], [f"n{c}_{j}"], {}
            for i in range(layout.shown[c - 1] if moves else 0):
                was, now = old.weights[j, i], new.weights[j, i]
                source = f"weight from {run.columns[c - 1].names[i]}"
                body.append(words.update(source, was, lr, gradients[j, i], now))
                about += [f"{part}{c}_{j}_{i}" for part in "ew"]
                writes[f"#w{c}_{j}_{i} {BOLD}"] = [number(now, _digits(was, now))]
            if not old.layer.weight.requires_grad:
                body.append(line("Its weights are frozen, and stay as they are."))
            if old.biases is not None and old.layer.bias.requires_grad:
                was, now = old.biases[j], new.biases[j]
                body.append(words.update("bias", was, lr, run.gradient(old.layer.bias)[j], now))
                writes[f"#under{c}_{j} text"] = [under(after, new, j, _digits(was, now))]
            lit = [*about, *_neuron(c, j), f"delta{c}_{j}", *_into(layout, c, j)]
            title = f"{name}: new = old − rate × gradient"
            yield Slide("Update", title, body, lit, about, writes=writes)


def _new_loss(run: Run, after: Run, layout: Layout) -> Slide:
    old, new = run.loss.item(), after.loss.item()
    writes = {f"#loss {BOLD}": [number(new)]}
    for c in layout.columns[1:]:
        column = after.columns[c]
        for j in range(layout.shown[c]):
            writes[f"#n{c}_{j} {BOLD}"] = [number(column.outputs[j])]
            if column.z is not None:
                writes[f"#n{c}_{j} {PLAIN}"] = [f"z {number(column.sums[j])}"]
    verdict = "The step was too long for this sample: try a lower rate."
    if not np.isfinite(old):
        verdict = "The numbers had overflowed before this step: start again with new weights."
    elif new < old:
        verdict = "The loss has fallen. Training repeats this step, sample after sample."
    elif new == old:
        verdict = "The step has not changed the loss."
    digits = digits_to_show(new - old, old)
    body = [line("loss before", equals(old, digits)), line("loss now", equals(new, digits))]
    title = "Forward again, with the new weights"
    return Slide("Update", title, [*body, line(verdict)], [], ["loss"], writes=writes)


def _digits(old: float, new: float) -> int:
    return min(digits_to_show(new - old, new), 7)  # which is all that the picture has room for


def _with_weights(run: Run, layout: Layout) -> list[int]:
    return [c for c in layout.columns if run.columns[c].z is not None]


# The ids of the parts that a slide lights up


def _neuron(c: int, j: int) -> list[str]:
    return [f"n{c}_{j}", f"under{c}_{j}"]


def _to_loss(j: int) -> list[str]:
    return [f"to_loss{j}", f"target{j}", "loss"]


def _into(layout: Layout, c: int, j: int) -> list[str]:
    ids = []
    for i in range(layout.shown[c - 1] if c in layout.joined else 0):
        ids += [f"e{c}_{j}_{i}", f"w{c}_{j}_{i}", *_neuron(c - 1, i)]
    return ids


def _out_of(run: Run, layout: Layout, c: int, j: int) -> list[str]:
    if c == layout.columns[-1]:
        return _to_loss(j)
    ids = []
    if c + 1 in layout.joined and run.columns[c + 1].z is not None:
        for k in range(layout.shown[c + 1]):
            ids += [f"e{c + 1}_{k}_{j}", f"w{c + 1}_{k}_{j}", f"n{c + 1}_{k}", f"delta{c + 1}_{k}"]
    return ids
