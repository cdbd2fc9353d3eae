"""The activations that go by name."""

from collections.abc import Callable
from typing import Any

from ..support.checks import check_choice
from ..value import Value, more_ops

Activation = str | Callable[[Value], Value]

ACTIVATIONS: dict[Any, Callable[[Value], Value]] = {
    "identity": lambda z: z,
    "sigmoid": Value.sigmoid,
    "tanh": Value.tanh,
    "relu": Value.relu,
    "leaky_relu": Value.leaky_relu,
    "gelu": Value.gelu,
    "softmax": Value.softmax,
    "step": more_ops.step,
    "sign": more_ops.sign,
}
RELU_FAMILY = ("relu", "leaky_relu", "gelu")


def name_if_built_in(activation: Any) -> Any:
    """The name of a built-in activation that was given as a function. Anything else stays."""
    for name, function in ACTIVATIONS.items():
        if function is activation:
            return name
    return activation


def known_activation(activation: Any, n_neurons: int) -> Any:
    """The activation as a layer keeps it: by name if it has one, and else as a function."""
    activation = name_if_built_in(activation)
    if not callable(activation):
        check_choice("activation", activation, ACTIVATIONS)
    if activation == "softmax" and n_neurons == 1:
        raise ValueError(
            "Expected 2 or more neurons for softmax, got 1, which would always output 1. "
            'Use "sigmoid", or one neuron per class.'
        )
    return activation


def activation_name(activation: Activation) -> str:
    if isinstance(activation, str):
        return activation
    return str(getattr(activation, "__name__", getattr(activation, "name", "custom")))
