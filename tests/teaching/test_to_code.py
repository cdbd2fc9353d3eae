import ast
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.special
from catalogue import CASES
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes
from numpy.testing import assert_allclose, assert_array_equal

import tinygrad_edu as tg
from tinygrad_edu import MLP, Neuron, Op, Sequential, Standardize, Value, losses, no_grad, to_code

X, y = tg.datasets.gate("xor")


def labelled(arrays):
    return [Value(x, f"x{i}") for i, x in enumerate(arrays)]


def assert_as_backward(code, inputs, result, leaves, tolerance=1e-10):
    value, gradients = code.function(**inputs)
    result.backward()
    assert_allclose(value, result.numbers, tolerance, tolerance, strict=True)
    for x in leaves:
        expected = np.asarray(x.grad, x.dtype)
        found = gradients.pop(x.label) if x.label in inputs else np.zeros_like(expected)
        assert_allclose(found, expected, tolerance, tolerance, strict=True)
    assert not gradients


def assert_right_here_and_there(function, here, there, tolerance=1e-10):
    """The code for one graph must serve another, which differs only in its numbers."""
    code = to_code(function(*labelled(here)))
    assert_tidy(code.source)
    for arrays in here, there:
        leaves = labelled(arrays)
        result = function(*leaves)
        inputs = code.inputs if arrays is here else to_code(result).inputs
        assert_as_backward(code, inputs, result, leaves, tolerance)
    return code


def assert_tidy(source):
    """Nothing is computed twice or never used, and nothing is multiplied by 1."""
    assert not re.search(r"(?<![\w.*] )(?<![\w.])1(\.0)? \* | [*/] 1(\.0)?(?![\w.])", source)
    function = ast.parse(source).body[1]
    names = [x for x in ast.walk(function) if isinstance(x, ast.Name)]
    assert {x.id for x in names} == {x.id for x in names if isinstance(x.ctx, ast.Load)}
    steps = [ast.unparse(x) for x in ast.walk(function) if isinstance(x, ast.BinOp | ast.Call)]
    steps = [x for x in steps if not re.match(r"np.(zeros|ones|full|float|add.at)|.*copy\(", x)]
    assert len(steps) == len(set(steps)), source


@pytest.mark.parametrize("case", CASES, ids=[case.name for case in CASES])
def test_every_op(case):
    def loss(*leaves):
        result = case.ours(*leaves)
        return (result * np.random.default_rng(1).uniform(0.5, 1.5, result.shape)).sum()

    def bare_sum(*leaves):  # whose gradient of 1 leaves the most to simplify
        return case.ours(*leaves).sum()

    rng = np.random.default_rng(2)
    others = [x * rng.uniform(0.5, 1, x.shape) for x in case.inputs]
    for function in loss, bare_sum:
        assert_right_here_and_there(function, case.inputs, others)
    if case.smooth:
        singles = [[x.astype(np.float32) for x in xs] for xs in (case.inputs, others)]
        assert_right_here_and_there(bare_sum, *singles, tolerance=1e-4)


MOVES = [
    lambda a, b: a + b,
    lambda a, b: a - (b - 1),
    lambda a, b: -(a * b.tanh()),
    lambda a, b: a / (b * b + 1),
    lambda a, b: (a.sigmoid() + 0.5) ** -b.sin(),
    lambda a, b: (-a.cos()) ** 2 * -1,
    lambda a, b: a.relu() - b.mean(),
    lambda a, b: tg.where(a > b, a, 2) * tg.maximum(a, b).tanh(),
    lambda a, b: a.sum(-1, keepdims=True).cos() * b if a.ndim else -a,
    lambda a, b: a[..., :1] + b if a.ndim else abs(a),
    lambda a, b: a.reshape(-1)[[0, 0, a.argmax()]].sum() + b.T.T,
    lambda a, b: a.softmax(0) * b if a.ndim else b,
    lambda a, b: tg.stack([a, a * 1, a + 0]).max(0) * b.detach().reshape(-1)[:1].tanh().sum(),
    lambda a, b: a.astype(np.float64).var() + b,
    lambda a, b: (a.reshape(-1) @ a.reshape(-1).tanh()).sin() + b,
    lambda a, b: losses.binary_cross_entropy(a.sigmoid().T, a.T.sin() ** 2) + b,
]


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(
    mutually_broadcastable_shapes(num_shapes=3, max_dims=3, max_side=3),
    st.lists(
        st.tuples(st.sampled_from(MOVES), st.integers(0, 99), st.integers(0, 99)), max_size=12
    ),
    st.integers(0, 1000),
)
def test_random_graphs(shapes, program, seed):
    def function(*leaves):
        nodes = list(leaves)
        for move, i, j in program:
            nodes.append(move(nodes[i % len(nodes)], nodes[j % len(nodes)]))
        return sum(node.sum() for node in nodes)

    rng = np.random.default_rng(seed)
    here, there = ([rng.normal(size=shape) for shape in shapes.input_shapes] for _ in range(2))
    assert_right_here_and_there(function, here, there, tolerance=1e-8)


