"""A first layer that brings every column to one scale."""

from typing import Any

import numpy as np

from ..value import FLOAT64, Value, float_dtype
from .checks import as_input
from .module import Module
from .tables import column_names, read_rows


class Standardize(Module):
    """Shift and scale each column as X needs to get mean 0 and deviation 1.

    It keeps `mean` and `std` (1 for a constant column) and has no parameters. Put it first in
    a Sequential, and the model takes data in its own units.
    """

    def __init__(self, X: Any, *, dtype: Any = np.float64) -> None:
        rows, self.known_columns = read_rows(X, dtype=FLOAT64), column_names(X)
        self.mean = rows.mean(axis=0).astype(float_dtype(dtype))
        self.std = rows.std(axis=0).astype(dtype)
        # Rounding can leave a constant column a deviation near 1e-17, which would magnify noise.
        self.std[self.std <= 4 * np.finfo(dtype).eps * abs(self.mean)] = 1
        self.std[(rows == rows[0]).all(axis=0)] = 1

    def forward(self, x: Any) -> Value:
        standardized: Value = (as_input(x, self.mean) - self.mean) / self.std
        standardized.label = "scaled x"
        return standardized

    def _details(self) -> list[str]:
        return [f"{len(self.mean)} -> {len(self.mean)}"]
