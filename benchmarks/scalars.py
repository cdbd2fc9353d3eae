"""Scalars beside micrograd, each side in a new process, as in a student's script.

micrograd's nodes form reference cycles, so its time depends on all else that the garbage
collector has to look through. With PyTorch or JAX imported, it would seem far slower.
"""

import timing  # isort: skip

from concurrent.futures import ProcessPoolExecutor

import micrograd.engine
import numpy as np
from numpy.testing import assert_allclose

import tinygrad_edu as tg

THEIRS = micrograd.engine.Value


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


def written_out(Value):
    code = tg.to_code(scalar_network(Value).forward)
    return lambda: code.function(**code.inputs)


def steady_time(make, Value):
    work = make(Value)
    return timing.seconds(work, calls=int(0.7 / timing.warm_time(work, budget=1)))


def check_they_agree():
    for make in expression, scalar_network:
        (ours, found), (loss, expected) = (make(Value)() for Value in (tg.Value, THEIRS))
        assert_allclose([ours.data, *found], [loss.data, *expected])
    value, gradients = written_out(tg.Value)()
    assert_allclose(value, loss.data)
    assert all(np.isclose(list(gradients.values()), g).any() for g in expected)


def scalars():
    check_they_agree()
    timing.ratios_header()
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as processes:
        for work, ours, theirs in (
            ("scalar network, 5,000 nodes", scalar_network, scalar_network),
            ("scalar expression, 30 nodes", expression, expression),
            ("written out: scalar network", written_out, scalar_network),
        ):
            turns = [
                list(processes.map(steady_time, (ours, theirs), (tg.Value, THEIRS)))
                for _ in range(7)
            ]
            our_times, their_times = np.transpose(turns)
            ratio = np.median(their_times / our_times)
            timing.row(work, timing.duration(np.median(our_times)), f"micrograd {ratio:.2f}")


if __name__ == "__main__":
    timing.run(scalars)
