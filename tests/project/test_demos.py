import re
import runpy
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

DEMOS = Path(__file__).parents[2] / "demos"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run(name, pictures):
        runpy.run_path(str(DEMOS / f"{name}.py"))
        assert len(list(tmp_path.glob(f"output/{name}/*"))) == pictures
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    yield run
    plt.close("all")


def numbers(pattern, text):
    return [float(x) for x in re.findall(pattern.replace("#", r"(-?[\d.]+(?:e-\d+)?)"), text)]


def test_neuron(run):
    text = run("neuron", 4)
    assert "z 1.3094, step 1, sigmoid 0.7874" in text
    assert "sigmoid 0.007 0.119 0.269 0.500 0.731 0.881 0.993" in " ".join(text.split())
    best, crawls, arrives, _ = numbers("w = #", text)
    assert abs(arrives - best) < 0.01 and abs(crawls - best) > 1
    assert numbers("#% right", text) == [100, 100]


def test_perceptron(run):
    text = run("perceptron", 1)
    assert re.findall(r"predicts \[(.*)\]", text) == [
        "0 0 0 1",
        "0 1 1 1",
        "1 1 1 0",
        "1 1 0 0",
        "0 1 1 1",
    ]
    assert text.count("on the boundary") == 4 and text.count("did not converge") == 1


def test_backprop(run):
    assert numbers("by .*: +#", run("backprop", 2)) == [-0.16527] * 3


def test_xor(run):
    text = run("xor", 7)
    assert numbers("output #", text) == [0, 1, 1, 0]
    assert numbers("185 parameters do the work of 22, to #", text)[0] < 1e-12
    assert numbers("loss #", text) == sorted(numbers("loss #", text), reverse=True)
    assert numbers("says #", text) == pytest.approx([0, 1, 1, 0], abs=0.1)


@pytest.mark.filterwarnings("always::UserWarning")
def test_urgent_orders(run):
    text = run("urgent_orders", 1)
    assert numbers("line at #", text) == [17.3, 31.8, 46.3]
    perceptron, linear, raw, xor = numbers("#% of 10,000", text)
    assert min(perceptron, linear, xor) >= 95 and raw < 70


def test_training(run):
    text = run("training", 7)
    rate, batch, width, depth, activation = zip(*[iter(numbers("loss #", text))] * 3, strict=True)
    assert rate[1] < rate[0] < rate[2] and batch == tuple(sorted(batch))
    assert all(row == tuple(sorted(row, reverse=True)) for row in (width, depth, activation))
    assert numbers("squared error of #", text)[0] < 0.01


def test_failures(run):
    reports = re.split("BROKEN|MENDED", run("failures", 1))[1:]
    faults = ["Unscaled", "Identical", "No activation", "Dead", "Saturated", "Vanishing"]
    faults += ["Exploding", "Rate too high", "Rate too low", "Overfitting"]
    for fault, broken, mended in zip(faults, reports[::2], reports[1::2], strict=True):
        assert f"- {fault}" in broken and "No fault found" in mended


def test_real_data(run):
    iris, digits = numbers(r"#% of \d+ held-out", run("real_data", 3))
    assert min(iris, digits) >= 95


def test_to_pytorch(run):
    assert numbers("weights is #", run("to_pytorch", 0))[0] < 1e-12


def test_each_demo_is_listed_tested_and_uses_public_names_only():
    for demo in DEMOS.glob("*.py"):
        assert f"({demo.name})" in (DEMOS / "README.md").read_text()
        assert f"test_{demo.stem}" in globals()
        assert not re.search(r"\._[a-z]|tinygrad_edu\.(?!viz |interop)", demo.read_text("utf-8"))


@pytest.mark.parametrize(("name", "extra"), [("real_data", "sklearn"), ("to_pytorch", "torch")])
def test_a_demo_names_the_extra_that_it_needs(name, extra, tmp_path):
    (tmp_path / f"{extra}.py").write_text("raise ModuleNotFoundError")
    program = f"import runpy; runpy.run_path({str(DEMOS / name)!r} + '.py')"
    result = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert f'pip install ".[{extra}]"' in result.stderr.decode()
