"""Why a network does not learn, in plain words. The symptoms are in symptoms.py."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .. import ops
from ..engine import backpropagate
from ..nn import Module
from ..nn.naming import find_layers
from ..training import Loss
from ..training.loop import History
from ..training.objective import Objective
from ..training.task import Task
from ..value import FACTS, Array, Value
from . import symptoms

MAX_ROWS = 10_000
ALMOST_NEVER = 1e-6  # stands in for a probability of 0, which has no logarithm
LEARNED, FAR_WORSE = 0.25, 2  # losses, in units of the loss of ignoring the inputs

REMEDIES = {
    "unscaled inputs": "Put Standardize(X) first, once: Sequential(Standardize(X), network).",
    "unscaled targets": "Train on (y - y.mean()) / y.std(), and scale the predictions back.",
    "targets out of reach": 'Use output="identity", or scale y into the activation\'s range.',
    "classes as numbers": 'For two classes, use output="sigmoid".',
    "one class": "Check how y was made: there is nothing to tell apart.",
    "missing class": "Shuffle the rows before you split them, and use one output per class.",
    "no gradient": "Keep .data, detach() and no_grad out of forward, and remove unused layers.",
    "identical neurons": "Start from random weights, as a new Layer does.",
    "no activation": 'Give the hidden layers an activation such as "tanh" or "relu".',
    "dead relus": 'Start again with a lower rate, or use "leaky_relu".',
    "saturated units": "Start again with standardized inputs, small weights and a lower rate.",
    "vanishing gradients": 'Use fewer layers, or "relu" or "tanh" with a new Layer\'s weights.',
    "exploding gradients": "Use fewer layers, or smaller weights, as a new Layer has.",
    "rate too high": "Start again with a tenth of the rate.",
    "rate too low": "Try ten times the rate, or more epochs: a plateau may yet end.",
    "overfitting": "Stop earlier, or use more data, fewer neurons, Dropout or weight decay.",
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
    room_to_learn: bool = False

    def __repr__(self) -> str:
        lines = [f"The loss is {self.loss:.3g}; ignoring the inputs gives {self.baseline:.3g}."]
        for fault, evidence, remedy in self.findings:
            lines += [f"- {fault.capitalize()}: {evidence}", f"  Remedy: {remedy}"]
        if not self.findings and self.room_to_learn:
            lines.append("No fault found. More epochs or neurons may help.")
        elif not self.findings:
            lines.append("No fault found.")
        return "\n".join(lines)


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
    fitted = isinstance(model, Module) and model.data_schema.sample_shape is not None
    task = Task(model, X, y, loss, MAX_ROWS, model.data_schema if fitted else None)
    task.check_weights_are_among(model.parameters())
    output, targets = task.output, task.y[task.batch]
    error, baseline = task.objective(output, targets), _baseline(task.objective, targets)
    # In a network that has learned, much that looks odd is no fault. A nan is stuck too.
    stuck = not error.item() < LEARNED * baseline

    found = _examine_network(task, output, error, stuck)
    if history and len(history.loss) > 1:
        if baseline > symptoms.TOO_SMALL**2:  # with next to nothing to learn, any rate looks high
            found |= symptoms.of_rate(history, baseline, stuck, explained=bool(found))
        found |= symptoms.of_validation(history, baseline, stuck)
    if not (found or error.item() <= FAR_WORSE * baseline):
        found["worse than guessing"] = "its loss is not even near that of ignoring the inputs."
    faults = [fault for fault in REMEDIES if fault in found]
    findings = [Finding(fault, found[fault], REMEDIES[fault]) for fault in faults]
    held_out = history.val_loss if history else []
    past_its_best = bool(held_out) and held_out[-1] > symptoms.WORSE * min(held_out)
    return Report(findings, error.item(), baseline, room_to_learn=stuck and not past_its_best)


def _examine_network(task: Task, output: Value, loss: Value, stuck: bool) -> dict[str, str]:
    """The faults that show in one forward and one backward pass, each with its evidence."""
    layers, grads = find_layers(output), backpropagate(loss, loss.seed())
    found = dict(symptoms.of_inputs(layers, task))
    found |= symptoms.of_targets(task, loss, stuck)
    found |= symptoms.of_parameters(task.model, grads)
    for layer in reversed(layers):  # the earliest layer has the last word
        found |= symptoms.of_layer(layer, layers, stuck)
    if stuck:
        blocked = "identical neurons" in found or "dead relus" in found
        found |= symptoms.of_flow(layers, grads, blocked)
    return found


def _baseline(objective: Objective, y: Array) -> float:
    """The loss of the best answer that ignores the inputs."""
    row = objective.output.shape[1:]
    if y[0].size == np.prod(row):
        guess = y.mean(axis=0).reshape(row)
    elif y[0].size == np.prod(row[:-1]):  # class numbers
        guess = (y.reshape(-1, 1) == np.arange(row[-1])).mean(axis=0)
    else:  # only the user's own loss knows how these outputs and targets belong together
        guess = np.zeros(row)
    answers = Value(np.broadcast_to(guess, (len(y), *row)))
    if objective.op:  # by way of logits, as the model gives them
        p = answers.clip(ALMOST_NEVER, 1 - ALMOST_NEVER)
        answers = (p / (1 - p) if objective.op is ops.sigmoid else p).log()
        if not objective.schema.logits_of:
            answers = FACTS[objective.op].function(answers)
    return objective(answers, y).item()
