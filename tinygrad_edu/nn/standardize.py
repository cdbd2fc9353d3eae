"""A first layer that brings every column to one scale."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from ..data.schema import Schema
from ..data.tables import as_rows, column_names, read_table
from ..support.operands import as_input
from ..value import ArrayLike, Value, as_value, float_dtype
from .module import Module


class Standardize(Module):
    """Shift and scale each column as X needs to get mean 0 and deviation 1.

    It keeps `mean` and `std` (1 for a constant column) and has no parameters. Put it first in
    a Sequential, and the model takes data in its own units. Only its result is in `dtype`:
    float32 would round away the spread of large numbers, such as times in seconds.
    """

    takes_rows = True
    __call__: Callable[..., Value]

    def __init__(self, X: ArrayLike, *, dtype: DTypeLike = np.float64) -> None:
        given = as_rows(read_table(X))
        rows = given.reshape(-1, given.shape[-1]).astype(float)
        self.data_schema, self.dtype = Schema(column_names(X)), float_dtype(dtype)
        self.mean = rows.mean(axis=0)
        self.mean += (rows - self.mean).mean(axis=0)  # what the long sum lost to rounding
        self.std = np.sqrt(((rows - self.mean) ** 2).mean(axis=0))
        # A column that varies by rounding alone, as 0.3 and 0.1 + 0.2 do, must not be magnified.
        constant = self.std <= 4 * np.finfo(given.dtype).eps * abs(self.mean)
        self.std[constant] = self.std[constant].clip(min=1)

    def forward(self, x: ArrayLike) -> Value:
        mean, std = as_value(self.mean, label="mean"), as_value(self.std, label="std")
        standardized = (as_input(x, like=mean) - mean) / std
        if standardized.dtype != self.dtype:
            standardized = standardized.astype(self.dtype)
        standardized.label = "scaled x"
        return standardized

    def _details(self) -> list[str]:
        return [f"{len(self.mean)} -> {len(self.mean)}"]
