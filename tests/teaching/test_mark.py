"""Mark a class as a teacher would: run homework/mark.py on a folder, and read its table."""

import csv
import os
import runpy
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import pytest

from tinygrad_edu.teaching.stages import STAGES

HOMEWORK = Path(__file__).parents[2] / "homework"
NAMES = [stage.name for stage in STAGES]
RIGHT = "from tinygrad_edu.engine import Node\n\nclass MyValue(Node):\n    pass\n"
UNMARKABLE = {
    "asks.py": ("input('Your name?')\n" + RIGHT, "waits for input (line 1: input("),
    "crashes.py": ("import os\nos._exit(3)", "exits or crashes"),
    "borrows.py": ("from my_engine import MyValue", "No module named 'my_engine'"),
    "misnamed.py": ("class Mine: pass", "no class named MyValue"),
    "raises.py": ("\n1 / 0", "ZeroDivisionError: division by zero (line 2: 1 / 0)"),
    "skeleton.py": ((HOMEWORK / "my_engine.py").read_text("utf-8"), "write self + other"),
    "typo.py": ("class MyValue\n", "does not parse: expected ':' (typo.py, line 1)"),
}
MARKABLE = {
    "=1+1.py": RIGHT,
    "pauses.py": RIGHT + "    def tanh(self): __import__('pdb').set_trace(); return super().tanh()",
    "Zoë.py": "\ufeff" + RIGHT.replace("\n", "\r\n"),  # as Notepad may save it
    "code.py": RIGHT + "print('∂')\nopen('litter.txt', 'w').close()\nbreakpoint()",
    "neighbour.py": "from code import interact\nfrom slip import Node as MyValue",
    "slip.py": RIGHT + "    def __rmul__(self, other): raise ValueError('=∂')",
}
STOPPED_BELOW_THE_ENGINE = {
    "example.py": (RIGHT + "1 / 0", "ZeroDivisionError: division by zero (line 5: 1 / 0)"),
    "exits.py": (RIGHT + "raise SystemExit", "exits (line 5: raise SystemExit)"),
}
NOT_PYTHON = {
    "cem.ipynb": "Export it",
    "dee.zip": "Unzip it",
    "eli.py.txt": "end in .py",
    "f.pdf": "not a .py",
}
FOLDERS = {
    "ann/week 2/my_engine.py": "from micrograd import Node\nclass MyValue(Node): pass",
    "ann/week 2/micrograd.py": "from tinygrad_edu.engine import Node",
    "ann/week 2/my_network.py": "from my_engine import MyValue",
    "ann/.ipynb_checkpoints/my_engine.py": RIGHT,
    "bo/new.py": RIGHT,
    "bo/old.py": "class MyValue: pass",
    "cy/engine.ipynb": RIGHT,
}
HIDDEN = ["._slip.py", ".DS_Store", "Thumbs.db", "desktop.ini", "__MACOSX/ann/._my_engine.py"]


def mark(cwd, *arguments):
    command = [sys.executable, HOMEWORK / "mark.py", *arguments]
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    return subprocess.run(command, cwd=cwd, env=windows, capture_output=True, encoding="cp1252")


def hand_in(folder, sources):
    for name, source in sources.items():
        (folder / "class" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "class" / name).write_bytes(source.encode())


def rows_of(table):
    with table.open(encoding="utf-8-sig", newline="") as lines:
        return {row.pop("file"): row for row in csv.DictReader(lines)}


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("teacher")
    faulty = {name: source for name, (source, _) in (UNMARKABLE | STOPPED_BELOW_THE_ENGINE).items()}
    hand_in(folder, MARKABLE | FOLDERS | faulty | dict.fromkeys([*NOT_PYTHON, *HIDDEN], RIGHT))
    done = mark(folder, "class", "marks.csv")
    assert done.returncode == 0 and done.stdout == "" and "23/23" in done.stderr, done.stderr
    assert " of 23 were not marked" in done.stderr
    return folder / "marks.csv"


