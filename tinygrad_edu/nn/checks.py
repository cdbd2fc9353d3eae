"""The checks of Neuron, Layer and MLP, kept out of the way of their mathematics."""

from collections.abc import Iterable
from typing import Any

from ..support.checks import check_count

MAX_WEIGHTS = 100_000_000


def check_size(n_weights: int) -> None:
    if n_weights > MAX_WEIGHTS:
        raise ValueError(
            f"Expected at most {MAX_WEIGHTS:,} weights, got {n_weights:,}. "
            "Use narrower layers, or PyTorch."
        )


def check_widths(sizes: Any) -> list[int]:
    """An MLP's widths as a list of whole numbers."""
    message = (
        f"Expected one list of widths, from the inputs to the outputs, got {sizes!r}. "
        "Write MLP([2, 4, 1]) for 2 inputs, 4 hidden neurons and 1 output."
    )
    if not isinstance(sizes, Iterable):
        raise TypeError(message)
    widths = [check_count("a width", width) for width in sizes]
    if len(widths) < 2:
        raise ValueError(message)
    check_size(sum(widths[i] * widths[i + 1] for i in range(len(widths) - 1)))
    return widths


def check_layers(layers: tuple[Any, ...]) -> None:
    if not (layers and all(callable(x) and not isinstance(x, type) for x in layers)):
        raise TypeError(
            f"Expected one or more modules, got {layers!r}. "
            "Write Sequential(Layer(2, 4), Layer(4, 1)), or Sequential(*layers) for a list."
        )


def check_separable(activation: Any) -> None:
    if activation == "softmax":
        raise ValueError(
            "Expected neurons that work alone, got a softmax layer, whose outputs depend on "
            "each other. Use layer(x)[..., i] and layer.weight[i]."
        )


def check_not_replaced(name: str, old: Any, new: Any) -> None:
    if new is not old:
        raise TypeError(
            f"Expected a change that reaches the layer, got a new {name} for one of its neurons. "
            "Write `neuron.weight.data = ...` or `neuron.bias.data = ...`, or change the layer."
        )
