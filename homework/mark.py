"""Mark a class's homework: python homework/mark.py FOLDER marks.csv

FOLDER holds a .py file or a folder for each student. This checks the class MyValue in each,
and writes a row of marks. Any other entry gets a row that says why it was not marked.
This RUNS THE STUDENTS' CODE WITH YOUR RIGHTS: it can read, change and delete whatever you can.
"""

import argparse
import csv
import io
import multiprocessing
import os
import pdb
import re
import sys
import tempfile
import textwrap
import traceback
import unittest.mock
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import numpy.random  # noqa: F401  # now, before a student's random.py can get in its way
from tqdm import tqdm

from tinygrad_edu import check_engine
from tinygrad_edu.support.files import write_file
from tinygrad_edu.teaching.clock import Clock, OutOfTime
from tinygrad_edu.teaching.stages import STAGES

# Time for two whole checks, as a student's file may run one of its own.
SECONDS = 45
# Files that are checked at once.
WORKERS = min(os.cpu_count() or 1, 4)
# A spreadsheet computes a cell that begins with one of these.
FORMULA_STARTS = "=", "+", "-", "@", "\t", "\r"
# What macOS, Windows and Python leave in folders, besides names that begin with a dot.
LITTER = "__macosx", "__pycache__", "desktop.ini", "thumbs.db"
# As in `class MyValue:`, `MyValue = Value` and `from engine import Value as MyValue`.
DEFINITION = re.compile(
    r"^[ \t]*(class\s+MyValue\b|MyValue\s*=|from .* as MyValue\b)", re.MULTILINE
)
# For an entry with this suffix: why it is not marked, and what to do.
REMEDIES = {
    ".ipynb": "It is a notebook. Export it as a .py file.",
    ".zip": "It is an archive. Unzip it into a folder.",
    ".txt": "Its name ends in .txt. If it is Python, let the name end in .py.",
}


class Result(NamedTuple):
    passed: list[str] | None  # the names of the stages that passed, or None if it was not marked
    problem: str


# Finding the students' work.


def entries_of(folder: Path) -> list[Path]:
    """What a folder holds, but for hidden files."""
    visible = [entry for entry in folder.iterdir() if not entry.name.startswith(".")]
    return sorted(entry for entry in visible if entry.name.lower() not in LITTER)


def is_python(file: Path) -> bool:
    return file.suffix.lower() == ".py" and file.is_file()


def engines_in(folder: Path) -> list[Path]:
    """The files that define MyValue, at any depth."""
    found = []
    for entry in entries_of(folder):
        if entry.is_dir() and not entry.is_symlink():  # a link may lead in a circle
            found += engines_in(entry)
        elif is_python(entry) and DEFINITION.search(entry.read_text("utf-8-sig", "replace")):
            found.append(entry)
    return found


def work_in(folder: Path) -> dict[Path, str]:
    """A path for each row of the table, with a remark. Only the .py files among them get marks."""
    rows = {}
    for entry in entries_of(folder):
        if is_python(entry):
            rows[entry] = ""
        elif entry.is_dir():
            rows |= work_of_one_student(entry)
        else:
            rows[entry] = REMEDIES.get(entry.suffix.lower(), "It is not a .py file or a folder.")
    return rows


def work_of_one_student(folder: Path) -> dict[Path, str]:
    try:
        engines = engines_in(folder)
    except OSError as error:
        return {folder: f"It cannot be read: {error}"}
    if not engines:
        contents = ", ".join(entry.name for entry in entries_of(folder)) or "nothing"
        return {folder: f"No .py file in it defines MyValue. It holds {contents}."}
    if len(engines) == 1:
        return {engines[0]: ""}
    return dict.fromkeys(engines, f"One of {len(engines)} engines in {folder.name}.")


# Checking one file. This happens in a process of its own.


