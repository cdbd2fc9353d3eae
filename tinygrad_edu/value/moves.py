"""Ops that pass numbers on without changing what they mean: a probability stays one."""

from ..ops import Numbers, Op, sigmoid
from .ancestry import ancestry
from .more_ops import identity
from .parts import MOVES
from .value import Value, as_value


def origin(x: Value) -> Op | None:
    """The one op that computed x's numbers, behind any that only moved them about."""
    if x.args and not x.inputs:  # made under no_grad, where only a sigmoid's logits are kept
        return sigmoid
    op: Op | None = None if x.is_leaf else x.op
    if not _is_moved(x):
        return op
    moved = ancestry(x, _is_moved)
    sources = {origin(source) for node in moved for source in node.inputs if not _is_moved(source)}
    return sources.pop() if len(sources) == 1 else None


def logits_behind(p: Value) -> Value:
    """For a p whose origin is sigmoid, the z of sigmoid(z), moved about just as p was."""
    if not p.inputs:  # made under no_grad
        return as_value(p.args[0])
    if p.op is sigmoid:
        return as_seen(p.inputs[0], p.operands[0])
    logits: dict[Value, Value] = {}
    for node in ancestry(p, _is_moved):
        operands = [logits[x] if x in logits else logits_behind(x) for x in node.inputs]
        logits[node] = operands[0].apply_op(node.op, tuple(operands), node.options)
    return logits[p]


def as_seen(x: Value, numbers: Numbers) -> Value:
    """x with the numbers that the forward pass saw, even if its data has changed since."""
    if x.numbers is numbers:
        return x
    return x.record(identity, (x,), (numbers,), x.requires_grad)


def _is_moved(x: Value) -> bool:
    return x.op in MOVES and bool(x.inputs)