def test_xor_reads_as_by_hand():
    code = to_code(losses.mse(MLP([2, 4, 1])(X), y))
    text = str(code)[code.source.index("# Forward") : code.source.index("\n\n\ndef checked")]
    assert [" ".join(line.split()) for line in text.splitlines()] == [
        "# Forward",
        "z1 = x.dot(w1.T) + b1 # (4, 4)",
        "a1 = np.tanh(z1) # (4, 4)",
        "z2 = a1.dot(w2.T) + b2 # (4, 1)",
        "t1 = z2 - target # (4, 1)",
        "loss = np.vdot(t1, t1) / 4",
        "",
        "# Backward",
        "d_z2 = t1 * 0.5 # (4, 1)",
        "d_a1 = d_z2.dot(w2) # (4, 4)",
        "d_w2 = d_z2.T.dot(a1) # (1, 4)",
        "d_b2 = d_z2.sum(0) # (1,)",
        "d_z1 = d_a1 * (1 - a1 ** 2) # (4, 4)",
        "d_w1 = d_z1.T.dot(x) # (4, 2)",
        "d_b1 = d_z1.sum(0) # (4,)",
        'return loss, {"w1": d_w1, "b1": d_b1, "w2": d_w2, "b2": d_b2}',
    ]
    assert code._repr_markdown_() == f"```python\n{code.source}```"


def test_the_saved_module_needs_only_numpy(tmp_path):
    x = Value([1.0, 2.0], "θ")
    to_code((x * x).sum()).save(tmp_path / "square.py")
    program = (
        "import sys, square; print(*square.forward_and_backward([3, 4])[1].values());"
        "assert 'tinygrad_edu' not in sys.modules"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path) == b"[6. 8.]\n"


def test_class_numbers_are_a_parameter_and_must_be_in_range():
    z = Value(np.random.default_rng(0).normal(size=(4, 3)), "z")
    code = to_code(losses.cross_entropy(z, [0, 1, 2, 0]))
    assert_array_equal(code.inputs["target"], [0, 1, 2, 0])
    inputs = code.inputs | {"target": [2, 2, 0, 1]}
    assert_as_backward(code, inputs, losses.cross_entropy(z, [2, 2, 0, 1]), [z])
    for wrong in -1, 3, 0.5:
        with pytest.raises(ValueError, match="selection by target"):
            code.function(z.data, [0, 1, 2, wrong])


def test_a_sigmoid_may_saturate_at_new_inputs():
    def loss(z):
        return losses.binary_cross_entropy(z.sigmoid().reshape(-1), [0, 1])

    code = assert_right_here_and_there(loss, [[[0.5], [-1.0]]], [[[200.0], [-900.0]]])
    assert code.function([[200], [-900]], [0, 1])[0] == 550


def test_probabilities_may_reach_0_and_1_at_new_inputs():
    assert_right_here_and_there(
        lambda p: losses.binary_cross_entropy(p, [0, 1, 1]), [[0.2, 0.5, 0.7]], [[1.0, 0.0, 1.0]]
    )


def test_other_shapes_are_refused():
    x = Value([1.0, 2.0, 3.0], "x")
    code = to_code(x[x > 1].mean())
    assert code.function([1, 2, 5], [True, False, True])[0] == 3
    with pytest.raises(ValueError, match=r"x of shape \(3,\), got \(3, 1\)"):
        code.function([[1], [2], [3]], [True, False, True])
    with pytest.raises(ValueError, match=r"selection by mask of shape \(2,\), got \(3,\)"):
        code.function([1, 2, 3], [True, True, True])
    with pytest.raises(TypeError, match=r"int64.*bool"):
        code.function([1, 2, 3], [0, 1, 2])


@pytest.mark.parametrize("form", [list, np.uint8, np.bool_, pd.DataFrame])
def test_data_as_users_hold_it(form):
    x = Value(X, "x")
    value, gradients = to_code((x + x - 3).sum()).function(form(X.tolist()))
    assert (value, gradients["x"].tolist()) == (-16, [[2, 2]] * 4)


