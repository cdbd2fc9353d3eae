"""Rosenblatt's perceptron, which learns from its mistakes and needs no gradient."""

import copy
import warnings
from typing import Any, NamedTuple, Self

import numpy as np

from ..data.labels import choose_classes, class_numbers
from ..data.schema import Schema, check_one_label_per_row, read_examples, read_samples
from ..data.tables import as_rows, column_names
from ..support.checks import check_count, check_rate
from ..support.operands import wrong_width
from ..support.text import Rows, number, preview, table
from ..value import Array, ArrayLike, refuse_inside_grad

KEPT_UPDATES = 1000
ROUNDING = 1e-12  # a sum that is this small a part of its terms would be 0 by hand
NOISE = 1e-13  # the same for a z in training, as a part of what one update adds to it
OTHER_RESULT = 1e-9  # weights that differ by this part of the rate differ by more than rounding


class Update(NamedTuple):
    """One mistake, with the weight and bias after the correction. y and prediction are 0 or 1."""

    epoch: int
    x: Array
    y: int
    z: float
    prediction: int
    error: int
    weight: Array
    bias: float


class Updates(Rows[Update]):
    """The first 1,000 updates. They print as a table."""

    left_out = 0

    def __repr__(self) -> str:
        return table(Update._fields, [list(map(preview, row)) for row in self], self.left_out)


class Perceptron:
    """One step unit: it fires when z = w·x + b > 0, or with `fires_at_zero` when z >= 0.

    `fit` sets `weight`, `bias`, `errors` (per epoch), `converged`, `updates`, `classes` (it
    fires for the second) and `on_boundary` (the training rows with z = 0, up to rounding).
    """

    data_schema = Schema()

    def __init__(self, lr: float = 0.1, *, fires_at_zero: bool = False) -> None:
        self.lr, self.fires_at_zero = check_rate("lr", lr), fires_at_zero
        self.errors: list[int] = []
        self.converged = False

    def fit(self, X: ArrayLike, y: ArrayLike, epochs: int = 100) -> Self:
        """Start from zero and visit the rows in order, until an epoch has no mistake.

        It warns if no epoch does, and if exact arithmetic would have given another result.
        """
        cells, labels = read_examples(X, y)
        rows, classes = as_rows(cells).astype(float), choose_classes(y, labels, 2)
        check_one_label_per_row(rows, labels)
        targets = class_numbers(labels.ravel(), classes).tolist()
        close_calls = self._learn(rows, targets, check_count("epochs", epochs))
        self.classes, self.data_schema = classes, Schema(column_names(X), cells.shape[1:], classes)
        rounding = ROUNDING * (abs(rows) @ abs(self.weight) + abs(self.bias) + self.lr)
        self.on_boundary = np.flatnonzero(abs(self.weighted_sum(rows)) <= rounding).tolist()
        if not self.converged:
            warnings.warn(
                f"The perceptron did not converge: {self.errors[-1]} errors in epoch "
                f"{len(self.errors)}. If no line separates the classes, use an MLP. Else try more "
                "epochs, or bring the columns to one scale: pass Standardize(X)(X) in place of X.",
                stacklevel=2,
            )
        elif close_calls:
            by_hand = copy.copy(self)
            by_hand._learn(rows, targets, epochs, exact=True)
            gaps = np.append(by_hand.weight - self.weight, by_hand.bias - self.bias)
            if abs(gaps).max() > OTHER_RESULT * self.lr:
                warnings.warn(
                    f"Training rows {preview(np.array(sorted(close_calls)))} lie on the boundary "
                    "(z = 0) at some step, where rounding decided. So the result is weight "
                    f"{preview(self.weight)} and bias {number(self.bias)}, but by hand you would "
                    f"get {preview(by_hand.weight)} and {number(by_hand.bias)}.",
                    stacklevel=2,
                )
        return self

    def _learn(self, rows: Array, targets: list[int], epochs: int, exact: bool = False) -> set[int]:
        """Rosenblatt's rule. It returns the rows whose class rounding decided at some point.

        With `exact`, a z that misses 0 by rounding alone counts as 0.
        """
        w, b = np.zeros(rows.shape[1]), 0.0
        errors, updates, close_calls = [], Updates(), set()
        noises = (NOISE * self.lr * (1 + (rows**2).sum(axis=1))).tolist()
        for epoch in range(1, epochs + 1):
            mistakes = 0
            for row, (x, target, noise) in enumerate(zip(rows, targets, noises, strict=True)):
                z = float(x.dot(w)) + b
                if abs(z) < noise and self.fires(z) != self.fires(0):
                    close_calls.add(row)
                    z = 0.0 if exact else z
                guess = 1 if self.fires(z) else 0
                error = target - guess
                if error:
                    w = w + self.lr * error * x
                    b = b + self.lr * error
                    mistakes += 1
                    if len(updates) < KEPT_UPDATES:
                        updates.append(Update(epoch, x.copy(), target, z, guess, error, w, b))
            errors.append(mistakes)
            if not mistakes:
                break
        updates.left_out = sum(errors) - len(updates)
        self.weight, self.bias, self.updates = w.copy(), b, updates
        self.errors, self.converged = errors, not mistakes
        return close_calls

    def fires(self, z: float | Array) -> bool | Array:
        return z >= 0 if self.fires_at_zero else z > 0

    def check_trained(self) -> None:
        if not self.errors:
            raise RuntimeError("Expected a trained Perceptron, got a new one. Call fit(X, y).")

    def weighted_sum(self, X: ArrayLike) -> Array | Any:
        """z = w·x + b, for one sample or for each row."""
        self.check_trained()
        rows, single = read_samples(self, X)
        if rows.shape[-1:] != self.weight.shape:
            raise wrong_width(rows.shape, len(self.weight))
        # Row by row, so that it rounds as fit does.
        z = np.vecdot(np.ascontiguousarray(rows, float), self.weight) + self.bias
        return z[0] if single else z

    def predict(self, X: ArrayLike) -> Array | Any:
        """The class of one sample or of each row, in the labels that `fit` was given."""
        refuse_inside_grad(X, "predict")
        fired = self.fires(self.weighted_sum(X))
        return self.classes[np.asarray(fired, int)]

    def __repr__(self) -> str:
        if not self.errors:
            return f"Perceptron(lr={self.lr}, not trained)"
        numbers = f"weight={preview(self.weight)}, bias={number(self.bias)}"
        state = "converged" if self.converged else "not converged"
        return f"Perceptron({numbers}, {state} after {len(self.errors)} epochs)"
