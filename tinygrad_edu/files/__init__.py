"""A model in a file. Start with storage.py."""

from .storage import load, save

__all__ = ["save", "load"]
