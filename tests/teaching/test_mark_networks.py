"""Mark part 2, and a whole class that has handed in both parts."""

import pytest
from as_a_teacher import exported, hand_in, mark, marks_for, rows_of
from homework_answers import HOMEWORK, network_source, source_after

CHECKS = [
    "a neuron's output",
    "the count of parameters",
    "one step of SGD",
    "XOR",
    "the urgent orders",
]
ENGINE, NETWORK = source_after(12), network_source()
UNTOUCHED = (HOMEWORK / "my_network.py").read_text("utf-8")
ON_NODE = "It ran on the package's Node."
IMPORT = "from my_engine import MyValue"


def network_with(right, other):
    assert NETWORK.count(right) == 1
    return NETWORK.replace(right, other)


def from_jupyter(source):
    return exported("%matplotlib inline\n%pip install numpy", source)


def from_notepad(source):
    return source.replace("\n", "\r\n").encode("utf-8-sig")


UPHILL = network_with("p.data - self.lr", "p.data + self.lr")
# Each student's engine and network, with the stages and the checks that they pass.
STUDENTS = [
    (ENGINE, NETWORK, 13, "11111"),
    (from_jupyter(ENGINE), from_jupyter(NETWORK), 13, "11111"),
    (from_notepad(ENGINE), from_notepad(UPHILL), 13, "11000"),
    (source_after(11), NETWORK.encode("cp1252"), 11, "11111"),
    (source_after(11), from_jupyter(UPHILL), 11, "11000"),
    (ENGINE, network_with("return z.tanh()", "return z"), 13, "01100"),
    (ENGINE, network_with("(rng.uniform(-0.5, 0.5))", "(0.0)"), 13, "11100"),
    (ENGINE, network_with("in self.layers:", "in self.layers[:2]:"), 13, "11110"),
    (ENGINE, UNTOUCHED, 13, "00000"),
    (source_after(0), UNTOUCHED, 0, "00000"),
] * 3


@pytest.mark.parametrize("is_loose", [False, True], ids=["in folders", "as loose files"])
def test_a_class_of_30_gets_the_marks_that_were_planted(tmp_path, is_loose):
    engines, networks = {}, {}
    for number, (engine, network, stages, checks) in enumerate(STUDENTS):
        start = f"student{number}_{number}_901_" if is_loose else f"student {number}/"
        hand_in(tmp_path, {f"{start}my_engine.py": engine, f"{start}my_network.py": network})
        engines[f"{start}my_engine.py"] = str(stages)
        networks[f"{start}my_network.py"] = checks
    counts = {name: str(checks.count("1")) for name, checks in networks.items()}

    for part, planted, other_part in ("1", engines, networks), ("2", counts, engines):
        mark(tmp_path, "class", "marks.csv", "--part", part)
        rows = rows_of(tmp_path / "marks.csv")
        unmarked = dict.fromkeys(other_part if is_loose else [], "")
        assert {name: row["passed"] for name, row in rows.items()} == planted | unmarked
        assert all(f"not for part {part}" in rows[name]["problem"] for name in unmarked)

    for name, checks in networks.items():
        assert list(rows[name]) == ["passed", *CHECKS, "problem"]
        assert "".join(rows[name][check] for check in CHECKS) == checks
        if "1" in checks:
            assert (ON_NODE in rows[name]["problem"]) == is_loose


SQUASH = network_with("z.tanh()", "z.squash()")
LABELLED = network_with("MyValue(0.0)", "MyValue(0.0, label='b')")
STAR = network_with(IMPORT, "from my_engine import *").replace("import numpy as np", "")
SHARED = ENGINE.replace("if __name__", "    squash = tanh\nif __name__")
# Each student's network and engine, the mark that they must get, and words of the problem.
FOLDERS = {
    "own_op": (SQUASH, SHARED, "5", ""),
    "own_op_alone": (SQUASH, None, "", "the student's engine may have"),
    "own_argument_alone": (LABELLED, None, "", "the student's engine may have"),
    "star_alone": (STAR, None, "", "the student's engine may have"),
    "own_field_alone": (
        network_with("z = self.bias", "z = self.bias; z.a = 1"),
        None,
        "5",
        ON_NODE,
    ),
    "typo_alone": (network_with("z.tanh()", "zz.tanh()"), None, "2", "NameError"),
    "early_engine": (NETWORK, source_after(10), "", "it passes 5, on the package's Node. Its eng"),
    "unparsed_engine": (UPHILL, "class MyValue\n", "", "it passes 2, on the package's Node"),
    "unparsed": (NETWORK + "def f(:", ENGINE, "0", "does not parse"),
    "endless": (network_with("p.grad = 0.0", "while True: pass"), ENGINE, "2", "time was up"),
    "asks": (network_with("z = self.bias", "z = self.bias; input()"), ENGINE, "5", ""),
    "one_file": (exported(ENGINE, NETWORK.replace(IMPORT, "")), None, "5", "this file defines"),
    "runs_engine": (
        exported("%run my_engine.py", NETWORK.replace(IMPORT, "")),
        ENGINE,
        "5",
        "%run",
    ),
    "demo": ((HOMEWORK.parent / "demos/from_scratch.py").read_bytes(), None, "5", "on the Node"),
    "no_sgd": (NETWORK.replace("class SGD", "class Sgd"), ENGINE, "", "no class named SGD"),
}


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    sources = {f"{name}/my_network.py": network for name, (network, *_) in FOLDERS.items()}
    sources |= {f"{name}/my_engine.py": x for name, (_, x, *_) in FOLDERS.items() if x}
    sources |= {"endless/check_network.py": "raise SystemExit('an edited copy')"}
    sources |= {"loose.py": NETWORK, "my_engine.py": source_after(3)}
    return marks_for(tmp_path_factory.mktemp("teacher"), sources, "--part=2")


@pytest.mark.parametrize("name", FOLDERS)
def test_a_mark_is_lost_only_by_the_students_doing(marked, name):
    *_, passed, words = FOLDERS[name]
    row = marked[f"{name}/my_network.py"]
    assert row["passed"] == passed, row["problem"]
    assert words in row["problem"] if words else row["problem"] == ""


def test_a_loose_network_does_not_run_on_a_classmates_engine(marked):
    assert (marked["loose.py"]["passed"], marked["loose.py"]["problem"]) == ("5", ON_NODE)


@pytest.mark.parametrize(("part", "file"), [("1", "my_engine.py"), ("2", "my_network.py")])
def test_the_whole_homework_folder_can_be_handed_in(tmp_path, part, file):
    files = [*HOMEWORK.rglob("*.py"), HOMEWORK / "README.md"]
    sources = {f"ann/{x.relative_to(HOMEWORK)}": x.read_bytes() for x in files}
    sources |= {"ann/my_engine.py": ENGINE, "ann/my_network.py": NETWORK}
    rows = marks_for(tmp_path, sources, "--part", part, "--stages=2")
    assert list(rows) == [f"ann/{file}"]
    assert list(rows[f"ann/{file}"].values()) == ["2", "1", "1", ""]
