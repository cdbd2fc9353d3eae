"""No two boxes of a picture overlap, and a title stands above them all."""

import itertools
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from tinygrad_edu import MLP, Sequential, Standardize, Value
from tinygrad_edu.viz import draw, draw_network

WIDTHS = range(1, 4), range(1, 5), range(1, 4)
SIZES = [*itertools.product(*WIDTHS), *itertools.product(WIDTHS[0], WIDTHS[1])]


def points(element):
    """Points on the outline of a shape or a text."""
    tag, get = element.tag.split("}")[1], lambda name: float(element.get(name))
    if tag == "ellipse":
        return [(get("cx") + k * get("rx"), get("cy") + k * get("ry")) for k in (-1, 1)]
    if tag == "text" and element.text.strip():
        return [(get("x") + k * get("textLength") / 2, get("y") + k * 6) for k in (-1, 1)]
    pairs = re.findall(r"(-?[\d.]+),(-?[\d.]+)", element.get("points") or element.get("d") or "")
    return [(float(x), float(y)) for x, y in pairs]


def places(diagram):
    """The top left and the bottom right corner of each node, and of each text outside of one."""
    graph = ElementTree.fromstring(diagram._repr_svg_()).find("{*}g")
    found = {}
    for part in graph:
        kind = part.get("class", "").split()[:1]
        inside = part.iter() if kind == ["node"] else part.iterfind(".//{*}text")
        if kind == ["edge"]:  # its label alone, without the arrow
            inside = [*inside, *part.iterfind(".//{*}polygon[@fill='white']")]
        elif part.tag.endswith("text"):
            inside = [part]
        if outline := [point for element in inside for point in points(element)]:
            found[part.get("id") or part.text] = np.min(outline, 0), np.max(outline, 0)
    return found


def overlapping(diagram):
    pairs = itertools.combinations(places(diagram).items(), 2)
    return [
        (a, b)
        for (a, (a_start, a_end)), (b, (b_start, b_end)) in pairs
        if (np.minimum(a_end, b_end) > np.maximum(a_start, b_start)).all()
    ]


def test_an_overlap_is_found():
    diagram = draw_network(MLP([1, 1]))
    diagram.digraph.node("w1_0_0", pos="220,0!")
    assert list(map(set, overlapping(diagram))) == [{"w1_0_0", "n1_0"}]


@pytest.mark.parametrize("sizes", SIZES, ids=str)
def test_no_boxes_of_a_network_overlap(sizes):
    x = np.linspace(-1 / 3, 2021 / 7, sizes[0])
    plain = MLP(sizes, "relu", "sigmoid", seed=1)
    scaled = MLP(sizes, output="softmax" if sizes[-1] > 1 else "identity", seed=1)
    for p in scaled.parameters():
        p.data = p.data - 1 / 30  # so that the biases have digits too
    scaled = Sequential(Standardize([x + 2018, x + 2021, x + 2023]), scaled)
    samples = (plain, x / 100, np.full(sizes[-1], 1 / 3)), (scaled, x + 2022, 0)
    for (model, x, target), blank in itertools.product(samples, (False, True)):
        assert overlapping(draw_network(model, x, blank=blank, title="Name:")) == []
        assert overlapping(draw_network(model, x, target, blank=blank, title="Name:")) == []


@pytest.mark.parametrize("blank", [False, True])
@pytest.mark.parametrize("sizes", [(1, 1), (2, 2, 1), (3, 4, 3)], ids=str)
def test_no_boxes_of_a_graph_overlap(sizes, blank):
    loss = (MLP(sizes, seed=0)(np.ones(sizes[0])) ** 2).sum()
    loss.backward()
    assert overlapping(draw(loss, blank=blank, title="Name:")) == []


@pytest.mark.parametrize("blank", [False, True])
@pytest.mark.parametrize("title", ["Ada, 3", r'<b>"θ"</b> & \N ] }', "Why? " * 60 + "Say."])
def test_a_title_stays_text_above_the_picture_and_the_legend_stays(title, blank, tmp_path):
    def network(**keywords):
        return draw_network(MLP([2, 1], seed=0), [1, 2], 1, blank=blank, **keywords)

    def graph(**keywords):
        return draw(Value(2) * Value(3), blank=blank, **keywords)

    def texts(diagram):
        found = ElementTree.fromstring(diagram._repr_svg_()).iterfind(".//{*}text")
        return [x.text for x in sorted(found, key=lambda x: float(x.get("y")))]

    for make in network, graph:
        diagram, without = make(title=title), texts(make())
        shown = texts(diagram)
        count = len(shown) - len(without)
        assert " ".join(shown[:count]) == title and sorted(shown[count:]) == sorted(without)
        assert overlapping(diagram) == []
    assert diagram.save(tmp_path / "sheet.png").read_bytes().startswith(b"\x89PNG")
