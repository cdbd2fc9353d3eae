import functools
import io
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import tqdm
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits, load_iris
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split

from tinygrad_edu import (
    MLP,
    SGD,
    Adam,
    Dropout,
    Layer,
    Module,
    Neuron,
    Optimizer,
    Sequential,
    Standardize,
    Value,
    datasets,
    diagnose,
    fit,
    losses,
)

X, Y = datasets.moons(50)


def network(output="sigmoid", width=1, **options):
    return MLP([2, 5, width], output=output, seed=0, **options)


def weights(model):
    return np.concatenate([np.ravel(p.data) for p in model.parameters()])


def test_the_defaults_learn_xor_on_each_of_100_seeds():
    X, y = datasets.gate("xor")
    for seed in range(100):
        model = MLP([2, 8, 1], output="sigmoid", seed=seed)
        fit(model, X, y)
        assert_array_equal(model.predict(X), y, f"seed {seed}")


@pytest.mark.parametrize("data", [load_iris, load_digits])
def test_the_defaults_learn_real_data(data):
    X, X_test, y, y_test = train_test_split(*data(return_X_y=True), test_size=0.3, random_state=42)
    for seed in range(3):
        model = Sequential(
            Standardize(X), MLP([X.shape[1], 32, y.max() + 1], output="softmax", seed=seed)
        )
        history = fit(model, X, y, validation=(X_test, y_test), seed=seed)
        assert history.val_accuracy[-1] == np.mean(model.predict(X_test) == y_test) >= 0.95


def test_the_defaults_fit_a_curve_from_a_flat_x():
    x = np.linspace(-3, 3, 100)
    for seed in range(20):
        model = MLP([1, 16, 1], seed=seed)
        history = fit(model, x, np.sin(x), seed=seed)
        assert r2_score(np.sin(x), model.predict(x[:, None])) > 0.97
    assert history.accuracy == history.val_loss == []


@pytest.mark.parametrize(
    ("output", "width", "loss"),
    [
        ("sigmoid", 1, losses.binary_cross_entropy),
        ("softmax", 2, lambda p, y: losses.cross_entropy(p.log(), y)),
        ("tanh", 1, losses.mse),
    ],
)
@pytest.mark.parametrize("batch_size", [None, 16, 1])
def test_fit_equals_the_loop_written_out(output, width, loss, batch_size):
    fitted, manual = Sequential(network(output, width)), network(output, width)
    history = fit(fitted, X, Y, epochs=3, optimizer="sgd", lr=0.2, batch_size=batch_size, seed=7)
    optimizer, rng, size = SGD(manual.parameters(), 0.2), np.random.default_rng(7), batch_size or 50
    for epoch in range(3):
        total = right = 0
        for batch in np.split(rng.permutation(50), range(size, 50, size)):
            optimizer.zero_grad()
            error = loss(manual(X[batch]), Y[batch])
            total += error.item() * len(batch)
            right += np.sum(manual.predict(X[batch]) == Y[batch])
            error.backward()
            optimizer.step()
        assert history.loss[epoch] == pytest.approx(total / 50)
        assert output == "tanh" or history.accuracy[epoch] == right / 50
    assert_allclose(weights(fitted), weights(manual), atol=1e-12)


def test_a_sure_mistake_still_has_a_gradient():
    neuron = Neuron(1)
    neuron.weight.data = [-1000]
    assert fit(neuron, [[1]], [1], epochs=2, optimizer="sgd", lr=1).loss == [1000, 998]


@pytest.mark.parametrize(
    "hold_x", [np.array, np.asfortranarray, np.ndarray.tolist, pd.DataFrame, Value]
)
@pytest.mark.parametrize("hold_y", [list, pd.Series, pd.DataFrame, lambda y: y[:, None] == 1])
def test_the_same_seed_gives_the_same_bits_however_the_data_is_held(hold_x, hold_y):
    for output, width in ("sigmoid", 1), ("softmax", 2):
        clean, held = network(output, width), network(output, width)
        assert fit(clean, X, Y, epochs=2, seed=1) == fit(
            held, hold_x(X), hold_y(Y), epochs=2, seed=1
        )
        assert_array_equal(weights(clean), weights(held))


