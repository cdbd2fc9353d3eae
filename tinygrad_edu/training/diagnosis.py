"""Why a network does not learn, in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .. import ops
from ..engine import ancestry, backpropagate
from ..nn.module import Module, is_parameter
from ..nn.tables import column_names
from ..value import Array, Value, dense, more_ops
from .loop import History
from .task import Loss, Task

MAX_ROWS = 10_000

REMEDIES = {
    "unscaled inputs": "Put Standardize(X) first, once: Sequential(Standardize(X), network).",
    "unscaled targets": "Train on (y - y.mean()) / y.std(), and scale the predictions back.",
    "one class": "Check how y was made: there is nothing to tell apart.",
    "identical neurons": "Start from random weights, as a new Layer does.",
    "no activation": 'Give the hidden layers an activation such as "tanh" or "relu".',
    "dead relus": 'Start again with a lower rate, or use "leaky_relu".',
    "saturated units": "Start again with standardized inputs, small weights and a lower rate.",
    "vanishing gradients": 'Use fewer layers, or "relu" or "tanh" with a new Layer\'s weights.',
    "exploding gradients": "Use fewer layers, or smaller weights, as a new Layer has.",
    "rate too high": "Start again with a tenth of the rate.",
    "rate too low": "Try ten times the rate, or more epochs: a plateau may yet end.",
    "overfitting": "Stop earlier, or use more data, fewer neurons or weight decay.",
    "worse than guessing": "Train it, and check that X and y are in the form it was trained on.",
}


class Finding(NamedTuple):
    fault: str
    evidence: str
    remedy: str


@dataclass(repr=False)
class Report:
    """The `findings`, the model's `loss`, and the `baseline` loss of always guessing the mean."""

    findings: list[Finding]
    loss: float
    baseline: float

    def __repr__(self) -> str:
        lines = [f"The loss is {self.loss:.3g}; ignoring the inputs gives {self.baseline:.3g}."]
        for fault, evidence, remedy in self.findings:
            lines += [f"- {fault.capitalize()}: {evidence}", f"  Remedy: {remedy}"]
        if not self.findings:
            more = " More epochs or neurons may help." * (self.loss > self.baseline / 4)
            lines.append(f"No fault found.{more}")
        return "\n".join(lines)


class _Layer(NamedTuple):
    """A layer as the graph shows it, which serves a user's own Module too."""

    name: str
    x: Value
    z: Value
    after: Value | None  # the node that z goes into


@np.errstate(all="ignore")
def diagnose(
    model: Module, X: Any, y: Any, history: History | None = None, *, loss: Loss | None = None
) -> Report:
    """Look for the usual reasons why `model` does not learn X and y. Print the result.

    The rate and overfitting are judged from the `history` that `fit` returned. Pass `loss` if
    you passed one to `fit`. It reads at most 10,000 rows and changes nothing.
    """
    if not isinstance(history, History | None):
        raise TypeError(
            f"Expected a History, got {type(history).__name__}. "
            "Pass what fit returned, or History(loss=[...]) from a loop of your own."
        )
    task = Task(model, X, y, loss)
    task.check_nothing_is_missed()
    output, error = task.measure(np.random.default_rng(0).permutation(len(task.X))[:MAX_ROWS])
    baseline = _baseline(task, output.shape[1:])
    stuck = not error.item() < baseline / 4  # in a net that has learned, saturation is no fault
    layers = _layers(output)
    found = dict(_faults_of_inputs(layers[0].x.data, column_names(X)) if layers else ())
    found |= _faults_of_targets(task)
    for layer in layers[:-1]:
        found = dict(_faults_of_layer(layer, layers, stuck)) | found
    if len(layers) > 2 and stuck:
        blocked = bool(found.keys() & {"identical neurons", "dead relus"})
        found |= _faults_of_flow(layers, backpropagate(error, error.seed()), blocked)
    if history and len(history.loss) > 1:
        found |= _faults_of_curves(history, baseline, stuck, explained=bool(found))
    if not (found or error.item() <= 2 * baseline):
        found["worse than guessing"] = "its loss is not even near that of ignoring the inputs."
    findings = [
        Finding(fault, found[fault], REMEDIES[fault]) for fault in REMEDIES if fault in found
    ]
    return Report(findings, error.item(), baseline)


def _baseline(task: Task, row_shape: tuple[int, ...]) -> float:
    """The loss of the best answer that ignores the inputs."""
    y, shape = task.y, (len(task.y), *row_shape)
    if y.size != np.prod(shape):  # class numbers
        y = y.reshape(-1, 1) == np.arange(shape[-1])
    guess, op = y.mean(axis=0), task.last_op if task.uses_logits else task.implied_op
    if op:
        guess = guess.clip(1e-6, 1 - 1e-6)
        guess = np.log(guess / (1 - guess) if op is ops.sigmoid else guess)
    return task.loss(Value(np.broadcast_to(guess, shape)), task.y).item()


