"""What it takes to open the pickles of earlier releases. Nothing else needs this file.

A pickle holds no code. It names each class and function by the module that it was in, and
lists each object's attributes. So the old names must lead to today's classes.
"""

import sys
from typing import Any

from ..data import schema
from ..nn import layers, perceptron, views

# Python looks a module up here before it looks for a file.
sys.modules["tinygrad_edu.perceptron"] = perceptron  # 0.1.0
sys.modules["tinygrad_edu.nn.networks"] = layers  # 0.2.0, for MLP and Sequential
sys.modules["tinygrad_edu.nn.schema"] = schema  # 0.2.0


def _set_perceptrons_state(self: perceptron.Perceptron, state: dict[str, Any]) -> None:
    if "_columns" in state:  # 0.1.0 had no schema
        self.data_schema = schema.Schema(state.pop("_columns"), state["weight"].shape)
    vars(self).update(state)


for owner, name, today in [
    (perceptron.Perceptron, "__setstate__", _set_perceptrons_state),  # pickle calls it
    (layers, "_LayerNeuron", layers.NeuronView),  # 0.2.0, for one of layer.neurons
    (views, "NeuronView", layers.NeuronView),  # 0.3.0, for the same
]:
    setattr(owner, name, today)
