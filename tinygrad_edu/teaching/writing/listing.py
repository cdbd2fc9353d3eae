"""From the Tracers on a tape to the text of a Python module."""

import itertools
import keyword
import sys
import textwrap
import unicodedata
from collections import Counter

from ..notation import unique
from .spelling import VARIABLE, spell_check, tidy
from .tracer import Tracer

RESERVED = "np", "checked", "__debug__", *keyword.kwlist
LONGEST = 48  # characters, past which a part of an expression gets a line of its own
MODULE = '''\
import numpy as np


def forward_and_backward({parameters}):
{body}


def checked(name, numbers, shape, dtype=np.float64):
    """The code above is right for the shapes that it was written for, so it takes no others."""
    array = np.asarray(numbers)
    if array.shape != shape:
        remedy = "For other shapes, call to_code with data that has them."
        raise ValueError(f"Expected {{name}} of shape {{shape}}, got {{array.shape}}. {{remedy}}")
    if array.dtype.type is not dtype:
        if issubclass(dtype, np.floating):
            array = array.astype(dtype, casting="same_kind")
        elif np.bool_ in (dtype, array.dtype.type):  # a mask and indices pick in different ways
            wanted, remedy = dtype.__name__, "Convert it with .astype()."
            raise TypeError(f"Expected {{name}} of {{wanted}}, got {{array.dtype}}. {{remedy}}")
    return array if shape else array[()]
'''


def identifier(label: str, taken: Counter[str]) -> str:
    """A name that Python takes and nothing else has. No other part of a label gets in."""
    stem = unicodedata.normalize("NFKC", label)  # as Python does to names
    if not stem.isidentifier():
        stem = "_".join("".join(c if f"_{c}".isidentifier() else " " for c in stem).split())
        stem = stem if stem.isidentifier() else unicodedata.normalize("NFKC", f"v{stem}")
    return sys.intern(unique(stem, taken))  # Python matches interned keywords far faster


def listing(
    forward: list[Tracer],
    backward: list[Tracer],
    value: str,
    grads: dict[str, str],
    taken: Counter[str],
) -> tuple[str, list[Tracer]]:
    """The module, and its parameters. It returns `value`, and the `grads` by their inputs.

    A Tracer gets a line if it has a label, is used twice or is long, and none if it is not used.
    """
    uses = Counter([value, *grads, *grads.values()])
    for x in reversed(forward + backward):
        if x.code.startswith("checked"):  # other steps may rely on its size alone
            uses[x.variable] += 2
        if uses[x.variable]:
            uses.update(VARIABLE.findall(x.code))
    parameters = [x for x in forward if uses[x.variable] and not x.code]
    names = {x.variable: x.label for x in parameters}
    spare_names = (unique(f"t{i}", taken) for i in itertools.count(1))
    unnamed: dict[str, str] = {}  # the code of each Tracer that has no line of its own

    def inlined(code: str) -> str:
        return VARIABLE.sub(lambda variable: unnamed.get(variable[0], variable[0]), code)

    lines = [f"{x.label} = {spell_check(x.label, x.label, x)}" for x in parameters]
    for heading, steps in ("# Forward", forward), ("# Backward", backward):
        lines += ["", heading]
        for x in steps:
            if not (x.code and uses[x.variable]):
                continue
            code, *changes = map(inlined, x.code.split("\n"))
            if x.label or uses[x.variable] > 1 or len(tidy(code, names)) > LONGEST:
                names[x.variable] = x.label or next(spare_names)
                line = f"{names[x.variable]} = {tidy(code, names)}"
                lines.append(f"{line:{LONGEST}}  # {x.shape}" if x.shape else line)
                lines += [tidy(change, names) for change in changes]
            else:
                unnamed[x.variable] = f"({code})"
    entries = [f'"{names[x]}": {names[g]}' for x, g in grads.items()]
    lines.append(f"return {names.get(value, value)}, {{{_listed(entries)}}}")
    body = textwrap.indent("\n".join(lines), "    ")
    return MODULE.format(parameters=_listed([x.label for x in parameters]), body=body), parameters


def _listed(items: list[str]) -> str:
    """Items with commas between them, on several lines if there are many."""
    if len(", ".join(items)) <= 70:
        return ", ".join(items)
    return "\n" + "".join(f"    {item},\n" for item in items)
