"""Training a model, finding out why it does not learn, and keeping it in a file."""

from .diagnosis import diagnose
from .loop import History, fit
from .storage import load, save

__all__ = ["fit", "History", "diagnose", "save", "load"]
