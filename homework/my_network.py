"""A network on your own engine. README.md leads you through it, and running this file checks it."""

import numpy as np
from check_network import check_network
from my_engine import MyValue

rng = np.random.default_rng(0)  # rng.uniform(-0.5, 0.5) is a random number in that range


class Neuron:
    """tanh(w·x + b)"""

    def __init__(self, n_inputs):
        raise NotImplementedError("make self.weights, a list of nodes, and the node self.bias")

    def __call__(self, inputs):
        raise NotImplementedError("return the output, one node, for a list of input nodes")

    def parameters(self):
        raise NotImplementedError("return a list of the weights and the bias")


class Layer:
    """Neurons side by side. They all get the same inputs."""

    def __init__(self, n_inputs, n_neurons):
        raise NotImplementedError("make self.neurons, a list of Neurons")

    def __call__(self, inputs):
        raise NotImplementedError("return a list with the output of each neuron")

    def parameters(self):
        raise NotImplementedError("return one flat list with the parameters of all neurons")


class MLP:
    """Layers one after the other. MLP([2, 8, 1]) has 2 inputs, 8 hidden neurons and 1 output."""

    def __init__(self, sizes):
        raise NotImplementedError("make self.layers, a list of Layers")

    def __call__(self, inputs):
        raise NotImplementedError("return the list of outputs of the last layer")

    def parameters(self):
        raise NotImplementedError("return one flat list with the parameters of all layers")


class SGD:
    """Gradient descent on a list of parameters, with the learning rate lr."""

    def __init__(self, params, lr):
        raise NotImplementedError("keep params and lr for the two methods below")

    def zero_grad(self):
        raise NotImplementedError("set the grad of each parameter to 0")

    def step(self):
        raise NotImplementedError("move the data of each parameter against its gradient")


if __name__ == "__main__":
    print(check_network(MyValue, Neuron, Layer, MLP, SGD))
