"""Each thing that NumPy can do to an array, as a term. What changes nothing is left out."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..ops import Numbers
from .terms import ATOM, COMPARISON, POWER, PRODUCT, SIGN, SUM, Sheet, Term, spell, spell_key

OPERATORS: dict[Any, tuple[str, int]] = {
    np.add: ("+", SUM), np.subtract: ("-", SUM),
    np.multiply: ("*", PRODUCT), np.divide: ("/", PRODUCT),
    np.matmul: ("@", PRODUCT), np.power: ("**", POWER),
    np.less: ("<", COMPARISON), np.less_equal: ("<=", COMPARISON),
    np.greater: (">", COMPARISON), np.greater_equal: (">=", COMPARISON),
    np.equal: ("==", COMPARISON), np.not_equal: ("!=", COMPARISON),
    np.negative: ("-", SIGN),
}  # fmt: skip
NEUTRAL: dict[Any, int] = {np.add: 0, np.subtract: 0, np.multiply: 1, np.divide: 1, np.power: 1}
FILLED: dict[Any, int] = {np.zeros_like: 0, np.empty_like: 0, np.ones_like: 1}
# The shape of what these return depends on the numbers, as that of x[mask] does.
SELECTING = (
    "nonzero", "flatnonzero", "argwhere", "unique", "compress", "extract", "repeat", "bincount",
    "delete", "trim_zeros", "setdiff1d", "setxor1d", "intersect1d", "union1d", "roots",
)  # fmt: skip


class Writer(Sheet):
    """Its methods take terms and plain settings, do the real thing, and return it as a term."""

    def function(self, function: Any, args: Sequence[Any], keywords: dict[str, Any]) -> Term:
        if function in FILLED and len(args) == 1:
            filled = function(args[0].numbers, **keywords)
            self.shape(args[0])
            return self.constant(filled.dtype.type(FILLED[function]), filled.shape)
        if function is np.broadcast_to and not keywords:
            return self._repeated(args[0], np.broadcast_to(args[0].numbers, args[1]).shape)
        if function is np.dot and isinstance(args[0], Term) and args[0].numbers.ndim:
            return self.method("dot", args[0], args[1:], keywords)  # quicker than np.dot
        if isinstance(function, np.ufunc):
            elementwise = function.signature is None and function.nout == 1
        else:
            elementwise = function is np.where and len(args) == 3
        if elementwise and not keywords:
            return self._elementwise(function, args)
        return self._call(function, _short_numbers(args), keywords)

    def _elementwise(self, function: Any, args: Sequence[Any]) -> Term:
        """NumPy broadcasts by itself, so an argument that repeats something can be that thing."""
        small = [x if getattr(x, "repeats", None) is None else x.repeats for x in args]
        term = self._simplified(function, _short_numbers(small))
        if all(x is y or not x.numbers.ndim for x, y in zip(args, small, strict=True)):
            return term
        shapes = [self.shape(x) for x in (term, *args) if isinstance(x, Term)]
        return self._repeated(term, np.broadcast_shapes(*shapes))

    def _repeated(self, term: Term, shape: tuple[int, ...]) -> Term:
        if term.is_constant:
            return self.constant(term.repeats, shape)
        if self.shape(term) == shape:
            return term
        repeated = self._call(np.broadcast_to, [term, shape], {})
        repeated.repeats = term
        return repeated

    def _simplified(self, function: Any, args: Sequence[Any]) -> Term:
        a: Term = args[0]
        b = args[-1]
        if function in (np.add, np.multiply) and _is_float(b) and not isinstance(a, Term):
            a, b = b, a
        if _is_float(a) and type(b) in (int, float):
            if b == NEUTRAL.get(function):
                return a  # x * 1, x + 0
            if b == -1 and function is np.multiply:
                return self._simplified(np.negative, [a])
        if function is np.negative and _is_negated(a):
            return a.parts[0]
        if function is np.add and _is_negated(b):
            return self._call(np.subtract, [a, b.parts[0]], {})
        if function is np.where and isinstance(a, Term) and not a.is_constant:
            chosen = _run(function, args, {})
            if not chosen.ndim:
                return self._choice(a, args[1:], chosen[()])
        return self._call(function, args, {})

    def _choice(self, condition: Term, options: Sequence[Any], chosen: Numbers) -> Term:
        """For scalars Python's own `if` is plainer than np.where, and ten times as fast."""
        yes, no = (
            x if isinstance(x, Term) else self.constant(chosen.dtype.type(x)) for x in options
        )
        if not yes.numbers.dtype == no.numbers.dtype == chosen.dtype:
            return self._call(np.where, [condition, *options], {})
        template = f"{{:{COMPARISON}}} if {{:{COMPARISON}}} else {{}}"
        return self.add(template, [yes, condition, no], chosen, rank=0)

    def _call(self, function: Any, args: Sequence[Any], keywords: dict[str, Any]) -> Term:
        parts: list[Term] = []
        sign, rank = ("", ATOM) if keywords else OPERATORS.get(function, ("", ATOM))
        if rank == ATOM:
            template = f"{_numpy_name(function)}({_arguments(args, keywords, parts)})"
        elif rank == SIGN:
            template = sign + spell(args[0], parts, POWER)
        else:  # a - b - c is (a - b) - c, which is not so for ** and <
            left = spell(args[0], parts, rank + 1 if rank in (POWER, COMPARISON) else rank)
            template = f"{left} {sign} {spell(args[1], parts, rank + 1)}"
        selects = function.__name__.startswith(SELECTING) or (function is np.where and not args[1:])
        return self._result(template, parts, _run(function, args, keywords), rank, selects)

    def method(self, name: str, x: Term, args: Sequence[Any], keywords: dict[str, Any]) -> Term:
        parts = [x]
        arguments = _arguments(args, keywords, parts)
        if arguments == "None" and name in ("sum", "mean", "max", "min"):
            arguments = ""
        template = f"{{:{ATOM}}}.{name}({arguments})"
        numbers = _run(getattr(x.numbers, name), args, keywords)
        return self._result(template, parts, numbers, selects=name in SELECTING)

    def attribute(self, name: str, x: Term) -> Term:
        return self._result(f"{{:{ATOM}}}.{name}", [x], getattr(x.numbers, name))

    def index(self, x: Term, key: Any) -> Term:
        parts = [x]
        template = f"{{:{ATOM}}}[{spell_key(key, parts)}]"
        selects = any(part.numbers.dtype == bool for part in parts[1:])
        return self._result(template, parts, x.numbers[_numbers(key)], selects=selects)

    def assign(self, x: Term, key: Any, item: Any) -> Term:
        """x after x[key] = item."""
        parts = [x]
        place = f"{{}}[{spell_key(key, parts)}]"
        if item is self.index(x, key):
            return x
        # Python carries out x[key] += change as x[key] = x[key] + change. Put that together again.
        adds = isinstance(item, Term) and item.rank == SUM and item.parts[0] is self.index(x, key)
        if adds and item.template.startswith("{"):
            _, sign, change = item.template.split(" ", 2)
            template, parts = f"{place} {sign}= {change}", [*parts, *item.parts[1:]]
        else:
            template = f"{place} = {spell(item, parts)}"
        return self._edit(template, parts, operator.setitem, [key, item], adds)

    def add_at(self, x: Term, key: Any, item: Any) -> Term:
        """x after np.add.at(x, key, item)."""
        parts = [x]
        place = f"np.s_[{spell_key(key, parts)}]"
        if isinstance(key, Term):
            place = "{}"
        template = f"np.add.at({{}}, {place}, {spell(item, parts)})"
        return self._edit(template, parts, np.add.at, [key, item], adds=True)

    def _edit(
        self, template: str, parts: list[Term], change: Any, args: list[Any], adds: bool
    ) -> Term:
        # A copy for each of many additions to one array would take quadratic time.
        numbers = parts[0].numbers if adds and parts[0].is_edit else np.array(parts[0].numbers)
        numbers.setflags(write=True)
        _run(change, [numbers, *args], {})
        numbers.setflags(write=False)
        term = Term(template, tuple(parts), numbers, is_edit=True, selections=parts[0].selections)
        self.terms.append(term)
        return term

    def _result(
        self,
        template: str,
        parts: list[Term],
        numbers: Any,
        rank: int = ATOM,
        selects: bool = False,
    ) -> Term:
        if not isinstance(numbers, np.ndarray | np.generic | list | tuple):
            raise TypeError(f"it turns an array into a Python {type(numbers).__name__}")
        is_known = all(part.is_constant for part in parts)
        if selects and not is_known:
            term = self.add(template, parts, numbers)
            term.selections |= {term}
            return term
        if isinstance(numbers, list | tuple):
            return self.add(template, parts, numbers)
        if is_known and self.is_uniform(numbers):
            return self.constant(numbers.flat[0], numbers.shape)
        if len(parts) == 1 and numbers.ndim and not parts[0].selections:
            x = parts[0].numbers
            if _is_same_view(numbers, x):  # as a reshape to the shape that it had
                return parts[0]
            if isinstance(x, np.ndarray) and _is_same_view(numbers, x.T):
                template = f"{{:{ATOM}}}.T"
        return self.add(template, parts, numbers, rank)


