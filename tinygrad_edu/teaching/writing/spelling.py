"""How numbers, indices and functions are spelled in code."""

import ast
import functools
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...value import StandIn

VARIABLE = re.compile(r"\b_\d+")  # how code refers to a Tracer until that has a name: _0, _1 ...
VARIABLE_OR_INDEX = re.compile(r"\b_\d+|(?<=\[)\d+(?=[],])")


def spell(x: Any) -> str:
    """A Tracer, a number, an array or a setting as code."""
    if isinstance(x, StandIn):
        return x.variable
    if isinstance(x, list | tuple | range):
        items = "".join(f"{spell(item)}, " for item in x)
        return f"({items})" if isinstance(x, tuple) else f"[{items}]"
    if isinstance(x, slice):
        return f"{x.start}:{x.stop}:{x.step}".replace("None", "").removesuffix(":")
    if isinstance(x, np.ndarray):
        if is_uniform(x) or not x.size:
            return f"np.full({x.shape}, {spell(x.item(0) if x.size else 0.0)}{spell_dtype(x)})"
        return f"np.array({spell(x.tolist())}{spell_dtype(x)})"
    if isinstance(x, np.floating):
        return f"np.{x.dtype}({spell(short(x))})"
    if isinstance(x, np.dtype | type):
        return f"np.{np.dtype(x)}"
    if isinstance(x, np.integer | np.bool_):
        return repr(x)  # with its dtype, as in np.int8(100)
    if isinstance(x, int | float):
        return str(x).replace("inf", "np.inf").replace("nan", "np.nan")
    if x is None or type(x) is str:
        return repr(x)
    if x is ...:
        return "..."
    raise TypeError(f"Expected numbers or a plain setting, got {type(x)}. Use a NumPy array.")


def spell_dtype(x: Any) -> str:
    """The last argument of a call, which NumPy's default can do without."""
    return "" if x.dtype == np.float64 else f", np.{x.dtype.name}"


def spell_call(function: str, args: Any, keywords: dict[str, Any]) -> str:
    words = [*map(spell, args), *(f"{key}={spell(x)}" for key, x in keywords.items())]
    inside = ", ".join(words).removesuffix(", keepdims=False")
    code = f"{function}({inside})".replace(".transpose((1, 0, ))", ".T")
    return re.sub(r"\.(sum|mean|max|min)\(None\)", r".\1()", code)  # these take all axes anyway


def spell_key(key: Any) -> str:
    """What stands between the square brackets of an index."""
    items = [list(x) if type(x) is tuple else x for x in np.index_exp[key]]  # as NumPy reads them
    text = ", ".join(map(spell, items)) or "()"
    return re.sub(r"np\.int64\((-?\d+)\)", r"\1", text)  # in an index, that is any whole number


def spell_check(title: str, code: str, numbers: Any) -> str:
    """A call that refuses what does not have the shape of `numbers`. It is in listing.py."""
    return f'checked("{title}", {code}, {numbers.shape}{spell_dtype(numbers)})'


def numpy_name(function: Any) -> str:
    name, owner = function.__name__, getattr(function, "__self__", None)
    if isinstance(owner, np.ufunc):  # as for np.add.reduce
        return f"{numpy_name(owner)}.{name}"
    for prefix, module in ("np", np), ("np.linalg", np.linalg):
        if getattr(module, name, None) is function:
            return f"{prefix}.{name}".replace("absolute", "abs")
    raise TypeError(f"Expected a function of np or np.linalg, got {name}. Build it from those.")


def is_uniform(x: Any) -> bool:
    return bool(x.size == 1 or (x.size and (x == x.item(0)).all()))


def short(x: Any) -> Any:
    """A NumPy float as a Python one, with no more digits than it needs: 2, 0.1."""
    return int(x) if x.is_integer() and abs(x) < 1e6 else float(str(x))


def tidy(code: str, names: Mapping[str, str]) -> str:
    """Code with names for its variables, and without the brackets that it does not need."""
    fillings = (names.get(x, x) for x in VARIABLE_OR_INDEX.findall(code))
    form = _unbracketed(VARIABLE_OR_INDEX.sub("_0", code))
    return VARIABLE.sub(lambda _: next(fillings), form)


@functools.lru_cache  # it is slow, and a large graph has the same few forms again and again
def _unbracketed(form: str) -> str:
    return ast.unparse(ast.parse(form))  # Python's own parser knows which brackets count
