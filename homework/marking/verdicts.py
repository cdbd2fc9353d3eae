"""The marks for one file. Where a lost mark may not be the student's doing, there are none."""

import sys
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from check_network import check_network

from tinygrad_edu import check_engine
from tinygrad_edu.engine import Node
from tinygrad_edu.teaching.checker import muted

from .running import Run, run_file
from .source import source_of

CLASSES = "Neuron", "Layer", "MLP", "SGD"
ON_NODE = "It ran on the package's Node."


class Result(NamedTuple):
    passed: list[str] | None  # the stages or checks that passed, or None if it was not marked
    problem: str


def withheld(result: Result, reason: str = "") -> Result:
    """No marks. But the teacher learns what they would have been."""
    return Result(None, f"As it is, it passes {len(result.passed)}. {reason} {result.problem}")


def without_class(run: Run, name: str) -> Result:
    if run.is_broken and not run.is_doubtful:
        return Result([], run.problem)
    return Result(None, f"Running it makes no class named {name}. {run.problem}")


def verdict(run: Run, passed: list[str], failed: str | None, fault: str) -> Result:
    if not failed:
        return Result(passed, run.problem)
    result = Result(passed, f'{run.problem} It first fails "{failed}": {fault}')
    # A method may import a module that the student has, and this computer has not.
    if run.is_doubtful or fault.startswith("That raised ModuleNotFoundError"):
        return withheld(result)
    return result


def has_class(module: ModuleType, name: str) -> bool:
    return isinstance(getattr(module, name, None), type)


# Part 1.


def mark_engine(file: Path, seconds: float) -> Result:
    run = run_file(file, "handed_in", seconds / 2)  # the other half is for the check
    if not has_class(run.module, "MyValue"):
        return without_class(run, "MyValue")
    with muted():
        report = check_engine(run.module.MyValue)
    fault = "" if report else report.finding.split("\n\n")[1]  # it follows the program
    return verdict(run, report.passed, report.failed, fault)


# Part 2.


def mark_network(file: Path, own_engine: Path | None, seconds: float) -> Result:
    """Mark it on the student's own engine if there is one, and else on the package's Node."""
    if not own_engine:
        return mark_on_node(file, seconds / 2)

    engine = run_file(own_engine, "my_engine", seconds / 4)
    if has_class(engine.module, "MyValue"):
        result = mark_on(engine.module.MyValue, file, seconds / 4)
    else:
        result = Result(None, f"my_engine.py makes no class named MyValue. {engine.problem}")
    if result.passed is not None:
        return result

    # A network cannot be judged on a broken engine, unless it passes nothing on a right one.
    on_node = mark_on_node(file, seconds / 4)
    if on_node.passed == []:
        return Result([], f"{result.problem} {on_node.problem}")
    if on_node.passed:
        remedy = f"Without my_engine.py it passes {len(on_node.passed)}, on the package's Node."
        return Result(None, f"{remedy} {result.problem}")
    return result


def mark_on_node(file: Path, seconds: float) -> Result:
    stand_in = sys.modules["my_engine"] = ModuleType("my_engine")
    # Unlike Node itself, a subclass takes new fields, such as a label.
    stand_in.MyValue = type("MyValue", (Node,), {})
    return mark_on(stand_in.MyValue, file, seconds, is_stand_in=True)


def mark_on(offered: type, file: Path, seconds: float, is_stand_in: bool = False) -> Result:
    """Mark a network for which `from my_engine import MyValue` gives the engine `offered`."""
    run = run_file(file, "handed_in", seconds)
    for name in CLASSES:
        if not has_class(run.module, name):
            return without_class(run, name)
    engine = engine_of(run.module, offered)
    with muted():
        report = check_network(engine, *(getattr(run.module, name) for name in CLASSES))
    if not report.engine_is_ready:
        return Result(None, f'Its engine fails "{report.failed}", which a network needs.')

    result = verdict(run, report.passed, report.failed, report.finding.split("\n\n")[0])
    if engine is not offered:
        remark = f"It ran on the {engine.__name__} that this file defines or imports."
        return Result(result.passed, f"{remark} {result.problem}")
    if not is_stand_in:
        return result
    result = Result(result.passed, f"{ON_NODE} {result.problem}")
    if result.passed is not None and misses_own_engine(report.error, file):
        return withheld(result, "It uses something that the student's engine may have.")
    return result


def engine_of(module: ModuleType, offered: type) -> type:
    """The class that the file makes its nodes with. It may define one, or import another."""
    if has_class(module, "MyValue"):
        return module.MyValue
    module.MyValue = offered  # in case its import has failed
    classes = [x for x in vars(module).values() if isinstance(x, type)]
    return next(cls for cls in classes if cls is offered or hasattr(cls, "backward"))


def misses_own_engine(error: BaseException | None, file: Path) -> bool:
    """Whether the error asks for more than Node has, as `z.relu()` or `MyValue(0, label="b")`."""
    if isinstance(error, AttributeError):
        stand_in = sys.modules["my_engine"]
        return isinstance(error.obj, Node) or error.obj is stand_in or error.obj is stand_in.MyValue
    if isinstance(error, NameError):
        return "from my_engine import *" in source_of(file)
    return isinstance(error, TypeError) and "Node.__init__()" in str(error)
