import operator

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import tinygrad_edu as tg
from tinygrad_edu import MLP, SGD, Adam, Value, datasets, losses


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("SGD", {"lr": 0.3}),
        ("SGD", {"lr": 0.1, "momentum": 0.9}),
        ("SGD", {"lr": 0.1, "momentum": 0.5, "weight_decay": 0.01}),
        ("SGD", {"lr": 0.1, "momentum": 0.9, "nesterov": True}),
        ("Adam", {}),
        ("Adam", {"lr": 0.02, "betas": (0.8, 0.9), "eps": 1e-4, "weight_decay": 0.01}),
    ],
)
def test_each_step_of_a_run_equals_pytorch(name, options):
    X, y = datasets.spirals(30, classes=3)
    model, sometimes = MLP([2, 5, 3], seed=0), Value(1.0)
    values = [*model.parameters(), sometimes]
    tensors = [torch.tensor(np.array(p.data), requires_grad=True) for p in values]
    w1, b1, w2, b2, their_sometimes = tensors
    ours, theirs = (
        getattr(tg, name)(values, **options),
        getattr(torch.optim, name)(tensors, **options),
    )
    for step in range(150):
        if step == 75:
            ours.lr = theirs.param_groups[0]["lr"] = ours.lr / 2
        ours.zero_grad()
        theirs.zero_grad()
        mine, other = model(X), (torch.tensor(X) @ w1.T + b1).tanh() @ w2.T + b2
        if step % 3 == 0:  # on the other steps it has no gradient and must rest
            mine, other = mine * sometimes, other * their_sometimes
        losses.cross_entropy(mine, y).backward()
        torch.nn.functional.cross_entropy(other, torch.tensor(y)).backward()
        ours.step()
        theirs.step()
        for value, tensor in zip(values, tensors, strict=True):
            assert_allclose(value.data, tensor.detach(), rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("kind", [SGD, Adam])
def test_a_forgotten_zero_grad_stops_the_second_step(kind):
    w = Value([1.0, 2.0])
    optimizer = kind([w], 0.1)
    (w * w).sum().backward()
    optimizer.step()
    after_one = w.data.tolist()
    (w * w).sum().backward()
    w.grad = np.clip(w.grad, -1, 1)
    with pytest.raises(RuntimeError, match=r"zero_grad\(\)"):
        optimizer.step()
    assert w.data.tolist() == after_one


@pytest.mark.parametrize(
    "clear",
    [
        lambda optimizer, model, p: optimizer.zero_grad(),
        lambda optimizer, model, p: model.zero_grad(),
        lambda optimizer, model, p: setattr(p, "grad", 0),
        lambda optimizer, model, p: setattr(p, "grad", None),
        lambda optimizer, model, p: setattr(p, "grad", np.zeros(p.shape)),
        lambda optimizer, model, p: setattr(p, "grad", operator.imul(p.grad, 0)),  # p.grad *= 0
        lambda optimizer, model, p: operator.setitem(p.grad, slice(None), 0),
        lambda optimizer, model, p: p.grad.fill(0),
    ],
)
def test_every_way_of_clearing_allows_several_passes_and_a_step(clear):
    model = MLP([1, 1])
    model.layers[0].weight.data = [[0]]
    optimizer = SGD(model.parameters() * 2, 0.5)  # listed twice, stepped once
    for _ in range(3):
        for p in model.parameters():
            clear(optimizer, model, p)
        model([1]).backward()
        model([2]).backward()
        optimizer.step()
    assert [p.item() for p in model.parameters()] == [-4.5, -3]


def test_looking_at_a_gradient_or_freezing_moves_nothing():
    used, looked_at, frozen = Value([1.0]), Value([1.0]), Value([1.0])
    (used * frozen).backward()
    frozen.requires_grad = False
    assert looked_at.grad == 0
    SGD([used, looked_at, frozen], 0.5, weight_decay=1).step()
    assert [p.item() for p in (used, looked_at, frozen)] == [0, 1, 1]


def test_a_step_without_gradients_says_so():
    with pytest.warns(UserWarning, match="backward"):
        SGD([Value(1)], 0.1).step()


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda: SGD([], 0.1), "one or more parameters"),
        (lambda: SGD(MLP([1, 1]), 0.1), r"model\.parameters\(\)"),
        (lambda: SGD([Value(1) * 2], 0.1), "computed from others"),
        (lambda: SGD([Value(1)], -0.1), "lr.*got -0.1"),
        (lambda: Adam([Value(1)], np.nan), "lr.*got nan"),
        (lambda: setattr(Adam([Value(1)]), "lr", np.inf), "lr.*got inf"),
        (lambda: Adam([Value(1)], betas=(1, 0.9)), "betas"),
    ],
)
def test_slips(slip, message):
    with pytest.raises((TypeError, ValueError), match=message):
        slip()


@pytest.mark.parametrize(
    "change",
    [
        lambda p, g: -0.5 * g,
        lambda p, g: (-0.5 * g.astype(float)).tolist(),
        lambda p, g: 0 * p - 0.5 * g,
    ],
)
def test_an_optimizer_of_your_own(change):
    class Mine(tg.Optimizer):
        def change(self, parameter, gradient):
            return change(parameter, gradient)

    mine, usual = (MLP([2, 3, 1], seed=0, dtype=np.float32) for _ in range(2))
    for model, kind in (mine, Mine), (usual, SGD):
        tg.fit(model, *datasets.moons(20), optimizer=kind(model.parameters(), 0.5), epochs=3)
    for p, q in zip(mine.parameters(), usual.parameters(), strict=True):
        assert_allclose(p.data, q.data, atol=1e-6, strict=True)


def test_a_change_can_neither_reshape_a_parameter_nor_spoil_a_shared_gradient():
    class Column(tg.Optimizer):
        def change(self, parameter, gradient):
            return gradient[:, None]

    class InPlace(tg.Optimizer):
        def change(self, parameter, gradient):
            gradient *= -self.lr
            return gradient

    a, b = Value([1, 2]), Value([3, 4])
    ((a + b) ** 2).sum().backward()
    for kind, message in (Column, r"change of shape \(2,\)"), (InPlace, "read-only"):
        with pytest.raises(ValueError, match=message):
            kind([a, b], 0.1).step()
    assert (a.data.tolist(), b.grad.tolist()) == ([1, 2], [8, 12])


def test_an_optimizer_prints_its_settings():
    w = [Value(1)]
    assert repr(SGD(w, 0.1)) == "SGD(lr=0.1, weight_decay=0.0, momentum=0.0, nesterov=False)"
    assert repr(Adam(w)) == "Adam(lr=0.001, weight_decay=0.0, betas=(0.9, 0.999), eps=1e-08)"
