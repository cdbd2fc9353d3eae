"""check_engine: run the same programs on a student's engine and on Node, and compare."""

import io
import linecache
import re
import traceback
from bdb import BdbQuit
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from textwrap import fill, indent
from time import process_time
from typing import Any

import numpy as np

from ..engine import Node
from ..value import ArrayLike
from .clock import Clock, OutOfTime
from .stages import LEAVES, STAGES, TANH_AND_POWERS_OF_ARRAYS, TRAIN_XOR, Stage

Fault = tuple[str, str]  # what went wrong, and a hint, which may be empty

SECONDS = 18  # for all stages together
SECONDS_OF_REPEATS = 0.1  # for each program. A slow engine is repeated less often, and not failed.
SPARE_SIZES = [*range(200)] * 2  # in bytes
TOLERANCE = 1e-4  # wide enough for an engine that computes in float32
NUMBERS = int, float, list, np.number, np.ndarray

# The folders of this package, of all installed packages and of Python's own: not a student's code.
LIBRARIES = {Path(file).parents[1] for file in (__file__, np.__file__, re.__file__)}

NOT_A_NODE = "an operation does not return a new node, or a node lacks data or grad."
NOT_A_NUMBER = (
    "data and grad hold plain numbers. Compute them from x.data, and not from x, and store what "
    "a function returns, not the function."
)
INPUTS_ARE_NODES = (
    "Likely bug: a .data too many. The inputs are the nodes themselves, self and other. A number "
    "does not remember where it came from, so no gradient could go back through it."
)
WRONG_RESULT = (
    "an operation computes the wrong result, or something changes the data of a node after it "
    "was made. Neither an operation nor backward() may do that, and the constructor must keep "
    "the shape of its data."
)
NOTHING_ARRIVED = (
    "no gradient arrived. backward() must start from L.grad = 1 and reach every input of every "
    "node, so each result has to remember its inputs, and a rule for each. Or a share is computed "
    "from a grad that is still 0: it is the wrong node's, or the nodes go in the wrong order."
)
LEAVES_ARE_CONSTANTS = (
    "Likely bug: your leaves start with requires_grad=False. The check makes each from its data "
    "alone, and expects a gradient there. Make True the default."
)
NO_LEAF = (
    "Likely bug: in the constructor, as a leaf could not be made. The class must take a float as "
    "its only argument, and from stage 10 a NumPy array too."
)
BY_CHANCE = (
    "Likely bug: something is left to chance, as that program is right on some runs and wrong on "
    "others. A set has no fixed order, and id() does not tell which node is older. Each node must "
    "take its turn after every node that used it. Each rule must stay paired with its input, and "
    "be stored in the result, not in self. And backward() must remember no earlier call."
)
ENDLESS = (
    "Likely bug: an endless loop, a very slow one, or an input() that waited. Each round of a loop "
    "must bring its end nearer."
)


@dataclass
class Report:
    """The names of all stages that `passed`, the first that `failed`, and the `finding` there."""

    passed: list[str]
    failed: str | None = None
    finding: str = ""

    def __bool__(self) -> bool:
        return not self.failed

    def __repr__(self) -> str:
        text = ""
        for number, stage in enumerate(STAGES, 1):
            verdict = "passed" if stage.name in self.passed else "FAILED"
            text += f"{verdict} {number:2}. {stage.name}\n"
        if self.failed:
            text += (
                f'\nStart with "{self.failed}", the first stage that fails:\n\n{self.finding}\n\n'
                f"{len(self.passed)} of {len(STAGES)} stages pass."
            )
        else:
            text += f"\nAll {len(STAGES)} stages pass. This engine trains XOR."
        # It quotes the student's code, which may have symbols that Windows cannot print.
        return text.encode("cp1252", "backslashreplace").decode("cp1252")


