"""From what users hold to read-only NumPy floats, and the shape checks of the engine."""

import functools
import numbers
import reprlib
import weakref
from typing import Any

import numpy as np
from numpy import float32, float64, ndarray
from numpy.typing import NDArray

from .ops import Patches

Array = NDArray[Any]
Shape = tuple[int, ...]
FLOAT64, FLOAT32 = np.dtype(np.float64), np.dtype(np.float32)
MEND_DATA = (
    "Convert text with float(), encode categories as numbers, and fill or drop what is missing."
)


def is_number(kind: type) -> bool:
    """True for the types of real numbers, of booleans and for Decimal."""
    unreal = complex | np.complexfloating | np.timedelta64
    return issubclass(kind, numbers.Number | np.bool_) and not issubclass(kind, unreal)


def to_floats(data: Any, dtype: Any = None) -> Array:
    """Read data as an array, without a copy where possible. float32 stays; the rest is float64."""
    if type(data) is not ndarray and isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(float), np.nan)  # asarray would uncover the hidden numbers
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise ValueError(
            f"Expected rows of equal length, got {reprlib.repr(data)}. Pad or trim the rows."
        ) from error
    if array.dtype.kind not in "fiub" and not all(map(is_number, set(map(type, array.flat)))):
        cells = np.asarray(data, object) if array.dtype.kind == "U" else array
        culprit = next(cell for cell in cells.flat if not is_number(type(cell)))
        raise TypeError(f"Expected real numbers, got {reprlib.repr(culprit)}. {MEND_DATA}")
    if dtype is None:
        dtype = FLOAT32 if array.dtype == FLOAT32 else FLOAT64
    # An unpickled dtype equals NumPy's own without being it, and the fast paths test with `is`.
    return array if array.dtype is dtype else array.astype(dtype)


def float_dtype(dtype: Any) -> np.dtype[Any]:
    if dtype not in (np.float64, np.float32, float, "float64", "float32"):
        raise ValueError(f"Expected a float dtype, got {dtype!r}. Use np.float64 or np.float32.")
    return FLOAT32 if np.dtype(dtype) == FLOAT32 else FLOAT64


_ones = functools.lru_cache(maxsize=8)(np.ones)
_large_copies: weakref.WeakValueDictionary[Any, Array] = weakref.WeakValueDictionary()


def snapshot(data: Any, dtype: Any = None) -> Any:
    """Data as it is now, safe from later changes: a read-only array or a NumPy scalar."""
    if type(data) is float or type(data) is int:
        return float32(data) if dtype is FLOAT32 else float64(data)
    array = data if type(data) is ndarray and data.dtype is dtype else to_floats(data, dtype)
    if array.size <= 4096:
        return settled(array.copy()) if array.ndim else array[()]
    # A graph that uses one large constant many times should hold one copy of it.
    key = (array.shape, array.dtype, array.flat[:: array.size // 13].tobytes())
    known, bits = _large_copies.get(key), f"i{array.itemsize}"
    if known is None or (known.view(bits) != array.view(bits)).any():
        known = _large_copies[key] = frozen(array.copy())
    return known


def frozen(result: Any) -> Any:
    """The result of an op as floats, and read-only, so that nodes can share it without copies."""
    if type(result) is float32:
        return result
    if type(result) is not ndarray or not (result.dtype is FLOAT32 or result.dtype is FLOAT64):
        result = to_floats(result)
    if result.base is not None and np.asarray(result.base).flags.writeable:
        result = result.copy()  # a view of memory that its owner may write to again
    result.setflags(False)  # write=False takes three times as long
    return result if result.ndim else result[()]


def settled(g: Any) -> Any:
    """An array or a complete gradient as the rules may see it: dense and read-only."""
    if type(g) is Patches:
        g = g.dense()
    if type(g) is ndarray:
        g.setflags(False)  # type: ignore[call-arg]
    return g


def snapshot_option(option: Any) -> Any:
    """Copy what is changeable in an op's option, such as an array of indices."""
    if option is None or isinstance(option, (int, float, slice)):
        return option
    if isinstance(option, tuple):
        return tuple(map(snapshot_option, option))
    if isinstance(option, list):
        return list(map(snapshot_option, option))
    if isinstance(option, dict):
        return {key: snapshot_option(item) for key, item in option.items()}
    if isinstance(option, np.generic) or not hasattr(option, "__array__"):
        return option
    if getattr(option, "requires_grad", False):
        raise TypeError(
            f"Expected a plain option, got {option!r}, which would get no gradient. "
            "Pass its .data, or use an Op with a rule for it."
        )
    return np.array(option)


@functools.lru_cache(maxsize=1024)
def broadcast_axes(name: str, share: Shape, x: Shape, y: Shape) -> Shape:
    """The axes along which input x was repeated to make result y, read off a share's shape."""
    extra = len(share) - len(x)
    axes = tuple(i for i, n in enumerate(share) if i < extra or n != x[i - extra])
    repeated = (share[i] == y[i] and (i < extra or x[i - extra] == 1) for i in axes)
    if len(x) <= len(share) == len(y) and all(repeated):
        return axes
    raise ValueError(
        f"Expected the rule of op {name!r} to return its input's shape {x}, got {share}. "
        "A rule returns g times the local derivative, with one number per input element."
    )


def unbroadcast(share: Any, x: Any, y: Any, name: str) -> Any:
    """Give a share the shape and dtype of its input x. A repeated input gets the sum."""
    if not hasattr(share, "dtype"):
        if not (is_number(type(share)) or isinstance(share, list)):
            raise TypeError(
                f"Expected the rule of op {name!r} to return numbers, got {share!r}. "
                "Return g times the local derivative."
            )
        share = snapshot(share)
    if share.shape != x.shape:
        axes = broadcast_axes(name, share.shape, x.shape, y.shape)
        if axes == (0,) and share.ndim == 2 and type(share) is ndarray:
            share = _ones(len(share), x.dtype).dot(share)  # a bias's sum, up to ten times faster
        else:
            share = share.sum(axes)
        if share.ndim != x.ndim:
            share = share.reshape(x.shape)
    return share if share.dtype is x.dtype else share.astype(x.dtype)


def op_failure(name: str, inputs: list[Any], error: ValueError) -> ValueError:
    """Turn NumPy's complaint about an op's inputs into expected, got and remedy."""
    shapes = " and ".join(dict.fromkeys(str(x.shape) for x in inputs))
    expected, remedy = "inputs that fit the operation", "Check .shape, then reshape or transpose."
    if "read-only" in str(error):
        expected, remedy = "an op that leaves its inputs as they are", "Build a new array instead."
    elif name == "@":
        expected = "shapes (..., n, k) and (..., k, m)"
    elif "could not be broadcast" in str(error):
        expected = "shapes whose sizes, read from the right, are equal or 1"
    return ValueError(f"Expected {expected} for {name!r}, got {shapes}: {error}. {remedy}")