def _is_same_view(a: Numbers, b: Any) -> bool:
    if a.base is None or not isinstance(b, np.ndarray):
        return a is b
    return bool(a.__array_interface__ == b.__array_interface__)


def _is_float(x: Any) -> bool:
    return isinstance(x, Term) and not x.is_constant and x.numbers.dtype.kind == "f"


def _is_negated(x: Any) -> bool:
    return _is_float(x) and x.template == f"-{{:{POWER}}}"


def _short_numbers(args: Sequence[Any]) -> Sequence[Any]:
    """Beside an array of floats, np.float32(2.0) can be written as 2."""
    if not any(map(_is_float, args)):
        return args
    short = []
    for x in args:
        if isinstance(x, Term) and x.is_constant and not x.numbers.ndim:
            x = x.repeats
        if isinstance(x, np.floating):
            x = int(x) if x.is_integer() and abs(x) < 1e6 else float(str(x))
        short.append(x)
    return short


def _arguments(args: Sequence[Any], keywords: dict[str, Any], parts: list[Term]) -> str:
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


def _run(function: Callable[..., Any], args: Sequence[Any], keywords: dict[str, Any]) -> Any:
    return function(*map(_numbers, args), **{key: _numbers(x) for key, x in keywords.items()})


def _numbers(x: Any) -> Any:
    if isinstance(x, list | tuple):
        return type(x)(map(_numbers, x))
    return x.numbers if isinstance(x, Term) else x
