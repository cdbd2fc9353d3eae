"""Conversion, dtypes, and what NumPy, pandas and Python do with a Value."""

import inspect
import math
import operator
import re
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tinygrad_edu import Value, concatenate, gradcheck, maximum, stack, where

MATRIX = np.array([[0.5, 2.0, 1.0], [3.0, 0.25, 1.5]])


@pytest.mark.parametrize(
    "data",
    [
        [[1, 0]],
        ((True, False),),
        np.array([[1, 0]], np.uint8),
        np.array([[1, 0]], ">f8"),
        [[Decimal(1), 0]],
        pd.DataFrame({"a": [True], "b": [0.0]}),
        pd.DataFrame({"a": [1], "b": [0]}, dtype="Int64"),
    ],
)
def test_data_as_users_hold_it_becomes_float64(data):
    assert_array_equal(Value(data).data, np.array([[1.0, 0.0]]), strict=True)


@pytest.mark.parametrize("data", [3, True, np.int8(3), np.array(3.0), np.float32(3), 10**30])
def test_a_scalar_is_a_python_float(data):
    x = Value(data)
    (x * x).backward()
    assert type(x.data) is type(x.grad) is type(x.item()) is float
    assert (x.shape, x.ndim, x.size, x.grad) == ((), 0, 1, 2 * float(data))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("3", "real numbers, got '3'"),
        ([1, "a"], "real numbers, got 'a'"),
        (None, "real numbers, got None"),
        (1j, "real numbers, got .*1j"),
        (np.datetime64("2020-01-01"), "real numbers"),
        ([[1, 2], [3]], "rows of equal length"),
        ([Value(1), Value(2)], "stack"),
    ],
)
def test_what_is_not_numbers_is_refused(data, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Value(data)
    with pytest.raises((TypeError, ValueError), match=message):
        Value(1) * data


def test_masked_numbers_stay_hidden():
    assert_array_equal(Value(np.ma.array([1, 2], mask=[0, 1])).data, [1, np.nan])


@pytest.mark.parametrize(
    "other", [2, 0.5, np.float64(2), [1.0, 2.0], np.array([1, 2]), np.array([True, True]), Value(2)]
)
def test_float32_stays_beside_scalars_lists_and_integers(other):
    x = Value(np.ones(2, np.float32))
    for y in x * other, other / x, maximum(other, x), where([1, 0], other, x), x.sum() - other:
        assert y.dtype == np.float32
        y.sum().backward()
        assert x.grad.dtype == np.float32


def test_float64_arrays_promote_and_each_gradient_keeps_its_dtype():
    small, large = Value(np.ones(2, np.float32)), Value([0.1, 0.2])
    assert (small * large).dtype == (small * np.ones(2)).dtype == np.float64
    (small * large).sum().backward()
    assert (small.grad.dtype, large.grad.dtype) == (np.float32, np.float64)
    assert (Value(0.1) * np.float32(1)).item() == 0.1


@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv", "pow", "matmul"])
@pytest.mark.parametrize("wrap", [np.array, list, pd.Series, lambda x: pd.DataFrame([x])])
def test_anything_on_the_left_keeps_the_graph(name, wrap):
    f = getattr(operator, name)
    if name == "matmul" and wrap not in (np.array, list):
        with pytest.raises(TypeError, match=r"x\.data"):  # pandas converts instead of deferring
            f(wrap([1.0, 2.0]), Value([3, 4]))
    else:
        assert isinstance(f(wrap([1.0, 2.0]), Value([3, 4])), Value)
        assert gradcheck(lambda x: f(wrap([1.0, 2.0]), x), [3, 4])


@pytest.mark.parametrize(
    "f",
    [
        *(np.exp, np.log, np.sqrt, np.sin, np.cos, np.tanh, np.abs, np.negative, np.square),
        *(np.sum, np.mean, np.max, np.min, np.amax, np.amin, np.var, np.std),
        *(np.transpose, np.ravel, np.squeeze),
        lambda x: np.float64(2) * x,
        lambda x: np.std(x, axis=1, ddof=1, keepdims=True),
        lambda x: np.mean(x, 0),
        lambda x: np.sum(a=x, axis=1),
        lambda x: np.clip(x, 0.6, 1.7),
        lambda x: np.where(x > 1.2, x, 0),
        lambda x: np.maximum(0.7, x) + np.minimum(x, 1.2),
        lambda x: np.dot(x, MATRIX.T) + np.dot(MATRIX, x.T),
        lambda x: np.dot([1, 2], x) + np.dot(2, x[0]) + np.dot(x[0], x[1]),
        lambda x: np.stack([x, MATRIX], axis=1),
        lambda x: np.concatenate((MATRIX, x), axis=None),
        lambda x: np.reshape(x, (3, 2)) + np.swapaxes(x, 0, 1),
        lambda x: np.expand_dims(x, 1),
        lambda x: np.clip(x, min=0.6, max=1.7) + np.clip(x, max=1.2),
        lambda x: np.clip(1.2, x, 2.5) + np.clip(x, None, 2 * x[0, 0] + 0.1),
        *(np.log1p, np.linalg.norm, lambda x: np.outer([1, 2], x) + np.outer(x[0, :2], x)),
        lambda x: (
            np.concatenate(np.split(x, [2, 2, 1, 9], axis=1)[::-1], 1) * np.split(x, 2)[1][0, 0]
        ),
        lambda x: sum(np.linalg.norm(x, order, 1, True) for order in (1, 2, np.inf)),
        lambda x: np.linalg.norm(x, "fro") + np.linalg.norm(x[0], 2),
    ],
)
def test_numpy_functions_keep_the_graph(f):
    assert_allclose(f(Value(MATRIX)).data, f(MATRIX), strict=True)
    assert gradcheck(f, MATRIX)


@pytest.mark.parametrize(
    "f",
    [
        *(float, int, math.exp, np.asarray, np.array, np.arctan, np.median, np.cumsum),
        *(
            lambda x: np.linalg.norm(x, 3),
            np.add.reduce,
            lambda x: np.sum([x, x]),
            lambda x: np.hstack([x, x]),
        ),
        lambda x: np.array([x], dtype=object),
        lambda x: np.sum(x, dtype=int),
        lambda x: np.sum(x, 0, int),  # the method's keepdims is in that place
        lambda x: np.exp(x, out=np.empty(1)),
        lambda x: operator.iadd(np.ones(1), x),
    ],
)
def test_nothing_drops_the_graph_in_silence(f):
    with pytest.raises(TypeError, match=r"x\.exp\(\).*x\.item\(\) or x\.data"):
        f(Value([2.0]))


def test_constants_and_questions_give_plain_answers():
    x = Value([1, 3])
    assert np.median(x.detach()) == float(x.mean().detach()) == 2
    assert np.argmax(x) == 1 and np.allclose(x, [1, 3])
    assert (x > 2).tolist() == (np.array([2, 2]) < x).tolist() == (x == 3).tolist() == [False, True]
    assert (Value(1) == Value(1)) is np.True_ and (Value(1) >= 2) is np.False_ and not Value(0)
    assert len({Value(1), Value(1)}) == len(x) == 2
    assert f"{Value(2 / 3):.3f}" == "0.667"


def test_shapes_that_do_not_fit_are_named():
    a, b = Value(np.ones((2, 3))), Value(np.ones(4))
    for f in operator.add, operator.matmul, lambda *x: stack(x), lambda *x: concatenate(x):
        with pytest.raises(ValueError, match=r"Expected .* got \(2, 3\) and \(4,\).*reshape"):
            f(a, b)
    with pytest.raises(ValueError, match=r"shape \(2, 3\), got \(3, 2\)"):
        a.data = np.ones((3, 2))
    with pytest.raises(TypeError, match="where"):
        a[0] = 1
    with pytest.raises(TypeError, match="scalar"):
        list(Value(1))
    with pytest.raises(TypeError, match="gradient"):
        a.clip(Value(0), 1)


def test_habits_that_leave_the_graph():
    x = Value([[1, 7], [5, 2]])
    assert (x.argmax(), x.argmin(1).tolist(), x.tolist()) == (1, [0, 1], [[1, 7], [5, 2]])
    assert round(Value(2 / 3), 3) == 0.667 and type(round(Value(2 / 3), 3)) is float
    with pytest.raises(TypeError, match=r'f"{loss:.2f}"'):
        float(Value(1))
    # From 3.15 on, Python's % puts its own words in place of any TypeError that float() gives.
    words = r'f"{loss:.2f}"' if sys.version_info < (3, 15) else "%f requires a real number"
    with pytest.raises(TypeError, match=words):
        operator.mod("%.2f", Value(1))


def test_a_length_is_flat_at_zero():
    x = Value([0, 0])
    np.linalg.norm(x).backward()
    assert x.grad.tolist() == [0, 0]


@pytest.mark.parametrize(
    ("habit", "hint"),
    [
        (lambda x: x.transpose(-2, -1), r"swapaxes\(-2, -1\).*x\.T"),
        (lambda x: x.transpose(0, 1), r"swapaxes\(0, 1\).*x\.T"),
        (lambda x: x[None].transpose(2, 1), "swapaxes"),
        (lambda x: x[0].mT, "out of bounds for array of dimension 1"),
        (lambda x: np.add.at(x.detach(), [0], 5), "plain array to write into"),
        (lambda x: pd.DataFrame(MATRIX.T) @ x, r"frame\.to_numpy\(\) @"),
        (lambda x: np.dot(x[None], x.T[None]), r"got 3\. Reshape both to matrices\.$"),
        (lambda x: np.sign(x, out=x), "out= in np.sign"),
        (lambda x: np.isnan(MATRIX, x.detach()), "out= in np.isnan"),
        (lambda x: np.ma.array(MATRIX) * x, "needs a gradient"),
    ],
)
def test_other_habits_are_told_our_spelling(habit, hint):
    with pytest.raises((TypeError, ValueError, AttributeError), match=hint):
        habit(Value(MATRIX))


def test_an_order_of_axes_keeps_numpys_meaning():
    x = Value(MATRIX)
    assert [y.shape for y in (x.transpose((0, 1)), np.transpose(x, (-2, -1)))] == [(2, 3)] * 2
    assert x.transpose(1, 0).shape == x.transpose(-1, -2).shape == (3, 2)


def test_no_public_name_is_hidden_or_unexplained():
    offered = {name for name in dir(Value(1.0)) if not name.startswith("_")}
    assert offered == {name for name in object.__dir__(Value(1.0)) if not name.startswith("_")}
    explained = set(re.findall(r"\w+", Value.__doc__ + inspect.getsource(Value._start)))
    assert [name for name in offered - explained if not getattr(Value, name).__doc__] == []
    assert {"backward", "grad", "relu"} <= offered
    assert not any(hasattr(Value, name) for name in ("view", "numpy", "unsqueeze", "_prev"))


def test_another_librarys_array_gets_its_turn():
    class Theirs:
        def __array_ufunc__(self, *args, **keywords):
            return "their ufunc"

        def __array_function__(self, *args):
            return "their function"

    for x in Value([1.0]), Value([1.0], requires_grad=False):
        assert np.add(x, Theirs()) == np.arctan2(x, Theirs()) == "their ufunc"
        assert np.concatenate([x, Theirs()]) == np.dot(x, Theirs()) == "their function"


@pytest.mark.parametrize("data", [1.0, [1.0], MATRIX])
def test_every_attribute_can_be_inspected(data):
    assert dict(inspect.getmembers(Value(data)))["shape"] == np.shape(data)


@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: [x]])
@pytest.mark.parametrize(("number", "result", "slope"), [(3.0, 3, 1), (-3.0, -0.3, 0.1)])
def test_the_opposite_of_a_comparison_is_a_boolean_at_every_shape(wrap, number, result, slope):
    x = Value(wrap(number))
    y = x * (x > 0) + 0.1 * x * ~(x > 0)
    y.backward()
    assert_allclose([y.item(), np.sum(x.grad)], [result, slope])
