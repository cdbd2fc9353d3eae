"""Training a model. Start with loop.py."""

from .graphs import Loss
from .loop import History, fit

__all__ = ["fit", "History", "Loss"]
