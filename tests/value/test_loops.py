"""Training loops as learners write them. The same text runs here and in PyTorch."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import tinygrad_edu as tg

seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)

START = """
w, b, v = leaf([[0.5, -1.0], [1.5, 0.25]]), leaf(0.3), leaf([1.0, -0.5])
X, total = constant([[1.0, 2.0], [-1.0, 0.5], [0.3, -0.7]]), 0
first, second = [w, b], [v]
optimizers = {id(group): optimizer(group, 0.05) for group in (first, second)}
def take_parts(): return w.T, v[0], v[1]
def loss_of(tied, v0, v1, k=1):
    h = (X @ tied * k + b).tanh()
    return ((h[:, 0] * v0 + h[:, 1] * v1 - 1) ** 2).mean()
def loss_now(k=1): return loss_of(*take_parts(), k)
"""
CLEARS = [
    "opt.zero_grad()",
    "for p in group: p.grad = None",
    "for p in group: p.grad = p.grad * 0 if p.grad is not None else None",
    "for p in group:\n if p.grad is not None: p.grad *= 0",
]
UPDATES = [
    "opt.step()",
    "for p in group: p.data -= 0.05 * p.grad",
    "for p in group: p.data = p.data - 0.05 * p.grad",
    "with no_grad():\n for p in group: p -= 0.05 * p.grad",
]
ASIDES = [
    "pass",
    "[p.data + 0 for p in group]",
    "[p.grad + 0 for p in group]",
    "for p in group: p.grad *= 0.5",
    "for p in group: p.grad = p.grad.clip(-0.2, 0.2) if p.ndim else p.grad",
    "total += loss",
    "show(loss)",
    "for p in group:\n p.grad + 0\n for h in 1e-6, -2e-6, 1e-6: p.data += h; loss_now().item()",
    "with no_grad(): loss_now()",
]


def run(library, kind, before, body, groups):
    if library is tg:
        names = {"leaf": tg.Value, "constant": np.array, "show": tg.explain}
        names["optimizer"] = getattr(tg, kind)
    else:
        names = {"constant": lambda x: torch.tensor(x, dtype=torch.float64), "show": repr}
        names["leaf"] = lambda x: names["constant"](x).requires_grad_()
        names["optimizer"] = getattr(torch.optim, kind)
    names["no_grad"] = library.no_grad
    exec(START + before, names)
    for _ in range(3):
        for group in groups:
            exec(f"group = {group}; opt = optimizers[id(group)]", names)
            for line in body:
                exec(line, names)
    return np.concatenate([np.ravel(names[name].tolist()) for name in "wbv"])


loops = given(
    kind=st.sampled_from(["SGD", "Adam"]),
    groups=st.sampled_from([["first"], ["first", "second"]]),  # two networks, trained in turn
    clear=st.sampled_from(CLEARS),
    update=st.sampled_from(UPDATES),
    asides=st.lists(st.sampled_from(ASIDES), min_size=1, max_size=3),  # one after each pass
    data=st.data(),
)


def passes(asides):
    steps = [(f"loss = loss_now({k + 1})", "loss.backward()", x) for k, x in enumerate(asides)]
    return [line for step in steps for line in step]


@seeded
@loops
def test_right_loops_give_pytorchs_weights(kind, groups, clear, update, asides, data):
    body = [*passes(asides), update, "show(loss); total += loss"]
    body.insert(data.draw(st.sampled_from([0, 1, len(body) - 1, len(body)])), clear)
    ours, theirs = (run(library, kind, "", body, groups) for library in (tg, torch))
    assert_allclose(ours, theirs, rtol=1e-9)


@seeded
@loops
def test_faulty_loops_give_an_error(kind, groups, clear, update, asides, data):
    slips = [
        ("", [*passes(asides), update], "zero_grad"),
        ("loss = loss_now()", [clear, "loss.backward()", asides[0], update], "inside the loop"),
        ("parts = take_parts()", [clear, "loss_of(*parts).backward()", update], "inside the loop"),
        ("", [clear, *passes(asides), "for p in group: p -= 0.05 * p.grad"], "rebind"),
    ]
    before, body, message = data.draw(st.sampled_from(slips))
    with pytest.raises((RuntimeError, TypeError), match=message):
        run(tg, kind, before, body, groups)
