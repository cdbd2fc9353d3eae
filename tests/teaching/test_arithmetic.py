import math
import operator

import numpy as np
import pytest

from tinygrad_edu.teaching.arithmetic import digits_to_show, sum_of_products, worked


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        (3, -2, "= 3 − (-2) = 5"),
        (1, 0.99996, "= 1 − 0.99996 = 4e-5"),
        (1, 1 / 3, "≈ 1 − 0.3333 = 0.6667"),
        (1, 1e-20, "= 1 − 1e-20 ≈ 1"),
        (1 / 3, 0.3333, "≈ 0.33333333 − 0.3333 = 3.333e-5"),
        (np.inf, 1, "= inf − 1 = inf"),
    ],
)
def test_a_line_gets_the_digits_and_the_signs_that_make_it_true(a, b, expected):
    assert worked("«0» − «1»", operator.sub, [a, b], a - b) == expected
    assert worked("«0» − «1»", None, [a, b], a - b) == expected


def test_a_template_is_calculated_as_it_reads():
    template, result = "−ln(«0») × exp(«1») / («1» − «0»)²", -math.log(0.5) * math.exp(2) / 1.5**2
    assert worked(template, None, [0.5, 2], result) == "= −ln(0.5) × exp(2) / (2 − 0.5)² ≈ 2.276"
    assert worked(template, None, [0.5, 3], result) == "≈ 2.276"  # these numbers do not give it


def test_numbers_that_cannot_give_the_result_are_not_shown():
    assert worked("−ln(1 − «0»)", lambda p: -np.log(1 - p), [1.0], 40.00001) == "≈ 40"


def test_rounding_may_not_leave_a_functions_domain():
    assert worked("f(«0»)", math.atanh, [0.99999], math.atanh(0.99999)) == "= f(0.99999) ≈ 6.103"


def test_a_long_sum_is_gathered_and_says_so():
    line = sum_of_products(np.arange(100), np.ones(100), 4955, plus=[5])
    assert (
        line == "= 0 × 1 + 1 × 1 + 2 × 1 + 4947 + 5 = 4955, where the fourth term sums 97 products"
    )


def test_a_small_change_gets_more_digits():
    assert [digits_to_show(x, 0.15) for x in (0.1, -2e-4, 1e-30, 0, np.nan)] == [4, 6, 17, 4, 4]
