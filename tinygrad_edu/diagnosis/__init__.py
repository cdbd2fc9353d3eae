"""Why a network does not learn."""

from .report import diagnose

__all__ = ["diagnose"]
