import ast
import copy
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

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
        assert_allclose(gradients.pop(x.label), expected, tolerance, tolerance, strict=True)
    assert not gradients


def assert_right_here_and_there(function, here, there, tolerance=1e-10):
    """The code must serve numbers that it never saw. Nothing but those is passed anew."""
    code = to_code(function, *labelled(here))
    assert_tidy(code.source)
    for arrays in here, there:
        leaves = labelled(arrays)
        inputs = code.inputs | {x.label: x.numbers for x in leaves}
        assert_as_backward(code, inputs, function(*leaves), leaves, tolerance)
    return code


def assert_tidy(source):
    """Nothing is computed twice or never used, and nothing is multiplied by 1."""
    assert not re.search(r"(?<![\w.*] )(?<![\w.])1(\.0)? \* | [*/] 1(\.0)?(?![\w.])", source)
    function = ast.parse(source).body[1]
    names = [x for x in ast.walk(function) if isinstance(x, ast.Name)]
    assert {x.id for x in names} == {x.id for x in names if isinstance(x.ctx, ast.Load)}
    steps = [ast.unparse(x) for x in ast.walk(function) if isinstance(x, ast.BinOp | ast.Call)]
    steps = [x for x in steps if not re.match(r"np.(zeros|array|full|float|add.at)|.*copy\(", x)]
    assert len(steps) == len(set(steps)), source


WRITTEN = [case for case in CASES if not case.name.startswith("index-by-comparison")]


@pytest.mark.parametrize("case", WRITTEN, ids=[case.name for case in WRITTEN])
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
    lambda a, b: a.reshape(-1)[[0, 0, -1]].sum() + b.T.T,
    lambda a, b: a.softmax(0) * b if a.ndim else b,
    lambda a, b: tg.stack([a, a * 1, a + 0]).max(0) * b.detach().reshape(-1)[:1].tanh().sum(),
    lambda a, b: a.astype(np.float64).var() + b,
    lambda a, b: (a.reshape(-1) @ a.reshape(-1).tanh()).sin() + b,
    lambda a, b: losses.binary_cross_entropy(a.sigmoid().T, a.T.sin() ** 2) + b,
    lambda a, b: a * (a > b) - (b <= 0.5) * b,
    lambda a, b: tg.where((a > 0) & (b < a) | (a < -1), a.sin(), b.detach()),
    lambda a, b: tg.where(~(a[None] >= 0), a, b) + (a[None] > 0).sum(),
    lambda a, b: (a - a.detach().max()).exp() * np.sign(b),
    lambda a, b: a * Value(a > b) + b,
    lambda a, b: a * no_grad(lambda: (a * b).tanh())(),
    lambda a, b: a + np.floor(b.detach()) + np.where(a == a.max(), 1.5, 0),
    lambda a, b: tg.grad(lambda x: (x.relu() * x.sin() * (x < 1)).sum())(a.tanh()) + b,
]


def test_a_mask_is_computed_anew():
    code = to_code(lambda x: (x * (x > 0)).sum(), Value([1.0, -2, 3], "x"))
    value, gradients = code.function(x=[5, 7, -1])
    assert (value, gradients["x"].tolist()) == (12, [1, 1, 0])


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(
    mutually_broadcastable_shapes(num_shapes=3, max_dims=3, max_side=3),
    st.lists(
        st.tuples(st.sampled_from(MOVES), st.integers(0, 99), st.integers(0, 99)), max_size=12
    ),
    st.integers(0, 1000),
)
def test_random_functions(shapes, program, seed):
    def function(*leaves):
        nodes = list(leaves)
        for move, i, j in program:
            nodes.append(move(nodes[i % len(nodes)], nodes[j % len(nodes)]))
        return sum(node.sum() for node in nodes)

    rng = np.random.default_rng(seed)
    here, there = ([rng.normal(size=shape) for shape in shapes.input_shapes] for _ in range(2))
    assert_right_here_and_there(function, here, there, tolerance=1e-8)


def test_xor_reads_as_by_hand():
    code = to_code(lambda: losses.mse(MLP([2, 4, 1])(X), y))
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
    to_code(lambda: (x * x).sum()).save(tmp_path / "square.py")
    program = (
        "import sys, square; print(*square.forward_and_backward([3, 4])[1].values());"
        "assert 'tinygrad_edu' not in sys.modules"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path) == b"[6. 8.]\n"


