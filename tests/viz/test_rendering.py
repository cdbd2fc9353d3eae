"""Graphviz on all kinds of machine. What could abort Python runs in a process of its own."""

import os
import re
import subprocess
import sys
from pathlib import Path

import matplotlib.image
import pygraphviz
import pytest

from tinygrad_edu import MLP, Value
from tinygrad_edu.viz import draw, draw_network, walkthrough

START = "from tinygrad_edu import *; from tinygrad_edu.viz import *\n"


def run(program, folder, fontconfig=None):
    """What a program writes to stderr, on a machine with the given Fontconfig settings."""
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    if fontconfig is not None:
        (folder / "fonts.conf").write_text(f"<fontconfig>{fontconfig}</fontconfig>")
        env["FONTCONFIG_FILE"] = str(folder / "fonts.conf")
    command = [sys.executable, "-c", START + program]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stderr


def test_threads_draw_the_same_pictures_and_nothing_is_printed(tmp_path):
    program = """
from concurrent.futures import ThreadPoolExecutor
model = MLP([2, 2, 1], seed=0)
def pictures(i):
    files = draw_network(model).save(f"{i}.png"), draw(model([1, 2])).save(f"{i}.svg")
    return tuple(file.read_bytes() for file in files)
assert len(set(ThreadPoolExecutor(4).map(pictures, range(16)))) == 1
"""
    assert run(program, tmp_path) == ""


def test_other_warnings_still_show(tmp_path):
    printed = run("draw(Value(1)).save('a.svg')", tmp_path, "<reset-dirs/><misspelt/>")
    assert "misspelt" in printed and "reset-dirs" not in printed


def test_a_machine_without_fonts_gets_letters(tmp_path):
    run("for c in 'iW': draw(Value(1, c * 40)).save(c + '.png')", tmp_path, fontconfig="")
    narrow, wide = (matplotlib.image.imread(tmp_path / f"{c}.png").shape[1] for c in "iW")
    assert wide > 2 * narrow  # the boxes that stand in for missing letters are all as wide


def test_a_dot_file_looks_the_same_through_the_dot_program(tmp_path):
    def places(svg):
        return re.findall(r'cx="(.*?)" cy="(.*?)"', svg)

    diagram = draw_network(MLP([2, 3, 1]))
    ours = places(diagram._repr_svg_())
    graph = pygraphviz.AGraph(str(diagram.save(tmp_path / "network.dot")))
    assert len(ours) == 4 and places(graph.draw(format="svg", prog="dot").decode()) == ours


@pytest.mark.parametrize(("make", "name"), [(draw, "old.svg"), (walkthrough, "old.html")])
def test_a_write_that_fails_keeps_the_old_file(make, name, tmp_path, monkeypatch):
    def half_written(file, content):
        with file.open("wb") as opened:
            opened.write(content[:10])
        raise OSError(28, "No space left on device")

    (tmp_path / name).write_text("old")
    monkeypatch.setattr(Path, "write_bytes", half_written)
    with pytest.raises(OSError, match="No space"):
        make(Value(1) * 2).save(tmp_path / name)
    assert (tmp_path / name).read_text() == "old"
