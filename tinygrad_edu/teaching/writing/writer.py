"""NumPy's functions as a person would write them: with no `* 1`, and no array of ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .sheet import Sheet
from .terms import COMPARISON, POWER, Term

NEUTRAL: dict[Any, int] = {np.add: 0, np.subtract: 0, np.multiply: 1, np.divide: 1, np.power: 1}
FILLED: dict[Any, int] = {np.zeros_like: 0, np.empty_like: 0, np.ones_like: 1}


class Writer(Sheet):
    """A Sheet that leaves out what would change nothing."""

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
        return self.call(function, _short_numbers(args), keywords)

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
        repeated = self.call(np.broadcast_to, [term, shape], {})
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
            return self.call(np.subtract, [a, b.parts[0]], {})
        if function is np.where and not any(isinstance(x, Term) and x.numbers.ndim for x in args):
            return self._choice(args)
        return self.call(function, args, {})

    def _choice(self, args: Sequence[Any]) -> Term:
        """For scalars Python's own `if` is plainer than np.where, and ten times as fast."""
        where = self.call(np.where, args, {})
        chosen, parts = where.numbers[()], []
        for x in args:
            parts.append(x if isinstance(x, Term) else self.constant(chosen.dtype.type(x)))
        condition, yes, no = parts
        if where.is_constant or not yes.numbers.dtype == no.numbers.dtype == chosen.dtype:
            return where
        template = f"{{:{COMPARISON}}} if {{:{COMPARISON}}} else {{}}"
        return self.add(template, [yes, condition, no], chosen, rank=0)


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
