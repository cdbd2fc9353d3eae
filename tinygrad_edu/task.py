"""A model with its checked data and the loss that suits them, for `fit` and `diagnose`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import losses, ops
from .arrays import Array
from .checks import check_same_length, finite, read_rows
from .dispatch import stacked
from .engine import Value, ancestry
from .module import Module, classes

Loss = Callable[[Value, Any], Value]

# Each of these losses applies its activation itself, which is exact even for huge scores.
_FROM_LOGITS: dict[Any, Loss] = {
    ops.sigmoid: losses.binary_cross_entropy_with_logits,
    ops.softmax: losses.cross_entropy,
}


class Task:
    def __init__(self, model: Module, X: Any, y: Any, loss: Loss | None, role: str = "") -> None:
        if not (isinstance(model, Module) and model.parameters()):
            raise TypeError(
                f"Expected a Module with parameters, got {model!r}. "
                "Pass a network such as MLP([2, 8, 1]). A Perceptron has its own fit."
            )
        if not (loss is None or callable(loss)):
            raise TypeError(f"Expected a function for loss, got {loss!r}. Pass losses.mse, say.")
        self.model, dtype = model, model.parameters()[0].dtype
        self.X, self.y = read_rows(X, f"{role}X", dtype), finite(y, f"{role}y", dtype)
        check_same_length(self.X, self.y)
        trial = stacked(model(self.X[:2]))
        _check_gradient_flows(trial)
        self.last_op = trial.op if trial.op in _FROM_LOGITS else None
        self.uses_logits = loss is None and self.last_op is not None
        self.loss = loss or _FROM_LOGITS.get(self.last_op, losses.mse)
        # The activation that turns outputs into probabilities, if the model leaves it to the loss.
        self.implied_op = next((op for op, f in _FROM_LOGITS.items() if f is loss), None)
        self._check_targets((len(self.X), *trial.shape[1:]), f"{role}y")

    def _check_targets(self, shape: tuple[int, ...], name: str) -> None:
        """Let the loss refuse bad targets now, rather than some batches into training."""
        try:
            self.loss(Value(np.full(shape, 0.5), requires_grad=False), self.y)
        except ValueError as error:
            raise ValueError(
                f"{name} does not suit the model's outputs. {error} Two classes take one output "
                'with output="sigmoid"; more take one output each with output="softmax".'
            ) from error
        if shape == (*self.y.shape, 1):
            self.y = self.y[:, None]  # so that a loss of the user's own cannot compare all pairs
        elif self.y.shape == (*shape, 1):
            self.y = self.y[:, 0]

    def measure(self, rows: Any) -> tuple[Value, Value]:
        """The model's output for these rows, and its loss."""
        output = stacked(self.model(self.X[rows]))
        return output, self.loss(output.inputs[0] if self.uses_logits else output, self.y[rows])

    def accuracy(self, outputs: Array, rows: Any) -> list[float]:
        """[The share of these rows that is classified right], or [] where there are no classes."""
        op = self.last_op or self.implied_op
        if op is None:
            return []
        if self.implied_op is ops.sigmoid:
            outputs = ops.sigmoid(outputs)
        guess, truth = classes(outputs, op), self.y[rows]
        if op is ops.sigmoid or truth.size != guess.size:
            truth = classes(truth, op)  # soft or one-hot targets
        return [np.count_nonzero(guess == truth.reshape(guess.shape)) / guess.size]


def _check_gradient_flows(output: Value) -> None:
    for node in ancestry(output):
        if node.op and node.op in (ops.step, ops.sign) and node.inputs:
            raise ValueError(
                f"Expected activations with a slope, got {node.op.name}, which is flat, so no "
                "gradient flows through it. Use sigmoid or tanh, or train a Perceptron."
            )
    output._seed(np.ones(output.shape))  # refuses an output without a graph