def test_a_second_call_trains_on_and_an_optimizer_keeps_its_memory():
    once, twice = network(), network()
    whole = fit(once, X, Y, epochs=10, batch_size=None)
    options = {"epochs": 5, "batch_size": None, "optimizer": Adam(twice.parameters(), 0.01)}
    assert fit(twice, X, Y, **options).loss + fit(twice, X, Y, **options).loss == whole.loss


def test_a_loop_of_your_own_can_follow_fit():
    model = network()
    fit(model, X, Y, epochs=1)
    assert not any(p.grad.any() for p in model.parameters())


def test_your_own_module_loss_and_stop():
    class Line(Module):
        def __init__(self):
            self.slope = Value(0)

        def forward(self, x):
            return self.slope * x

    line = Line()
    history = fit(
        *(line, [1, 2, 3], [0.5, 1, 1.5]),
        loss=lambda p, y: abs(p - y).mean(),
        on_epoch=lambda history: history.loss[-1] < np.float64(0.03),
    )
    assert line.slope.data == pytest.approx(0.5, abs=0.02) and len(history.loss) < 60


def test_losses_from_logits_report_accuracy_too():
    for width, loss in (1, losses.binary_cross_entropy_with_logits), (2, losses.cross_entropy):
        implied = fit(network("identity", width), X, Y, epochs=5, loss=loss, seed=0)
        assert implied == fit(
            network(["sigmoid", "softmax"][width - 1], width), X, Y, epochs=5, seed=0
        )


def test_float32_stays_float32():
    model = network(dtype=np.float32)
    fit(model, X, Y, epochs=2)
    assert weights(model).dtype == np.float32


def test_the_bar_stays_out_of_logs_and_short_runs(monkeypatch):
    def shown(terminal, **options):
        stream = io.StringIO()
        stream.isatty = lambda: terminal
        monkeypatch.setattr("sys.stderr", stream)
        fit(network(), X, Y, epochs=1, **options)
        return "epoch" in stream.getvalue()

    real = tqdm.tqdm
    monkeypatch.setattr("tqdm.std.time", lambda: 0.0)  # a run that takes no time
    assert not shown(True)
    monkeypatch.setattr(tqdm, "tqdm", lambda *args, delay, **options: real(*args, **options))
    assert [shown(True), shown(False)] == [True, False]
    assert [shown(True, progress=False), shown(False, progress=True)] == [False, True]


def spoiled(value):
    frame = pd.DataFrame(X, columns=["hours", "km"], index=range(100, 150)).astype(object)
    frame.iloc[49, 1] = value
    return frame


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"X": spoiled(np.nan)}, r"nan in row 49 \(index 149\), column 'km'"),
        ({"X": spoiled(np.inf).to_numpy(float)}, "inf in row 49, column 1"),
        ({"X": spoiled("far")}, "'far' in row 49 .* column 'km'"),
        ({"X": spoiled(pd.NA)}, "<NA> in row 49"),
        ({"y": [*Y[:-1], np.nan]}, "y, got nan in row 49"),
        ({"y": pd.Series(["a"] * 50, name="kind")}, r"2 classes in y .* got 1: \['a'\]"),
        ({"y": Y[1:]}, r"50 rows of X, got y of shape \(49,\)"),
        ({"y": [*Y[:-1], 2]}, r"got 3: \[0, 1, 2\].*softmax"),
        ({"X": np.empty((0, 2)), "y": []}, "at least one sample"),
        ({"X": X[:, :1]}, "Expected 2 inputs per sample, got 1"),
        ({"validation": (spoiled(None), Y)}, "validation X, got None in row 49"),
        ({"validation": 0.2}, r"validation=\(X_val, y_val\)"),
        ({"X": spoiled(1), "validation": (spoiled(1)[["km"]], Y)}, "Missing: 'hours'"),
        ({"epochs": 0}, "epochs of at least 1"),
        ({"batch_size": 0.5}, "whole number for batch_size"),
        ({"lr": -1}, "lr"),
        ({"optimizer": "lbfgs"}, "adam, sgd"),
        ({"optimizer": SGD([Value(1)], 1)}, "none of its parameters"),
        ({"optimizer": SimpleNamespace(step=print, zero_grad=print)}, "subclass Optimizer"),
        ({"loss": "mse"}, "losses.mse"),
    ],
)
def test_bad_input_is_refused_before_any_weight_changes(options, message):
    model = network()
    with pytest.raises((TypeError, ValueError), match=message):
        fit(model, **{"X": X, "y": Y, **options})
    assert_array_equal(weights(model), weights(network()))