def test_class_numbers_are_a_parameter_and_must_be_in_range():
    z = Value(np.random.default_rng(0).normal(size=(4, 3)), "z")
    code = to_code(lambda: losses.cross_entropy(z, [0, 1, 2, 0]))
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
    code = to_code(lambda: x[np.array([False, True, True])].mean())
    assert code.function([1, 2, 5], [True, False, True])[0] == 3
    with pytest.raises(ValueError, match=r"x of shape \(3,\), got \(3, 1\)"):
        code.function([[1], [2], [3]], [True, False, True])
    with pytest.raises(ValueError, match=r"selection by mask of shape \(2,\), got \(3,\)"):
        code.function([1, 2, 3], [True, True, True])
    with pytest.raises(TypeError, match="mask of bool, got int64"):
        code.function([1, 2, 3], [0, 1, 2])


@pytest.mark.parametrize("form", [list, np.uint8, np.bool_, pd.DataFrame])
def test_data_as_users_hold_it(form):
    x = Value(X, "x")
    value, gradients = to_code(lambda: (x + x - 3).sum()).function(form(X.tolist()))
    assert (value, gradients["x"].tolist()) == (-16, [[2, 2]] * 4)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("passed", [False, True])
def test_a_models_code_takes_raw_rows_through_standardize_and_frozen_layers(dtype, passed):
    rng = np.random.default_rng(0)
    rows, others = rng.normal(50, 9, (2, 40, 2))
    network = MLP([2, 3, 3, 2], "relu", "softmax", seed=0, dtype=dtype)
    model = Sequential(Standardize(rows, dtype=dtype), tg.Dropout(0.5), network).eval()
    network.layers[0].weight.requires_grad = network.layers[0].bias.requires_grad = False

    def loss(rows, classes):
        return losses.cross_entropy(model(rows), classes)

    classes, other_classes = rng.integers(0, 2, (2, 40))
    code = to_code(loss, rows, classes) if passed else to_code(lambda: loss(rows, classes))
    assert set(code.inputs) == {"x", "mean", "std", "w1", "b1", "w2", "b2", "w3", "b3", "target"}
    assert_array_equal(code.inputs["x"], rows)
    learning = [x for layer in network.layers[1:] for x in (layer.weight, layer.bias)]
    for x, name in zip(learning, ["w2", "b2", "w3", "b3"], strict=True):
        x.label = name
    inputs = code.inputs | {"x": others, "target": other_classes}
    assert_as_backward(code, inputs, loss(others, other_classes), learning, 1e-5)


def test_a_model_that_was_fitted_on_a_table_takes_tables_and_arrays():
    table, model = pd.DataFrame(2 * X + [0, 5], columns=["a", "b"]), MLP([2, 3, 1], seed=0)
    tg.fit(model, table, y, epochs=1, seed=0)
    for rows in table[["b", "a"]], table.to_numpy():
        code = to_code(lambda rows: losses.mse(model(rows), y), rows)
        assert_array_equal(code.inputs["x"], table)
        assert_allclose(code.function(**code.inputs)[0], losses.mse(model(table), y).item())


ARRAYS = {
    "arithmetic": lambda w, a: (w * (a - a.mean()) / np.sqrt(1 + a**2)).sum(),
    "mask": lambda w, a: (w * a * (a > 1)).sum(),
    "condition": lambda w, a: tg.where(a, w * w, 3).sum() + np.where(a == 2, w, 0).sum(),
    "a choice of whole numbers": lambda w, a: w[np.where(a[0], 1, 2)] * np.where(w[0] > 0, 1, -1),
    "a mean of some": lambda w, a: w.sum() * np.mean(a, where=a > 0),
    "whole numbers that count nothing": lambda w, a: w @ np.clip(a, a[2], 5) * np.fmax(1, a[0]),
    "the opposite": lambda w, a: tg.where(np.logical_not(w[0] > a[0]), w[1], w[2]),
    "indices": lambda w, a: (w[a] * w[a[::-1]]).sum() * w[a[0]],
    "a constant's rows": lambda w, a: (Value(np.eye(3), requires_grad=False)[a] @ w).sin().sum(),
    "limits": lambda w, a: w.clip(-a, a).sum(),
    "targets": lambda w, a: losses.mse(w[:, None], a),
    "classes": lambda w, a: losses.cross_entropy(np.outer(w, w), a[:, None]),
    "classes in a Value": lambda w, a: losses.cross_entropy(np.outer(w, w), w.detach() * 0 + a),
    "moved logits": lambda w, a: losses.binary_cross_entropy(w.sigmoid()[a], a / 2),
    "in a derivative": lambda w, a: tg.grad(lambda x: x[a].sum() + (x[a] ** 3)[0])(w) @ w,
    "classes in a derivative": lambda w, a: (
        tg.grad(losses.cross_entropy)(np.outer(w, w), a) ** 2
    ).sum(),
    "a derivative by it": lambda w, a: tg.grad(lambda x: (x * w).sin().sum())(a).sum(),
    "a derivative under no_grad": lambda w, a: no_grad(tg.grad(lambda x: x[a].var()))(w) @ w,
}


