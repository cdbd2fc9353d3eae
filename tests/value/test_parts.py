"""A part of a leaf, and graphs that have gone out of date."""

import operator
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tinygrad_edu import SGD, Layer, Value, explain, no_grad

START = np.arange(6.0).reshape(2, 3)
PARTS = [
    lambda x: x[0],
    lambda x: x[1, 2],
    lambda x: x[1][2],
    lambda x: x[:, 1:],
    lambda x: x.T,
    lambda x: x.T[0],
    lambda x: x.reshape(3, 2)[1],
    lambda x: x[None],
]
COPIES = [
    lambda x: x[[1, 0]],
    lambda x: x[[1, 0]][0],
    lambda x: x.T.reshape(-1)[1:4],
    lambda x: x[START > 2],
]


def assign(p):
    p.data = p.data + 10


def add_in_place(p):
    p.data += 10


def add_to_the_elements(p):
    p.data[...] += 10


@pytest.mark.parametrize("part", PARTS + COPIES)
def test_a_part_shows_and_sets_its_elements_of_the_gradient(part):
    x = Value(START)
    (x * x).sum().backward()
    assert_array_equal(part(x).grad, part(2 * START))
    part(x).grad = None
    assert_array_equal(x.grad, np.where(np.isin(START, part(START)), 0, 2 * START))


@pytest.mark.parametrize("part", PARTS + COPIES)
@pytest.mark.parametrize("write", [assign, add_in_place, add_to_the_elements])
@pytest.mark.parametrize("state", ["plain", "frozen", "no_grad"])
def test_a_write_reaches_the_leaf_or_is_an_error(part, write, state):
    x = Value(START, requires_grad=state != "frozen")
    p = no_grad(part)(x) if state == "no_grad" else part(x)
    if (part in COPIES and write is not assign) or (not p.ndim and write is add_to_the_elements):
        with pytest.raises((ValueError, TypeError), match=r"read-only|'float'"):
            write(p)
        assert_array_equal(x.data, START)
    else:
        write(p)
        assert_array_equal((x + 0).data, START + 10 * np.isin(START, part(START)))
        assert_array_equal((p + 0).data, part(START) + 10)


def test_a_part_of_a_scalar():
    x = Value(1)
    x.reshape(1).data, x.reshape(1).grad = [5], [7]
    assert (x.data, x.grad) == (5, 7)
    with pytest.raises(ValueError, match="read-only"):
        x.reshape(1).data[0] = 0


def test_an_old_part_keeps_its_numbers_and_takes_no_new_ones():
    x = Value(START)
    row, element = x[0], x[0, 1]
    x.data += 1
    assert (row.data.tolist(), element.data) == ([0, 1, 2], 1)
    with pytest.raises(RuntimeError, match="Index the leaf again"):
        element.data -= 1
    with pytest.raises(ValueError, match="read-only"):
        row.data[0] = 9


def test_a_lookup_that_a_pass_went_through_shows_that_pass():
    table = Value([1, 2])
    looked_up = table[[0, 0]]
    looked_up.backward([3, 4])
    assert (looked_up.grad.tolist(), table[0].grad) == ([3, 4], 7)


def subtract_from_rows(layer, amount):
    for row in layer.weight:
        row -= amount(row)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda layer: setattr(layer.neurons[0], "bias", -1.5), "a new bias"),
        (lambda layer: setattr(layer.neurons[0], "weight", Value([1, 1])), "a new weight"),
        (lambda layer: setattr(layer.neurons[0], "activation", "relu"), "a new activation"),
        (lambda layer: operator.setitem(layer.neurons, 0, layer.neurons[1]), "tuple"),
        (lambda layer: setattr(layer.neurons[0].weight, "requires_grad", False), "leaf to freeze"),
        (lambda layer: setattr(layer.weight[0], "requires_grad", False), "leaf to freeze"),
        (no_grad(lambda layer: operator.isub(layer.weight[0], 1)), "whole leaf to update"),
        (no_grad(lambda layer: subtract_from_rows(layer, lambda row: 1)), "whole leaf to update"),
        (lambda layer: subtract_from_rows(layer, lambda row: row.grad), "whole leaf to update"),
    ],
)
def test_a_change_that_cannot_reach_the_layer_is_an_error(change, cause):
    layer = Layer(2, 2, seed=0)
    with pytest.raises((TypeError, ValueError), match=cause):
        change(layer)
    assert_array_equal(layer.weight.data, Layer(2, 2, seed=0).weight.data)


