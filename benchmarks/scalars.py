"""Scalars beside micrograd, in a process that has imported neither PyTorch nor JAX.

Their many objects would slow the garbage collections that micrograd's reference cycles need.
"""

import timing  # isort: skip

import micrograd.engine
import numpy as np
from numpy.testing import assert_allclose

import tinygrad_edu as tg


def expression(Value):
    """30 nodes, with the constants."""

    def run():
        a, b, c = Value(1.5), Value(-2.0), Value(0.7)
        d = a * b + c
        e = (d * d - a).relu() + b / c
        f = (e + 3.0) * (a - c) + d**2
        g = (f * 0.5 + e * b).relu() - a * c
        loss = g * g + f / 4.0
        loss.backward()
        return loss, [a.grad, b.grad, c.grad]

    return run


def scalar_network(Value):
    """2-16-16-1 on 8 samples: about 5,000 nodes."""
    rng = np.random.default_rng(0)
    shapes, rows = [(16, 3), (16, 17), (1, 17)], rng.normal(size=(8, 3)).tolist()
    layers = [
        [[Value(w) for w in neuron] for neuron in rng.normal(size=s).tolist()] for s in shapes
    ]
    weights = [w for layer in layers for neuron in layer for w in neuron]

    def forward():
        loss = 0
        for *row, target in rows:
            x = [Value(number) for number in row]
            for layer in layers:
                z = [sum((w * a for w, a in zip(ws, x, strict=True)), b) for b, *ws in layer]
                x = [item.relu() for item in z]
            loss = loss + (z[0] - target) ** 2
        return loss

    def run():
        loss = forward()
        for w in weights:
            w.grad = 0
        loss.backward()
        return loss, [weights[0].grad, weights[-1].grad]

    run.forward = forward  # for to_code
    return run


def scalars():
    timing.ratios_header()
    for work, make in (
        ("scalar network, 5,000 nodes", scalar_network),
        ("scalar expression, 30 nodes", expression),
    ):
        sides = {"ours": make(tg.Value), "micrograd": make(micrograd.engine.Value)}
        results = [run() for run in sides.values()]
        assert_allclose(*([loss.data, *gradients] for loss, gradients in results))
        timing.compare(work, sides, rounds=9, budget=0.3)

    theirs, code = (
        scalar_network(micrograd.engine.Value),
        tg.to_code(scalar_network(tg.Value).forward),
    )
    sides = {"ours": lambda: code.function(**code.inputs), "micrograd": theirs}
    (value, gradients), (loss, expected) = (run() for run in sides.values())
    assert_allclose(value, loss.data)
    assert all(np.isclose(list(gradients.values()), g).any() for g in expected)
    timing.compare("written out: scalar network", sides, rounds=9, budget=0.3)


if __name__ == "__main__":
    timing.run(scalars)
