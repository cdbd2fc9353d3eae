"""What `fit` learns from the graph of a loss, and what it hands to that loss."""

import copy
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tinygrad_edu import (
    MLP,
    Dropout,
    Layer,
    Neuron,
    Op,
    Sequential,
    Value,
    datasets,
    fit,
    losses,
    maximum,
    where,
)
from tinygrad_edu.losses import binary_cross_entropy as bce
from tinygrad_edu.losses import binary_cross_entropy_with_logits as bce_logits
from tinygrad_edu.losses import cross_entropy

X, Y = datasets.moons(50)
THREE = np.digitize(X[:, 0], [0, 1])


def trained(width, output, y, loss=None, **options):
    model = MLP([2, 5, width], output=output, seed=0)
    return model, fit(model, X, y, loss=loss, **{"epochs": 4, "seed": 0, **options})


def picked(p, t):
    return p[np.arange(len(t)), t]


@pytest.mark.parametrize("batch_size", [1, 3, 32, None])
@pytest.mark.parametrize("names", [[0, 1, 2], [1, 2, 3], [-1, 0, 1], ["a", "b", "c"]])
@pytest.mark.parametrize(
    ("width", "output", "loss"),
    [
        (1, "identity", lambda z, t: bce_logits(z, t) + 0 * (z**2).mean()),
        (1, "identity", lambda z, t: bce(z[:, 0].sigmoid(), t)),
        (1, "sigmoid", lambda p, t: 1 * bce(p, t)),
        (3, "identity", lambda z, t: cross_entropy(z, t) + 0 * (z**2).mean()),
        (3, "identity", lambda z, t: cross_entropy(z, t) + 0 * losses.mse(z, 0 * z.data)),
        (3, "softmax", cross_entropy),
    ],
)
def test_a_wrapped_loss_makes_the_same_classifier(width, output, loss, names, batch_size):
    y = np.array(names)[THREE if width == 3 else 2 * Y if names[0] else Y]
    usual, expected = trained(
        width, "softmax" if width == 3 else "sigmoid", y, None, batch_size=batch_size
    )
    model, history = trained(width, output, y, loss, batch_size=batch_size)
    assert_allclose(history.loss, expected.loss)
    assert history.accuracy == expected.accuracy != []
    assert_array_equal(model.predict(X), usual.predict(X), strict=True)
    assert_allclose(model.predict_proba(X), usual.predict_proba(X))


@pytest.mark.parametrize(
    "y", [THREE, 1.0 * THREE[:, None], THREE + 1, np.array(list("abc"))[THREE]]
)
@pytest.mark.parametrize(
    ("output", "log_p"), [("softmax", lambda p: p.log()), ("identity", lambda z: z.log_softmax())]
)
def test_class_numbers_come_as_flat_integers(y, output, log_p):
    w = np.ones(3)
    model, history = trained(3, output, y, lambda p, t: -(w[t] * picked(log_p(p), t)).mean())
    usual, expected = trained(3, "softmax", y)
    assert_allclose(history.loss, expected.loss)
    assert_array_equal(model.predict(X), usual.predict(X))


@pytest.mark.parametrize(("width", "loss"), [(1, bce_logits), (2, cross_entropy)])
def test_a_second_fit_goes_on_with_the_same_kind_of_loss(width, loss):
    words = np.array(["no", "yes"])[Y]
    (implied, _), (stated, _) = (trained(width, "identity", words, loss) for _ in range(2))
    assert fit(implied, X, words, epochs=2, seed=0) == fit(
        stated, X, words, epochs=2, seed=0, loss=loss
    )
    assert set(implied.predict(X)) <= {"no", "yes"}
    fit(implied, X, X[:, :width], epochs=1, loss=losses.mse)
    assert_allclose(implied.predict(X), implied(X).data.squeeze())


