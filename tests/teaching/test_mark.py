"""Mark a class as a teacher would: run homework/mark.py on a folder, and read its table."""

import sys

import pytest
from as_a_teacher import exported, hand_in, mark, marks_for, rows_of
from homework_answers import HOMEWORK

from tinygrad_edu.teaching.stages import STAGES

NAMES = [stage.name for stage in STAGES]
RIGHT = "from tinygrad_edu.engine import Node\n\nclass MyValue(Node):\n    pass\n"
SLIP = RIGHT + "    def __rmul__(self, other): raise ValueError('=∂')\n"
UNMARKABLE = {
    "raises.py": ("class MyValue:\n    1 / 0", "division by zero (line 2: 1 / 0)"),
    "returns.py": ("class MyValue:\n    return 1", "'return' outside function"),
    "skeleton.py": ((HOMEWORK / "my_engine.py").read_text("utf-8"), "write self + other"),
    "typo.py": ("class MyValue\n", "does not parse: expected ':' (typo.py, line 1)"),
}
MARKABLE = {
    "=1+1.py": RIGHT,
    "pauses.py": RIGHT + "    def tanh(self): __import__('pdb').set_trace(); return super().tanh()",
    "Zoë.py": "\ufeff" + RIGHT.replace("\n", "\r\n"),  # as Notepad may save it
    "code.py": RIGHT + "print('∂')\nopen('litter.txt', 'w').close()\nbreakpoint()",
    "neighbour.py": "from code import interact\nfrom slip import Node as MyValue",
    "slip.py": SLIP,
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


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("teacher")
    faulty = {name: source for name, (source, _) in (UNMARKABLE | STOPPED_BELOW_THE_ENGINE).items()}
    hand_in(folder, MARKABLE | FOLDERS | faulty | dict.fromkeys([*NOT_PYTHON, *HIDDEN], RIGHT))
    done = mark(folder, "class", "marks.csv")
    assert done.returncode == 0 and done.stdout == "" and "20/20" in done.stderr, done.stderr
    assert " of 20 were not marked" in done.stderr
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


@pytest.mark.parametrize(
    ("name", "words"), [*NOT_PYTHON.items(), ("cy", "engine.ipynb: It is a notebook")]
)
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


WINDOWS = "# Zoë's w·x\r\n" + SLIP.replace("\n", "\r\n").replace("∂", "d")
STAGE_1 = "class MyValue:\n    pass"
# Each file, the mark that it must get, and words of its problem.
AS_HANDED_IN = {
    "jupyter.py": (
        exported("%matplotlib inline\n%pip install numpy", "!ls\nlen?", RIGHT),
        "13",
        "",
    ),
    "jupyter_slip.py": (exported("%matplotlib inline", SLIP, "display(1)"), "12", "plain numbers"),
    "timed_cell.py": (exported(STAGE_1, "%%time\n" + RIGHT), "13", ""),
    "written_cell.py": (exported("%%writefile my_engine.py\n" + SLIP), "12", "raise ValueError"),
    "bare_pip.py": (exported("pip install numpy", SLIP), "12", "plain numbers"),
    "failed_cell.py": (exported(STAGE_1, "MyValue(1) + 1", RIGHT), "13", "TypeError"),
    "scratch_cell.py": (exported("def f(:", RIGHT), "13", "does not parse"),
    "scratch_slip.py": (exported("def f(:", SLIP), "", "it passes 12. It does not parse"),
    "late_future.py": (exported("1", "from __future__ import annotations", RIGHT), "13", ""),
    "runs_a_file.py": (exported("%run base.py", "class MyValue(Base): pass"), "", "%run base.py"),
    "raw_commands.py": ("!pip install numpy\n%matplotlib inline\n" + SLIP, "12", "plain numbers"),
    "remainder.py": ("n = 2\nx = (5\n%n)\n" + RIGHT, "13", ""),
    "ansi.py": (WINDOWS.encode("cp1252"), "12", "plain numbers"),
    "ansi_name.py": ((RIGHT + "größe = 1").encode("cp1252"), "", "not UTF-8"),
    "utf16.py": (WINDOWS.encode("utf-16"), "", "not plain UTF-8"),
    "rich_text.py": ("{\\rtf1\\ansi\nclass MyValue:\\\n}", "", "not plain UTF-8"),
    "annotated.py": (RIGHT + "    def same(self) -> MyValue: return self", "13", ""),
    "options.py": ("import argparse\nargparse.ArgumentParser().parse_args()\n" + RIGHT, "13", ""),
    "asks.py": ("input('Your name?')\n" + RIGHT, "13", "waits for input (line 1: input("),
    "asks_inside.py": (RIGHT + "    def tanh(self): input(); return super().tanh()", "13", ""),
    "asks_last.py": (SLIP + "input('Press Enter')", "12", "waits for input"),
    "unused_module.py": ("import not_installed\n" + RIGHT, "13", "No module named"),
    "module.py": ("import not_installed\n" + SLIP, "", "it passes 12. It raises ModuleNotFound"),
    "module_inside.py": (RIGHT + "    def tanh(self): import not_installed", "", "No module"),
    "crashes.py": (RIGHT + "import os\nos._exit(3)", "", "exits or crashes"),
    "hidden.py": ("def main():\n    class MyValue: pass", "", "makes no class named MyValue"),
    "misnamed.py": ("class Mine: pass", "", "defines no class named MyValue"),
    "empty.py": ("", "", "defines no class named MyValue"),
    "network.py": ("from x import Node as MyValue\nclass Neuron: pass", "", "not for part 1"),
    "beside/my_engine.py": (STAGE_1, "", "The work may be in my_engine.ipynb"),
}


@pytest.fixture(scope="module")
def handed_in(tmp_path_factory):
    sources = {name: source for name, (source, _, _) in AS_HANDED_IN.items()}
    return marks_for(tmp_path_factory.mktemp("teacher"), sources | {"beside/my_engine.ipynb": "{}"})


@pytest.mark.parametrize("name", AS_HANDED_IN)
def test_a_mark_is_lost_only_by_the_students_doing(handed_in, name):
    _, passed, words = AS_HANDED_IN[name]
    problem = handed_in[name]["problem"]
    assert handed_in[name]["passed"] == passed, problem
    assert words in problem if words else problem == ""
    assert problem.startswith("Not marked. ") == (passed == "")


def test_an_f_string_of_a_newer_python_is_never_a_0(tmp_path):
    row = marks_for(tmp_path, {"ann.py": RIGHT + 'x = f"{"a"}"'})["ann.py"]
    assert row["passed"] == ("13" if sys.version_info >= (3, 12) else "")


def test_only_the_first_stages_are_run_and_marked_if_asked(tmp_path):
    crashes_at_stage_7 = RIGHT + "    def tanh(self): __import__('os')._exit(3)"
    hand_in(tmp_path, {"ann.py": crashes_at_stage_7})
    mark(tmp_path, "class", "marks.csv", "--stages", "5")
    row = rows_of(tmp_path / "marks.csv")["ann.py"]
    assert row == {"passed": "5", **dict.fromkeys(NAMES[:5], "1"), "problem": ""}


def test_an_endless_example_is_stopped_and_the_engine_above_it_is_kept(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(HOMEWORK)
    monkeypatch.setitem(sys.modules, "ann", None)  # so that it is removed afterwards
    from marking.running import run_file

    (tmp_path / "ann.py").write_text(RIGHT + "while True: pass")
    run = run_file(tmp_path / "ann.py", "ann", 0.2)
    assert run.problem == "It was stopped after running for 0.2 s."
    assert isinstance(run.module.MyValue, type) and not run.is_doubtful


def test_files_that_hang_are_stopped_and_get_no_mark(tmp_path):
    hand_in(tmp_path, dict.fromkeys(["ann.py", "bo.py"], RIGHT + "import time; time.sleep(1e6)"))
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
        (["class", "marks.csv", "--part=2", "--stages=6"], "1 to 5 stages, got 6"),
        (["class", "marks.csv", "--part=3"], "invalid choice: 3"),
        (["class", "class/ann.py/marks.csv"], "Could not write"),
    ],
)
def test_a_wrong_command_is_explained_and_harms_no_file(tmp_path, arguments, words):
    hand_in(tmp_path, {"ann.py": "x = 1"})
    done = mark(tmp_path, *arguments)
    assert done.returncode != 0 and words in done.stderr and "Traceback" not in done.stderr
    assert [file.read_text() for file in tmp_path.rglob("*.*")] == ["x = 1"]