@pytest.mark.parametrize("function", ARRAYS.values(), ids=ARRAYS)
def test_an_array_that_is_passed_is_followed_through_every_step(function):
    code = to_code(function, Value([0.5, -1.5, 2.5], "w"), np.array([0, 2, 1]))
    w, other = Value([-3.0, 1.5, 0.5], "w"), np.array([2, 2, 0])
    name = "target" if "target" in code.inputs else "a"
    assert code.inputs[name].tolist() == [0, 2, 1]
    assert_as_backward(code, code.inputs | {"w": w.data, name: other}, function(w, other), [w])


def test_inputs_are_named_by_label_by_layer_or_as_the_function_names_them():
    def function(a, b, c, rows, scale, plain):
        return (a * b * c * Neuron(2)(rows) * scale * plain).sum()

    args = Value(1.0, "θ"), Value(2.0), Value(3.0, requires_grad=False), X, np.ones(4), 5
    assert set(to_code(function, *args).inputs) == {"θ", "b", "c", "x", "w", "b_2", "scale"}
    assert to_code(np.tanh, Value(0.0)).function(0)[0] == 0


def test_each_gradient_is_named_after_its_own_parameter():
    code = to_code(lambda b: Neuron(2)(X).sum() * b, Value(2.0))
    assert '{"b": d_b, "w": d_w, "b_2": d_b_2}' in code.source


def test_no_variable_is_named_after_the_number_that_it_once_had():
    def source(numbers):
        return to_code(lambda w, a: w * a.mean(), Value(2.0), np.array(numbers)).source

    assert source([1.0, 2.0]) == source([3.0, 5.0])


def test_a_constant_from_outside_is_a_parameter_even_if_it_is_one_number():
    scale = Value(3.0, requires_grad=False)
    code = to_code(lambda x: x**2 * scale, Value(2.0))
    assert code.function(x=2, constant=5) == (20, {"x": 20})


def test_whole_numbers_at_first_do_not_rule_out_fractions_later():
    code = to_code(lambda w, a: (w * a).sum(), Value(2.0), np.array([1, 2]))
    assert code.function(2, [0.5, 0.25]) == (1.5, {"w": 0.75})


def test_a_condition_on_scalars_is_a_step():
    code = assert_right_here_and_there(lambda x: tg.where(x > 0, x * x, -x), [2.0], [-3.0])
    assert list(code.inputs) == ["x0"]


@pytest.mark.parametrize(
    "function",
    [lambda a, b: a * (a > 0) + 0.1 * b * ~(a > 0), lambda a, b: a * b * ((a > 0) + (b > 0))],
)
def test_comparisons_of_scalars_can_be_negated_and_joined(function):
    assert_right_here_and_there(function, [2.0, 3.0], [-3.0, 0.5])


def test_a_constant_that_is_made_trainable_takes_the_gradient_away_from_its_source():
    def function(x):
        again = x.detach()
        again.requires_grad = True
        with no_grad():
            p = x.sigmoid()
        return (x * again).sum() + losses.binary_cross_entropy(p[::-1], [0, 1])

    assert_right_here_and_there(function, [[1.0, 2.0]], [[-300.0, 0.5]])


def test_a_weight_that_was_frozen_while_it_was_used_gets_no_gradient():
    def function(a, b):
        b.requires_grad = False
        product = a * b
        b.requires_grad = True
        return product

    assert_right_here_and_there(function, [2.0, 3.0], [4.0, 5.0])


