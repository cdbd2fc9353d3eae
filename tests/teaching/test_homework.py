"""Do the homework as a student would: edit the skeleton stage by stage, and run it."""

import re
import subprocess
import sys

import pytest
from homework_answers import ANSWERS, GUIDE, HOMEWORK, numbered, skeleton_after, source_after

from tinygrad_edu import check_engine
from tinygrad_edu.teaching.stages import STAGES

# The sections that can be done with the engine alone, in the order in which a student meets them.
SECTIONS = [*numbered(GUIDE), "Further", "For teachers"]


def test_the_untouched_skeleton_says_where_to_begin():
    command = [sys.executable, HOMEWORK / "my_engine.py"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert report.startswith("FAILED  1. forward") and "0 of 13 stages pass" in report
    assert re.search(r"write self \+ other.*\nat my_engine.py, line \d+, in __add__", report)
    assert "This stage needs + and * that return a new node" in report


def test_the_folder_that_students_get_holds_no_answer():
    (answer,) = ANSWERS["12. Matrix products"]
    rules = re.search(r"rules = .*", answer)[0]
    handed_out = [file for file in HOMEWORK.iterdir() if file.is_file()]
    assert handed_out and [x.name for x in handed_out if rules in x.read_text("utf-8")] == []


def test_the_guide_and_the_answers_name_the_stages_of_the_report():
    headings = [f"{i}. {stage.name}".lower() for i, stage in enumerate(STAGES, 1)]
    assert [heading.lower() for heading in numbered(GUIDE)] == headings
    assert [heading.lower() for heading in ANSWERS] == headings[:-1]


@pytest.mark.parametrize("stage", range(1, len(ANSWERS) + 1))
def test_each_answer_passes_its_stage_and_leaves_the_next_to_do(stage):
    report = check_engine(skeleton_after(stage)["MyValue"])
    assert report.failed == (STAGES[stage].name if stage < len(ANSWERS) else None), report


def report_on_a_slip(stages, right, wrong):
    """The answer after so many stages, with a slip in the last place that has the right code."""
    before, found, after = source_after(stages).rpartition(right)
    assert found
    names = {"__name__": "my_engine"}
    exec(compile(before + wrong + after, "my_engine.py", "exec"), names)
    return check_engine(names["MyValue"])


@pytest.mark.parametrize(
    ("stages", "right", "wrong"),
    [
        (8, "reversed(nodes)", "nodes.reverse()"),
        (5, "[], set()", "[], {}"),
        (9, "sorted(found, key", "found.sort(key"),
        (7, "np.tanh(self.data)", "np.tan_h(self.data)"),
        (10, "np.ones(", "ones("),
    ],
)
def test_an_error_that_no_hint_fits_gets_its_traceback_alone(stages, right, wrong):
    program, fault = report_on_a_slip(stages, right, wrong).finding.split("\n\n")
    assert "L = " in program and fault.startswith("That raised") and "at my_engine.py" in fault


@pytest.mark.parametrize(
    ("stage", "right", "wrong"),
    [
        (1, "self.data + other.data", "self + other"),
        (1, "self.data * other.data", "self.data * other"),
        (2, "lambda g: g * other.data", "other.data"),
        (2, "(lambda g: g, lambda g: g)", "(1, 1)"),
        (2, "g * other.data", "g * other"),
        (6, "other = as_node(other)", "pass"),
        (6, "return self + other", "return other + self"),
        (7, "MyValue(y, (self,)", "MyValue(y, (self)"),
        (7, "y**2),)", "y**2))"),
        (7, "self.data**n", "self.data**n.data"),
        (11, "share.sum(0)", "share.sum(2)"),
        (12, "other.data.T", "other.data"),
    ],
)
def test_an_error_gets_the_hint_of_its_stage_where_that_fits(stage, right, wrong):
    finding = " ".join(report_on_a_slip(stage, right, wrong).finding.split())
    assert finding.endswith(f"This stage needs {STAGES[stage - 1].needs}")


@pytest.mark.parametrize("stages", [1, 2, 12])
@pytest.mark.parametrize(
    "inputs", ["(self.data, other.data)", "(self, other.data)", "[float(self.data), other]"]
)
def test_numbers_in_place_of_the_inputs_fail_stage_1(stages, inputs):
    report = report_on_a_slip(stages, "* other.data, (self, other)", f"* other.data, {inputs}")
    assert report.failed == "forward" and "a .data too many" in report.finding


@pytest.mark.parametrize(("stage", "heading"), list(enumerate(SECTIONS, 1)))
def test_each_example_prints_what_it_says_from_its_stage_on(
    stage, heading, capsys, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    example = "\n".join(GUIDE[heading])
    for done in stage, len(STAGES):
        exec(example, skeleton_after(done))
        assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*\)  # (.*)", example)


def test_the_picture_of_stage_3_shows_the_students_own_numbers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = skeleton_after(3)
    exec(GUIDE["3. A chain"][1], names)
    assert (tmp_path / "chain.png").read_bytes().startswith(b"\x89PNG")
    names["a"].grad = 77.0
    assert "77" in names["draw"](names["L"]).digraph.source
