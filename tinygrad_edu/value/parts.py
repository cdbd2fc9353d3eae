"""A part of a leaf, such as x[0] or w.T: what is written to it reaches the leaf."""

from typing import Any

import numpy as np

from ..ops import Numbers, Op
from .arrays import same
from .more_ops import astype, concatenate, reshape, stack, transpose
from .patches import index

TAKES_PART = {index, reshape, transpose}
MOVES = TAKES_PART | {astype, stack, concatenate}


class Place:
    """Where a part lies in its `leaf`: the op that took it from the leaf or from a larger part."""

    __slots__ = ("grad_was_read", "leaf", "op", "option", "within")

    def __init__(self, leaf: Any, op: Op, option: Any, within: "Place | None") -> None:
        self.leaf, self.op, self.option, self.within = leaf, op, option, within
        self.grad_was_read = False

    def is_view(self) -> bool:
        """False if a list or an array of indices picked the elements."""
        keys = [step.option for step in self._route() if step.op is index]
        per_axis = [x for key in keys for x in (key if isinstance(key, tuple) else [key])]
        return not any(isinstance(x, list | tuple | np.ndarray) for x in per_axis)

    def numbers(self) -> Numbers:
        """What the leaf has here now. Reading its loan directly saves a copy of the whole."""
        return self._take(self.leaf._numbers if self.leaf._lent is None else self.leaf._lent)

    def lend(self, field: str) -> Any:
        """This part of the leaf's "data" or "grad": a view, or else a read-only copy."""
        whole = getattr(self.leaf, field)
        part = self._take(whole if self.leaf.ndim else np.float64(whole))
        if not part.ndim:
            return float(part)
        if not np.may_share_memory(part, whole):
            part.setflags(write=False)  # what was written there would be lost
        return part

    def set_data(self, old: Numbers, new: Numbers) -> None:
        if not same(old, self.numbers()):
            raise RuntimeError(
                "Expected a part of the current numbers, got one whose leaf has changed since. "
                "Index the leaf again, or write into it directly: `x.data[i] = ...`."
            )
        self.leaf.data = self._put(np.asarray(self.leaf.data), new)

    def set_grad(self, new: Numbers) -> None:
        whole = self._put(np.asarray(self.leaf.grad), new)
        if not whole.ndim:  # an array was written in place
            self.leaf.grad = whole

    def _route(self) -> list["Place"]:
        route = [self]
        while route[-1].within:
            route.append(route[-1].within)
        return route[::-1]

    def _take(self, whole: Numbers) -> Numbers:
        for step in self._route():
            whole = step.op.forward(whole, step.option)
        return whole

    def _put(self, whole: Numbers, part: Numbers) -> Numbers:
        route, stages = self._route(), [whole]
        for step in route[:-1]:
            stages.append(np.asarray(step.op.forward(stages[-1], step.option)))
        for step, stage in zip(reversed(route), reversed(stages), strict=True):
            if step.op is index:
                stage[step.option] = part
            elif step.op is transpose:
                stage.transpose(step.option)[...] = part
            else:
                stage[...] = part.reshape(stage.shape)
            part = stage  # which may be a copy, so it is written back in its turn
        return whole
