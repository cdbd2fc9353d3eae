"""A model in a file. Start with storage.py."""

from . import migrations as migrations  # importing it is all that it takes
from .storage import load, save

__all__ = ["save", "load"]
