"""A neural network on the bare engine: a Neuron, a Layer, an MLP and SGD, with no checks.

To run it on your own engine, import that instead: `from my_engine import MyValue as Node`.
"""

import numpy as np

from tinygrad_edu.engine import Node

rng = np.random.default_rng(0)


class Neuron:
    """tanh(w·x + b). Each input is one number, or a column with a number for every row."""

    def __init__(self, n_inputs: int) -> None:
        # Random weights make the neurons differ. Equal ones would stay equal for ever.
        self.weights = [Node(rng.uniform(-0.5, 0.5)) for _ in range(n_inputs)]
        self.bias = Node(0.0)

    def __call__(self, inputs: list) -> Node:
        z = self.bias
        for w, x in zip(self.weights, inputs, strict=True):
            z = z + w * x
        return z.tanh()

    def parameters(self) -> list[Node]:
        return [*self.weights, self.bias]


class Layer:
    """Neurons side by side. They all get the same inputs, and each gives one output."""

    def __init__(self, n_inputs: int, n_neurons: int) -> None:
        self.neurons = [Neuron(n_inputs) for _ in range(n_neurons)]

    def __call__(self, inputs: list) -> list[Node]:
        return [neuron(inputs) for neuron in self.neurons]

    def parameters(self) -> list[Node]:
        return [p for neuron in self.neurons for p in neuron.parameters()]


class MLP:
    """Layers one after the other. MLP([2, 8, 1]) has 2 inputs, 8 hidden neurons and 1 output."""

    def __init__(self, sizes: list[int]) -> None:
        self.layers = [Layer(sizes[i], sizes[i + 1]) for i in range(len(sizes) - 1)]

    def __call__(self, inputs: list) -> list[Node]:
        for layer in self.layers:
            inputs = layer(inputs)  # one layer's outputs are the next one's inputs
        return inputs

    def parameters(self) -> list[Node]:
        return [p for layer in self.layers for p in layer.parameters()]


class SGD:
    """Gradient descent: each step moves every parameter a little against its gradient."""

    def __init__(self, params: list[Node], lr: float) -> None:
        self.params = params
        self.lr = lr  # the learning rate

    def zero_grad(self) -> None:
        for p in self.params:
            p.grad = 0.0  # or backward() would add to the last step's gradient

    def step(self) -> None:
        for p in self.params:
            p.data = p.data - self.lr * p.grad


def train(model: MLP, X: np.ndarray, y: np.ndarray) -> None:
    """X has a row for each example, and y its class, 0 or 1."""
    targets = 2 * y - 1  # -1 and 1, which are the ends of tanh
    optimizer = SGD(model.parameters(), lr=0.2)
    for _ in range(400):
        output = model(list(X.T))[0]  # X.T holds X's columns, so all rows go through at once
        error = output + -targets  # output - targets, for an engine that has only +
        loss = (error**2).sum() * (1 / len(y))  # the mean squared error
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()


def predict(model: MLP, X: np.ndarray) -> np.ndarray:
    return (model(list(X.T))[0].data > 0).astype(int)


def orders(n: int) -> tuple[np.ndarray, np.ndarray]:
    """n made-up orders. One is urgent with under 12 hours left, plus an hour per 10 km."""
    hours, km = rng.uniform(2, 72, n), rng.uniform(5, 400, n)
    urgent = hours < 12 + km / 10
    scaled = [(hours - 37) / 20, (km - 200) / 115]  # around 0, where tanh is not flat
    return np.column_stack(scaled), urgent.astype(int)


if __name__ == "__main__":
    model = MLP([2, 8, 1])
    print(f"A 2-8-1 network has {len(model.parameters())} parameters.")
    X, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])
    train(model, X, y)
    print("XOR of 00, 01, 10 and 11:", predict(model, X))

    model = MLP([2, 4, 1])
    train(model, *orders(200))
    X, y = orders(1000)  # which the model has not seen
    print(f"Accuracy on fresh urgent orders: {np.mean(predict(model, X) == y):.1%}")
