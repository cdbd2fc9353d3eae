"""What a loss does, read from its graph for a real batch."""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import losses, ops
from ..nn.layers import linear
from ..value import Array, Shape, Value, ancestry, inspecting, log_softmax, same, softmax

Loss = Callable[[Value, Any], Value]

# The activation that each of these ops applies to its first input.
APPLIES: dict[Any, str | None] = {
    losses.squared_error: None,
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
        if {(n,), (n, 1)} <= shapes and op not in (ops.matmul, linear):
            raise ValueError  # before the op, which would make n × n numbers

    shapes = [x for x in (row, row[:-1], (*row, 1)) if _squeezed(x) == _squeezed(given)]
    for shape in given, *shapes:
        with contextlib.suppress(ValueError, IndexError), inspecting(refuse_all_pairs):
            return loss(output, y.reshape(n, *shape)), shape
    shape = shapes[0] if shapes else given  # it means to compare them, or has an error to show
    return loss(output, y.reshape(n, *shape)), shape


def activation_in(loss: Value, output: Value) -> str | None:
    """The name of sigmoid or softmax, if the loss takes the outputs as the logits of one."""
    applied = None
    for node in _steps(loss, output):
        if node.op not in APPLIES or not _holds(node.args[0], output.result):
            continue
        if node.op is losses.squared_error:
            return None  # it wants the outputs themselves, whatever else it makes of them
        if APPLIES[node.op] == "sigmoid" or _is_over_classes(node, output):
            applied = APPLIES[node.op]
    return applied


def is_built_in_for(loss: Value, output: Value, y: Array) -> bool:
    """Whether one of the four built-in losses gets these targets as they are."""
    steps = _steps(loss, output)
    return any(node.op.name in losses.__all__ and _holds(node.args[1], y) for node in steps)


def _steps(loss: Value, output: Value) -> list[Value]:
    nodes = ancestry(loss, lambda x: x.born > output.born)
    return [node for node in nodes if node.inputs and node is not output]


def _is_over_classes(node: Value, output: Value) -> bool:
    scores = node.args[0]
    axis = -1 if node.op is losses.surprise else node.args[1]
    is_last = axis in (-1, scores.ndim - 1)
    return is_last and output.ndim > 1 and scores.shape[-1] == output.shape[-1]


def _holds(numbers: Array, others: Array) -> bool:
    return same(np.ravel(numbers), np.ravel(others))


def _squeezed(shape: Shape) -> list[int]:
    return [length for length in shape if length != 1]
