"""What y means to a model, and the shape in which its loss needs it."""

from typing import Any

import numpy as np

from ..data.labels import are_class_numbers, are_numbers, choose_classes
from ..value import Array, Shape, Value, ancestry, more_ops
from .objectives import Objective, is_built_in


def are_fractions(objective: Objective, labels: Array) -> bool:
    """Whether a sigmoid or softmax is to learn numbers from 0 to 1, and not classes."""
    if objective.op is None or not are_numbers(labels) or are_class_numbers(labels, 2):
        return False
    return bool(labels.min() >= 0 and labels.max() <= 1)


def are_whole_rows(objective: Objective, labels: Array) -> bool:
    """Whether a softmax is given a target for each of its outputs, as by one-hot rows."""
    same_shape = labels.shape[1:] == objective.row_shape
    return objective.op is more_ops.softmax and same_shape and are_numbers(labels)


def find_classes(objective: Objective, y: Any, labels: Array, known: Array | None) -> Array | None:
    """The label for each class number, or None if y holds no classes."""
    if objective.op is None or are_fractions(objective, labels):
        return None
    count = objective.n_classes
    if are_whole_rows(objective, labels):
        return np.arange(count)
    if known is not None and len(known) == count and _goes_on_with(known, labels):
        return known
    other_numbers = are_numbers(labels) and not are_class_numbers(labels, count)
    if other_numbers and not is_built_in(objective.loss):
        return None  # the user's own loss knows what it wants of these numbers
    return choose_classes(y, labels, count)


def _goes_on_with(known: Array, labels: Array) -> bool:
    """Whether a second fit has the known classes, or some of them, and not all new ones."""
    if are_class_numbers(known, len(known)):
        return are_class_numbers(labels, len(known))
    return not set(known.tolist()).isdisjoint(np.unique(labels).tolist())


def shape_targets(objective: Objective, y: Array, name: str) -> Array:
    """y in the shape that the loss needs. A built-in loss refuses it now, before any training."""
    if not is_built_in(objective.loss):
        return _flat_or_column(objective, y)
    row = objective.row_shape
    if _squeezed(y.shape[1:]) == _squeezed(row):
        y = y.reshape(-1, *row)
    elif objective.op is more_ops.softmax and _squeezed(y.shape[1:]) == _squeezed(row[:-1]):
        y = y.reshape(-1, *row[:-1])  # one class number for all of a softmax's outputs
    try:
        objective.constant_loss(0.5, y[:1])
    except ValueError as error:
        kind = objective.op.name if objective.op else "plain"
        raise ValueError(
            f"Expected {name} to suit the model's {np.prod(row, dtype=int)} {kind} output(s). "
            'Two classes take one with output="sigmoid", more take one each with "softmax", '
            f'and numbers take one each with "identity". For one row, the loss says: {error}'
        ) from error
    return y


def _squeezed(shape: Shape) -> list[int]:
    return [length for length in shape if length != 1]


def _flat_or_column(objective: Objective, y: Array) -> Array:
    """One target per row, in a shape that the user's loss does not broadcast to all pairs."""
    row = objective.row_shape
    if _squeezed(row) or _squeezed(y.shape[1:]):
        return y
    for shape in row, (), (1,):
        loss = objective.loss(Value(np.full((3, *row), 0.5)), np.full((3, *shape), y.flat[0]))
        if not any({x.shape for x in node.inputs} == {(3,), (3, 1)} for node in ancestry(loss)):
            return y.reshape(-1, *shape)
    return y.reshape(-1, *row)
