import numpy as np
import pytest
from catalogue import CASES

from tinygrad_edu import Layer, Op, Value, losses, stack
from tinygrad_edu.teaching.writing.formulas import local_formulas, rule_formulas
from tinygrad_edu.value import ancestry

square = Op("square", lambda x: x * x, lambda g, y, x: g * 2 * x)


@pytest.mark.parametrize("shape", [(), (2, 3)])
@pytest.mark.parametrize(
    ("function", "local", "rule"),
    [
        (Value.tanh, "1 − a²", "g × (1 − a²)"),
        (Value.sigmoid, "a × (1 − a)", "g × a × (1 − a)"),
        (Value.exp, "a", "g × a"),
        (Value.softplus, "sigmoid(x)", "g × sigmoid(x)"),
        (Value.sum, "1", "g"),
        (lambda x: x**2, "2 × x", "g × (2 × x)"),
        (lambda x: x * -3, "−3", "g × (−3)"),
        (lambda x: -x, "−1", "−g"),
        (square, "2 × x", "g × 2 × x"),
    ],
)
def test_formulas_come_from_the_rule(function, local, rule, shape):
    x = Value(np.full(shape, 0.5))
    a = function(x)
    names = {x: "x", a: "a"}
    assert (local_formulas(a, names)[0], rule_formulas(a, names)[0]) == (local, rule)


def test_a_choice():
    one, many = Value(0.5), Value([0.5, 1])
    assert local_formulas(one.relu(), {one: "x"}) == ["0 if x ≤ 0 else 1"]
    assert local_formulas(many.relu(), {many: "x"}) == ["where(x ≤ 0, 0, 1)"]


def test_a_matrix_and_a_vector():
    A, v = Value(np.eye(2)), Value([1, 2])
    names = {A: "A", v: "v"}
    assert rule_formulas(A @ v, names) == ["outer(g, v)", "g @ A"]
    assert rule_formulas(v @ A, names) == ["A @ g", "outer(v, g)"]
    assert rule_formulas(v @ v, names) == ["g × v", "g × v"]


def test_matrix_rules():
    layer, x = Layer(2, 3, "identity"), Value(np.ones((4, 2)))
    names = {x: "x", layer.weight: "w"}
    assert rule_formulas(layer(x), names, "δ") == ["δ @ w", "δ.T @ x", "δ"]
    assert rule_formulas(x @ layer.weight.T, names)[1] == "x.T @ g"
    assert local_formulas(layer(x), names)[:2] == [None, None]
    assert rule_formulas(x[1:, 0], names) == ["g at [1:, 0], else 0"]
    assert rule_formulas(stack([x, x]), names) == ["g[0]", "g[1]"]
    assert local_formulas(losses.cross_entropy(x, [0, 1, 1, 0]), names) == [
        "(softmax(x) − one_hot) × 0.25"
    ]


def test_names_stay_as_they_are_and_get_brackets_where_they_need_them():
    a, b = Value(2.0), Value(-3.0)
    assert rule_formulas(a * b, {a: "np.{x}", b: "-3"}) == ["g × (-3)", "g × np.{x}"]


def test_a_constant_and_a_rule_that_cannot_be_written_have_no_formula():
    x = Value(2.0)
    branching = Op("abs", abs, lambda g, y, x: g if x > 0 else -g)
    assert local_formulas(3 * x, {x: "x"}) == [None, "3"]
    assert local_formulas(branching(x), {x: "x"}) == [None]


def test_every_rule_in_the_catalogue_has_a_formula():
    for case in CASES:
        nodes = ancestry(case.ours(*map(Value, case.inputs)))
        for node in nodes:
            if node.inputs:
                texts = rule_formulas(node, dict.fromkeys(nodes, "x"))
                needed = [x.requires_grad for x in node.inputs]
                assert [text is not None for text in texts] == needed, case.name
