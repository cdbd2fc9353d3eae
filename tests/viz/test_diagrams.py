import html
import re

import graphviz
import numpy as np
import pandas as pd
import pytest
from reading import boxes, parts, size, slides, xor_loss

from tinygrad_edu import (
    MLP,
    SGD,
    Layer,
    Module,
    Neuron,
    Perceptron,
    Sequential,
    Standardize,
    Value,
    datasets,
    stack,
)
from tinygrad_edu.support.text import number
from tinygrad_edu.viz import draw, draw_network, walkthrough

LABELS = [
    "a|b",
    "{a",
    "a<b",
    "<w>",
    'a"b',
    "θ",
    r"\nabla",
    "</script>",
    "a\\",
    r"\N\G",
    "]",
    "&amp;",
    "$x",
]


def test_nodes_and_edges_carry_the_engines_numbers():
    a, b = Value(3, "a"), Value(0.7, "b")
    y = (a / b - 4).tanh()
    assert ">grad" not in draw(y).digraph.source
    y.backward()
    shown = boxes(draw(y))
    assert shown["a"] == ["3", f"grad {number(a.grad)}"]
    assert shown["b"] == ["0.7", f"grad {number(b.grad)}"]
    assert shown["v2 = v1 − 4"] == [number(3 / 0.7 - 4), f"grad {number(y.inputs[0].grad)}"]
    assert [lines for _, lines in parts(draw(y), "edge")] == [
        ["× (1 / b)", "= 1.429"],
        ["× (−v1 / b)", "= -6.122"],
        ["× 1"],
        [],
        ["× (1 − v3²)", f"= {number(1 - y.data**2)}"],
    ]


def test_a_picture_shows_its_own_pass_not_an_earlier_or_later_one():
    w = Value(3, "w")
    y = w * w
    y.backward()
    SGD([w], 1).step()
    assert boxes(draw(y))["w"] == ["3", "grad 6"]
    assert boxes(draw(w * 2))["w"] == ["-3"]


def test_the_order_of_operands_is_written_out():
    a, b = Value([1, 2], "a"), Value([3, 4], "b")
    for y, title in (b - a, "b − a"), (1 / a, "1 / a"), (b**a, "b ** a"), (b @ a, "b @ a"):
        assert f"v1 = {title}" in boxes(draw(y))


def test_kinds_look_different_and_parameters_carry_their_names():
    diagram = draw(MLP([2, 1])(Value([1, 2])).sum() * 2)
    assert boxes(diagram)["w1"][0] == "shape (1, 2)"
    looks = re.findall(r">> class=\w+ (.*)id=n\d+ (.*)tooltip=(\w+)", diagram.digraph.source)
    assert len({look[:2] for look in looks}) == len({look[2] for look in looks}) == 5


def test_both_diagrams_of_a_2_4_1_network_fit_a_slide():
    model, loss = xor_loss()
    network = draw_network(model, [1, 0])
    for diagram in draw(loss), network, draw_network(model, [1, 0], 1):
        assert np.less_equal(size(diagram), [1400, 800]).all()
    assert len(parts(network, "edge")) == 12


def test_the_network_shows_each_weight_bias_and_output():
    model = MLP([2, 2, 1], "relu", "sigmoid")
    for p, data in zip(
        model.parameters(), ([[1, -2], [3, 4]], [5, -6], [[-0.5, 1]], [1]), strict=True
    ):
        p.data = data
    diagram = draw_network(model, pd.Series({"hours": 1, "<km>": 2}))
    shown = dict(parts(diagram, "node"))
    names = "w1_0_1 w1_1_0 under1_1 n1_0 n1_1 n2_0 under0_1 input1"
    assert [shown[name][0] for name in names.split()] == [
        "-2",
        "3",
        "h2, b = -6",
        "2",
        "5",
        "0.993",
        "x2",
        "<km>",
    ]
    assert shown["heading1"] == ["layer 1", "hidden, relu"]
    assert re.search(r"n0_1 -> n1_0 .*penwidth=1.90 style=dashed", diagram.digraph.source)
    assert re.search(r"n0_1 -> n1_1 .*penwidth=3.40 style=solid", diagram.digraph.source)


def test_every_kind_of_network_is_drawn():
    nested = Sequential(Standardize([[1, 2], [3, 5]]), MLP([2, 3]), Neuron(3))
    for model, edges in (Neuron(2), 2), (Layer(2, 3, bias=False), 6), (nested, 11):
        assert len(parts(draw_network(model, [[1, 2]]), "edge")) == edges


def test_a_small_array_shows_whole_and_a_large_one_its_corner():
    small, large = Value([[1, 2], [3, 4]], "A"), Value(np.arange(200).reshape(10, 20), "B")
    y = (small @ [5, 6]).sum() + large.sum()
    y.backward()
    shown = {name: " ".join(lines) for name, lines in boxes(draw(y)).items()}
    assert shown["A"] == "shape (2, 2) 1 2 3 4 grad 5 6 5 6"
    assert shown["B"].startswith("shape (10, 20) 0 1 2 … 20 21 22 … 40 41 42 … ⋮ ⋮ ⋮ … grad 1")


