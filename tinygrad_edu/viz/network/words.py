"""What the slides of a network's walkthrough say. Every result comes from the run."""

from typing import Any

import numpy as np

from ...engine import backpropagate
from ...teaching.arithmetic import MAX_TERMS, digits_to_show, equals, slots, sum_of_products, worked
from ...teaching.notation import worked_op
from ...teaching.slopes import slopes, worked_slope
from ...value import dense
from ..page.page import line
from . import loss_words
from .run import Column, Run


def standardized(before: Column, column: Column, i: int) -> str:
    numbers = before.outputs[i], column.layer.mean[i], column.layer.std[i]
    arithmetic = worked(
        "(«0» − «1») / «2»", lambda x, m, s: (x - m) / s, numbers, column.outputs[i]
    )
    return line(f"{column.names[i]} = ({before.names[i]} − mean) / std", arithmetic)


def weighted_sum(before: Column, column: Column, j: int) -> str:
    bias = [] if column.biases is None else [column.biases[j]]
    arithmetic = sum_of_products(column.weights[j], before.outputs, column.sums[j], bias)
    return line("z = Σ weight × input + b" if bias else "z = Σ weight × input", arithmetic)


def activation(column: Column, j: int) -> str:
    name, output = column.names[j], column.outputs[j]
    if column.output is column.z:
        return line(f"{name} = z", equals(output))
    arithmetic = equals(output)
    if _is_one_op(column):
        arithmetic = worked_op(column.output, [column.sums[j]], output)
    return line(f"{name} = {column.activation_name}(z)", arithmetic)


def softmax(column: Column, shown: int) -> list[str]:
    z, total = column.sums, np.exp(column.sums).sum()
    if not 0 < total < np.inf:
        return [activation(column, j) for j in range(shown)]
    arithmetic = equals(total)
    if len(z) <= MAX_TERMS:
        template = " + ".join(f"exp({slot})" for slot in slots(len(z)))
        arithmetic = worked(template, lambda *z: np.exp(z).sum(), list(z), total)
    lines = [line("total = Σ exp(z)", arithmetic)]
    for j, output in enumerate(column.outputs[:shown]):
        arithmetic = worked("exp(«0») / «1»", lambda z, t: np.exp(z) / t, [z[j], total], output)
        lines.append(line(f"{column.names[j]} = exp(z) / total", arithmetic))
    return lines


def delta(run: Run, c: int, j: int) -> list[str]:
    """A neuron's δ: what comes back to its output, times the slope of its activation."""
    column, name = run.columns[c], run.columns[c].names[j]
    result = run.gradient(column.z)[j]
    if column is run.columns[-1] and column.output not in run.gradients:
        remark = f"The slopes of the loss and of {column.activation_name} cancel to this:"
        return [line(remark), loss_words.slope(run, "δ", j)]
    back = run.gradient(column.output)
    lines = [_comes_back(run, c, j)]
    if column.layer.activation == "softmax":  # each sum moves all the outputs
        mean = back @ column.outputs
        numbers = column.outputs[j], back[j], mean
        arithmetic = worked("«0» × («1» − «2»)", lambda a, g, m: a * (g - m), numbers, result)
        lines.append(
            line("m = Σ output × ∂loss/∂output", sum_of_products(column.outputs, back, mean))
        )
        return [*lines, line(f"δ = {name} × (∂loss/∂{name} − m)", arithmetic)]
    slope, words = _slope(column, j)
    multiplies = np.isclose(back[j] * slope, result, rtol=1e-4, atol=0, equal_nan=True)
    if callable(column.layer.activation) and not multiplies:
        return [*lines, line("This activation mixes the neurons. Its rule gives δ", equals(result))]
    lines += [words, line(f"δ = ∂loss/∂{name} × slope", sum_of_products(back[j], slope, result))]
    if slope == 0:
        lines.append(line("Where the activation is flat, no gradient gets through."))
    return lines


def weight_gradient(run: Run, c: int, j: int, i: int) -> str:
    before, column = run.columns[c - 1], run.columns[c]
    factors = run.gradient(column.z)[j], before.outputs[i]
    result = run.weight_gradients(column)[j, i]
    formula, rest = f"∂loss/∂weight = δ of {column.names[j]} × {before.names[i]}", []
    if not np.isclose(np.prod(factors), result, rtol=1e-6, atol=0, equal_nan=True):
        formula, rest = f"{formula} + the share of its other uses", [result - np.prod(factors)]
    return line(formula, sum_of_products(*factors, result, rest))


def update(name: str, old: float, lr: float, gradient: float, new: float) -> str:
    numbers, digits = (old, lr, gradient), digits_to_show(new - old, new)
    return line(name, worked("«0» − «1» × «2»", lambda w, r, g: w - r * g, numbers, new, digits))


def _comes_back(run: Run, c: int, j: int) -> str:
    column = run.columns[c]
    name, result = f"∂loss/∂{column.names[j]}", run.gradient(column.output)[j]
    if column is run.columns[-1]:
        return loss_words.slope(run, name, j)
    after = run.columns[c + 1]
    if after.z is None:
        return line(f"{name} = ∂loss/∂{after.names[j]} / std", equals(result))
    arithmetic = sum_of_products(after.weights[:, j], run.gradient(after.z), result)
    return line(f"{name} = Σ weight × next δ", arithmetic)


def _slope(column: Column, j: int) -> tuple[Any, str]:
    """The slope of a neuron's activation, and the line that says where it comes from."""
    a, z = column.output, column.z
    passed_back = backpropagate(a, np.ones(a.shape, a.dtype)).get(z, np.zeros(z.shape))
    slope = np.ravel(dense(passed_back))[j]
    words, arithmetic = f"slope of {column.activation_name}", equals(slope)
    if _is_one_op(column):
        formula = slopes(a, {a: column.names[j], z: "z"})[0].formula
        words += f" = {formula}" if formula else ""
        arithmetic = worked_slope(a, 0, slope, (0, j)[-a.ndim :])
    return slope, line(words, arithmetic)


def _is_one_op(column: Column) -> bool:
    inputs = column.output.inputs
    return len(inputs) == 1 and inputs[0] is column.z
