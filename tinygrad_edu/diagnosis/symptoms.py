"""What `diagnose` looks for. Each function yields pairs of a fault and its evidence."""

import reprlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from .. import losses, ops
from ..data.labels import listing
from ..data.outputs import last_activation
from ..nn import Module
from ..nn.naming import FoundLayer
from ..training.loop import History
from ..training.task import Task
from ..value import FACTS, Value, dense, more_ops

Symptoms = Iterator[tuple[str, str]]

# New weights suit numbers of about 1. Past these sizes, data is hard to learn.
TOO_LARGE, TOO_SMALL = 10, 0.01
OUT_OF_REACH = 0.01  # of the targets' variance
MANY_DEAD, NEARLY_ALL, MOSTLY_FLAT = 0.5, 0.9, 0.7  # shares of a layer, or of the epochs
LOPSIDED = 300  # times the gradient at the other end of the network

# Changes of a loss, as parts of an earlier loss.
ROUNDING, CREEP, CLIMB = 1e-6, 0.15, 0.2
WORSE, SPIKE = 1.1, 2
# The same, as parts of the baseline: the loss of ignoring the inputs.
JITTER, NOTICEABLE, WIDE, BARELY_STARTED = 0.02, 0.1, 0.5, 0.8
STILL_FALLING = 0.3  # of the loss's whole fall, if that much came in the second half
ACCURACY_GAP = 0.08


def of_inputs(layers: list[FoundLayer], task: Task) -> Symptoms:
    if not layers:
        return
    x = layers[0].x.numbers.reshape(-1, layers[0].x.shape[-1])
    size = np.sqrt((x**2).mean(axis=0))
    worst, names = int(size.argmax()), task.schema.columns
    if size[worst] > TOO_LARGE or 0 < x.std(axis=0).max() < TOO_SMALL:
        column = repr(names[worst]) if names and len(names) == len(size) else worst
        span = f"{x[:, worst].min():.3g} to {x[:, worst].max():.3g}"
        yield "unscaled inputs", f"column {column} arrives as {span}; weights suit about -1 to 1."


def of_targets(task: Task, loss: Value, stuck: bool) -> Symptoms:
    if task.has_classes:
        yield from _of_classes(task)
        return
    y, op = task.y, last_activation(task.output)
    span = f"y runs from {y.min():.3g} to {y.max():.3g}"
    if np.sqrt((y**2).mean()) > TOO_LARGE:
        yield "unscaled targets", f"{span}; outputs start near 0."
    elif stuck and 0 < y.std() < TOO_SMALL:
        yield "unscaled targets", f"{span}; a step moves the outputs by far more."
    if loss.op is not losses.squared_error:  # another loss may want anything of its targets
        return
    if op and op in FACTS and FACTS[op].span[0] > -np.inf:
        low, high = FACTS[op].span
        # What even the best outputs would miss by, against what there is to learn.
        if ((y - y.clip(low, high)) ** 2).mean() > OUT_OF_REACH * y.var():
            yield "targets out of reach", f"{span}, but {op.name} gives {low:g} to {high:g}."
    elif np.unique(y).tolist() == [0, 1]:
        yield "classes as numbers", "y is 0 or 1, but the output is any number, not a probability."


def _of_classes(task: Task) -> Symptoms:
    classes: Any = task.schema.classes
    one_hot = task.objective.are_whole_rows(task.y)
    present = np.unique(task.y.argmax(axis=-1) if one_hot else task.y).astype(int)
    lacking = np.delete(classes, present)
    if len(present) == 1:
        yield "one class", f"every target is {reprlib.repr(classes[present].item())}."
    elif len(lacking):
        yield "missing class", f"no row has the class {listing(lacking)}, so none can teach it."


def of_parameters(model: Module, grads: dict[Value, Any]) -> Symptoms:
    cut_off = [name for name, p in model.named_parameters() if p.requires_grad and p not in grads]
    if cut_off:
        yield "no gradient", f"the loss does not reach {', '.join(cut_off)}."


