"""What makes a worksheet solvable: all its givens, with enough digits to lead to the key."""

import numpy as np

from ..engine import backpropagate
from ..support.text import number
from ..teaching.arithmetic import ALL_DIGITS
from ..value import Value, ancestry, dense, set_recording
from .graph.view import numbers_seen

KEY_DIGITS = 3, 4  # to which a picture may round an answer


def check_complete(notice: str) -> None:
    """`notice` says what the picture leaves out."""
    if notice:
        raise ValueError(
            "Expected a worksheet with all that it takes to solve it, got a picture that is cut "
            f"down. {notice} Draw something smaller, or raise a max_ argument that is named here."
        )


def digits_to_give(result: Value) -> int:
    """The fewest digits of a graph's leaves from which every digit of the key follows."""
    key, digits = _answers(result, ALL_DIGITS), max(KEY_DIGITS)
    while digits < ALL_DIGITS and _answers(result, digits) != key:
        digits += 1
    return digits


@np.errstate(all="ignore")
def _answers(result: Value, digits: int) -> list[str]:
    """The values, local derivatives and gradients that a student finds from rounded leaves."""
    nodes, copies, found = ancestry(result), dict[Value, Value](), []
    given = numbers_seen(nodes)
    with set_recording(True):
        for node in nodes:
            if node.inputs:
                inputs = tuple(copies[x] for x in node.inputs)
                copy = result.apply_op(node.op, inputs, node.options)
                found += [copy.result, *(x for _, x in copy.shares(np.ones(node.shape)))]
            else:
                rounded = [float(number(x, digits)) for x in given[node].flat]
                copy = Value(np.reshape(rounded, node.shape), requires_grad=node.requires_grad)
            copies[node] = copy
    found += backpropagate(copy, np.ones(copy.shape)).values()
    return [number(x, n) for numbers in found for x in dense(numbers).flat for n in KEY_DIGITS]
