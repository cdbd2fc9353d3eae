"""The checks of Neuron, Layer and MLP, kept out of the way of their mathematics."""

import itertools
from collections.abc import Iterable
from typing import Any

from ..support.checks import check_count

MAX_WEIGHTS = 100_000_000


def check_widths(sizes: object) -> list[int]:
    """The numbers of inputs and of each layer's neurons, as a list of whole numbers."""
    message = (
        f"Expected one list of widths, from the inputs to the outputs, got {sizes!r}. "
        "Write MLP([2, 4, 1]) for 2 inputs, 4 hidden neurons and 1 output."
    )
    if not isinstance(sizes, Iterable):
        raise TypeError(message)
    widths = [check_count("a width", width) for width in sizes]
    if len(widths) < 2:
        raise ValueError(message)
    n_weights = sum(a * b for a, b in itertools.pairwise(widths))
    if n_weights > MAX_WEIGHTS:
        raise ValueError(
            f"Expected at most {MAX_WEIGHTS:,} weights, got {n_weights:,}. "
            "Use narrower layers, or PyTorch."
        )
    return widths


def check_layers(layers: tuple[Any, ...]) -> list[Any]:
    if not (layers and all(callable(x) and not isinstance(x, type) for x in layers)):
        raise TypeError(
            f"Expected one or more modules, got {layers!r}. "
            "Write Sequential(Layer(2, 4), Layer(4, 1)), or Sequential(*layers) for a list."
        )
    return list(layers)


def check_part_of_layer(name: str, item: Any) -> None:
    """For what is assigned to a Layer or a Neuron."""
    if name in ("weights", "biases"):
        ours = "weight" if name == "weights" else "bias"
        raise AttributeError(
            f"Expected the name {ours!r}, got {name!r}, which nothing would read. "
            f"To set the numbers, write `.{ours}.data = ...`."
        )
    if name == "bias" and getattr(item, "shape", ())[1:] == (1,) and len(item) > 1:
        raise ValueError(
            f"Expected a flat bias, got a column of shape {item.shape}, which would add one "
            "number to each row of a batch, and not to each neuron. Write Value([b1, b2, ...])."
        )
