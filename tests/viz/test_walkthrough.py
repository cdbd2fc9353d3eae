"""What a graph's walkthrough says. test_browser.py tests how the page behaves."""

import html
import json
import re

import numpy as np
import pytest
from catalogue import CASES
from reading import check_arithmetic, slides

from tinygrad_edu import SGD, Op, Value, stack
from tinygrad_edu.viz import walkthrough
from tinygrad_edu.viz.graph.picture import gradient_rows
from tinygrad_edu.viz.graph.view import View


def last_gradients(page):
    """What each box is left with, by its id."""
    written = {}
    for data in re.findall('data-slide="(.*?)"', page.html):
        written |= json.loads(html.unescape(data))["writes"]
    return {selector.split()[0][1:]: [x for x, _ in texts] for selector, texts in written.items()}


def test_each_step_says_where_its_numbers_come_from():
    x = Value(3, "x")
    a = (x**2 / 10).tanh()
    a.label = "a"
    assert [lines[1] for lines in slides(walkthrough(a))[-3:]] == [
        "∂a/∂v2 = 1 − a² ≈ 1 − 0.7163² ≈ 0.4869",
        "∂v2/∂v1 = 0.1",
        "∂v1/∂x = 2 × x = 2 × 3 = 6",
    ]
    assert slides(walkthrough(x.relu()))[-1][1] == "∂v1/∂x = (0 if x ≤ 0 else 1) = 1"
    assert slides(walkthrough(2**x))[-1][1] == "∂v1/∂x ≈ v1 × 0.6931 ≈ 5.545"
    assert slides(walkthrough(1 - Value(0.99996)))[1][1] == "v2 = 1 − 0.99996 = 4e-5"


def test_the_arithmetic_of_every_op_is_true_as_printed():
    checked = 0
    for case in CASES[::2] + [case for case in CASES if case.name.startswith("pow-0")]:
        with np.errstate(all="ignore"):
            y = case.ours(*map(Value, case.inputs))
            page = walkthrough(y, np.random.default_rng(0).uniform(1, 2, y.shape))
        checked += check_arithmetic(page)
        assert "the rule of" not in page.html, case.name
    assert checked > 1000


@pytest.mark.parametrize(
    "shapes", [[(2, 3), (3, 4)], [(3,), (3, 4)], [(2, 3), (3,)], [(9, 12), (12, 2)]]
)
def test_each_cell_of_a_product_and_of_its_gradients_is_worked_out(shapes):
    a, b = (Value(np.random.default_rng(0).normal(size=shape)) for shape in shapes)
    page = walkthrough(a @ b, np.random.default_rng(1).normal(size=(a @ b).shape))
    assert check_arithmetic(page) == page.html.count('data-uses="') >= 11


def chain(x):
    y = x
    for _ in range(30):
        y = (y * x).sin() + x
    return y.sum()


@pytest.mark.parametrize("max_nodes", [1, 16, 60])
@pytest.mark.parametrize("data", [0.7, [0.3, 0.7]])
@pytest.mark.parametrize("f", [lambda x: stack([x] * 6).sum(), chain])
def test_a_cut_down_graph_ends_on_the_engines_gradients(f, data, max_nodes):
    y = f(Value(data))
    page = walkthrough(y, max_nodes=max_nodes)
    y.backward()
    assert last_gradients(page) == {
        name: [cell for row in gradient_rows(node, node.grad) for cell in row]
        for node, name in View(y, max_nodes).ids.items()
    }
    check_arithmetic(page)


def test_an_old_graph_is_still_shown_as_it_was():
    w = Value(3, "w")
    y = w * w
    before = walkthrough(y).html
    y.backward()
    SGD([w], 1).step()
    assert slides(walkthrough(y))[-1][-1].endswith("= 3 + 3 = 6")
    assert walkthrough(y).html == before


def test_a_users_op_is_worked_out_too():
    cube = Op("x^{3}", lambda x: x**3, lambda g, y, x: g * 3 * x**2)
    lines = slides(walkthrough(cube(Value(2, "x"))))
    assert lines[1][1] == "v1 = x^{3}(2) = 8"
    assert lines[-1][1] == "∂v1/∂x = 3 × x² = 3 × 2² = 12"


def test_an_activation_is_defined_where_it_is_computed():
    steps = re.findall("<h2>.*", walkthrough(Value(2).sigmoid().relu()).html)
    assert "sigmoid(z) = 1 / (1 + exp(−z))" in steps[1] and "relu(z) = z if z &gt; 0" in steps[2]
