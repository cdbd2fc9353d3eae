"""Which loss suits a model's output."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import losses, ops
from ..data.outputs import PROBABILITIES, activate, count_classes, last_activation
from ..data.schema import Schema
from ..value import Array, Shape, Value, logits_behind, more_ops

Loss = Callable[[Value, Any], Value]

# Each of these losses applies its activation itself, which is exact even for huge scores.
FROM_LOGITS: dict[str, Loss] = {
    "sigmoid": losses.binary_cross_entropy_with_logits,
    "softmax": losses.cross_entropy,
}
ALMOST_NEVER = 1e-6  # stands in for a probability of 0, which has no logarithm


class Objective:
    """A `loss`, with what it makes of a model's output.

    `op` is the activation that gives probabilities, if any: the model's last, or one that the
    loss applies. In that case, `logits_of` is its name.
    """

    def __init__(self, output: Value, loss: Loss) -> None:
        self.loss = loss
        self.row_shape: Shape = output.shape[1:]
        self.op: ops.Op | None = None
        self.logits_of: str | None = None
        if last_activation(output) in PROBABILITIES.values():
            self.op = last_activation(output)
        else:
            for name, from_logits in FROM_LOGITS.items():
                if loss is from_logits:
                    self.op, self.logits_of = PROBABILITIES[name], name
        self.n_classes = count_classes(self.op, output.shape)

    def probabilities(self, outputs: Array) -> Array:
        return activate(self.logits_of, outputs) if self.logits_of else outputs

    def constant_loss(self, answer: Array | float, y: Array) -> Value:
        """The loss of a model that gives this number or probability for every row."""
        answers = np.broadcast_to(answer, (len(y), *self.row_shape))
        if self.op is None:
            return self.loss(Value(answers), y)
        p = answers.clip(ALMOST_NEVER, 1 - ALMOST_NEVER)
        logits = Value(np.log(p / (1 - p) if self.op is ops.sigmoid else p))
        if self.logits_of:
            return self.loss(logits, y)
        return self.loss(logits.sigmoid() if self.op is ops.sigmoid else logits.softmax(), y)


def check_loss(loss: Any) -> None:
    if not (loss is None or callable(loss)):
        raise TypeError(f"Expected a function for loss, got {loss!r}. Pass losses.mse, say.")


def default_loss(output: Value, schema: Schema | None = None) -> Loss:
    """Cross-entropy for a sigmoid or a softmax, and else squared error.

    With a model's schema, logits get the loss that they were trained by.
    """
    op = last_activation(output)
    if op is ops.sigmoid:
        return sigmoid_loss
    if op is more_ops.softmax:
        return softmax_loss
    if schema and schema.logits_of:
        return FROM_LOGITS[schema.logits_of]
    return losses.mse


def sigmoid_loss(p: Value, target: Any) -> Value:
    """Binary cross-entropy, straight from the sigmoid's input."""
    return losses.binary_cross_entropy_with_logits(logits_behind(p), target)


def softmax_loss(p: Value, target: Any) -> Value:
    return losses.cross_entropy(p, target)


def check_softmax_axis(p: Value, least_axes: int = 1) -> None:
    (axis,) = p.options
    last = p.ndim - 1
    if axis not in (-1, last, (-1,), (last,)) or p.ndim < least_axes:
        raise ValueError(
            f"Expected a softmax over the classes of each row, got one with axis={axis} on shape "
            f"{p.shape}, which mixes rows. Put the classes last, and write softmax(axis=-1)."
        )


def is_built_in(loss: Loss) -> bool:
    ours = [getattr(losses, name) for name in losses.__all__]
    return loss in (sigmoid_loss, softmax_loss, *ours)
