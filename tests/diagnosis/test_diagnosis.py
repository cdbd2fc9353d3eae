import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from tinygrad_edu import (
    MLP,
    SGD,
    Adam,
    Dropout,
    History,
    Layer,
    Module,
    Sequential,
    Standardize,
    datasets,
    diagnose,
    fit,
    losses,
)

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
X, Y = datasets.rings()


def faults(model, X=X, y=Y, **options):
    history = fit(model, X, y, **{"epochs": 30, "seed": 0, **options})
    return [finding.fault for finding in diagnose(model, X, y, history).findings]


def network(seed, activation="tanh", hidden=(8,), scale=1, bias=0):
    model = MLP([2, *hidden, 1], activation, "sigmoid", seed=seed)
    for layer in model.layers:
        layer.weight.data *= scale
    model.layers[0].bias.data += bias
    return model


def noisy(seed):
    data, held_out = datasets.moons(30, 0.4, seed), datasets.moons(300, 0.4, 99)
    return faults(network(seed, "relu", (64, 64)), *data, epochs=500, validation=held_out)


RUNS = {
    "unscaled inputs": lambda seed: faults(network(seed), *datasets.urgent_orders(rule="xor")),
    "identical neurons": lambda seed: faults(network(seed, scale=0)),
    "no activation": lambda seed: faults(network(seed, "identity")),
    "dead relus": lambda seed: faults(network(seed, "relu", bias=-3)),
    "saturated units": lambda seed: faults(network(seed, scale=100), optimizer="sgd", lr=0.01),
    "vanishing gradients": lambda seed: faults(network(seed, "sigmoid", [8] * 8), optimizer="sgd"),
    "exploding gradients": lambda seed: faults(
        network(seed, "relu", [16] * 10, 3), epochs=1, lr=1e-5
    ),
    "rate too high": lambda seed: faults(network(seed), optimizer="sgd", lr=30),
    "rate too low": lambda seed: faults(network(seed), lr=1e-5),
    "overfitting": noisy,
}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("fault", RUNS)
def test_each_fault_is_found_and_little_else(fault, seed):
    found = RUNS[fault](seed)
    assert fault in found and len(found) <= 2


def test_healthy_runs_get_no_finding():
    found = runpy.run_path(str(BENCHMARKS / "healthy.py"))["findings"](range(100))
    alarms = {seed: findings for seed, findings in found.items() if findings}
    assert len(found) == 100 and len(alarms) <= 5, alarms


def test_the_report_gives_evidence_and_a_remedy_and_changes_nothing():
    X, y = datasets.urgent_orders()
    model = network(0)
    before = model(X).data
    report = str(diagnose(model, pd.DataFrame(X, columns=["hours", "km"]), y))
    assert f"ignoring the inputs gives {-np.log([0.475, 0.525]) @ [0.475, 0.525]:.3g}" in report
    assert f"column 'km' arrives as {X[:, 1].min():.3g} to {X[:, 1].max():.3g}" in report
    assert "Remedy: Put Standardize(X) first" in report
    assert (model(X).data == before).all() and not any(p.grad.any() for p in model.parameters())


def test_it_sees_into_a_users_module():
    class Mine(Module):
        def __init__(self):
            self.first, self.last = Layer(2, 4, "identity", bias=False), Layer(4, 1, "sigmoid")

        def forward(self, x):
            return self.last(self.first(x))

    assert "first and the next layer collapse" in str(diagnose(Mine(), X, Y))


def test_faults_of_the_targets():
    assert "unscaled targets" in faults(MLP([2, 8, 1], seed=0), y=300_000 + 9000 * X[:, 0])
    assert faults(network(0), y=0 * Y) == ["one class"]


def test_a_model_that_is_worse_than_guessing_is_never_cleared():
    model = network(0)
    fit(model, X, Y, seed=0)
    assert "Worse than guessing" in str(diagnose(model, X, 1 - Y))
    model.layers[0].weight.data[0, 0] = np.nan
    assert "Worse than guessing" in str(diagnose(model, X, Y))


@pytest.mark.parametrize("seed", range(5))
def test_the_last_layer_is_examined_too(seed):
    dead = MLP([2, 8, 1], output="relu", seed=seed)
    dead.layers[1].bias.data -= 9
    assert faults(dead, y=X[:, 0] ** 2) == ["dead relus"]
    for output, y in ("tanh", 3 * X[:, 0]), ("relu", X[:, 0]):
        assert "targets out of reach" in faults(MLP([2, 8, 1], output=output, seed=seed), y=y)


def test_rounding_noise_is_no_rise():
    flat = History([2.0, 2.0 + 1e-15] * 10)
    assert "Rate too high" not in str(diagnose(network(0), X, Y, flat))