def test_a_large_relu_passes_no_infinite_gradient_where_it_is_flat():
    here, there = np.random.default_rng(0).normal(size=(2, 5000))
    assert_right_here_and_there(lambda x: x.relu().sin().sum(), [here], [there])
    with np.errstate(divide="ignore"):
        assert_right_here_and_there(lambda x: x.relu().sqrt().sum(), [here], [there])


def in_place(x):
    mask = x > 0
    mask &= x < 2
    return (x * mask).sum()


def reads_grad(x):
    (x * x).sum().backward()
    return (x * x.grad).sum()


def steps_under_no_grad(x):
    with no_grad():
        x -= 1
    return x.sum()


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda x: x.sum() if x[0] > 0 else -x.sum(), "an `if`.*Write where"),
        (lambda x: x.sum() if x[0] else -x.sum(), "an `if`"),
        (lambda x: x.sum() if (x > 0).any() else -x.sum(), "an `if`"),
        (lambda x: max(x[0], x[1]), "an `if`"),
        (lambda x: (x * x.data).sum(), r"\.data\. Use x\.detach"),
        (steps_under_no_grad, "change data outside"),
        (lambda x: x.sum() * x[0].item(), r"\.item\(\).*detach"),
        (lambda x: x.sum() * float(x[0].detach()), r"float\(\)"),
        (lambda x: x.sum() * round(x[0]), r"\.item\(\)"),
        (lambda x: x[: (x > 0).sum()].sum(), "or the like"),
        (lambda x: x.sum() * np.allclose(x, 1), "or the like"),
        (lambda x: x.sum() * x.tolist()[0], r"\.tolist\(\)"),
        (lambda x: x[x.argmax()], r"argmax\(\)\. Use x\.max"),
        (lambda x: x[np.argmin(x)], r"argmin\(\)\. Use x\.min"),
        (reads_grad, r"\.grad\. Use grad"),
        (lambda x: (x * copy.deepcopy(x)).sum(), "a copy of a Value"),
        (lambda x: (x * np.array(x.detach())).sum(), r"np\.array\(x\)"),
        (lambda x: x.sum() * SCALE[x > 0].sum(), r"plain\[x\]"),
        (lambda x: x[x > 0].sum(), "^Expected steps.*selection whose size.*write where"),
        (lambda x: x[np.where(x > 0)].sum(), "selection whose size"),
        (lambda x: x.sum() * len(np.unique(x.detach())), "selection whose size"),
        (lambda x: x.sum() * np.repeat(x.detach(), 1 * (x > 0)).size, "a count or an axis"),
        (lambda x: x.sum() * len(np.histogram(x.detach(), "fd")[0]), "selection whose size"),
        (lambda x: x[None].mean(1 * (x[0] > 0)).sum(), "a count or an axis"),
        (lambda x: x.sum() * len(np.diff(x.detach(), (x > 0).sum())), "a count or an axis"),
        (lambda x: x.sum() * len(np.linspace(x[0].detach(), 1, (x > 0).sum())), "a count or"),
        (lambda x: x.sum() * (x[None] > 0).any(axis=(x < 0).sum()).size, "a count or an axis"),
        (lambda x: (x * copy.deepcopy(x > 0)).sum(), "a copy of a Value or an array"),
        (lambda x: print(f"{(x > 0).mean():.0%}"), "or the like"),
        (lambda x: x[0] * ((x[1] > 0) - (x[1] < 0)), "numpy boolean subtract"),
        (in_place, "in place"),
        (lambda x: x.sum() * MLP([3, 1]).predict(SCALE), r"predict\. Call model"),
        (lambda x: tg.Dropout(0.5)(x).sum(), r"Dropout in training.*eval\(\)"),
    ],
)
def test_what_would_hold_for_one_run_only_is_refused(function, words):
    with pytest.raises(TypeError, match=words):
        to_code(function, Value([1.0, 2.0, 3.0]))
    assert (Value([1.0, -1.0]) > 0).tolist() == [True, False]  # all is as before


def test_a_result_from_before_the_function_ran_is_refused():
    x = Value([1.0, -2.0])
    loss = (x * (x > 0)).sum()
    with pytest.raises(TypeError, match=r"Expected a function, got Value.*to_code\(lambda: "):
        to_code(loss)
    with pytest.raises(TypeError, match="computed before the function ran"):
        to_code(lambda: loss)


