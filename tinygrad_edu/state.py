"""What a Value holds, `data` and `grad`, guarded so that no change can falsify a gradient.

Arrays inside the engine are read-only, so any number of nodes can share one. Users get a
writable copy on loan, and what they write into it counts from the next operation on.
"""

import itertools
import weakref
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from .arrays import FLOAT32, FLOAT64, Array, Shape, frozen, settled, snapshot, to_floats

# The life of a leaf's gradient: FRESH from a pass, USED by an optimizer, then MIXED if a pass
# adds to it before it is cleared. UNSET marks zeros that were only made to be looked at.
FRESH, USED, MIXED, UNSET = range(4)


serials = itertools.count(0, -1)


class State:
    __slots__ = (
        *("_data", "_dtype", "_lent", "_grad", "_use"),
        *("_needs_grad", "_serial", "_name", "label"),
    )
    _data: Any  # a read-only array, or a NumPy scalar, which gives inf where a float would raise
    _dtype: Any
    _lent: Array | None  # the writable copy that `.data` handed out
    _grad: Any  # None until a backward pass arrives
    _use: int
    _name: str  # such as "layers.0.weight", for a module's parameter
    label: str
    _needs_grad: bool
    _serial: int  # counts down, so that a result sorts before its inputs

    @property
    def requires_grad(self) -> bool:
        """Whether gradients flow to this Value. A change counts for graphs that are built later."""
        return self._needs_grad

    @requires_grad.setter
    def requires_grad(self, wanted: bool) -> None:
        if wanted and not self._needs_grad and not getattr(self, "inputs", ()):
            self._serial = next(serials)  # earlier graphs recorded only some of the paths to it
        self._needs_grad = bool(wanted)

    @property
    def data(self) -> Any:
        """The numbers: a float or an array. Changes count for graphs that are built later."""
        if not self._data.ndim:
            return float(self._data)
        if self._lent is None:
            self._lent = self._data.copy()
        return self._lent

    @data.setter
    def data(self, data: Any) -> None:
        if data is None or data is not self._lent:  # `x.data -= 1` hands the loan back
            self._data, self._lent = self._like_self(data, "data"), None

    def _current(self) -> Any:
        """The read-only numbers, with whatever the user wrote into the loan."""
        if self._lent is not None:
            self._data = snapshot(self._lent)
            # Let go of the loan. It survives only if the user holds it and may write again.
            loan, self._lent = weakref.ref(self._lent), None
            self._lent = loan()
        return self._data

    @property
    def grad(self) -> Any:
        """The gradient that `backward` left here. Assign 0 or None to clear it."""
        if not self._data.ndim:
            return 0.0 if self._grad is None else float(self._grad)
        if self._grad is None:
            # Users may write into it, but reading it must not look like a backward pass.
            self._grad, self._use = np.zeros_like(self._data), UNSET
        elif not self._grad.flags.writeable:  # other nodes may share it
            self._grad = self._grad.copy()
        return self._grad

    @grad.setter
    def grad(self, grad: Any) -> None:
        if grad is None or (np.isscalar(grad) and grad == 0):
            self._grad, self._use = None, FRESH
            return
        self._grad = self._like_self(grad, "a gradient")
        if self._use != MIXED:
            self._use = FRESH

    def _has_grad(self) -> bool:
        return self._grad is not None and (self._use != UNSET or bool(self._grad.any()))

    def _add_grad(self, g: Any) -> None:
        g = settled(g)
        if self._grad is None:
            self._grad = g
            return
        if self._use != FRESH:
            self._use = MIXED if self._use != UNSET and self._grad.any() else FRESH
        self._grad = self._grad + g

    def _seed(self, seed: Any) -> Any:
        """The gradient with which a backward pass starts here."""
        if not self.requires_grad:
            raise RuntimeError(
                "Expected a Value with a graph, got a constant or a result made under no_grad. "
                "Compute it outside no_grad, from Values with requires_grad=True."
            )
        if seed is not None:
            return self._like_self(seed, "a seed")
        if self._data.size != 1:
            raise ValueError(
                f"Expected one number to start from, got shape {self.shape}. "
                "Reduce it with .sum() or .mean(), or pass a seed of that shape."
            )
        return np.ones_like(self._data) if self._data.ndim else type(self._data)(1)

    @staticmethod
    def _constant(data: Any, dtype: Any) -> Any:
        raise NotImplementedError  # the engine's part

    def _convert(self, operands: Sequence[Any]) -> tuple[tuple[Any, ...], list[Any], bool]:
        """An op's operands as Values, their numbers in one dtype, and if any needs a gradient."""
        dtype = self._dtype
        inputs, numbers, requires_grad, one_dtype = [], [], False, True
        for x in operands:
            if not isinstance(x, State):
                if not (type(x) is float or type(x) is int or getattr(x, "dtype", 0) is dtype):
                    one_dtype = False
                x = self._constant(x, dtype) if one_dtype else self
            elif x._needs_grad:
                requires_grad = True
            if x._dtype is not dtype:
                one_dtype = False
            inputs.append(x)
            numbers.append(x._data if x._lent is None else x._current())
        if not one_dtype:
            dtype = common_dtype(operands)
            inputs = [x if isinstance(x, State) else self._constant(x, dtype) for x in operands]
            numbers = [frozen(x._data.astype(dtype, copy=False)) for x in inputs]
        return tuple(inputs), numbers, requires_grad

    def _like_self(self, data: Any, what: str) -> Any:
        numbers = snapshot(data, self._dtype)
        if numbers.shape != self._data.shape:
            raise ValueError(
                f"Expected {what} of shape {self.shape}, got {numbers.shape}. "
                "Reshape or transpose it, or make a new Value."
            )
        return numbers

    @property
    def shape(self) -> Shape:
        return tuple(self._data.shape)

    @property
    def ndim(self) -> int:
        return len(self._data.shape)

    @property
    def size(self) -> int:
        return int(self._data.size)

    @property
    def dtype(self) -> Any:
        return self._dtype

    def item(self) -> float:
        """The one number in this Value, as a float outside the graph."""
        if self._data.size != 1:
            raise ValueError(f"Expected one element, got shape {self.shape}. Use .data instead.")
        return float(self._current().item())

    def _rebindable(self) -> Self:
        if self._name:
            raise TypeError(
                f"Expected a change to the data of parameter {self._name!r}, got an operator such "
                "as `p -= ...`, which would only rebind the name p. Write `p.data -= ...`, or "
                "`total = total + ...` for a sum that starts from a parameter."
            )
        return self

    def __repr__(self) -> str:
        x = self._current()
        parts = [np.array2string(x, separator=", ", prefix="Value(") if x.ndim else str(x)]
        if self.label or self._name:
            parts.append(f"label={self.label or self._name!r}")
        if not self.requires_grad:
            parts.append("requires_grad=False")
        elif not self.ndim and self._grad is not None:
            parts.append(f"grad={self.grad:.8g}")
        return f"Value({', '.join(parts)})"

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec else repr(self)


def common_dtype(inputs: Sequence[Any]) -> Any:
    """float32 if some input is, and no float64 array is. Scalars, lists and integers adapt."""
    dtypes = set()
    for x in inputs:
        if isinstance(x, State):
            if x.ndim or x.dtype == FLOAT32:
                dtypes.add(x.dtype)
        elif hasattr(x, "__array__") and np.ndim(x) and np.asarray(x).dtype.kind == "f":
            dtypes.add(to_floats(x).dtype)
    return FLOAT32 if dtypes == {FLOAT32} else FLOAT64
