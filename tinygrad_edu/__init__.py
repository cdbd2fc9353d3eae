"""A small autograd engine on NumPy, for learning and teaching how neural networks train.

Read ops.py, then engine.py, then nn.py. Diagrams and plots are in `tinygrad_edu.viz`.
"""

from . import datasets, losses
from .calculus import grad, gradcheck, jacobian
from .diagnosis import diagnose
from .dispatch import concatenate, maximum, minimum, stack, where
from .engine import Value, no_grad
from .explain import explain
from .module import Module
from .nn import MLP, Layer, Neuron, Sequential, Standardize
from .ops import Op
from .optim import SGD, Adam
from .perceptron import Perceptron
from .storage import load, save
from .training import History, fit

__version__ = "0.1.0"
__all__ = [
    "Value", "Op", "no_grad", "stack", "concatenate", "where", "maximum", "minimum",
    "grad", "jacobian", "gradcheck", "explain",
    "Module", "Neuron", "Layer", "Sequential", "MLP", "Standardize",
    "SGD", "Adam", "fit", "History", "diagnose", "Perceptron",
    "save", "load", "losses", "datasets",
]  # fmt: skip
