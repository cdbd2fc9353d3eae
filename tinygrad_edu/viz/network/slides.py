"""The slides of one training step, on the picture of the network."""

import itertools
from collections.abc import Iterator

from ...support.text import number
from .. import terms
from ..page.page import HIDE_ANSWERS, Line, Slide, define, reveal
from . import words
from .layout import Layout
from .loss_words import LossWords
from .run import Run
from .texts import inside, on_connection, under


def first_pass(run: Run, layout: Layout) -> list[Slide]:
    """Forward, and with a loss back again."""
    slides = [*_forward("Forward", run, layout)]
    for c in reversed(layout.shown):
        if run.columns[c].deltas is not None:
            slides += _backward(run, layout, c)
    return slides


def training_step(run: Run, layout: Layout, lr: float) -> list[Slide]:
    after = run.after_step(lr)
    weighted = [c for c in layout.shown if run.columns[c].z is not None]
    neurons = [(c, j) for c in weighted for j in layout.shown[c]]

    start = Slide("Forward", "One training step, for one sample", words.task(run), [".column0"])
    start.uses = [f".into{layout.last + 1}_0"]  # the targets, so that the view spans the network
    for c, j in neurons:  # for a reader who comes back from the update
        _set_weights(start, run, layout, c, j)
    advice = Line("The same sample goes through the network once more, to see what has changed.")
    again = Slide("Again", "Forward again, with the new weights", [advice], [".column0"])
    start.style += HIDE_ANSWERS
    again.style += HIDE_ANSWERS
    slides = [start, *first_pass(run, layout)]
    slides += [_update(run, after, layout, c, j, lr) for c, j in neurons]
    slides += [again, *_forward("Again", after, layout)]
    slides[-1].body += words.verdict(run.loss.item(), after.loss.item())
    return slides


def _forward(phase: str, run: Run, layout: Layout) -> Iterator[Slide]:
    for c, neurons in itertools.islice(layout.shown.items(), 1, None):
        before, column = run.columns[c - 1], run.columns[c]
        is_softmax = column.z is not None and column.layer.activation == "softmax"
        for j in neurons:
            if column.z is None:
                title, body = f"Scale {before.names[j]}", words.standardized(before, column, j)
            else:
                title, body = f"Neuron {column.names[j]}", words.neuron(run, c, j)
            node, uses = f"#n{c}_{j}", [f".at{c}_{j}, .into{c}_{j}, .column{c - 1}"]
            style = reveal(node, ".value" if is_softmax else ".value, .output")
            writes = {f"{node} text": list(inside(run, c, j).values())}
            yield Slide(phase, title, body, [node], uses, style, writes)
        if is_softmax:
            title = "Softmax turns the sums into probabilities"
            style = "".join(reveal(f"#n{c}_{j}", ".output") for j in neurons)
            yield Slide(phase, title, words.softmax(column, neurons), [f".column{c}"], style=style)
    if run.loss is None:
        return
    loss = LossWords(run)
    body = [*loss.value(), define(loss.meaning)]
    uses = [f".into{layout.last + 1}_0, .column{layout.last}"]
    style, writes = reveal("#loss", ".output"), {"#loss .output": [number(run.loss.item())]}
    yield Slide(phase, "How wrong is it?", body, ["#loss"], uses, style, writes)


def _backward(run: Run, layout: Layout, c: int) -> Iterator[Slide]:
    before, column = run.columns[c - 1], run.columns[c]
    for j in layout.shown[c]:
        title, body = f"δ of {column.names[j]}", [*words.delta(run, c, j), define(terms.DELTA)]
        if column.biases is not None and column.layer.bias.size == column.z.size:
            title += ", which is also the gradient of its bias"
        about, uses = [f"#under{c}_{j}", f"#n{c}_{j}"], [f".from{c}_{j}, .column{c + 1}"]
        yield Slide("Backward", title, body, about, uses, reveal(about[0], ".delta"))
    if column.gradients is None:  # the weights are frozen
        return
    for j, i in itertools.product(layout.shown[c], layout.sources(c)):
        title = f"The weight from {before.names[i]} to {column.names[j]}"
        body = words.weight_gradient(before, column, j, i)
        tag, edge, uses = f"#w{c}_{j}_{i}", f"#e{c}_{j}_{i}", [f".at{c}_{j}, .at{c - 1}_{i}"]
        tooltip = {f"{edge} title": [", ".join(on_connection(run, c, j, i).values())]}
        yield Slide("Backward", title, body, [tag, edge], uses, reveal(tag, ".gradient"), tooltip)


def _update(run: Run, after: Run, layout: Layout, c: int, j: int, lr: float) -> Slide:
    title = f"{run.columns[c].names[j]}: new = old − rate × gradient"
    body = words.update(run, after, c, j, layout.sources(c), lr)
    about, uses = [f"#n{c}_{j}", f".into{c}_{j}"], [f".at{c}_{j}, .column{c - 1}"]
    slide = Slide("Update", title, body, about, uses)
    _set_weights(slide, after, layout, c, j)
    return slide


def _set_weights(slide: Slide, run: Run, layout: Layout, c: int, j: int) -> None:
    """Let the picture show this run's weights and bias for one neuron, from that slide on."""
    slide.writes[f"#under{c}_{j} .note"] = under(run, c, j)
    for i in layout.sources(c):
        name, weight = f"{c}_{j}_{i}", run.columns[c].weights[j, i]
        slide.writes[f"#w{name} .weight"] = slide.writes[f"#e{name} title"] = [number(weight)]
        slide.style += f"#e{name} path {{ stroke-dasharray: {'5 2' if weight < 0 else 'none'} }}"