@pytest.mark.parametrize("options", [{"activation": "step"}, {"output": "sign"}])
def test_a_flat_activation_is_refused(options):
    with pytest.raises(ValueError, match=r"no gradient flows.*Perceptron"):
        fit(network(**options), X, Y)


@pytest.mark.parametrize(("lr", "epochs"), [(50, 200), (1e200, 1)])
def test_an_overflow_names_epoch_and_rate_and_restores_the_model(lr, epochs):
    model = network("identity")
    with pytest.raises(FloatingPointError, match=r"epoch \d+ at lr=(50|1e\+200)"):
        fit(model, X, Y, optimizer="sgd", lr=lr, epochs=epochs, batch_size=None)
    assert_array_equal(weights(model), weights(network("identity")))
    assert fit(model, X, Y, seed=0).loss[-1] < 0.1


def test_ctrl_c_in_the_middle_of_a_step_leaves_a_whole_step():
    class Interrupted(Adam):
        calls = 0

        def change(self, p, g):
            self.calls += 1
            if self.calls == 4 * 3 + 3:  # after two of the four parameters of step 4
                raise KeyboardInterrupt
            return super().change(p, g)

    model, reference = network(), network()
    train = functools.partial(fit, X=X, y=Y, batch_size=None)
    optimizer = Interrupted(model.parameters(), 0.01)
    with pytest.raises(KeyboardInterrupt):
        train(model, optimizer=optimizer)
    train(model, optimizer=optimizer, epochs=2)
    train(reference, epochs=5)
    assert_array_equal(weights(model), weights(reference))


@pytest.mark.parametrize("pick", [lambda p: p, lambda p: p[:, 0], Value.squeeze])
@pytest.mark.parametrize("y", [Y, Y[:, None]])
def test_your_own_loss_never_compares_all_pairs(pick, y):
    mine = fit(
        network("identity"), X, y, loss=lambda p, t: ((pick(p) - t) ** 2).mean(), epochs=3, seed=0
    )
    assert_allclose(mine.loss, fit(network("identity"), X, Y, epochs=3, seed=0).loss)


def test_a_weight_that_would_not_be_trained_is_refused():
    scaled, hidden = network(), network("identity", 2)
    scaled.gain = Value(1.0) * 0.1
    scaled.layers.append(lambda x: x * scaled.gain)
    closed_over = Sequential(lambda x: hidden(x), network())
    for model in scaled, closed_over:
        with pytest.raises(ValueError, match="would not be trained"):
            fit(model, X, Y)
    everything = Adam(hidden.parameters() + closed_over.parameters(), 0.01)
    assert fit(closed_over, X, Y, optimizer=everything, seed=0).accuracy[-1] > 0.9


def test_a_reshaped_sigmoid_is_still_a_classifier():
    flat, plain = Sequential(network(), lambda p: p[:, 0]), network()
    histories = [fit(model, X, Y, epochs=5, seed=0) for model in (flat, plain)]
    assert_allclose(histories[0].loss, histories[1].loss)
    assert_array_equal(flat.predict(X), plain.predict(X), strict=True)


def test_standardize_sees_float64_data_before_a_float32_network_does():
    seconds = 1.7e9 + np.arange(60.0)
    model = Sequential(Standardize(seconds), Neuron(1, seed=0, dtype=np.float32))
    assert fit(model, seconds, np.arange(60) >= 30, seed=0).accuracy[-1] > 0.95


