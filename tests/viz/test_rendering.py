"""Graphviz on all kinds of machine. What could abort Python runs in a process of its own."""

import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import matplotlib.image
import numpy as np
import pygraphviz
import pytest

from tinygrad_edu import MLP, Value
from tinygrad_edu.viz import draw, draw_network, printing, walkthrough

START = "from tinygrad_edu import *; from tinygrad_edu.viz import *\n"


def run(program, folder, fontconfig=None):
    """What a program writes to stderr, on a machine with the given Fontconfig settings."""
    folder.mkdir(exist_ok=True)
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    if fontconfig is not None:
        (folder / "fonts.conf").write_text(f"<fontconfig>{fontconfig}</fontconfig>", "utf-8")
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


def test_an_svg_and_a_page_are_the_same_whatever_the_fonts(tmp_path):
    program = r"""
model = MLP([2, 4, 1], output="sigmoid", seed=0)
loss = losses.mse(model(Value([1, 0], "\u03b8 \u8f93\u5165")), [1])
loss.backward()
draw(loss).save("out/graph.svg")
draw(stack([Value(1)] * 9)).save("out/cut.svg")
draw_network(model, [1, 0], 1).save("out/network.svg")
walkthrough(loss).save("out/graph.html")
walkthrough_network(model, [1, 0], 1).save("out/network.html")
"""
    drawn = []
    for font in "DejaVuSansMono.ttf", "STIXGeneral.ttf", None:
        folder = tmp_path / str(font)
        folder.mkdir()
        if font:
            shutil.copy(Path(matplotlib.get_data_path(), "fonts/ttf", font), folder)
        assert run(program, folder, f"<dir>{folder}</dir>" if font else "") == ""
        drawn.append({file.name: file.read_bytes() for file in folder.glob("out/*")})
    assert len(drawn[0]) == 5 and drawn[0] == drawn[1] == drawn[2]
    assert ">θ 输入</text>" in drawn[0]["graph.svg"].decode()


def test_a_machine_without_fonts_gets_letters_and_no_warnings(tmp_path):
    program = """
for c in "iW":
    draw(Value(1, c * 40)).save(c + ".png")
draw(Value(1)).save("a.pdf")
"""
    assert run(program, tmp_path, fontconfig="<unknown-to-this-version/>") == ""
    narrow, wide = (matplotlib.image.imread(tmp_path / f"{c}.png").shape[1] for c in "iW")
    assert wide > 2 * narrow  # the boxes that stand in for missing letters are all as wide
    pdf = (tmp_path / "a.pdf").read_bytes()
    assert b"/FontFile" in pdf
    if sys.platform == "linux":  # macOS draws with Quartz, which always has the system's fonts
        assert b"DejaVuSans" in pdf


def test_a_helper_process_that_fails_says_so_and_keeps_the_old_file(tmp_path, monkeypatch):
    (tmp_path / "old.png").write_text("old")
    monkeypatch.setattr(printing, "PROGRAM", "raise MemoryError('too large')")
    with pytest.raises(RuntimeError, match=r"(?s)draw a \.png.*code 1.*\.svg.*too large"):
        draw(Value(1)).save(tmp_path / "old.png")
    assert (tmp_path / "old.png").read_text() == "old"


def test_a_file_of_the_users_does_not_stand_in_for_a_library(tmp_path, monkeypatch):
    (tmp_path / "pygraphviz.py").write_text("raise ImportError")
    monkeypatch.chdir(tmp_path)
    assert draw(Value(1)).save("a.png").read_bytes().startswith(b"\x89PNG")


def test_a_png_finds_packages_that_were_appended_to_the_path(tmp_path):
    venv.create(tmp_path / "bare", symlinks=os.name != "nt")
    python = venv.EnvBuilder().ensure_directories(tmp_path / "bare").env_exe
    folders = [str(Path(__file__).parents[2]), *sys.path]
    program = f"import sys; sys.path += {folders}\n{START}draw(Value(1)).save('a.png')"
    subprocess.run([python, "-c", program], cwd=tmp_path, check=True)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("executable", ["", None])
def test_a_python_that_cannot_be_started_again_says_so(executable, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", executable)
    with pytest.raises(RuntimeError, match=r"empty sys\.executable\. Save an \.svg"):
        draw(Value(1)).save(tmp_path / "a.pdf")
    assert draw(Value(1)).save(tmp_path / "a.svg").exists()


def test_plots_do_without_pygraphviz(tmp_path):
    program = """
import sys
plot_boundary(Neuron(2), *datasets.gate("or")).figure.savefig("plot.png")
assert "pygraphviz" not in sys.modules
"""
    run(program, tmp_path)


def test_a_dot_file_looks_the_same_through_the_dot_program(tmp_path):
    def places(svg):  # from the first neuron, as `dot` measures the margins in the machine's font
        centres = np.array(re.findall(r'cx="(.*?)" cy="(.*?)"', svg), float)
        return (centres - centres[0]).round(1).tolist()

    diagram = draw_network(MLP([2, 3, 1]))
    ours = places(diagram._repr_svg_())
    graph = pygraphviz.AGraph(str(diagram.save(tmp_path / "network.dot")))
    assert len(ours) == 4 and places(graph.draw(format="svg", prog="dot").decode()) == ours


@pytest.mark.parametrize(("make", "name"), [(draw, "old.svg"), (walkthrough, "old.html")])
def test_a_write_that_fails_keeps_the_old_file(make, name, tmp_path, monkeypatch):
    def full_disk(file):
        raise OSError(28, "No space left on device")

    (tmp_path / name).write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        make(Value(1) * 2).save(tmp_path / name)
    assert (tmp_path / name).read_text() == "old"
