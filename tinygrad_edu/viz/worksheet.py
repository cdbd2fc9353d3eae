"""What makes a worksheet solvable: all its givens, with enough digits to lead to the key."""

import re
from collections.abc import Iterable

import numpy as np

from ..engine import backpropagate
from ..support.text import number
from ..teaching.arithmetic import ALL_DIGITS
from ..teaching.slopes import local_derivatives
from ..value import Array, Value, ancestry, dense, set_recording
from .graph.view import numbers_seen
from .labels import MAX_LABEL, text
from .terms import FOR_SLOPES

KEY_DIGITS = 3, 4  # to which a picture may round an answer
# A weight gets more digits only if an answer would else be off by more than its last one.
MANY_DIGITS = 8
LAST_DIGIT = 1e-4  # as a share of the answer
NOISE = 1e-14  # what rounding makes of a true 0
ROUNDING = "Round nothing on the way. On the edge of rounding, a last digit may differ."
LINE = re.compile(r"(.{1,170}|.+?)(?:; |$)")  # whole formulas: those that fit, or else one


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


def formula_lines(formulas: list[str], role: str, with_slopes: bool) -> list[str]:
    """Each formula once, with as many on a line as fit."""
    check_written(formulas)
    kept = dict.fromkeys(x if with_slopes else x.partition(FOR_SLOPES)[0] for x in formulas)
    return [text(line, role) for line in LINE.findall("; ".join(kept))]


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
                rounded = [float(number(x, digits)) for x in given[node].flat]
                copy = Value(np.reshape(rounded, node.shape), requires_grad=node.requires_grad)
            copies[node] = copy
    if result.size == 1:  # else no gradient is asked for
        found += backpropagate(copy, np.ones(copy.shape)).values()
    return np.hstack([[], *(np.ravel(dense(x)) for x in found if x is not None)])
