"""Training a model. Start with loop.py."""

from .loop import History, fit

__all__ = ["fit", "History"]
