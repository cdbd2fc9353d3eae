"""Networks: a Neuron, a Layer of them, and layers in sequence."""

import itertools
import math
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np

from . import ops
from .arrays import FLOAT64, float_dtype
from .checks import check_choice, check_count, check_width, column_names, read_rows
from .engine import Value, as_value
from .module import Module
from .row import Row

Activation = str | Callable[[Value], Value]
Seed: TypeAlias = "int | np.random.Generator | None"  # quoted, or importing would load np.random
MAX_WEIGHTS = 100_000_000

ACTIVATIONS: dict[Any, Callable[[Value], Value]] = {
    "identity": lambda z: z,
    "sigmoid": Value.sigmoid,
    "tanh": Value.tanh,
    "relu": Value.relu,
    "leaky_relu": Value.leaky_relu,
    "gelu": Value.gelu,
    "softmax": Value.softmax,
    "step": ops.step,
    "sign": ops.sign,
}
RELU_FAMILY = ("relu", "leaky_relu", "gelu")


class Unit(Module):
    """What a Neuron and a Layer share: weights, a bias, and an activation of their sum."""

    weight: Value
    bias: Any  # a Value, or None
    activation: Activation

    def _initialize(self, shape: tuple[int, ...], activation: Any, seed: Seed, dtype: Any) -> None:
        n_inputs, n_neurons = shape[-1], math.prod(shape[:-1])
        _check_size(n_inputs * n_neurons)
        self.activation = _known_activation(activation, n_neurons)
        # He's and Xavier's variances keep signals from growing or fading layer by layer.
        he = self.activation in RELU_FAMILY
        variance = 2 / n_inputs if he else 2 / (n_inputs + n_neurons)
        weights = np.random.default_rng(seed).uniform(-1, 1, shape) * math.sqrt(3 * variance)
        self.weight = Value(weights.astype(float_dtype(dtype)))
        self.bias = Value(np.zeros(shape[:-1], dtype))

    def weighted_sum(self, x: Any) -> Value:
        """z = w·x + b, before the activation."""
        raise NotImplementedError

    def activate(self, z: Value) -> Value:
        """a = f(z)."""
        f: Any = ACTIVATIONS.get(self.activation, self.activation)
        output: Value = f(z)
        return output

    def forward(self, x: Any) -> Value:
        return self.activate(self.weighted_sum(x))

    @property
    def activation_name(self) -> str:
        """The activation's name, also where it was given as a function."""
        name = getattr(self.activation, "__name__", getattr(self.activation, "name", "custom"))
        return self.activation if isinstance(self.activation, str) else str(name)

    def _details(self) -> list[str]:
        widths = f"{self.weight.shape[-1]} -> {math.prod(self.weight.shape[:-1])}"
        return [widths, self.activation_name, *["no bias"] * (self.bias is None)]


class Neuron(Unit):
    """One neuron, a = f(w·x + b). `weight` has shape (n_inputs,) and `bias` is a scalar.

    It gives one number for one sample, and one per row for a batch.
    """

    def __init__(
        self,
        n_inputs: int,
        activation: Activation = "sigmoid",
        *,
        seed: Seed = None,
        dtype: Any = np.float64,
    ) -> None:
        self._initialize((check_count("n_inputs", n_inputs),), activation, seed, dtype)

    def weighted_sum(self, x: Any) -> Value:
        z = as_input(x, self.weight._data) @ self.weight
        return z if self.bias is None else z + self.bias


class Layer(Unit):
    """Neurons side by side, as one matrix product: a = f(x @ weight.T + bias).

    Row i of `weight`, of shape (n_neurons, n_inputs), belongs to neuron i. The activation is
    a function, or one of: identity, sigmoid, tanh, relu, leaky_relu, gelu, softmax, step, sign.
    """

    def __init__(
        self,
        n_inputs: int,
        n_neurons: int,
        activation: Activation = "tanh",
        *,
        bias: bool = True,
        seed: Seed = None,
        dtype: Any = np.float64,
    ) -> None:
        shape = check_count("n_neurons", n_neurons), check_count("n_inputs", n_inputs)
        self._initialize(shape, activation, seed, dtype)
        if not bias:
            self.bias = None

    def weighted_sum(self, x: Any) -> Value:
        inputs = as_input(x, self.weight._data)
        if self.bias is None:
            return inputs @ self.weight.T
        return inputs._apply_op(ops.linear, (inputs, self.weight, self.bias))

    @property
    def neurons(self) -> list[Neuron]:
        """Each row as a Neuron that shares the layer's weights and gradients."""
        if self.activation == "softmax":
            raise ValueError(
                "Expected neurons that work alone, got a softmax layer, whose outputs depend on "
                "each other. Use layer(x)[..., i] and layer.weight[i]."
            )
        return [_LayerNeuron(self, row) for row in range(len(self.weight))]


