"""engine.py and ops.py are a whole engine by themselves."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tinygrad_edu import Value, engine, ops

XOR = """
import sys
import numpy as np
from bare.engine import Node

X, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([[0], [1], [1], [0]])
rng = np.random.default_rng(0)
w1, b1, w2, b2 = weights = [Node(rng.normal(size=shape)) for shape in [(2, 8), 8, (8, 1), 1]]
for _ in range(1000):
    output = (X @ w1 + b1).tanh() @ w2 + b2
    (((output - y) ** 2).sum() / 4).backward()
    for w in weights:
        w.data -= 0.05 * w.grad
        w.grad = 0
assert "tinygrad_edu" not in sys.modules
print(abs(output.data - y).max())
"""


def test_copied_into_an_empty_package_they_train_xor(tmp_path):
    (tmp_path / "bare").mkdir()
    for module in engine, ops:
        shutil.copy(module.__file__, tmp_path / "bare")
    error = subprocess.check_output([sys.executable, "-c", XOR], cwd=tmp_path)
    assert float(error) < 0.01


@pytest.mark.parametrize("shapes", [((), ()), ((3,), ()), ((2, 1), (3,)), ((1, 3), (2, 2, 1))])
def test_the_bare_node_agrees_with_value(shapes):
    arrays = [np.random.default_rng(0).uniform(0.5, 2, shape) for shape in shapes]
    gradients = []
    for kind in engine.Node, Value:
        a, b = map(kind, arrays)
        y = (a * b - a / b + a**b + (1 - a) * (2 + b) + 2**a / 3 + 1 / -b).tanh() * (3 * a)
        (y @ np.ones(y.data.shape[-1]) if np.ndim(y.data) else y).sum().backward()
        gradients.append((a.grad, b.grad))
    for bare, full in zip(*gradients, strict=True):
        assert_allclose(bare, full, strict=True)


def test_a_change_to_a_weight_leaves_an_older_graph_alone():
    x = engine.Node([3.0])
    y = x * x
    x.data -= 1
    y.backward()
    assert x.grad == 6


def test_an_inner_node_shows_the_latest_pass_and_a_leaf_their_sum():
    a = engine.Node(2.0)
    h = a * 5
    (h * 10).backward()
    (h * 100).backward()
    assert (h.grad, a.grad) == (100, 550)


def test_a_node_prints_its_data_and_grad():
    a = engine.Node(2.0)
    (a * 3).backward()
    assert repr(a) == "Node(data=2.0, grad=3.0)"


@pytest.mark.parametrize("kind", [engine.Node, Value])
@pytest.mark.parametrize("start", [0.5, [0.5]])
def test_a_change_to_a_results_data_leaves_its_rules_alone(kind, start):
    a = kind(start)
    h = a.tanh()
    h.data += 1
    h.backward()
    assert_allclose(a.grad, 1 - np.tanh(0.5) ** 2)
    assert_allclose((h * 1).data, np.tanh(0.5) + 1)