def test_only_true_stops_training_and_fractions_have_no_accuracy():
    history = fit(network(), X, Y * 0.7, epochs=3, on_epoch=lambda _: io.StringIO().write("1"))
    assert (len(history.loss), history.accuracy) == (3, [])


def test_an_optimizer_of_your_own_as_a_class_or_an_instance():
    class Plain(Optimizer):
        def change(self, parameter, gradient):
            return -self.lr * gradient

    a, b = network(), network()
    expected = fit(network(), X, Y, epochs=2, seed=0, optimizer=SGD, lr=0.3)
    assert fit(a, X, Y, epochs=2, seed=0, optimizer=Plain, lr=0.3) == expected
    assert fit(b, X, Y, epochs=2, seed=0, optimizer=Plain(b.parameters(), 0.3)) == expected


@pytest.mark.parametrize("batch_size", [None, 1, 2, 7])
@pytest.mark.parametrize(("output", "width"), [("softmax", 2), ("sigmoid", 1), ("tanh", 2)])
def test_a_model_that_squeezes_trains_the_same_for_batches_of_every_size(batch_size, output, width):
    squeezing = Sequential(network("identity", width), Value.squeeze, getattr(Value, output))
    plain, y = network(output, width), X if output == "tanh" else Y
    ours, theirs = (
        fit(m, X, y, epochs=2, batch_size=batch_size, seed=0) for m in (squeezing, plain)
    )
    assert ours.loss == pytest.approx(theirs.loss) and ours.accuracy == theirs.accuracy
    for rows in X, X[:1], X[0]:
        assert_allclose(squeezing.predict(rows), plain.predict(rows), strict=True)


@pytest.mark.parametrize(
    "ending",
    [
        lambda z: z.softmax(axis=0),
        lambda z: z.softmax(axis=None),
        lambda z: z[:, 0].softmax(),
        lambda z: z.softmax(axis=0 if len(z) == 32 else 1),
    ],
)
def test_a_softmax_that_mixes_rows_is_refused(ending):
    with pytest.raises(ValueError, match="mixes rows"):
        fit(Sequential(network("identity", 2), ending), X, Y)


class Watchful(Module):
    """A network behind a running mean of its inputs."""

    def __init__(self):
        self.net, self.mean, self.calls = network("identity"), np.zeros(2), 0

    def forward(self, x):
        if self.training:
            self.mean += 0.1 * (x.mean(axis=0) - self.mean)
            self.calls += 1
        return self.net(x - self.mean)


def test_only_training_steps_reach_a_running_mean():
    model, alone = Watchful().eval(), Watchful()
    fit(model, X, Y, epochs=3, seed=0, validation=(X + 100, Y), on_epoch=lambda _: model.predict(X))
    diagnose(alone, X + 100, Y)
    fit(alone, X, Y, epochs=3, seed=0)
    assert_array_equal(model.mean, alone.mean)
    assert (model.calls, model.training, alone.training) == (6, False, True)


def test_an_overflow_also_undoes_running_means_and_the_record():
    model = Watchful()
    with pytest.raises(FloatingPointError, match="Lower the rate"):
        fit(model, pd.DataFrame(X, columns=["a", "b"]), Y, optimizer="sgd", lr=50)
    assert (model.mean.tolist(), model.calls, model.data_schema.columns) == ([0, 0], 0, None)


@pytest.mark.parametrize("error", [KeyboardInterrupt, ValueError, MemoryError])
@pytest.mark.parametrize("place", ["forward", "loss", "step", "on_epoch"])
def test_any_error_leaves_whole_steps_and_their_labels(error, place):
    def trip(here, result=None):
        if here == place and len(epochs) == 2:
            raise error("mine")
        return result

    class Tripping(Adam):
        def change(self, p, g):
            return trip("step" if p is self.params[2] else "", super().change(p, g))

    epochs, words, reference = [], np.array(["a", "b"])[Y], network()
    model = Sequential(lambda x: trip("forward", x), network()).eval()
    with pytest.raises(error, match=r"^mine$"):
        fit(
            *(model, X, words),
            batch_size=None,
            optimizer=Tripping,
            loss=lambda p, t: trip("loss", losses.binary_cross_entropy(p, t)),
            on_epoch=lambda _: trip("on_epoch", epochs.append(1)),
        )
    fit(reference, X, words, batch_size=None, epochs=2)
    assert_allclose(weights(model), weights(reference))
    assert model.classes.tolist() == ["a", "b"] and not model.training
    assert not any(p.grad.any() for p in model.parameters())


