"""Installs into new environments outside the checkout. They fetch the dependencies."""

import configparser
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
FIRST_LESSON = """
import importlib, pathlib, sys
import tinygrad_edu as tg
from tinygrad_edu.viz import draw, walkthrough

assert pathlib.Path(tg.__file__).is_relative_to(sys.prefix)
assert pathlib.Path(tg.__file__).with_name("py.typed").exists()
X, y = tg.datasets.gate("xor")
model = tg.MLP([2, 8, 1], output="sigmoid", seed=0)
tg.fit(model, X, y)
tg.save(model, "model.safetensors")
print(tg.load("model.safetensors").predict(X))
draw(model(X)).save("graph.png")
walkthrough(model(X).sum()).save("steps.html")
for name in "pytorch", "sklearn":
    try:
        importlib.import_module(f"tinygrad_edu.interop.{name}")
    except ImportError as error:
        print(str(error).partition("run: ")[2])
"""


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def source(tmp_path):
    clutter = shutil.ignore_patterns(".*", "build", "dist", "output", "*.egg-info", "__pycache__")
    return shutil.copytree(ROOT, tmp_path / "source", ignore=clutter)


def wheel(source):
    run(sys.executable, "-m", "build", source)  # the wheel is built from the sdist
    assert len(list(source.glob("dist/*.tar.gz"))) == 1
    return next(source.glob("dist/*.whl"))


def git_url(source):
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]:
        run(*git, *command)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_a_first_lesson_in_a_new_environment(package, source, tmp_path):
    builder = venv.EnvBuilder(with_pip=True)
    builder.create(tmp_path / "env")
    python = builder.ensure_directories(tmp_path / "env").env_exe
    run(python, "-I", "-m", "pip", "install", "--no-compile", package(source))
    printed = run(python, "-I", "-c", FIRST_LESSON, cwd=tmp_path, env={"PATH": ""})
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)
    of_the_readme = run(python, "-I", "-c", example, cwd=tmp_path, env={"PATH": ""})
    assert of_the_readme.splitlines() == re.findall(r"print\(.*\)  # (.*)", example)
    assert printed.splitlines() == [
        "[0 1 1 0]",
        'pip install ".[torch]"',
        'pip install ".[sklearn]"',
    ]
    assert (tmp_path / "graph.png").read_bytes().startswith(b"\x89PNG")
    assert "function show" in (tmp_path / "steps.html").read_text("utf-8")
    shutil.rmtree(tmp_path / "env")


def test_make_demo_refuses_an_old_python_and_then_works_with_a_new_one(source, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.version_info = (3, 10, 0)")
    old = f"env PYTHONPATH={tmp_path} {sys.executable}"
    first = subprocess.run(["make", "demo", f"PYTHON={old}"], cwd=source, capture_output=True)
    assert first.returncode != 0 and not (source / ".venv").exists()
    assert b"Expected Python 3.11 or newer" in first.stderr and b"PYTHON=" in first.stderr

    venv.create(source / ".venv")  # without pip, as a set-up that failed leaves it
    demo = subprocess.run(
        ["make", "demo", f"PYTHON={sys.executable}"], cwd=source, capture_output=True
    )
    assert demo.returncode == 0 and b"Pictures are in" in demo.stdout, demo.stderr
    assert b"Fontconfig" not in demo.stderr

    (source / ".venv/of-the-user").touch()
    (source / "setup.cfg").touch()
    run("make", ".venv/has-package", f"PYTHON={old}", cwd=source)
    assert (source / ".venv/of-the-user").exists()
    shutil.rmtree(source / ".venv")


def extras():
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg", "utf-8")
    lists = setup["options.extras_require"].items()
    return {extra: list(map(Requirement, text.strip().splitlines())) for extra, text in lists}


@pytest.mark.parametrize(("name", "too_old"), [("pandas", "2.2.1"), ("torch", "2.4.0")])
def test_no_extra_keeps_a_release_that_numpy_2_breaks(name, too_old):
    needs = [need for listed in extras().values() for need in listed if need.name == name]
    assert needs and not any(too_old in need.specifier for need in needs)


@pytest.mark.parametrize("extra", ["test", "bench"])
@pytest.mark.parametrize(("python", "wanted"), [("3.14", "==2.13.0"), ("3.15", ">=2.13")])
def test_torch_is_pinned_only_where_that_release_has_a_wheel(extra, python, wanted):
    torches = [need for need in extras()[extra] if need.name == "torch"]
    assert [x.specifier for x in torches if x.marker.evaluate({"python_version": python})] == [
        wanted
    ]


def test_the_import_loads_no_library_but_numpy():
    program = "import sys; old = {*sys.modules}; import tinygrad_edu; print(*{*sys.modules} - old)"
    loaded = {name.split(".")[0] for name in run(sys.executable, "-c", program).split()}
    libraries = {name for name in loaded - sys.stdlib_module_names if "cython" not in name}
    assert libraries == {"numpy", "tinygrad_edu"}
