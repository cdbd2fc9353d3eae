import numpy as np
import pytest
from catalogue import CASES
from numpy.testing import assert_allclose

from tinygrad_edu import Op, Value, explain
from tinygrad_edu.support.text import number, preview


def test_the_table_shows_each_step_and_leaves_grad_alone():
    a, b = Value(2, "a"), Value(-3, "b")
    loss = a * b + a**2
    loss.label = "L"
    assert str(explain(loss)).split("\n") == [
        "node         to  gradient  × local    = share  running sum",
        "-----------  --  --------  ---------  -------  -----------",
        "L = v1 + v2  v1  1         1          1",
        "L = v1 + v2  v2  1         1          1",
        "v2 = a ** 2  a   1         2 × a = 4  4",
        "v1 = a × b   a   1         b = -3     -3       1",
        "v1 = a × b   b   1         a = 2      2",
    ]
    assert a.grad == loss.grad == 0


def test_a_matrix_prints_as_rows_and_columns():
    A, B = Value([[1, 2], [3, 4]], "A"), Value([[5, 6], [7, 80]], "B", requires_grad=False)
    assert str(explain((A @ B).sum())).split("\n")[2:] == [
        "v2 = sum(v1)  v1  1         1              [1 1]",
        "                                           [1 1]",
        "v1 = A @ B    A   [1 1]     rule: g @ B.T  [11 87]",
        "                  [1 1]                    [11 87]",
    ]


def test_wide_matrices_go_one_under_the_other_and_large_ones_show_a_corner():
    x = Value(np.linspace(1, 2, 8 * 30).reshape(30, 8), "x")
    lines = str(explain(x.tanh().sum())).split("\n")
    assert max(map(len, lines)) <= 100
    assert "  × local      1 - v1² =" in lines and lines[-1].strip() == "shape (30, 8)"
    first_row = lines[-6].removeprefix("  = share").strip(" []").split()
    assert first_row == [number(slope, 3) for slope in 1 - np.tanh(x.data[0]) ** 2]


def test_the_steps_of_every_expression_add_up_to_the_engines_gradients():
    for case in (case for case in CASES if case.smooth):
        y = case.ours(*map(Value, case.inputs))
        seed = np.random.default_rng(0).uniform(1, 2, y.shape)
        steps, sums = explain(y, seed), {}
        assert str(steps)
        y.backward(seed)
        for step in steps:
            sums[step.input] = sums.get(step.input, 0) + step.share
            assert_allclose(step.incoming, step.node.gradient.numbers)
            assert_allclose(step.total, sums[step.input], atol=1e-14)
            if step.local is not None:
                assert_allclose(np.sum(step.incoming * step.local), np.sum(step.share), atol=1e-13)
        for x, total in sums.items():
            assert_allclose(total, x.gradient.numbers, atol=1e-14)


def test_only_ops_that_multiply_have_a_local_derivative():
    x, cube = Value([1, 2]), Op("cube", lambda x: x**3, lambda g, y, x: g * 3 * x**2)
    assert explain(cube(x).sum())[-1].local.tolist() == [3, 12]
    for mixing in x.softmax(), x[::-1], np.ones((2, 2)) @ x:
        assert explain(mixing.sum())[-1].local is None


def test_a_long_table_is_cut_and_a_huge_one_refused():
    assert str(explain(sum(Value(1) for _ in range(300)))).endswith("… and 399 more")
    x = Value(np.ones(1_000_000))
    with pytest.raises(ValueError, match="at most 50,000,000"):
        explain(sum(x.sum() for _ in range(60)))


def test_every_table_can_be_printed_to_a_file_on_windows():
    tables = [str(explain(case.ours(*map(Value, case.inputs)).sum())) for case in CASES]
    text = "\n".join(tables)
    assert text.encode("cp1252").decode("cp1252") == text
    assert "(0 if v1 <= 0 else 1)" in text and "v1 - v2" in text


def test_numbers_are_short():
    numbers = -0.0, 1e-12, 1e12, np.nan, -np.inf, 0.21391, 12345.6
    assert [number(x) for x in numbers] == ["0", "1e-12", "1e12", "nan", "-inf", "0.2139", "12346"]
    assert preview(np.arange(1, 99) / 3) == "[0.333, 0.667, 1, …]"
    assert preview(np.array([[1, 2], [3, 4]]) / 7, 5) == "[[0.143, 0.286], [0.429, 0.571]]"