@pytest.mark.parametrize(
    ("loss", "message"),
    [
        (lambda p, t: (p - 9).log().mean(), "rate is not the cause. It starts at the op 'log'"),
        (lambda p, t: (p + 2).log().mean(), "'log', which got a number that it is not defined for"),
        (lambda p, t: (p * 0).sqrt().mean(), "gradient of layers.0.weight.*infinitely steep"),
    ],
)
def test_a_loss_that_is_not_finite_blames_its_real_cause(loss, message):
    with pytest.raises(FloatingPointError, match=message):
        fit(network("identity"), X, Y, loss=loss, seed=0)


def test_an_output_that_left_the_graph_is_named_as_such():
    with pytest.raises(RuntimeError, match=r"keep \.data"):
        fit(Sequential(network(), lambda p: p.data), X, Y)


class Moody(Module):
    """It leaves a parameter out of the steps with the short last batch."""

    def __init__(self):
        self.net, self.gain = network("identity"), Value(1.0)

    def forward(self, x):
        return self.net(x) * (1 if len(x) == 18 else self.gain)


@pytest.mark.parametrize("make", [network, functools.partial(network, dtype=np.float32), Moody])
def test_the_default_optimizer_takes_adams_steps_to_the_last_digit(make):
    default, plain = make(), make()
    fit(default, X, Y, epochs=5, seed=0)
    fit(plain, X, Y, epochs=5, seed=0, optimizer=Adam(plain.parameters(), 0.01))
    assert_array_equal(weights(default), weights(plain), strict=True)


def test_a_sure_mistake_of_a_softmax_has_its_exact_loss():
    layer = Layer(1, 2, "softmax")
    layer.weight.data = [[0], [-1000]]
    assert fit(layer, [[1]], [1], epochs=2, optimizer="sgd", lr=1).loss == [1000, 996]


@pytest.mark.parametrize("switch_off", [lambda m: m.eval(), lambda m: m.layers[1].eval()])
def test_each_epoch_trains_in_training_mode(switch_off):
    def run(callback):
        model = Sequential(Layer(2, 9, seed=0), Dropout(0.5, seed=0), Layer(9, 1, seed=0))
        history = fit(model, X, Y, epochs=3, seed=0, on_epoch=lambda _: callback(model))
        return history, model.layers[1].training

    assert run(switch_off) == run(repr)


class Late(Module):
    def __init__(self, rest):
        self.first, self.last, self.rest = Layer(2, 4, seed=0), None, rest

    def forward(self, x):
        return self.rest(self, self.first(x))


def replaced(model, h):
    model.last = Layer(4, 1)
    return model.last(h)


def made_once(model, h):
    model.last = model.last or Layer(4, 1)
    return model.last(h + Value(np.zeros(4)))


@pytest.mark.parametrize("rest", [lambda _, h: Layer(4, 1)(h), replaced])
def test_a_layer_that_forward_makes_anew_is_refused(rest):
    with pytest.raises(ValueError, match="new one in each call of forward"):
        fit(Late(rest), X, Y)


def test_a_layer_that_forward_makes_once_is_trained():
    model = Late(made_once)
    fit(model, X, Y, epochs=1)
    assert model.last.bias.data.all()


def test_numpys_seed_makes_a_program_repeat():
    def program():
        np.random.seed(3)
        other, model = MLP([2, 4]), Sequential(MLP([2, 4]), Dropout(0.5), Neuron(4))
        assert (other.layers[0].weight.data != model.layers[0].layers[0].weight.data).all()
        return fit(model, *datasets.moons(50, seed=None), epochs=2)

    assert program() == program()
