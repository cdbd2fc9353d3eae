"""From the Tracers on a tape to the text of a Python module."""

import itertools
import keyword
import sys
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Collection
from typing import Any

from ..notation import unique
from .refusals import refuse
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
{order}    array = np.asarray(numbers)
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
# For a model that knows its columns by name. The code reads them by position.
ORDER = """\
    tables = {tables!r}
    rows = numbers.index if hasattr(numbers, "iloc") else getattr(numbers, "_fields", ())
    given = [str(column) for column in getattr(numbers, "columns", rows)]
    for columns in tables:
        if len(given) == len(columns) and set(given) & set(columns) and given not in tables:
            problem = f"Expected {{name}} with the columns {{columns}}, got {{given}}."
            raise ValueError(f"{{problem}} Put them in that order, as with table[columns].")
"""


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
    tables: list[list[str]],
) -> tuple[str, dict[str, Any]]:
    """The module, and the numbers of its parameters. It returns `value`, and `grads` by input.

    A Tracer gets a line if it has a label, is used twice or is long, and none if it is not used.
    """
    uses = _count_uses(forward + backward, [value, *grads, *grads.values()])
    taken, spare_labels = Counter(RESERVED), (f"t{i}" for i in itertools.count(1))
    names: dict[str, str] = {}
    unnamed: dict[str, str] = {}  # the code of each Tracer that has no line of its own

    lines, inputs = [], {}
    for x in forward:
        if uses[x.variable] and not x.code:  # the parameters have first choice of names
            name = names[x.variable] = identifier(x.label, taken)
            lines.append(f"{name} = {spell_check(name, name, x)}")
            inputs[name] = x.numbers.copy()
    for heading, steps in ("# Forward", forward), ("# Backward", backward):
        lines += ["", heading]
        for x in steps:
            if not (x.code and uses[x.variable]):
                continue
            code = VARIABLE.sub(lambda found: unnamed.get(found[0], found[0]), x.code)
            label = x.label + names.get(x.owner, "")  # such as "d_" + "z1"
            if label or uses[x.variable] > 1 or len(tidy(code, names)) > LONGEST:
                name = names[x.variable] = identifier(label or next(spare_labels), taken)
                line, *changes = f"{name} = {tidy(code, names)}".split("\n")
                lines += [f"{line:{LONGEST}}  # {x.shape}" if x.shape else line, *changes]
            else:
                unnamed[x.variable] = f"({code})"
    entries = [f'"{names[x]}": {names[g]}' for x, g in grads.items()]
    lines.append(f"return {names.get(value, value)}, {{{_listed(entries)}}}")
    body = textwrap.indent("\n".join(lines), "    ")
    order = ORDER.format(tables=tables) if tables else ""
    return MODULE.format(parameters=_listed(inputs), body=body, order=order), inputs


def _count_uses(steps: list[Tracer], results: list[str]) -> Counter[str]:
    """How often each variable is needed on the way to the results."""
    uses = Counter(VARIABLE.findall(" ".join(results)))
    for x in reversed(steps):
        if x.code.startswith("checked"):  # other steps may rely on its size alone
            uses[x.variable] += 2
        if uses[x.variable]:
            uses.update(VARIABLE.findall(x.code))
    if uses.keys() - {x.variable for x in steps}:  # f has kept a Tracer from an earlier call
        refuse("outside")
    return uses


def _listed(items: Collection[str]) -> str:
    """Items with commas between them, on several lines if there are many."""
    if len(", ".join(items)) <= 70:
        return ", ".join(items)
    return "\n" + "".join(f"    {item},\n" for item in items)