@pytest.mark.parametrize(
    ("y", "loss"),
    [
        (5 * X[:, :1] ** 2, lambda z, t: ((10 * z.sigmoid() - t) ** 2).mean()),
        (Y[:, None], lambda z, t: abs(z - t).mean() + 0.01 * z.sigmoid().mean()),
        (5 * X, lambda z, t: -(Value(t).softmax() * z.log_softmax()).mean()),
        (5 * X[:, :1] ** 2, lambda z, t: losses.mse(10 * z.sigmoid(), t)),
        (np.eye(2)[Y], lambda z, t: losses.mse(z, t) + z.softmax().var()),
        (np.eye(2)[Y], lambda z, t: bce_logits(z[:, 0], t[:, 0]) + losses.mse(z[:, 1], t[:, 1])),
        (Y[:, None], lambda z, t: -(t * z.log_softmax(axis=0)).sum()),
        (Y[:, None], lambda z, t: losses.mse(z[:, 0].softmax(), t)),
        (np.eye(2)[Y], lambda z, t: losses.mse(z.softmax(axis=0), t)),
    ],
)
def test_outputs_that_are_not_just_logits_stay_numbers(y, loss):
    model, history = trained(y.shape[1], "identity", y, loss)
    assert history.accuracy == []
    assert_array_equal(model.predict(X), model(X).data.squeeze())


def test_targets_that_a_loss_converts_itself_stay_as_they_are():
    signs = np.where(np.arange(50) < 45, 1, -1)  # the first rows alone would not show it
    _, history = trained(1, "sigmoid", signs, lambda p, t: bce(p, (t + 1) / 2))
    assert_allclose(history.loss, trained(1, "sigmoid", signs)[1].loss)


@pytest.mark.parametrize("y", [X[:, 1], X[:, 1:]])
def test_a_loss_may_close_over_one_weight_per_row(y):
    w, seen = np.arange(50) % 2, []

    def weighted(p, t):
        seen.append(t.ravel().tolist())
        return (w * (p[:, 0] - t) ** 2).sum() / w.sum()

    _, history = trained(1, "identity", y, weighted, batch_size=None)
    expected = fit(MLP([2, 5, 1], seed=0), X[1::2], y[1::2], epochs=4, batch_size=None)
    assert_allclose(history.loss, expected.loss)
    assert all(targets == y.ravel().tolist() for targets in seen)


