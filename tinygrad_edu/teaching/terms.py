"""Terms: pieces of NumPy code, each with the numbers that it gave. A Sheet keeps each one once."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..ops import Numbers

# How tightly Python's operators bind, from the loosest. `a if c else b` is 0.
COMPARISON, SUM, PRODUCT, SIGN, POWER, ATOM = range(1, 7)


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


class Sheet:
    """All that has been written down, in order."""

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
        if self.is_uniform(array):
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

    @staticmethod
    def is_uniform(numbers: Numbers) -> bool:
        return bool(numbers.size and (numbers == numbers.flat[0]).all())


def _read_only(numbers: Numbers) -> Numbers:
    if isinstance(numbers, np.ndarray):
        numbers.setflags(write=False)  # so no function can change them and leave no trace
    return numbers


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