def test_what_needed_no_gradient_is_a_parameter():
    model = Sequential(Standardize(X), Neuron(2, seed=0))
    model.layers[1].bias.requires_grad = False
    code = to_code(losses.mse(model(X), y))
    assert_array_equal(code.inputs["scaled_x"], 2 * X - 1)
    assert len(code.inputs) == 4
    assert len(code.function(**code.inputs)[1]) == 1


def test_a_condition_on_scalars_is_a_parameter():
    code = assert_right_here_and_there(lambda x: tg.where(x > 0, x * x, -x), [2.0], [-3.0])
    assert list(code.inputs) == ["x0", "mask"]


def test_inputs_are_what_the_graph_saw_and_nothing_is_touched():
    w = Value([1.0, 2.0], "w")
    loss = (w * w).sum()
    w.data += 1
    with no_grad():
        code = to_code(loss)
    assert code.function(**code.inputs)[0] == 5
    code.inputs["w"] -= 1
    assert (w.data.tolist(), w.grad.tolist()) == ([2, 3], [0, 0])
    with pytest.raises(ValueError, match="'w' to hold the same numbers"):
        to_code(loss + w.sum())


def test_a_loss_that_is_written_in_another_form_keeps_the_numbers_that_it_saw():
    z, t = Value([0.5, -1.0], "z"), Value([0.0, 1.0], "t")
    losses_before = [losses.binary_cross_entropy(p, t) for p in (z.sigmoid(), z * z / 2)]
    z.data, t.data = [0, 0], [1, 1]
    for loss in losses_before:
        code = to_code(loss)
        assert_as_backward(code, code.inputs, loss, [z, t])
        z.grad = t.grad = None


@pytest.mark.parametrize(
    "function",
    [
        lambda a, b: a * b,
        lambda a, b: (a + b).sin(),
        lambda a, b: a + b,
        lambda a, b: a.T + b.exp(),
    ],
)
def test_each_gradient_is_an_array_of_its_own(function):
    code = to_code(function(*labelled([np.eye(2), np.ones((2, 2))])).sum())
    arrays = [*code.inputs.values(), *code.function(**code.inputs)[1].values()]
    assert all(x.flags.writeable for x in arrays)
    assert sum(np.shares_memory(a, b) for a in arrays for b in arrays) == len(arrays)


def test_any_label_becomes_a_name_of_its_own():
    labels = ["np", "checked", "lambda", "x", "x", "x_2", "d_x", "t1", "2 x", "ﬁ", "fi", "?", "θ₁"]
    labels += ["{0}", 'a"):\n  raise SystemExit #', "__debug__", "None", 7]
    leaves = [Value(i + 1.0, label) for i, label in enumerate(labels)]
    total = sum((x * x).sin() for x in leaves)
    total.label = "x"
    code = to_code(total)
    total.backward()
    assert list(code.function(**code.inputs)[1].values()) == [x.grad for x in leaves]
    assert len(code.inputs) == len(labels)


def test_a_leaf_by_itself_and_an_array_of_one():
    assert to_code(Value(2.0, "x")).function(3) == (3, {"x": 1})
    assert_right_here_and_there(lambda x: x.tanh(), [[[0.5]]], [[[2.0]]])


def test_what_has_no_backward_pass_is_refused():
    with pytest.raises(ValueError, match=r"one number.*\(2,\)"):
        to_code(Value([1, 2]))
    with pytest.raises(RuntimeError, match="constant"):
        to_code(Value(1, requires_grad=False))
    with pytest.raises(TypeError, match="Expected a Value, got MLP"):
        to_code(MLP([2, 1]))


def test_deep_wide_and_indexed_graphs():
    def function(x):
        chain = x[0]
        for item in x:
            chain = (chain + item).sin() * x[1]
        return chain + tg.stack(list(x)).sum()

    here = np.linspace(0, 1, 400)
    code = assert_right_here_and_there(function, [here], [1 - here])
    assert code.source.count("np.array(") == 0


def test_a_derivative_can_be_written_out_and_differentiated():
    slope = tg.grad(lambda x: (x[[0, 0, 1]] ** 3).sum() + x[1:].softmax()[0] * x[0])
    assert_right_here_and_there(lambda x: slope(x).sin().sum(), [[1.0, 2, 3]], [[-1.0, 0.5, 2]])


def test_an_indexed_scalar():
    assert_right_here_and_there(lambda x: (x[None] * x[()]).sum() * x, [2.0], [3.0])


