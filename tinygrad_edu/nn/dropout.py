"""A layer that keeps a network from leaning on any one neuron."""

from collections.abc import Callable

import numpy as np

from ..support.checks import Seed, check_rate, generator
from ..value import ArrayLike, Value, as_value, refuse_while_writing
from .module import Module


class Dropout(Module):
    """In training, set each number to 0 with probability `p`. Else pass all of them on.

    The others are divided by 1 - p, so that the next layer gets the same on average.
    """

    __call__: Callable[..., Value]

    def __init__(self, p: float, *, seed: Seed = None) -> None:
        self.p = check_rate("p", p)
        if self.p > 1:
            raise ValueError(f"Expected a probability from 0 to 1, got {p}. For 20 %, pass 0.2.")
        self.rng = np.random.default_rng(generator(seed).integers(2**63))  # its own

    def forward(self, x: ArrayLike) -> Value:
        inputs = as_value(x, label="x")
        if not self.training:
            return inputs
        refuse_while_writing("Dropout")
        mask = (self.rng.random(inputs.shape) >= self.p).astype(inputs.dtype)
        if self.p < 1:
            mask /= 1 - self.p
        return inputs * as_value(mask, label="dropout mask")

    def _details(self) -> list[str]:
        return [f"p={self.p:g}"]
