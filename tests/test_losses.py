"""The catalogue compares each loss with PyTorch. These are their edges and their guards."""

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose

from tinygrad_edu import MLP, Neuron, Sequential, Value, datasets, fit, no_grad, stack
from tinygrad_edu.losses import binary_cross_entropy as bce
from tinygrad_edu.losses import binary_cross_entropy_with_logits as bce_logits
from tinygrad_edu.losses import cross_entropy, mse
from tinygrad_edu.nn.layers import linear


@pytest.mark.parametrize("loss", [mse, bce, bce_logits])
@pytest.mark.parametrize("hold", [list, np.array, pd.Series, pd.DataFrame, Value])
def test_a_column_and_a_flat_array_are_the_same(loss, hold):
    flat, target = [0.2, 0.7, 0.9], [False, True, True]
    expected = loss(Value(flat), np.array(target, float)).item()
    for prediction in Value(flat), Value(flat).reshape(3, 1), [Value(p) for p in flat]:
        assert loss(prediction, hold(target)).item() == expected


def test_a_column_is_not_compared_with_all_pairs():
    assert mse(Value([[1], [2], [3]]), [1, 2, 3]).item() == 0


def test_class_numbers_as_users_hold_them():
    scores = Value([[1, 2, 3], [3, 1, 1]])
    targets = [2, 0], [2.0, 0.0], [[2], [0]], pd.Series([2, 0]), np.array([2, 0], np.uint8)
    assert len({cross_entropy(scores, target).item() for target in targets}) == 1


@pytest.mark.parametrize("p", [[0.0, 0.0, 1.0, 1.0], [0.1, 0.3, 0.6, 1e-10]])
def test_binary_cross_entropy_equals_pytorch_also_when_sure(p):
    target = [0.0, 1.0, 0.0, 1.0]
    ours, theirs = Value(p), torch.tensor(p, dtype=torch.float64, requires_grad=True)
    expected = torch.nn.functional.binary_cross_entropy(theirs, torch.tensor(target).double())
    expected.backward()
    loss = bce(ours, target)
    loss.backward()
    assert loss.item() == pytest.approx(expected.item(), rel=1e-14)
    assert_allclose(ours.grad, theirs.grad, rtol=1e-8)  # PyTorch rounds its 1e-12 to float32


@pytest.mark.parametrize(
    ("loss", "prediction", "target", "message"),
    [
        (mse, np.ones((3, 2)), np.ones(2), r"shape \(3, 2\).*shape \(2,\)"),
        (mse, np.ones((1, 3)), np.ones((3, 1)), r"shape \(1, 3\).*shape \(3, 1\)"),
        (mse, [], [], "at least one"),
        (bce, [1.2], [1], "probabilities from 0 to 1, got 1.2"),
        (bce, [0.5, np.nan], [1, 1], "probabilities from 0 to 1, got nan"),
        (bce, [0.5], [-1], "targets from 0 to 1, got -1"),
        (bce_logits, [0.5], [2], "targets from 0 to 1, got 2"),
        (cross_entropy, np.ones((2, 3)), [0, -1], "0 to 2, got -1"),
        (cross_entropy, np.ones((2, 3)), [3, 0], "0 to 2, got 3"),
        (cross_entropy, np.ones((2, 3)), [0.5, 0], "0 to 2, got 0.5"),
        (cross_entropy, np.ones((2, 3)), np.eye(2, 3), "argmax"),
        (cross_entropy, np.ones((2, 1)), [0, 0], "2 or more classes"),
    ],
)
def test_slips(loss, prediction, target, message):
    with pytest.raises(ValueError, match=message):
        loss(Value(prediction), target)


def test_a_sigmoid_is_not_applied_twice():
    with pytest.raises(ValueError, match=r"sigmoid.*twice"):
        bce_logits(Value([[1, 2]]).sigmoid().squeeze(), [0, 1])


@pytest.mark.parametrize(
    "softmax",
    [
        lambda z: z.softmax(),
        lambda z: z.softmax(axis=1),
        lambda z: z.T.softmax(axis=0).T,
        lambda z: z[None].softmax().reshape(-1, 3)[[0, 1]],
        lambda z: [row.softmax() for row in z],
    ],
)
def test_a_softmax_into_cross_entropy_gives_the_loss_and_gradient_of_its_logits(softmax):
    scores = [[1.0, 2, 3], [1000, -1000, 0]]
    z, tensor = Value(scores), torch.tensor(scores).double().requires_grad_()
    ours = cross_entropy(softmax(z), [0, 1])
    theirs = torch.nn.functional.cross_entropy(tensor, torch.tensor([0, 1]))
    ours.backward()
    theirs.backward()
    assert_allclose([ours.item(), *z.grad.flat], [theirs.item(), *tensor.grad.ravel()])
    with no_grad():
        p = softmax(z)
    evaluated = cross_entropy(p, [0, 1])
    assert evaluated.item() == ours.item() and not evaluated.requires_grad


