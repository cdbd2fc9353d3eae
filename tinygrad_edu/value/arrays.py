"""From what users hold to read-only NumPy floats, and the choice of their dtype."""

import functools
import numbers
import reprlib
import weakref
from collections.abc import Iterable
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy import float32, float64, ndarray
from numpy.typing import DTypeLike, NDArray

from ..engine import Node
from ..ops import Numbers


class Shaped(Protocol):
    """Such as `table["y"].values`, which NumPy reads, though the types of pandas do not say so."""

    @property
    def shape(self) -> tuple[int, ...]: ...


ArrayLike: TypeAlias = np.typing.ArrayLike | Shaped
Array = NDArray[Any]
Dtype = np.dtype[Any]
Shape = tuple[int, ...]
FLOAT64, FLOAT32 = np.dtype(np.float64), np.dtype(np.float32)
_PLAIN: Any = ndarray, np.generic
LARGE = 4096  # elements, past which a copy costs more than the effort of avoiding it
MEND_DATA = (
    "Convert text with float(), encode categories as numbers, and fill or drop what is missing."
)
MEND_NODE = "It is a node of another engine. Layers and losses compute with Value: use a Value."


def is_number(kind: type) -> bool:
    """True for the types of real numbers, of booleans and for Decimal."""
    unreal = complex | np.complexfloating | np.timedelta64
    return issubclass(kind, numbers.Number | np.bool_) and not issubclass(kind, unreal)


def keeping_times(data: Any) -> Any:
    """Beside numbers, polars hands NumPy its dates and times as counts. Its rows keep them."""
    if hasattr(data, "iter_rows") and any(kind.is_temporal() for kind in data.dtypes):
        return data.rows()
    return data


def to_floats(data: Any, dtype: DTypeLike | None = None) -> Array:
    """Read data as an array, without a copy where possible. float32 stays; the rest is float64."""
    if type(data) is not ndarray and isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(float), np.nan)  # asarray would uncover the hidden numbers
    try:
        array = np.asarray(keeping_times(data))
    except ValueError as error:
        raise ValueError(
            f"Expected rows of equal length, got {reprlib.repr(data)}. Pad or trim the rows."
        ) from error
    if array.dtype.kind not in "fiub" and not all(map(is_number, set(map(type, array.flat)))):
        cells = np.asarray(data, object) if array.dtype.kind == "U" else array
        culprit = next(cell for cell in cells.flat if not is_number(type(cell)))
        remedy = MEND_NODE if hasattr(culprit, "backward") else MEND_DATA
        raise TypeError(f"Expected real numbers, got {reprlib.repr(culprit)}. {remedy}")
    if dtype is None:
        dtype = FLOAT32 if array.dtype == FLOAT32 else FLOAT64
    # An unpickled dtype equals NumPy's own without being it, and the fast paths test with `is`.
    return array if array.dtype is dtype else array.astype(dtype)


def float_dtype(dtype: DTypeLike) -> Dtype:
    if dtype not in (np.float64, np.float32, float, "float64", "float32"):
        raise ValueError(f"Expected a float dtype, got {dtype!r}. Use np.float64 or np.float32.")
    return FLOAT32 if np.dtype(dtype) == FLOAT32 else FLOAT64


def common_dtype(operands: Iterable[Any]) -> Dtype:
    """The dtype in which an op computes: float32 if an operand is, and no float64 array is.

    Scalars, lists and integers adapt.
    """
    dtype: Dtype = FLOAT64
    for x in operands:
        if isinstance(x, Node):
            x = x.result
        elif type(x) is float or not hasattr(x, "__array__") or not (x := np.asarray(x)).ndim:
            continue
        if type(x) is float64:  # the commonest case, and a scalar
            continue
        if x.dtype == FLOAT32:
            dtype = FLOAT32
        elif x.ndim and x.dtype.kind == "f":
            return FLOAT64
    return dtype


@functools.lru_cache(maxsize=16)
def ones(shape: int | Shape, dtype: Dtype) -> Numbers:
    """Each pass asks for the same few again."""
    return read_only(np.ones(shape, dtype))


_large_copies: weakref.WeakValueDictionary[Any, Array] = weakref.WeakValueDictionary()


def snapshot(data: Any, dtype: Dtype | None = None) -> Numbers:
    """Data as it is now, safe from later changes: a read-only array or a NumPy scalar."""
    if type(data) is float or type(data) is int:
        return float32(data) if dtype is FLOAT32 else float64(data)
    if type(data) is not ndarray or data.dtype is not dtype:
        data = to_floats(data, dtype)
    if data.size > LARGE:
        return _shared_copy(data)
    if not data.ndim:
        return data[()]
    copy = data.copy()
    copy.setflags(False)  # write=False takes three times as long
    return copy


def _shared_copy(array: Array) -> Array:
    """A graph that uses one large constant many times should hold one copy of it."""
    sample = array.flat[:: array.size // 13].tobytes()
    key = array.shape, array.dtype, sample
    known, bits = _large_copies.get(key), f"i{array.itemsize}"
    if known is None or (known.view(bits) != array.view(bits)).any():
        known = _large_copies[key] = read_only(array.copy())
    return known


def read_only(result: Any) -> Numbers:
    """The result of an op as floats, and read-only, so that nodes can share it without copies."""
    if type(result) is not ndarray or (result.dtype is not FLOAT32 and result.dtype is not FLOAT64):
        if type(result) is float32 or type(result) is float64:
            return result
        result = to_floats(result)
    if result.base is not None and np.asarray(result.base).flags.writeable:
        result = result.copy()  # a view of memory that its owner may write to again
    result.setflags(False)
    return result if result.ndim else result[()]


def same(a: Numbers, b: Numbers) -> bool:
    return a is b or np.array_equal(a, b, equal_nan=True)


def is_within(x: Numbers, low: float, high: float | None = None) -> bool:
    """Whether x is plain numbers from low to high. So a nan is not, nor is a Value."""
    if not (issubclass(type(x), _PLAIN) and x.size):  # isinstance would take a StandIn
        return False
    # argmin and argmax find a nan too, and on small arrays take a third of min's time.
    return low <= x.item(x.argmin()) and (high is None or x.item(x.argmax()) <= high)


def has_moved(old: Numbers, new: Numbers) -> bool:
    """Whether by more than rounding, which a nudge there and back may leave behind."""
    if old is new:
        return False
    rounding = 8 * float(np.finfo(old.dtype).eps)
    return not np.allclose(old, new, rounding, rounding, equal_nan=True)


def snapshot_option(option: Any) -> Any:
    """Copy what is changeable in an op's option, such as an array of indices."""
    if isinstance(option, tuple):
        return tuple([snapshot_option(item) for item in option])
    if isinstance(option, list):
        return list(map(snapshot_option, option))
    if isinstance(option, dict):
        return {key: snapshot_option(item) for key, item in option.items()}
    if isinstance(option, np.generic) or not hasattr(option, "__array__"):
        return option
    if getattr(option, "requires_grad", False):
        raise TypeError(
            f"Expected a plain option, got {option!r}, which would get no gradient. "
            "An Op needs a rule of its own for each input. For a constant, pass its .data."
        )
    return np.array(option)
