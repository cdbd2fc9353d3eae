"""Plain data that the function hands to a Module is followed into its forward, or refused."""

from collections import namedtuple

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tinygrad_edu import MLP, Layer, Module, Sequential, Standardize, Value, fit, to_code
from tinygrad_edu.losses import mse

X, OTHER = np.random.default_rng(0).integers(0, 256, (2, 5, 2))
Y = np.arange(5.0)


class Net(Module):
    def __init__(self, compute):
        self.layer, self.table = Layer(2, 1, "identity", seed=0), Value(np.arange(256.0), "table")
        self.layer.weight.label, self.compute = "w", compute

    def forward(self, x):
        return self.compute(self, x)


AS_IT_IS = {
    "a layer": lambda self, x: self.layer(x),
    "a Value": lambda self, x: self.layer(Value(x) / 255),
    "a constant": lambda self, x: self.layer(Value(x, requires_grad=False) / 255),
    "an op": lambda self, x: (self.layer.weight * x).sum(1) / len(x),
}
COMPUTING = {
    "scaled": lambda self, x: self.layer(x / 255),
    "a scaled Value": lambda self, x: self.layer(Value(x / 255)),
    "centred": lambda self, x: self.layer(x - x.mean()),
    "reversed": lambda self, x: self.layer(x[::-1]),
    "by NumPy": lambda self, x: self.layer(np.log1p(x)),
    "beside itself": lambda self, x: self.layer(x) + self.layer(np.ones(2) * x),
}


def assert_right_for_other_rows(model, code, name="x"):
    assert_array_equal(code.inputs[name], X)
    value, gradients = code.function(**code.inputs | {name: OTHER})
    loss = mse(model(OTHER), Y)
    loss.backward()
    assert_allclose(value, loss.item())
    assert_allclose(gradients["w"], model.layer.weight.grad)


@pytest.mark.parametrize("name", AS_IT_IS | COMPUTING)
@pytest.mark.parametrize("dtype", [float, int])
@pytest.mark.parametrize("by_keyword", [False, True])
def test_an_array_is_followed_into_forward(name, dtype, by_keyword):
    model, rows = Net((AS_IT_IS | COMPUTING)[name]), X.astype(dtype)
    code = to_code(lambda: mse(model(x=rows) if by_keyword else model(rows), Y))
    assert_right_for_other_rows(model, code)


@pytest.mark.parametrize("name", AS_IT_IS)
@pytest.mark.parametrize("hold", [list, np.ndarray.tolist, pd.DataFrame])
def test_a_list_or_a_table_may_go_into_the_graph_as_it_is(name, hold):
    model = Net(AS_IT_IS[name])
    code = to_code(lambda: mse(model(hold(X)), Y))
    (rows,) = [name for name, x in code.inputs.items() if x.shape == X.shape]
    assert_right_for_other_rows(model, code, rows)


@pytest.mark.parametrize(
    ("compute", "hold"),
    [
        *((COMPUTING[name], pd.DataFrame) for name in COMPUTING),
        (lambda self, x: self.layer(x.to_numpy()), pd.DataFrame),
        (lambda self, x: self.layer(x[[1, 0]]), lambda X: pd.DataFrame(X).assign(word="a")),
        (lambda self, x: self.layer(np.array(x) / 255), np.ndarray.tolist),
        (lambda self, x: self.layer([[a / 255, b] for a, b in x]), np.ndarray.tolist),
    ],
)
def test_computing_with_a_list_or_a_table_is_refused(compute, hold):
    with pytest.raises(TypeError, match=r"a list or a table.*pass that as an argument"):
        to_code(lambda: mse(Net(compute)(hold(X)), Y))


@pytest.mark.parametrize("name", COMPUTING)
def test_the_remedy_works(name):
    model = Net(COMPUTING[name])
    code = to_code(lambda x: mse(model(x), Y), np.array(X.tolist()))
    assert_right_for_other_rows(model, code)


@pytest.mark.parametrize("hold", [np.array, list])
def test_a_module_may_look_its_input_up(hold):
    model = Net(lambda self, x: self.table[x] ** 2)
    code = to_code(lambda: model(hold([1, 2])).sum())
    (name,) = set(code.inputs) - {"table"}
    assert code.function(**code.inputs | {name: [3, 4]})[0] == 25


def test_a_function_at_the_start_of_a_sequential_is_followed():
    model = Sequential(lambda x: x / 255, Layer(2, 1, seed=0))
    code = to_code(lambda: mse(model(X), Y))
    assert_allclose(code.function(**code.inputs | {"x": OTHER})[0], mse(model(OTHER), Y).item())


def test_settings_words_and_values_reach_forward_as_they_are():
    class Recurrent(Module):
        def forward(self, pair, state, words, steps):
            assert (words, steps) == (["a", "b"], 2)
            return (state[0] * (pair[0] / 2).sum() + state[1] * pair[1].sum()).sum()

    state = Value(1.0, "h"), Value([1.0, 2.0], "c")
    code = to_code(lambda: Recurrent()((X, Y), state, ["a", "b"], steps=2))
    assert sorted(x.shape for x in code.inputs.values()) == [(), (2,), (5,), (5, 2)]


