"""Why a network does not learn, in plain words. The symptoms are in network.py and curves.py."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .. import losses
from ..nn import Module
from ..training import History, Loss
from ..training.task import Task
from ..training.trial import growth
from ..value import ArrayLike
from . import curves, network
from .score import Score

MAX_ROWS = 10_000
FAR_WORSE = 2  # times the loss of ignoring the inputs
# Spreads of the answers, as parts of that of the targets.
ALIKE = 0.1
IDENTICAL = 0.001

LONGER = " Train for ten times the epochs."  # left out once the validation loss has turned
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
    "too few neurons or epochs": f"Try four times the neurons.{LONGER}",
    "too few neurons, or rate too low": (
        f"Try four times the neurons and ten times the rate.{LONGER}"
    ),
    "identical neurons": "Start from random weights, as a new Layer does.",
    "dead relus": 'Start again with "leaky_relu", more neurons or a lower rate.',
    "saturated units": "Start again from smaller weights, or with a lower rate.",
    "vanishing gradients": "Use fewer layers, or start from larger weights.",
    "exploding gradients": "Use fewer layers, or start from smaller weights.",
    "same answer": (
        "Check that X varies, and use less weight decay. In a loss of your own, give both one "
        f"shape: (n, 1) minus (n,) compares all pairs, which teaches the mean.{LONGER}"
    ),
    "rate too low": f"Try ten times the rate.{LONGER}",
    "overfitting": "Stop earlier, or use more data, fewer neurons, more dropout or more decay.",
    "unlike validation data": "Scale the validation data with the numbers of the training data.",
    "nothing learned": f"Check that each row of X has its own target in y.{LONGER}",
    "little learned": (
        f"The data may allow no more, but check that each row of X has its own target in y.{LONGER}"
    ),
    "far to go": f"More neurons, more layers or another rate may help.{LONGER}",
    "worse than guessing": f"Check that X and y are in the form it knows.{LONGER}",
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
    outlook: str = ""  # for a model without a fault

    def __repr__(self) -> str:
        lines = [f"The loss is {self.loss:.3g}; ignoring the inputs gives {self.baseline:.3g}."]
        for fault, evidence, remedy in self.findings:
            lines += [f"- {fault.capitalize()}: {evidence}", f"  Remedy: {remedy}"]
        if not self.findings:
            lines.append(f"No fault found.{self.outlook}")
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
        found |= _why_it_falls_short(score, found)
    done = turned = False  # whether it has learned what it can, and whether it is past its best
    if history and len(history.loss) > 1:
        if loss and score.loss and growth(score.task.objective, score.task.output, score.y):
            # A sum is smaller for one step's rows than for all, by about this factor.
            score.step_baseline *= history.loss[-1] / score.loss
        if history.val_loss:
            turned = curves.has_turned(history.val_loss, score)
            found |= curves.of_validation(history, score)
        levelled = curves.has_levelled_off(history, score)
        done = levelled and not score.misses_a_pattern
        if score.baseline > network.TOO_SMALL**2:  # with next to nothing to learn, any rate is high
            found |= curves.of_rate(history, score, explained=bool(found) or done or turned)
        if found.keys() <= OF_SMALL_NETWORKS:
            for fault, evidence in network.of_size(score, levelled, "rate too low" in found):
                found[fault] = evidence
                found.pop("rate too low", None)  # which the new finding names too
    if not done:
        found |= _why_it_falls_short(score, found)
    findings = [
        Finding(fault, found[fault], remedy.removesuffix(LONGER) if turned else remedy)
        for fault, remedy in REMEDIES.items()
        if fault in found
    ]
    return Report(findings, score.loss, score.baseline, _outlook(score, done, turned))


def _outlook(score: Score, done: bool, turned: bool) -> str:
    if turned:
        return " The validation loss has risen from its lowest, so overfitting may have begun."
    if not score.stuck:
        return ""
    hope = "The" if done else "More epochs, neurons or layers may help, or the"
    return f" The inputs lower the loss by {score.gain:.0%}. {hope} data may allow no more."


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


def _why_it_falls_short(score: Score, found: dict[str, str]) -> dict[str, str]:
    """The finding for a model that has hardly learned or misses a pattern, if it has no other."""
    falls_short = not score.has_learned or (score.far_to_go and score.misses_a_pattern)
    if not falls_short or found.keys() - {"classes as numbers"}:  # which stops no learning
        return {}
    if score.spread() < ALIKE:
        return {"same answer": "it gives every row about the same answer."}
    if score.gain > 0:
        fault = "far to go" if score.misses_a_pattern else "little learned"
        return {fault: f"the inputs lower the loss by {score.gain:.1%} so far."}
    if score.loss <= FAR_WORSE * abs(score.baseline):
        return {"nothing learned": "it is no better than ignoring the inputs."}
    return {"worse than guessing": "its loss is not even near that of ignoring the inputs."}
