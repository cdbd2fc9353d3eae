"""`draw` of graphs that other engines made."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest
from reading import boxes, parts, size

from tinygrad_edu import Op
from tinygrad_edu.engine import Node
from tinygrad_edu.viz import draw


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
    assert sorted(name for name, _ in parts(draw(b), "edge")) == ["n0->n0", "n0->n1", "n1->n0"]


@pytest.mark.parametrize("inputs", [Mine(2), None])
def test_inputs_that_are_no_tuple_are_named(inputs):
    with pytest.raises(TypeError, match=r"tuple of nodes as inputs, got (Mine|None).*its comma"):
        draw(Mine(4, inputs))


def test_an_input_that_is_no_node_is_named():
    with pytest.raises(TypeError, match="data, grad and inputs, got int"):
        draw(Mine(4, [Mine(2), 2]))
