import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tinygrad_edu import MLP, Op, Value, datasets, grad, gradcheck, jacobian, losses, no_grad
from tinygrad_edu.value import refuse_inside_grad

POINTS = np.random.default_rng(0).normal(size=40)
T = math.tanh(0.7)


@pytest.mark.parametrize(
    ("f", "derivatives"),
    [
        (lambda x: x**5, [5 * 0.7**4, 20 * 0.7**3, 60 * 0.7**2, 120 * 0.7]),
        (np.sin, [math.cos(0.7), -math.sin(0.7), -math.cos(0.7), math.sin(0.7)]),
        (np.log, [1 / 0.7, -1 / 0.7**2, 2 / 0.7**3, -6 / 0.7**4]),
        (lambda x: x * np.exp(x), [(0.7 + n) * math.exp(0.7) for n in (1, 2, 3, 4)]),
        (np.tanh, np.array([1, -2 * T, 6 * T**2 - 2, 16 * T - 24 * T**3]) * (1 - T**2)),
        (lambda x: x * x, [1.4, 2, 0, 0]),
    ],
)
def test_closed_forms_to_fourth_order(f, derivatives):
    for expected in derivatives:
        f = grad(f)
        assert type(f(0.7)) is float
        assert f(0.7) == pytest.approx(expected, rel=1e-12)


def test_an_inner_derivative_does_not_mix_with_an_outer_one():
    assert grad(lambda x: x * grad(lambda y: x + y)(1.0))(1.0) == 1
    assert grad(lambda x: x * grad(lambda y: x * y)(x))(3.0) == 6
    assert grad(lambda x: x * grad(lambda y: x * x)(x))(3.0) == 0
    result = grad(lambda x: x * grad(lambda y: x * y * y)(2.0))(3.0)
    assert type(result) is float and result == 24


def test_a_weight_keeps_the_graph_and_no_grad_attribute_is_touched():
    w = Value(3)
    slope = grad(lambda x: w * x**2)(2.0)
    assert (slope.data, w.grad) == (12, 0)
    slope.backward()
    assert w.grad == 4


def test_a_penalty_on_a_networks_input_gradient_can_be_trained():
    model = MLP([2, 3, 1], seed=0)
    penalty = lambda *_: (grad(model)([0.3, -0.2]) ** 2).sum()  # noqa: E731
    assert gradcheck(penalty, *model.parameters())


def test_higher_derivatives_use_the_numbers_that_the_forward_pass_saw():
    w = Value(3)

    def f(x):
        y = w * w * x
        w.data = 100
        return y

    slope = grad(f)(1.0)
    slope.backward()
    assert (slope.data, w.grad) == (9, 6)


def test_argnums_keywords_and_no_grad():
    def f(a, b, unused, scale=1):
        return scale * a * b**2

    assert grad(f, 1)(2, 3, 0, scale=10) == 120
    assert grad(f, (0, 1, -1))(2, 3, 0) == (9, 12, 0)
    assert grad(lambda x: 5.0)(1) == 0
    with no_grad():
        assert grad(grad(f, 1), 1)(2, 3, 0) == 4
        assert not grad(f)(Value(2), 3, 0).requires_grad


def test_jacobian_and_hessian():
    A = np.arange(6.0).reshape(2, 3)
    assert_allclose(jacobian(lambda x: A @ x)([1, 2, 3]), A, strict=True)
    assert_allclose(jacobian(lambda x: [x[0] * x[1], x[0]])([2, 3]), [[3, 2], [1, 0]])
    assert_allclose(jacobian(grad(lambda x: x[0] ** 2 * x[1]))([2, 3]), [[6, 4], [4, 0]])
    assert jacobian(jacobian(lambda x: x.T**3))(A).shape == (3, 2, 2, 3, 2, 3)
    assert jacobian(np.exp)(np.ones(2, np.float32)).dtype == np.float32


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda: grad(np.exp)([1, 2]), "jacobian"),
        (lambda: grad(np.exp, 1)(1), "argnums"),
        (lambda: grad(Value(1)), "function"),
        (lambda: jacobian(np.exp)(np.ones(20_000)), "at most 100,000,000"),
        (lambda: gradcheck(np.exp), "point"),
        (lambda: Op("f", np.exp), "a rule per input"),
    ],
)
def test_slips(slip, message):
    with pytest.raises((TypeError, ValueError), match=message):
        slip()


