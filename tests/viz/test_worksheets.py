"""`blank=True`: what is given stays, and each answer is a box."""

import re

import numpy as np
import pytest
from reading import boxes, parts, worked_example, xor_loss

from tinygrad_edu import MLP, Sequential, Standardize, Value, losses
from tinygrad_edu.engine import Node
from tinygrad_edu.viz import draw, draw_network
from tinygrad_edu.viz.labels import BOX

A4 = np.array([842, 595]) - 2 * 28  # points, on its side and within margins of 1 cm


def count_boxes(diagram):
    return diagram.digraph.source.count(BOX)


def test_a_graph_keeps_its_inputs_and_ops():
    a, b = Value(3, "a"), Value([0.7, 1.5], "b")
    y = ((a * b).sum() - 4).tanh()
    assert count_boxes(draw(y, blank=True)) == 5 + 4  # values and local derivatives
    y.backward()
    sheet = draw(y, blank=True)
    assert boxes(sheet) == {
        "a": ["3", "grad"],
        "b": ["shape (2,)", "0.7", "1.5", "grad"],
        "v1 = a × b": ["shape (2,)", "grad"],
        "v2 = sum(v1)": ["grad"],
        "4": [],
        "v3 = v2 − 4": ["grad"],
        "v4 = tanh(v3)": ["grad"],
    }
    assert count_boxes(sheet) == 5 + 4 + 8
    edges = [lines for _, lines in parts(sheet, "edge")]
    assert edges == [["× b", "summed"], ["× a", "="], ["×"], ["×"], [], ["× (1 − v4²)", "="]]
    assert boxes(draw(y))["v2 = sum(v1)"][0] == "6.6"


def test_another_engines_graph_makes_a_worksheet_too():
    y = Node(3) * Node(2, requires_grad=False).tanh()
    y.backward()
    assert sorted(lines for _, lines in parts(draw(y, blank=True), "node")) == [
        ["2"],
        ["v1", "3", "grad"],
        ["v2 = tanh(2)", "grad"],
        ["v3 = v1 × v2", "grad"],
    ]


def test_a_node_whose_inputs_are_left_out_is_given():
    y = Value(1)
    for _ in range(100):
        y = -y
    assert [lines[1:] for _, lines in parts(draw(y, max_nodes=2, blank=True), "node")] == [
        ["-1"],
        [],
        [],
    ]


def test_mazurs_worksheet_has_a_box_for_each_answer():
    sheet = draw_network(*worked_example(), loss=losses.mse, blank=True)
    shown = dict(parts(sheet, "node"))
    assert [shown[name] for name in ("n0_0", "w1_0_1", "n1_0", "under1_0", "target1", "loss")] == [
        ["0.05"],
        ["0.2", "grad"],
        ["z"],
        ["h1, b = 0.35", "δ ="],
        ["target 0.99"],
        ["loss"],
    ]
    assert count_boxes(sheet) == 4 * 3 + 8 + 1
    assert "mean squared error" in sheet.digraph.source


@pytest.mark.parametrize("sizes", [[2, 2, 2], [6, 12, 3]])
def test_two_samples_give_worksheets_that_differ_only_in_the_sample(sizes):
    """So no answer is left in a tooltip, a colour, a width or a size."""
    model = Sequential(Standardize(np.eye(sizes[0])), MLP(sizes, seed=0))
    sheets = []
    for x, target in (7, 1), (8, 9):
        sheet = draw_network(model, [x] * sizes[0], [target] * sizes[-1], blank=True)._repr_svg_()
        sheets.append(sheet.replace(f">{x}<", ">x<").replace(f">target {target}<", ">target<"))
    assert sheets[0] == sheets[1]


def test_a_worksheet_has_none_of_the_answer_sheets_computed_numbers():
    loss = xor_loss()[1]
    answers = re.findall('class="(?:value|gradient)".*>(.*\\d)<', draw(loss)._repr_svg_())
    sheet = draw(loss, blank=True)
    assert len(answers) == count_boxes(sheet) > 90
    assert not re.search('class="(?:value|gradient)".*\\d<', sheet._repr_svg_())


@pytest.mark.parametrize("blank", [True, False])
def test_both_sheets_print_legibly_on_one_page(blank, tmp_path):
    sheet = draw_network(*worked_example(), loss=losses.mse, blank=blank)
    pdf = sheet.save(tmp_path / "sheet.pdf").read_bytes()
    page, *_ = re.findall(rb"/MediaBox \[ ?0 0 ([\d.]+) ([\d.]+) ?\]", pdf)
    scale = min(A4 / np.array(page, float))
    assert 12 * scale >= 8  # points, of the text
    assert 62 * scale / 72 * 25.4 >= 15  # mm, of a box's width