def test_two_values_of_one_array_add_up_its_gradient():
    code = to_code(lambda x: (Value(x) * 2 + Value(x) * 3).sum(), np.ones(2))
    assert code.function([5, 6])[1]["x"].tolist() == [5, 5]


@pytest.mark.parametrize("fitted", [False, True])
def test_a_table_in_another_order_is_refused_by_the_code_and_the_remedy_works(fitted):
    table = pd.DataFrame(X, columns=["a", "{b}'"])
    model = MLP([2, 1], seed=0) if fitted else Sequential(Standardize(table), MLP([2, 1], seed=0))
    if fitted:
        fit(model, table, Y, epochs=1, seed=0)
    reordered = table[table.columns[::-1]]
    code = to_code(lambda: mse(model(reordered), Y))
    with pytest.raises(ValueError, match=r"x with the columns \['a', .*Put them in that order"):
        code.function(**code.inputs | {"x": reordered})
    for rows in table, X, pd.DataFrame(X):
        inputs = code.inputs | {"x": rows, "target": pd.DataFrame({"y": Y})}
        assert_allclose(code.function(**inputs)[0], mse(model(table), Y).item())


@pytest.mark.parametrize("row", [pd.Series({"b": 1, "a": 2}), namedtuple("Row", "b a")(1, 2)])
def test_so_is_one_row_in_another_order(row):
    model = Sequential(Standardize(pd.DataFrame(X, columns=["a", "b"])), Layer(2, 1))
    code = to_code(lambda: model(row).sum())
    assert code.inputs["x"].tolist() == [2, 1]
    with pytest.raises(ValueError, match="Put them in that order"):
        code.function(**code.inputs | {"x": row})


def test_forward_writes_into_the_callers_own_containers():
    class Noting(Net):
        def forward(self, x, notes, outputs):
            notes["h"] = self.layer(x)
            outputs.append(notes["h"])
            return notes["h"].sum()

    def f():
        notes, outputs = {}, []
        return model(X, notes, outputs) + sum(h.sum() for h in [*notes.values(), *outputs])

    model = Noting(None)
    code = to_code(f)
    assert_allclose(code.function(**code.inputs)[0], f().item())


def test_a_test_of_type_takes_the_branch_that_it_takes_without_to_code():
    model = Net(lambda self, x: self.layer(x / 255 if isinstance(x, np.ndarray) else x))
    assert_right_for_other_rows(model, to_code(lambda: mse(model(X), Y)))
    model = Net(lambda self, x: self.layer(x[::-1] if isinstance(x, pd.DataFrame | list) else x))
    for rows in pd.DataFrame(X), X.tolist():
        with pytest.raises(TypeError, match="a list or a table"):
            to_code(lambda rows=rows: mse(model(rows), Y))


def test_what_forward_keeps_of_its_input_is_real_afterwards():
    def remembering(self, x):
        self.last, self.means = x, [x.mean(0)]
        return self.layer(x)

    model = Net(remembering)
    to_code(lambda: mse(model(X), Y))
    assert type(model.last) is type(model.means[0]) is np.ndarray
    assert_array_equal(model.last, X)


def test_a_pair_of_arrays_is_followed_and_a_dict_of_them_refused():
    model = Net(lambda self, pair: self.layer(pair[0] / 255).sum() * pair[1].mean())
    code = to_code(lambda: model((X, X)))
    value, _ = code.function(**code.inputs | {"x": OTHER, "x_2": 2 * X})
    assert_allclose(value, model((OTHER, 2 * X)).item())
    with pytest.raises(TypeError, match="a list or a table"):
        to_code(lambda: model({0: X, 1: X}))


def test_a_shape_is_a_setting_and_a_table_tells_its_shape():
    class Reshaping(Net):
        def forward(self, x, shape):
            return self.layer(x).reshape(*shape).sum() / x.shape[0]

    model = Reshaping(None)
    code = to_code(lambda: model(pd.DataFrame(X), (1, 5)))
    assert_allclose(code.function(**code.inputs)[0], model(X, (1, 5)).item())


def test_a_layer_takes_any_numbers_in_place_of_its_booleans():
    model = MLP([2, 1], seed=0)
    code = to_code(lambda: mse(model(X > 100), Y))
    assert_allclose(code.function(**code.inputs | {"x": OTHER})[0], mse(model(OTHER), Y).item())


def test_a_value_of_whole_numbers_has_its_gradient():
    code = to_code(lambda w: (Value(w) ** 2).sum(), np.array([1, 2]))
    assert code.function(w=[3, 4])[1]["w"].tolist() == [6, 8]


def test_a_models_columns_are_written_once_however_often_it_is_called():
    scale, w = Standardize(pd.DataFrame(X, columns=["a", "b"])), Value(1.0)
    code = to_code(lambda: sum((scale(X) * w).sum() for _ in range(3)))
    assert code.source.count("['a', 'b']") == 1
