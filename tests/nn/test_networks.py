import dataclasses

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tinygrad_edu import MLP, Layer, Module, Neuron, Sequential, Standardize, Value, grad, no_grad

ROWS = np.array([[0.0, 1.0, 1.0], [1.0, 0.0, 1.0]])


@pytest.mark.parametrize(
    "hold",
    [
        lambda X: X.tolist(),
        lambda X: X.astype(int),
        lambda X: X.astype(bool),
        lambda X: X.astype(np.float32),
        pd.DataFrame,
        Value,
        lambda X: [Value(row) for row in X],
        lambda X: [[Value(x) for x in row] for row in X],
    ],
)
def test_input_as_users_hold_it(hold):
    model = Sequential(Standardize(ROWS), MLP([3, 4, 2], seed=0))
    assert_array_equal(model(hold(ROWS)).data, model(ROWS).data, strict=True)
    assert_array_equal(model.predict(hold(ROWS)), model(ROWS).data, strict=True)


def test_a_layer_keeps_the_last_axis_and_a_neuron_has_none():
    shapes = [model(x).shape for model in (Layer(3, 1), Neuron(3)) for x in (ROWS, ROWS[0])]
    assert shapes == [(2, 1), (1,), (2,), ()]
    for model in Layer(3, 1), Neuron(3):
        assert [model.predict(x).shape for x in (ROWS, ROWS[:1], ROWS[0])] == [(2,), (1,), ()]


@pytest.mark.parametrize(
    ("activation", "expected"),
    [("sigmoid", [0, 1]), ("step", [0, 1]), ("sign", [-1, 1]), ("identity", [-2.0, 3.0])],
)
def test_predict_gives_classes_or_numbers(activation, expected):
    layer = Layer(1, 1, activation)
    layer.weight.data = [[1]]
    assert_array_equal(Sequential(layer).predict([[-2], [3]]), np.array(expected), strict=True)


def test_predict_picks_the_likeliest_class_and_refuses_nan():
    layer = Layer(3, 3, "softmax")
    layer.weight.data = np.eye(3)
    assert layer.predict([[0, 2, 1], [0, 0, 5]]).tolist() == [1, 2]
    with pytest.raises(ValueError, match="nan in row 1, column 2"):
        layer.predict([[0, 2, 1], [0, 0, np.nan]])


def test_the_same_seed_gives_the_same_bits_and_the_global_state_is_left_alone():
    other = MLP([3, 4, 2])(ROWS).data
    state = np.random.get_state()[1:3]
    first, again = (MLP([3, 4, 2], seed=5)(ROWS).data for _ in range(2))
    assert_array_equal(first, again)
    assert (first != other).all()
    np.testing.assert_equal(state, np.random.get_state()[1:3])


@pytest.mark.parametrize(("activation", "variance"), [("tanh", 2 / 400), (Value.relu, 2 / 100)])
def test_xavier_and_he_weights(activation, variance):
    layer = Layer(100, 300, activation, seed=0)
    assert layer.weight.data.var() == pytest.approx(variance, rel=0.03)
    assert not layer.bias.data.any()


def test_float32_models_cast_plain_input():
    for model in Neuron(3, dtype=np.float32), MLP([3, 2, 2], dtype="float32"):
        assert model(ROWS).dtype == Sequential(Standardize(ROWS), model)(ROWS).dtype == np.float32
        assert {p.dtype for p in model.parameters()} == {np.dtype(np.float32)}


def test_a_layers_neuron_is_a_live_view_of_its_row():
    layer = Layer(3, 2, seed=0)
    neuron = layer.neurons[1]
    neuron.weight.data, neuron.bias.data = [1, 2, 3], -4
    neuron.weight.data[0] = 0
    assert layer.weight.data[1].tolist() == [0, 2, 3]
    assert_allclose(neuron(ROWS).data, layer(ROWS).data[:, 1])
    neuron([1, 2, 0]).backward()
    assert layer.weight.grad.tolist() == [[0, 0, 0], [1, 2, 0]]
    assert (neuron.weight.grad.tolist(), neuron.bias.grad) == ([1, 2, 0], 1)
    assert neuron.num_parameters() == 4
    neuron.zero_grad()
    assert not layer.weight.grad.any()


