"""A part of a leaf, such as x[0] or w.T: what is written to it reaches the leaf."""

import functools
from typing import Any

import numpy as np

from ..ops import Numbers, Op
from .arrays import LARGE, same
from .contents import Contents
from .logits import moved_logits
from .more_ops import astype, concatenate, reshape, stack, transpose
from .patches import index

TAKES_PART = {index, reshape, transpose}
MOVES = TAKES_PART | {astype, stack, concatenate}
_arange = functools.lru_cache(maxsize=4)(np.arange)  # a loop over parts asks again and again


class Place:
    """Where a part lies in its `leaf`: the op that took it from the leaf or from a larger part."""

    __slots__ = ("grad_was_read", "leaf", "op", "option", "within")

    def __init__(self, whole: Contents, op: Op, option: Any) -> None:
        self.within: Place | None = whole._place
        self.leaf: Contents = self.within.leaf if self.within else whole
        self.op, self.option = op, option
        self.grad_was_read = False

    def is_view(self) -> bool:
        """False if a list or an array of indices picked the elements."""
        keys = [np.index_exp[step.option] for step in self._route() if step.op is index]
        return not any(isinstance(x, list | tuple | np.ndarray) for key in keys for x in key)

    def shows_leafs_grad(self, passed: bool) -> bool:
        """A part does. But table[ids] may hold a row twice, so after a pass it shows its own."""
        return not passed or self.is_view()

    def numbers(self) -> Numbers:
        """What the leaf has here now. Reading its loan directly saves a copy of the whole."""
        return self._take(self.leaf.result if self.leaf._lent is None else self.leaf._lent)

    def lend(self, field: str) -> Numbers:
        """This part of the leaf's "data" or "grad": a view, or else a read-only copy."""
        whole = getattr(self.leaf, field)
        part = self._take(np.asarray(whole))
        if not part.ndim:
            return float(part)
        if not np.may_share_memory(part, whole):
            part.setflags(write=False)  # what was written there would be lost
        return part

    def put(self, field: str, part: Numbers) -> None:
        """Write this part of the leaf's "data" or "grad"."""
        whole = np.asarray(getattr(self.leaf, field))
        positions = _arange(whole.size).reshape(whole.shape)
        whole.flat[self._take(positions)] = part
        if field == "data" or not whole.ndim:  # so that the leaf checks the step, or gets its float
            setattr(self.leaf, field, whole)

    def check_current(self, numbers: Numbers) -> None:
        if not same(numbers, self.numbers()):
            raise RuntimeError(
                "Expected a part of the current numbers, got one whose leaf has changed since. "
                "Index the leaf again, or write into it directly: `x.data[i] = ...`."
            )

    def _route(self) -> list["Place"]:
        route = [self]
        while route[-1].within:
            route.append(route[-1].within)
        return route[::-1]

    def _take(self, whole: Numbers) -> Numbers:
        for step in self._route():
            whole = step.op.forward(whole, step.option)
        return whole


def note_move(node: Contents, operands: tuple[Any, ...]) -> None:
    """After an op that only moves numbers: is the node a part of a leaf, or still probabilities?"""
    whole = operands[0]
    if node.op in TAKES_PART and (whole._place or whole.is_leaf):
        node._place = Place(whole, node.op, node.args[1])
    if getattr(whole, "logits", None):  # stack may start with plain numbers
        node.logits = moved_logits(node, operands, node.args[1:])


def is_unchanged_at(x: Contents, key: Any) -> bool:
    """Whether x is a large leaf, with nothing written at this key of its data on loan."""
    if x._lent is None or x.size <= LARGE or not x.is_leaf:
        return False
    return same(x._lent[key], x.result[key])
