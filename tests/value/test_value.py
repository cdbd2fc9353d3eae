import copy
import gc
import math
import pickle
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tinygrad_edu import MLP, SGD, Value, datasets, losses, no_grad, stack, where


def train(model, steps):
    X, y = datasets.gate("xor")
    optimizer = SGD(model.parameters(), 0.1)
    for _ in range(steps):
        model.zero_grad()
        losses.mse(model(X), y).backward()
        optimizer.step()
    return np.concatenate([p.data.ravel() for p in model.parameters()])


def test_leaves_add_up_passes_and_inner_nodes_show_the_latest():
    x = Value(2)
    inner = 3 * x
    y = inner * 4
    assert x.grad == 0
    y.backward()
    assert x.grad == 12
    y.backward()
    assert (x.grad, inner.grad) == (24, 4)
    x.grad = 0
    y.backward()
    assert x.grad == 12


def test_two_losses_share_an_inner_node():
    x = Value(2)
    shared = x * x
    (shared * 3).backward()
    (shared * 5).backward()
    assert x.grad == 32


def test_a_node_holds_its_op_and_ordered_inputs():
    a, b = Value(1), Value(2)
    assert [id(x) for x in (a - b).inputs] == [id(a), id(b)]
    assert [id(x) for x in (a * a).inputs] == [id(a), id(a)]


def test_a_sum_of_100_000_values_needs_no_recursion():
    values = [Value(1) for _ in range(100_000)]
    total = sum(values)
    total.backward()
    assert repr(total) == "Value(100000.0, grad=1)"
    assert values[0].grad == values[-1].grad == 1
    assert copy.deepcopy(total).item() == 100_000


def test_powers_at_their_edges():
    x = Value(0)
    (x**0).backward()
    assert x.grad == 0
    x, y = Value(2), Value(3)
    (x**y).backward()
    assert (x.grad, y.grad) == pytest.approx((12, 8 * math.log(2)))
    x, y = Value(-2), Value(3)
    with np.errstate(invalid="ignore"):
        (x**y).backward()
    assert x.grad == 12 and math.isnan(y.grad)
    x = Value(3)
    (2**x + x ** np.int64(2)).backward()
    assert x.grad == pytest.approx(8 * math.log(2) + 6)


@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: [x]])
def test_scalars_and_arrays_alike_give_inf_and_nan(wrap):
    with np.errstate(all="ignore"):
        zero = Value(wrap(0))
        (1 / zero).backward()
        assert ((1 / zero).item(), zero.grad) == (math.inf, -math.inf)
        assert math.isnan((Value(wrap(-8)) ** (1 / 3)).item())
        assert Value(wrap(1000)).exp().item() == (Value(wrap(10)) ** 1000).item() == math.inf


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "f",
    [
        *(Value.sigmoid, Value.tanh, Value.softplus, Value.gelu),
        *(Value.softmax, Value.log_softmax, Value.logsumexp),
        lambda z: losses.binary_cross_entropy_with_logits(z, [0, 1]),
        lambda z: losses.cross_entropy(z, 1),
    ],
)
def test_huge_inputs_give_finite_results_without_a_warning(f, dtype):
    z = Value(np.array([1000, -1000], dtype))
    y = f(z)
    y.sum().backward()
    assert np.isfinite(y.data).all() and np.isfinite(z.grad).all()


@pytest.mark.parametrize(
    ("f", "data", "expected"),
    [
        (Value.max, [3, 3, 1], [0.5, 0.5, 0]),
        (Value.std, [2, 2, 2], [0, 0, 0]),
        (Value.std, [0.1, 0.1, 0.1], [0, 0, 0]),
        (lambda v: v[[0, 0, 2]].sum(), [1, 2, 3], [2, 0, 1]),
        (lambda v: v.relu().sqrt().sum(), [-1, 4], [0, 0.25]),
        (lambda v: where(v > 0, v, 0).sqrt().sum(), [-1, 4], [0, 0.25]),
    ],
)
def test_known_gradients(f, data, expected):
    v = Value(data)
    with np.errstate(divide="ignore"):
        f(v).backward()
    assert_allclose(v.grad, expected, atol=1e-15)


def test_gradients_are_not_shared():
    a, b = Value([1, 2]), Value([3, 4])
    seed = np.ones(2)
    (a + b).backward(seed)
    a.grad *= 2
    a.grad[0] = seed[1] = 7
    assert (a.grad.tolist(), b.grad.tolist()) == ([7, 2], [1, 1])


@pytest.mark.parametrize("start", [3, [3]])
@pytest.mark.parametrize("change", ["assign", "subtract", "step"])
def test_a_gradient_belongs_to_the_numbers_that_the_forward_pass_saw(start, change):
    x = Value(start)
    y = x**2
    if change == "assign":
        x.data = np.full(x.shape, 5)
    elif change == "subtract":
        x.data -= 1
    else:
        (x * 2).backward()
        SGD([x], 1).step()
        x.grad = None
    y.backward()
    assert x.grad == 6 and x.item() != 3


def test_the_callers_arrays_and_indices_are_copied():
    source, index, condition = np.array([1.0, 2.0]), [0, 0], np.array([True, False])
    x = Value(source)
    y = (x * source).sum() + x[index].sum() + where(condition, x, 0).sum()
    source[:], index[0], condition[:] = 9, 1, True
    y.backward()
    assert (x.data.tolist(), x.grad.tolist()) == ([1, 2], [4, 2])


def peak_memory(f):
    tracemalloc.start()
    try:
        f()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("dtype", [float, int])
def test_a_large_constant_is_held_once_however_often_it_is_used(dtype):
    X, w = np.arange(100_000).reshape(100, 1000).astype(dtype), Value(np.ones(100))
    assert peak_memory(lambda: sum((X.T @ w).sum() for _ in range(50))) < 5 * X.nbytes


