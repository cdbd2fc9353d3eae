"""Ops that pass numbers on without changing what they mean: a probability stays one."""

from ..engine import ancestry
from ..ops import Op
from .more_ops import astype, concatenate, reshape, stack, transpose
from .patches import index
from .value import Value

MOVES = {astype, reshape, transpose, stack, concatenate, index}


def origin(x: Value) -> Op | None:
    """The one op that computed x's numbers, behind any that only moved them about."""
    op: Op | None = x.op
    if not _is_moved(x):
        return op
    moved = ancestry(x, _is_moved)
    sources = {source.op for node in moved for source in node.inputs if not _is_moved(source)}
    return sources.pop() if len(sources) == 1 else None


def _is_moved(x: Value) -> bool:
    return x.op in MOVES and bool(x.inputs)
