"""How Python compares, converts and prints a Value. Value takes these as its methods."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .numpy_hooks import numbers_of, plain


def comparison(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """A method such as `<`, which gives plain booleans."""

    def method(x: Any, other: Any) -> Any:
        result = compare(numbers_of(x), numbers_of(other))
        return bool(result) if isinstance(result, np.bool_) else result

    return method


def as_bool(x: Any) -> bool:
    return bool(numbers_of(x))


def as_float(x: Any) -> float:
    plain(x, 'float(), a math function or "%f" (to print it, write f"{loss:.2f}")')
    return float(x.item())


def as_int(x: Any) -> int:
    return int(as_float(x))


def rounded(x: Any, digits: int | None = None) -> float:
    return round(float(x.item()), digits)  # rounding is flat, so no gradient is lost


def formatted(x: Any, spec: str) -> str:
    return format(x.item(), spec) if spec else repr(x)


def described(x: Any) -> str:
    if x.ndim:
        parts = [np.array2string(x.numbers, separator=", ", prefix="Value(")]
    else:
        parts = [str(x.numbers)]
    if x.label or x.path:
        parts.append(f"label={x.label or x.path!r}")
    if not x.requires_grad:
        parts.append("requires_grad=False")
    elif not x.ndim and x.gradient:
        parts.append(f"grad={x.gradient.numbers:.8g}")
    return f"Value({', '.join(parts)})"
