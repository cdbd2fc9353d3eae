"""What layers and losses are given, read and checked out of the way of their mathematics."""

from collections import Counter
from typing import Any

import numpy as np

from .. import ops
from ..ops import Numbers
from ..value import (
    MOVES,
    ArrayLike,
    Shape,
    StandIn,
    Value,
    ancestry,
    as_value,
    is_within,
    more_ops,
    origin,
    stacked,
    to_floats,
    writing,
)
from .text import counted

# This close to 1, a probability has lost half the digits of 1 - p to rounding.
_SATURATED = {np.dtype(kind): np.finfo(kind).eps.item() ** 0.5 for kind in (np.float32, np.float64)}
MOST_CLIPPED = 0.05  # by which a row of probabilities may miss a sum of 1
# Steps that may turn probabilities into others, as in g * p + (1 - g) * q or p @ T.
_MIXING = MOVES | {ops.add, ops.subtract, ops.multiply, ops.divide, ops.power, ops.matmul}
_MIXING |= {ops.total, more_ops.mean}
_MIXING |= {more_ops.clip, more_ops.maximum, more_ops.minimum, more_ops.where}
_LOGARITHMS = {ops.log, ops.log_softmax, more_ops.logsumexp}


def as_input(x: ArrayLike, like: Value) -> Value:
    """x as a Value with the width and, unless it needs a gradient, the dtype of `like`."""
    wanted = like.result
    inputs = x if type(x) is Value else as_value(x, wanted.dtype, "x")
    given = inputs.result
    if not given.ndim or given.shape[-1] != wanted.shape[-1]:
        raise wrong_width(given.shape, wanted.shape[-1])
    if given.dtype is wanted.dtype or inputs.requires_grad:
        return inputs
    return inputs.astype(wanted.dtype)


def wrong_width(shape: Shape, width: int) -> ValueError:
    got = shape[-1] if shape else "a single number"
    return ValueError(
        f"Expected {counted(width, 'input')} per sample, got {got}. Pass one sample "
        f"of shape ({width},) or rows of shape (n, {width}), or change the network's width."
    )


def as_pair(prediction: ArrayLike, target: ArrayLike) -> tuple[Value, Value]:
    """Both as Values of one shape. Broadcasting (n, 1) against (n,) would compare all pairs."""
    p = prediction if type(prediction) is Value else as_value(prediction)
    t = as_value(target, p.result.dtype, "target")
    wanted, given = p.result.shape, t.result.shape
    if not p.result.size or not (wanted == given or wanted == (*given, 1) or given == (*wanted, 1)):
        raise ValueError(
            f"Expected one target for each of the predictions of shape {wanted}, and at least "
            f"one, got targets of shape {given}. Check the rows and the model's last width."
        )
    if wanted == given:
        return p, t
    if t.requires_grad or _is_followed(target):
        return p, t.reshape(wanted)
    return p, as_value(t.numbers.reshape(wanted), t.dtype, t.label)  # plain data needs no step


def as_classes(target: ArrayLike, z: Value) -> Numbers:
    """One whole number for each row of the scores z."""
    if _is_followed(target):
        classes: Any = as_value(target, label="target")
        numbers = classes.numbers
    else:
        given = np.asarray(stacked(target))
        classes = numbers = given if given.dtype.kind in "iu" else to_floats(given)
    shape = z.result.shape
    if not shape or shape[-1] < 2 or 0 in shape:
        raise ValueError(
            f"Expected scores of shape (n, classes) for 2 or more classes, got {shape}. "
            "For a single output, use binary_cross_entropy_with_logits."
        )
    if numbers.shape not in (shape[:-1], (*shape[:-1], 1)):
        raise ValueError(
            f"Expected one class number per row, shape {shape[:-1]}, got {numbers.shape}. "
            "For one-hot rows, pass target.argmax(axis=1)."
        )
    has_fractions = numbers.dtype.kind == "f" and np.count_nonzero(numbers != np.floor(numbers))
    if has_fractions or not is_within(numbers, 0, shape[-1] - 1):
        culprit = numbers[~np.isin(numbers, range(shape[-1]))][0]
        raise ValueError(
            f"Expected class numbers 0 to {shape[-1] - 1}, got {culprit:g}. "
            "Number the classes from 0, and give the model one output per class."
        )
    return classes if classes.shape == shape[:-1] else classes.reshape(shape[:-1])


