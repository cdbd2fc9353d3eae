"""Terms: pieces of NumPy code, each with the numbers that it gave, and how they are spelled."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...ops import Numbers

# How tightly Python's operators bind, from the loosest. `a if c else b` is 0.
COMPARISON, SUM, PRODUCT, SIGN, POWER, ATOM = range(1, 7)
OPERATORS: dict[Any, tuple[str, int]] = {
    np.add: ("+", SUM), np.subtract: ("-", SUM),
    np.multiply: ("*", PRODUCT), np.divide: ("/", PRODUCT),
    np.matmul: ("@", PRODUCT), np.power: ("**", POWER),
    np.less: ("<", COMPARISON), np.less_equal: ("<=", COMPARISON),
    np.greater: (">", COMPARISON), np.greater_equal: (">=", COMPARISON),
    np.equal: ("==", COMPARISON), np.not_equal: ("!=", COMPARISON),
    np.negative: ("-", SIGN),
}  # fmt: skip


@dataclass(eq=False, slots=True)
class Term:
    """In the `template` "{:2} + {:3}" each slot takes a part, and says how tightly it must bind."""

    template: str
    parts: tuple["Term", ...]
    numbers: Numbers
    rank: int = ATOM
    name: str = ""
    repeats: Any = None  # the one number, or the smaller term, that this one only repeats
    is_edit: bool = False  # a statement that changes its first part, such as "{}[0] = {}"
    selections: frozenset["Term"] = frozenset()  # terms such as x[mask] that decide its shape

    @property
    def is_constant(self) -> bool:
        return isinstance(self.repeats, np.generic)


class Text(NamedTuple):
    """Finished text, which puts itself in brackets where a slot needs that."""

    words: str
    rank: int = ATOM

    def __format__(self, needed: str) -> str:
        return f"({self.words})" if self.rank < int(needed or 0) else self.words


def spell(x: Any, parts: list[Term], needed: int = 0) -> str:
    """The template for one argument. The terms in it are appended to `parts`."""
    if isinstance(x, Term):
        parts.append(x)
        return f"{{:{needed}}}"
    if isinstance(x, list | tuple):
        items = ", ".join([spell(item, parts) for item in x])
        if isinstance(x, list):
            return f"[{items}]"
        return f"({items},)" if len(x) == 1 else f"({items})"
    words = literal(x).replace("{", "{{").replace("}", "}}")
    return f"({words})" if words.startswith("-") and needed > PRODUCT else words


def spell_call(
    function: Any, args: Sequence[Any], keywords: dict[str, Any], parts: list[Term]
) -> tuple[str, int]:
    """The template for a NumPy function, as an operator if it has one, and its rank."""
    if keywords or function not in OPERATORS:
        return f"{_numpy_name(function)}({spell_arguments(args, keywords, parts)})", ATOM
    sign, rank = OPERATORS[function]
    if rank == SIGN:
        return sign + spell(args[0], parts, POWER), rank
    # a - b - c is (a - b) - c, so the left side may be as loose as the whole. Not for ** and <.
    left = spell(args[0], parts, rank + 1 if rank in (POWER, COMPARISON) else rank)
    return f"{left} {sign} {spell(args[1], parts, rank + 1)}", rank


def spell_arguments(args: Sequence[Any], keywords: dict[str, Any], parts: list[Term]) -> str:
    words = [spell(x, parts) for x in args]
    words += [f"{key}={spell(x, parts)}" for key, x in keywords.items()]
    return ", ".join(words).removesuffix(", keepdims=False")


def _numpy_name(function: Any) -> str:
    name, owner = function.__name__, getattr(function, "__self__", None)
    if isinstance(owner, np.ufunc):
        return f"{_numpy_name(owner)}.{name}"
    for prefix, module in ("np", np), ("np.linalg", np.linalg):
        if getattr(module, name, None) is function:
            return f"{prefix}.{name}".replace("absolute", "abs")
    raise TypeError(f"it calls {name}, which is not in np or np.linalg")


def spell_key(key: Any, parts: list[Term]) -> str:
    """The template for what stands between the square brackets of an index."""
    items = []
    for x in key if isinstance(key, tuple) and key else [key]:
        if isinstance(x, slice):
            ends = [x.start, x.stop] if x.step is None else [x.start, x.stop, x.step]
            items.append(":".join("" if end is None else literal(end) for end in ends))
        elif isinstance(x, tuple) and x:  # it counts as a list here
            items.append(spell(list(x), parts))
        else:
            items.append(spell(x, parts))
    return ", ".join(items)


def literal(x: Any) -> str:
    """A number or a setting as code. Only types whose text is known to be safe are taken."""
    if isinstance(x, np.float32):
        return f"np.float32({literal(float(str(x)))})"
    if isinstance(x, np.generic):
        x = x.item()
    if type(x) is float and not math.isfinite(x):
        return repr(x).replace("inf", "np.inf").replace("nan", "np.nan")
    if x is None or type(x) in (bool, int, float, str):
        return repr(x)
    if isinstance(x, np.dtype | type) and np.dtype(x).kind in "biuf":
        return f"np.{np.dtype(x).name}"
    if x is ...:
        return "..."
    raise TypeError(f"it passes NumPy a {type(x).__name__}")
