import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import tinygrad_edu
from tinygrad_edu import viz

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("d*/*.md")]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_examples_run_and_print_what_their_comments_say(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    program = "\n".join(blocks(page, "python"))
    exec(program, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*\)  # (.*)", program)


def test_quoted_source_lines_are_in_the_source():
    source = "".join(file.read_text("utf-8") for file in ROOT.glob("tinygrad_edu/**/*.py"))
    quoted = "".join(blocks(ROOT / "docs/source.md", "py")).splitlines()
    assert quoted and [line for line in quoted if line not in source] == []


def test_links_lead_somewhere():
    for page in *PAGES, *ROOT.glob("homework/*.md"), *ROOT.glob("teachers/*.md"):
        for target in re.findall(
            r"\]\(([\w./]+)(?:#[\w-]+)?\)", re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))
        ):
            assert (page.parent / target).exists(), (page, target)


def test_public_names_have_docstrings_and_are_in_the_reference():
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    for module in tinygrad_edu, viz, tinygrad_edu.losses, tinygrad_edu.datasets:
        for name in module.__all__:
            assert inspect.getdoc(getattr(module, name)) and f"`{name}" in reference, name


def test_one_command_redraws_every_picture(tmp_path):
    subprocess.run([sys.executable, ROOT / "docs/redraw.py", tmp_path], check=True)
    assert {p.name for p in tmp_path.iterdir()} == {p.name for p in ROOT.glob("docs/pictures/*")}


def test_the_readme_gives_the_size_of_the_files_to_read():
    def lines(names):
        sources = [(ROOT / f"tinygrad_edu/{name}.py").read_text("utf-8") for name in names.split()]
        return sum(source.count("\n") for source in sources)

    claims = set(re.findall(r"about (\d+) lines", (ROOT / "README.md").read_text("utf-8")))
    sizes = lines("ops engine"), lines("ops engine nn/module nn/layers losses optim")
    assert claims == {str(round(size / 50) * 50) for size in sizes}
