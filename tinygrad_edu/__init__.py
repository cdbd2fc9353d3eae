"""A small autograd engine on NumPy, for learning and teaching how neural networks train.

Read ops.py and engine.py first. Then read nn/layers.py, losses.py and optim.py.
Diagrams and plots are in `tinygrad_edu.viz`.
"""

from . import datasets, losses
from .diagnosis import diagnose
from .files import load, save
from .nn import MLP, Dropout, Layer, Module, Neuron, Perceptron, Sequential, Standardize
from .optim import SGD, Adam, Optimizer
from .teaching.checker import check_engine
from .teaching.steps import explain
from .teaching.writing.code import to_code
from .training import History, fit
from .value import (
    Op,
    Value,
    concatenate,
    grad,
    gradcheck,
    jacobian,
    maximum,
    minimum,
    no_grad,
    stack,
    where,
)

__version__ = "0.5.0"
__all__ = [
    "Value", "Op", "no_grad", "stack", "concatenate", "where", "maximum", "minimum",
    "grad", "jacobian", "gradcheck", "explain", "to_code", "check_engine",
    "Module", "Neuron", "Layer", "Sequential", "MLP", "Standardize", "Dropout",
    "Optimizer", "SGD", "Adam", "fit", "History", "diagnose", "Perceptron",
    "save", "load", "losses", "datasets",
]  # fmt: skip