def test_a_loop_over_an_array_makes_no_dense_gradient_per_element(monkeypatch):
    x, zeros, made = Value(np.arange(500)), np.zeros_like, []
    monkeypatch.setattr(np, "zeros_like", lambda *a, **k: made.append(a) or zeros(*a, **k))
    sum(item * item for item in x).backward()
    assert len(made) == 1
    assert_array_equal(x.grad, 2 * np.arange(500))


def test_100_000_steps_take_flat_memory_without_the_cycle_collector():
    model = MLP([2, 4, 1], seed=0)
    train(model, 100)
    gc.collect()
    gc.disable()
    try:
        before = sys.getallocatedblocks()
        train(model, 100_000)
        assert sys.getallocatedblocks() - before < 1000
    finally:
        gc.enable()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copied_model_is_independent_and_trains(clone):
    model = MLP([2, 4, 1], seed=0)
    start = train(model, 3)
    twin = clone(model)
    assert not any(p.grad.any() for p in twin.parameters())
    trained = train(twin, 5)
    assert_array_equal(train(model, 0), start)
    assert_array_equal(train(model, 5), trained)
    assert (trained != start).any()


def test_no_grad_as_a_block_and_as_a_decorator():
    x = Value(2)
    with no_grad():
        with no_grad():
            pass
        y = x * x
    assert not y.requires_grad and y.inputs == ()
    for decorate in no_grad, no_grad():
        assert not decorate(lambda: x * x)().requires_grad
    with pytest.raises(KeyError), no_grad():
        raise KeyError
    (x * x.detach()).backward()
    assert x.grad == 2


def test_two_threads_train_while_a_third_is_under_no_grad():
    inside, finished = threading.Event(), threading.Event()

    def idle():
        with no_grad():
            inside.set()
            finished.wait(60)
            return (Value(1) * 2).requires_grad

    with ThreadPoolExecutor(3) as pool:
        third = pool.submit(idle)
        inside.wait(60)
        jobs = [pool.submit(train, MLP([2, 4, 1], seed=seed), 1000) for seed in (0, 1)]
        try:
            results = [job.result() for job in jobs]
        finally:
            finished.set()
    assert third.result() is False
    for seed, result in enumerate(results):
        assert_array_equal(result, train(MLP([2, 4, 1], seed=seed), 1000))


def test_backward_refuses_what_it_cannot_start_from():
    with pytest.raises(ValueError, match=r"got shape \(2,\).*\.sum\(\)"):
        Value([1, 2]).backward()
    with pytest.raises(ValueError, match=r"seed of shape \(2,\), got \(3,\)"):
        Value([1, 2]).backward([1, 2, 3])
    with no_grad():
        y = Value(1) * 2
    with pytest.raises(RuntimeError, match="no_grad"):
        y.backward()


def test_a_program_for_a_scalar_engine_learns_xor():
    rng = np.random.default_rng(0)
    hidden = [[Value(rng.normal()) for _ in range(3)] for _ in range(6)]
    last = [Value(rng.normal()) for _ in range(7)]

    def neuron(weights, inputs):
        return sum((w * x for w, x in zip(weights[1:], inputs, strict=True)), weights[0])

    for _ in range(400):
        loss = 0
        for x, y in zip(*datasets.gate("xor"), strict=True):
            loss += (neuron(last, [neuron(w, x).tanh() for w in hidden]) - y) ** 2
        parameters = [p for weights in [*hidden, last] for p in weights]
        for p in parameters:
            p.grad = 0.0
        loss.backward()
        for p in parameters:
            p.data -= 0.03 * p.grad
    assert loss.data < 0.01


def test_stack_takes_nested_lists_and_plain_numbers():
    a, b = Value(1), Value(2)
    matrix = stack([[a, 3], [b, a]])
    matrix.backward([[1, 2], [3, 4]])
    assert (matrix.data.tolist(), a.grad, b.grad) == ([[1, 3], [2, 1]], 5, 3)


def test_a_value_that_was_frozen_in_the_forward_pass_gets_no_partial_gradient():
    w, x = Value(3, requires_grad=False), Value(2)
    y = w * w + w * x
    w.requires_grad = True
    y.backward()
    assert (w.grad, x.grad) == (0, 3)
    (w * w + w * x).backward()
    assert w.grad == 8


def test_a_leaf_that_is_frozen_after_the_forward_pass_gets_no_gradient():
    w, x = Value(3), Value(2)
    y = w * x
    w.requires_grad = False
    y.backward()
    assert (w.grad, x.grad) == (0, 3)


def test_a_held_view_of_data_outlasts_an_update_in_place():
    x = Value([1, 2, 3])
    held = x.data[1:]
    x.data -= 1
    held[0] = 7
    assert (x * 1).data.tolist() == [0, 7, 2]


@pytest.mark.parametrize("size", [3, 5000])
def test_a_read_only_array_is_copied_too_as_a_view_of_it_may_be_writable(size):
    source = np.ones(size)
    view = source[:]
    source.setflags(write=False)
    x = Value(source)
    view[0] = 9
    assert x.sum().item() == size


@pytest.mark.parametrize("steep", [1, np.inf])
def test_relu_gives_a_large_array_the_gradient_that_it_gives_a_small_one(steep):
    data, seed = [-1, 0, 2, np.nan], [steep, 2, 3, 4]
    for repeats in 1, 2000:
        x = Value(np.tile(data, repeats))
        x.relu().backward(np.tile(seed, repeats))
        assert_array_equal(x.grad, np.tile([0, 0, 3, 4], repeats))