def test_gradcheck_names_the_input_the_element_and_both_numbers():
    wrong = Op("square", lambda x: x**2, lambda g, y, x: g * np.minimum(2 * x, 4))
    with pytest.raises(AssertionError, match=r"gradient 6 .* got 4 .* input 1, element \[1\]"):
        gradcheck(lambda a, b: (a + wrong(b)).sum(), 1.0, [1.0, 3.0])
    with pytest.raises(AssertionError, match="got 0 from backward"):
        gradcheck(lambda x: x.item() ** 2, 3.0)


def test_gradcheck_nudges_a_models_parameters_and_puts_them_back():
    wrong = Op("tanh", np.tanh, lambda g, y, x: g)
    good, bad = (MLP([2, 2, 1], f, seed=0, dtype=np.float32) for f in ("tanh", wrong))
    before = good([1, 2]).data
    assert gradcheck(lambda *_: losses.mse(good([1, 2]), 3), *good.parameters())
    with pytest.raises(AssertionError):
        gradcheck(lambda *_: losses.mse(bad([1, 2]), 3), *bad.parameters())
    for model in good, bad:
        assert_allclose(model([1, 2]).data, before, rtol=0, strict=True)


def test_a_users_op_works_everywhere():
    hypot = Op("hypot", np.hypot, lambda g, y, a, b: g * a / y, lambda g, y, a, b: g * b / y)
    a = Value(3)
    hypot(a, [4, 4]).sum().backward()
    assert (a.grad, hypot(3, 4)) == (1.2, 5)
    assert grad(grad(hypot))(3, 4) == pytest.approx(16 / 125)
    assert gradcheck(hypot, [[1], [2]], [3, 4, 5])


def test_a_users_op_takes_options_and_any_number_of_inputs():
    scale = Op("scale", lambda x, by=2: x * by, lambda g, y, x, by=2: g * by)
    assert [grad(scale)(1), grad(scale)(1, 3), grad(scale)(1, by=4)] == [2, 3, 4]
    with pytest.raises(TypeError, match="no gradient"):
        scale(Value(1), Value(3))
    product = Op("product", math.prod, lambda g, y, xs: [g * y / x for x in xs], variadic=True)
    assert grad(grad(lambda x: product([x, x, 5])))(3) == pytest.approx(10)


@pytest.mark.parametrize(
    "rule",
    [
        lambda g, y, x: g.sum(),
        lambda g, y, x: g[:2],
        lambda g, y, x: g[:, None] * x,
        lambda g, y, x: g[:, None],
        lambda g, y, x: 1,
        lambda g, y, x: None,
    ],
)
def test_a_rule_of_the_wrong_shape_names_its_op_and_changes_no_gradient(rule):
    x = Value([1, 2, 3])
    with pytest.raises((TypeError, ValueError), match="rule of op 'mine'"):
        (Op("mine", np.exp, rule)(x) + x).sum().backward()
    assert not x.grad.any()


def test_an_op_cannot_write_into_what_other_nodes_hold():
    def spoil(x, *_):
        x[0] = 0
        return x

    x = Value([1, 2])
    with pytest.raises(ValueError, match="leaves its inputs as they are for 'mine'"):
        Op("mine", spoil, spoil)(x)
    with pytest.raises(ValueError, match="read-only"):
        (Op("mine", np.exp, spoil)(x) * 2).sum().backward()
    assert x.data.tolist() == [1, 2]


def test_an_op_that_reuses_its_buffer_or_its_options_spoils_no_graph():
    buffer, options = np.zeros((1, 2)), {"k": 2}
    scaled_exp = Op(
        "scaled_exp",
        lambda x, options: np.exp(options["k"] * x, out=buffer[0]),
        lambda g, y, x, options: g * y * options["k"],
    )
    x = Value([0, 1])
    first = scaled_exp(x, options)
    options["k"] = 9
    scaled_exp(x, options)
    first.sum().backward()
    assert_allclose(x.grad, 2 * np.exp([0, 2]))


