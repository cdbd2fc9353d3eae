"""Seeded property tests: random graphs against PyTorch, random histories against a plain model."""

import operator

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes
from numpy.testing import assert_allclose

from tinygrad_edu import MLP, SGD, Value

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)

MOVES = [
    operator.add,
    operator.sub,
    lambda a, b: a * b.tanh(),
    lambda a, b: a / (b * b + 1),
    lambda a, b: (a.sigmoid() + 0.5) ** b.sin(),
    lambda a, b: a.relu() - b.mean(),
    lambda a, b: a.sum(-1, keepdims=True).cos() * b if a.ndim else -a,
    lambda a, b: a[..., :1] + b if a.ndim else abs(a),
    lambda a, b: a.softmax(0) * b if a.ndim else b,
    lambda a, b: (a.reshape(-1) @ a.reshape(-1).tanh()).sin() + b,
]


@seeded
@given(
    mutually_broadcastable_shapes(num_shapes=3, max_dims=3, max_side=3),
    st.lists(
        st.tuples(st.sampled_from(MOVES), st.integers(0, 99), st.integers(0, 99)), max_size=15
    ),
    st.integers(0, 1000),
)
def test_random_graphs_with_shared_nodes_equal_pytorch(shapes, program, seed):
    rng = np.random.default_rng(seed)
    arrays = [rng.normal(size=shape) for shape in shapes.input_shapes]
    results = []
    for make in Value, lambda x: torch.tensor(x, requires_grad=True):
        nodes = [make(x) for x in arrays]
        for move, i, j in program:
            nodes.append(move(nodes[i % len(nodes)], nodes[j % len(nodes)]))
        total = sum(node.sum() for node in nodes)
        total.backward()
        results.append([total.item(), *(leaf.grad for leaf in nodes[:3])])
    for ours, theirs in zip(*results, strict=True):
        assert_allclose(ours, theirs, rtol=1e-9, atol=1e-11)


@seeded
@given(st.lists(st.integers(1, 30), min_size=2, max_size=6))
def test_parameter_shapes_and_counts_equal_pytorch(sizes):
    theirs = torch.nn.Sequential(*map(torch.nn.Linear, sizes, sizes[1:]))
    ours = MLP(sizes)
    assert [p.shape for p in ours.parameters()] == [p.shape for p in theirs.parameters()]
    assert ours.num_parameters() == sum(p.numel() for p in theirs.parameters())


ACTIONS = ["build", "backward"] * 2 + ["assign", "subtract", "poke", "hold", "poke_held", "step"]
ACTIONS += ["refill", "spoil_result", "clear_none", "clear_zero", "clear_in_place", "scale_grad"]


@settings(seeded, max_examples=300)
@given(
    st.sampled_from([(), (3,), (4100,)]),  # large arrays take another path than small ones
    st.lists(st.tuples(st.sampled_from(ACTIONS), st.integers(1, 5)), min_size=8, max_size=30),
)
def test_any_history_of_changes_gives_the_gradient_that_the_forward_pass_saw(shape, history):
    data, gradient = np.full(shape, 2.0), np.zeros(shape)  # the reference model
    x, factor, graphs, held = Value(data), np.full(shape, 3.0), [], None
    spot, passed = (1,) if shape else (), set()
    for action, k in history:
        if action == "build":
            inner = (x * x * factor / 100).tanh()
            slope = (1 - np.tanh(data**2 * factor / 100) ** 2) * 2 * data * factor / 100
            graphs.append((inner, inner.sum(), slope, data.copy()))
        elif action == "backward" and graphs:
            _, total, slope, seen = graphs[k % len(graphs)]
            if total in passed and not np.allclose(seen, data, 1e-14, 1e-14):
                with pytest.raises(RuntimeError, match="changed since"):
                    total.backward()
                continue
            total.backward()
            passed.add(total)
            gradient = gradient + slope
        elif action == "spoil_result" and graphs:
            graphs[k % len(graphs)][0].data *= 0
        elif action == "assign":
            x.data, held = np.full(shape, k), None
            data[...] = k
        elif action == "subtract":
            x.data -= k / 4
            data -= k / 4
        elif action == "poke" and shape:
            x.data[spot] = data[spot] = k
        elif action == "hold" and shape:
            held = x.data[1:]
        elif action == "poke_held" and held is not None:
            held[0] = data[spot] = -k
        elif action == "refill":
            factor[spot] = k
        elif action == "step" and gradient.any():
            SGD([x], 0.1).step()
            data -= 0.1 * gradient
            x.grad, gradient, held = None, np.zeros(shape), None
        elif action == "scale_grad":
            x.grad *= k
            gradient = gradient * k
        elif action == "clear_in_place" and shape:
            x.grad[:] = gradient[:] = 0
        elif action in ("clear_none", "clear_zero"):
            x.grad, gradient = None if action == "clear_none" else 0, np.zeros(shape)
        assert_allclose((x + 0).data, data, atol=1e-12)
    assert_allclose(x.grad, gradient, atol=1e-12)
    assert_allclose(x.data, data, atol=1e-12)
