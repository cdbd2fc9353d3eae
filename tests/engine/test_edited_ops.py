"""Whoever edits an op in ops.py changes it everywhere. The edits go into a copy of the package."""

import importlib
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tinygrad_edu
from tinygrad_edu import ops

USES = {
    "add": lambda x: x + 2,
    "subtract": lambda x: 2 - x,
    "multiply": lambda x: x * 2,
    "divide": lambda x: 2 / x,
    "negative": lambda x: -x,
    "power": lambda x: x**3,
    "exp": lambda x: x.exp(),
    "log": lambda x: x.log(),
    "tanh": lambda x: x.tanh(),
    "sigmoid": lambda x: x.sigmoid(),
    "relu": lambda x: x.relu(),
    "total": lambda x: x.sum(),
    "softmax": lambda x: x.softmax(),
    "log_softmax": lambda x: x.log_softmax(),
    "matmul": lambda x: x.reshape(-1, 1) @ np.array([[2.0, 3.0]]),
}
# Every op gives 1 more. Its rules get their usual y, and pass back three times as much.
EVERY_OP = """
for op in [x for x in globals().values() if isinstance(x, Op)]:
    op.forward = lambda *args, forward=op.forward: forward(*args) + 1
    op.rules = [lambda g, y, *args, rule=rule: 3 * rule(g, y - 1, *args) for rule in op.rules]
"""
SHAPES = [(), (2, 3), (100, 60)]


def edited_copy(folder, edit):
    """The package under the folder's name, with another ops.py."""
    package = shutil.copytree(Path(tinygrad_edu.__file__).parent, folder / folder.name)
    (package / "ops.py").write_text(edit((package / "ops.py").read_text("utf-8")), "utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", [str(folder), *sys.path])
        for name in [name for name in sys.modules if name.startswith("tinygrad_edu.")]:
            patch.setitem(sys.modules, name, sys.modules[name])  # the copy's migrations reset some
        return importlib.import_module(folder.name)


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    return edited_copy(tmp_path_factory.mktemp("edited"), lambda source: source + EVERY_OP)


def results_and_gradients(tg, use, numbers):
    """The op's result, and x's gradient by backward, by explain and by to_code."""

    def picked(x):  # one element, as a sum would be an edited op too
        return use(x).reshape(-1)[0]

    x = tg.Value(numbers, "x")
    picked(x).backward()
    code = tg.to_code(picked, x)
    written, gradients = code.function(**code.inputs)
    return [picked(x).item(), written], [x.grad, tg.explain(picked(x))[-1].total, gradients["x"]]


def test_no_op_is_left_out():
    assert set(USES) == {name for name, x in vars(ops).items() if isinstance(x, ops.Op)}


@pytest.mark.parametrize("name", USES)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_values_explain_and_to_code_follow_an_edit(edited, name, shape, dtype):
    numbers = np.random.default_rng(0).uniform(0.5, 1.5, shape).astype(dtype)
    results, gradients = results_and_gradients(tinygrad_edu, USES[name], numbers)
    new_results, new_gradients = results_and_gradients(edited, USES[name], numbers)
    assert_allclose(new_results, np.add(results, 1), 1e-6, 1e-6)
    assert_allclose(new_gradients, np.multiply(gradients, 3), 1e-4, 1e-6)


def test_a_flat_sigmoid_stops_fit_only_with_a_loss_that_does_not_start_from_logits(
    tmp_path_factory,
):
    def flatten(source):
        return source.replace("g * y * (1 - y))", "g * 0)")

    tg = edited_copy(tmp_path_factory.mktemp("flat"), flatten)
    X, y = tg.datasets.gate("or")
    usual, squared = (
        tg.fit(tg.Layer(2, 1, "sigmoid", seed=0), X, y, loss=loss).loss
        for loss in (None, tg.losses.mse)
    )
    assert usual[-1] < usual[0] / 2 and squared[-1] == squared[0]


def test_a_relu_that_was_made_leaky_is_leaky_in_every_layer(tmp_path_factory):
    def make_leaky(source):
        source = source.replace("np.maximum(x, 0)", "np.maximum(x, 0.1 * x)")
        return source.replace("np.where(x <= 0, 0, g)", "np.where(x <= 0, 0.1 * g, g)")

    tg = edited_copy(tmp_path_factory.mktemp("leaky"), make_leaky)
    for rows in 1, 5, 5000:
        for layer in tg.Neuron(1, "relu"), tg.Layer(1, 1, "relu"):
            layer.weight.data[...] = 1
            x = tg.Value(np.full((rows, 1), -2.0).squeeze(0) if rows == 1 else [[-2.0]] * rows)
            layer(x).sum().backward()
            assert_allclose(layer(x).data, -0.2)
            assert_allclose(x.grad, 0.1)
