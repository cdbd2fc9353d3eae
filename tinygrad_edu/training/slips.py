"""Losses in which NumPy stretches the targets to a shape that nobody meant, without a word.

Each check looks at one trial: an `output`, its targets `t`, and the `result` of the loss for them.
"""

import contextlib
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import losses, ops
from ..nn.layers import linear
from ..value import Array, Value, ancestry, as_value, index, more_ops, same

Loss = Callable[[Value, Array], Value]

FEW_ROWS = 37  # enough for a trial, and hardly the length of any other axis
PICKING = index, more_ops.where, losses.surprise  # ops that can single out a row's class


def steps_of(loss: Value, output: Value) -> list[Value]:
    """The nodes that a loss computed after it got the output."""
    return [x for x in ancestry(loss, lambda x: x.born > output.born) if x.inputs]


def refuse_pairs(output: Value, t: Array, op: ops.Op, args: tuple[Any, ...]) -> None:
    """(n, 1) minus (n,) has n × n numbers. This is called before each op, so none are made."""
    if len(output) == 1 or op in (ops.matmul, linear):  # these two stretch nothing
        return
    if op is index:  # in p[rows, t], it is rows and t that are stretched to one shape
        args = np.index_exp[args[1]]
    arrays = [x for x in args if getattr(x, "ndim", 0)]
    for flat, tall in itertools.permutations(arrays, 2):
        # NumPy lines up the last axes. So the rows of each would lie along another axis.
        makes_pairs = len(flat) == len(tall) and flat.ndim < tall.ndim
        if makes_pairs and _is_an_accident(as_value(flat), as_value(tall), output, t):
            raise ValueError(
                "the loss would pair each row with every other. Give both one shape, or "
                "write [None, :] behind the flat one if you mean all pairs"
            )


def _is_an_accident(flat: Value, tall: Value, output: Value, t: Array) -> bool:
    flat_from_output, tall_from_output = (output in set(ancestry(x)) for x in (flat, tall))
    if tall.shape[1:] != (1,):  # as in np.eye(3)[t] * p, where a column t brings its axis along
        return tall.ndim > 2 and t.shape[1:] == (1,) and not tall_from_output
    if len(flat) != len(output):  # as in p[mask] - t[mask]
        is_per_class = 1 < len(flat) == output.shape[-1]
        return flat_from_output != tall_from_output and not is_per_class
    # The same numbers on both sides are meant, as in s[:, None] - s and 1 - s[:, None] + s.
    for one, other in (flat, tall), (tall, flat):
        sources = ancestry(other) if flat_from_output and tall_from_output else [other]
        if any(same(x.numbers.ravel(), one.numbers.ravel()) for x in sources):
            return False
    return True


def refuse_stretched_classes(result: Value, output: Value, may_be_quantiles: bool) -> None:
    """In t * p.log(), a column of class numbers would multiply the output of every class.

    A right loss may stretch a column too, such as a weight for each row. But it also tells the
    outputs apart: by an index, by one-hot rows, or by giving each output its own quantile.
    """
    is_stretched = tells_apart = False
    for step in steps_of(result, output):
        tells_apart |= step.op in PICKING
        for x in _plain_arrays(step):
            if step.shape == output.shape and _repeats_a_column(x):
                is_stretched = True
            elif x.shape[-1] > 1 and (x.ndim > 1 or may_be_quantiles):
                tells_apart = True
    if is_stretched and not tells_apart:
        raise ValueError(
            "Expected one-hot rows for this loss, which computes with a target for each of "
            f"the {output.shape[-1]} outputs, got one class per row. Pass y as "
            f"np.eye({output.shape[-1]})[class_numbers], or use losses.cross_entropy. If y "
            "holds no classes, but a number for all outputs, repeat its column for each."
        )


def _repeats_a_column(x: Array) -> bool:
    """Whether x is a column, or one that NumPy has already multiplied by a weight per class."""
    rows = x.reshape(-1, x.shape[-1])
    all_vary = rows.min() >= 0 and np.ptp(rows, axis=0).all()
    return x.shape[-1] == 1 or bool(all_vary and np.linalg.matrix_rank(rows) == 1)


def refuse_flat_transpose(loss: Loss, result: Value, output: Value, t: Array) -> None:
    """For a flat t, t - t.T is a row of zeros, where a column would give the table of all pairs."""
    n = len(t)
    blank = with_a_column = _blank_rows(result, output)
    if blank and t.ndim == 1 and any(x.shape == (n, n) for x in steps_of(result, output)):
        few = output[:FEW_ROWS]
        with contextlib.suppress(Exception):  # then the loss was not written for a column
            with_a_column = _blank_rows(loss(few, t[:FEW_ROWS, None]), few)
    if with_a_column < blank:
        raise ValueError(
            "Expected a table of all pairs of targets, got one row of equal numbers, as t - t.T "
            "gives for a flat y. Write t[:, None] - t, or pass y as a column."
        )


def _blank_rows(result: Value, output: Value) -> int:
    """How many of a loss's plain arrays have one and the same number for each row."""
    arrays = [x for step in steps_of(result, output) for x in _plain_arrays(step)]
    return sum(x.size == len(output) and x.min() == x.max() for x in arrays)


def _plain_arrays(step: Value) -> list[Array]:
    """Those of a step's arguments that no op has made, such as the targets or a mask."""
    given = [x.numbers for x in step.inputs if not x.inputs] + list(step.options)
    return [x for x in given if isinstance(x, np.ndarray) and x.size > 1]