@pytest.mark.parametrize("spoil", [lambda z: z.softmax(axis=0), lambda z: z.softmax()[:, :2]])
def test_a_softmax_whose_rows_are_not_whole_is_refused(spoil):
    with pytest.raises(ValueError, match="mixes rows or lacks classes"):
        cross_entropy(spoil(Value([[1, 2, 3], [3, 1, 1]])), [0, 1])


@pytest.mark.parametrize(
    ("score", "dtype"), [(40, np.float64), (600, np.float64), (80, np.float32)]
)
def test_limits_apply_only_at_exactly_0_and_1(score, dtype):
    z = Value(np.array([[score, 0], [0, 1]], dtype))
    loss = bce(z.softmax()[:, 1], [1, 1])
    loss.backward()
    assert_allclose(z.grad[0], [0.5, -0.5], rtol=1e-6)
    assert loss.item() == pytest.approx((score + np.log1p(np.exp(-1))) / 2)


def test_a_long_chain_of_sigmoids_can_be_indexed():
    p = Value([1.0, 2.0])
    for _ in range(5000):
        p = p.sigmoid()
    assert bce(p[0], 1).item() == pytest.approx(-np.log(p.data[0]))


def test_a_saturated_sigmoid_gives_the_loss_and_gradient_of_its_logits():
    X, y = datasets.urgent_orders()
    neuron = Neuron(2, seed=1)
    loss = bce(neuron(X), y)
    loss.backward()
    assert_allclose([loss.item(), *neuron.weight.grad], [107.458, 26.741, 83.638], atol=5e-4)
    with no_grad():
        assert bce(neuron(X), y).item() == loss.item()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "move",
    [
        lambda p: p,
        lambda p: p.reshape(2, 1).T[0],
        lambda p: [p[0], p[1]],
        lambda p: np.concatenate([p[:1], p[1:]]),
    ],
)
def test_a_sigmoid_into_cross_entropy_is_right_for_every_score(move, dtype):
    for score in -1000, -40, -28, -17.5, -9, 3, 7.9, 12, 17.5, 30, 40, 1000:
        z, tensor = Value(np.array([score, 1], dtype)), torch.tensor([score, 1.0]).double()
        target = [float(score < 0), 1.0]
        theirs = torch.nn.BCEWithLogitsLoss()(
            tensor.requires_grad_(), torch.tensor(target).double()
        )
        ours = bce(move(z.sigmoid()), target)
        with no_grad():
            assert bce(move(z.sigmoid()), target).item() == pytest.approx(ours.item())
        ours.backward()
        theirs.backward()
        half_the_digits = np.finfo(dtype).eps ** 0.5
        assert_allclose([ours.item(), *z.grad], [theirs.item(), *tensor.grad], half_the_digits)


def test_an_unsaturated_sigmoid_keeps_its_step():
    p = Value([-5, 5]).sigmoid()
    assert bce(p, [0, 1]).inputs[0] is p


@pytest.mark.parametrize("in_place", [False, True])
def test_probabilities_that_were_edited_count_as_they_are(in_place):
    p = Value([40.0, 0.0]).sigmoid()
    if in_place:
        p.data[0] = 0.99
    else:
        p.data = p.data.clip(0.01, 0.99)
    for given in p, p.reshape(2):
        assert bce(given, [0, 1]).item() == pytest.approx(-np.log([0.01, 0.5]).mean())


def test_a_tiny_loss_of_logits_keeps_its_digits():
    assert_allclose(bce_logits([40, -40], [1, 0]).item(), np.exp(-40))


@pytest.mark.parametrize(("dtype", "tiny"), [(np.float32, 1e-9), (np.float64, 1e-20)])
@pytest.mark.parametrize("beside", [0, 1])
def test_a_tiny_loss_of_probabilities_keeps_its_digits(dtype, tiny, beside):
    p, target = Value(np.array([tiny, beside], dtype)), Value(np.array([0, beside], dtype))
    assert_allclose(bce(p, target).item(), tiny / 2, rtol=1e-6)


def number_by_number(row):
    """Softmax as one writes it in micrograd."""
    counts = [score.exp() for score in row]
    total = sum(counts)
    return [count / total for count in counts]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("rows", [0, slice(1), slice(None)])
