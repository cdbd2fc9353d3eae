"""What a loss does, read from its graph for a real batch."""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import losses, ops
from ..nn.layers import linear
from ..value import MOVES, Array, Shape, Value, ancestry, inspecting, log_softmax, same, softmax

Loss = Callable[[Value, Any], Value]

# The activation that each of these ops applies to its first input.
APPLIES: dict[Any, str] = {
    losses.binary_surprise_of_logits: "sigmoid",
    ops.sigmoid: "sigmoid",
    losses.surprise: "softmax",
    softmax: "softmax",
    log_softmax: "softmax",
}


def try_loss(loss: Loss, output: Value, y: Array) -> tuple[Value, Shape]:
    """The loss, and the shape of one row's target for which it does not compare all pairs."""
    n, given, row = len(y), y.shape[1:], output.shape[1:]

    def refuse_all_pairs(op: ops.Op, args: tuple[Any, ...]) -> None:
        shapes = {getattr(x, "shape", ()) for arg in args for x in np.index_exp[arg]}
        if len(shapes & {(n,), (n, 1), (n, n)}) > 1 and op not in (ops.matmul, linear):
            raise ValueError  # before the op, which would make n × n numbers

    shapes = [x for x in (row, row[:-1], given, (*row[:-1], 1)) if _squeezed(x) == _squeezed(given)]
    for shape in dict.fromkeys(shapes):
        with contextlib.suppress(ValueError, IndexError), inspecting(refuse_all_pairs):
            return loss(output, y.reshape(n, *shape)), shape
    return loss(output, y.reshape(n, *shapes[0])), shapes[0]  # it means to, or shows its error


class Reading:
    """What one loss's graph does with a model's output and with the targets y.

    `logits_of` names the activation, if the loss takes the output as the logits of one.
    `is_built_in` says whether a built-in loss compares the output with y as it is.
    """

    def __init__(self, loss: Value, output: Value, y: Array) -> None:
        self.output, self.is_built_in = output, False
        steps = [x for x in ancestry(loss, lambda x: x.born > output.born) if x.inputs]
        users = [x for x in steps if x.op not in MOVES and any(map(self._is_output, x.inputs))]
        applied = {self._activation(node) for node in users}
        # A formula of the user's counts if it needs nothing of the output but its probabilities.
        self.logits_of = applied.pop() if len(applied) == 1 else None
        for node in steps:
            if node.op.name in losses.__all__:
                self._read_built_in(node, y)

    def _read_built_in(self, node: Value, y: Array) -> None:
        """It decides, whatever else is added to it."""
        first = node.inputs[0]
        if self._is_output(first.logits.z if first.logits else first):
            self.is_built_in |= same(np.ravel(node.args[1]), y.ravel())
            applied = first.logits.op.name if first.logits else self._activation(node)
            self.logits_of = applied or self.logits_of

    def _is_output(self, x: Value) -> bool:
        """Whether x is the whole output or its logits, at most reshaped."""
        whole = [self.output, self.output.logits.z] if self.output.logits else [self.output]
        while not any(x is part for part in whole):
            if not (x.op in MOVES and x.inputs and x.size == self.output.size):
                return False
            x = x.inputs[0]
        return True

    def _activation(self, node: Value) -> str | None:
        name = APPLIES.get(node.op)
        if name != "softmax":
            return name
        scores = node.args[0]
        is_last = node.op is losses.surprise or node.args[1] in (-1, scores.ndim - 1)
        return name if is_last and scores.shape[-1:] == self.output.shape[1:][-1:] else None


def _squeezed(shape: Shape) -> list[int]:
    return [length for length in shape if length != 1]