@pytest.mark.parametrize("use", [lambda x, mask: x * mask, lambda x, mask: mask * x])
def test_a_mask_that_was_kept_from_an_earlier_call_is_refused(use):
    kept = {}

    def function(x):
        return use(x.sin().cos(), kept.setdefault("mask", x > 0)).sum()

    to_code(function, Value([1.0, -2.0]))
    with pytest.raises(TypeError, match="computed before the function ran"):
        to_code(function, Value([1.0, -2.0]))


def test_data_that_changes_while_the_function_runs_is_refused():
    x = Value([1.0, 2.0])
    lent = x.data

    def function():
        before = x.sum()
        lent[0] = 7
        return before * x.sum()

    with pytest.raises(TypeError, match="changed while the function ran"):
        to_code(function)


def test_the_function_runs_once_and_nothing_is_touched():
    w, ids, results = Value([1.0, 2.0], "w"), np.array([1, 1]), []
    with no_grad():
        code = to_code(lambda ids: results.append((w[ids] * w).sum()) or results[0], ids)
    code.inputs["w"] -= 1
    ids[0] = 0
    assert (w.data.tolist(), w.grad.tolist(), len(results)) == ([1, 2], [0, 0], 1)
    results[0].backward()  # an ordinary graph
    assert w.grad.tolist() == [2, 5]


def test_another_thread_is_not_written_down():
    x = Value([1.0, -2.0])
    with ThreadPoolExecutor() as pool:
        seen = []
        to_code(lambda: seen.append(pool.submit(x.tolist).result()) or x.sum())
        assert seen == [[1, -2]]
        with pytest.raises(TypeError, match="Move the lines"):
            to_code(lambda: pool.submit(x.sum).result())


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
    code = to_code(lambda *xs: function(*xs).sum(), *labelled([np.eye(2), np.ones((2, 2))]))
    arrays = [*code.inputs.values(), *code.function(**code.inputs)[1].values()]
    assert all(x.flags.writeable for x in arrays)
    assert sum(np.shares_memory(a, b) for a in arrays for b in arrays) == len(arrays)


def test_any_label_becomes_a_name_of_its_own():
    labels = ["np", "checked", "lambda", "x", "x", "x_2", "d_x", "t1", "2 x", "ﬁ", "fi", "?", "θ₁"]
    labels += ["{0}", 'a"):\n  raise SystemExit #', "__debug__", "None", 7]
    leaves = [Value(i + 1.0, label) for i, label in enumerate(labels)]

    def function():
        total = sum((x * x).sin() for x in leaves)
        total.label = "x"
        return total

    code = to_code(function)
    function().backward()
    assert list(code.function(**code.inputs)[1].values()) == [x.grad for x in leaves]
    assert len(code.inputs) == len(labels)


def test_a_leaf_by_itself_and_an_array_of_one():
    assert to_code(lambda x: x, Value(2.0)).function(3) == (3, {"x": 1})
    assert_right_here_and_there(lambda x: x.tanh(), [[[0.5]]], [[[2.0]]])


def test_what_has_no_backward_pass_is_refused():
    with pytest.raises(ValueError, match=r"one number.*\(2,\)"):
        to_code(lambda: Value([1, 2]))
    with pytest.raises(RuntimeError, match="constant"):
        to_code(lambda: Value(1, requires_grad=False))
    with pytest.raises(TypeError, match="return a Value, got MLP"):
        to_code(lambda: MLP([2, 1]))


def test_deep_wide_and_indexed_graphs():
    def function(x):
        chain = x[0]
        for item in x:
            chain = (chain + item).sin() * x[1]
        return chain + tg.stack(list(x)).sum()

    here = np.linspace(0, 1, 400)
    code = assert_right_here_and_there(function, [here], [1 - here])
    assert code.source.count("np.zeros(") == 1  # and not one for each index


def test_a_derivative_can_be_written_out_and_differentiated():
    slope = tg.grad(lambda x: (x[[0, 0, 1]] ** 3).sum() + x[1:].softmax()[0] * x[0])
    assert_right_here_and_there(lambda x: slope(x).sin().sum(), [[1.0, 2, 3]], [[-1.0, 0.5, 2]])


def test_an_indexed_scalar():
    assert_right_here_and_there(lambda x: (x[None] * x[()]).sum() * x, [2.0], [3.0])


def test_each_input_keeps_its_dtype():
    here = [np.float32([1, 2]), np.float64(3), np.float64([4, 5])]
    there = [x + 1 for x in here]
    assert_right_here_and_there(lambda a, b, c: (a * b * c).sum(), here, there, tolerance=1e-6)