def test_an_option_that_only_a_keyword_can_give_is_refused():
    with pytest.raises(TypeError, match=r"by position, got \['k'\]"):
        Op("scale", lambda x, *, k=1: k * x, lambda g, y, x: g)(Value(1), k=5)


def test_gradcheck_sees_a_forgotten_g_and_refuses_to_check_nothing():
    forgetful = Op("square", np.square, lambda g, y, x: 2 * x)
    with pytest.raises(AssertionError, match="forgets g"):
        gradcheck(forgetful, 3.0)
    with pytest.raises(AssertionError, match=r"gradient 18 .* got 6 from backward"):
        gradcheck(lambda x: 3 * forgetful(x), 3.0)
    with pytest.raises(ValueError, match="nothing was checked"):
        gradcheck(lambda x: Value(2) * 3, 1.0)


def test_a_function_that_leaves_the_graph_can_refuse_to_be_differentiated():
    def leaving(x):
        refuse_inside_grad(x, "leaving")
        return np.sum(x[0].data)

    assert leaving(Value([2])) == 2
    for f in leaving, lambda x: x[0] * leaving([x[0]]):
        with pytest.raises(TypeError, match=r"got leaving.*model\(x\)"):
            grad(f)([2])


@pytest.mark.parametrize("width", [2, 300])
def test_gradcheck_checks_the_weights_that_f_uses(width):
    right = Op("scale", np.multiply, lambda g, y, x, w: g * w, lambda g, y, x, w: g * x)
    wrong = Op("scale", np.multiply, lambda g, y, x, w: g * w, lambda g, y, x, w: g * w)
    w, model = Value(np.full(width, 3), "w"), MLP([1, width], seed=0, dtype=np.float32)
    assert gradcheck(lambda x: right(model(x), w).sum(), [0.5])
    with pytest.raises(AssertionError, match="at the weight w, element"):
        gradcheck(lambda x: wrong(model(x), w).sum(), [0.5])
    doubled = 2 * w  # computed outside f, where no nudge of w can reach it
    assert gradcheck(lambda x: (x * doubled).sum(), 1.0)


@pytest.mark.parametrize("scale", [1, 1e-9, 1e-30])
def test_gradcheck_is_as_strict_with_tiny_slopes(scale):
    assert gradcheck(lambda x: scale * x**2, 3.0)
    for factor in 0, 1.9:
        wrong = Op("f", lambda x: scale * x**2, lambda g, y, x, k=factor: g * scale * k * x)
        with pytest.raises(AssertionError):
            gradcheck(wrong, 3.0)


@pytest.mark.parametrize(
    "f",
    [
        lambda x: (x - POINTS) ** 3,
        lambda x: x.softmax().sum() - 1,
        lambda x: 1 - (x + 12).tanh(),
        lambda x: (x + 7) - x - 7,
        lambda x: x.sin() ** 2 + x.cos() ** 2 - 1,
        lambda x: ((x - x.mean()) / x.std()).sum(),
    ],
)
def test_gradcheck_does_not_take_rounding_for_a_wrong_rule(f):
    assert gradcheck(f, POINTS)


def test_gradcheck_finds_weights_behind_a_neuron_and_beside_an_older_result():
    flat = Op("square", np.square, lambda g, y, x: g * 0)
    w, neuron = Value([1, 2]), MLP([2, 1], seed=0).layers[0].neurons[0]
    older = w.sum()
    assert gradcheck(lambda x: (w * w * x).sum() + older + neuron(x), [1, 2])
    for f in lambda x: (flat(w) * x).sum() + older, lambda x: flat(neuron.weight) @ x:
        with pytest.raises(AssertionError, match="the weight"):
            gradcheck(f, [1, 2])
    assert older.requires_grad


def test_a_kink_in_a_weight_that_was_not_asked_about_is_no_failure():
    X, y = datasets.gate("xor")  # row 00 meets zero biases right at relu's kink
    for seed in range(5):
        model = MLP([2, 4, 1], "relu", seed=seed)
        assert gradcheck(lambda _, m=model: losses.mse(m(X), y), model.layers[1].weight)
