"""The homework's time limits. The exit status is 1 if one is broken.

A right engine gets its report within 3 s, and any engine within 20 s.
A class of 30 is marked within a minute, on two cores.
"""

import timing  # isort: skip

import csv
import functools
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tinygrad_edu import Value, check_engine
from tinygrad_edu.engine import Node

MARK = Path(__file__).resolve().parent.parent / "homework/mark.py"
RIGHT_SECONDS, ANY_SECONDS, CLASS_SECONDS = 3, 20, 60

RIGHT = "from tinygrad_edu.engine import Node\n\nclass MyValue(Node):\n    pass\n"
UNFINISHED = RIGHT + "    def sum(self): raise NotImplementedError"
STUCK = RIGHT + "    def backward(self):\n        while True: pass"
# Each student's file, with the number of stages that it passes.
CLASS = [(RIGHT, 13)] * 20 + [(UNFINISHED, 9)] * 8 + [(STUCK, 1)] * 2


class Endless(Node):
    def __init__(self, *args):
        while True:
            pass


class Asleep(Node):
    def __init__(self, *args):
        while True:
            time.sleep(0.1)


def reports():
    timing.header("check_engine", "All stages")
    for name, engine, limit in [
        ("a right engine, Node", Node, RIGHT_SECONDS),
        ("a right engine, Value", Value, RIGHT_SECONDS),
        ("an endless loop in every stage", Endless, ANY_SECONDS),
        ("the same, with a sleep in the loop", Asleep, ANY_SECONDS),
    ]:
        took = timing.seconds(functools.partial(check_engine, engine))
        timing.row(name, timing.duration(took))
        if took > limit:
            yield f"check_engine with {name}"


def marking():
    timing.header("mark.py", "Whole process")
    with tempfile.TemporaryDirectory() as scratch:
        folder, table = Path(scratch, "class"), Path(scratch, "marks.csv")
        folder.mkdir()
        for number, (source, _) in enumerate(CLASS):
            (folder / f"student{number:02}.py").write_text(source)
        command = [sys.executable, MARK, folder, table]
        took = timing.seconds(lambda: subprocess.run(command, check=True, capture_output=True))
        rows = csv.DictReader(table.read_text("utf-8-sig").splitlines())
        assert [row["passed"] for row in rows] == [str(passed) for _, passed in CLASS]
    timing.row("30 engines: 20 right, 8 unfinished, 2 with an endless loop", timing.duration(took))
    if took > CLASS_SECONDS:
        yield "marking a class"


if __name__ == "__main__":
    timing.run(reports, marking)
