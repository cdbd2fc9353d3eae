"""Training loops as learners write them. The same steps run here and in PyTorch."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import tinygrad_edu as tg

seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)


class Loop:
    """Two groups of weights in one library. Each method is a line that a loop may have."""

    def __init__(self, library, kind):
        def tensor(x):
            return torch.tensor(x, dtype=torch.float64)

        if library is tg:
            leaf, constant, self.show, optimizers = tg.Value, np.array, tg.explain, tg
        else:
            leaf, constant = lambda x: tensor(x).requires_grad_(), tensor
            self.show, optimizers = repr, torch.optim
        self.no_grad, self.total = library.no_grad, 0
        self.w, self.b, self.v = leaf([[0.5, -1.0], [1.5, 0.25]]), leaf(0.3), leaf([1.0, -0.5])
        self.X = constant([[1.0, 2.0], [-1.0, 0.5], [0.3, -0.7]])
        groups = [self.w, self.b], [self.v]
        self.turns = [(group, getattr(optimizers, kind)(group, 0.05)) for group in groups]

    def run(self, before, body, n_groups):
        before(self)
        for _ in range(3):
            for turn in self.turns[:n_groups]:
                self.group, self.optimizer = turn
                for line in body:
                    line(self)
        return np.concatenate([np.ravel(p.tolist()) for p in (self.w, self.b, self.v)])

    # Forward and backward

    def take_parts(self):
        self.parts = self.w.T, self.v[0], self.v[1]

    def loss_of_the_parts(self, k=1):
        tied, v0, v1 = self.parts
        h = (self.X @ tied * k + self.b).tanh()
        return ((h[:, 0] * v0 + h[:, 1] * v1 - 1) ** 2).mean()

    def loss_now(self, k=1):
        self.take_parts()
        return self.loss_of_the_parts(k)

    def forward(self, k=1):
        self.loss = self.loss_now(k)

    def backward(self):
        self.loss.backward()

    # Clearing

    def zero_grad(self):
        self.optimizer.zero_grad()

    def set_to_none(self):
        for p in self.group:
            p.grad = None

    def assign_zeros(self):
        for p in self.group:
            p.grad = p.grad * 0 if p.grad is not None else None

    def multiply_by_zero(self):
        for p in self.group:
            if p.grad is not None:
                p.grad *= 0

    # Updating

    def step(self):
        self.optimizer.step()

    def subtract(self):
        for p in self.group:
            p.data -= 0.05 * p.grad

    def assign(self):
        for p in self.group:
            p.data = p.data - 0.05 * p.grad

    def rebind(self):
        for p in self.group:
            p -= 0.05 * p.grad

    def subtract_under_no_grad(self):
        with self.no_grad():
            self.rebind()

    # Asides

    def nothing(self):
        pass

    def read_data(self):
        return [p.data + 0 for p in self.group]

    def read_grad(self):
        return [p.grad + 0 for p in self.group]

    def halve(self):
        for p in self.group:
            p.grad *= 0.5

    def clip(self):
        for p in self.group:
            p.grad = p.grad.clip(-0.2, 0.2) if p.ndim else p.grad

    def add_up(self):
        self.total += self.loss

    def look(self):
        self.show(self.loss)

    def nudge_there_and_back(self):
        self.read_grad()
        for p in self.group:
            for h in 1e-6, -2e-6, 1e-6:
                p.data += h
                self.loss_now().item()

    def evaluate(self):
        with self.no_grad():
            self.loss_now()


CLEARS = [Loop.zero_grad, Loop.set_to_none, Loop.assign_zeros, Loop.multiply_by_zero]
UPDATES = [Loop.step, Loop.subtract, Loop.assign, Loop.subtract_under_no_grad]
ASIDES = [
    *(Loop.nothing, Loop.read_data, Loop.read_grad, Loop.halve, Loop.clip),
    *(Loop.add_up, Loop.look, Loop.nudge_there_and_back, Loop.evaluate),
]
loops = given(
    kind=st.sampled_from(["SGD", "Adam"]),
    n_groups=st.sampled_from([1, 2]),  # two networks are trained in turn
    clear=st.sampled_from(CLEARS),
    update=st.sampled_from(UPDATES),
    asides=st.lists(st.sampled_from(ASIDES), min_size=1, max_size=3),  # one after each pass
    data=st.data(),
)


def passes(asides):
    lines = []
    for k, aside in enumerate(asides, 1):
        lines += [lambda loop, k=k: loop.forward(k), Loop.backward, aside]
    return lines


@seeded
@loops
def test_right_loops_give_pytorchs_weights(kind, n_groups, clear, update, asides, data):
    body = [*passes(asides), update, Loop.look, Loop.add_up]
    body.insert(data.draw(st.sampled_from([0, 1, len(body) - 2, len(body)])), clear)
    ours, theirs = (Loop(x, kind).run(Loop.nothing, body, n_groups) for x in (tg, torch))
    assert_allclose(ours, theirs, rtol=1e-9)


@seeded
@loops
def test_faulty_loops_give_an_error(kind, n_groups, clear, update, asides, data):
    def from_old_parts(loop):
        loop.loss_of_the_parts().backward()

    slips = [
        (Loop.nothing, [*passes(asides), update], "zero_grad"),
        (Loop.forward, [clear, Loop.backward, asides[0], update], "inside the loop"),
        (Loop.take_parts, [clear, from_old_parts, update], "inside the loop"),
        (Loop.nothing, [clear, *passes(asides), Loop.rebind], "rebind"),
    ]
    before, body, message = data.draw(st.sampled_from(slips))
    with pytest.raises((RuntimeError, TypeError), match=message):
        Loop(tg, kind).run(before, body, n_groups)
