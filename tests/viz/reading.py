"""Reading pictures and pages as a learner would, with a calculator at hand."""

import html
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from tinygrad_edu import MLP, datasets, losses

FROM_NUMPY = "exp log log1p tanh sin cos sqrt sign abs maximum minimum where inf nan"
CALCULATOR = {name: getattr(np, name) for name in FROM_NUMPY.split()} | {
    "ln": np.log,
    "sigmoid": lambda z: 1 / (1 + np.exp(-z)),
    "relu": lambda z: max(z, 0),
    "step": lambda z: float(z > 0),
}


def parts(diagram, kind):
    """The lines of text of each node or edge in the rendered SVG, by its id."""
    groups = ElementTree.fromstring(diagram._repr_svg_()).iterfind(".//{*}g[@class]")
    return [
        (g.get("id"), [t.text for t in g.iterfind(".//{*}text")])
        for g in groups
        if g.get("class").split()[0] == kind
    ]


def boxes(diagram):
    """The lines of each node of a graph, by its first one."""
    return {lines[0]: lines[1:] for _, lines in parts(diagram, "node")}


def size(diagram):
    found = re.search(r'width="(\d+)pt" height="(\d+)pt"', diagram._repr_svg_())
    return [int(x) for x in found.groups()]


def slides(page):
    """Each slide's title, then its lines."""
    return [
        [
            html.unescape(re.sub("<.*?>", "", x)).strip()
            for x in re.findall("<(?:h2|p)>(.*?)</[hp]", li)
        ]
        for li in re.findall("<li .*", page.html)
    ]


def check_arithmetic(page):
    """Redo each calculation on a page from its printed numbers. Returns how many there were."""
    lines = re.findall(r'<b>([^<]+)</b>|data-arithmetic="(.*?)"', page.html)
    count = 0
    for words in (html.unescape(a or b) for a, b in lines):
        found = re.fullmatch(r"[=≈] (.+) ([=≈]) (\S+?)(, where .*)?", words)
        if not found or set(re.findall(r"\b[a-z_]\w*", found[1])) - CALCULATOR.keys():
            continue
        python = found[1].replace(" = ", " == ").replace("²", "**2").replace("³", "**3")
        python = python.replace("×", "*").replace("−", "-").replace("≤", "<=").replace("≥", ">=")
        python = re.sub(r"(?<![\w.])[\d.]+(e-?\d+)?", r"number(\g<0>)", python)
        with np.errstate(all="ignore"):
            by_hand = eval(python, CALCULATOR | {"number": np.float64})
        digits = max(len(re.sub(r"e.*|\D", "", found[3]).lstrip("0")), 3)
        allowed = 1e-9 if found[2] == "=" else 10.0 ** (1 - digits)  # 1 in the last digit
        assert by_hand == pytest.approx(float(found[3]), allowed, 0, nan_ok=True), words
        count += 1
    return count


def xor_loss():
    X, y = datasets.gate("xor")
    model = MLP([2, 4, 1], output="sigmoid", seed=0)
    loss = losses.binary_cross_entropy(model(X), y)
    loss.backward()
    return model, loss


def worked_example():
    """Matt Mazur's network, its sample and its target."""
    model = MLP([2, 2, 2], "sigmoid", "sigmoid")
    hidden, last = model.layers
    hidden.weight.data, hidden.bias.data = [[0.15, 0.2], [0.25, 0.3]], [0.35, 0.35]
    last.weight.data, last.bias.data = [[0.4, 0.45], [0.5, 0.55]], [0.6, 0.6]
    return model, [0.05, 0.1], [0.01, 0.99]
