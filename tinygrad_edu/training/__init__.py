"""Training a model. Start with loop.py."""

from .loop import History, fit
from .slips import Loss

__all__ = ["fit", "History", "Loss"]
