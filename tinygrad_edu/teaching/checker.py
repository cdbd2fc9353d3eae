"""check_engine: run the same programs on a student's engine and on Node, and compare."""

import re
import textwrap
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..engine import Node
from .stages import LEAVES, STAGES, TRAIN_XOR, Stage

NOT_A_NODE = "an operation does not return a new node, or a node lacks data or grad."
NOT_A_NUMBER = "data and grad hold plain numbers. Compute them from x.data, and not from x."
WRONG_RESULT = "an operation computes the wrong result, or changes the data of its inputs."
NOTHING_ARRIVED = (
    "no gradient arrived. backward() must start from L.grad = 1 and reach every input of every "
    "node, so each result has to remember its inputs. Or the 1 is cleared again, or the nodes "
    "go in the wrong order, leaves first, and each passes on a gradient that is still 0."
)


@dataclass(frozen=True, repr=False)
class Report:
    """The names of the stages `passed`, the one that `failed` or None, and the `finding` there."""

    passed: list[str]
    failed: str | None = None
    finding: str = ""

    def __bool__(self) -> bool:
        return self.failed is None

    def __repr__(self) -> str:
        lines = [f"passed {i:2}. {name}" for i, name in enumerate(self.passed, 1)]
        if self.failed is None:
            lines.append(f"\nAll {len(STAGES)} stages pass. This engine trains XOR.")
        else:
            lines.append(f"FAILED {len(self.passed) + 1:2}. {self.failed}")
            lines.append(f"\n{self.finding}\n\n{len(self.passed)} of {len(STAGES)} stages pass.")
        return "\n".join(lines)


def check_engine(cls: type) -> Report:
    """Test an autograd engine of your own, stage by stage, up to the first that fails.

    `cls(data)` makes a node from a float or a NumPy array. The stages come to need `data`,
    `grad`, `backward()`, `+ * ** @`, `tanh()` and `sum()`. Print the report to read it.

    >>> check_engine(Node).passed[:3]
    ['forward', 'one op back', 'a chain']
    """
    if not isinstance(cls, type):
        raise TypeError(
            f"Expected a class, got a {type(cls).__name__} object. "
            "Pass the class itself, as in check_engine(MyValue)."
        )
    passed: list[str] = []
    for stage in STAGES:
        for program in stage.programs:
            finding = examine(cls, stage, program)
            if finding:
                return Report(passed, stage.name, f"{listing(cls, program)}\n\n{finding}")
        passed.append(stage.name)
    return Report(passed)


def leaves_of(program: str) -> list[str]:
    return [name for name in LEAVES if name in re.findall(r"\w+", program)]


def run(cls: type, program: str) -> dict[str, Any]:
    """The variables that a program leaves behind, when its leaves are made by `cls`."""
    variables: dict[str, Any] = {"np": np}
    for name in leaves_of(program):
        data = LEAVES[name]
        variables[name] = cls(np.array(data) if isinstance(data, list) else data)
    exec(program, variables)
    return variables


@np.errstate(all="ignore")  # a nan is reported as a wrong number
def examine(cls: type, stage: Stage, program: str) -> str | None:
    """What `cls` gets wrong in this program, if anything."""
    expected = run(Node, program)
    try:
        return compare(expected, run(cls, program), program, stage.programs[program])
    except (Exception, SystemExit) as error:
        return f"{describe(error)}\n\n" + textwrap.fill(f"This stage needs {stage.needs}", 88)


def compare(expected: dict[str, Any], got: dict[str, Any], program: str, bug: str) -> str | None:
    # Engines differ in what they leave in the grad of a computed node, so only leaves count.
    fields = [(name, "data") for name in ["L", *leaves_of(program)]]
    if "backward" in program:
        fields += [(name, "grad") for name in leaves_of(program)]
    for name, field in fields:
        if not (hasattr(got[name], "data") and hasattr(got[name], "grad")):
            return mismatch(name, "a node with data and grad", kind_of(got[name]), NOT_A_NODE)
        right, theirs = getattr(expected[name], field), getattr(got[name], field)
        if theirs is None and field == "grad":
            return mismatch(f"{name}.grad", show(right), "None", NOTHING_ARRIVED)
        if not isinstance(theirs, (int, float, list, np.number, np.ndarray)):
            return mismatch(f"{name}.{field}", show(right), kind_of(theirs), NOT_A_NUMBER)
        if np.shape(theirs) == np.shape(right) and np.allclose(theirs, right, atol=1e-4):
            continue
        if field == "data" and program != TRAIN_XOR:  # in training, gradients change the data
            bug = WRONG_RESULT
        elif not np.any(theirs):
            bug = NOTHING_ARRIVED
        return mismatch(f"{name}.{field}", show(right), show(theirs), bug)
    return None


def mismatch(what: str, expected: str, got: str, bug: str) -> str:
    likely = textwrap.fill(f"Likely bug: {bug}", 88)
    return f"{what} is wrong.\n    expected  {expected}\n    received  {got}\n\n{likely}"


def kind_of(thing: Any) -> str:
    return "None" if thing is None else f"an object of type {type(thing).__name__}"


def show(numbers: Any) -> str:
    array = np.array(numbers, float).round(6)
    return f"{array.tolist()}, of shape {array.shape}" if array.ndim else str(array)


def describe(error: BaseException) -> str:
    """The exception, and the last line of the student's own code on the way to it."""
    text = "That raised " + "".join(traceback.format_exception_only(error)).strip()
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if frame.filename in (__file__, "<string>"):  # our code, or the program
            break
        if not Path(frame.filename).is_relative_to(Path(np.__file__).parent):
            place = f"{Path(frame.filename).name}, line {frame.lineno}, in {frame.name}"
            return f"{text}\nat {place}:\n    {frame.line}"
    return text


def listing(cls: type, program: str) -> str:
    """The program with the lines that make its leaves, for the student to paste and debug."""
    lines = []
    for name in leaves_of(program):
        data = LEAVES[name]
        written = f"np.array({data})" if isinstance(data, list) else data
        lines.append(f"{name} = {cls.__name__}({written})")
    return textwrap.indent("\n".join([*lines, program]), "    ")