def of_layer(layer: FoundLayer, layers: list[FoundLayer], stuck: bool) -> Symptoms:
    name, last = layer.name, layer is layers[-1]
    neurons = layer.z.shape[-1] if layer.weight.ndim > 1 else 1
    sums = layer.z.numbers.reshape(-1, neurons)
    distinct = len({column.tobytes() for column in sums.T})
    if distinct <= neurons / 2 and np.isfinite(sums).all() and not last:
        yield "identical neurons", f"the {neurons} neurons of {name} do the work of {distinct}."
    if any(other.x is layer.z for other in layers):
        yield "no activation", f"{name} and the next layer collapse into one linear map."
    op = None if layer.a is None else layer.a.op
    if op is more_ops.relu:
        dead = (sums <= 0).all(axis=0).sum()
        # A hidden layer can spare some neurons. Each of the last layer's has a target to meet.
        spare = 0 if last else MANY_DEAD
        if dead and dead >= neurons * (spare if stuck else NEARLY_ALL):
            yield "dead relus", f"{dead} of the {neurons} neurons of {name} give 0 for every row."
    if op in FACTS and stuck and not (last and op is ops.sigmoid):  # cross-entropy undoes it
        flat = (abs(sums) > FACTS[op].flat_beyond).mean()
        if flat > MOSTLY_FLAT:
            yield "saturated units", f"{flat:.0%} of the outputs of {name} have almost no slope."


def of_flow(layers: list[FoundLayer], grads: dict[Value, Any], blocked: bool) -> Symptoms:
    reached = [layer for layer in layers if layer.z in grads]
    if len(reached) < 3:
        return
    first, last = reached[0], reached[-1]
    at_first, at_last = (np.linalg.norm(dense(grads[layer.z])) for layer in (first, last))
    evidence = f"the gradient is {at_last:.2g} at {last.name} and {at_first:.2g} at {first.name}."
    if at_first < at_last / LOPSIDED and not blocked:  # which another finding explains
        yield "vanishing gradients", evidence
    if at_first > at_last * LOPSIDED:
        yield "exploding gradients", evidence


def of_rate(history: History, baseline: float, stuck: bool, explained: bool) -> Symptoms:
    loss = np.array(history.loss)
    changes = np.diff(loss)
    changes[abs(changes) < ROUNDING * abs(loss[1:])] = 0
    late = changes[len(changes) // 2 :]
    course = f"the loss went from {loss[0]:.3g} to {loss[-1]:.3g} in {len(loss)} epochs"

    jumps_about = late.clip(min=0).mean() > JITTER * baseline
    got_worse = loss[-1] > WORSE * baseline and (late > 0).any() and not explained
    spiked = loss.max() > SPIKE * max(loss[0], baseline)
    if jumps_about or (stuck and (got_worse or spiked)):
        rises = (changes > 0).sum()
        yield "rate too high", f"{course}, rose in {rises} of them, and peaked at {loss.max():.3g}."
    elif stuck and not explained and (late <= 0).mean() > NEARLY_ALL:
        barely_started = loss[-1] > BARELY_STARTED * baseline
        creeps = STILL_FALLING * (loss[0] - loss[-1]) < -late.sum() < CREEP * loss[0]
        if barely_started or creeps:
            yield "rate too low", f"{course}, and is still creeping down."


def of_validation(history: History, baseline: float, stuck: bool) -> Symptoms:
    if not history.val_loss:
        return
    held_out, trained = np.array(history.val_loss), history.loss[-1]
    best = int(held_out.argmin())
    last_tenth = held_out[-max(len(held_out) // 10, 1) :]
    rise = np.median(last_tenth) - held_out[best]
    still_learning = trained < history.loss[best]
    climbed = still_learning and rise > max(CLIMB * held_out[best], NOTICEABLE * baseline)
    far_behind = held_out[-1] > max(SPIKE * trained, trained + WIDE * baseline)
    # In a network that has learned, one sure mistake among a few validation rows raises their
    # loss, but is no overfitting. There the accuracy has to fall behind too.
    gap = history.accuracy[-1] - history.val_accuracy[-1] if history.val_accuracy else 1
    if (climbed and stuck) or ((climbed or far_behind) and gap > ACCURACY_GAP):
        evidence = (
            f"the training loss is {trained:.3g} but the validation loss is {held_out[-1]:.3g}; "
            f"it was lowest in epoch {best + 1}, at {held_out[best]:.3g}."
        )
        yield "overfitting", evidence
