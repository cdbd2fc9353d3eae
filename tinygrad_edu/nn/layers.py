"""From one Neuron to a whole network, as in demos/from_scratch.py, but on matrices.

What this file imports as `check_...`, `known_...` or `as_...` reads an argument or refuses it.
None of it holds any mathematics.
"""

import math
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..data.schema import labels_known_to
from ..ops import Numbers, Op
from ..support.checks import Seed, generator
from ..support.operands import as_input
from ..value import ArrayLike, Shape, Value, float_dtype
from .activations import Activation, activate, as_input_of, is_like_relu, known_activation
from .checks import check_layers, check_widths
from .module import Module
from .views import RowOfLayer


def random_weights(shape: Shape, activation: Activation, seed: Seed, dtype: DTypeLike) -> Value:
    """Chance makes the neurons differ. Its size keeps signals from growing or fading."""
    n_inputs = shape[-1]
    n_neurons = shape[0] if len(shape) == 2 else 1  # a Layer has a row for each neuron
    # He's variance for relu, which zeroes half of the signals, and else Xavier's.
    variance = 2 / n_inputs if is_like_relu(activation) else 2 / (n_inputs + n_neurons)
    rng = generator(seed)  # NumPy's random numbers
    weights = rng.uniform(-1, 1, shape) * math.sqrt(3 * variance)  # uniform(-1, 1) has variance 1/3
    return Value(weights.astype(float_dtype(dtype)))


class Neuron(Module):
    """One neuron, a = f(w·x + b). It gives one number for a sample, or one for each row."""

    has_neurons = True  # for its repr and the pictures
    # The next line defines nothing: Module's __call__ runs forward. It only tells an editor that
    # neuron(x) is a Value.
    __call__: Callable[..., Value]

    def __init__(
        self,
        n_inputs: int,
        activation: Activation = "sigmoid",
        *,
        seed: Seed = None,
        dtype: DTypeLike = np.float64,
    ) -> None:
        check_widths([n_inputs, 1])
        self.activation = known_activation(activation, n_neurons=1)
        self.weight = random_weights((n_inputs,), self.activation, seed, dtype)
        self.bias: Value | Any = Value(np.zeros((), dtype))

    def weighted_sum(self, x: ArrayLike) -> Value:
        """z = w·x + b, before the activation."""
        z = as_input(x, like=self.weight) @ self.weight
        return z if self.bias is None else z + self.bias

    def forward(self, x: ArrayLike) -> Value:
        return activate(self.activation, self.weighted_sum(x))  # "tanh" gives z.tanh(), and so on


def rows(x: Numbers) -> Numbers:
    """The samples as one matrix, also where there are more axes, as in a batch of sequences."""
    return x.reshape(-1, x.shape[-1])


def times(x: Numbers, matrix: Numbers) -> Numbers:
    """x @ matrix. NumPy's dot gives the same, and on small arrays is twice as quick."""
    if x.ndim > 2:  # one large product is far quicker than a stack of small ones
        return times(rows(x), matrix).reshape(*x.shape[:-1], matrix.shape[1])
    if type(matrix) is np.ndarray:
        return x.dot(matrix)
    return np.dot(x, matrix)  # a second derivative runs the rules on Values, which np.dot takes


def weight_share(g: Numbers, y: Numbers, x: Numbers, w: Numbers, b: Numbers) -> Numbers:
    """w[i, k] gets g[i] * x[k], added up over the samples."""
    if x.ndim == 1:  # one sample
        return np.outer(g, x)
    if x.ndim > 2:
        g, x = rows(g), rows(x)
    return times(g.T, x)


# x @ w.T + b as one op, which makes one node in place of three.
linear = Op(
    "linear",
    lambda x, w, b: times(x, w.T) + b,
    lambda g, y, x, w, b: times(g, w),
    weight_share,
    lambda g, y, x, w, b: g,  # b was repeated for each sample, so the engine adds these up
)


class Layer(Module):
    """Neurons side by side, a = f(x @ weight.T + bias). Row i of `weight` is neuron i's.

    f is a function, or identity, sigmoid, tanh, relu, leaky_relu, gelu, softmax, step or sign.
    step(0) and sign(0) are 0.
    """

    has_neurons = True
    __call__: Callable[..., Value]

    def __init__(
        self,
        n_inputs: int,
        n_neurons: int,
        activation: Activation = "tanh",
        *,
        bias: bool = True,
        seed: Seed = None,
        dtype: DTypeLike = np.float64,
    ) -> None:
        check_widths([n_inputs, n_neurons])
        self.activation = known_activation(activation, n_neurons)
        self.weight = random_weights((n_neurons, n_inputs), self.activation, seed, dtype)
        self.bias: Value | Any = Value(np.zeros(n_neurons, dtype)) if bias else None

    def weighted_sum(self, x: ArrayLike) -> Value:
        """z = x @ weight.T + bias, before the activation."""
        samples = as_input(x, like=self.weight)  # a Value, of the weight's width and dtype
        if self.bias is None:
            return samples @ self.weight.T
        return samples.apply_op(linear, (samples, self.weight, self.bias))

    def forward(self, x: ArrayLike) -> Value:
        return activate(self.activation, self.weighted_sum(x))

    @property
    def neurons(self) -> tuple[Neuron, ...]:
        """Each row as a Neuron that shares the layer's weights and gradients."""
        shared = self.weight, self.bias, self.activation
        return tuple(NeuronView(row, *shared) for row in range(len(self.weight)))


class NeuronView(RowOfLayer, Neuron):
    """What `layer.neurons` holds. It needs no code of its own, as it has two base classes.

    RowOfLayer makes its `weight` and `bias` one row of the layer's, and Neuron has its `forward`.
    """


class Sequential(Module):
    """Modules, or functions of a Value, applied one after the other. They are in `layers`."""

    __call__: Callable[..., Value]

    def __init__(self, *layers: Callable[[Value], Any]) -> None:
        self.layers = check_layers(layers)
        # If fit has trained the last part on labels such as "cat" and "dog", predict keeps giving
        # those. Nothing that the network computes depends on this.
        self.data_schema = labels_known_to(layers[-1])

    def forward(self, x: ArrayLike) -> Value | Any:
        x = as_input_of(self.layers[0], x)  # a first layer such as Value.relu needs a Value
        for layer in self.layers:
            x = layer(x)
        return x


class MLP(Sequential):
    """A multi-layer perceptron. `MLP([2, 8, 1])` has 2 inputs, 8 hidden neurons and 1 output.

    The hidden layers use `activation`, and the last one `output`: "sigmoid" for two classes,
    "softmax" for more, and "identity" for numbers.
    """

    def __init__(
        self,
        sizes: Iterable[int],
        activation: Activation = "tanh",
        output: Activation = "identity",
        *,
        seed: Seed = None,
        dtype: DTypeLike = np.float64,
    ) -> None:
        *widths, n_outputs = check_widths(sizes)
        known_activation(activation)  # check its name, even if there is no hidden layer
        rng = generator(seed)  # one for all layers, so that they differ
        hidden = [Layer(n, m, activation, seed=rng, dtype=dtype) for n, m in pairwise(widths)]
        super().__init__(*hidden, Layer(widths[-1], n_outputs, output, seed=rng, dtype=dtype))
