"""Layers one after the other."""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import replace
from types import FunctionType
from typing import Any

import numpy as np

from ..value import Value, as_value
from .activations import Activation, known_activation
from .checks import check_layers, check_widths
from .layers import Layer, Seed
from .module import Module


class Sequential(Module):
    """Modules, or functions of a Value, applied one after the other. They are in `layers`."""

    def __init__(self, *layers: Callable[[Any], Any]) -> None:
        check_layers(layers)
        self.layers: list[Any] = list(layers)
        last = layers[-1]
        if isinstance(last, Module):  # if that has been trained, its labels still hold
            self.data_schema = replace(last.data_schema, columns=None, sample_shape=None)

    def forward(self, x: Any) -> Any:
        if _is_value_method(self.layers[0]):  # such as Value.relu, which takes no plain array
            x = as_value(x, label="x")
        for layer in self.layers:
            x = layer(x)
        return x

    def _starts_with_a_layer(self) -> bool:
        first = self.layers[0]
        return isinstance(first, Module) and first._starts_with_a_layer()


def _is_value_method(layer: Any) -> bool:
    return type(layer) is FunctionType and getattr(Value, layer.__name__, None) is layer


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
        *hidden, last = itertools.pairwise(check_widths(sizes))  # each layer's inputs and neurons
        known_activation(activation, n_neurons=2)  # also where no hidden layer will use it
        rng = np.random.default_rng(seed)
        layers = [Layer(*shape, activation, seed=rng, dtype=dtype) for shape in hidden]
        layers.append(Layer(*last, output, seed=rng, dtype=dtype))
        super().__init__(*layers)