@pytest.mark.parametrize("label", LABELS)
def test_labels_stay_text(label, tmp_path):
    y = Value(1, label) * 2
    assert {label, f"v1 = {label} × 2"} <= boxes(draw(y)).keys()
    page = walkthrough(y)
    assert slides(page)[1][0] == f"v1 = {label} × 2"
    assert page.html.count("</script>") == 1
    assert draw(y).save(tmp_path / "graph.png").stat().st_size > 1000


def test_odd_labels_and_numbers():
    odd = {-0.0: "\0\n", 1e-12: " ", 1e12: "x" * 10**5, np.nan: 7}
    shown = boxes(draw(stack([Value(x, label) for x, label in odd.items()])))
    assert [shown[name] for name in (r"\x00\n", "x" * 200 + "…", "7")] == [["0"], ["1e12"], ["nan"]]


@pytest.mark.parametrize(
    ("suffix", "start"),
    [("svg", b"<?xml"), ("PNG", b"\x89PNG"), ("pdf", b"%PDF"), ("dot", b"digraph")],
)
def test_every_format_renders_without_a_dot_program(suffix, start, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    model, loss = xor_loss()
    for diagram in draw(loss), draw_network(model):
        assert diagram.save(tmp_path / "new" / f"θ.{suffix}").read_bytes().startswith(start)


def test_the_same_graph_gives_the_same_text_and_can_be_restyled():
    first, second = draw(xor_loss()[1]), draw(xor_loss()[1])
    assert isinstance(first.digraph, graphviz.Digraph)
    assert first.digraph.source == second.digraph.source
    second.digraph.graph_attr["rankdir"] = "TB"
    assert size(second)[1] > size(first)[1]


@pytest.mark.parametrize(
    "join", [sum, lambda xs: stack(xs).sum(), lambda xs: stack(xs[:1] * len(xs)).sum()]
)
def test_a_huge_graph_is_cut_down_and_says_so(join):
    y = join([Value(i) for i in range(100_000)])
    y.backward()
    diagram = draw(y)
    assert max(size(diagram)) <= 1400
    assert re.search(r"… [\d,]+ more input", diagram.digraph.source)
    assert walkthrough(y).html.count("<li ") < 150


def test_the_limits_can_be_set():
    y = sum(Value(i) for i in range(40))
    assert "Left out: 68 earlier nodes (max_nodes=60)" in draw(y).digraph.source
    assert len(parts(draw(y, max_nodes=81), "node")) == 81
    wide = draw_network(MLP([784, 256, 10]))
    assert "… 774 more" in wide.digraph.source and max(size(wide)) <= 1400
    assert len(parts(draw_network(MLP([12, 12]), max_neurons=12), "edge")) == 144
    assert "… 25 more layers …" in draw_network(MLP([2] * 31)).digraph.source


def test_the_page_is_self_contained_and_touches_no_gradient():
    x = Value(2)
    page = walkthrough(x * x)
    assert x.grad == 0
    assert not re.search(r"src=|href=|url\(|@import", page.html)
    assert html.escape(page.html) in page._repr_html_()


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda: draw(MLP([1, 1])), "draw_network"),
        (lambda: draw_network(Module()), r"draw\(model\(x\)\)"),
        (lambda: draw_network(Neuron(2), np.ones((4, 2))), "one sample"),
        (lambda: draw(Value(1)).save("graph.jpg"), ".svg or .png"),
        (lambda: walkthrough(Value([1, 2])), "seed"),
    ],
)
def test_slips(slip, message):
    with pytest.raises((TypeError, ValueError), match=message):
        slip()


def test_a_layers_edges_carry_its_matrix_rules():
    rules = {line for _, lines in parts(draw(xor_loss()[1]), "edge") for line in lines}
    assert {"g.T @ x", "g.T @ a1", "g @ w2", "× (1 − a1²)", "summed"} <= rules


@pytest.mark.filterwarnings("ignore:Training rows")
def test_a_perceptron_is_drawn_with_its_own_convention():
    unit = Perceptron(fires_at_zero=True).fit(*datasets.gate("or"))
    shown = dict(parts(draw_network(unit, [0, 1]), "node"))
    assert (shown["n1_0"], shown["under1_0"]) == (["1"], ["y1, b = -0.1"])


def test_an_svg_has_no_empty_title_and_keeps_its_print_style_out_of_a_notebook(tmp_path):
    for diagram in draw(xor_loss()[1]), draw_network(MLP([2, 2, 1]), [1, 0], 1, blank=True):
        saved = diagram.save(tmp_path / "picture.svg").read_text("utf-8")
        assert "<title" not in saved and "@page" in saved and "@page" not in diagram._repr_svg_()