def test_each_input_keeps_its_dtype():
    here = [np.float32([1, 2]), np.float64(3), np.float64([4, 5])]
    there = [x + 1 for x in here]
    assert_right_here_and_there(lambda a, b, c: (a * b * c).sum(), here, there, tolerance=1e-6)


def test_dropout_and_a_layers_neuron():
    layer, x = tg.Layer(2, 3, seed=0), Value(X, "x")
    layer.weight.label, layer.bias.label = "weight", "bias"
    loss = tg.Dropout(0.5, seed=0)(layer(x)).sum() + layer.neurons[1](x).sum()
    code = to_code(loss)
    assert len(code.inputs) == 4  # the mask is one
    assert_as_backward(code, code.inputs, loss, [x, layer.weight, layer.bias])


def leaky_in_place(g, y, x):
    share = g.copy()
    share[x < 0] *= 0.1
    share += 0 * x
    return share


def largest_two(g, y, x):
    share = np.zeros_like(x)
    share[np.argsort(x)[-2:]] = g
    return share


def solve_for_matrix(g, y, a, b):
    return -np.outer(np.linalg.solve(a.T, g), y)


SCALE = np.array([1.0, 2.0, 3.0])
USERS = {
    "arctan": Op("arctan", np.arctan, lambda g, y, x: g / (1 + x**2)),
    "in place": Op("leaky", lambda x: np.where(x < 0, 0.1 * x, x), leaky_in_place),
    "sorting": Op("top", lambda x: np.sort(x)[-2:], largest_two),
    "cumsum": Op("cumsum", np.cumsum, lambda g, y, x: np.add.accumulate(g[::-1])[::-1]),
    "a held array": Op("scale", lambda x: x * SCALE, lambda g, y, x: g * SCALE),
    "a made array": Op("ends", lambda x: x[0] + x[-1], lambda g, y, x: g * np.array([1, 0, 1])),
    "a plain share": Op("floor", np.floor, lambda g, y, x: np.zeros(np.shape(x))),
    "repeat": lambda x: Op("total", np.sum, lambda g, y, x: np.repeat(g, len(x)))(x),
    "two results": Op("ramp", lambda x: np.modf(x)[0], lambda g, y, x: g),
    "einsum": Op("dot", lambda x: np.einsum("i,i", x, x), lambda g, y, x: 2 * g * x),
    "options": lambda x: Op("by", lambda x, a, n: x * a**n, lambda g, y, x, a, n: g * a**n)(
        x, np.sign(x.data), 3
    ),
    "linalg": lambda x: Op(
        "solve", np.linalg.solve, solve_for_matrix, lambda g, y, a, b: np.linalg.solve(a.T, g)
    )(np.outer(x, x) + np.eye(3), x),
    "variadic": lambda x: Op("sum", sum, lambda g, y, xs: [g] * len(xs), variadic=True)([x, x, 2]),
}


@pytest.mark.parametrize("op", USERS.values(), ids=USERS)
def test_an_op_of_the_users(op):
    here, there = [[0.5, -1.5, 2.5]], [[-2.5, -0.5, -3.5]]
    assert_right_here_and_there(lambda x: op(x).sin().sum(), here, there)


def through_a_view(g, y, x):
    share = np.zeros_like(x)
    share[1:][0] = g
    return share


def passing(g, y, x):
    return g


@pytest.mark.parametrize(
    ("forward", "rule"),
    [
        (lambda x: x if x.sum() > 0 else -x, passing),
        (lambda x: x, lambda g, y, x: g * float(x[0])),
        (lambda x: x, lambda g, y, x: g * x[0].item()),
        (np.asarray, passing),
        (scipy.special.erf, passing),
        (lambda x: x + np.random.default_rng().normal(size=x.shape), passing),
        (lambda x: x[1], through_a_view),
        (lambda x: x * SCALE, lambda g, y, x: g * (SCALE / 2) * 2),
    ],
)
def test_an_op_that_cannot_be_written_is_named(forward, rule):
    loss = Op("mine", forward, rule)(Value([1.0, 2.0, 3.0])).sum()
    with pytest.raises(TypeError, match="written as NumPy, got 'mine'"):
        to_code(loss)


def test_a_users_op_cannot_bake_in_the_size_of_a_selection():
    mean = Op("positives", lambda x: x.sum() / len(np.nonzero(x > 0)[0]), lambda g, y, x: g + 0 * x)
    code = to_code(mean(Value([1.0, -2.0, 3.0])))
    assert code.function([4, 4, -2])[0] == 3
    with pytest.raises(ValueError, match="selection"):
        code.function([1, 2, 3])