def check_engine(cls: type) -> Report:
    """Test an autograd engine of your own on every stage, and explain the first that fails.

    `cls(data)` makes a node from a float or a NumPy array. The stages come to need `data`,
    `grad`, `backward()`, `+ * ** @`, `tanh()` and `sum()`. An endless loop fails its stage,
    except under a debugger. Print the report to read it.

    >>> check_engine(Node).passed[:3]
    ['forward', 'one op back', 'a chain']
    """
    if not isinstance(cls, type):
        raise TypeError(
            f"Expected a class, got a {type(cls).__name__} object. "
            "Pass the class itself, as in check_engine(MyValue)."
        )
    report, clock = Report([]), Clock()
    end = clock.now() + SECONDS
    for number, stage in enumerate(STAGES, 1):
        later_stages = len(STAGES) - number  # each is left a second, whatever happens in this one
        deadline = min(clock.now() + stage.seconds, end - later_stages)
        # The student's own print()s show up to the first failure. More would bury them.
        with muted() if report.failed else nullcontext():
            finding = examine(cls, stage, clock, deadline, report.passed)
        if not finding:
            report.passed.append(stage.name)
        elif not report.failed:
            report.failed, report.finding = stage.name, finding
    return report


@contextmanager
def muted() -> Iterator[None]:
    """No print() shows. So no debugger and no input() may wait, as nobody would see a prompt."""
    from unittest.mock import patch  # here, as it is slow to import

    with (
        redirect_stdout(io.StringIO()),
        patch("pdb.Pdb.set_trace"),  # what breakpoint() and set_trace() come to, however imported
        patch("builtins.input", return_value=""),  # as if Enter were pressed
        patch("sys.stdin", io.StringIO()),
    ):
        yield


@np.errstate(all="ignore")  # a nan is reported as a wrong number
def examine(cls: type, stage: Stage, clock: Clock, deadline: float, passed: list[str]) -> str:
    """The first of the stage's programs that `cls` gets wrong, and how. Empty if it passes."""
    for lines, bug in stage.programs.items():
        if lines == TANH_AND_POWERS_OF_ARRAYS and "tanh and powers" not in passed:
            continue
        program = lines + stage.ending
        try:
            fault = clock.run_until(deadline, partial(try_often, cls, stage, program, bug))
        except OutOfTime as error:
            fault = f"That was still running when its time was up{place(error)}", ENDLESS
        if fault:
            what, hint = fault
            listing = indent(with_leaves(program, cls.__name__), "    ")
            return f"{listing}\n\n{what}\n\n{fill(hint, 88)}".rstrip()
    return ""


def try_often(cls: type, stage: Stage, program: str, bug: str) -> Fault | None:
    """Run a program many times, so that an engine that is right only by chance never passes."""
    # Running the program fills `expected` with its variables.
    expected, source = {"np": np, "Engine": Node}, with_leaves(program, "Engine")
    exec(source, expected)

    def try_once() -> Fault | None:
        shuffle_memory(kept, rng)
        got = {"np": np, "Engine": cls}
        try:
            exec(source, got)
            fault = compare(expected, got, program, bug)
            if stage.name == "forward" and has_lost_its_inputs(got["L"], program):
                fault = "L.inputs holds a plain number.", INPUTS_ARE_NODES
        except BdbQuit:  # the student has typed quit at a breakpoint
            raise
        except (Exception, SystemExit) as error:
            has_leaves = all(name in got for name in leaves_of(program))
            hint = hint_for(error, stage) if has_leaves else NO_LEAF
            fault = f"That raised {type(error).__name__}: {error}{place(error)}", hint
        if fault and "backward" in program and not getattr(got.get("a"), "requires_grad", True):
            return fault[0], LEAVES_ARE_CONSTANTS
        return fault

    kept: list[bytes] = []
    rng = np.random.default_rng(0)
    outcomes = {try_once()}
    with muted():
        enough = process_time() + SECONDS_OF_REPEATS
        outcomes |= {try_once() for _ in range(stage.repeats) if process_time() < enough}
    fault = min(filter(None, outcomes), default=None)  # not the first, which is up to chance
    if fault and None in outcomes:
        return fault[0], BY_CHANCE
    return fault


