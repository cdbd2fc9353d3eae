"""Mark a class's homework: python homework/mark.py FOLDER marks.csv

FOLDER holds a .py file or a folder for each student. This checks the engine in each, or with
--part 2 the network, and writes a row of marks. Any other entry gets a row that says why it was
not marked.
This RUNS THE STUDENTS' CODE WITH YOUR RIGHTS: it can read, change and delete whatever you can.
"""

import argparse
import csv
import io
import multiprocessing
import os
import sys
import tempfile
import textwrap
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from pathlib import Path

import numpy.random  # noqa: F401  # now, before a student's random.py can get in its way
from check_network import CHECKS
from marking.hand_ins import HandIn, entries_of, hand_ins_in, unread_work_beside
from marking.running import prepare
from marking.verdicts import Result, mark_engine, mark_network, withheld
from tqdm import tqdm

from tinygrad_edu.support.files import write_file
from tinygrad_edu.teaching.stages import STAGES

# Time for two whole checks, as a student's file may run one of its own.
SECONDS = 45
# Files that are checked at once.
WORKERS = min(os.cpu_count() or 1, 4)
# A spreadsheet computes a cell that begins with one of these.
FORMULA_STARTS = "=", "+", "-", "@", "\t", "\r"
# What each part has a column for.
COLUMNS = {1: [stage.name for stage in STAGES], 2: list(CHECKS)}


# Checking one file.


def check_and_send(
    file: Path, options: argparse.Namespace, scratch: str, sender: Connection
) -> None:
    """What a student's process does. It leaves out the stages or checks that are not asked for."""
    is_loose = file.parent == options.folder
    prepare(file, is_loose, scratch)
    if options.part == 1:
        del STAGES[options.stages :]
        result = mark_engine(file, options.seconds)
    else:
        for name in COLUMNS[2][options.stages :]:
            del CHECKS[name]
        engine = file.with_name("my_engine.py")
        # Among loose files that have been renamed, a my_engine.py may be anybody's.
        is_own = engine.is_file() and (not is_loose or file.name == "my_network.py")
        result = mark_network(file, engine if is_own else None, options.seconds)
    sender.send(result)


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
                return receiver.recv()
            # No mark, as the cause may be a busy computer.
            return Result(None, f"It did not end within {options.seconds:g} s. Try more --seconds.")
        except (EOFError, BrokenPipeError):
            # No mark, as the computer may have run out of memory.
            return Result(None, "It exits or crashes Python.")
        finally:
            process.kill()
            process.join()


def result_of(hand_in: HandIn, options: argparse.Namespace) -> Result:
    if not hand_in.is_markable:
        return Result(None, "")
    result = check_apart(hand_in.path, options)
    is_in_a_folder = hand_in.path.parent != options.folder
    if result.passed == [] and is_in_a_folder and (others := unread_work_beside(hand_in.path)):
        return withheld(result, f"The work may be in {', '.join(others)}. Export or unpack that.")
    return result


# The table.


def as_text(cell: str) -> str:
    return f"'{cell}" if cell.startswith(FORMULA_STARTS) else cell


def table_of_marks(work: list[HandIn], options: argparse.Namespace) -> str:
    stages = COLUMNS[options.part][: options.stages]

    def row(hand_in: HandIn) -> list[str | int]:
        passed, problem = result_of(hand_in, options)
        remarks = f"{hand_in.remark} {problem}"
        if passed is None:
            marks, remarks = [""] * (1 + len(stages)), f"Not marked. {remarks}"
        else:
            marks = [len(passed), *(int(stage in passed) for stage in stages)]
        name = hand_in.path.relative_to(options.folder).as_posix()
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
    parser.add_argument(
        "--part", type=int, choices=COLUMNS, default=1, help="1 for the engine, 2 for the network"
    )
    parser.add_argument("--stages", type=int, help="mark only so many stages, or checks of part 2")
    parser.add_argument("--seconds", type=float, default=SECONDS, help="the limit for one file")
    options = parser.parse_args()
    if not options.folder.is_dir() or not entries_of(options.folder):
        parser.error(
            f"Expected a folder with the students' work, got none in {options.folder}. "
            "Put a .py file or a folder for each student in it, unzipped."
        )
    if options.table.suffix.lower() != ".csv":  # or a slip could overwrite a student's file
        parser.error(f"Expected a .csv file to write, got {options.table}. Try marks.csv.")
    all_stages = len(COLUMNS[options.part])
    if options.stages is None:
        options.stages = all_stages
    if not 1 <= options.stages <= all_stages:
        parser.error(
            f"Expected 1 to {all_stages} stages, got {options.stages}. "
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
    text = table_of_marks(hand_ins_in(options.folder, options.part), options)
    try:
        # The signature at the start of utf-8-sig tells Excel how to read a name such as Zoë.
        write_file(options.table, text.encode("utf-8-sig", "backslashreplace"))
    except OSError as error:
        sys.exit(f"{error} If a spreadsheet has it open, close it there.")


if __name__ == "__main__":
    main()