def test_standardize():
    X = [[1, 0.1, 7], [3, 0.1, 7], [8, 0.1, 7]]
    standardize = Standardize(X)
    assert_allclose(standardize.std, [np.std([1, 3, 8]), 1, 1])
    assert_allclose(standardize(X).data.mean(axis=0), 0, atol=1e-15)
    assert standardize.parameters() == []


class Tangle(Module):
    def __init__(self):
        self.scale = Value(2.0)
        self.parts = {"first": Layer(3, 2), "more": []}
        self.parts["more"].append(Neuron(2))
        self.again, self.owner = (self.scale, self.parts["first"]), self
        self.fixed, self.cached = Value(1, requires_grad=False), self.scale * 2


def test_a_subclass_finds_each_parameter_once():
    names = ["scale", "parts.first.weight", "parts.first.bias"]
    names += ["parts.more.0.weight", "parts.more.0.bias"]
    assert [name for name, _ in Tangle().named_parameters()] == names
    assert Tangle().num_parameters() == 12


def test_repr_lists_layers_and_counts():
    assert repr(Sequential(Standardize(ROWS), MLP([3, 4, 1], output="sigmoid"))).split("\n") == [
        "Sequential(21 parameters)",
        "  layers.0: Standardize(3 -> 3, 0 parameters)",
        "  layers.1: MLP(21 parameters)",
        "    layers.1.layers.0: Layer(3 -> 4, tanh, 16 parameters)",
        "    layers.1.layers.1: Layer(4 -> 1, sigmoid, 5 parameters)",
    ]


def test_rebinding_a_parameter_is_refused_but_other_values_rebind():
    for p in *MLP([2, 1]).parameters(), Tangle().scale:
        with pytest.raises(TypeError, match=r"p\.data -="):
            p -= 0.1 * p.grad
        with pytest.raises(TypeError, match=r"p\.data -="):
            p += Value(-0.1) * p.grad
    total = start = Value(1)
    total += 2
    assert (total.data, start.data) == (3, 1)


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda: MLP([3, 1])([1, 2]), "Expected 3 inputs per sample, got 2"),
        (lambda: Neuron(3)(np.ones((4, 5))), "Expected 3 inputs per sample, got 5"),
        (lambda: Standardize(ROWS)([[1]]), "Expected 3 inputs per sample, got 1"),
        (lambda: Layer(3, 1)(["a", "b", "c"]), "real numbers, got 'a'"),
        (lambda: MLP(2, [4, 1]), r"MLP\(\[2, 4, 1\]\)"),
        (lambda: MLP([2]), r"MLP\(\[2, 4, 1\]\)"),
        (lambda: MLP([2, 0, 1]), "at least 1, got 0"),
        (lambda: MLP([2, 2.5, 1]), "whole number"),
        (lambda: MLP([2, 1], "ReLu"), "got 'ReLu'. Choose from: identity, sigmoid"),
        (lambda: MLP([2, 1], output="softmax"), "always output 1"),
        (lambda: MLP([10**5, 10**5]), "at most 100,000,000 weights"),
        (lambda: Layer(2, 1, dtype=int), "np.float64 or np.float32"),
        (lambda: Sequential([Layer(1, 1)]), r"Sequential\(\*layers\)"),
        (lambda: setattr(Layer(1, 1), "weight", [[1]]), r"weight\.data ="),
        (lambda: setattr(Layer(2, 1).weight, "data", [1, 1]), r"shape \(1, 2\), got \(2,\)"),
    ],
)
def test_slips(slip, message):
    with pytest.raises((TypeError, ValueError), match=message):
        slip()


def test_a_computed_value_cannot_take_a_parameters_place():
    layer = Layer(2, 2)
    with no_grad():
        updated = layer.weight - 1
    for computed in updated, Layer(2, 2).weight.T:
        with pytest.raises(TypeError, match=r"a computed one.*weight\.data ="):
            layer.weight = computed


def test_a_neuron_taken_under_no_grad_still_reaches_its_layer():
    layer = Layer(1, 1, "identity")
    with no_grad():
        neuron = layer.neurons[0]
    neuron([3]).backward()
    assert layer.weight.grad == 3


def test_an_output_that_is_only_partly_a_sigmoid_is_predicted_as_numbers():
    model = Sequential(Layer(3, 1, seed=0), lambda z: np.concatenate([z.sigmoid(), z], axis=-1))
    assert_array_equal(model.predict(ROWS), model(ROWS).data, strict=True)


