import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from tinygrad_edu import MLP, Layer, Neuron, Sequential, Value, losses
from tinygrad_edu.engine import Node
from tinygrad_edu.interop.pytorch import to_torch


@pytest.mark.parametrize("leading", [(5, 4), (2, 3, 4)])
def test_any_leading_axes_equal_pytorch(leading):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(*leading, 3)), rng.integers(0, 4, leading)
    model = Sequential(MLP([3, 6, 5], seed=0), Layer(5, 4, bias=False, seed=1))
    net = to_torch(model)
    ours = losses.cross_entropy(model(X), y)
    theirs = torch.nn.functional.cross_entropy(net(torch.tensor(X)).movedim(-1, 1), torch.tensor(y))
    ours.backward()
    theirs.backward()
    assert_allclose(ours.item(), theirs.item())
    for mine, other in zip(model.parameters(), net.parameters(), strict=True):
        assert_allclose(mine.grad, other.grad, atol=1e-15)
    assert Neuron(3)(X).shape == leading


class StudentsNode:
    data = 1.0

    def backward(self):
        pass


@pytest.mark.parametrize("x", [Node([1.0]), [Node(1.0)], StudentsNode(), [[StudentsNode()]]])
def test_a_node_of_another_engine_is_told_to_be_a_value(x):
    for use in Layer(1, 1), Neuron(1), lambda x: losses.mse(x, [1]):
        with pytest.raises(TypeError, match=r"node of another engine.*use a Value"):
            use(x)


def test_an_arrays_dot_is_told_to_use_the_operator():
    with pytest.raises(TypeError, match=r"X @ w for X\.dot\(w\)"):
        np.ones((3, 2)).dot(Neuron(2).weight)


@pytest.mark.parametrize("part", [Layer(2, 2), Neuron(2), Layer(2, 2).neurons[0]])
@pytest.mark.parametrize(("name", "ours"), [("weights", "weight"), ("biases", "bias")])
def test_a_name_that_nothing_reads_is_refused(part, name, ours):
    with pytest.raises(AttributeError, match=rf"{ours}\.data = "):
        setattr(part, name, [[1, 1]])


@pytest.mark.parametrize("has_bias", [True, False])
def test_a_column_as_a_bias_is_refused(has_bias):
    layer = Layer(2, 2, bias=has_bias)
    before = layer.bias
    with pytest.raises(ValueError, match=r"flat bias, got a column of shape \(2, 1\)"):
        layer.bias = Value([[-0.4], [0.2]])
    assert layer.bias is before


@pytest.mark.parametrize("bias", [0.35, [0.35], [[0.35]], [-0.4, 0.2], [[-0.4, 0.2]]])
def test_any_bias_that_is_the_same_for_each_row_is_taken(bias):
    layer, X = Layer(2, 2, "identity"), np.eye(2)
    layer.bias = Value(bias)
    assert_allclose(layer(X).data, X @ layer.weight.data.T + bias)


def test_a_subclass_and_a_network_may_use_any_name_and_shape():
    class Columns(Layer):
        def forward(self, x):
            return self.weights @ x + self.bias

    layer, network = Columns(2, 2), MLP([2, 1])
    layer.weights, layer.bias = Value(np.eye(2)), Value([[-1], [1]])
    network.weights = "any"
    assert layer(np.ones((2, 1))).tolist() == [[0], [2]]