def test_a_layers_neuron_has_the_layers_current_weights():
    layer, x = tg.Layer(2, 3, seed=0), Value(X, "x")
    layer.weight.label, layer.bias.label = "weight", "bias"
    neuron = layer.neurons[1]
    layer.weight.data += 1

    def loss():
        return layer(x).sum() + neuron(x).sum() * layer.neurons[0](x).sum()

    code = to_code(loss)
    assert len(code.inputs) == 3
    assert_as_backward(code, code.inputs, loss(), [x, layer.weight, layer.bias])


def leaky_in_place(g, y, x):
    share = g.copy()
    share[x < 0] *= 0.1
    return share


def to_the_largest_two(g, y, x):
    return np.where(np.argsort(np.argsort(x)) > 0, g.sum(), 0)


def solve_for_matrix(g, y, a, b):
    return -np.outer(np.linalg.solve(a.T, g), y)


SCALE = np.array([1.0, 2.0, 3.0])
USERS = {
    "arctan": Op("arctan", np.arctan, lambda g, y, x: g / (1 + x**2)),
    "sorting": Op("top", lambda x: np.sort(x)[-2:].sum(), to_the_largest_two),
    "argmax": Op("top", lambda x: x[x.argmax()], lambda g, y, x: g * (x == y)),
    "cumsum": Op("cumsum", np.cumsum, lambda g, y, x: np.add.accumulate(g[::-1])[::-1]),
    "a held array": Op("scale", lambda x: x * SCALE, lambda g, y, x: g * SCALE),
    "a derived array": Op("scale", lambda x: x * SCALE, lambda g, y, x: g * (SCALE / 2) * 2),
    "a made array": Op("ends", lambda x: x[0] + x[-1], lambda g, y, x: g * np.array([1, 0, 1])),
    "a plain share": Op("floor", np.floor, lambda g, y, x: np.zeros(np.shape(x))),
    "repeat": lambda x: Op("total", np.sum, lambda g, y, x: np.repeat(g, len(x)))(x),
    "two results": Op("ramp", lambda x: np.modf(x)[0], lambda g, y, x: g),
    "einsum": Op("dot", lambda x: np.einsum("i,i", x, x), lambda g, y, x: 2 * g * x),
    "options": lambda x: Op("by", lambda x, a, n: x * a**n, lambda g, y, x, a, n: g * a**n)(
        x, np.sign(x), 3
    ),
    "linalg": lambda x: Op(
        "solve", np.linalg.solve, solve_for_matrix, lambda g, y, a, b: np.linalg.solve(a.T, g)
    )(np.outer(x, x) + np.eye(3), x),
    "named results": lambda x: Op(
        "logdet", lambda a: np.linalg.slogdet(a).logabsdet, lambda g, y, a: g * np.linalg.inv(a).T
    )(np.outer(x, x) + np.eye(3)),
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


WEIGHT = Value(2.0)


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
        (lambda x: x, lambda g, y, x: g * np.random.default_rng().normal(size=x.shape)),
        (lambda x: x[1], through_a_view),
        (lambda x: x, leaky_in_place),
        (lambda x: x / len(np.nonzero(x > 0)[0]), passing),
        (lambda x: x / x[x > 0].size, passing),
        (lambda x: x * WEIGHT.data, passing),
    ],
)
def test_an_op_that_cannot_be_written_is_named(forward, rule):
    with pytest.raises(TypeError, match="written as NumPy, got 'mine'"):
        to_code(lambda x: Op("mine", forward, rule)(x).sin().sum(), Value([1.0, 2.0, 3.0]))


@pytest.mark.parametrize(
    "function",
    [
        lambda w, a: w.ravel()[a.argsort(None)] @ np.arange(4.0),
        lambda w, a: (w * ((a > 0) * np.int8(100) + np.int8(100))).sum(),
        lambda w, a: (w * (a.astype(np.int8) * np.int64(100))).sum(),
        lambda w, a: w[np.int64(1)].sum() * a.sum(None),
    ],
)
def test_a_none_and_the_dtype_of_a_number_are_kept(function):
    w, other = Value([[1.0, 2.0], [3.0, 5.0]], "w"), np.array([[4, -1], [2, 3]])
    code = to_code(function, w, np.array([[1, 2], [3, 4]]))
    assert_as_backward(code, code.inputs | {"a": other}, function(w, other), [w])
