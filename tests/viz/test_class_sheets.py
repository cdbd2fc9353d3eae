"""teachers/worksheets.py: a page for each name, in one file of sheets and one of keys."""

import re
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from solving import Sheet, last_number, solve_network

SCRIPT = Path(__file__).parents[2] / "teachers/worksheets.py"


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run(names, *options, script=SCRIPT):
        """The SVGs of the sheets, and those of the keys."""
        (tmp_path / "names.txt").write_bytes(names if isinstance(names, bytes) else names.encode())
        monkeypatch.setattr(sys, "argv", ["worksheets.py", "names.txt", "new/week 2", *options])
        runpy.run_path(str(script), run_name="__main__")
        files = (tmp_path / "new/week 2" / name for name in ("sheets.html", "keys.html"))
        return [re.findall("(?s)<svg.*?</svg>", file.read_text("utf-8")) for file in files]

    monkeypatch.chdir(tmp_path)
    return run


def read(svg):
    return Sheet(SimpleNamespace(_repr_svg_=lambda: svg))


def givens(svg):
    return tuple(lines[0] for part, lines in read(svg).texts.items() if re.match("w|under", part))


def edited(tmp_path, *changes):
    source = SCRIPT.read_text("utf-8")
    for old, new in changes:
        assert old in source
        source = source.replace(old, new)
    (tmp_path / "mine.py").write_text(source, "utf-8")
    return tmp_path / "mine.py"


def check_keys(sheets, keys):
    for sheet, key in zip(sheets, keys, strict=True):
        for part, numbers in solve_network(read(sheet)).items():
            printed = [last_number(x) for x in read(key).texts[part][-len(numbers) :]]
            assert [float(f"{x:.4g}") for x in numbers] == printed


def test_each_student_gets_round_weights_of_their_own_and_the_key_to_them(run):
    names = [f"Student {i}" for i in range(28)] + ["Twin", "Twin"]
    sheets, keys = run("\n".join(names))
    assert [read(x).texts["title"] for x in sheets] == [[name] for name in names]
    assert [read(x).texts["title"] for x in keys] == [[f"Key for {name}"] for name in names]
    assert len(set(map(givens, sheets))) == 30
    assert {abs(last_number(x)) for svg in sheets for x in givens(svg)[2:] if x[0] != "x"} == {
        0.5,
        1,
        1.5,
    }
    check_keys(sheets, keys)
    assert run("\n".join(names)) == [sheets, keys]
    assert run("Newcomer\nStudent 7")[0][1] == sheets[7]


def test_an_exam_has_the_same_weights_and_keys_and_no_derivative(run):
    (sheet,), keys = run("Student 1")
    (exam,), exam_keys = run("Student 1", "--exam")
    assert givens(exam) == givens(sheet) and exam_keys == keys
    assert "slope" in sheet and "slope" not in exam and "sigmoid(z) = " in exam


def test_a_list_from_windows_gives_the_same_and_names_stay_text(run):
    names = ["Zoë Ω 名", "</svg><script>alert(1)</script>", r'Last, "First" & \N ]']
    sheets, keys = run("\n".join(names))
    assert run(("\r\n \r\n".join(names) + "\t\r\n\r\n").encode("utf-8-sig")) == [sheets, keys]
    assert [read(x).texts["title"] for x in sheets] == [[name] for name in names]
    assert not any(ElementTree.fromstring(x).findall(".//{*}script") for x in sheets + keys)


def test_a_teacher_changes_the_network_and_the_loss(run, tmp_path):
    script = edited(
        tmp_path,
        ("[2, 2, 1]", "[2, 3, 2]"),
        ("[1, 2], [1]", "[1, 2], [0, 1]"),
        ("LOSS = None  # the one that fit would choose. Or, say: ", "LOSS = "),
    )
    sheets, keys = run("A\nB", script=script)
    assert "loss = v3 / 2" in sheets[0]
    check_keys(sheets, keys)


@pytest.mark.parametrize(
    ("names", "changes", "cause"),
    [
        (" \n\n", [], "one name on each line of names.txt, got none"),
        ("Zoë".encode("cp1252"), [], "Save it as UTF-8"),
        ("A".encode("utf-16"), [], "Save it as UTF-8"),
        ("A\nB", [("[-1.5, -1, -0.5, 0.5, 1, 1.5]", "[1]")], "got only 1 different"),
        ("A", [("[2, 2, 1]", "[2, 11, 1]")], "cut down"),
    ],
)
def test_a_slip_is_named_and_the_old_files_stay(run, tmp_path, capsys, names, changes, cause):
    run("Student 1")
    before = [file.read_bytes() for file in tmp_path.glob("new/*/*")]
    with pytest.raises(SystemExit):
        run(names, script=edited(tmp_path, *changes))
    assert cause in capsys.readouterr().err
    assert [file.read_bytes() for file in tmp_path.glob("new/*/*")] == before
