"""Mark a class's homework: python homework/mark.py FOLDER marks.csv

It checks the class MyValue in each .py file of FOLDER, and writes a row of marks for each.
This RUNS THE STUDENTS' CODE WITH YOUR RIGHTS: it can read, change and delete whatever you can.
"""

import argparse
import csv
import io
import multiprocessing
import os
import runpy
import sys
import tempfile
import textwrap
import traceback
from multiprocessing.connection import Connection
from pathlib import Path

from tqdm import tqdm

from tinygrad_edu import check_engine
from tinygrad_edu.support.files import write_file
from tinygrad_edu.teaching.stages import STAGES

Result = tuple[list[str], str]  # the names of the stages that passed, and the problem

# Time for two whole checks, as a student's file may run one of its own.
SECONDS = 45
# A spreadsheet computes a cell that begins with one of these.
FORMULA_STARTS = "=", "+", "-", "@", "\t", "\r"


def line_of(error: BaseException, file: Path) -> str:
    """Where in the student's file the exception was raised, if it was."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if frame.filename == str(file):
            return f" (line {frame.lineno}: {frame.line})"
    return ""


def check_file(file: Path) -> Result:
    try:
        engine = runpy.run_path(str(file)).get("MyValue")
    except SyntaxError as error:
        return [], f"It does not parse: {error}"
    except SystemExit as error:
        return [], f"It exits{line_of(error, file)}"
    except EOFError as error:  # input() raises that here, as nobody can type
        return [], f"It waits for input{line_of(error, file)}"
    except Exception as error:
        return [], f"It raises {type(error).__name__}: {error}{line_of(error, file)}"
    if not isinstance(engine, type):
        return [], "It has no class named MyValue."
    report = check_engine(engine)
    if report:
        return report.passed, ""
    fault = report.finding.split("\n\n")[1]  # between the program and the hint
    return report.passed, f'It first fails "{report.failed}": {fault}'


def check_and_send(file: Path, scratch: str, sender: Connection) -> None:
    """What a student's process does. What it prints or saves is thrown away."""
    os.chdir(scratch)
    with open(os.devnull, "w", encoding="utf-8") as nowhere:
        sys.stdout = sys.stderr = nowhere
        sender.send(check_file(file))


def check_apart(file: Path, seconds: float) -> Result:
    """Check a file in a process of its own, so that no student's code can affect another's."""
    processes = multiprocessing.get_context("spawn")  # the one way that every system has
    receiver, sender = processes.Pipe(duplex=False)
    with receiver, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        process = processes.Process(target=check_and_send, args=(file.resolve(), scratch, sender))
        process.start()
        sender.close()  # now only that process holds it, so the pipe ends when the process does
        try:
            if not receiver.poll(seconds):
                return [], f"It did not end within {seconds:g} s."
            passed, problem = receiver.recv()
            return passed, problem
        except (EOFError, BrokenPipeError):
            return [], "It exits or crashes Python."
        finally:
            process.kill()
            process.join()


def as_text(cell: str) -> str:
    return f"'{cell}" if cell.startswith(FORMULA_STARTS) else cell


def table_of_marks(files: list[Path], seconds: float) -> str:
    text = io.StringIO()
    table = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    table.writerow(["file", "passed", *(stage.name for stage in STAGES), "problem"])
    for file in tqdm(files, unit="file", ascii=True):
        passed, problem = check_apart(file, seconds)
        marks = [int(stage.name in passed) for stage in STAGES]
        table.writerow([as_text(file.name), len(passed), *marks, textwrap.shorten(problem, 300)])
    return text.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds one .py file for each student")
    parser.add_argument("table", type=Path, help="the .csv file to write")
    parser.add_argument("--seconds", type=float, default=SECONDS, help="the limit for one file")
    options = parser.parse_args()
    files = sorted(filter(Path.is_file, options.folder.glob("*.[pP][yY]")))
    if not files:
        parser.error(
            f"Expected a folder with .py files, got none in {options.folder}. "
            "Put the students' files directly in it, unzipped."
        )
    if options.table.suffix.lower() != ".csv":  # or a slip could overwrite a student's file
        parser.error(f"Expected a .csv file to write, got {options.table}. Try marks.csv.")
    if not 0 < options.seconds <= 3600:
        parser.error(
            f"Expected above 0 and up to 3600 seconds, got {options.seconds:g}. Try {SECONDS}."
        )

    text = table_of_marks(files, options.seconds)
    try:
        # The signature at the start of utf-8-sig tells Excel how to read a name such as Zoë.
        write_file(options.table, text.encode("utf-8-sig", "backslashreplace"))
    except OSError as error:
        sys.exit(f"{error} If a spreadsheet has it open, close it there.")


if __name__ == "__main__":
    main()
