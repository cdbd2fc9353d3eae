"""From the terms of both passes to the text of a Python module."""

import itertools
import keyword
import sys
import textwrap
import unicodedata
from collections import Counter

import numpy as np

from .passes import Passes
from .terms import ATOM, Term, Text, literal

LONGEST = 48  # characters, past which a part of an expression gets a line of its own
MODULE = '''\
import numpy as np


def forward_and_backward({parameters}):
{body}


def checked(name, numbers, shape, dtype=np.float64):
    """The code above is right for the shapes that it was written for, so it takes no others."""
    array = np.asarray(numbers)
    if array.shape != shape:
        remedy = "For other shapes, call to_code on a graph that has them."
        raise ValueError(f"Expected {{name}} of shape {{shape}}, got {{array.shape}}. {{remedy}}")
    if array.dtype.type is not dtype:
        array = array.astype(dtype, casting="same_kind")
    return array if shape else array[()]
'''


class Listing:
    """A term gets a line if it has a name, is used twice or is long, and none if it is not used."""

    def __init__(self, passes: Passes) -> None:
        self._passes = passes
        self._uses = Counter([passes.value, *passes.gradients.values(), *passes.relied_on])
        for term in reversed(passes.terms):
            if term in self._uses:
                self._uses.update(term.parts)
        self._taken = Counter(["np", "checked", "__debug__", *keyword.kwlist])
        self._spare_names = (f"t{i}" for i in itertools.count(1))

        used = [x for x in passes.parameters if x in self._uses or x in passes.gradients]
        self.parameters = {self._identifier(x.name): x for x in used}
        self._names = {x: name for name, x in self.parameters.items()}
        self._texts = {x: Text(name) for name, x in self.parameters.items()}
        self._gradient_names = self._name_terms()

    def source(self) -> str:
        terms, turn = self._passes.terms, self._passes.turn
        lines = [f"{name} = {_check(name, name, x)}" for name, x in self.parameters.items()]
        lines += ["", "# Forward", *self._lines(terms[:turn])]
        lines += ["", "# Backward", *self._lines(terms[turn:]), *self._ending()]
        body = textwrap.indent("\n".join(lines), "    ")
        return MODULE.format(parameters=_listed(list(self.parameters)), body=body)

    def _identifier(self, label: str) -> str:
        """A name that Python takes and nothing else has. No other part of a label gets in."""
        label = unicodedata.normalize("NFKC", label)  # as Python does to names
        words = "".join(c if f"_{c}".isidentifier() else " " for c in label).split()
        stem = "_".join(words)
        name = stem = stem if stem.isidentifier() else unicodedata.normalize("NFKC", f"v{stem}")
        while name in self._taken:
            self._taken[stem] += 1
            name = f"{stem}_{self._taken[stem]}"
        self._taken[name] = 1
        return sys.intern(name)  # Python matches such keywords far faster

    def _name_terms(self) -> dict[Term, str]:
        """Name the nodes, and the gradients after them. Returns those of the parameters."""
        names, passes = self._names, self._passes
        names |= {x: self._identifier(x.name) for x in passes.terms if x.name and x in self._uses}
        learning = [x for x in self.parameters.values() if x in passes.gradients]
        gradient_names = {x: self._identifier(f"d_{names[x]}") for x in learning}
        for x, gradient in passes.inner_gradients:
            if gradient in self._uses and gradient not in names and not gradient.is_constant:
                names[gradient] = self._identifier(f"d_{names.get(x, x.name)}")
        for x in learning:
            if _is_new(passes.gradients[x]) and not passes.gradients[x].is_constant:
                names.setdefault(passes.gradients[x], gradient_names[x])
        for term in reversed(passes.terms):  # several changes to one array keep its name
            if term.is_edit and term in self._uses:
                before = term.parts[0]
                names[term] = names.get(term) or self._identifier(next(self._spare_names))
                if before.is_edit and self._uses[before] == 1:
                    names[before] = names[term]
        return gradient_names

    def _lines(self, terms: list[Term]) -> list[str]:
        lines = []
        for term in filter(self._uses.__contains__, terms):
            parts = [self._texts[part] for part in term.parts]
            is_checked = term in self._passes.relied_on
            if term.is_edit:
                name, before = self._names[term], term.parts[0]
                if parts[0].words != name:
                    is_own = before not in self._names and _is_new(before) and before.numbers.ndim
                    start = parts[0].words if is_own else f"np.array({parts[0]})"
                    lines.append(_assignment(name, start, term))
                lines.append(term.template.format(name, *parts[1:]))
                self._texts[term] = Text(name)
                continue
            words = term.template.format(*parts)
            is_shared = self._uses[term] > 1 and not term.is_constant
            if term in self._names or is_shared or is_checked or len(words) > LONGEST:
                name = self._names.get(term) or self._identifier(next(self._spare_names))
                self._names[term], self._texts[term] = name, Text(name)
                lines.append(_assignment(name, words, term))
            else:
                self._texts[term] = Text(words, term.rank)
            if is_checked:
                lines.append(self._selection_check(term))
        return lines

    def _selection_check(self, term: Term) -> str:
        """x[mask] has another shape if the mask picks more, or if a class number picks none."""
        name, picker = self._names[term], term.parts[-1]
        while picker.parts:
            picker = picker.parts[0]
        if isinstance(term.numbers, list | tuple):  # as from np.nonzero
            name, term = f"{name}[0]", Term("", (), term.numbers[0])
        return _check(f"the selection by {self._names.get(picker, name)}", name, term)

    def _ending(self) -> list[str]:
        """Each gradient is an array of its own, or an update in place could change another."""
        lines, returned = [], {self._passes.value}
        for x, name in self._gradient_names.items():
            gradient = self._passes.gradients[x]
            text = self._texts[gradient]
            is_own = _is_new(gradient) and (gradient not in returned or gradient not in self._names)
            if text.words != name:
                needs_copy = gradient.numbers.ndim and not is_own
                words = f"{text:{ATOM}}.copy()" if needs_copy else text.words
                lines.append(_assignment(name, words, gradient))
            returned.add(gradient)
        entries = [f'"{self._names[x]}": {name}' for x, name in self._gradient_names.items()]
        return [*lines, f"return {self._texts[self._passes.value]}, {{{_listed(entries)}}}"]


def _is_new(term: Term) -> bool:
    """Whether a term makes numbers of its own, and is no parameter and no view."""
    return bool(term.template) and term.numbers.base is None


def _assignment(name: str, words: str, term: Term) -> str:
    line, shape = f"{name} = {words}", getattr(term.numbers, "shape", ())
    return f"{line:{LONGEST}}  # {shape}" if shape else line


def _check(title: str, name: str, term: Term) -> str:
    dtype = "" if term.numbers.dtype == np.float64 else f", {literal(term.numbers.dtype)}"
    return f'checked("{title}", {name}, {term.numbers.shape}{dtype})'


def _listed(items: list[str]) -> str:
    """Items with commas between them, on several lines if there are many."""
    if sum(len(item) + 2 for item in items) <= 72:
        return ", ".join(items)
    return "".join(["\n", *(f"    {item},\n" for item in items)])
