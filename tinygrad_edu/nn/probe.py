"""Made-up rows, on which files and bridges check that a copy computes what its original does."""

import math

import numpy as np

from ..value import Array, Shape
from .module import Module, contents
from .standardize import Standardize

ROWS = 16


def probe_rows(model: Module, sample_shape: Shape, whole: bool = False) -> Array:
    """The same rows on every machine: 0 and 1 if `whole`, else at the scale the model expects."""
    shape = (ROWS, *sample_shape)
    rows = 2 * np.sin(np.arange(1.0, 1 + math.prod(shape)) ** 2).reshape(shape)
    if whole:
        return (rows > 0).astype(float)
    scales = list(contents([model], Standardize).values())
    if scales and scales[0].mean.shape == shape[-1:]:
        return np.asarray(scales[0].mean + scales[0].std * rows)
    return rows


def agree(original: Array, copy: Array, tolerance: float) -> bool:
    """Whether two sets of outputs differ by at most that part of the largest."""
    margin = tolerance * abs(original[np.isfinite(original)]).max(initial=0)
    return original.shape == copy.shape and np.allclose(original, copy, 0, margin, equal_nan=True)
