"""A wrong answer to an exercise is told what was expected, and what came."""

import re
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs/exercises.md").read_text("utf-8")
# The code of the introduction, and then of each exercise with its solution and its check.
SETUP, *EXERCISES = [
    "\n".join(re.findall(r"^```python\n(.*?)^```", section, re.S | re.M))
    for section in PAGE.split("\n## ")
]


def run(number, right, other):
    assert EXERCISES[number - 1].count(right) == 1
    exec(SETUP + EXERCISES[number - 1].replace(right, other), {})


@pytest.mark.parametrize(
    ("number", "right", "wrong", "message"),
    [
        (1, "0.8 * 1 - 1", "0.8 * 1", "z: expected 0.8, got 1.8"),
        (1, "np.exp(-z)", "np.exp(z)", "a: expected 0.689974, got 0.31"),
        (2, "np.tanh(x) + x", "x", "slope(0.7): expected 1.048685, got 0.444"),
        (2, "return ", "", "expected 1.048685, got None"),
        (3, "range(100)", "range(1)", "expected 0.693147, got 0.1"),
        (4, "[-1.5]", "[-0.5]", "expected [0 1 1 0], got [1 1 1 1]"),
        (5, "-self.lr", "self.lr", "expected [ 2.5 -2.5], got [ 3.5 -3.5]"),
        (6, "self.state[parameter] = square", "", "step 2: expected [ 2.467 -2.467], got [2.36"),
        (7, "-g * y**2", "-y**2", "-0.75 from central differences, got -0.25"),
        (8, "a * b / (a + b)", "a + b", "expected 2, got 9"),
    ],
)
def test_a_wrong_answer_is_shown_beside_the_right_one(number, right, wrong, message):
    with pytest.raises(AssertionError, match=re.escape(message)):
        run(number, right, wrong)


@pytest.mark.parametrize(
    ("number", "right", "other"),
    [
        (1, "1 / (1 + np.exp(-z))", "0.69"),
        (1, "1 / (1 + np.exp(-z))", "np.array([0.69])"),
        (1, "1 / (1 + np.exp(-z))", "Value(z).sigmoid()"),
        (2, "np.tanh(x) + x", "Value(x).tanh() + x"),
        (3, "w = Value(0)", "w = Value([0])"),
    ],
)
def test_a_right_answer_in_another_form_passes(number, right, other):
    run(number, right, other)
