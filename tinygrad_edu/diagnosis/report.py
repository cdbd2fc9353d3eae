"""Why a network does not learn, in plain words. The symptoms are in network.py and curves.py."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import losses
from ..nn import Module
from ..training import History, Loss
from ..training.task import Task
from . import curves, network
from .score import Score

MAX_ROWS = 10_000
FAR_WORSE = 2  # times the loss of ignoring the inputs
# Spreads of the answers, as parts of that of the targets.
ALIKE = 0.1
IDENTICAL = 0.001

# In the order of the report: causes come before what they may cause.
REMEDIES = {
    "unscaled inputs": "Put Standardize(X) first, once: Sequential(Standardize(X), network).",
    "unscaled targets": "Train on (y - y.mean()) / y.std(), and scale the predictions back.",
    "targets out of reach": 'Use output="identity", or scale y into the activation\'s range.',
    "classes as numbers": 'For two classes, use output="sigmoid".',
    "one class": "Check how y was made: there is nothing to tell apart.",
    "missing class": "Shuffle the rows before you split them, and use one output per class.",
    "no gradient": "Keep .data, detach() and no_grad out of forward, and remove unused layers.",
    "no activation": 'Give the hidden layers an activation such as "tanh" or "relu".',
    "too simple": "Add a hidden layer with an activation, as in MLP([2, 16, 1]).",
    "rate too high": "Start again with a tenth of the rate.",
    "too few neurons": "Try four times the neurons.",
    "too few neurons or epochs": "Try four times the neurons and ten times the epochs.",
    "too few neurons, or rate too low": (
        "Try four times the neurons, ten times the rate and ten times the epochs."
    ),
    "identical neurons": "Start from random weights, as a new Layer does.",
    "dead relus": 'Start again with "leaky_relu", more neurons or a lower rate.',
    "saturated units": "Start again from smaller weights, or with a lower rate.",
    "vanishing gradients": "Use fewer layers, or start from larger weights.",
    "exploding gradients": "Use fewer layers, or start from smaller weights.",
    "same answer": (
        "Train for longer, use less weight decay, and check that X varies. In a loss of your own, "
        "give both one shape: (n, 1) minus (n,) compares all pairs, which teaches the mean."
    ),
    "rate too low": "Try ten times the rate and ten times the epochs.",
    "overfitting": "Stop earlier, or use more data, fewer neurons, more dropout or more decay.",
    "unlike validation data": "Scale the validation data with the numbers of the training data.",
    "nothing learned": "Train for longer, and check that each row of X has its own target in y.",
    "worse than guessing": "Train for longer, and check that X and y are in the form it knows.",
}
# Faults that too small a network often shows. Any other is the likelier cause.
OF_SMALL_NETWORKS = {
    "dead relus",
    "saturated units",
    "vanishing gradients",
    "same answer",
    "rate too low",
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
        if not self.findings:
            hint = " More epochs, neurons or hidden layers may help." if self.room_to_learn else ""
            lines.append(f"No fault found.{hint}")
        return "\n".join(lines)


@np.errstate(all="ignore")
def diagnose(
    model: Module,
    X: ArrayLike,
    y: ArrayLike,
    history: History | None = None,
    *,
    loss: Loss | None = None,
) -> Report:
    """Look for the usual reasons why `model` does not learn X and y. Print the result.

    The rate, the network's size and overfitting are judged from the `history` that `fit` returned.
    Pass `loss` if you passed one to `fit`. It reads at most 10,000 rows and changes nothing.
    """
    if not isinstance(history, History | None):
        raise TypeError(
            f"Expected a History, got {type(history).__name__}. "
            "Pass what fit returned, or History(loss=[...]) from a loop of your own."
        )
    fitted = isinstance(model, Module) and model.data_schema.sample_shape is not None
    if fitted or loss:
        score = Score(Task(model, X, y, loss, MAX_ROWS, model.data_schema if fitted else None))
    else:
        score = _score_by_the_likely_loss(model, X, y)
    found = network.examine(score)
    # On a plateau the answers are alike too, but fit cannot have compared all pairs.
    if score.spread() < (IDENTICAL if fitted else ALIKE):
        found |= _why_nothing_is_learned(score, found)
    if history and len(history.loss) > 1:
        levelled = curves.has_levelled_off(history, score)
        if score.baseline > network.TOO_SMALL**2:  # with next to nothing to learn, any rate is high
            found |= curves.of_rate(history, score, explained=bool(found) or levelled)
        if found.keys() <= OF_SMALL_NETWORKS:
            for fault, evidence in network.of_size(score, levelled, "rate too low" in found):
                found[fault] = evidence
                found.pop("rate too low", None)  # which the new finding names too
        if history.val_loss:
            found |= curves.of_validation(history, score)
    found |= _why_nothing_is_learned(score, found)
    findings = [
        Finding(fault, found[fault], REMEDIES[fault]) for fault in REMEDIES if fault in found
    ]
    held_out = history and history.val_loss
    past_its_best = held_out and held_out[-1] > curves.WORSE * min(held_out)
    return Report(findings, score.loss, score.baseline, score.stuck and not past_its_best)


def _score_by_the_likely_loss(model: Module, X: ArrayLike, y: ArrayLike) -> Score:
    """A model that was trained by hand may give logits, which only a loss of logits can judge."""
    scores, refusals = [], []
    for loss in None, losses.cross_entropy, losses.binary_cross_entropy_with_logits:
        try:
            score = Score(Task(model, X, y, loss, MAX_ROWS))
            if score.has_learned or score.task.objective.own:  # probabilities are no logits
                return score
            scores.append(score)
        except ValueError as error:
            refusals.append(error)
    if not scores:
        raise refusals[0]
    return scores[0]


def _why_nothing_is_learned(score: Score, found: dict[str, str]) -> dict[str, str]:
    """A model that has not learned always gets a finding. This is it, if no other explains that."""
    if score.has_learned or found.keys() - {"classes as numbers"}:  # which stops no learning
        return {}
    if score.spread() < ALIKE:
        return {"same answer": "it gives every row about the same answer."}
    if score.loss <= FAR_WORSE * abs(score.baseline):
        return {"nothing learned": "it is no better than ignoring the inputs."}
    return {"worse than guessing": "its loss is not even near that of ignoring the inputs."}
