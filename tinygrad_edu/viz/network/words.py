"""What the slides of a network's walkthrough say. Every result comes from the run."""

import numpy as np

from ...teaching.arithmetic import MAX_TERMS, digits_to_show, equals, slots, sum_of_products, worked
from ...teaching.notation import worked_op
from ...teaching.slopes import slopes, worked_slope
from ...value import more_ops
from .. import terms
from ..page.page import KEYS, Body, Line, define
from .loss_words import LossWords
from .run import Column, Run
from .written import Written

ROUNDING = 1e-5  # the relative error that float32 can explain


def task(run: Run) -> Body:
    words = f"The right answer is {', '.join(map(str, np.ravel(run.target)))}."
    if len(run.classes) > 1:
        words = f"The right class, with the highest target, is {run.classes[run.targets.argmax()]}."
    return [
        Line(words),
        Line("Click a neuron or a weight to go to its steps."),
        define(terms.TARGET),
        define(KEYS),
    ]


def standardized(before: Column, column: Column, j: int) -> Body:
    numbers = before.outputs[j], column.layer.mean[j], column.layer.std[j]
    arithmetic = worked("(«0» − «1») / «2»", None, numbers, column.outputs[j])
    formula = f"{column.names[j]} = ({before.names[j]} − mean) / std"
    return [Line(formula, arithmetic), define(terms.STANDARDIZE)]


def neuron(run: Run, c: int, j: int) -> Body:
    """Its weighted sum, and its output, unless that has to wait for a softmax of all the sums."""
    before, column = run.columns[c - 1], run.columns[c]
    bias = [] if column.biases is None else [column.biases[j]]
    arithmetic = sum_of_products(column.weights[j], before.outputs, column.sums[j], bias)
    lines: Body = [Line("z = Σ weight × input + b" if bias else "z = Σ weight × input", arithmetic)]
    function, output = column.activation, column.outputs[j]
    if _is_own(column):
        lines += [
            *Written(run, column, column.output).forward(),
            Line(column.names[j], equals(output)),
        ]
    elif column.layer.activation != "softmax":
        op, arithmetic = more_ops.identity, equals(output)
        if column.output is not column.z:
            op, arithmetic = column.output.op, worked_op(column.output, [column.sums[j]], output)
        lines.append(Line(f"{column.names[j]} = {function}(z)", arithmetic))
        lines += map(Line, terms.definitions(op))
    return [*lines, define(terms.ACTIVATION.format(function))]


def softmax(column: Column, neurons: list[int]) -> Body:
    z, total = column.sums, np.exp(column.sums).sum()
    if not 0 < total < np.inf:  # too far out for a calculator
        return [Line(f"{column.names[j]} = softmax(z)", equals(column.outputs[j])) for j in neurons]
    arithmetic = equals(total)
    if len(z) <= MAX_TERMS:
        arithmetic = worked(" + ".join(f"exp({x})" for x in slots(len(z))), None, list(z), total)
    lines: Body = [Line("total = Σ exp(z)", arithmetic)]
    for j in neurons:
        arithmetic = worked("exp(«0») / «1»", None, [z[j], total], column.outputs[j])
        lines.append(Line(f"{column.names[j]} = exp(z) / total", arithmetic))
    return lines


def delta(run: Run, c: int, j: int) -> Body:
    """A neuron's δ: what comes back to its output, times the slope of its activation."""
    column = run.columns[c]
    name, result, back = column.names[j], column.deltas[j], run.gradient(column.output)
    if column is run.columns[-1] and (loss := LossWords(run)).written.start is not column.output:
        return [Line(terms.CANCELLING[loss.kind]), *loss.slope("δ", j, result)]
    lines = _comes_back(run, c, j, back[j])
    if _is_own(column):
        return lines + Written(run, column, column.output).backward("δ", result)
    if column.layer.activation == "softmax":  # each sum moves all the outputs
        mean = back @ column.outputs
        arithmetic = worked("«0» × («1» − «2»)", None, [column.outputs[j], back[j], mean], result)
        return [
            *lines,
            Line("m = Σ output × ∂loss/∂output", sum_of_products(column.outputs, back, mean)),
            Line(f"δ = {name} × (∂loss/∂{name} − m)", arithmetic),
        ]
    slope, origin = _slope(column, j)
    lines += [origin, Line(f"δ = ∂loss/∂{name} × slope", sum_of_products(back[j], slope, result))]
    if slope == 0:
        lines.append(Line("Where the activation is flat, no gradient gets through."))
    return lines


