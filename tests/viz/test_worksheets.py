"""`blank=True`: what is given stays, and each answer is a box."""

import contextlib
import functools
import re

import numpy as np
import pygraphviz
import pytest
from catalogue import CASES
from reading import boxes, parts, size, slides, worked_example, xor_loss
from solving import (
    Sheet,
    check_against_the_key,
    count_boxes,
    in_python,
    last_number,
    solve_graph,
    solve_network,
)

from tinygrad_edu import (
    MLP,
    SGD,
    Op,
    Perceptron,
    Sequential,
    Standardize,
    Value,
    datasets,
    losses,
    no_grad,
    stack,
    where,
)
from tinygrad_edu.engine import Node
from tinygrad_edu.value import ACTIVATIONS
from tinygrad_edu.viz import draw, draw_network, walkthrough, walkthrough_network

A4 = np.array([842, 595]) - 2 * 28  # points, on its side and within margins of 1 cm


def test_a_graph_keeps_its_inputs_and_ops():
    a, b = Value(3, "a"), Value([0.7, 1.5], "b")
    y = ((a * b).sum() - 4).tanh()
    before = draw(y, blank=True)
    y.backward()
    sheet = draw(y, blank=True)
    assert sheet.digraph.source == before.digraph.source
    assert boxes(sheet) == {
        "a": ["3", "grad"],
        "b": ["shape (2,)", "0.7", "1.5", "grad"],
        "v1 = a × b": ["shape (2,)", "grad"],
        "v2 = sum(v1)": ["grad"],
        "4": [],
        "v3 = v2 − 4": ["grad"],
        "v4 = tanh(v3)": ["grad"],
    }
    assert count_boxes(sheet) == 5 + 4 + 8  # values, local derivatives and gradients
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


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: draw(sum(map(Value, range(40))), blank=True), r"max_nodes=60"),
        (lambda: draw(Value(np.ones(9)).sum(), blank=True), "array is too large"),
        (lambda: draw(Value(np.ones((7, 4))).sum(), blank=True), "array is too large"),
        (lambda: draw_network(MLP([3, 5, 3]), [1, 2, 3], blank=True), "weights of layer 1"),
        (lambda: draw_network(MLP([1, 11, 1]), [1], 1, blank=True), "max_neurons=10"),
        (lambda: draw_network(MLP([1] * 8), [1], 1, blank=True), "max_layers=5"),
        (lambda: draw_network(MLP([2, 2]), blank=True), "got no x"),
    ],
)
def test_a_worksheet_that_would_lack_a_given_is_refused(make, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        make()


def check_network(*args, **keywords):
    check_against_the_key(solve_network, functools.partial(draw_network, *args, **keywords))


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_a_student_solves_the_sheet_of_each_activation(activation):
    for seed in range(3):
        model = MLP([2, 3, 2], activation, activation, seed=seed)
        check_network(model, [0.7, -1 / 3], [0, 1], loss=losses.mse)
        check_network(model, [0.7, -1 / 3])


@pytest.mark.parametrize(
    ("output", "target", "loss"),
    [
        ("identity", [1 / 7], None),
        ("identity", [1, -2, 3], losses.mse),
        ("sigmoid", [0], None),
        ("sigmoid", [1, 0, 0.3], None),
        ("sigmoid", [1, 0, 0.3], losses.binary_cross_entropy),
        ("identity", [1, 0], losses.binary_cross_entropy_with_logits),
        ("softmax", [0, 0, 1], None),
        ("softmax", 1, losses.cross_entropy),
        ("identity", 2, losses.cross_entropy),
    ],
)
def test_a_student_solves_the_sheet_of_each_loss(output, target, loss):
    width = len(target) if isinstance(target, list) else 3
    for seed in range(3):
        model = MLP([3, 4, 2, width], "relu", output, seed=seed)
        check_network(model, [1, 0.5, -2], target, loss=loss)


@pytest.mark.parametrize("start", [2018, 1.7e9])
def test_a_student_solves_a_sheet_that_standardizes_years_or_seconds(start):
    X = np.c_[start + np.array([0, 2, 5]), [3, 4, 9]]
    model = Sequential(Standardize(X), MLP([2, 2, 1], output="sigmoid", seed=0))
    check_network(model, X[1], 1)
    check_network(model, X[1])
    _, mean, std = Sheet(draw_network(model, X[1])).texts["under1_0"]
    assert mean.startswith("mean ") and std == "std 2.05"
    assert last_number(mean) - start == pytest.approx(7 / 3, abs=0.01)


def test_a_student_solves_the_sheet_of_a_model_that_is_all_but_right():
    model = MLP([2, 2, 1], seed=0)
    check_network(model, [1, 2], model.predict([1, 2]).round(7))


@pytest.mark.filterwarnings("ignore:Training rows")
@pytest.mark.parametrize("fires_at_zero", [False, True])
def test_a_student_solves_a_perceptrons_sheet_on_its_boundary(fires_at_zero):
    unit = Perceptron(1, fires_at_zero=fires_at_zero).fit(*datasets.gate("or"))
    for x in [0, 0], [0, 1]:
        check_network(unit, x)


@pytest.mark.parametrize("activation", ["sigmoid", "tanh", "relu", "gelu", "softplus"])
def test_a_student_solves_the_sheet_of_a_graph(activation):
    for numbers in np.random.default_rng(0).normal(size=(5, 3)):
        w, x, b = map(Value, numbers, "wxb")
        loss = (getattr(w * x + b, activation)() - 1) ** 2 + w / x
        loss.backward()
        SGD([w], 1).step()  # which the sheet must not see
        with no_grad():
            check_against_the_key(solve_graph, functools.partial(draw, loss))


def test_round_numbers_stay_round_and_others_get_only_the_digits_they_need():
    sheet = Sheet(draw_network(MLP([2, 2, 1], "relu", "sigmoid", seed=1), [1, 0.5], 1, blank=True))
    assert sheet.texts["n0_1"] + sheet.texts["w1_0_1"] == ["0.5", "1.56045", "grad"]


def test_the_sheet_has_the_words_of_the_walkthrough():
    model, x, target = worked_example()
    lines = [line for slide in slides(walkthrough_network(model, x, target)) for line in slide]
    formulas = list(map(" = ".join, Sheet(draw_network(model, x, target, blank=True)).formulas))
    assert len(formulas) == len(set(formulas)) == 11
    assert all(any(line.startswith(formula) for line in lines) for formula in formulas)


def test_mazurs_worksheet_has_a_box_for_each_answer():
    sheet = draw_network(*worked_example(), loss=losses.mse, blank=True)
    shown = dict(parts(sheet, "node"))
    assert [shown[name] for name in ("n0_0", "w1_0_1", "n1_0", "under1_0", "target1", "loss")] == [
        ["0.05"],
        ["0.2", "grad"],
        ["z", "h1"],
        ["b = 0.35", "δ ="],
        ["target 0.99"],
        ["loss"],
    ]
    assert count_boxes(sheet) == 4 * 3 + 8 + 1
    assert "loss = ((y1 − target)² + (y2 − target)²) / 2" in sheet.digraph.source


@pytest.mark.parametrize("sizes", [[2, 2, 2], [3, 4, 3]])
def test_two_samples_give_worksheets_that_differ_only_in_the_sample(sizes):
    """So no answer is left in a tooltip, a colour, a width or a size."""
    model = Sequential(Standardize([[0] * sizes[0], [10] * sizes[0]]), MLP(sizes, seed=0))
    for p in model.parameters():
        p.data = p.data.round(1)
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


def scores():
    return Value([[0.5, -1, 2], [1, 0, 3]], "z")


# Graphs that differ in one option alone
OPTIONS = {
    "classes": [lambda z, t=t: losses.cross_entropy(z, t) for t in np.ndindex(3, 3)],
    "one class": [lambda z, t=t: losses.cross_entropy(z[0], t) for t in range(3)],
    "masks": [lambda z, m=m: where(m, z, 0) for m in np.eye(6).reshape(6, 2, 3)],
    "one condition": [lambda z, m=m: where(m, z[0, 0], 0) for m in (True, False)],
    "selections": [lambda z, m=m: z[m] for m in np.eye(6, dtype=bool).reshape(6, 2, 3)],
    "indices": [lambda z, i=i: z[0, [0, 1, 2, 0, 1, 2, 0, i]] for i in range(3)],
    "ddof": [lambda z, n=n: z.var(ddof=n) for n in range(2)],
    "axes": [lambda z, n=n: z[:, :2].sum(np.int64(n)) for n in range(2)],
    "limits": [
        lambda z, limits=limits: z.clip(*limits)
        for limits in [(1, None), (None, 1), (None, 1 - 1e-7), ([0, 1, 0], 2), ([1, 0, 0], 2)]
    ],
    "slopes": [lambda z, s=s: z.leaky_relu(s) for s in (0.12341, 0.12342)],
    "order": [lambda z, i=i: stack([z[0, 0]] * i + [2] + [3] * (5 - i)) for i in (3, 4)],
}


@pytest.mark.parametrize("picture", ["sheet", "key", "page"])
@pytest.mark.parametrize("kind", OPTIONS)
def test_graphs_that_differ_in_an_option_differ_in_their_formulas(kind, picture):
    def written(result):
        if picture == "page":
            return [slide[0] for slide in slides(walkthrough(result))]
        return [lines for _, lines in parts(draw(result, blank=picture == "sheet"), "node")]

    seen = {str(written(f(scores()).sum())) for f in OPTIONS[kind]}
    assert len(seen) == len(OPTIONS[kind])


def test_options_are_written_as_they_were_typed():
    z, p = scores(), Value(np.float32([0.3, 0.6]), "p")
    for result, words in [
        (losses.cross_entropy(z, [2, 0]), "loss = cross_entropy(z, [2, 0])"),
        (where(p > 0.5, p, 0), "v1 = where([False, True], p, 0)"),
        (p.clip(np.float32(0.1), 1 - 1e-7), "v1 = clip(p, 0.1, 0.9999999)"),
        (z.var(1, keepdims=True, ddof=1), "v1 = var(z, 1, ddof=1)"),
        (z[:, np.zeros(25, int)], "v1 = z[:, […]]"),
    ]:
        assert slides(walkthrough(result.sum()))[1][0] == words


def given_digits(diagram):
    weights = [lines[0] for name, lines in parts(diagram, "node") if name.startswith("w")]
    return max(len(re.sub(r"e.*|\D", "", x).lstrip("0")) for x in weights)


@pytest.mark.parametrize("target", [None, 1])
def test_weights_have_at_most_8_digits(target):
    for seed in range(20):
        model = MLP([2, 3, 3], "relu", "softmax", seed=seed)
        assert given_digits(draw_network(model, [1, 2], target, blank=True)) <= 8


def test_an_answer_on_the_edge_of_rounding_asks_for_no_more_digits_and_the_sheet_says_so():
    model = MLP([2, 1])
    model.layers[0].weight.data = [[4 / 3, 1.2345 - 4 / 3 + 1e-13]]  # z is 1.235, but only just
    sheet = draw_network(model, [1, 1], 0, blank=True)
    assert given_digits(sheet) == 8 and "a last digit may differ" in sheet.digraph.source


def test_a_refusal_names_a_max_argument_only_if_raising_it_helps():
    with pytest.raises(ValueError, match="limit is 12 connections, or 24 if") as refusal:
        draw_network(MLP([3, 5, 2]), [1, 2, 3], [0, 1], blank=True)
    assert "max_" not in str(refusal.value)
    with pytest.raises(ValueError, match=r"max_neurons=2.*raise a max_"):
        draw_network(MLP([3, 2]), [1, 2, 3], [0, 1], blank=True, max_neurons=2)


def edge_into_the_result(result):
    return " ".join(parts(draw(result, blank=True), "edge")[0][1]).replace("( ", "(")


def test_a_long_derivative_is_written_on_its_edge():
    p, target = Value([0.2, 0.7, 0.4], "p"), np.array([0, 1, 1])
    for result in losses.binary_cross_entropy(p, target), p.var():
        p.grad = None
        result.backward()
        formula = in_python(edge_into_the_result(result).removeprefix("× "))
        assert eval(formula, {"p": p.data, "target": target}) == pytest.approx(p.grad, 1e-3)


def test_no_edge_of_a_sheet_only_names_its_derivative():
    drawn = 0
    for case in CASES[::3]:
        if all(np.size(x) for x in case.inputs):
            with contextlib.suppress(ValueError), np.errstate(all="ignore"):  # a refusal
                assert (
                    "∂" not in draw(case.ours(*map(Value, case.inputs)), blank=True).digraph.source
                )
                drawn += 1
    assert drawn > 0.8 * len(CASES[::3])


CUBE = Op("cube", lambda x: x**3, lambda g, y, x: g * 3 * x**2)
# Formulas cannot follow an `if`.
IF_IN_FUNCTION = Op("size", lambda x: x if x > 0 else -x, lambda g, y, x: g * np.sign(x))
IF_IN_RULE = Op("size", abs, lambda g, y, x: g if x > 0 else -g)
TOTAL = Op("total", sum, lambda g, y, xs: [g] * len(xs), variadic=True)


def test_a_users_op_is_defined_on_the_sheet_and_on_the_page():
    y = CUBE(Value(2, "x"))
    assert ">cube(x) = x³<" in draw(y, blank=True)._repr_svg_()
    assert ">cube(x) = x³<" in walkthrough(y).html


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda x: IF_IN_FUNCTION(x), r"got size\(x\) = \[…\]"),
        (lambda x: IF_IN_RULE(x), r"got ∂v1/∂x = \[…\]"),
        (lambda x: TOTAL([x, x]), r"got total\(\[x, x\]\) = \[…\]"),
        (lambda x: where(np.eye(5), x, 0), r"got v1 = where\(\[…\], x, 0\)"),
    ],
)
def test_a_graph_that_cannot_be_written_out_is_drawn_but_makes_no_sheet(make, cause):
    y = make(Value(2, "x")).sum()
    assert boxes(draw(y)) and slides(walkthrough(y))
    with pytest.raises(ValueError, match=cause):
        draw(y, blank=True)


