"""Two fast paths of `fit`. They give what Adam and cross_entropy give: a reader may skip them."""

import itertools
from collections.abc import Iterable

import numpy as np

from .. import losses, ops
from ..optim import Adam
from ..support.checks import with_gradients
from ..value import Array, Value, more_ops
from .objectives import Loss, check_softmax_axis, softmax_loss

MAX_POOLED = 20_000  # numbers, past which joining them costs more than it saves
UNDERFLOW = 1e-30  # a probability below this may have lost digits


class PooledAdam(Adam):
    """Adam on all parameters as one vector. For small ones, NumPy's calls outweigh their work."""

    def __init__(self, params: Iterable[Value], lr: float) -> None:
        super().__init__(params, lr)
        ends = list(itertools.accumulate((p.size for p in self.params), initial=0))
        self.places = [(p, slice(ends[i], ends[i + 1]), p.shape) for i, p in enumerate(self.params)]
        self.pool = Value(0)  # stands for all of them in `state`
        self.pooled = ends[-1] <= MAX_POOLED and len({p.dtype for p in self.params}) == 1

    def step(self) -> None:
        if self.pooled and not all(p.requires_grad and p.gradient for p in self.params):
            self._part_ways()
        if not self.pooled:
            super().step()
            return
        gradient = np.concatenate([g for _, g in with_gradients(self.params)], axis=None)
        change = self.change(self.pool, gradient)
        for p, place, shape in self.places:
            p.step_to(p.numbers + change[place].reshape(shape))

    def _part_ways(self) -> None:
        """One parameter sits this step out, so from now on each needs a memory of its own."""
        self.pooled = False
        if self.pool in self.state:
            steps, mean, square = self.state.pop(self.pool)
            for p, place, shape in self.places:
                self.state[p] = steps, mean[place].reshape(shape), square[place].reshape(shape)


def _probability_minus_truth(g: Array, y: Array, z: Array, p: Array, places: Array) -> Array:
    share = p.flatten()
    share[places] -= 1
    return share.reshape(p.shape) * (g / places.size)


_CROSS_ENTROPY = ops.Op(
    "cross_entropy",
    lambda z, p, places: -np.log(p.take(places)).sum() / places.size,
    _probability_minus_truth,
)


def quick_softmax_loss(p: Value, classes: Array) -> Value:
    """softmax_loss for checked class numbers, from the softmax that the model has computed."""
    if p.op is not more_ops.softmax or not p.inputs:
        return softmax_loss(p, classes)
    check_softmax_axis(p)
    return _cross_entropy(p.inputs[0], p.numbers, classes)


def quick_cross_entropy(z: Value, classes: Array) -> Value:
    """The same for a model that gives logits, so that both kinds train to the same digits."""
    if z.op is more_ops.softmax:
        return losses.cross_entropy(z, classes)  # which refuses it
    return _cross_entropy(z, more_ops.softmax.forward(z.numbers, -1), classes)


def _cross_entropy(z: Value, p: Array, classes: Array) -> Value:
    if p.shape[:-1] == classes.shape:
        places = np.arange(0, p.size, p.shape[-1]) + classes.ravel().astype(int)  # in p.flat
        right = p.take(places)
        if right.item(right.argmin()) > UNDERFLOW:
            return z.apply_op(_CROSS_ENTROPY, (z,), (p, places))
    return losses.cross_entropy(z, classes)


QUICKER: dict[Loss, Loss] = {
    softmax_loss: quick_softmax_loss,
    losses.cross_entropy: quick_cross_entropy,
}
