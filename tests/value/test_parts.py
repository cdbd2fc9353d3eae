"""A part of a leaf, and graphs that have gone out of date."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tinygrad_edu import SGD, Layer, Value, explain, no_grad

PARTS = ["[0]", "[1, 2]", "[1][2]", "[:, 1:]", ".T", ".T[0]", ".reshape(3, 2)[1]", "[None]"]
COPIES = ["[[1, 0]]", "[[1, 0]][0]", ".T.reshape(-1)[1:4]", "[START > 2]"]
START = np.arange(6.0).reshape(2, 3)


def take(x, part):
    return eval(f"x{part}")


@pytest.mark.parametrize("part", PARTS + COPIES)
def test_a_part_shows_and_sets_its_elements_of_the_gradient(part):
    x = Value(START)
    (x * x).sum().backward()
    assert_array_equal(take(x, part).grad, take(2 * START, part))
    take(x, part).grad = None
    assert_array_equal(x.grad, np.where(np.isin(START, take(START, part)), 0, 2 * START))


@pytest.mark.parametrize("part", PARTS + COPIES)
@pytest.mark.parametrize("write", ["p.data = p.data + 10", "p.data += 10", "p.data[...] += 10"])
@pytest.mark.parametrize("state", ["plain", "frozen", "no_grad"])
def test_a_write_reaches_the_leaf_or_is_an_error(part, write, state):
    x = Value(START, requires_grad=state != "frozen")
    p = no_grad(take)(x, part) if state == "no_grad" else take(x, part)
    if (part in COPIES and "+=" in write) or (not p.ndim and "..." in write):
        with pytest.raises((ValueError, TypeError), match=r"read-only|'float'"):
            exec(write)
        assert_array_equal(x.data, START)
    else:
        exec(write)
        assert_array_equal((x + 0).data, START + 10 * np.isin(START, take(START, part)))
        assert_array_equal((p + 0).data, take(START, part) + 10)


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


@pytest.mark.parametrize(
    "change",
    [
        "layer.neurons[0].bias = -1.5",
        "layer.neurons[0].weight = Value([1, 1])",
        "layer.neurons[0].activation = 'relu'",
        "layer.neurons[0] = layer.neurons[1]",
        "layer.neurons[0].weight.requires_grad = False",
        "layer.weight[0].requires_grad = False",
        "with no_grad(): layer.weight[0] -= 1",
        "with no_grad():\n for row in layer.weight: row -= 1",
        "for row in layer.weight: row -= row.grad",
    ],
)
def test_a_change_that_cannot_reach_the_layer_is_an_error(change):
    layer = Layer(2, 2, seed=0)
    with pytest.raises((TypeError, ValueError), match=r"Expected|tuple"):
        exec(change)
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
        ("a, b = t", "(a - 1) ** 2 + (b - 2) ** 2"),
        ("loss = ((t - [1, 2]) ** 2).sum()", "loss"),
        ("tied = t.reshape(1, 2).T", "((tied.T - [1, 2]) ** 2).sum()"),
        ("scaled = t * 1", "((scaled - [1, 2]) ** 2).sum()"),
    ],
)
def test_what_was_computed_before_the_loop_stops_its_second_pass(before, inside):
    t = Value([0, 0])
    names, optimizer = {"t": t}, SGD([t], 0.1)
    exec(before, names)
    with pytest.raises(RuntimeError, match="inside the loop"):
        for _ in range(2):
            optimizer.zero_grad()
            eval(inside, names).backward()
            optimizer.step()
    assert_allclose([t.data, t.grad], [[0.2, 0.4], [0, 0]])
    assert explain(eval(inside, names))[-1].total.any()  # the old graph can still be looked at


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
