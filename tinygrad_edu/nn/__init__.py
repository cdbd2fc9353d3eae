"""Networks. Start with layers.py, then networks.py."""

from ..data.outputs import evaluating
from .dropout import Dropout
from .layers import Layer, Neuron, Seed, Unit
from .module import Module
from .networks import MLP, Sequential
from .perceptron import Perceptron
from .standardize import Standardize

__all__ = [
    "Module", "Neuron", "Layer", "Unit", "Sequential", "MLP", "Standardize", "Dropout",
    "Perceptron", "Seed", "evaluating",
]  # fmt: skip