def _layers(output: Value) -> list[_Layer]:
    nodes, layers = ancestry(output), []
    goes_into = {x: node for node in nodes for x in node.inputs}
    for z in nodes:
        if z.inputs and z.op in (more_ops.linear, ops.matmul):
            x, weight = z.inputs[:2]
            if weight.inputs and weight.op is more_ops.transpose:
                weight = weight.inputs[0]
            if z in goes_into and z.op is ops.matmul and goes_into[z].op is ops.add:
                z = goes_into[z]  # the bias
            if is_parameter(weight) and x.ndim == 2:
                layers.append(_Layer(weight.path.removesuffix(".weight"), x, z, goes_into.get(z)))
    return layers


def _faults_of_inputs(x: Array, names: list[str] | None) -> Iterator[tuple[str, str]]:
    size = np.sqrt((x**2).mean(axis=0))
    worst = int(size.argmax())
    if size[worst] > 10 or 0 < x.std(axis=0).max() < 0.01:
        column = repr(names[worst]) if names and len(names) == len(size) else worst
        span = f"{x[:, worst].min():.3g} to {x[:, worst].max():.3g}"
        yield "unscaled inputs", f"column {column} arrives as {span}; weights suit about -1 to 1."


def _faults_of_targets(task: Task) -> Iterator[tuple[str, str]]:
    low, high = task.y.min(), task.y.max()
    if task.has_classes and low == high:
        yield "one class", f"every target is {low:g}."
    elif not task.has_classes and np.sqrt((task.y**2).mean()) > 10:
        yield "unscaled targets", f"y runs from {low:.3g} to {high:.3g}; outputs start near 0."


def _faults_of_layer(layer: _Layer, layers: list[_Layer], stuck: bool) -> Iterator[tuple[str, str]]:
    name, _, z, after = layer
    sums = z.data.reshape(len(z), -1)
    neurons, distinct = sums.shape[1], len({column.tobytes() for column in sums.T})
    if distinct <= neurons / 2 and np.isfinite(sums).all():
        yield "identical neurons", f"the {neurons} neurons of {name} do the work of {distinct}."
    if any(other.x is z for other in layers):
        yield "no activation", f"{name} and the next layer collapse into one linear map."
    if after is not None and after.op is ops.relu:
        dead = (sums <= 0).all(axis=0).sum()
        if dead >= neurons * (0.5 if stuck else 0.9):
            yield "dead relus", f"{dead} of the {neurons} neurons of {name} give 0 for every row."
    if after is not None and after.op in (ops.tanh, ops.sigmoid) and stuck:
        flat = (abs(sums) > (2.5 if after.op is ops.tanh else 5)).mean()  # under 3 % of the slope
        if flat > 0.7:
            yield "saturated units", f"{flat:.0%} of the outputs of {name} have almost no slope."


def _faults_of_flow(layers: list[_Layer], grads: Any, blocked: bool) -> Iterator[tuple[str, str]]:
    first, last = (np.linalg.norm(dense(grads[layer.z])) for layer in (layers[0], layers[-1]))
    evidence = (
        f"the gradient is {last:.2g} at {layers[-1].name} and {first:.2g} at {layers[0].name}."
    )
    if first < last / 300 and not blocked:  # which another finding explains
        yield "vanishing gradients", evidence
    if first > last * 300:
        yield "exploding gradients", evidence


def _faults_of_curves(
    history: History, baseline: float, stuck: bool, explained: bool
) -> Iterator[tuple[str, str]]:
    loss, held_out = np.array(history.loss), np.array(history.val_loss)
    late = np.diff(loss)[(len(loss) - 1) // 2 :]
    course = f"the loss went from {loss[0]:.3g} to {loss[-1]:.3g} in {len(loss)} epochs"
    jumps = late.clip(min=0).mean() > 0.02 * baseline
    worse = loss[-1] > 1.1 * baseline and (late > 0).any()
    slow = loss[-1] > 0.8 * baseline or 0.3 * (loss[0] - loss[-1]) < -late.sum() < 0.15 * loss[0]
    if jumps or (stuck and (worse or loss.max() > 2 * max(loss[0], baseline))):
        rises = (np.diff(loss) > 0).sum()
        yield "rate too high", f"{course}, rose in {rises} of them, and peaked at {loss.max():.3g}."
    elif stuck and slow and not explained and (late <= 0).mean() > 0.9:
        yield "rate too low", f"{course}, and is still creeping down."
    # One sure mistake among a few validation rows raises their loss, but is no overfitting.
    gap = history.accuracy[-1] - history.val_accuracy[-1] if history.val_accuracy else 1
    if held_out.size and held_out[-1] > 2 * loss[-1] and gap > 0.08:
        best = int(held_out.argmin())
        if held_out[-1] - held_out[best] > baseline / 4 or held_out[-1] - loss[-1] > baseline / 2:
            yield (
                "overfitting",
                f"the training loss is {loss[-1]:.3g} but the validation loss is "
                f"{held_out[-1]:.3g}; it was lowest in epoch {best + 1}, at {held_out[best]:.3g}.",
            )
