"""What makes a worksheet solvable: all its givens, with enough digits to lead to the key."""

from collections.abc import Iterable

import numpy as np

from ..engine import backpropagate
from ..support.text import number
from ..teaching.arithmetic import ALL_DIGITS
from ..teaching.slopes import local_derivatives
from ..value import Array, Value, ancestry, dense, set_recording
from .graph.view import numbers_seen
from .labels import MAX_LABEL

KEY_DIGITS = 3, 4  # to which a picture may round an answer
MANY_DIGITS = 8  # of a given. It gets more only if an answer would else be off by more than this:
LAST_DIGIT, NOISE = 1e-4, 1e-14  # a share of itself, and what rounding makes of a true 0
ROUNDING = "Round nothing on the way. On the edge of rounding, a last digit may differ."


def check_complete(notice: str) -> None:
    """`notice` says what the picture leaves out."""
    if notice:
        remedy = ", or raise a max_ argument that is named here" if "max_" in notice else ""
        raise ValueError(
            "Expected a worksheet with all that it takes to solve it, got a picture that is cut "
            f"down. {notice.strip()} Draw something smaller{remedy}."
        )


def check_written(formulas: Iterable[str]) -> None:
    """A formula has […] for what cannot be written."""
    for words in formulas:
        if "…]" in words or len(words) > MAX_LABEL:
            raise ValueError(
                f"Expected a worksheet whose formulas can all be written out, got {words[:80]}. "
                "Use fewer steps and smaller arrays, and built-in ops in place of an Op of your "
                "own. If only a derivative is missing, formulas=False leaves those out."
            )


def rounded(numbers: Array, digits: int) -> Array:
    return np.reshape([float(number(x, digits)) for x in numbers.flat], numbers.shape)


def digits_to_give(result: Value) -> int:
    """The fewest digits of a graph's leaves from which the digits of the key follow."""
    key = _answers(result, ALL_DIGITS)
    for digits in range(max(KEY_DIGITS), ALL_DIGITS):
        found = _answers(result, digits)
        is_enough = digits == MANY_DIGITS and np.allclose(found, key, LAST_DIGIT, NOISE, True)
        if is_enough or _printed(found) == _printed(key):
            return digits
    return ALL_DIGITS


def _printed(answers: Array) -> list[str]:
    return [number(x, digits) for x in answers for digits in KEY_DIGITS]


@np.errstate(all="ignore")
def _answers(result: Value, digits: int) -> Array:
    """The values, local derivatives and gradients that a student finds from rounded leaves."""
    nodes, copies, found = ancestry(result), dict[Value, Value](), []
    given = numbers_seen(nodes)
    with set_recording(True):
        for node in nodes:
            if node.inputs:
                inputs = tuple(copies[x] for x in node.inputs)
                copy = result.apply_op(node.op, inputs, node.options)
                found += [copy.result, *local_derivatives(copy)]
            else:
                copy = Value(rounded(given[node], digits), requires_grad=node.requires_grad)
            copies[node] = copy
    if result.size == 1:  # else no gradient is asked for
        found += backpropagate(copy, np.ones(copy.shape)).values()
    return np.hstack([[], *(np.ravel(dense(x)) for x in found if x is not None)])
