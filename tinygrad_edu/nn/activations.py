"""An activation as a layer holds it: by name, or as a function of the user's."""

from collections.abc import Callable
from types import FunctionType

from ..support.checks import check_choice
from ..value import ACTIVATIONS, ArrayLike, Value, as_value

Activation = str | Callable[[Value], Value]


def activate(activation: Activation, z: Value) -> Value:
    """a = f(z)."""
    return ACTIVATIONS[activation].function(z) if isinstance(activation, str) else activation(z)


def name_if_built_in(activation: Activation) -> Activation:
    """The name of a built-in activation that was given as a function. Anything else stays."""
    for name, facts in ACTIVATIONS.items():
        if facts.function is activation:
            return name
    return activation


def known_activation(activation: Activation, n_neurons: int | None = None) -> Activation:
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


def is_like_relu(activation: Activation) -> bool:
    return isinstance(activation, str) and ACTIVATIONS[activation].like_relu


def activation_name(activation: Activation) -> str:
    if isinstance(activation, str):
        return activation
    return str(getattr(activation, "__name__", getattr(activation, "name", "custom")))


def as_input_of(layer: object, x: ArrayLike) -> ArrayLike:
    """A method such as Value.relu takes no plain array. Any other layer gets x as it is."""
    if type(layer) is FunctionType and getattr(Value, layer.__name__, None) is layer:
        return as_value(x, label="x")
    return x
