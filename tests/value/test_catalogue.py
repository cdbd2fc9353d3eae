import warnings

import numpy as np
import pytest
import torch
from catalogue import CASES
from numpy.testing import assert_allclose

from tinygrad_edu import Value, grad, gradcheck, losses, ops
from tinygrad_edu.nn import layers
from tinygrad_edu.value import ancestry, more_ops, patches


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=[case.name for case in cases])


def weights(shape):
    """Uneven weights, so that a gradient in the wrong place cannot hide in a sum."""
    return np.random.default_rng(1).uniform(0.5, 1.5, shape)


def run_torch(case):
    tensors = [torch.tensor(x, requires_grad=True) for x in case.inputs]
    with warnings.catch_warnings(action="ignore"):  # it warns of the variance of nothing
        return tensors, case.theirs(*tensors)


def assert_same(ours, theirs):
    assert_allclose(ours, theirs.detach().numpy(), rtol=1e-10, atol=1e-12, strict=True)


@each(CASES)
def test_value_and_gradient_equal_pytorch(case):
    values = [Value(x) for x in case.inputs]
    ours = case.ours(*values)
    tensors, theirs = run_torch(case)
    assert_same(ours.data, theirs)
    ours.backward(weights(ours.shape))
    theirs.backward(torch.tensor(weights(ours.shape)))
    for value, tensor in zip(values, tensors, strict=True):
        assert type(value.grad) is (np.ndarray if value.ndim else float)
        assert_same(value.grad, tensor.grad)


@each(CASES)
def test_second_derivative_equals_pytorch(case):
    # sin makes the incoming gradient depend on the inputs too, so each rule's g is tested.
    everything = tuple(range(len(case.inputs)))

    def first(*xs):
        y = case.ours(*xs)
        return (y.clip(-9, 9).sin() * weights(y.shape)).sum()

    def along_a_direction(*xs):
        return sum((g * weights(g.shape)).sum() for g in grad(first, everything)(*xs))

    ours = grad(along_a_direction, everything)(*case.inputs)
    tensors, y = run_torch(case)
    total = (y.clip(-9, 9).sin() * torch.tensor(weights(y.shape))).sum()
    firsts = torch.autograd.grad(total, tensors, create_graph=True)
    total = sum((g * torch.tensor(weights(g.shape))).sum() for g in firsts)
    total = total + sum(0 * x.sum() for x in tensors)  # PyTorch wants a path to each input
    for mine, theirs in zip(ours, torch.autograd.grad(total, tensors), strict=True):
        assert_same(mine, theirs)


@each([case for case in CASES if case.smooth])
def test_gradient_equals_central_differences(case):
    assert gradcheck(case.ours, *case.inputs)


@each([case for case in CASES if case.smooth])
def test_float32_stays_float32(case):
    values = [Value(x.astype(np.float32)) for x in case.inputs]
    y = case.ours(*values)
    y.backward(weights(y.shape))
    assert y.dtype == np.float32
    assert all(x.grad.dtype == np.float32 for x in values if x.ndim)
    assert_allclose(y.data, case.ours(*map(Value, case.inputs)).data, rtol=1e-4, atol=1e-5)


def test_every_op_is_in_the_catalogue():
    modules = ops, more_ops, patches, losses, layers
    defined = {x for module in modules for x in vars(module).values() if isinstance(x, ops.Op)}
    used = {node.op for case in CASES for node in ancestry(case.ours(*map(Value, case.inputs)))}
    assert defined - used == set()