def test_a_validation_loss_that_climbs_is_overfitting():
    loss, held_out = (
        np.linspace(0.6, 0.3, 100),
        np.interp(range(100), [0, 20, 99], [0.6, 0.41, 0.53]),
    )
    history = History(list(loss), [0.87] * 100, list(held_out), [0.8] * 100)
    model, moons = network(0), datasets.moons(noise=0.4)
    fit(model, *moons, seed=0)
    report = str(diagnose(model, *moons, history))
    assert "Overfitting" in report and "epoch 21, at 0.41" in report and "More epochs" not in report


def test_parameters_that_get_no_gradient_are_named():
    cut = Sequential(Layer(2, 8, seed=0), lambda h: h.data, Layer(8, 1, "sigmoid", seed=0))
    assert "does not reach layers.0.weight, layers.0.bias." in str(diagnose(cut, X, Y))


@pytest.mark.parametrize("seed", range(5))
def test_targets_are_named_as_the_cause(seed):
    assert faults(MLP([2, 8, 1], seed=seed), y=1e-6 * X[:, 0]) == ["unscaled targets"]
    assert faults(MLP([2, 8, 1], seed=seed), y=Y, epochs=200) == ["classes as numbers"]
    assert faults(MLP([2, 8, 3], output="softmax", seed=seed), y=2 * Y) == ["missing class"]


def test_it_reads_labels_and_logits_as_fit_did_and_sees_no_dropout():
    words = pd.Categorical.from_codes(Y, ["out", "in", "between"])
    model = Sequential(Layer(2, 8, seed=0), Dropout(0.5), Layer(8, 3, "identity", seed=0))
    fit(model, X, words, epochs=5, loss=losses.cross_entropy)
    report = diagnose(model, X, words)
    assert "no row has the class ['between']" in str(report)
    assert report.loss == pytest.approx(losses.cross_entropy(model.eval()(X), Y).item())


def by_hand(model, X, y, loss, lr=0.05, steps=400):
    optimizer, curve = Adam(model.parameters(), lr), []
    for _ in range(steps):
        optimizer.zero_grad()
        error = loss(model(X), y)
        error.backward()
        optimizer.step()
        curve.append(error.item())
    return History(curve)


def named(*args):
    return [finding.fault for finding in diagnose(*args).findings]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("output", ["sigmoid", "identity"])
def test_a_loss_that_compared_all_pairs_is_named(output, seed):
    X, y = datasets.gate("xor")
    model = MLP([2, 4, 1], output=output, seed=seed)
    history = by_hand(model, X, y, lambda p, t: ((p - t) ** 2).mean())
    for given in None, history:
        report = str(diagnose(model, X, y, given))
        assert "Same answer" in report and "compares all pairs" in report and "Rate" not in report


@pytest.mark.parametrize("seed", range(3))
def test_inputs_that_never_vary_and_heavy_decay_get_no_advice_on_the_rate(seed):
    assert faults(network(seed), X=np.ones_like(X), batch_size=None)[-1] == "same answer"
    model = network(seed)
    decay = SGD(model.parameters(), 0.1, weight_decay=1)
    assert faults(model, optimizer=decay, batch_size=None, epochs=100) == ["same answer"]


@pytest.mark.parametrize("options", [{}, {"batch_size": None}, {"lr": 1e-4}, {"optimizer": "sgd"}])
@pytest.mark.parametrize("data", [datasets.rings(), datasets.gate("xor")])
@pytest.mark.parametrize("seed", range(3))
def test_a_linear_model_that_no_rate_can_help_needs_a_hidden_layer(data, options, seed):
    model = MLP([2, 1], output="sigmoid", seed=seed)
    report = diagnose(model, *data, fit(model, *data, seed=0, **options))
    assert [finding.fault for finding in report.findings] == ["too simple"]
    assert "explains 0% of y" in str(report) and "hidden layer" in str(report)


@pytest.mark.parametrize("seed", range(3))
def test_a_linear_model_that_a_rate_can_help_is_told_so_and_one_at_its_best_is_not(seed):
    moons, spirals = datasets.moons(), datasets.spirals()
    assert faults(MLP([2, 1], output="sigmoid", seed=seed), *moons, lr=1e-5) == ["rate too low"]
    at_its_best = {"lr": 0.1, "epochs": 300, "batch_size": None}
    for data in moons, spirals:
        model = MLP([2, 1], output="sigmoid", seed=seed)
        assert "rate too low" not in faults(model, *data, **at_its_best)


@pytest.mark.parametrize("seed", range(20))
def test_a_model_that_has_learned_nothing_is_never_cleared(seed):
    rng = np.random.default_rng(seed)
    noise = rng.permutation(Y)
    for model in network(seed), MLP([2, 3, 2], "relu", "softmax", seed=seed):
        assert named(model, X, noise)
        assert faults(model, y=noise, epochs=5)