def one_neuron():
    w1, w2, x1, x2, b = map(Value, [0.5, -1, 2, 1, 0.3], ["w1", "w2", "x1", "x2", "b"])
    return ((w1 * x1 + w2 * x2 + b).sigmoid() - 1) ** 2


def classifier(activation="tanh", seed=0):
    return losses.cross_entropy(MLP([2, 3, 3], activation, seed=seed)([[1, 2]]), [1])


def points_on_a4(diagram):
    """The size of its text, once it is fitted to the page."""
    return 12 * min(A4 / size(diagram))


@pytest.mark.parametrize("activation", ["tanh", "sigmoid", "relu"])
def test_a_graphs_sheet_has_text_of_8_points_on_a4(activation):
    for loss in one_neuron(), *(classifier(activation, seed) for seed in range(10)):
        assert points_on_a4(draw(loss, blank=True, title="Name:")) >= 8


@pytest.mark.parametrize("activation", ["tanh", "relu", "gelu"])
@pytest.mark.parametrize(
    ("output", "target", "loss"),
    [
        ("softmax", None, None),
        ("softmax", 1, None),
        ("softmax", [0, 1, 0], losses.mse),
        ("identity", 1, losses.cross_entropy),
        ("sigmoid", [0, 1, 0.3], None),
        ("sigmoid", [0, 1, 0], lambda y, t: ((y - t) ** 2).sum() / 2),
    ],
)
def test_a_networks_sheet_has_text_of_8_points_on_a4(activation, output, target, loss):
    model = MLP([2, 3, 3], activation, output, seed=0)
    assert (
        points_on_a4(draw_network(model, [1, 2], target, loss=loss, blank=True, title="Name:")) >= 8
    )


def arrangement(diagram):
    """The columns of a graph from left to right, each with its nodes from top to bottom."""
    with contextlib.closing(pygraphviz.AGraph(string=diagram.digraph.source)) as graph:
        graph.layout("dot")
        places = {str(x): np.array(x.attr["pos"].split(","), float) for x in graph.nodes()}
    return sorted(places, key=lambda name: (round(places[name][0]), -places[name][1]))


@pytest.mark.parametrize("formulas", [True, False])
@pytest.mark.parametrize("make", [one_neuron, classifier])
def test_after_backward_the_key_has_each_answer_where_the_sheet_has_its_box(make, formulas):
    loss = make()
    sheet = draw(loss, blank=True, formulas=formulas, title="Name:")
    loss.backward()
    key = draw(loss, formulas=formulas, title="Key")
    answers = re.findall('class="(?:value|gradient)".*>.*\\d\\)?<', key._repr_svg_())
    assert len(answers) == count_boxes(sheet) and arrangement(key) == arrangement(sheet)
