"""`draw` of graphs that other engines made."""

from dataclasses import dataclass
from typing import Any

import micrograd.engine
import numpy as np
import pytest
from reading import boxes, parts, size

from tinygrad_edu import Op
from tinygrad_edu.engine import Node
from tinygrad_edu.viz import draw, walkthrough


@dataclass  # which compares by fields, and so has no hash
class Mine:
    data: Any
    inputs: Any = ()
    grad: Any = 0.0


def named(node, **names):
    vars(node).update(names)
    return node


def test_a_bare_node_shows_its_ops_and_gradients():
    a = Node(3)
    y = -(2 - a * a)
    y.backward()
    assert boxes(draw(y)) == {
        "v1": ["3", "grad 6"],
        "v2 = v1 × v1": ["9", "grad 1"],
        "2": [],
        "v3 = 2 − v2": ["-7", "grad -1"],
        "v4 = -(v3)": ["7", "grad 1"],
    }


def test_wrong_numbers_are_shown_as_they_are():
    a, b = named(Mine(2, grad=5), label="a"), Mine(3, grad=None)
    product = named(Mine(7, (a, b), np.nan), op="*")
    y = named(Mine(-1, [named(Mine(0.5, [product]), op=np.tanh), a], 1), label="<L>")
    diagram = draw(y)
    assert boxes(diagram) == {
        "a": ["2", "grad 5"],
        "v1": ["3"],
        "v2 = a × v1": ["7", "grad nan"],
        "v3 = tanh(v2)": ["0.5", "grad 0"],
        "<L> = f(v3, a)": ["-1", "grad 1"],
    }
    assert [lines for _, lines in parts(diagram, "edge")] == [[]] * 5
    assert "derivative" not in diagram.digraph.source
    assert (a.grad, b.grad) == (5, None)


def test_no_op_or_rule_is_called():
    def fail(*args):
        pytest.fail("the picture computed something")

    y = named(Mine(1, [Mine(2)]), op=Op("cube", fail, fail))
    assert boxes(draw(y))["v2 = cube(v1)"] == ["1", "grad 0"]


def test_a_gradient_of_the_wrong_shape_or_type_shows_what_it_is():
    assert boxes(draw(Mine([1, 2], grad=np.ones((1, 2)))))["v1"][3] == "grad, of shape (1, 2):"
    assert boxes(draw(Mine([1, 2], grad=[3, 4])))["v1"][3:] == ["grad", "3", "4"]
    assert boxes(draw(Mine(1, grad=Mine(2))))["v1"][1].startswith("grad Mine(data=2")


def test_a_deep_graph_is_cut_down():
    y = Mine(0)
    for i in range(20_000):
        y = Mine(i, [y, y])
    diagram = draw(y)
    assert "Left out: 19,994 earlier nodes" in diagram.digraph.source
    assert max(size(diagram)) <= 1400


def test_a_cycle_is_drawn():
    a = Mine(1)
    b = Mine(2, [a])
    a.inputs = [a, b]
    assert sorted(name for name, _ in parts(draw(b), "edge")) == ["n0_0", "n0_1", "n1_0"]


@pytest.mark.parametrize("inputs", [Mine(2), None])
def test_inputs_that_are_no_tuple_are_named(inputs):
    with pytest.raises(TypeError, match=r"tuple of nodes as inputs, got (Mine|None).*its comma"):
        draw(Mine(4, inputs))


def test_an_input_that_is_no_node_is_named():
    with pytest.raises(TypeError, match="data, grad and inputs, got int"):
        draw(Mine(4, [Mine(2), 2]))


def test_micrograds_value_is_drawn_as_it_is():
    a, b = micrograd.engine.Value(2.0), micrograd.engine.Value(3.0)
    h = a * b
    k = h.relu()
    y = k**2
    y.backward()
    for name, node in {"a": a, "b": b, "h": h, "k": k, "y": y}.items():
        node.label = name
    found = {name.replace("b × a", "a × b"): lines for name, lines in boxes(draw(y)).items()}
    assert found == {
        "a": ["2", "grad 36"],
        "b": ["3", "grad 24"],
        "h = a × b": ["6", "grad 12"],
        "k = ReLU of (h)": ["6", "grad 12"],
        "y = **2 of (k)": ["36", "grad 1"],
    }


class Clone:
    def __init__(self, label, inputs=(), op=""):
        self.data, self.grad, self.label, self._prev, self._op = 1, 0, label, inputs, op


@pytest.mark.parametrize(
    ("keep", "op", "names", "formulas"),
    [
        (tuple, "-", "ab", ["a − b"]),
        (set, "-", "ab", ["- of the set (a, b)", "- of the set (b, a)"]),
        (frozenset, "div", "ab", ["div of the set (a, b)", "div of the set (b, a)"]),
        (set, "+", "ab", ["a + b", "b + a"]),
        (set, "*", "aa", ["* of (a)"]),
    ],
)
def test_a_formula_says_no_more_than_the_inputs_do(keep, op, names, formulas):
    leaves = {"a": Clone("a"), "b": Clone("b")}
    diagram = draw(Clone("y", keep(leaves[name] for name in names), op))
    (lines,) = [lines for _, lines in parts(diagram, "node") if lines[0].startswith("y")]
    assert " ".join(lines[:-2]).removeprefix("y = ") in formulas


@pytest.mark.parametrize(
    ("lost", "named"), [("data", "data"), ("grad", "grad"), ("_prev", "inputs")]
)
def test_the_attribute_that_a_node_lacks_is_named(lost, named):
    node = Clone("a")
    node.children = vars(node).pop(lost)
    with pytest.raises(TypeError, match=f"got Clone, which has no {named}"):
        draw(node)


def test_a_walkthrough_of_another_engines_value_names_draw():
    with pytest.raises(TypeError, match=r"of tinygrad_edu, got .*micrograd.*draw\(node\)"):
        walkthrough(micrograd.engine.Value(2) * 3)