def _is_followed(target: ArrayLike) -> bool:
    """Whether to_code follows how it was computed, so that its numbers alone will not do."""
    return bool(writing.get()) and isinstance(stacked(target), (Value, StandIn))


def check_probabilities(p: Value, t: Value) -> None:
    if not origin(p):  # there a nan is an overflow, which shows in the loss
        _check_unit_range(p, "probabilities", "Apply sigmoid to the scores first.")
    _check_unit_range(t, "targets", "Use 0 and 1 for the two classes.")


def check_logits(z: Value, t: Value) -> None:
    if origin(z) is ops.sigmoid:
        raise ValueError(
            "Expected raw scores (logits), got the result of sigmoid, which this loss applies "
            "itself, so it would be applied twice. Leave it out, or use binary_cross_entropy."
        )
    _check_unit_range(t, "targets", "Use 0 and 1 for the two classes.")


def check_not_probabilities(z: Value) -> None:
    """Rows that were made to add up to 1 are hardly meant as logits, unless they are 0 and 1."""
    scores = z.numbers
    if not (z.ndim and is_within(scores, 0, 1 + MOST_CLIPPED) and (scores % 1).any()):
        return
    # Clipping adds a little for each class. But one row alone may come near 1 by chance.
    classes = z.shape[-1]
    margin = min(MOST_CLIPPED, classes * (1e-3 if scores.size > classes else 1e-6))
    if is_within(scores.sum(-1), 1 - margin, 1 + margin) and _was_normalised(z):
        raise ValueError(
            "Expected raw scores (logits), got rows of probabilities, to which this loss would "
            "apply softmax a second time. Pass the scores that they came from, or np.log(p)."
        )


def _was_normalised(z: Value) -> bool:
    """Whether a step has made its rows add up to 1. Training alone may also lead them there."""
    if z.op is None:
        return True  # plain numbers, of which nothing more is known
    mixed = ancestry(z, lambda x: x.op in _MIXING) if z.op in _MIXING else []
    # A softmax of your own divides several numbers by one sum, and a sigmoid each by its own.
    divided: Counter[Value] = Counter()
    for step in mixed:
        if step.op is ops.divide and step.inputs and step.inputs[1].inputs:
            divided[step.inputs[1]] += step.size
    if any(count > divisor.size for divisor, count in divided.items()):
        return True
    steps = z, *(x for step in mixed for x in step.inputs)
    return any(_normalises(step, classes=z.shape[-1]) for step in steps)


def _normalises(step: Value, classes: int) -> bool:
    if step.op is ops.exp:  # as in z.log_softmax().exp(), but not in a sigmoid
        before = ancestry(step, lambda x: x.op in {ops.subtract, *_LOGARITHMS, *MOVES})
        return any(x.op in _LOGARITHMS for x in before)
    if step.op is ops.total:  # of each row, as in e * e.sum(-1, keepdims=True) ** -1
        return any(x.size == step.size * classes for x in step.inputs)
    if step.op in (more_ops.stack, more_ops.concatenate):  # as in [1 - p, p]
        return any(x.op is ops.subtract for x in step.inputs)
    return step.op is ops.softmax


def is_saturated_sigmoid(p: Value) -> bool:
    """Whether it has all but reached 0 or 1. In code for any numbers, it may always do so."""
    if origin(p) is not ops.sigmoid:
        return False
    margin = _SATURATED[p.result.dtype]
    return bool(writing.get()) or not is_within(p.result, margin, 1 - margin)


def _check_unit_range(x: Value, what: str, remedy: str) -> None:
    if not is_within(x.numbers, 0, 1):
        culprit = x.numbers.flat[abs(x.numbers - 0.5).argmax()]
        raise ValueError(f"Expected {what} from 0 to 1, got {culprit:g}. {remedy}")
