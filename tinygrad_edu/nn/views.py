"""How one of `layer.neurons` shares the layer's weights."""

from ..value import Row, Value
from .activations import Activation
from .module import Module, contents


class RowOfLayer(Module):
    """One row of a layer's weight and bias. All that it has belongs to the layer."""

    def __init__(self, row: int, weight: Value, bias: Value | None, activation: Activation) -> None:
        if activation == "softmax":
            raise ValueError(
                "Expected neurons that work alone, got a softmax layer, whose outputs depend on "
                "each other. Use layer(x)[..., i] and layer.weight[i]."
            )
        self.activation = activation
        self.weight: Value = Row(weight, row)
        self.bias: Value | None = None if bias is None else Row(bias, row)

    def __setattr__(self, name: str, item: object) -> None:
        if name in ("weight", "bias", "activation") and vars(self).get(name, item) is not item:
            raise TypeError(
                f"Expected a change that reaches the layer, got a new {name} for one of its "
                "neurons. Write `neuron.weight.data = ...` or `neuron.bias.data = ...`, or change "
                "the layer."
            )
        super().__setattr__(name, item)

    def named_parameters(self) -> list[tuple[str, Value]]:
        return list(contents(self, Value).items())
