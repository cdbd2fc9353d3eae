"""The named methods of a Value. Each is one op, or is composed of ops."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from . import ops
from .arrays import float_dtype, snapshot
from .state import State

Axis = int | tuple[int, ...] | None


class Methods(State):
    __slots__ = ()

    def _apply_op(self, op: ops.Op, inputs: tuple[Any, ...], options: tuple[Any, ...] = ()) -> Self:
        raise NotImplementedError  # the engine's part

    # Elementwise

    def exp(self) -> Self:
        """e to the power of each element."""
        return self._apply_op(ops.exp, (self,))

    def log(self) -> Self:
        """The natural logarithm."""
        return self._apply_op(ops.log, (self,))

    def sqrt(self) -> Self:
        """The square root."""
        return self._apply_op(ops.sqrt, (self,))

    def sin(self) -> Self:
        """The sine, of radians."""
        return self._apply_op(ops.sin, (self,))

    def cos(self) -> Self:
        """The cosine, of radians."""
        return self._apply_op(ops.cos, (self,))

    def tanh(self) -> Self:
        """Squash into (-1, 1)."""
        return self._apply_op(ops.tanh, (self,))

    def sigmoid(self) -> Self:
        """Squash into (0, 1): 1 / (1 + exp(-x))."""
        return self._apply_op(ops.sigmoid, (self,))

    def relu(self) -> Self:
        """max(x, 0), with slope 0 at 0."""
        return self._apply_op(ops.relu, (self,))

    def leaky_relu(self, slope: float = 0.01) -> Self:
        """x where it is positive, else slope × x."""
        return self._apply_op(ops.leaky_relu, (self,), (float(slope),))

    def softplus(self) -> Self:
        """A smooth relu: log(1 + exp(x))."""
        return self._apply_op(ops.softplus, (self,))

    def gelu(self) -> Self:
        """The Gaussian error linear unit, in its tanh form."""
        return self._apply_op(ops.gelu, (self,))

    def clip(self, low: Any = None, high: Any = None) -> Self:
        """Limit to [low, high]. For limits that need a gradient, use maximum and minimum."""
        limits = tuple(x if x is None else snapshot(x, self.dtype) for x in (low, high))
        return self._apply_op(ops.clip, (self,), limits)

    # Along axes

    def sum(self, axis: Axis = None, keepdims: bool = False) -> Self:
        """The sum along `axis`, or of everything."""
        return self._apply_op(ops.sum_, (self,), (axis, keepdims))

    def mean(self, axis: Axis = None, keepdims: bool = False) -> Self:
        """The mean along `axis`, or of everything."""
        return self._apply_op(ops.mean, (self,), (axis, keepdims))

    def max(self, axis: Axis = None, keepdims: bool = False) -> Self:
        """The largest element. Ties share the gradient equally."""
        return self._apply_op(ops.max_, (self,), (axis, keepdims))

    def min(self, axis: Axis = None, keepdims: bool = False) -> Self:
        """The smallest element. Ties share the gradient equally."""
        return self._apply_op(ops.min_, (self,), (axis, keepdims))

    def var(self, axis: Axis = None, keepdims: bool = False, ddof: int = 0) -> Self:
        """The variance: the sum of squared deviations over n - ddof."""
        deviation = ops.subtract(self, self.mean(axis, keepdims=True))
        squares = (deviation * deviation).sum(axis, keepdims)
        variance: Self = squares / max(self.size // max(squares.size, 1) - ddof, 0)
        return variance

    def std(self, axis: Axis = None, keepdims: bool = False, ddof: int = 0) -> Self:
        """The standard deviation. Where all elements are equal its gradient is 0."""
        variance = self.var(axis, keepdims, ddof)
        varies = variance._data != 0  # elsewhere, keep clear of the infinite slope of sqrt at 0
        deviation: Self = ops.mask(ops.add(variance, ~varies).sqrt(), varies)
        return deviation

    def logsumexp(self, axis: Axis = None, keepdims: bool = False) -> Self:
        """log(sum(exp(x))), without overflow."""
        return self._apply_op(ops.logsumexp, (self,), (axis, keepdims))

    def softmax(self, axis: Axis = -1) -> Self:
        """Turn scores into probabilities that add up to 1 along `axis`."""
        return self._apply_op(ops.softmax, (self,), (axis,))

    def log_softmax(self, axis: Axis = -1) -> Self:
        """The logarithm of softmax, without overflow."""
        return self._apply_op(ops.log_softmax, (self,), (axis,))

    def dot(self, other: Any) -> Self:
        """np.dot, up to two dimensions."""
        ndims = self.ndim, np.ndim(other)
        if max(ndims) > 2:
            raise ValueError(f"Expected at most 2 dimensions in dot, got {max(ndims)}. Use @.")
        return self._apply_op(ops.matmul if min(ndims) else ops.multiply, (self, other))

    # Shape

    def reshape(self, *shape: Any) -> Self:
        """The same elements in another shape; one size may be -1."""
        return self._apply_op(ops.reshape, (self,), (shape[0] if len(shape) == 1 else shape,))

    def squeeze(self, axis: Axis = None) -> Self:
        """Drop axes of size 1."""
        return self.reshape(self._data.squeeze(axis).shape)

    def transpose(self, *axes: Any) -> Self:
        """Put the axes in the given order, or reverse them."""
        order = axes[0] if len(axes) == 1 else axes or None
        order = range(self.ndim)[::-1] if order is None else np.ravel(order).tolist()
        return self._apply_op(ops.transpose, (self,), (tuple(order),))

    @property
    def T(self) -> Self:
        """The transpose."""
        return self.transpose()

    def swapaxes(self, axis1: int, axis2: int) -> Self:
        """Exchange two axes."""
        order = list(range(self.ndim))
        order[axis1], order[axis2] = order[axis2], order[axis1]
        return self.transpose(order)

    def astype(self, dtype: Any) -> Self:
        """Convert to np.float32 or np.float64."""
        return self._apply_op(ops.astype, (self,), (float_dtype(dtype),))

    def __getitem__(self, key: Any) -> Self:
        return self._apply_op(ops.index, (self,), (key,))

    def __setitem__(self, key: Any, item: Any) -> None:
        raise TypeError(
            "Expected a new Value, got an assignment into one, which the graph cannot record. "
            "Use where() or stack(), or set the numbers with `x.data[...] = ...`."
        )

    def __len__(self) -> int:
        if not self.ndim:
            raise TypeError("Expected an array, got a scalar Value, which has no len(). Use .size.")
        return self.shape[0]

    def __iter__(self) -> Iterator[Self]:
        return (self[i] for i in range(len(self)))
