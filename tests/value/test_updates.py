"""Updates that are written by hand."""

import operator
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tinygrad_edu import SGD, Layer, Module, Value, no_grad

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


def subtract(w):
    w.data -= 0.1 * w.grad


def assign(w):
    w.data = w.data - 0.1 * w.grad


def subtract_from_the_elements(w):
    w.data[:] -= 0.1 * w.grad


def clip_and_subtract(w):
    w.grad = np.clip(w.grad, -9, 9)
    w.data -= 0.1 * w.grad


def clip_and_assign(w):
    w.grad = g = np.clip(w.grad, -9, 9)
    w.data = w.data - 0.1 * g


@no_grad()
def subtract_under_no_grad(w):
    w -= 0.1 * w.grad


UPDATES = [
    *(subtract, assign, subtract_from_the_elements, clip_and_subtract, clip_and_assign),
    *(subtract_under_no_grad, lambda w: SGD([w], 0.1).step()),
]


@pytest.mark.parametrize(("start", "update"), [(1.0, UPDATES[0]), *(([1.0], x) for x in UPDATES)])
def test_a_loop_that_never_clears_stops_before_its_first_wrong_step(start, update):
    w = Value(start)
    with pytest.raises(RuntimeError, match=r"zero_grad\(\).*p\.grad = None"):
        for _ in range(3):
            (w * w).backward()
            update(w)
    assert w.item() == 0.8


def test_an_input_that_is_refilled_need_not_be_cleared():
    x, w = Value([0.0]), Value(1)
    for number in 1, 2, 3:
        x.data = [number]
        (x * w).backward()
    assert (w.grad, x.grad) == (6, 3)


def test_threads_that_share_a_leaf_lose_no_pass():
    x, interval = Value(np.ones(1000)), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: [x.sum().backward() for _ in range(1000)], range(4)))
    finally:
        sys.setswitchinterval(interval)
    assert set(x.grad) == {4000}


def test_predict_does_not_turn_a_sum_into_an_update():
    class Shifted(Module):
        def __init__(self):
            self.start = Value([1.0], requires_grad=False)

        def forward(self, x):
            total = self.start
            total += x
            return total

    model = Shifted()
    assert [model.predict([2]).item() for _ in range(2)] == [3, 3]


def test_a_gradient_from_elsewhere_replaces_an_uncleared_one():
    w = Value(1)
    optimizer = SGD([w], 0.1)
    for _ in range(2):
        (w * w).backward()
        w.grad = 1
        optimizer.step()
    assert w.data == pytest.approx(0.8)


@pytest.mark.parametrize(
    "clear",
    [
        lambda w, g: operator.setitem(g, ..., 0),
        lambda w, g: operator.imul(g, 0),
        lambda w, g: setattr(w, "grad", operator.imul(w.grad, 0)),  # w.grad *= 0
        lambda w, g: w.grad.fill(0),
    ],
)
@pytest.mark.parametrize("passes", [1, 2])
def test_an_array_that_was_cleared_in_place_gets_the_next_gradient(clear, passes):
    w = Value([1.0, -2.0])
    g = w.grad
    for _ in range(3):
        for _ in range(passes):
            ((w * w).sum() / passes).backward()
        w.data -= 0.1 * g
        clear(w, g)
    assert_allclose(w.data, [0.8**3, -2 * 0.8**3])


def test_an_optimizer_of_an_earlier_model_is_named_as_a_cause():
    optimizer = SGD(Layer(1, 1).parameters(), 0.1)
    Layer(1, 1)([1]).backward()
    with pytest.warns(UserWarning, match="other parameters than this optimizer's"):
        optimizer.step()
