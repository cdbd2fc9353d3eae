import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch import nn

from tinygrad_edu import (
    MLP,
    Dropout,
    Layer,
    Module,
    Neuron,
    Sequential,
    Standardize,
    Value,
    datasets,
    fit,
    load,
    save,
)
from tinygrad_edu.interop.pytorch import from_torch, to_torch

X = datasets.urgent_orders(12)[0]


def assert_agree(model, net, dtype):
    tolerance = dict.fromkeys(("rtol", "atol"), 1000 * np.finfo(dtype).eps)
    model.zero_grad()
    net.zero_grad()
    ours, theirs = model(X), net(torch.tensor(X.astype(dtype)))
    assert_allclose(
        ours.data.reshape(theirs.shape), theirs.detach().numpy(), **tolerance, strict=True
    )
    (ours**2).sum().backward()
    (theirs**2).sum().backward()
    trainable = [p for p in net.parameters() if p.requires_grad]
    assert model.num_parameters() == sum(p.numel() for p in trainable)
    for mine, other in zip(
        [p for p in model.parameters() if p.requires_grad], trainable, strict=True
    ):
        assert_allclose(np.ravel(mine.grad), other.grad.ravel(), **tolerance)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    "activation", ["identity", "sigmoid", "tanh", "relu", "leaky_relu", "gelu", "softmax"]
)
def test_there_and_back(activation, dtype):
    options = {"seed": 0, "dtype": dtype}
    body, shared = MLP([2, 5, 3], activation, **options), Layer(3, 3, bias=False, **options)
    model = Sequential(Standardize(X), body, shared, Value.gelu, shared, Neuron(3, **options))
    for p in model.parameters():
        p.data += 0.1
    net = to_torch(model)
    assert type(net) is nn.Sequential and all(
        type(x).__module__.startswith("torch.nn") for x in net
    )
    assert_agree(model, net, dtype)
    assert_agree(from_torch(net), net, dtype)


def test_a_network_as_pytorch_users_write_it():
    torch.manual_seed(0)
    inner = nn.Sequential(nn.Linear(2, 4), nn.Identity(), nn.ReLU(inplace=True), nn.Tanh())
    net = nn.Sequential(inner, nn.Linear(4, 3, bias=False), nn.Softmax(dim=1)).double()
    assert_agree(from_torch(net), net, np.float64)


def test_weights_are_copied_and_the_random_state_is_left_alone():
    model, state = Layer(2, 1), torch.get_rng_state()
    net = to_torch(model)
    back = from_torch(net)
    net[0].weight.data.zero_()
    assert model.weight.data.all() and back.layers[0].weight.data.all()
    assert torch.equal(state, torch.get_rng_state())


class Doubled(nn.Linear):
    def forward(self, x):
        return 2 * super().forward(x)


def patched():
    layer = nn.Linear(2, 2)
    layer.forward = lambda x: x
    return layer


def hooked():
    layer = nn.Linear(2, 2)
    layer.register_forward_hook(lambda layer, x, y: 2 * y)
    return layer


@pytest.mark.parametrize(
    ("part", "name"),
    [
        (nn.AlphaDropout(), "got AlphaDropout"),
        (patched(), "replaced forward"),
        (nn.Linear(3, 1), "3 inputs per sample"),
        (nn.GELU(), r"got GELU\(approximate='none'\)"),
        (nn.LeakyReLU(0.2), "negative_slope=0.2"),
        (nn.Softmax(dim=0), r"got Softmax\(dim=0\)"),
        (Doubled(2, 2), "got Doubled"),
        (hooked(), "hook"),
        (nn.Linear(2, 2).half(), "float16"),
    ],
)
def test_from_torch_refuses_by_name(part, name):
    with pytest.raises(ValueError, match=name):
        from_torch(nn.Sequential(nn.Linear(2, 2), part))


class Skipping(Layer):
    def forward(self, x):
        return x + super().forward(x)


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (Layer(1, 1, "step"), "step"),
        (Neuron(1, np.sin), "sin"),
        (Module(), "Module"),
        (Skipping(1, 1), "Skipping"),
    ],
)
def test_to_torch_refuses_by_name(model, name):
    with pytest.raises(ValueError, match=f"got {name}"):
        to_torch(model)


@pytest.mark.parametrize("training", [True, False])
def test_dropout_crosses_both_bridges_with_its_mode(training):
    model = Sequential(Layer(2, 50, "identity"), Dropout(0.3), Value.relu, Layer(50, 1))
    state = torch.get_rng_state()
    net = to_torch(model.train(training))
    back = from_torch(net)
    assert torch.equal(state, torch.get_rng_state())
    assert (type(net[1]), net[1].p, back.layers[1].p) == (nn.Dropout, 0.3, 0.3)
    assert {x.training for x in (*net.modules(), back, back.layers[1])} == {training}
    assert_agree(back.eval(), net.eval(), np.float64)


def test_an_activation_may_come_first():
    net = nn.Sequential(nn.ReLU(inplace=True), nn.Sigmoid(), nn.Linear(2, 2)).double()
    model = from_torch(net)
    assert_agree(model, net, np.float64)
    assert_agree(model, to_torch(model), np.float64)


def test_a_float32_standardize_that_pytorch_would_round_is_refused():
    seconds = 1.7e9 + 4 * np.arange(200)
    with pytest.raises(ValueError, match="Use float64"):
        to_torch(Sequential(Standardize(seconds), Neuron(1, dtype=np.float32)))
    model = Sequential(Standardize(seconds), Neuron(1))
    theirs = to_torch(model)(torch.tensor(seconds[:, None])).detach()
    assert_allclose(theirs.ravel(), model(seconds[:, None]).data, atol=1e-8)


def test_a_copy_that_computes_something_else_is_refused(monkeypatch):
    with pytest.raises(ValueError, match="same outputs"):  # here, that softmax mixes the rows
        to_torch(Sequential(Neuron(2), Value.softmax))
    monkeypatch.setattr(nn.Tanh, "forward", lambda self, x: x)
    with pytest.raises(ValueError, match="same outputs"):
        from_torch(nn.Sequential(nn.Linear(2, 2), nn.Tanh()))


def test_a_forward_that_was_replaced_on_one_of_ours_is_refused():
    layer = Layer(2, 2)
    layer.forward = lambda x: x
    with pytest.raises(ValueError, match="got Layer"):
        to_torch(layer)


@pytest.mark.parametrize("dim", [1, None, -1])
def test_three_axes_give_pytorchs_numbers_or_an_error(dim, tmp_path):
    net = nn.Sequential(nn.Linear(2, 3), nn.Softmax(dim)).double()
    model, sequences = from_torch(net), X.reshape(3, 4, 2)
    fit(model, X, np.arange(12) % 3, epochs=1, lr=0)
    save(model, tmp_path / "model")
    for copy in model, load(tmp_path / "model"):
        if dim == -1:
            assert_allclose(copy(sequences).data, net(torch.tensor(sequences)).detach())
        else:
            with pytest.raises(ValueError, match="takes another axis"):
                copy.predict(sequences)


def test_frozen_weights_cross_both_bridges_and_can_be_thawed():
    model = MLP([2, 3, 1])
    model.layers[0].weight.requires_grad = False
    back = from_torch(to_torch(model))
    assert [p.requires_grad for p in back.parameters()] == [False, True, True, True]
