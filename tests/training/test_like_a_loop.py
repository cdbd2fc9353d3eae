"""A loss that works in a loop by hand gives the same numbers in `fit`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from written_losses import (
    FOUR,
    LOSSES,
    NUMBERS,
    Q5,
    ROWS,
    STARS,
    THREE,
    TWO,
    W3,
    Written,
    X,
    pinball,
)

from tinygrad_edu import MLP, SGD, Value, diagnose, fit, where

RATE = 0.01
# With y in the shape that they were not written for, these are refused on purpose.
REFUSED = {"transposed": "write t\\[:, None\\] - t", "alike": "write t\\[:, None\\] - t"}
# And in these it is the user's own NumPy that means something else then, as it does in the loop.
AS_GIVEN = {
    "all pairs",
    "own pairs",
    "reshaped pairs",
    "cox by columns",
    "every centre",
    "filled in",
}


def network(case):
    return MLP([2, 4, case.width], output=case.output, seed=0)


def weights(model):
    return np.concatenate([p.data.ravel() for p in model.parameters()])


def by_hand(model, X, y, loss, batch_size):
    optimizer, rng = SGD(model.parameters(), RATE), np.random.default_rng(0)
    size = batch_size or len(X)
    order = rng.permutation(len(X)) if size < len(X) else np.arange(len(X))
    for batch in np.split(order, range(size, len(X), size)):
        optimizer.zero_grad()
        loss(model(X[batch]), y[batch]).backward()
        optimizer.step()
    return weights(model)


def by_fit(model, X, y, loss, batch_size, **options):
    options |= {"epochs": 1, "optimizer": "sgd", "lr": RATE, "seed": 0}
    fit(model, X, y, loss=loss, batch_size=batch_size, **options)
    return weights(model)


def shaped(y, shape):
    return y[:, None] if shape == "column" else y


def check_like_a_loop(case, batch_size, rows=ROWS, make=network):
    data = X[:rows], case.y[:rows], case.loss, batch_size
    assert_allclose(by_fit(make(case), *data), by_hand(make(case), *data), rtol=0, atol=1e-13)


@pytest.mark.parametrize("shape", ["flat", "column"])
@pytest.mark.parametrize("name", LOSSES)
def test_fit_trains_the_weights_of_a_loop_by_hand(name, shape):
    case = LOSSES[name]
    y = shaped(case.y, shape)
    meant = y if case.shape == "either" or name in AS_GIVEN else shaped(case.y, case.shape)
    for batch_size in {1, 2, case.width, 32, None}:
        if name in REFUSED and shape != case.shape:
            with pytest.raises(ValueError, match=f"(?i){REFUSED[name]}"):
                by_fit(network(case), X, y, case.loss, batch_size)
        else:
            expected = by_hand(network(case), X, meant, case.loss, batch_size)
            found = by_fit(network(case), X, y, case.loss, batch_size)
            assert_allclose(found, expected, rtol=0, atol=1e-13, err_msg=f"batch {batch_size}")
            if shape == case.shape and batch_size != 1:  # as one row has no pairs to learn from
                assert (found != weights(network(case))).any()


@pytest.mark.parametrize("rows", [1, 2, 4, 30])
@pytest.mark.parametrize("name", LOSSES)
def test_validation_gives_the_targets_the_shape_that_they_have_in_training(name, rows):
    case, shapes = LOSSES[name], []

    def noting(p, t):
        result = case.loss(p, t)
        shapes.append(t.shape)
        return result

    y = shaped(case.y, case.shape)
    other = case.y if case.shape == "column" else case.y[:, None]
    by_fit(network(case), X, y, noting, 32, validation=(X[:rows], other[:rows]))
    assert shapes[-2:] == [(rows, *y.shape[1:]), (32, *y.shape[1:])]


def test_quantiles_of_stars_find_each_median():
    x, stars = np.repeat([-1.0, 0, 1], 20), np.repeat([1, 3, 5], 20)
    model = MLP([1, 5], seed=0)
    fit(model, x, stars, loss=lambda p, t: pinball(t[:, None] - p, Q5), epochs=400, seed=0)
    assert_allclose(model.predict([-1, 0, 1])[:, 2], [1, 3, 5], atol=0.1)


@pytest.mark.parametrize(
    "case",
    [
        Written(1, "identity", NUMBERS, "flat", lambda p, t: (p[0, 0] - t.item()) ** 2),
        Written(1, "identity", NUMBERS, "flat", lambda p, t: (p - t.ravel()) ** 2),
        Written(1, "sigmoid", TWO, "flat", lambda p, t: -(p if t == 1 else 1 - p).log()),
        Written(3, "softmax", THREE, "flat", lambda p, t: -p[0, t[0]].log()),
        Written(3, "softmax", THREE, "flat", lambda p, t: -p.ravel()[t].log()),
    ],
)
def test_a_loss_may_be_written_for_one_row(case):
    check_like_a_loop(case, batch_size=1)


@pytest.mark.parametrize(("rows", "batch_size"), [(4, None), (8, 4), (64, 32), (64, None)])
def test_a_loss_may_know_the_length_of_its_batch(rows, batch_size):
    everyone = np.arange(batch_size or rows)
    case = Written(4, "softmax", FOUR, "flat", lambda p, t: -p[everyone, t].log().mean())
    check_like_a_loop(case, batch_size, rows)


@pytest.mark.parametrize(("rows", "batch_size"), [(4, None), (8, 4)])
def test_a_number_for_each_class_is_not_taken_for_one_for_each_row(rows, batch_size):
    def spread(p, t):
        mean = (p * np.arange(4)).sum(1, keepdims=True)
        return (p * (np.arange(4) - mean) ** 2).mean() + abs(mean[:, 0] - t).mean()

    check_like_a_loop(Written(4, "softmax", FOUR, "flat", spread), batch_size, rows)


def with_zero_weights(case):
    model = network(case)
    model.layers[-1].weight.data[:] = 0
    return model


@pytest.mark.parametrize("name", sorted(LOSSES.keys() - {"supervised contrast"}))
def test_no_guard_minds_a_model_whose_outputs_are_all_equal(name):
    case = LOSSES[name]  # but for the one that divides by the outputs' length, which is 0 here
    case = case._replace(y=shaped(case.y, case.shape))
    check_like_a_loop(case, 32, make=with_zero_weights)


def pairs(p):
    return (p.T - p).softplus()


@pytest.mark.parametrize("batch_size", [1, 2, 32, None])
@pytest.mark.parametrize(
    "loss",
    [
        lambda p, t: (pairs(p) * np.ones(len(t)) * (t[:, None] > t)).mean(),
        lambda p, t: (pairs(p) * (t[:, None] > t) * np.isfinite(t)).mean(),
        lambda p, t: where(t < 99, pairs(p) * (t[:, None] > t), 0).mean(),
        lambda p, t: (pairs(p) * np.zeros_like(t)).mean() + abs(p[:, 0] - t).mean(),
        lambda p, t: (pairs(p) @ np.ones(len(t)) * t.T).mean(),
        lambda p, t: abs(p.T - t.T).mean(),
    ],
)
def test_right_losses_that_look_like_a_flat_transpose(loss, batch_size):
    check_like_a_loop(Written(1, "identity", NUMBERS, "flat", loss), batch_size)


@pytest.mark.parametrize("batch_size", [1, 2, 32, None])
@pytest.mark.parametrize(
    "loss",
    [
        lambda p, t: where(t > t.T, pairs(p), 0).mean(),
        lambda p, t: abs(p - p.T - (t - t.T)).mean(),
        lambda p, t: (pairs(p) * (t != t.T)).mean() + abs(p.ravel() - t.ravel()).mean(),
    ],
)
def test_the_transpose_of_a_flat_y_is_refused_and_a_column_mends_it(loss, batch_size):
    case = Written(1, "identity", NUMBERS[:, None], "column", loss)
    with pytest.raises(ValueError, match="pass y as a column"):
        by_fit(network(case), X, NUMBERS, loss, batch_size)
    check_like_a_loop(case, batch_size)


@pytest.mark.parametrize("batch_size", [2, 32, None])
@pytest.mark.parametrize(
    "loss",
    [
        lambda p, t: ((p[:, :1] - t) ** 2 / p[:, 1].exp()).mean(),
        lambda p, t: abs(p[:, :1] - Value(t).ravel()).mean(),
        lambda p, t: abs(p[:, 0] - t.reshape(-1, 1)).mean(),
    ],
)
def test_pairs_that_no_shape_of_y_avoids_are_refused(loss, batch_size):
    with pytest.raises(ValueError, match="pair each row with every other"):
        fit(MLP([2, 2]), X, NUMBERS, loss=loss, batch_size=batch_size)


def test_validation_is_refused_where_only_its_longer_batch_would_make_pairs():
    options = {"loss": lambda p, t: abs(p - t.ravel()).mean(), "batch_size": 1}
    with pytest.raises(ValueError, match="pair each row with every other"):
        fit(MLP([2, 1]), X, NUMBERS, validation=(X, NUMBERS), **options)


@pytest.mark.parametrize("batch_size", [1, 3, 32, None])
@pytest.mark.parametrize("y", [THREE, THREE[:, None], pd.DataFrame(THREE)])
@pytest.mark.parametrize(
    ("output", "loss"),
    [
        ("softmax", lambda p, t: -(t * p.log() * W3).mean()),
        ("softmax", lambda p, t: -(Value(t) * p.log()).mean()),
        ("identity", lambda z, t: -(W3 * z.log_softmax() * t).mean()),
        ("sigmoid", lambda p, t: (W3 * (p - t) ** 2).mean()),
        ("softmax", lambda p, t: -(t * p.log()).mean() + (Value(np.eye(32, 3)) ** 2).sum()),
        ("softmax", lambda p, t: -((0.9 * t + 0.03) * p.log() * W3[None, :]).mean()),
        (
            "softmax",
            lambda p, t: -((Value(t) * 0.9 + 0.03) * (p + np.full(p.shape, 1e-9)).log()).sum(),
        ),
        ("softmax", lambda p, t: -where(p > 0.3, t * p.log(), 0)[:, 1:].mean()),
        ("identity", lambda z, t: -(t * (z - z.logsumexp(1)[:, None])).mean()),
        ("identity", lambda z, t: -(t * (z.exp() / z.exp().sum(1)[:, None]).log()).mean()),
    ],
)
def test_weights_penalties_and_masks_do_not_hide_stretched_classes(output, loss, y, batch_size):
    with pytest.raises(ValueError, match="one-hot rows"):
        fit(MLP([2, 3], output=output), X, y, loss=loss, batch_size=batch_size)


@pytest.mark.parametrize("batch_size", [1, 5, 32, None])
@pytest.mark.parametrize("output", ["identity", "softmax"])
def test_a_loss_only_ever_gets_real_targets(output, batch_size):
    seen = set()

    def noting(p, t):
        seen.update(t.ravel().tolist())
        return (p * abs(np.arange(1, 6) - t[:, None])).mean()

    model, held_out = MLP([2, 5], output=output), (X[:9], STARS[:9])
    history = fit(
        model, X, STARS, loss=noting, batch_size=batch_size, epochs=2, validation=held_out
    )
    diagnose(model, X, STARS, history, loss=noting)
    assert seen == {1, 2, 3, 4, 5}


def standing_still(loss, batch_size, held_out, width=1, y=NUMBERS):
    """An epoch at a rate that moves nothing, so that both losses are of the same model."""
    model = MLP([2, 4, width], seed=0)
    options = {"epochs": 1, "lr": 1e-300, "seed": 0, "validation": held_out}
    return model, fit(model, X, y, loss=loss, batch_size=batch_size, **options)


@pytest.mark.parametrize("batch_size", [1, 7, 35, None])
@pytest.mark.parametrize("copies", [1, 3])
@pytest.mark.parametrize(
    "loss",
    [
        lambda p, t: ((p - t) ** 2).sum() / 2,
        lambda p, t: sum(abs(p - t)),
        lambda p, t: (p[:, 0] - t) @ (p[:, 0] - t),
    ],
)
def test_a_sum_has_one_scale_in_training_and_in_validation(loss, copies, batch_size):
    _, history = standing_still(
        loss, batch_size, (np.tile(X, (copies, 1)), np.tile(NUMBERS, copies))
    )
    assert_allclose(history.val_loss, history.loss)
    assert history.loss == standing_still(loss, batch_size, None)[1].loss


@pytest.mark.parametrize(
    "loss", [lambda p, t: np.linalg.norm(p - t), lambda p, t: (pairs(p) * (t[:, None] > t)).sum()]
)
def test_so_has_a_length_and_a_sum_over_all_pairs(loss):
    _, history = standing_still(loss, None, (np.tile(X, (3, 1)), np.tile(NUMBERS, 3)))
    assert_allclose(history.val_loss, history.loss)


@pytest.mark.parametrize(
    "name", ["root", "row by row", "dot product", "margin", "list", "cox", "supervised contrast"]
)
def test_a_mean_is_that_of_all_validation_rows(name):
    case = LOSSES[name]
    model, history = standing_still(case.loss, 8, (X[:50], case.y[:50]), case.width, case.y)
    assert_allclose(history.val_loss, case.loss(model(X[:50]), case.y[:50]).item())


@pytest.mark.parametrize(
    "loss",
    [
        lambda p, t: (((p - t) ** 2).sum() + 50) / len(t),
        lambda p, t: abs(p - t)[np.argsort(abs(p.data - t).ravel())[-5:]].mean(),
        lambda p, t: (p - t).var(ddof=1),
    ],
)
def test_so_is_one_that_changes_with_the_number_of_rows_in_some_other_way(loss):
    model, history = standing_still(loss, 8, (X, NUMBERS))
    assert_allclose(history.val_loss, loss(model(X), NUMBERS[:, None]).item())


def test_diagnose_does_not_blame_the_data_for_a_sum():
    def loss(p, t):
        return ((p - t) ** 2).sum()

    model = MLP([2, 4, 1], seed=0)
    history = fit(
        model, X, NUMBERS, loss=loss, batch_size=2, epochs=9, seed=0, validation=(X, NUMBERS)
    )
    assert diagnose(model, X, NUMBERS, history, loss=loss).findings == []


@pytest.mark.parametrize(("width", "lr", "epochs"), [(32, 0.03, 60), (8, 0.01, 20), (8, 1e-4, 20)])
def test_diagnose_finds_the_same_for_a_sum_as_for_a_mean(width, lr, epochs):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(620, 3))
    y = rows[:, 0] * rows[:, 1] + rng.normal(size=620)

    def faults(loss):
        model, data = MLP([3, width, width, 1], seed=0), (rows[:320], y[:320])
        options = {"lr": lr, "epochs": epochs, "seed": 0, "validation": (rows[320:], y[320:])}
        report = diagnose(model, *data, fit(model, *data, loss=loss, **options), loss=loss)
        return [finding.fault for finding in report.findings]

    assert faults(lambda p, t: ((p - t) ** 2).sum()) == faults(lambda p, t: ((p - t) ** 2).mean())