def test_a_neuron_from_before_the_loop_trains_its_row():
    layer = Layer(1, 2, "identity", bias=False, seed=0)
    neuron, other = layer.neurons[0], layer.weight[1].item()
    for _ in range(50):
        neuron.zero_grad()
        ((neuron([1]) - 3) ** 2).backward()
        with no_grad():
            neuron.weight -= 0.25 * neuron.weight.grad
    assert_allclose(layer.weight.data, [[3], [other]])


def test_parts_that_are_updated_themselves_stay_current():
    t = Value([0, 0])
    a, b = t
    for _ in range(100):
        ((a - 1) ** 2 + (b - 2) ** 2).backward()
        for p in a, b:
            p.data -= 0.25 * p.grad
            p.grad = 0
    assert_allclose(t.data, [1, 2])


@pytest.mark.parametrize(
    ("before", "inside"),
    [
        (list, lambda parts: (parts[0] - 1) ** 2 + (parts[1] - 2) ** 2),
        (lambda t: ((t - [1, 2]) ** 2).sum(), lambda loss: loss),
        (lambda t: t.reshape(1, 2).T, lambda tied: ((tied.T - [1, 2]) ** 2).sum()),
        (lambda t: t * 1, lambda scaled: ((scaled - [1, 2]) ** 2).sum()),
    ],
)
def test_what_was_computed_before_the_loop_stops_its_second_pass(before, inside):
    t = Value([0, 0])
    kept, optimizer = before(t), SGD([t], 0.1)
    with pytest.raises(RuntimeError, match="inside the loop"):
        for _ in range(2):
            optimizer.zero_grad()
            inside(kept).backward()
            optimizer.step()
    assert_allclose([t.data, t.grad], [[0.2, 0.4], [0, 0]])
    assert explain(inside(kept))[-1].total.any()  # the old graph can still be looked at


def test_a_second_pass_is_fine_while_the_numbers_are_the_same():
    x = Value([0.1, 0.7])
    y = (x * x * np.float32([1, 1])).sum()
    y.backward()
    for nudge in 1e-6, -2e-6, 1e-6:
        x.data += nudge
    y.backward()
    assert_allclose(x.grad, [0.4, 2.8])


def test_reading_rows_of_a_large_leaf_does_not_copy_it_each_time():
    x = Value(np.ones((200, 500)))
    tracemalloc.start()
    rows = [x[i] for i in range(200) if x[i].data.all()]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(rows) == 200 and peak < 3 * x.data.nbytes
    x[7].data[0] = 5
    assert (x[7, 0].item(), x.sum().item()) == (5, 100_004)


def test_a_slice_shows_the_whole_gradient_of_its_elements():
    t = Value([1, 2])
    a, b = t
    (a * a + b * b + (t * t).sum()).backward()
    a.grad *= 0.5
    assert (a.grad, b.grad, t.grad.tolist()) == (2, 8, [2, 8])
    t.grad = None
    assert b.grad == 0


def test_a_sum_may_start_from_a_lookup():
    table = Value(START)
    with no_grad():
        rows = table[[0, 0]]
        rows += 1
    assert rows.data.tolist() == [[1, 2, 3]] * 2 and (table.data == START).all()


def test_a_computed_weight_is_not_updated_in_vain():
    w = Value([1, 2]) * 0.1
    loss = w.sum()
    loss.backward()
    loss /= 2
    with pytest.raises(TypeError, match=r"Value\(0.1 \* array\)"), no_grad():
        w -= w.grad