@pytest.mark.parametrize(
    "probabilities",
    [
        lambda z: z.softmax().clip(1e-7, 1),
        lambda z: z.softmax() + 1e-9,
        lambda z: z.softmax().data,
        lambda z: z.softmax().detach(),
        lambda z: z.exp() / z.exp().sum(-1, keepdims=True),
        lambda z: (z.softmax() + z.softmax()) / 2,
        lambda z: z[..., :1].sigmoid() * z.softmax() + (1 - z[..., :1].sigmoid()) * z.softmax(),
        lambda z: z.softmax() @ np.eye(3),
        lambda z: z.softmax() @ Value(np.eye(3)),
        lambda z: stack([z.softmax(), z.softmax()], -1).mean(-1),
        lambda z: (0.5 * stack([z.softmax(), z.softmax()])).sum(0),
        lambda z: z.log_softmax().exp(),
        lambda z: (z - z.exp().sum(-1, keepdims=True).log()).exp(),
        lambda z: stack([e / e.sum() for e in z.exp().reshape(-1, 3)]).reshape(z.shape),
        lambda z: z.exp() * z.exp().sum(-1, keepdims=True) ** -1,
        lambda z: z.exp() / (z.exp() @ np.ones((3, 1))),
        lambda z: stack([number_by_number(row) for row in z.reshape(-1, 3)]).reshape(z.shape),
        lambda z: np.minimum(z.softmax(), 0.999),
        lambda z: (z - z.logsumexp(-1, keepdims=True)).exp(),
    ],
)
def test_probabilities_are_not_taken_for_logits_and_the_remedy_is_right(probabilities, rows, dtype):
    z, classes = Value(np.array([[4, 0, 1], [-1, 3, 0]], dtype)[rows]), np.array([0, 1])[rows]
    with pytest.raises(ValueError, match=r"rows of probabilities.*np\.log\(p\)"):
        cross_entropy(probabilities(z), classes)
    mended = cross_entropy(np.log(probabilities(z)), classes)
    assert_allclose(mended.item(), cross_entropy(z, classes).item(), rtol=1e-5)


@pytest.mark.parametrize(
    "logits",
    [
        lambda: np.eye(2),
        lambda: Value([[0.25, 0.75], [0.5, 0.25]]),
        lambda: Value([[0.25, 0.7501]] * 2)[:1],
        lambda: Value([[3.0, -3.0], [-2.0, 2.0]]).sigmoid(),
        lambda: Value([[3.0, -3.0], [-2.0, 2.0]]).sigmoid().reshape(2, 2) * np.ones(2),
        lambda: Value([[0.25, 0.75], [0.5, 0.5]])[[1, 0]],
        lambda: np.eye(2) @ Value(np.zeros((2, 2))) + Value([0.5, 0.5]),
        lambda: linear(Value(np.eye(2)), np.full((2, 2), 0.5), np.zeros(2)),
    ],
)
def test_logits_that_only_look_like_probabilities_are_taken(logits):
    z = logits()
    scores = torch.tensor(z.data if isinstance(z, Value) else z)
    classes = [0, 1][: len(z)]
    expected = torch.nn.functional.cross_entropy(scores, torch.tensor(classes))
    assert_allclose(cross_entropy(z, classes).item(), expected.item())


@pytest.mark.parametrize(("rows", "classes", "least"), [(2, 10, 1e-3), (1, 30, 1e-7), (2, 3, 0)])
def test_sure_probabilities_are_not_taken_for_logits_either(rows, classes, least):
    p = Value(30 * np.eye(classes)[:rows]).softmax().clip(least, 1) + 1e-9
    with pytest.raises(ValueError, match="rows of probabilities"):
        cross_entropy(p, [0, 1][:rows])


def test_a_sigmoid_beside_its_rest_is_probabilities_too():
    p = Value([[1.0], [-2.0]]).sigmoid()
    for rows in np.concatenate([1 - p, p], 1), stack([1 - p[:, 0], p[:, 0]], 1):
        with pytest.raises(ValueError, match="rows of probabilities"):
            cross_entropy(rows, [0, 1])


def pooled(z):
    """A softmax and a sum come first, as in attention, but neither makes the scores."""
    steps = stack([z, 2 * z], 1)
    return (steps.sum(-1, keepdims=True).softmax(axis=1) * steps).sum(1)


@pytest.mark.parametrize("before", [lambda z: z, pooled])
@pytest.mark.parametrize(
    "squash",
    [
        lambda z: 1 / (1 + (-z).exp()),
        lambda z: z.exp() / (1 + z.exp()),
        lambda z: 1 / (1 + (0 - z).exp()),
        lambda z: stack([1 / (1 + (-z[:, i]).exp()) for i in range(2)], 1),
        lambda z: (1 + (z * -1).exp()) ** -1,
        lambda z: (z.tanh() + 1) / 2,
        lambda z: 0.999 * z.sigmoid() + 0.0005,
        lambda z: (-(-z).softplus()).exp(),
    ],
)
def test_scores_that_training_leads_to_add_up_to_1_go_on_training(squash, before):
    X, y = datasets.gate("or")
    model = Sequential(MLP([2, 2], seed=0), before, squash)
    fit(model, X, y, loss=cross_entropy, lr=1, epochs=400, validation=(X, y))
    scores = model(X).data
    assert_allclose(scores.sum(1), 1, atol=2e-3)  # which is what the guard looks for
    expected = torch.nn.functional.cross_entropy(torch.tensor(scores), torch.tensor(y)).item()
    assert_allclose(cross_entropy(model(X), y).item(), expected)
    with no_grad():
        assert_allclose(cross_entropy(model(X), y).item(), expected)
