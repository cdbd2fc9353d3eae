"""Arithmetic that is true as printed, so that it can be checked with a calculator."""

import functools
import math
import re
from collections.abc import Callable, Sequence
from decimal import Decimal, localcontext
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..ops import Numbers
from ..support.text import number

MAX_TERMS = 10  # products of a sum that are written out
ALL_DIGITS = 17  # which tell any two floats apart
TYPED_DIGITS = 15  # which show a number as it was typed


def factor(text: str) -> str:
    return f"({text})" if text.startswith("-") else text


def sign_for(formula: str) -> str:
    """= before a formula, or ≈ if a constant in it has four digits, and so may be rounded."""
    decimals = re.findall(r"\d+\.\d+", formula)
    return "≈" if any(len(x.replace(".", "").lstrip("0")) >= 4 for x in decimals) else "="


def slots(count: int) -> list[str]:
    """The places for operands in a template, such as "«0» × «1»"."""
    return [f"«{i}»" for i in range(count)]


@np.errstate(all="ignore")
def worked(
    template: str,
    compute: Callable[..., Any] | None,
    operands: Sequence[Numbers],
    result: Numbers,
    digits: int = 4,
) -> str:
    """What follows a formula: its numbers and its result, such as "= 1 − 0.99996 = 4e-5".

    The operands get as many digits as `compute` needs to find the result from them, to one
    in its last digit. Wherever something is rounded, the sign is ≈. With None for `compute`,
    the template itself is calculated, which must then be this package's own text.
    """
    if sign_for(template) == "≈":  # its constants cannot be given more digits
        return equals(result, digits)
    compute, answer = compute or _calculator(template), number(result, digits)
    unrounded = _fill(template, [number(x, 15) for x in operands])
    for more_digits in range(digits, ALL_DIGITS + 1):
        texts = [number(x, more_digits) for x in operands]
        by_hand = _calculate(compute, texts, np.float64)
        if by_hand is None or not _agree(by_hand, float(answer), digits):
            continue
        written = _fill(template, texts)
        if written.replace("−", "-") == answer:
            break
        first = "=" if written == unrounded else "≈"
        second = "=" if _is_exact(compute, texts, answer) else "≈"
        return f"{first} {written} {second} {answer}"
    return equals(result, digits)  # nothing to work out, or no digits of the operands suffice


def equals(result: Numbers, digits: int = 4) -> str:
    """Such as "= 0.5" and "≈ 0.3333"."""
    answer = number(result, digits)
    return f"= {answer}" if answer == number(result, max(digits, 15)) else f"≈ {answer}"


def sum_of_products(
    left: ArrayLike,
    right: ArrayLike,
    result: Numbers,
    plus: Sequence[Numbers] = (),
    digits: int = 4,
) -> str:
    """As `worked`, for left[0] × right[0] + left[1] × right[1] + ..., and the numbers in `plus`."""
    left, right, note = np.ravel(left), np.ravel(right), ""
    if len(left) > MAX_TERMS:
        note = f", where the fourth term sums {len(left) - 3:,} products"
        left, right, plus = left[:3], right[:3], [left[3:] @ right[3:], *plus]
    n = len(left)
    places = slots(2 * n + len(plus))
    terms = [f"{places[i]} × {places[n + i]}" for i in range(n)] + places[2 * n :]
    return worked(" + ".join(terms) or "0", None, [*left, *right, *plus], result, digits) + note


def digits_to_show(change: float, number_changed: float) -> int:
    """How many digits a number needs to show three of a change to it."""
    if not (change and number_changed and np.isfinite([change, number_changed]).all()):
        return 4
    return min(max(4, 3 + _exponent(number_changed) - _exponent(change)), ALL_DIGITS)


@functools.lru_cache
def _calculator(template: str) -> Any:
    """The function that a reader with a calculator would make of a template."""
    signs = str.maketrans({"«": "x[", "»": "]", "×": "*", "−": "-", "²": "**2"})
    return eval(f"lambda *x: {template.translate(signs)}", {"ln": np.log, "exp": np.exp})


def _fill(template: str, texts: Sequence[str]) -> str:
    def operand(slot: re.Match[str]) -> str:
        text, before, after = texts[int(slot[1])], template[: slot.start()], template[slot.end() :]
        if before[-1:] in ("", "(") and after[:1] in ("", ")", ","):  # it stands alone
            return text
        return f"({text})" if "e" in text and after.startswith(("²", "³", " **")) else factor(text)

    return re.sub(r"«(\d+)»", operand, template)


def _calculate(compute: Callable[..., Any], texts: Sequence[str], kind: Callable[..., Any]) -> Any:
    try:
        return np.asarray(compute(*map(kind, texts))).item()
    except Exception:  # a user's op can refuse rounded numbers, or decimals, in any way
        return None


def _is_exact(compute: Callable[..., Any], texts: Sequence[str], answer: str) -> bool:
    """Judged in decimals, as on paper, if `compute` can work with them, and else in floats."""
    with localcontext(prec=100):
        on_paper = _calculate(compute, texts, Decimal)
    if isinstance(on_paper, Decimal):
        return on_paper == Decimal(answer)
    return bool(_calculate(compute, texts, np.float64) == float(answer))


def _agree(by_hand: float, answer: float, digits: int) -> bool:
    """Whether they differ by at most 1 in the answer's last digit."""
    if not (answer and math.isfinite(answer)):
        return number(by_hand) == number(answer)
    unit = 10.0 ** (_exponent(answer) - digits + 1)
    if abs(answer) < 1e7:  # `number` prints all of such a whole part
        unit = min(unit, 1)
    return abs(by_hand - answer) <= unit


def _exponent(x: float) -> int:
    return math.floor(math.log10(abs(x)))