def test_standardize_does_not_magnify_rounding():
    assert Standardize([0.3, 0.1 + 0.2] * 500)([0.31]).item() == pytest.approx(0.01)
    next_to = np.float32([0.3, np.nextafter(np.float32(0.3), 1)] * 500)
    assert Standardize(next_to)([0.31]).item() == pytest.approx(0.01, rel=1e-4)
    assert Standardize([1e-20, 3e-20])([3e-20]).item() == pytest.approx(1)


@pytest.mark.parametrize("given", [np.float64, np.float32])
def test_standardize_keeps_a_small_spread_of_large_numbers(given):
    seconds = (1.7e9 + 4 * np.arange(200)[:, None]).astype(given)
    scaled = Standardize(seconds, dtype=np.float32)(seconds).data
    assert scaled.dtype == np.float32 and scaled.std() == pytest.approx(1)


def test_zero_grad_clears_a_frozen_parameter_too():
    neuron = Neuron(1, "identity")
    neuron([3]).backward()
    neuron.weight.requires_grad = False
    neuron.zero_grad()
    neuron.weight.requires_grad = True
    neuron([3]).backward()
    assert neuron.weight.grad == [3]


@pytest.mark.parametrize("method", ["predict", "predict_proba"])
def test_predictions_cannot_be_differentiated(method):
    with pytest.raises(TypeError, match=r"model\(x\)"):
        grad(getattr(Neuron(1), method))([0.5])


def test_a_forward_pass_changes_no_leaf_under_no_grad():
    class Adding(Module):
        def __init__(self):
            self.start = Value([1.0], requires_grad=False)

        def forward(self, x):
            h = self.start
            x *= 2
            h += x
            return h

    model, x = Adding(), Value([3.0])
    with no_grad():
        assert [model(x).item() for _ in range(2)] == [7, 7]
    assert (model.start.item(), x.item()) == (1, 3)


@pytest.mark.parametrize("move", [lambda p: p[:, 0], Value.squeeze, lambda p: p.T.ravel()])
def test_predict_runs_a_reshaped_sigmoid_once_and_gives_classes(move):
    layer, calls = Layer(3, 1, "sigmoid", seed=0), []
    model = Sequential(layer, lambda p: calls.append(1) or move(p))
    assert_array_equal(model.predict(ROWS), layer.predict(ROWS), strict=True)
    assert len(calls) == 1


@pytest.mark.parametrize(
    "weight",
    [
        lambda: Value(np.ones(2)) * 0.1,
        lambda: Value(np.ones((2, 1))).T,
        lambda: Layer(2, 1).weight * 0.1,
        lambda: [Value(1.0) / Value(10.0)],
        lambda: {"scaled": -Value(1.0)},
    ],
)
def test_a_weight_that_a_constructor_computes_is_refused(weight):
    class Scaled(Module):
        def __init__(self):
            self.w = weight()

    with pytest.raises(TypeError, match=r"'w.*never be trained.*0\.1 \* array.*requires_grad=F"):
        Scaled()


def test_a_module_may_hold_constants_results_and_what_it_was_given():
    class Keeper(Module):
        def __init__(self, given):
            self.w, self.given = Value(0.1 * np.ones(2)), given
            self.constant = Value(np.ones(2), requires_grad=False) * 0.1
            self.fixed = Value(np.ones(2)) * 0.1
            self.fixed.requires_grad = False
            self(np.ones(2))

        def forward(self, x):
            self.out = self.w @ Value(x)
            return self.out

    model = Keeper(Value(1.0) * 2)
    assert model([3, 4]) is model.out
    assert [path for path, _ in model.named_parameters()] == ["w"]


def test_a_dataclass_gets_the_checks_and_names_of_any_constructor():
    @dataclasses.dataclass
    class Scaled(Module):
        scale: float

        def __post_init__(self):
            self.w = Value([1.0, 2.0]) * self.scale

    @dataclasses.dataclass
    class Right(Module):
        scale: float
        start: dataclasses.InitVar[float] = 1.0

        def __post_init__(self, start):
            self.ws = []
            self.ws.append(Value(start * self.scale))
            self.twice = self.ws[0] * 2
            self.constant = Value(3.0, requires_grad=False) * self.scale

    with pytest.raises(TypeError, match=r"'w'.*would never be trained"):
        Scaled(0.1)
    assert [(p.path, p.data) for p in Right(0.5, 4).parameters()] == [("ws.0", 2)]
