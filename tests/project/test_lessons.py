"""Textbook results for neurons and networks."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from tinygrad_edu import MLP, SGD, Neuron, Sequential, Standardize, datasets, losses

X, Y = datasets.gate("xor")


def descend(model, X, y, loss, lr, epochs):
    optimizer, curve = SGD(model.parameters(), lr), []
    for _ in range(epochs):
        optimizer.zero_grad()
        current = loss(model(X), y)
        current.backward()
        optimizer.step()
        curve.append(current.item())
    return curve


@pytest.mark.parametrize(
    ("x", "w", "b", "outputs"),
    [
        (
            [2, 0, 1],
            [0.5, -1, 0.8],
            -1,
            {"identity": 0.8, "step": 1, "sigmoid": 0.6899744811276125},
        ),
        (
            *([250, 1, 5, 1], [0.012, -0.2012, 0.3069, 1.8821], -4.906),
            {"identity": 1.3094, "step": 1, "sigmoid": 0.7874127368462794},
        ),
        (
            *([0.5, -1.2, 2], [1, 0.5, -0.3], 0.2),
            {"identity": -0.5, "step": 0, "sigmoid": 0.3775406687981454},
        ),
        ([1, 2, 3], [0.5, -1, 0.25], 0.5, {"identity": -0.25, "relu": 0}),
        ([1, 3], [2, 1], -1, {"relu": 4}),
    ],
)
def test_single_neurons(x, w, b, outputs):
    for activation, expected in outputs.items():
        neuron = Neuron(len(x), activation)
        neuron.weight.data, neuron.bias.data = w, b
        assert neuron(x).data == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize(
    ("sizes", "count"), [([2, 2, 1], 9), ([3, 4, 1], 21), ([21, 8, 1], 185), ([21, 1], 22)]
)
def test_parameter_counts(sizes, count):
    theirs = torch.nn.Sequential(*map(torch.nn.Linear, sizes, sizes[1:]))
    assert MLP(sizes).num_parameters() == sum(p.numel() for p in theirs.parameters()) == count


@pytest.mark.parametrize(
    ("hidden_weight", "hidden_bias", "weight", "bias"),
    [
        ([[1, 1], [1, 1]], [-0.5, -1.5], [1, -1], -0.5),
        ([[1, 1], [-1, -1]], [-0.5, 1.5], [1, 1], -1.5),
    ],
)
@pytest.mark.parametrize(("activation", "scale"), [("step", 1), ("sigmoid", 20)])
def test_xor_wired_by_hand(hidden_weight, hidden_bias, weight, bias, activation, scale):
    model = MLP([2, 2, 1], activation, activation)
    wiring = hidden_weight, hidden_bias, [weight], [bias]
    for p, numbers in zip(model.parameters(), wiring, strict=True):
        p.data = scale * np.array(numbers)
    assert model(X).data.round().ravel().tolist() == [0, 1, 1, 0]
    assert_allclose(*model.layers[0](X[1:3]).data)


def textbook_curve(lr):
    model, random = MLP([2, 4, 1], "sigmoid", "sigmoid"), np.random.RandomState(42)
    model.layers[0].weight.data = (random.randn(2, 4) * 0.5).T
    model.layers[1].weight.data = (random.randn(4, 1) * 0.5).T
    return descend(model, X, Y, lambda p, y: losses.mse(p, y) / 2, lr, 5000)


def test_the_textbook_loss_curve():
    expected = [0.12783765011670464, 0.1248298619211553, 0.10142131421329237]
    expected += [0.011375803115452488, 0.0025996520320841813]
    assert_allclose(textbook_curve(1.0)[::1000], expected, rtol=1e-9)


@pytest.mark.parametrize(
    ("lr", "end", "decimals"), [(0.1, 0.125, 3), (0.5, 0.0499, 4), (1, 0.00133, 5), (2, 0.00035, 5)]
)
def test_no_rate_up_to_2_oscillates(lr, end, decimals):
    curve = textbook_curve(lr)
    assert round(curve[-1], decimals) == end
    assert (np.diff(curve) <= 0).all()


def test_xor_is_learned_on_each_of_100_seeds():
    for seed in range(100):
        model = MLP([2, 8, 1], output="sigmoid", seed=seed)
        descend(model, X, Y, losses.binary_cross_entropy, 0.5, 500)
        assert_allclose(model(X).data.ravel(), Y, atol=0.1, err_msg=f"seed {seed}")


def orders_accuracy(rule, width, seed, standardize=True):
    X, y = datasets.urgent_orders(rule=rule)
    model = MLP([2, width, 1], output="sigmoid", seed=seed)
    model = Sequential(Standardize(X), model) if standardize else model
    descend(model, X, y, losses.binary_cross_entropy, 0.5, 2000)
    fresh, truth = datasets.urgent_orders(10_000, rule, seed=1)
    return np.mean(model.predict(fresh) == truth)


@pytest.mark.parametrize(("rule", "share"), [("linear", 0.475), ("xor", 0.505)])
def test_urgent_orders_are_learned(rule, share):
    assert datasets.urgent_orders(rule=rule)[1].mean() == share
    assert min(orders_accuracy(rule, 8, seed) for seed in range(5)) >= 0.95


def test_the_xor_rule_needs_width_and_standardized_inputs():
    assert np.median([orders_accuracy("xor", 2, seed) for seed in range(20)]) < 0.8
    assert np.median([orders_accuracy("xor", 4, seed) for seed in range(20)]) > 0.95
    assert orders_accuracy("xor", 8, 0, standardize=False) < 0.7


@pytest.mark.parametrize("name", ["urgent_orders", "rings", "moons", "spirals"])
def test_datasets_are_rows_and_flat_classes(name):
    make = getattr(datasets, name)
    X, y = make(51)
    assert (X.shape, X.dtype, y.shape, y.dtype.kind, set(y)) == ((51, 2), float, (51,), "i", {0, 1})
    assert (make(51)[0] == X).all() and (make(51, seed=1)[0] != X).all()
