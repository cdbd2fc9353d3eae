import copy

import numpy as np

from tinygrad_edu import MLP, Dropout, Layer, Module, Neuron, Sequential, Standardize, Value, losses
from tinygrad_edu.nn.naming import find_layers
from tinygrad_edu.teaching.notation import name_nodes
from tinygrad_edu.value import ancestry

X = np.array([[1.0, 2], [3, 5]])


def names(result):
    return " ".join(name_nodes(ancestry(result)).values())


def layer_names(result):
    return [layer.name for layer in find_layers(result)]


def test_nodes_are_named_after_their_layer():
    loss = losses.mse(MLP([2, 3, 1], output="sigmoid")(X), [0, 1])
    assert names(loss) == "w1 b1 w2 b2 x z1 a1 z2 a2 target loss"
    assert names(Neuron(2)([1, 2])) == "w b x v1 z a"


def test_only_layers_with_weights_are_counted_and_frozen_ones_too():
    network = MLP([2, 3, 3, 1])
    model = Sequential(Standardize(X), network)
    assert layer_names(model(X)) == ["layer 1", "layer 2", "layer 3"]
    for parameter in network.layers[0].parameters():
        parameter.requires_grad = False
    assert layer_names(model(X)) == ["layer 2", "layer 3"]


def test_a_users_own_names_are_kept_and_a_layer_used_again_keeps_its_name():
    class Own(Module):
        def __init__(self):
            self.cell, self.W, self.c = Layer(2, 2), Value(np.ones((1, 2))), Value([0])

        def forward(self, x):
            return self.W @ self.cell(self.cell(x)) + self.c

    output = Own()([1, 2])
    assert layer_names(output) == ["cell", "cell", "layer 2"]
    assert names(output) == "w_cell b_cell W c x z_cell a_cell z_cell_2 a_cell_2 v1 z2"


def test_a_label_wins_and_is_not_given_twice():
    output = MLP([2, 1])(Value([1, 2], "z1"))
    assert names(output) == "w1 b1 z1 z1_2"
    assert find_layers(Value([1, 2]) @ Value([3, 4])) == []


def test_a_layer_keeps_its_number_behind_frozen_layers_and_modules_without_weights():
    X = [[1, 2], [3, 5]]
    first, second = Layer(2, 2, "identity"), Layer(2, 2)
    model = Sequential(Standardize(X), first, Dropout(0.5), second, Layer(2, 1))
    for p in first.parameters():
        p.requires_grad = False
    for twin in model, copy.deepcopy(model):
        assert [layer.name for layer in find_layers(twin(X))] == ["layer 2", "layer 3"]


def test_a_layer_is_known_by_its_class_and_a_list_may_be_filled_late():
    class Own(Module):
        def __init__(self):
            self.class_weight, self.scale, self.stack = Value([1, 2]), Standardize(X), []
            self.stack += [Layer(2, 2), Layer(2, 2)]

        def forward(self, x):
            return self.stack[1](self.stack[0](self.scale(x) * self.class_weight))

    assert layer_names(Own()(X)) == ["layer 1", "layer 2"]
    assert names(Own()(X)).startswith("class_weight w1 b1 w2 b2")
