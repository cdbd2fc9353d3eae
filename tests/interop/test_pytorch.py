import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch import nn

from tinygrad_edu import MLP, Layer, Module, Neuron, Sequential, Standardize, Value, datasets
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
    for mine, other in zip(model.parameters(), trainable, strict=True):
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


def hooked():
    layer = nn.Linear(2, 2)
    layer.register_forward_hook(lambda layer, x, y: 2 * y)
    return layer


@pytest.mark.parametrize(
    ("part", "name"),
    [
        (nn.Dropout(), "got Dropout"),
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
