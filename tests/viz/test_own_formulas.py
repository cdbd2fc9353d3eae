"""A loss or an activation of the user's is written out, on a worksheet and on a page."""

import functools

import numpy as np
import pytest
from reading import check_arithmetic, parts, slides, worked_example
from solving import check_against_the_key, solve_network

from tinygrad_edu import MLP, Op, Value, losses, maximum, where
from tinygrad_edu.viz import draw_network, walkthrough_network

X = [0.7, -1 / 3]
QUARTIC = Op("quartic", lambda x: x**4, lambda g, y, x: g * 4 * x**3)


def huber(y, t):
    error = abs(y - t)
    return where(error < 0.5, error**2 / 2, error / 2 - 1 / 8).mean()


def quantiles(y, t):
    error, levels = t.reshape(-1, 1) - y, np.array([0.1, 0.5, 0.9])
    return maximum(levels * error, (levels - 1) * error).mean()


# The output's activation, the target and the loss
LOSSES = {
    "half the squares": ("sigmoid", [0, 1, 0.3], lambda y, t: ((y - t) ** 2).sum() / 2),
    "a third of them": ("sigmoid", [0, 1, 0.3], lambda y, t: ((y - t) ** 2).sum() * (1 / 3)),
    "absolute": ("identity", [1, -2, 1 / 7], lambda y, t: abs(y - t).mean()),
    "huber": ("tanh", [0, 1, 0.3], huber),
    "one by one": (
        "sigmoid",
        [0, 1, 0.3],
        lambda y, t: sum((t[0, i] - y[0, i]) ** 2 for i in (0, 2)),
    ),
    "binary": ("sigmoid", [0, 1, 1], lambda y, t: -(t * y.log() + (1 - t) * (1 - y).log()).sum()),
    "one-hot": ("softmax", [0, 1, 0], lambda y, t: -(t * y.log()).sum()),
    "centred": ("identity", [0, 1, 0.3], lambda y, t: ((y - y.mean() - t) ** 2).sum()),
    "quantiles": ("identity", 0.25, quantiles),
    "doubled targets": ("identity", [0, 1, 0.3], lambda y, t: losses.mse(y, 2 * t)),
    "smoothed": ("sigmoid", [0, 1, 1], lambda y, t: losses.binary_cross_entropy(y, 0.9 * t + 0.05)),
    "sums and outputs": ("softmax", 1, lambda y, t: losses.cross_entropy(y, t) + (y**2).sum()),
    "own op": ("identity", [0, 1, 0.3], lambda y, t: QUARTIC(y - t).sum()),
}


def check(*args, **keywords):
    check_against_the_key(solve_network, functools.partial(draw_network, *args, **keywords))
    assert check_arithmetic(walkthrough_network(*args, **keywords))


@pytest.mark.parametrize("kind", LOSSES)
def test_a_student_solves_the_sheet_of_a_users_loss(kind):
    output, target, loss = LOSSES[kind]
    for seed in range(2):
        check(MLP([2, 2, 3], output=output, seed=seed), X, target, loss=loss)


@pytest.mark.parametrize(
    "activation",
    [lambda z: z * z.sigmoid(), lambda z: z - z.mean(), lambda z: z.leaky_relu(0.2), QUARTIC],
)
def test_a_student_solves_the_sheet_of_a_users_activation(activation):
    check(MLP([2, 3, 2], activation, seed=0), X, [0, 1])
    check(MLP([2, 3, 2], "tanh", activation, seed=0), X, [0, 1], loss=LOSSES["absolute"][2])


def test_no_two_losses_or_targets_give_the_same_sheet():
    model, targets = MLP([2, 3], output="sigmoid", seed=0), [[0, 1, 1], [1, 0, 1], [1, 0, 0.5]]
    own = [loss for _, target, loss in LOSSES.values() if np.ndim(target)]
    sheets = [
        draw_network(model, X, target, loss=loss, blank=True).digraph.source
        for loss in [losses.mse, losses.binary_cross_entropy, *own]
        for target in targets
    ]
    assert len(set(sheets)) == len(sheets) == 39


def test_the_page_writes_out_the_loss_of_the_textbooks():
    page = slides(walkthrough_network(*worked_example(), loss=LOSSES["half the squares"][2]))
    assert page[5][1:] == [
        "y = [[y1, y2]]",
        "v1 = y − target ≈ [0.741, -0.217]",
        "v2 = v1 ** 2 ≈ [0.55, 0.0471]",
        "v3 = sum(v2) ≈ 0.5967",
        "loss = v3 / 2 ≈ 0.2984",
    ]
    assert page[6][1:6] == [
        "∂loss/∂v3 = 1 / 2 ≈ 0.5",
        "∂loss/∂v2 = ∂loss/∂v3 ≈ [0.5, 0.5]",
        "∂loss/∂v1 = (∂loss/∂v2) × (2 × v1) ≈ [0.741, -0.217]",
        "∂loss/∂y = ∂loss/∂v1 ≈ [0.741, -0.217]",
        "∂loss/∂y1 = its element of ∂loss/∂y ≈ 0.7414",
    ]


def test_a_penalty_names_its_weights_and_their_other_share():
    model, x, target = worked_example()

    def loss(y, t):
        return losses.mse(y, t) + 0.1 * (model.layers[0].weight ** 2).sum()

    sheet = draw_network(model, x, target, loss=loss, blank=True).digraph.source
    assert "v2 = layers.0.weight ** 2" in sheet and "x1 + the share of its other uses" in sheet
    assert "the other share of layers.0.weight = (∂loss/∂v2) × (2 × layers.0.weight)" in sheet


def test_one_number_for_all_outputs_is_no_class():
    shown = dict(parts(draw_network(MLP([2, 3]), X, 0.25, loss=quantiles), "node"))
    assert [shown[f"target{j}"] for j in range(3)] == [["target 0.25"]] * 3


def long_loss(y, t):
    return sum((y - t).sum() * k for k in range(1000))


@pytest.mark.parametrize(
    "loss",
    [
        long_loss,
        lambda y, t: Op("f", lambda x: max(x, 0), lambda g, y, x: g)((y - t).sum()),
        lambda y, t: Op("f", abs, lambda g, y, x: g if x > 0 else -g)((y - t).sum()),
        lambda y, t: (y @ np.ones((2, 20))).sum() + Value(1),
    ],
)
def test_a_loss_that_cannot_be_written_gets_a_page_but_no_sheet(loss):
    page = walkthrough_network(*worked_example(), loss=loss)
    assert "[…]" in page.html and len(page.html) < 200_000
    with pytest.raises(ValueError, match=r"can all be written out, got .*\[…\]"):
        draw_network(*worked_example(), loss=loss, blank=True)
