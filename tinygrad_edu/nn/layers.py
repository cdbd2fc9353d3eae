"""A Neuron, and a Layer of them: a weighted sum, and then an activation."""

import math
from typing import Any, TypeAlias

import numpy as np

from ..support.checks import check_count
from ..support.operands import as_input
from ..value import Row, Shape, Value, float_dtype, more_ops
from .activations import ACTIVATIONS, RELU_FAMILY, Activation, activation_name, known_activation
from .checks import check_not_replaced, check_separable, check_size
from .module import Module

Seed: TypeAlias = "int | np.random.Generator | None"  # quoted, or importing would load np.random


class Unit(Module):
    """What a Neuron and a Layer share: weights, a bias, and an activation of their sum."""

    weight: Value
    bias: Any  # a Value, or None
    activation: Activation

    def __init__(self, shape: Shape, activation: Activation, seed: Seed, dtype: Any) -> None:
        n_inputs, n_neurons = shape[-1], math.prod(shape[:-1])
        check_size(n_inputs * n_neurons)
        self.activation = known_activation(activation, n_neurons)
        # Random weights make the neurons differ. Their variance keeps signals from growing or
        # fading layer by layer: He's for relu, which zeroes half of them, and else Xavier's.
        variance = 2 / n_inputs if self.activation in RELU_FAMILY else 2 / (n_inputs + n_neurons)
        weights = np.random.default_rng(seed).uniform(-1, 1, shape) * math.sqrt(3 * variance)
        self.weight = Value(weights.astype(float_dtype(dtype)))
        self.bias = Value(np.zeros(shape[:-1], dtype))

    def forward(self, x: Any) -> Value:
        return self.activate(self.weighted_sum(x))

    def weighted_sum(self, x: Any) -> Value:
        """z = w·x + b, before the activation."""
        raise NotImplementedError

    def activate(self, z: Value) -> Value:
        """a = f(z)."""
        if isinstance(self.activation, str):
            return ACTIVATIONS[self.activation](z)
        return self.activation(z)

    @property
    def activation_name(self) -> str:
        """The activation's name, also where it was given as a function."""
        return activation_name(self.activation)

    def _starts_with_a_layer(self) -> bool:
        return True

    def _details(self) -> list[str]:
        shape = self.weight.shape
        details = [f"{shape[-1]} -> {math.prod(shape[:-1])}", self.activation_name]
        if self.bias is None:
            details.append("no bias")
        return details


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
        super().__init__((check_count("n_inputs", n_inputs),), activation, seed, dtype)

    def weighted_sum(self, x: Any) -> Value:
        z = as_input(x, self.weight.result) @ self.weight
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
        super().__init__(shape, activation, seed, dtype)
        if not bias:
            self.bias = None

    def weighted_sum(self, x: Any) -> Value:
        inputs = as_input(x, self.weight.result)
        if self.bias is None:
            return inputs @ self.weight.T
        return inputs.apply_op(more_ops.linear, (inputs, self.weight, self.bias))  # as one node

    @property
    def neurons(self) -> tuple[Neuron, ...]:
        """Each row as a Neuron that shares the layer's weights and gradients."""
        check_separable(self.activation)
        return tuple(_LayerNeuron(self, row) for row in range(len(self.weight)))


class _LayerNeuron(Neuron):
    """What `layer.neurons` holds. All that it has belongs to the layer."""

    def __init__(self, layer: Layer, row: int) -> None:
        self.activation, self.weight = layer.activation, Row(layer.weight, row)
        self.bias = None if layer.bias is None else Row(layer.bias, row)

    def __setattr__(self, name: str, item: Any) -> None:
        if name in ("weight", "bias", "activation"):
            check_not_replaced(name, vars(self).get(name, item), item)
        super().__setattr__(name, item)

    def named_parameters(self) -> list[tuple[str, Value]]:
        return [(name, x) for name, x in vars(self).items() if isinstance(x, Value)]
