"""Losses in which NumPy stretches the targets to a shape that nobody meant, without a word.

Each check looks at one trial: an `output`, its targets `t`, and the `result` of the loss for them.
"""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import losses, ops
from ..nn.layers import linear
from ..value import Array, Value, ancestry, as_value, index, same

Loss = Callable[[Value, Array], Value]

FEW_ROWS = 37  # enough for a trial, and hardly the length of any other axis
PAIRS = (
    "the loss would pair each row with every other. Give both one shape, or write [None, :] "
    "behind the flat one if you mean all pairs"
)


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
            raise ValueError(PAIRS)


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


def refuse_pairs_in_numpy(loss: Loss, result: Value, output: Value, t: Array) -> None:
    """As in p.data - t, which no op sees. A table that is meant is still there for a column t."""
    if len(t) > 1 and t.shape == (output.size,) and _tables(result, output):
        few, result = _with_a_column(loss, result, output, t)
        if not _tables(result, few):
            # Or it is made of t alone, as t.reshape(-1, 1) > t is. Then no output changes it.
            extremes = [0 * output + x for x in (min(t.min(), 0), max(t.max(), 1))]
            if not all(map(same, *(_tables(loss(p, t), p) for p in extremes))):
                raise ValueError(PAIRS)


def refuse_flat_transpose(loss: Loss, result: Value, output: Value, t: Array) -> None:
    """For a flat t, t - t.T is a row of zeros, where a column would give the table of all pairs."""
    blank, n = _blank_rows(result, output), len(t)
    if blank and t.ndim == 1 and any(x.shape == (n, n) for x in steps_of(result, output)):
        few, result = _with_a_column(loss, result, output, t)
        if _blank_rows(result, few) < blank:
            raise ValueError(
                "Expected a table of all pairs of targets, got one row of equal numbers, as "
                "t - t.T gives for a flat y. Write t[:, None] - t, or pass y as a column."
            )


def _with_a_column(loss: Loss, result: Value, output: Value, t: Array) -> tuple[Value, Value]:
    """The output and the result of a small trial with t as a column, if the loss takes that."""
    few = output[:FEW_ROWS]
    try:
        return few, loss(few, t[:FEW_ROWS, None])
    except Exception:
        return output, result


def _tables(result: Value, output: Value) -> list[Array]:
    return [x for _, x in _given(result, output) if x.size >= len(output) ** 2 or x.ndim > 2]


def _blank_rows(result: Value, output: Value) -> int:
    """How many of the arrays have one and the same number for each row."""
    return sum(x.size == len(output) and x.min() == x.max() for _, x in _given(result, output))


def refuse_stretched_classes(
    result: Value, output: Value, t: Array, may_be_quantiles: bool
) -> None:
    """In t * p.log(), a column of class numbers would multiply the output of every class.

    A right loss may stretch a column too, such as a weight for each row. But it also tells the
    outputs apart: by an index, by one-hot rows, or by giving each output its own quantile.
    """
    stretched, tells_apart = [], False
    for step, x in _given(result, output):
        if step.shape == output.shape and x.dtype != bool and _repeats_a_column(x):
            stretched.append(x)
        elif x.ndim > 1 and len(x) == len(output):
            tells_apart |= bool((x != x[..., :1]).any())
        else:
            tells_apart |= may_be_quantiles and x.shape[-1] == output.shape[-1]
    for step in steps_of(result, output):
        picks = step.op is index and step.inputs[0].shape == output.shape
        tells_apart |= picks or step.op is losses.surprise
    is_t_itself = any(same(x.ravel(), t.ravel()) for x in stretched)
    if (stretched and not tells_apart) or (is_t_itself and not may_be_quantiles):
        raise ValueError(
            "Expected one-hot rows for this loss, which computes with a target for each of "
            f"the {output.shape[-1]} outputs, got one class per row. Pass y as "
            f"np.eye({output.shape[-1]})[class_numbers], or use losses.cross_entropy. If y "
            "holds no classes, but a number for all outputs, repeat its column for each. "
            "Either way t then has the output's shape, so drop any [:, None] behind it."
        )


def _repeats_a_column(x: Array) -> bool:
    """Whether x is a column, or one that NumPy has already multiplied by a weight per class."""
    rows = x.reshape(-1, x.shape[-1])
    all_vary = rows.min() >= 0 and (rows != rows[0]).any(axis=0).all()
    return x.shape[-1] == 1 or bool(all_vary and np.linalg.matrix_rank(rows) == 1)


def _given(result: Value, output: Value) -> list[tuple[Value, Array]]:
    """The arrays that a loss combines with the output, such as targets, each with its step."""
    from_output, found = {output}, []
    for step in steps_of(result, output):  # oldest first
        if not from_output.isdisjoint(step.inputs):
            from_output.add(step)
            others = [x.numbers for x in step.inputs if x not in from_output]
            found += [(step, x) for x in (*others, *step.options) if getattr(x, "size", 0) > 1]
    return found
