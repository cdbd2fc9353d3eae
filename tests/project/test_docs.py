import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import tinygrad_edu
from tinygrad_edu import Module, Value, viz
from tinygrad_edu.interop.pytorch import from_torch, to_torch
from tinygrad_edu.interop.sklearn import MLPClassifier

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
    files = [*ROOT.glob("tinygrad_edu/**/*.py"), ROOT / "demos/from_scratch.py"]
    source = "".join(file.read_text("utf-8") for file in files)
    quoted = "".join(blocks(ROOT / "docs/source.md", "py")).splitlines()
    assert quoted and [line for line in quoted if line not in source] == []


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def test_links_lead_somewhere():
    for page in *PAGES, *ROOT.glob("homework/*.md"), *ROOT.glob("teachers/*.md"):
        for path, anchor in re.findall(r"\]\(([\w./]*)(?:#([\w-]+))?\)", prose(page)):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", prose(target).lower(), re.M)
                anchors = [re.sub(r"[^\w -]", "", x).replace(" ", "-") for x in headings]
                assert anchor in anchors, (page, path, anchor)


def test_public_names_have_docstrings_and_are_in_the_reference():
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    for module in tinygrad_edu, viz, tinygrad_edu.losses, tinygrad_edu.datasets:
        for name in module.__all__:
            assert inspect.getdoc(getattr(module, name)) and f"`{name}" in reference, name


def signature_of(function):
    """As the reference spells it: without types, and with double quotes."""
    signature = inspect.signature(function)
    bare = [x.replace(annotation=x.empty) for x in signature.parameters.values()]
    text = str(signature.replace(parameters=bare, return_annotation=signature.empty))
    text = text.replace("<class 'numpy.float64'>", "np.float64").replace("e-0", "e-")
    return text.replace("'", '"').replace("self, ", "")


def test_the_reference_gives_every_signature_with_its_defaults():
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    modules = tinygrad_edu, viz, tinygrad_edu.losses, tinygrad_edu.datasets
    functions = [getattr(module, name) for module in modules for name in module.__all__]
    functions += [to_torch, from_torch, MLPClassifier, tinygrad_edu.Perceptron.fit]
    for name in re.findall(
        r"`(\w+)\(\w[^`]*=[^`]*\)`", reference
    ):  # the methods that it spells out
        functions += [getattr(x, name) for x in (Value, Module) if hasattr(x, name)]
    never_given_arguments = tinygrad_edu.History, tinygrad_edu.no_grad
    for function in filter(callable, functions):
        if function not in never_given_arguments:
            assert f"`{function.__name__}{signature_of(function)}`" in reference


def test_one_command_redraws_every_picture(tmp_path):
    subprocess.run([sys.executable, ROOT / "docs/redraw.py", tmp_path], check=True)
    assert {p.name for p in tmp_path.iterdir()} == {p.name for p in ROOT.glob("docs/pictures/*")}


def test_the_readme_gives_the_size_of_each_step():
    def lines(files):
        return sum(file.read_text("utf-8").count("\n") for file in files)

    readme = (ROOT / "README.md").read_text("utf-8")
    rows = re.findall(r"^\| [123]\. .*", readme, re.M)
    first, second, _ = ({ROOT / x for x in re.findall(r"\((\S+\.py)\)", row)} for row in rows)
    sources = set(ROOT.glob("tinygrad_edu/**/*.py"))
    sizes = round(lines(first) / 50) * 50, round(lines(second) / 50) * 50
    sizes += (round(lines(sources - first - second), -3),)
    assert (len(first), len(second)) == (3, 3)
    assert [re.search(r"about ([\d,]+) lines", row)[1] for row in rows] == [f"{n:,}" for n in sizes]