class Sequential(Module):
    """Modules, or functions of a Value, applied one after the other. They are in `layers`."""

    def __init__(self, *layers: Callable[[Any], Any]) -> None:
        if not (layers and all(callable(x) and not isinstance(x, type) for x in layers)):
            raise TypeError(
                f"Expected one or more modules, got {layers!r}. "
                "Write Sequential(Layer(2, 4), Layer(4, 1)), or Sequential(*layers) for a list."
            )
        self.layers: list[Any] = list(layers)

    def forward(self, x: Any) -> Any:
        for layer in self.layers:
            x = layer(x)
        return x


class MLP(Sequential):
    """A multi-layer perceptron. `MLP([2, 8, 1])` has 2 inputs, 8 hidden neurons and 1 output.

    The hidden layers use `activation` and the last one uses `output`: "sigmoid" for two
    classes, "softmax" for more, and "identity" for numbers.
    """

    def __init__(
        self,
        sizes: Iterable[int],
        activation: Activation = "tanh",
        output: Activation = "identity",
        *,
        seed: Seed = None,
        dtype: Any = np.float64,
    ) -> None:
        widths = list(sizes) if isinstance(sizes, Iterable) else []
        if len(widths) < 2:
            raise (ValueError if isinstance(sizes, Iterable) else TypeError)(
                f"Expected one list of widths, from the inputs to the outputs, got {sizes!r}. "
                "Write MLP([2, 4, 1]) for 2 inputs, 4 hidden neurons and 1 output."
            )
        shapes = list(itertools.pairwise(check_count("a width", width) for width in widths))
        _check_size(sum(n_inputs * n_neurons for n_inputs, n_neurons in shapes))
        _known_activation(activation, n_neurons=2)  # also where no hidden layer will use it
        rng = np.random.default_rng(seed)
        hidden = [Layer(*shape, activation, seed=rng, dtype=dtype) for shape in shapes[:-1]]
        super().__init__(*hidden, Layer(*shapes[-1], output, seed=rng, dtype=dtype))


class Standardize(Module):
    """Shift and scale each column as X needs to get mean 0 and deviation 1.

    It keeps `mean` and `std` (1 for a constant column) and has no parameters. Put it first in
    a Sequential, and the model takes data in its own units.
    """

    def __init__(self, X: Any, *, dtype: Any = np.float64) -> None:
        rows, self._columns = read_rows(X, dtype=FLOAT64), column_names(X)
        self.mean = rows.mean(axis=0).astype(float_dtype(dtype))
        self.std = rows.std(axis=0).astype(dtype)
        # Rounding can leave a constant column a deviation near 1e-17, which would magnify noise.
        self.std[self.std <= 4 * np.finfo(dtype).eps * abs(self.mean)] = 1
        self.std[(rows == rows[0]).all(axis=0)] = 1

    def forward(self, x: Any) -> Value:
        standardized: Value = (as_input(x, self.mean) - self.mean) / self.std
        standardized.label = "scaled x"
        return standardized

    def _details(self) -> list[str]:
        return [f"{len(self.mean)} -> {len(self.mean)}"]


def steps(model: Any) -> list[Any]:
    """What a model applies, in order, with nested Sequentials opened up."""
    if isinstance(model, Sequential) and computes_as(model, Sequential):
        return [step for layer in model.layers for step in steps(layer)]
    return [model]


def computes_as(model: Any, kind: type[Module]) -> bool:
    """Whether model is of that kind, and no subclass has changed what it computes."""
    methods = "__call__", "forward", "weighted_sum", "activate"
    return isinstance(model, kind) and all(
        getattr(type(model), name, None) is getattr(kind, name, None) for name in methods
    )


def as_input(x: Any, like: Any) -> Value:
    """x as a Value with the width and, unless it needs a gradient, the dtype of `like`."""
    inputs = as_value(x, like.dtype, "x")
    check_width(inputs._data.shape, like.shape[-1])
    if inputs._dtype is like.dtype or inputs._needs_grad:
        return inputs
    return inputs.astype(like.dtype)


def name_if_built_in(activation: Any) -> Any:
    """The name of a built-in activation that was given as a function. Anything else stays."""
    return next((name for name, f in ACTIVATIONS.items() if f is activation), activation)


def _known_activation(activation: Any, n_neurons: int) -> Any:
    activation = name_if_built_in(activation)
    if not callable(activation):
        check_choice("activation", activation, ACTIVATIONS)
    if activation == "softmax" and n_neurons == 1:
        raise ValueError(
            "Expected 2 or more neurons for softmax, got 1, which would always output 1. "
            'Use "sigmoid", or one neuron per class.'
        )
    return activation


def _check_size(n_weights: int) -> None:
    if n_weights > MAX_WEIGHTS:
        raise ValueError(
            f"Expected at most {MAX_WEIGHTS:,} weights, got {n_weights:,}. "
            "Use narrower layers, or PyTorch."
        )


class _LayerNeuron(Neuron):
    def __init__(self, layer: Layer, row: int) -> None:
        self.activation, self.weight = layer.activation, Row(layer.weight, row)
        self.bias = None if layer.bias is None else Row(layer.bias, row)

    def named_parameters(self) -> list[tuple[str, Value]]:
        return [(name, x) for name, x in vars(self).items() if isinstance(x, Value)]