def test_each_file_has_a_row_that_a_spreadsheet_reads_as_text(marked):
    assert marked.read_bytes().startswith("\ufeff".encode())
    rows = rows_of(marked)
    perfect = ["'=1+1.py", "Zoë.py", "code.py", "neighbour.py", "pauses.py"]
    perfect += ["ann/week 2/my_engine.py"]
    others = "slip.py", "bo/new.py", "bo/old.py", "cy"
    assert set(rows) == {*perfect, *others, *UNMARKABLE, *STOPPED_BELOW_THE_ENGINE, *NOT_PYTHON}
    for name in perfect:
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


@pytest.mark.parametrize("name", STOPPED_BELOW_THE_ENGINE)
def test_an_error_below_the_engine_is_noted_and_costs_nothing(marked, name):
    row = rows_of(marked)[name]
    assert row["passed"] == "13" and STOPPED_BELOW_THE_ENGINE[name][1] in row["problem"]


@pytest.mark.parametrize(("name", "words"), [*NOT_PYTHON.items(), ("cy", "holds engine.ipynb")])
def test_an_entry_that_is_not_marked_has_no_mark_and_says_why(marked, name, words):
    row = rows_of(marked)[name]
    assert {row[column] for column in ["passed", *NAMES]} == {""}
    assert row["problem"].startswith("Not marked. ") and words in row["problem"]


def test_two_engines_in_one_folder_get_a_row_each(marked):
    new, old = rows_of(marked)["bo/new.py"], rows_of(marked)["bo/old.py"]
    assert (new["passed"], new["problem"]) == ("13", "One of 2 engines in bo.")
    assert old["passed"] == "0" and old["problem"].startswith("One of 2 engines in bo. It first")


def test_what_a_student_saves_is_thrown_away(marked):
    assert [*marked.parent.rglob("litter.txt"), *marked.parent.rglob("__pycache__")] == []


def test_only_the_first_stages_are_run_and_marked_if_asked(tmp_path):
    crashes_at_stage_7 = RIGHT + "    def tanh(self): __import__('os')._exit(3)"
    hand_in(tmp_path, {"ann.py": crashes_at_stage_7})
    mark(tmp_path, "class", "marks.csv", "--stages", "5")
    row = rows_of(tmp_path / "marks.csv")["ann.py"]
    assert row == {"passed": "5", **dict.fromkeys(NAMES[:5], "1"), "problem": ""}


def test_an_endless_example_is_stopped_and_the_engine_above_it_is_kept(tmp_path):
    run_file = runpy.run_path(str(HOMEWORK / "mark.py"))["run_file"]
    (tmp_path / "ann.py").write_text(RIGHT + "while True: pass")
    module = ModuleType("ann")
    assert run_file(tmp_path / "ann.py", module, 0.2) == "It was stopped after running for 0.2 s."
    assert isinstance(module.MyValue, type)


def test_files_that_hang_are_stopped_and_get_no_mark(tmp_path):
    hand_in(tmp_path, dict.fromkeys(["ann.py", "bo.py"], "import time; time.sleep(1e6)"))
    mark(tmp_path, "class", "marks.csv", "--seconds=1")
    found = [(row["passed"], row["problem"]) for row in rows_of(tmp_path / "marks.csv").values()]
    assert found == [("", "Not marked. It did not end within 1 s. Try more --seconds.")] * 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["absent", "marks.csv"], "got none in absent"),
        (["class", "class/ann.py"], "Expected a .csv file"),
        (["class", "marks.csv", "--seconds=0"], "seconds, got 0"),
        (["class", "marks.csv", "--stages=14"], "1 to 13 stages, got 14"),
        (["class", "class/ann.py/marks.csv"], "Could not write"),
    ],
)
def test_a_wrong_command_is_explained_and_harms_no_file(tmp_path, arguments, words):
    hand_in(tmp_path, {"ann.py": "x = 1"})
    done = mark(tmp_path, *arguments)
    assert done.returncode != 0 and words in done.stderr and "Traceback" not in done.stderr
    assert [file.read_text() for file in tmp_path.rglob("*.*")] == ["x = 1"]
