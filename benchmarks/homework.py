"""The homework's time limits. The exit status is 1 if one is broken.

A right engine gets its report within 3 s, and any engine within 20 s.
Each part is marked for a class of 30 within a minute, on two cores.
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

ROOT = Path(__file__).resolve().parent.parent
MARK = ROOT / "homework/mark.py"
RIGHT_SECONDS, ANY_SECONDS, CLASS_SECONDS = 3, 20, 60

RIGHT = "from tinygrad_edu.engine import Node\n\nclass MyValue(Node):\n    pass\n"
UNFINISHED = RIGHT + "    def sum(self): raise NotImplementedError"
STUCK = RIGHT + "    def backward(self):\n        while True: pass"
# Each student's file, with the number of stages that it passes.
CLASS = [(RIGHT, 13)] * 20 + [(UNFINISHED, 9)] * 8 + [(STUCK, 1)] * 2

DEMO = (ROOT / "demos/from_scratch.py").read_text("utf-8")
NETWORK = DEMO.replace("tinygrad_edu.engine import Node", "my_engine import MyValue as Node")
UPHILL = NETWORK.replace("p.data - self.lr", "p.data + self.lr")
STUCK_NETWORK = NETWORK.replace("return z.tanh()", "while True: pass")
# Likewise for part 2, with the number of checks.
NETWORKS = [(NETWORK, 5)] * 20 + [(UPHILL, 2)] * 8 + [(STUCK_NETWORK, 2)] * 2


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


def seconds_to_mark(part, files, marks):
    with tempfile.TemporaryDirectory() as scratch:
        folder, table = Path(scratch, "class"), Path(scratch, "marks.csv")
        for name, source in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(source, "utf-8")
        command = [sys.executable, MARK, folder, table, f"--part={part}"]
        took = timing.seconds(lambda: subprocess.run(command, check=True, capture_output=True))
        rows = csv.DictReader(table.read_text("utf-8-sig").splitlines())
        rows = [row for row in rows if f"not for part {part}" not in row["problem"]]
        for row, mark in zip(rows, marks, strict=True):
            assert row["passed"] == str(mark), row["problem"]
    return took


def marking():
    timing.header("mark.py", "Whole process")
    for layout, separator in ("in folders", "/"), ("as loose files", "_"):
        for part, work, description in [
            (1, CLASS, "30 engines: 20 right, 8 unfinished, 2 with an endless loop"),
            (2, NETWORKS, "30 networks: 20 right, 8 that step uphill, 2 with an endless loop"),
        ]:
            files = {}
            for number, (source, _) in enumerate(work):  # each hands in both parts
                start = f"student{number:02}{separator}"
                files[f"{start}my_engine.py"] = source if part == 1 else RIGHT
                files[f"{start}my_network.py"] = source if part == 2 else NETWORK
            took = seconds_to_mark(part, files, [passed for _, passed in work])
            timing.row(f"{description}, {layout}", timing.duration(took))
            if took > CLASS_SECONDS:
                yield f"marking part {part} {layout}"


if __name__ == "__main__":
    timing.run(reports, marking)