@pytest.mark.parametrize(
    "errors",
    [lambda p, t: p - t, lambda p, t: p[:, 0] - t, lambda p, t: np.where(p > t, 1, 9) * (p - t)],
)
@pytest.mark.parametrize("shape", [(-1,), (-1, 1)])
def test_finding_the_shape_of_the_targets_never_builds_all_pairs(errors, shape):
    x = np.linspace(-1, 1, 20_000)
    options = {"loss": lambda p, t: (errors(p, t) ** 2).mean(), "batch_size": None, "epochs": 1}
    fit(MLP([1, 1]), x[:9], x[:9])  # so that its imports do not count
    tracemalloc.start()
    fit(MLP([1, 1]), x, x.reshape(shape), **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100 * x.nbytes


def test_one_hot_rows_are_their_classes():
    assert trained(3, "softmax", np.eye(3)[THREE])[1] == trained(3, "softmax", THREE)[1]


@pytest.mark.parametrize("output", ["sigmoid", "softmax"])
def test_dropout_behind_the_probabilities_is_refused(output):
    model = Sequential(MLP([2, 2], output=output), Dropout(0.5))
    with pytest.raises(ValueError, match=f"ends in {output} for every batch"):
        fit(model, X, np.eye(2)[Y])


@pytest.mark.parametrize(
    ("y", "output", "loss"),
    [
        (2 * Y - 1, "sigmoid", lambda p, t: losses.mse(2 * p - 1, t)),
        (1 + 2 * THREE, "sigmoid", lambda p, t: losses.mse(1 + 4 * p, t)),
        (1.0 * Y, "sigmoid", lambda p, t: bce(p, np.full_like(t, 0.9) * t)),
        (THREE, "identity", lambda p, t: (np.full_like(t, 0.5) * (p - t) ** 2).mean()),
        (X[:, 0], "identity", lambda p, t: abs(p - t.T).mean()),
        (X[:, 0], "identity", lambda p, t: abs(p - t.ravel()[None, :]).mean()),
        (X[:, 0], "identity", lambda p, t: (p[np.argsort(t.ravel())] - np.sort(t, 0)).var()),
    ],
)
def test_numbers_reach_a_loss_as_floats_and_as_a_column_if_it_needs_one(y, output, loss):
    expected = loss(MLP([2, 5, 1], output=output, seed=0)(X), 1.0 * y[:, None]).item()
    assert trained(1, output, y, loss, batch_size=None)[1].loss[0] == pytest.approx(expected)


@pytest.mark.parametrize("pick", [lambda p: p[:, 0], lambda p: p[:, :1]])
@pytest.mark.parametrize("y", [X[:, 0], X[:, :1]])
def test_one_target_for_several_outputs_is_never_compared_with_all_rows(pick, y):
    expected = losses.mse(MLP([2, 5, 2], seed=0)(X)[:, 0], y).item()
    _, history = trained(
        2, "identity", y, lambda p, t: ((pick(p) - t) ** 2).mean(), batch_size=None
    )
    assert history.loss[0] == pytest.approx(expected)


def test_a_batch_of_one_row_gets_class_numbers_too():
    _, history = trained(
        3, "softmax", THREE + 1, lambda p, t: -picked(p, t).log().mean(), batch_size=1
    )
    assert_allclose(history.loss, trained(3, "softmax", THREE, batch_size=1)[1].loss)


@pytest.mark.parametrize("last", [Layer(5, 1, "identity", seed=0), Neuron(5, "identity", seed=0)])
@pytest.mark.parametrize(
    ("width", "loss", "y"),
    [
        (3, cross_entropy, 2 * X[:, 0]),
        (3, cross_entropy, np.round(9 * X[:, 0])),
        (3, cross_entropy, THREE),
        (3, cross_entropy, Y),
        (3, cross_entropy, THREE / 2),
        (1, bce_logits, 2 * X[:, 0]),
        (1, bce_logits, np.round(9 * X[:, 0]).astype(int)),
    ],
)
def test_a_new_last_layer_may_learn_numbers(width, loss, y, last):
    model, _ = trained(width, "identity", Y, loss)
    model.layers[-1] = copy.deepcopy(last)
    expected = losses.mse(model(X), y).item()
    assert fit(model, X, y, epochs=2, batch_size=None).loss[0] == pytest.approx(expected)
    assert model.classes is None
    assert_array_equal(model.predict(X), model(X).data.ravel())


@pytest.mark.parametrize(
    "loss", [lambda p, t: (p - t) ** 2, lambda p, t: ((p.data - t) ** 2).mean()]
)
def test_a_loss_that_is_not_one_number_with_a_graph_is_told_so(loss):
    with pytest.raises(ValueError, match="one number with a graph"):
        trained(1, "identity", X[:, 0], loss)


@pytest.mark.parametrize(
    "loss",
    [
        lambda p, t: -(p[t].log().sum() + (1 - p[~t]).log().sum()) / len(t),
        lambda p, t: np.ones(2)[t].mean() * bce(p, t),
    ],
)
def test_booleans_serve_as_a_mask_or_as_class_numbers(loss):
    assert_allclose(trained(1, "sigmoid", Y == 1, loss)[1].loss, trained(1, "sigmoid", Y)[1].loss)


def test_a_softmax_of_one_output_is_no_classifier():
    with pytest.raises(ValueError, match='two classes use one output with "sigmoid"'):
        fit(Sequential(MLP([2, 1]), Value.softmax), X, Y[:, None], loss=bce)


@pytest.mark.parametrize("batch_size", [1, 3, 32, None])
@pytest.mark.parametrize("y", [THREE, THREE[:, None], THREE + 1.0, np.array(list("abc"))[THREE]])
@pytest.mark.parametrize(
    ("output", "loss"),
    [
        ("softmax", lambda p, t: -(t * p.log()).sum(axis=1).mean()),
        ("softmax", lambda p, t: -(np.array([1, 2, 3]) * (0.9 * t + 0.03) * p.log()).mean()),
        ("softmax", lambda p, t: -(t.reshape(-1, 1) * p.log()).mean()),
        ("sigmoid", lambda p, t: -(t * p.log() + (1 - t) * (1 - p).log()).mean()),
        ("identity", lambda z, t: -(z.log_softmax() * t).mean()),
        ("identity", lambda z, t: ((z - t) ** 2).mean()),
    ],
)
def test_class_numbers_are_never_stretched_across_the_classes(output, loss, y, batch_size):
    with pytest.raises(ValueError, match=r"one-hot rows.*np\.eye\(3\)"):
        trained(3, output, y, loss, batch_size=batch_size)


@pytest.mark.parametrize("batch_size", [1, 3, 32, None])
@pytest.mark.parametrize(
    ("y", "right"),
    [
        (np.eye(3, dtype=int)[THREE], lambda p, t: (t * p).sum(axis=1)),
        (THREE, lambda p, t: (np.eye(3)[t] * p).sum(axis=1)),
        (THREE, lambda p, t: ((t[:, None] == np.arange(3)) * p).sum(axis=1, keepdims=True)),
        (THREE, lambda p, t: (np.ones(3)[t][:, None] * p)[np.arange(len(t)), t]),
        (THREE[:, None], lambda p, t: p[np.arange(len(t)), t[:, 0]]),
    ],
)
def test_each_way_to_pick_the_right_class_gives_cross_entropy(y, right, batch_size):
    def loss(p, t):
        return -right(p, t).log().mean()

    expected = trained(3, "softmax", THREE, batch_size=batch_size)[1].loss
    assert_allclose(trained(3, "softmax", y, loss, batch_size=batch_size)[1].loss, expected)


@pytest.mark.parametrize("y", [X[:, 0], np.round(9 * X[:, 0]).astype(int)])
def test_one_number_may_be_the_target_of_several_outputs(y):
    def pinball(p, t):
        quantiles = np.array([0.1, 0.5, 0.9])
        return maximum(quantiles * (t - p), (quantiles - 1) * (t - p)).mean()

    expected = pinball(MLP([2, 5, 3], seed=0)(X), y[:, None]).item()
    assert trained(3, "identity", y, pinball, batch_size=None)[1].loss[0] == pytest.approx(expected)


@pytest.mark.parametrize("y", [Y, Y == 1, np.array(["no", "yes"])[Y], 2 * Y - 1])
@pytest.mark.parametrize("output", ["sigmoid", "identity"])
def test_weights_made_like_the_targets_hold_fractions(y, output):
    def filled_in(p, t):
        w = np.ones_like(t)
        w[t == 1] = 0.5
        return weighted(w, p, t)

    def weighted(w, p, t):
        p = p if output == "sigmoid" else p.sigmoid()
        return -(w * where(t == 1, p, 1 - p).log()).mean()

    expected = trained(1, output, Y, lambda p, t: weighted(np.array([1, 0.5])[t], p, t))[1].loss
    assert_allclose(trained(1, output, y, filled_in)[1].loss, expected)


@pytest.mark.parametrize(
    ("width", "y", "loss"),
    [
        (1, X[:, 0], lambda p, t: ((p - t.ravel()) ** 2).mean()),
        (1, X[:, 0], lambda p, t: (np.arange(50) * (p - t) ** 2).mean()),
        (1, Y, lambda p, t: (np.array([1, 2])[t.ravel()] * (p - t) ** 2).mean()),
        (3, THREE, lambda p, t: -p[np.arange(50), t.reshape(-1, 1)].mean()),
    ],
)
def test_a_loss_that_pairs_all_rows_by_accident_is_refused(width, y, loss):
    with pytest.raises(ValueError, match="pair each row with every other"):
        trained(width, "identity", y, loss, batch_size=None)


def test_a_loss_that_ranks_flat_scores_gets_flat_targets():
    def ranking(p, t):
        s = p[:, 0]
        return ((s[:, None] - s) * np.sign(t - t[:, None])).softplus().mean()

    expected = ranking(MLP([2, 5, 1], seed=0)(X), X[:, 0]).item()
    _, history = trained(1, "identity", X[:, 0], ranking, batch_size=None)
    assert history.loss[0] == pytest.approx(expected)


def test_the_error_is_that_of_the_form_that_got_furthest():
    with pytest.raises(ValueError, match="one number with a graph"):  # not "floats are no indices"
        trained(1, "sigmoid", Y, lambda p, t: np.ones(2)[t] * (p - t) ** 2)


@pytest.mark.parametrize("y", [X[:, 0], np.arange(50) % 5])
@pytest.mark.parametrize(
    ("output", "log_p"), [("softmax", lambda p: p.log()), ("identity", lambda z: z.log_softmax())]
)
def test_other_numbers_are_not_stretched_across_a_softmax_either(output, log_p, y):
    with pytest.raises(ValueError, match="one-hot rows"):
        trained(3, output, y, lambda p, t: -(t * log_p(p)).sum(axis=1).mean())


@pytest.mark.parametrize("name", losses.__all__)
def test_an_op_that_has_a_built_in_loss_s_name_is_the_user_s_own(name):
    gap = Op(name, lambda p, t: abs(p - t).mean(), lambda g, y, p, t: g * np.sign(p - t) / p.size)
    model, _ = trained(1, "identity", Y, lambda z, t: gap(z.sigmoid(), t[:, None]) + z.var())
    assert model.classes is None
    assert_array_equal(model.predict(X), model(X).data.ravel())