@pytest.mark.parametrize(
    ("width", "loss"), [(3, losses.cross_entropy), (1, losses.binary_cross_entropy_with_logits)]
)
def test_logits_that_were_trained_by_hand_are_diagnosed(width, loss):
    X, y = datasets.spirals(classes=max(width, 2))
    model = MLP([2, 32, width], seed=0)
    assert named(model, X, y)
    report = diagnose(model, X, y, by_hand(model, X, y, loss))
    assert report.findings == [] and report.loss == pytest.approx(loss(model(X), y).item())


@pytest.mark.parametrize("sizes", [[4, 1, 4], [4, 2, 4], [4, 3, 2, 3, 4]])
def test_a_linear_autoencoder_with_a_bottleneck_is_no_fault(sizes):
    flowers = load_iris().data
    scaled = Standardize(flowers)(flowers).data
    assert faults(MLP(sizes, "identity", seed=0), scaled, scaled, epochs=100) == []


@pytest.mark.parametrize("raw", [lambda y: 300 + 50 * y, lambda y: 3 * y, lambda y: y / 100])
def test_validation_targets_of_another_scale_are_no_overfitting(raw):
    y = X[:, 0] / X[:, 0].std()
    options = {"validation": (X[150:], raw(y[150:])), "epochs": 200, "batch_size": None}
    model = MLP([2, 8, 1], seed=0)
    model.layers[1].weight.data *= 0.1
    report = diagnose(model, X[:150], y[:150], fit(model, X[:150], y[:150], **options))
    assert [finding.fault for finding in report.findings] == ["unlike validation data"]
    assert "differ in scale" in str(report)


def test_saturation_is_no_fault_once_only_noise_is_left():
    flat_shares = []
    for seed in range(5):
        X, y = datasets.moons(300, noise=0.4, seed=seed)
        model = network(seed, hidden=[4])
        assert faults(model, X, y, lr=1, epochs=300, batch_size=None) == []
        flat_shares.append((abs(model.layers[0].weighted_sum(X).data) > 2.5).mean())
    assert max(flat_shares) > 0.8


@pytest.mark.parametrize("seed", range(3))
def test_saturation_is_a_fault_where_more_could_be_learned(seed):
    assert faults(network(seed, scale=100), *datasets.moons(), epochs=100) == ["saturated units"]


@pytest.mark.parametrize("activation", ["tanh", "sigmoid"])
def test_vanishing_gradients_point_to_tanh_only_where_it_is_missing(activation):
    report = str(diagnose(network(0, activation, [8] * 8, scale=0.3), X, Y))
    assert "Vanishing" in report and ("tanh" in report) == (activation == "sigmoid")


@pytest.mark.parametrize("seed", range(3))
def test_a_narrow_classifier_without_an_activation_is_no_autoencoder(seed):
    assert faults(MLP([2, 1, 2], "identity", "softmax", seed=seed)) == ["no activation"]


def test_a_narrow_network_with_another_fault_is_not_called_too_small():
    found = faults(network(0, hidden=[4]), *datasets.urgent_orders(rule="xor"))
    assert found[0] == "unscaled inputs" and "too few" not in " ".join(found)


@pytest.mark.parametrize("options", [{}, {"lr": 0.001}, {"optimizer": "sgd"}, {"batch_size": None}])
@pytest.mark.parametrize("epochs", [3, 10, 30, 100])
@pytest.mark.parametrize("standardize", [True, False])
def test_one_layer_is_never_too_simple_where_a_line_is_enough(standardize, epochs, options):
    X, y = datasets.urgent_orders(rule="linear")
    X = Standardize(X)(X).data if standardize else X
    for seed in range(3):
        model = MLP([2, 1], output="sigmoid", seed=seed)
        assert "too simple" not in faults(model, X, y, epochs=epochs, **options)


@pytest.mark.parametrize("seed", range(3))
def test_large_weights_are_not_blamed_on_the_rate_nor_told_to_grow(seed):
    exploding = faults(network(seed, "relu", [16] * 8, scale=4), lr=0.0003, epochs=100)
    assert "exploding gradients" in exploding and "rate too high" not in exploding
    saturated = faults(network(seed, "tanh", [16] * 8, scale=10), optimizer="sgd")
    assert "saturated units" in saturated and "vanishing gradients" not in saturated


@pytest.mark.parametrize("seed", range(5))
def test_a_low_rate_shows_through_the_noise_of_batches(seed):
    assert faults(network(seed), optimizer="sgd", lr=0.03, epochs=100) == ["rate too low"]


@pytest.mark.parametrize("sizes", [[1, 1], [1, 4, 1]])
def test_noise_is_no_missed_pattern_under_a_loss_of_your_own(sizes):
    def absolute_error(prediction, target):
        return abs(prediction - target).mean()

    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 1))
    y = X[:, 0] + rng.normal(0, 0.4, 400)
    model = MLP(sizes, seed=0)
    history = fit(model, X, y, loss=absolute_error, epochs=60, seed=0)
    assert diagnose(model, X, y, history, loss=absolute_error).findings == []
