"""A Sheet writes down what is done to arrays, in order, and each thing only once."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...ops import Numbers
from .terms import ATOM, SUM, Term, literal, spell, spell_arguments, spell_call, spell_key

# The shape of what these return depends on the numbers, as that of x[mask] does.
SELECTING = (
    "nonzero", "flatnonzero", "argwhere", "unique", "compress", "extract", "repeat", "bincount",
    "delete", "trim_zeros", "setdiff1d", "setxor1d", "intersect1d", "union1d", "roots",
)  # fmt: skip


class Sheet:
    """Its methods take terms and plain settings, do the real thing, and return it as a term."""

    def __init__(self) -> None:
        self.terms: list[Term] = []
        self.parameters: list[Term] = []
        self.hidden: dict[Any, Term] = {}  # the parameters for arrays that the current op holds
        self.relied_on: set[Term] = set()  # selections whose shape has gone into the code
        self._known: dict[Any, Term] = {}

    def parameter(self, name: str, numbers: Numbers) -> Term:
        self.parameters.append(Term("", (), _read_only(np.array(numbers)[()]), name=name))
        return self.parameters[-1]

    def constant(self, number: Any, shape: tuple[int, ...] = ()) -> Term:
        """One NumPy number, repeated to fill a shape."""
        dtype = "" if number.dtype == np.float64 else f", {literal(number.dtype)}"
        if not shape:
            template = f"{literal(number.dtype)}({literal(number.item())})"
        elif number in (0, 1):
            template = f"np.{'ones' if number else 'zeros'}({shape}{dtype})"
        else:
            template = f"np.full({shape}, {literal(number.item())}{dtype})"
        term = self.add(template, [], np.full(shape, number) if shape else number)
        term.repeats = number
        return term

    def outside(self, numbers: Numbers) -> Term:
        """Numbers that an op did not get as an argument, but holds or made by itself."""
        array = np.asarray(numbers)
        if _is_uniform(array):
            return self.constant(array.flat[0], array.shape)
        key = array.shape, array.dtype, array.tobytes()
        if key not in self.hidden:
            self.hidden[key] = self.parameter("constant", array)
        return self.hidden[key]

    def add(self, template: str, parts: list[Term], numbers: Numbers, rank: int = ATOM) -> Term:
        """A new term, or the old one if the same has been written before."""
        key = template, *parts
        if key not in self._known:
            term = self._known[key] = Term(template, tuple(parts), _read_only(numbers), rank)
            for part in parts:
                if part.selections and not isinstance(numbers, np.generic):
                    term.selections |= part.selections - self.relied_on
            self.terms.append(term)
        return self._known[key]

    def shape(self, term: Term) -> tuple[int, ...]:
        """A term's shape, for use in the code, which must then check that it still holds."""
        self.relied_on |= term.selections
        shape: tuple[int, ...] = term.numbers.shape
        return shape

    def call(self, function: Any, args: Sequence[Any], keywords: dict[str, Any]) -> Term:
        parts: list[Term] = []
        template, rank = spell_call(function, args, keywords, parts)
        selects = function.__name__.startswith(SELECTING) or (function is np.where and not args[1:])
        return self._result(template, parts, _run(function, args, keywords), selects, rank)

    def method(self, name: str, x: Term, args: Sequence[Any], keywords: dict[str, Any]) -> Term:
        parts = [x]
        arguments = spell_arguments(args, keywords, parts)
        if arguments == "None" and name in ("sum", "mean", "max", "min"):
            arguments = ""
        template = f"{{:{ATOM}}}.{name}({arguments})"
        numbers = _run(getattr(x.numbers, name), args, keywords)
        return self._result(template, parts, numbers, name in SELECTING)

    def attribute(self, name: str, x: Term) -> Term:
        return self._result(f"{{:{ATOM}}}.{name}", [x], getattr(x.numbers, name), selects=False)

    def index(self, x: Term, key: Any) -> Term:
        parts = [x]
        template = f"{{:{ATOM}}}[{spell_key(key, parts)}]"
        selects = any(part.numbers.dtype == bool for part in parts[1:])
        return self._result(template, parts, x.numbers[_numbers(key)], selects)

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
        place = spell(key, parts) if isinstance(key, Term) else f"np.s_[{spell_key(key, parts)}]"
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
        self, template: str, parts: list[Term], numbers: Any, selects: bool, rank: int = ATOM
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
        if is_known and _is_uniform(numbers):
            return self.constant(numbers.flat[0], numbers.shape)
        if len(parts) == 1 and numbers.ndim and not parts[0].selections:
            x = parts[0].numbers
            if _is_same_view(numbers, x):  # as a reshape to the shape that it had
                return parts[0]
            if isinstance(x, np.ndarray) and _is_same_view(numbers, x.T):
                template = f"{{:{ATOM}}}.T"
        return self.add(template, parts, numbers, rank)


def _is_uniform(numbers: Numbers) -> bool:
    return bool(numbers.size and (numbers == numbers.flat[0]).all())


def _is_same_view(a: Numbers, b: Any) -> bool:
    if a.base is None or not isinstance(b, np.ndarray):
        return a is b
    return bool(a.__array_interface__ == b.__array_interface__)


def _read_only(numbers: Numbers) -> Numbers:
    if isinstance(numbers, np.ndarray):
        numbers.setflags(write=False)  # so no function can change them and leave no trace
    return numbers


def _run(function: Callable[..., Any], args: Sequence[Any], keywords: dict[str, Any]) -> Any:
    return function(*map(_numbers, args), **{key: _numbers(x) for key, x in keywords.items()})


def _numbers(x: Any) -> Any:
    if isinstance(x, list | tuple):
        return type(x)(map(_numbers, x))
    return x.numbers if isinstance(x, Term) else x
