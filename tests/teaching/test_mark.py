"""Mark a class as a teacher would: run homework/mark.py on a folder, and read its table."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tinygrad_edu.teaching.stages import STAGES

HOMEWORK = Path(__file__).parents[2] / "homework"
NAMES = [stage.name for stage in STAGES]
RIGHT = "from tinygrad_edu.engine import Node\n\nclass MyValue(Node):\n    pass\n"
UNMARKABLE = {
    "asks.py": (RIGHT + "input('Your name?')", "waits for input (line 5: input("),
    "crashes.py": ("import os\nos._exit(3)", "exits or crashes"),
    "exits.py": (RIGHT + "raise SystemExit", "exits (line 5: raise SystemExit)"),
    "misnamed.py": ("class Mine: pass", "no class named MyValue"),
    "raises.py": ("\n1 / 0", "ZeroDivisionError: division by zero (line 2: 1 / 0)"),
    "skeleton.py": ((HOMEWORK / "my_engine.py").read_text("utf-8"), "write self + other"),
    "typo.py": ("class MyValue\n", "does not parse: expected ':' (typo.py, line 1)"),
}
MARKABLE = {
    "=1+1.py": RIGHT,
    "Zoë.py": "\ufeff" + RIGHT.replace("\n", "\r\n"),  # as Notepad may save it
    "numpy.py": RIGHT + "print('∂')\nopen('litter.txt', 'w').close()",
    "slip.py": RIGHT + "    def __rmul__(self, other): raise ValueError('=∂')",
}


def mark(cwd, *arguments):
    command = [sys.executable, HOMEWORK / "mark.py", *arguments]
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    return subprocess.run(command, cwd=cwd, env=windows, capture_output=True, encoding="cp1252")


def hand_in(folder, sources):
    (folder / "class").mkdir()
    for name, source in sources.items():
        (folder / "class" / name).write_bytes(source.encode())


def rows_of(table):
    with table.open(encoding="utf-8-sig", newline="") as lines:
        return {row.pop("file"): row for row in csv.DictReader(lines)}


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("teacher")
    hand_in(folder, MARKABLE | {name: source for name, (source, _) in UNMARKABLE.items()})
    (folder / "class/notes.txt").touch()
    done = mark(folder, "class", "marks.csv")
    assert done.returncode == 0 and done.stdout == "" and "11/11" in done.stderr, done.stderr
    return folder / "marks.csv"


def test_each_file_has_a_row_that_a_spreadsheet_reads_as_text(marked):
    assert marked.read_bytes().startswith("\ufeff".encode())
    rows = rows_of(marked)
    assert set(rows) == {"'=1+1.py", "Zoë.py", "numpy.py", "slip.py", *UNMARKABLE}
    for name in "'=1+1.py", "Zoë.py", "numpy.py":
        expected = [("passed", "13"), *((stage, "1") for stage in NAMES), ("problem", "")]
        assert list(rows[name].items()) == expected


def test_a_slip_costs_its_stage_and_is_named(marked):
    row = rows_of(marked)["slip.py"]
    assert row["passed"] == "12" and [x for x in NAMES if row[x] == "0"] == ["plain numbers"]
    assert row["problem"].startswith('It first fails "plain numbers": That raised ValueError: =∂')


@pytest.mark.parametrize("name", UNMARKABLE)
def test_a_file_that_cannot_be_checked_gets_0_and_a_reason(marked, name):
    row = rows_of(marked)[name]
    assert {row[column] for column in ["passed", *NAMES]} == {"0"}
    assert UNMARKABLE[name][1] in row["problem"]


def test_what_a_student_saves_is_thrown_away(marked):
    assert list(marked.parent.rglob("litter.txt")) == []


def test_files_that_hang_are_stopped_one_after_the_other(tmp_path):
    hand_in(tmp_path, {"loops.py": "while True: pass", "sleeps.py": "import time; time.sleep(1e6)"})
    mark(tmp_path, "class", "marks.csv", "--seconds=1")
    found = [(row["passed"], row["problem"]) for row in rows_of(tmp_path / "marks.csv").values()]
    assert found == [("0", "It did not end within 1 s.")] * 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["absent", "marks.csv"], "got none in absent"),
        (["class", "class/ann.py"], "Expected a .csv file"),
        (["class", "marks.csv", "--seconds=0"], "seconds, got 0"),
        (["class", "class/ann.py/marks.csv"], "Could not write"),
    ],
)
def test_a_wrong_command_is_explained_and_harms_no_file(tmp_path, arguments, words):
    hand_in(tmp_path, {"ann.py": "x = 1"})
    done = mark(tmp_path, *arguments)
    assert done.returncode != 0 and words in done.stderr and "Traceback" not in done.stderr
    assert [file.read_text() for file in tmp_path.rglob("*.*")] == ["x = 1"]