def has_lost_its_inputs(result: object, program: str) -> bool:
    """Whether a node has numbers as its `inputs`, and no other way back to its leaves.

    An engine of another design may keep numbers under that name. Its gradients show that.
    """
    inputs = getattr(result, "inputs", None)
    if isinstance(inputs, (tuple, list)) and any(isinstance(x, NUMBERS) for x in inputs):
        return bool(try_often(type(result), STAGES[1], f"{program}\nL.backward()", ""))
    return False


def hint_for(error: BaseException, stage: Stage) -> str:
    """What the stage needs, if the error shows that this is lacking. Else no hint.

    A slip in the code of a later stage, such as in the order of the nodes, breaks early ones too.
    """
    # An error at no line of the student's comes from a method that their class does not have.
    if not place(error) or re.search(f"NotImplementedError|{stage.signs}", repr(error)):
        return f"This stage needs {stage.needs}"
    return ""


def shuffle_memory(kept: list[bytes], rng: np.random.Generator) -> None:
    """Give the next nodes random addresses, which decide their id() and their order in a set.

    Python puts a new object where it has last freed one of that size. So this makes spare
    objects of all the sizes that a node may have, and frees half of them in a random order.
    The other half is kept, or the nodes could land in the same few gaps on every run.
    """
    spares = [bytes(size) for size in SPARE_SIZES]
    rng.shuffle(spares)
    kept += spares[::2]


@cache
def leaves_of(program: str) -> list[str]:
    return [name for name in LEAVES if re.search(rf"\b{name}\b", program)]


def with_leaves(program: str, engine: str) -> str:
    """The program after the lines that make its leaves, as the student can paste it."""
    return "".join(f"{name} = {engine}({LEAVES[name]})\n" for name in leaves_of(program)) + program


def compare(expected: dict[str, Any], got: dict[str, Any], program: str, bug: str) -> Fault | None:
    """The first number that differs, if one does."""
    # Engines differ in what they leave in the grad of a computed node, so only leaves count.
    fields = [(name, "data") for name in ["L", *leaves_of(program)]]
    if "backward" in program:
        fields += [(name, "grad") for name in leaves_of(program)]
    for name, field in fields:
        if not hasattr(got[name], "grad"):
            return f"{name} is of type {type(got[name]).__name__}.", f"Likely bug: {NOT_A_NODE}"
        right, theirs = getattr(expected[name], field), getattr(got[name], field)
        if not isinstance(theirs, NUMBERS):
            bug = NOTHING_ARRIVED if theirs is None else NOT_A_NUMBER
            return f"{name}.{field} is of type {type(theirs).__name__}.", f"Likely bug: {bug}"
        if np.shape(theirs) == np.shape(right) and np.allclose(theirs, right, atol=TOLERANCE):
            continue
        if field == "data" and program != TRAIN_XOR:  # in training, gradients change the data
            bug = WRONG_RESULT
        elif not np.any(theirs):
            bug = NOTHING_ARRIVED
        return (
            f"{name}.{field} is wrong.\n    expected  {show(right)}\n    received  {show(theirs)}",
            f"Likely bug: {bug}",
        )
    return None


def show(numbers: ArrayLike) -> str:
    array = np.array(numbers, float).round(6)
    return f"{array.tolist()}, of shape {array.shape}" if array.ndim else str(array)


def place(error: BaseException) -> str:
    """The student's own lines on the way to an exception, each once, even in a recursion."""
    text = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        code = frame.f_code
        file = Path(code.co_filename)
        if file.name == "<string>" or LIBRARIES.intersection(file.parents):  # <string> is exec's
            continue
        # A loop may be stopped as it jumps back, which belongs to no line. Take the one before.
        line = line or max(n or 0 for start, _, n in code.co_lines() if start <= frame.f_lasti)
        source = linecache.getline(code.co_filename, line).strip()
        entry = f"\nat {file.name}, line {line}, in {code.co_name}:\n    {source}"
        if entry not in text:
            text += entry
    return text