def weight_gradient(before: Column, column: Column, j: int, i: int) -> Body:
    delta, x, result = column.deltas[j], before.outputs[i], column.gradients[j, i]
    formula, rest = f"∂loss/∂weight = δ of {column.names[j]} × {before.names[i]}", []
    if not np.isclose(delta * x, result, rtol=ROUNDING, atol=0, equal_nan=True):
        formula, rest = f"{formula} + the share of its other uses", [result - delta * x]
    return [Line(formula, sum_of_products(delta, x, result, rest)), define(terms.GRADIENT)]


def update(run: Run, after: Run, c: int, j: int, sources: list[int], lr: float) -> Body:
    """A line for each of a neuron's weights, and one for its bias."""

    def moved(name: str, was: float, gradient: float, now: float) -> Line:
        digits = digits_to_show(now - was, now)
        return Line(name, worked("«0» − «1» × «2»", None, (was, lr, gradient), now, digits))

    old, new = run.columns[c], after.columns[c]
    lines = [Line("Its weights are frozen, and stay as they are.")]
    if old.gradients is not None:
        numbers = np.c_[old.weights[j], old.gradients[j], new.weights[j]]
        lines = [moved(f"weight from {run.columns[c - 1].names[i]}", *numbers[i]) for i in sources]
    if old.biases is not None and old.layer.bias.requires_grad:
        gradients = run.gradient(old.layer.bias)
        name = "bias" if len(gradients) == len(old.biases) else "the layer's one bias, with Σ δ"
        lines.append(moved(name, old.biases[j], gradients[j % len(gradients)], new.biases[j]))
    return [*lines, define(terms.RATE)]


def verdict(old: float, new: float) -> Body:
    """What the step has done to the loss."""
    words = "The step was too long for this sample: try a lower rate."
    if not np.isfinite(old):
        words = "The numbers had overflowed before this step: start again with new weights."
    elif new < old:
        words = "The loss has fallen. Training repeats this step, sample after sample."
    elif new == old:
        words = "The step has not changed the loss."
    digits = digits_to_show(new - old, old)
    return [
        Line("loss before", equals(old, digits)),
        Line("loss now", equals(new, digits)),
        Line(words),
    ]


def _comes_back(run: Run, c: int, j: int, result: float) -> Body:
    name = f"∂loss/∂{run.columns[c].names[j]}"
    if c + 1 == len(run.columns):
        return LossWords(run).slope(name, j, result)
    after = run.columns[c + 1]
    if after.z is None:
        return [Line(f"{name} = ∂loss/∂{after.names[j]} / std", equals(result))]
    arithmetic = sum_of_products(after.weights[:, j], after.deltas, result)
    return [Line(f"{name} = Σ weight × next δ", arithmetic)]


def _slope(column: Column, j: int) -> tuple[float, Line]:
    """The slope of a neuron's activation, and the line that says where it comes from."""
    a, z, words = column.output, column.z, f"slope of {column.activation}"
    if a is z:  # the identity
        return 1, Line(words, equals(1))
    ((_, passed_back),) = a.shares(np.ones_like(a.result))
    slope, formula = passed_back.flat[j], slopes(a, {a: column.names[j], z: "z"})[0].formula
    words += f" = {formula}" if formula else ""
    return slope, Line(words, worked_slope(a, 0, slope, (0, j)[-a.ndim :]))


def _is_own(column: Column) -> bool:
    """Whether the activation is a function of the user's that does something."""
    function = column.layer.activation
    return (
        callable(function)
        and function is not terms.STEP_FROM_ZERO
        and column.output is not column.z
    )