def line_of(error: BaseException, file: Path) -> str:
    """Where in the student's file the exception was raised, if it was."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if frame.filename == str(file):
            return f" (line {frame.lineno}: {frame.line})"
    return ""


def run_file(file: Path, module: ModuleType, seconds: float) -> str:
    """Fill `module` with what the file defines, as far as it runs. Say what stopped it."""
    clock = Clock()
    try:
        code = compile(file.read_bytes(), file, "exec")
        clock.run_until(clock.now() + seconds, lambda: exec(code, vars(module)))
    except SyntaxError as error:
        return f"It does not parse: {error}."
    except SystemExit as error:
        return f"It exits{line_of(error, file)}."
    except EOFError as error:  # input() raises that here, as nobody can type
        return f"It waits for input{line_of(error, file)}."
    except OutOfTime:
        return f"It was stopped after running for {seconds:g} s."
    except Exception as error:
        return f"It raises {type(error).__name__}: {error}{line_of(error, file)}."
    return ""


def check_file(file: Path, seconds: float) -> Result:
    module = sys.modules["homework"] = ModuleType("homework")
    module.__file__ = str(file)
    stop = run_file(file, module, seconds / 2)  # the other half is for the check
    engine = getattr(module, "MyValue", None)
    if not isinstance(engine, type):
        return Result([], stop or "It has no class named MyValue.")
    problems = [f"{stop} What stands above that was marked."] if stop else []
    report = check_engine(engine)
    if not report:
        fault = report.finding.split("\n\n")[1]  # between the program and the hint
        problems.append(f'It first fails "{report.failed}": {fault}')
    return Result(report.passed, " ".join(problems))


def check_and_send(
    file: Path, options: argparse.Namespace, scratch: str, sender: Connection
) -> None:
    """What a student's process does. What it prints, plots or saves is thrown away."""
    del STAGES[options.stages :]  # for this process alone

    # The student may import the files beside theirs, and not those beside this one.
    sys.path[:] = [x for x in sys.path if Path(x).resolve() != Path(__file__).resolve().parent]
    if file.parent == options.folder:  # last, or a classmate's random.py would hide Python's
        sys.path.append(str(file.parent))
    else:
        sys.path.insert(0, str(file.parent))
    sys.dont_write_bytecode = True

    pdb.set_trace = unittest.mock.Mock()  # so that a forgotten breakpoint() does nothing
    os.environ["MPLBACKEND"] = "Agg"  # and a plot opens no window
    os.chdir(scratch)
    with open(os.devnull, "w", encoding="utf-8") as nowhere:
        sys.stdout = sys.stderr = nowhere
        sender.send(tuple(check_file(file, options.seconds)))


def check_apart(file: Path, options: argparse.Namespace) -> Result:
    """Check a file in a process of its own, so that no student's code can affect another's."""
    processes = multiprocessing.get_context("spawn")  # the one way that every system has
    receiver, sender = processes.Pipe(duplex=False)
    with receiver, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        process = processes.Process(target=check_and_send, args=(file, options, scratch, sender))
        process.start()
        sender.close()  # now only that process holds it, so the pipe ends when the process does
        try:
            if receiver.poll(options.seconds):
                return Result(*receiver.recv())
            # No mark, as the cause may be a busy computer.
            return Result(None, f"It did not end within {options.seconds:g} s. Try more --seconds.")
        except (EOFError, BrokenPipeError):
            return Result([], "It exits or crashes Python.")
        finally:
            process.kill()
            process.join()


# The table.


def as_text(cell: str) -> str:
    return f"'{cell}" if cell.startswith(FORMULA_STARTS) else cell


def table_of_marks(work: dict[Path, str], options: argparse.Namespace) -> str:
    stages = [stage.name for stage in STAGES[: options.stages]]

    def row(path: Path) -> list[str | int]:
        passed, problem = check_apart(path, options) if is_python(path) else Result(None, "")
        remarks = f"{work[path]} {problem}"
        if passed is None:
            marks, remarks = [""] * (1 + len(stages)), f"Not marked. {remarks}"
        else:
            marks = [len(passed), *(int(stage in passed) for stage in stages)]
        name = path.relative_to(options.folder).as_posix()
        return [as_text(name), *marks, textwrap.shorten(remarks, 400)]

    text = io.StringIO()
    table = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    table.writerow(["file", "passed", *stages, "problem"])
    with ThreadPoolExecutor(WORKERS) as pool:
        rows = list(tqdm(pool.map(row, work), total=len(work), unit="file", ascii=True))
    table.writerows(rows)
    if unmarked := sum(passed == "" for _, passed, *_ in rows):
        print(f"{unmarked} of {len(rows)} were not marked. The table says why.", file=sys.stderr)
    return text.getvalue()


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds a .py file or a folder for each student")
    parser.add_argument("table", type=Path, help="the .csv file to write")
    parser.add_argument("--stages", type=int, default=len(STAGES), help="mark only the first ones")
    parser.add_argument("--seconds", type=float, default=SECONDS, help="the limit for one file")
    options = parser.parse_args()
    if not options.folder.is_dir() or not entries_of(options.folder):
        parser.error(
            f"Expected a folder with the students' work, got none in {options.folder}. "
            "Put a .py file or a folder for each student in it, unzipped."
        )
    if options.table.suffix.lower() != ".csv":  # or a slip could overwrite a student's file
        parser.error(f"Expected a .csv file to write, got {options.table}. Try marks.csv.")
    if not 1 <= options.stages <= len(STAGES):
        parser.error(
            f"Expected 1 to {len(STAGES)} stages, got {options.stages}. "
            "Leave --stages out to mark them all."
        )
    if not 0 < options.seconds <= 3600:
        parser.error(
            f"Expected above 0 and up to 3600 seconds, got {options.seconds:g}. Try {SECONDS}."
        )
    options.folder = options.folder.resolve()  # as each check runs in another folder
    return options


def main() -> None:
    options = read_options()
    text = table_of_marks(work_in(options.folder), options)
    try:
        # The signature at the start of utf-8-sig tells Excel how to read a name such as Zoë.
        write_file(options.table, text.encode("utf-8-sig", "backslashreplace"))
    except OSError as error:
        sys.exit(f"{error} If a spreadsheet has it open, close it there.")


if __name__ == "__main__":
    main()
