"""Updates that are written by hand."""

import operator

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tinygrad_edu import Layer, Value, no_grad

IN_PLACE = [operator.iadd, operator.isub, operator.imul, operator.itruediv, operator.ipow]


@pytest.mark.parametrize("update", [*IN_PLACE, operator.imatmul])
@pytest.mark.parametrize("trainable", [True, False])
def test_under_no_grad_an_operator_changes_a_leaf_in_place(update, trainable):
    start, other = np.float32([[1, 2], [3, 4]]), np.array([[2.0, 1], [1, 3]])
    p = Value(start, requires_grad=trainable)
    with no_grad():
        assert update(p, Value(other)) is p
    assert_allclose(p.data, update(start, other), rtol=1e-6, strict=True)
    assert p.requires_grad == trainable


def test_pytorchs_way_of_descending():
    w, b, layer = Value([0, 0]), Value(0), Layer(1, 1)
    for _ in range(100):
        (((w - [1, 2]) ** 2).sum() + (b - 3) ** 2).backward()
        with no_grad():
            for p in w, b:
                p -= 0.25 * p.grad
                p.grad = None
    assert_allclose([*w.data, b.data], [1, 2, 3])
    before = layer.weight.item()
    with no_grad():
        layer.weight *= 0.1
    assert layer.weight.item() == before * 0.1


@pytest.mark.parametrize("update", IN_PLACE)
def test_elsewhere_it_is_an_error_for_a_leaf_that_holds_a_gradient(update):
    w = Value(2)
    assert update(w, 3) is not w
    (w * w).backward()
    with pytest.raises(TypeError, match=r"p\.data -= .*no_grad"):
        update(w, 3)
    assert w.data == 2


def test_sums_still_rebind():
    w = Value([1, 2])
    with no_grad():
        first = total = (w * w).sum()
        total += 1
        wider = zero = Value(0)
        wider += w
    assert (first.data, total.data, zero.data, wider.shape) == (5, 6, 0, (2,))
