"""Networks. Start with layers.py."""

from ..data.outputs import evaluating
from .dropout import Dropout
from .layers import MLP, Layer, Neuron, Sequential
from .module import Module
from .perceptron import Perceptron
from .standardize import Standardize

__all__ = [
    "Module", "Neuron", "Layer", "Sequential", "MLP", "Standardize", "Dropout", "Perceptron",
    "evaluating",
]  # fmt: skip
