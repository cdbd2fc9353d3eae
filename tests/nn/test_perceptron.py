import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tinygrad_edu import Perceptron, Standardize, datasets


@pytest.mark.filterwarnings("ignore:Training rows")
@pytest.mark.parametrize(
    ("gate", "options", "errors", "weight", "bias"),
    [
        ("and", {}, [1, 3, 3, 2, 1, 0], [0.2, 0.1], -0.2),
        ("or", {}, [1, 2, 1, 0], [0.1, 0.1], 0),
        ("nand", {}, [2, 3, 3, 0], [-0.2, -0.1], 0.20000000000000004),
        ("or", {"fires_at_zero": True}, [2, 2, 1, 0], [0.1, 0.1], -0.1),
        ("nand", {"lr": 1}, [2, 3, 3, 2, 1, 0], [-2, -1], 3),
    ],
)
def test_gates(gate, options, errors, weight, bias):
    X, y = datasets.gate(gate)
    unit = Perceptron(**options).fit(X, y)
    assert (unit.errors, unit.converged) == (errors, True)
    assert_allclose([*unit.weight, unit.bias], [*weight, bias], rtol=1e-15)
    assert_array_equal(unit.predict(X), y)


def test_xor_never_converges_and_it_says_so():
    X, y = datasets.gate("xor")
    with pytest.warns(UserWarning, match="did not converge: 4 errors in epoch 20"):
        unit = Perceptron().fit(X, y, epochs=20)
    assert unit.errors == [2, 3] + [4] * 18
    assert (unit.weight.tolist(), unit.bias) == ([-0.1, 0], 0.1)
    assert unit.predict(X).tolist() == [1, 1, 0, 0] and "not converged" in repr(unit)


def test_it_says_when_rounding_decides():
    X, y = datasets.gate("nand")
    with pytest.warns(UserWarning, match=r"rows \[2\] lie on the boundary"):
        unit = Perceptron().fit(X, y)
    assert unit.weighted_sum([1, 0]) == pytest.approx(2.8e-17, abs=1e-18)
    unit.weight, unit.bias = unit.weight.round(1), round(unit.bias, 1)
    assert unit.predict([1, 0]) == 0


def test_the_table_of_updates():
    updates = Perceptron().fit(*datasets.gate("and")).updates
    header, _, first, *_ = str(updates).split("\n")
    assert len(updates) == 10
    assert header.split() == ["epoch", "x", "y", "z", "prediction", "error", "weight", "bias"]
    assert " ".join(first.split()) == "1 [1, 1] 1 0 0 1 [0.1, 0.1] 0.1"


def test_the_rate_only_scales_the_result():
    slow, fast = (Perceptron(lr).fit(*datasets.gate("and")) for lr in (0.25, 4))
    assert slow.errors == fast.errors and (slow.weight * 16 == fast.weight).all()


def test_urgent_orders_by_the_linear_rule():
    X, y = datasets.urgent_orders()
    scale = Standardize(X)
    unit = Perceptron().fit(scale(X), y)
    assert unit.errors == [16, 9, 9, 3, 8, 6, 6, 5, 6, 4, 0] and unit.on_boundary == []
    assert_allclose(
        [*unit.weight, unit.bias], [-0.8619579445095195, 0.4794094866309677, -0.2], 1e-12
    )
    w, km = unit.weight / scale.std, np.array([50, 200, 350])
    hours = scale.mean[0] - (unit.bias + w[1] * (km - scale.mean[1])) / w[0]
    assert hours.round(1).tolist() == [17.3, 31.8, 46.3]
    with pytest.warns(UserWarning, match="16 errors in epoch 200"):
        Perceptron().fit(X, y, epochs=200)


def test_urgent_orders_by_the_xor_rule():
    X, y = datasets.urgent_orders(rule="xor")
    X = Standardize(X)(X)
    with pytest.warns(UserWarning, match="did not converge"):
        unit = Perceptron().fit(X, y)
    assert (min(unit.errors), max(unit.errors), np.mean(unit.predict(X) == y)) == (74, 95, 0.425)
    assert str(unit.updates).endswith(f"… and {sum(unit.errors) - 1000:,} more")


@pytest.mark.parametrize("names", [(-1, 1), (False, True), ("no", "yes"), (1.0, 2.0)])
@pytest.mark.parametrize("hold", [list, pd.Series, pd.DataFrame, pd.Categorical])
def test_labels_come_back_as_they_were_given(names, hold):
    X, y = datasets.gate("and")
    labels = [names[i] for i in y]
    predicted = Perceptron().fit(X.astype(bool).tolist(), hold(labels)).predict(X).tolist()
    assert predicted == labels and type(predicted[0]) is type(labels[0])


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (pd.DataFrame({"a": [1, 2], "km": [3, None]}), [0, 1], "nan in row 1, column 'km'"),
        ([[1, "far"], [2, 3]], [0, 1], "'far' in row 0, column 1"),
        ([[1], [2]], [0, np.inf], "y, got inf in row 1"),
        ([[1], [2], [3]], pd.Series(["a", None, "b"], name="kind"), "row 1, column 'kind'"),
        ([[1], [2]], [0, 1, 1], "2 rows of X"),
        ([], [], "at least one sample"),
        ([[1], [2], [3]], [0, 1, 2], "two classes"),
    ],
)
def test_bad_data(X, y, message):
    with pytest.raises(ValueError, match=message):
        Perceptron().fit(X, y)


def test_predict_needs_training_and_the_right_width():
    with pytest.raises(RuntimeError, match="fit"):
        Perceptron().predict([1, 2])
    with pytest.raises(ValueError, match="Expected 2 inputs per sample, got 3"):
        Perceptron().fit(*datasets.gate("or")).predict([1, 2, 3])


@pytest.mark.parametrize("gate", ["and", "or", "nand", "nor"])
@pytest.mark.parametrize("lr", [0.01, 0.1, 0.3, 0.7, 1])
@pytest.mark.parametrize("fires_at_zero", [False, True])
def test_it_warns_just_where_rounding_changed_the_outcome(gate, lr, fires_at_zero, recwarn):
    X, y = datasets.gate(gate)
    exact, unit = (Perceptron(rate, fires_at_zero=fires_at_zero).fit(X, y) for rate in (1, lr))
    same = np.allclose([*unit.weight, unit.bias], lr * np.append(exact.weight, exact.bias))
    assert len(recwarn) == (0 if same else 1)


def test_and_or_and_nor_get_no_warning(recwarn):
    for gate in "and", "or", "nor":
        Perceptron().fit(*datasets.gate(gate))
    assert not recwarn
