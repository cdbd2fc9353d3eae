"""Rosenblatt's perceptron, which learns from its mistakes and needs no gradient."""

import warnings
from typing import Any, NamedTuple, Self

import numpy as np

from ..support.checks import check_count, check_rate
from ..support.text import Rows, number, preview, table
from ..value import FLOAT64, Array
from .checks import check_width
from .tables import check_aligned, check_columns, column_names, finite, read_labels, read_rows

KEPT_UPDATES = 1000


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

    def __init__(self, lr: float = 0.1, *, fires_at_zero: bool = False) -> None:
        self.lr, self.fires_at_zero = check_rate("lr", lr), fires_at_zero
        self.errors: list[int] = []
        self.converged = False

    def fit(self, X: Any, y: Any, epochs: int = 100) -> Self:
        """Start from zero and visit the rows in order, until an epoch has no mistake.

        It warns if no epoch does, and if a training point ends up on the boundary.
        """
        check_aligned(X, y)
        rows = read_rows(X, dtype=FLOAT64)
        labels = read_labels(rows, y)
        classes = _two_classes(labels)
        targets = (labels == classes[1]).astype(int).tolist()
        w, b, errors, updates = np.zeros(rows.shape[1]), 0.0, [], Updates()
        for epoch in range(1, check_count("epochs", epochs) + 1):
            mistakes = 0
            for x, target in zip(rows, targets, strict=True):
                z = float(x.dot(w)) + b
                error = target - self.fires(z)
                if error:
                    w = w + self.lr * error * x
                    b = b + self.lr * error
                    mistakes += 1
                    if len(updates) < KEPT_UPDATES:
                        updates.append(
                            Update(epoch, x.copy(), target, z, target - error, error, w, b)
                        )
            errors.append(mistakes)
            if not mistakes:
                break
        self.weight, self.bias, self.classes = w.copy(), b, classes
        self.known_columns = column_names(X)
        self.errors, self.converged, self.updates = errors, not mistakes, updates
        updates.left_out = sum(errors) - len(updates)
        rounding = 1e-12 * (abs(rows) @ abs(w) + abs(b) + self.lr)
        self.on_boundary = np.flatnonzero(abs(self.weighted_sum(rows)) <= rounding).tolist()
        for remark in self._remarks():
            warnings.warn(remark, stacklevel=2)
        return self

    def fires(self, z: Any) -> Any:
        return z >= 0 if self.fires_at_zero else z > 0

    def check_trained(self) -> None:
        if not self.errors:
            raise RuntimeError("Expected a trained Perceptron, got a new one. Call fit(X, y).")

    def weighted_sum(self, X: Any) -> Any:
        """z = w·x + b, for one sample or for each row."""
        self.check_trained()
        check_columns(self.known_columns, X)
        inputs = np.ascontiguousarray(finite(X, "X", FLOAT64))
        check_width(inputs.shape, len(self.weight))
        return np.vecdot(inputs, self.weight) + self.bias  # row by row, so it rounds as fit does

    def predict(self, X: Any) -> Array:
        """The class of one sample or of each row, in the labels that `fit` was given."""
        fired = self.fires(self.weighted_sum(X))
        return np.asarray(self.classes[fired.astype(int)])

    def _remarks(self) -> list[str]:
        remarks = []
        if not self.converged:
            remarks.append(
                f"The perceptron did not converge: {self.errors[-1]} errors in epoch "
                f"{len(self.errors)}. Either no line separates the classes, which takes an MLP, "
                "or it needs more epochs, or inputs of one scale such as Standardize(X)(X)."
            )
        if self.on_boundary:
            remarks.append(
                f"Training rows {preview(np.array(self.on_boundary))} lie on the boundary (z = 0), "
                "where fires_at_zero or rounding decides their class."
            )
        return remarks

    def __repr__(self) -> str:
        if not self.errors:
            return f"Perceptron(lr={self.lr}, not trained)"
        numbers = f"weight={preview(self.weight)}, bias={number(self.bias)}"
        state = "converged" if self.converged else "not converged"
        return f"Perceptron({numbers}, {state} after {len(self.errors)} epochs)"


def _two_classes(labels: Array) -> Array:
    classes = np.unique(labels)
    if len(classes) == 1 and classes[0] in (0, 1):
        return np.array([0, 1], labels.dtype)
    if len(classes) != 2:
        raise ValueError(
            f"Expected two classes in y, got {len(classes)}: {classes[:5].tolist()}. "
            'Compare y with one class, or use an MLP with output="softmax".'
        )
    return classes
