import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from homework_answers import ANSWERS, source_after
from numpy.testing import assert_allclose

from tinygrad_edu import datasets, engine, ops

ROOT = Path(__file__).parents[2]
DEMO = ROOT / "demos/from_scratch.py"
IMPORT = "\nfrom tinygrad_edu.engine import Node\n"


def check_what_it_prints(folder):
    printed = subprocess.check_output([sys.executable, DEMO.name], cwd=folder, text=True)
    count, xor, orders = printed.splitlines()
    assert count == "A 2-8-1 network has 33 parameters."
    assert xor.endswith("[0 1 1 0]")
    assert float(re.fullmatch(r"Accuracy on fresh urgent orders: (.*)%", orders)[1]) >= 95


def test_it_runs_beside_only_the_two_files_of_the_engine(tmp_path):
    package = tmp_path / "tinygrad_edu"  # which comes before the installed one
    package.mkdir()
    (package / "__init__.py").touch()
    for module in engine, ops:
        shutil.copy(module.__file__, package)
    shutil.copy(DEMO, tmp_path)
    check_what_it_prints(tmp_path)


def test_one_changed_import_runs_it_on_the_answer_to_the_homework(tmp_path):
    (tmp_path / "my_engine.py").write_text(source_after(len(ANSWERS)), "utf-8")
    demo = DEMO.read_text("utf-8")
    assert IMPORT in demo
    changed = demo.replace(IMPORT, "\nfrom my_engine import MyValue as Node\n")
    (tmp_path / DEMO.name).write_text(changed, "utf-8")
    check_what_it_prints(tmp_path)


@pytest.mark.parametrize("sizes", [[2, 8, 1], [3, 4, 4, 2]])
def test_its_count_gradients_and_step_are_those_of_pytorch(sizes):
    demo = runpy.run_path(str(DEMO))
    model, net = demo["MLP"](sizes), torch.nn.Sequential()
    for layer in model.layers:
        weights = np.array([[w.data for w in neuron.weights] for neuron in layer.neurons])
        linear = torch.nn.Linear(*weights.shape[::-1], dtype=torch.float64)
        linear.weight.data, linear.bias.data[:] = torch.tensor(weights), 0
        net.extend([linear, torch.nn.Tanh()])
    assert len(model.parameters()) == sum(p.numel() for p in net.parameters())

    def in_our_order(field):
        rows = [torch.column_stack([field(x.weight), field(x.bias)]) for x in net[::2]]
        return torch.cat([x.ravel() for x in rows])

    X = np.random.default_rng(1).normal(size=(5, sizes[0]))
    sum((output**2).sum() for output in model(list(X.T))).backward()
    (net(torch.tensor(X)) ** 2).sum().backward()
    assert_allclose([p.grad for p in model.parameters()], in_our_order(lambda p: p.grad), 1e-12)
    demo["SGD"](model.parameters(), 0.1).step()
    torch.optim.SGD(net.parameters(), 0.1).step()
    assert_allclose([p.data for p in model.parameters()], in_our_order(lambda p: p.data), 1e-12)


def test_its_orders_follow_the_linear_rule_of_the_datasets():
    orders = runpy.run_path(str(DEMO))["orders"]
    orders.__globals__["rng"] = np.random.default_rng(42)
    assert (orders(200)[1] == datasets.urgent_orders(200, "linear", seed=42)[1]).all()
