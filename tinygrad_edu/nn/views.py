"""What `layer.neurons` holds."""

from typing import Any

from ..value import Row, Value
from .layers import Layer, Neuron
from .module import contents


class NeuronView(Neuron):
    """One neuron of a layer. All that it has belongs to the layer."""

    def __init__(self, layer: Layer, row: int) -> None:
        if layer.activation == "softmax":
            raise ValueError(
                "Expected neurons that work alone, got a softmax layer, whose outputs depend on "
                "each other. Use layer(x)[..., i] and layer.weight[i]."
            )
        self.activation, self.weight = layer.activation, Row(layer.weight, row)
        self.bias = None if layer.bias is None else Row(layer.bias, row)

    def __setattr__(self, name: str, item: Any) -> None:
        if name in ("weight", "bias", "activation") and vars(self).get(name, item) is not item:
            raise TypeError(
                f"Expected a change that reaches the layer, got a new {name} for one of its "
                "neurons. Write `neuron.weight.data = ...` or `neuron.bias.data = ...`, or change "
                "the layer."
            )
        super().__setattr__(name, item)

    def named_parameters(self) -> list[tuple[str, Value]]:
        return list(contents(self, Value).items())
