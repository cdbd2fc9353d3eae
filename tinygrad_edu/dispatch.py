"""How NumPy and Python treat a Value: they keep its graph or refuse. Nothing drops it."""

import inspect
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from . import ops
from .arrays import Array, to_floats
from .methods import Methods


def stack(values: Iterable[Any], axis: int = 0) -> Any:
    """Join Values of one shape along a new axis."""
    return ops.stack([stacked(value) for value in values], axis)


def stacked(x: Any) -> Any:
    """Nested lists with Values in them as one Value. Anything else is left as it is."""
    return stack(x) if isinstance(x, (list, tuple)) and _holds_value(x) else x


def _holds_value(items: Sequence[Any]) -> bool:
    types = set(map(type, items))  # a level at a time, which is quick on long tables
    if any(issubclass(kind, Methods) for kind in types):
        return True
    nested = types and all(issubclass(kind, (list, tuple, np.ndarray)) for kind in types)
    return bool(nested) and _holds_value(
        [x for row in items if type(row) is not np.ndarray for x in row]
    )


def concatenate(values: Iterable[Any], axis: int | None = 0) -> Any:
    """Join Values along an axis that they already have."""
    if axis is None:
        return concatenate(np.ravel(value) for value in values)
    return ops.concatenate(list(values), axis)


def where(condition: Any, a: Any, b: Any) -> Any:
    """Take `a` where the condition holds and `b` elsewhere."""
    return ops.where(a, b, to_floats(_numbers(condition)) != 0)


def maximum(a: Any, b: Any) -> Any:
    """The larger of a and b, element by element. A tie splits the gradient."""
    return ops.maximum(a, b)


def minimum(a: Any, b: Any) -> Any:
    """The smaller of a and b, element by element. A tie splits the gradient."""
    return ops.minimum(a, b)


def _dot(a: Any, b: Any) -> Any:
    return a.dot(b) if isinstance(a, Methods) else b.T.dot(np.transpose(a)).T


_SAME_NAME = "add subtract multiply divide negative power matmul absolute exp log sqrt sin cos tanh"
_KEEP_GRAPH: dict[Any, Callable[..., Any]] = {
    **{getattr(np, name): getattr(ops, name) for name in _SAME_NAME.split()},
    np.maximum: maximum,
    np.minimum: minimum,
    np.square: lambda x: x * x,
    np.dot: _dot,
    np.where: where,
    np.stack: lambda arrays, axis=0: stack(arrays, axis),
    np.concatenate: concatenate,
    np.clip: lambda a, a_min=None, a_max=None: Methods.clip(a, a_min, a_max),
    np.sum: lambda a, axis=None, *, keepdims=False: a.sum(axis, keepdims),
    np.mean: lambda a, axis=None, *, keepdims=False: a.mean(axis, keepdims),
    np.max: lambda a, axis=None, *, keepdims=False: a.max(axis, keepdims),
    np.min: lambda a, axis=None, *, keepdims=False: a.min(axis, keepdims),
    np.var: lambda a, axis=None, *, keepdims=False, ddof=0: a.var(axis, keepdims, ddof),
    np.std: lambda a, axis=None, *, keepdims=False, ddof=0: a.std(axis, keepdims, ddof),
    np.reshape: lambda a, shape: a.reshape(shape),
    np.ravel: lambda a: a.reshape(-1),
    np.transpose: lambda a, axes=None: a.transpose(axes),
    np.swapaxes: lambda a, axis1, axis2: a.swapaxes(axis1, axis2),
    np.squeeze: lambda a, axis=None: a.squeeze(axis),
    np.expand_dims: lambda a, axis: a.reshape(np.expand_dims(a._data, axis).shape),
    np.broadcast_to: lambda array, shape: ops.broadcast(array, shape),
}
_KEEP_GRAPH |= {np.amax: _KEEP_GRAPH[np.max], np.amin: _KEEP_GRAPH[np.min]}

# Their results do not vary smoothly with the input, so there is no gradient to lose.
_NO_GRADIENT = {
    *(np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal, np.sign),
    *(np.isnan, np.isinf, np.isfinite, np.isclose, np.allclose, np.array_equal, np.any, np.all),
    *(np.argmax, np.argmin, np.argsort, np.shape, np.ndim, np.size, np.zeros_like, np.ones_like),
}


def _numbers(x: Any) -> Any:
    return x._current() if isinstance(x, Methods) else x


def _plain(x: Any, user: str) -> Any:
    """x with its Values replaced by their numbers, unless that would lose a gradient."""
    if isinstance(x, list | tuple):
        return type(x)(_plain(item, user) for item in x)
    if isinstance(x, Methods) and x.requires_grad:
        raise TypeError(
            f"Expected plain numbers in {user}, got a Value that needs a gradient. To keep the "
            "graph use its methods, such as x.exp(), or stack([a, b]) for a list of Values. "
            "To leave the graph use x.item() or x.data."
        )
    return _numbers(x)


def _call_numpy(function: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    user = f"np.{function.__name__}"
    if function in _NO_GRADIENT:
        return function(*map(_numbers, args), **{k: _numbers(v) for k, v in keywords.items()})
    ours = _KEEP_GRAPH.get(function)
    if ours is not None and isinstance(function, np.ufunc) and not keywords:
        return ours(*args)
    if ours is not None and not isinstance(function, np.ufunc):
        try:
            inspect.signature(ours).bind(*args, **keywords)
        except TypeError:
            user += " with these options"
        else:
            return ours(*args, **keywords)
    elif "out" in keywords:
        user += " with out=, or `array += x` (write `array = array + x`)"
    return function(*_plain(args, user), **{k: _plain(v, user) for k, v in keywords.items()})


def _comparison(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def method(self: Any, other: Any) -> Any:
        result = compare(self._current(), _numbers(other))
        return bool(result) if isinstance(result, np.bool_) else result

    return method


class Dispatch(Methods):
    __slots__ = ()
    __pandas_priority__ = 5000  # above a DataFrame's, so that `frame * value` comes to us

    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __hash__ = object.__hash__

    def __bool__(self) -> bool:
        return bool(self._current())

    def __float__(self) -> float:
        _plain(self, "float() or a math function")
        return self.item()

    def __int__(self) -> int:
        return int(float(self))

    def __round__(self, digits: int | None = None) -> float:
        return round(float(self), digits)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(_plain(self, "an array"), dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any, **keywords: Any) -> Any:
        return _call_numpy(
            ufunc if method == "__call__" else getattr(ufunc, method), args, keywords
        )

    def __array_function__(self, function: Any, types: Any, args: Any, keywords: Any) -> Any:
        return _call_numpy(function, args, keywords)

    # `total += x` rebinds total, as for a float. On a parameter that is a slip.

    def __iadd__(self, other: Any) -> Any:
        return self._rebindable()._apply_op(ops.add, (self, other))

    def __isub__(self, other: Any) -> Any:
        return self._rebindable()._apply_op(ops.subtract, (self, other))

    def __imul__(self, other: Any) -> Any:
        return self._rebindable()._apply_op(ops.multiply, (self, other))

    def __itruediv__(self, other: Any) -> Any:
        return self._rebindable()._apply_op(ops.divide, (self, other))
