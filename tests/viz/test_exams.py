"""`formulas=False`: all that defines the forward pass stays, and every derivative goes."""

import re

import numpy as np
import pytest
from reading import parts
from solving import Sheet, count_boxes

from tinygrad_edu import MLP, Op, Value, losses
from tinygrad_edu.value import ACTIVATIONS
from tinygrad_edu.viz import draw, draw_network

DERIVATIVE = "slope|∂|δ|'\\(|one_hot|share|local derivative"
OUTPUTS = [
    ("sigmoid", [1, 0], None),
    ("softmax", 1, None),
    ("identity", 1, losses.cross_entropy),
    ("identity", [1, 0], losses.binary_cross_entropy_with_logits),
    ("softmax", [0, 1], losses.mse),
    ("softmax", 1, lambda y, t: losses.cross_entropy(y, t) / 2),
    ("sigmoid", [1, 0], lambda y, t: ((y - t) ** 2).sum() / 2),
]


def check_network(*args, **keywords):
    sheet, exam = (draw_network(*args, **keywords, blank=True, formulas=x) for x in (True, False))
    assert parts(exam, "node") == parts(sheet, "node") and count_boxes(exam) == count_boxes(sheet)
    forward = [pair for pair in Sheet(sheet).formulas if not re.search("∂|δ|slope of|^m$", pair[0])]
    assert Sheet(exam).formulas == [[name, x.split(", with ")[0]] for name, x in forward]
    assert "loss" in dict(Sheet(exam).formulas)
    legend = exam.digraph.source.splitlines()[-2]
    assert legend.count("δ = ∂loss/∂z; grad = ∂loss/∂weight<") == 1  # what the boxes ask for
    assert not re.search(DERIVATIVE, legend.replace("δ = ∂loss/∂z; grad = ∂loss/∂weight", ""))


@pytest.mark.parametrize("activation", [*ACTIVATIONS, Value.softplus, lambda z: z * z.sigmoid()])
def test_a_networks_exam_defines_its_activation_and_gives_no_slope(activation):
    check_network(MLP([2, 2, 1], activation, seed=0), [1, 2], 1)


@pytest.mark.parametrize(("output", "target", "loss"), OUTPUTS)
def test_a_networks_exam_defines_its_loss_and_gives_no_rule_for_delta(output, target, loss):
    check_network(MLP([2, 2, 2], output=output, seed=0), [1, 2], target, loss=loss)


def test_a_graphs_exam_has_its_nodes_and_definitions_and_bare_edges():
    loss = losses.cross_entropy(MLP([2, 3, 3], "gelu", seed=0)([1, 2]), 1)
    sheet, exam = draw(loss, blank=True), draw(loss, blank=True, formulas=False)
    assert parts(exam, "node") == parts(sheet, "node")
    assert [lines for _, lines in parts(exam, "edge")] == [[]] * 8
    assert list(dict(Sheet(exam).formulas)) == [
        "gelu(z)",
        "cross_entropy(z, classes)",
        "softmax(z)",
    ]
    text = exam._repr_svg_().replace("&#x27;", "'").replace("grad is ∂result/∂node", "")
    assert not re.search(DERIVATIVE, text)


def test_an_exam_needs_no_formula_for_a_derivative():
    size = Op("size", abs, lambda g, y, x: g if x > 0 else -g)
    assert "size(x) = abs(x)" in draw(size(Value(2, "x")), blank=True, formulas=False)._repr_svg_()


def test_no_two_targets_give_the_same_exam():
    model = MLP([2, 3], seed=0)
    exams = set()
    for target in np.arange(3):
        loss = losses.cross_entropy(model([1, 2]), target)
        exams.add(draw(loss, blank=True, formulas=False).digraph.source)
        options = {"loss": losses.cross_entropy, "blank": True, "formulas": False}
        exams.add(draw_network(model, [1, 2], target, **options).digraph.source)
    assert len(exams) == 6
