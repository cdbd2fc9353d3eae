"""Run a student's file as a notebook would: an error does not stop what stands below it."""

import __future__

import ast
import builtins
import linecache
import os
import pdb
import sys
import traceback
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import NamedTuple
from unittest.mock import MagicMock

from tinygrad_edu.teaching.clock import Clock, OutOfTime

from .source import UNREADABLE, is_from_a_notebook, is_plain_text, source_of, statements_of

# The student's computer may have had the module, the file, the typed answer or the time.
MAY_WORK_ELSEWHERE = ImportError, OSError, EOFError, OutOfTime
# Python 3.14 lets a method's annotations name its own class. With this flag, every Python does.
LAZY_ANNOTATIONS = __future__.annotations.compiler_flag


class Run(NamedTuple):
    module: ModuleType  # with all that the file has defined
    problem: str = ""  # what went wrong, if anything did
    is_doubtful: bool = False  # that may have harmed the classes, through no fault of the student
    is_broken: bool = False  # it does not parse, or a class statement has failed


def run_line_magic(name: str, line: str) -> None:
    if name == "run":
        raise ImportError(f"the marker does not follow %run {line}")


def prepare(file: Path, is_loose: bool, scratch: str) -> None:
    """Set this process up for one student. What their code prints, plots or saves is discarded."""
    # The student may import the files beside theirs, and not those beside mark.py.
    homework = Path(__file__).resolve().parents[1]
    sys.path[:] = [folder for folder in sys.path if Path(folder).resolve() != homework]
    if is_loose:  # last, or a classmate's random.py would hide Python's
        sys.path.append(str(file.parent))
    else:
        sys.path.insert(0, str(file.parent))
    sys.argv = [str(file)]
    sys.dont_write_bytecode = True

    # An export turns %matplotlib, %pip and !ls into calls on get_ipython(). Here they do nothing.
    builtins.get_ipython = lambda: MagicMock(run_line_magic=run_line_magic)
    builtins.display = print
    pdb.Pdb.set_trace = MagicMock()  # so that a forgotten breakpoint() does nothing
    os.environ["MPLBACKEND"] = "Agg"  # and a plot opens no window
    os.chdir(scratch)
    sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115


def run_file(file: Path, name: str, seconds: float) -> Run:
    """Run the file as the module of this name."""
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(file)
    source = source_of(file)
    if not is_plain_text(source):
        return Run(module, "It is not plain UTF-8 text.", is_doubtful=True)
    linecache.cache[str(file)] = len(source), None, source.splitlines(True), str(file)  # to quote

    statements, typo = statements_of(source, str(file))
    errors = run_statements(statements, module, seconds)
    if typo:
        problem = f"It does not parse: {typo}."
        excuse = excuse_for(typo, source)
        return Run(module, f"{problem} {excuse}".strip(), bool(excuse), is_broken=True)

    definitions = [x for x in statements if isinstance(x, ast.ClassDef | ast.FunctionDef)]
    for statement, error in errors:
        is_above_a_definition = any(x.lineno > statement.lineno for x in definitions)
        if is_above_a_definition and isinstance(error, MAY_WORK_ELSEWHERE):
            return Run(module, described(error, file, seconds), is_doubtful=True)
    if not errors:
        return Run(module)
    is_broken = any(isinstance(statement, ast.ClassDef) for statement, _ in errors)
    return Run(module, described(errors[0][1], file, seconds), is_broken=is_broken)


def run_statements(
    statements: list[ast.stmt], module: ModuleType, seconds: float
) -> list[tuple[ast.stmt, BaseException]]:
    """Run one after the other. Return those that failed, each with its exception."""
    errors, clock = [], Clock()
    deadline = clock.now() + seconds
    for statement in statements:
        try:
            code = compile(ast.Module([statement], []), module.__file__, "exec", LAZY_ANNOTATIONS)
            clock.run_until(deadline, partial(exec, code, vars(module)))
        except Exception as error:
            errors.append((statement, error))
        except (SystemExit, OutOfTime) as error:
            errors.append((statement, error))
            break
    return errors


def excuse_for(typo: SyntaxError, source: str) -> str:
    """Why a file that does not parse here may have worked for the student."""
    if UNREADABLE in typo.msg:
        return "It is not UTF-8 text. Save it as that."
    if "f-string" in typo.msg and sys.version_info < (3, 12):
        return "Python 3.12 allows more in an f-string, so try that."
    if is_from_a_notebook(source):
        return "It comes from a notebook, where that line may have done no harm."
    return ""


def described(error: BaseException, file: Path, seconds: float) -> str:
    frames = [x for x in traceback.extract_tb(error.__traceback__) if x.filename == str(file)]
    line = f" (line {frames[-1].lineno}: {frames[-1].line})" if frames else ""
    if isinstance(error, SystemExit):
        return f"It exits{line}."
    if isinstance(error, EOFError):  # input() raises that here, as nobody can type
        return f"It waits for input{line}."
    if isinstance(error, OutOfTime):
        return f"It was stopped after running for {seconds:g} s."
    return f"It raises {type(error).__name__}: {error}{line}."
