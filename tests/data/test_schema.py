"""What a model remembers of its data: columns, layout and labels."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tinygrad_edu import (
    MLP,
    Layer,
    Module,
    Neuron,
    Perceptron,
    Sequential,
    Standardize,
    Value,
    datasets,
    diagnose,
    fit,
    losses,
)

RAW, Y = datasets.urgent_orders(60)
X = Standardize(RAW)(RAW).data
FRAME = pd.DataFrame(X, columns=["hours", "km"])
THREE = np.digitize(X[:, 0], [-0.5, 0.5])


def trained(X=FRAME, y=Y, width=1, output=None, **options):
    output = output or ("sigmoid" if width == 1 else "softmax")
    model = MLP([X.shape[1] if X.ndim > 1 else 1, 6, width], output=output, seed=0)
    fit(model, X, y, **{"epochs": 60, "lr": 0.05, "seed": 0, **options})
    return model


@pytest.fixture(params=["fit", "Standardize", "Perceptron"])
def knowing(request):
    """A model that knows the columns hours and km."""
    if request.param == "Standardize":
        return Sequential(Standardize(FRAME), trained(X))
    return trained() if request.param == "fit" else Perceptron().fit(FRAME, Y)


def test_names_decide_in_a_row_or_a_table(knowing):
    swapped, expected = FRAME[["km", "hours"]], knowing.predict(X)
    assert (knowing.predict(swapped.to_numpy()) != expected).any()  # an array counts by position
    assert_array_equal(knowing.predict(swapped), expected)
    assert_array_equal(knowing.predict(pd.DataFrame(X)), expected)  # 0 and 1 are no names
    assert_array_equal(
        [knowing.predict(row) for _, row in swapped.iterrows()], expected, strict=True
    )


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (["hours", "Km"], "Missing: 'km'. Unknown: 'Km'"),
        (["km", "miles"], "Missing: 'hours'. Unknown: 'miles'"),
        (["hours", "km", "urgent"], "Missing: none. Unknown: 'urgent'"),
        (["hours", "km", "km"], "those that repeat"),
    ],
)
def test_other_columns_are_named(knowing, columns, message):
    for data in pd.DataFrame(1, [0, 1], columns), pd.Series(1, columns):
        with pytest.raises(ValueError, match=message):
            knowing.predict(data)


def test_a_dict_is_refused_with_a_way_to_keep_its_names(knowing):
    with pytest.raises(TypeError, match=r"pd\.Series"):
        knowing.predict({"km": 300, "hours": 10})


def test_every_function_goes_by_name():
    swapped, a, b = FRAME[["km", "hours"]], trained(), trained()
    assert_array_equal(a(swapped).data, a(X).data)
    assert_array_equal(a.predict_proba(swapped), a.predict_proba(X))
    assert diagnose(a, swapped, Y).loss == diagnose(a, X, Y).loss
    options = {"epochs": 2, "seed": 0}
    assert fit(a, swapped, Y, validation=(swapped, Y), **options) == fit(
        b, X, Y, validation=(X, Y), **options
    )
    assert a.data_schema.columns == b.data_schema.columns == ["hours", "km"]
    targets = fit(MLP([2, 2]), X, FRAME, epochs=1, lr=0, validation=(X, swapped))
    assert targets.val_loss == pytest.approx(targets.loss)


def test_a_standardize_inside_your_module_is_not_fed_another_order():
    class Mine(Module):
        def __init__(self):
            self.net, self.scale = Neuron(2), Standardize(FRAME)

        def forward(self, x):
            return self.net(self.scale(x))

    with pytest.raises(ValueError, match=r"X\[\['hours', 'km'\]\]"):
        fit(Mine(), FRAME[["km", "hours"]], Y)


@pytest.mark.parametrize("train", [trained, lambda X, y: Perceptron().fit(X, y)])
def test_rows_that_do_not_belong_together_are_refused(train):
    y = pd.Series(Y)
    with pytest.raises(ValueError, match="two different indexes"):
        train(FRAME.drop(3), y.drop(40))
    with pytest.raises(ValueError, match=r"y\.loc\[X\.index\]"):
        train(FRAME.sort_values("km"), y)


@pytest.mark.parametrize("keys", [None, ["first", "second"]])
def test_tables_from_concat_train(keys):
    joined = pd.concat([FRAME[:30], FRAME[30:].reset_index(drop=True)], keys=keys)
    for y in pd.Series(Y), pd.Series(Y, joined.index):
        assert_array_equal(trained(joined, y).predict_proba(X), trained().predict_proba(X))
    cause = "one index in two orders" if joined.index.is_unique else "two different indexes"
    with pytest.raises(ValueError, match=cause) as caught:
        trained(joined, pd.Series(Y, joined.index)[::-1])
    assert ("y.loc" in str(caught.value)) == joined.index.is_unique
    joined.iloc[31, 1] = np.nan
    with pytest.raises(ValueError, match=r"row 31 \(index"):
        trained(joined, Y)


@pytest.mark.parametrize("x", [X[:, 0], FRAME["hours"]])
@pytest.mark.parametrize("kind", ["network", "perceptron"])
def test_a_flat_x_is_one_column_everywhere(x, kind):
    y = X[:, 0] > 0.3
    model = trained(x, y) if kind == "network" else Perceptron().fit(x, y)
    expected = model.predict(X[:, :1])
    for given in x, list(x), FRAME[["hours"]]:
        assert_array_equal(model.predict(given), expected, strict=True)
        assert model.predict(given[:1]).shape == (1,)
    assert model.predict(2.0).shape == ()


@pytest.mark.parametrize("x", [X[:, 0], list(X[:, 0]), FRAME["hours"], Value(X[:, 0])])
def test_calling_the_model_takes_the_flat_x_that_fit_took(x):
    for model in Neuron(1), MLP([1, 2, 1], dtype=np.float32), Sequential(Standardize(x), Neuron(1)):
        fit(model, x, Y, epochs=1)
        column = x[:, None] if isinstance(x, Value) else X[:, :1]
        assert_array_equal(model(x).data, model(column).data, strict=True)
        assert model([2.0]).shape == model(x).shape[1:]


def test_a_forward_of_your_own_gets_a_flat_x_as_it_is():
    class Line(Module):
        def __init__(self):
            self.slope = Value(0)

        def forward(self, x):
            return self.slope * x

    line = Line()
    fit(line, X[:, 0], Y, epochs=1)
    assert (line(X[:, 0]).shape, line.predict(X[:, 0]).shape) == ((60,), (60,))


def test_a_loss_of_your_own_may_take_more_than_the_classes():
    def weighted(p, y):
        return ((p[:, 0] - y[:, 0]) ** 2 * y[:, 1]).mean()

    history = fit(Layer(2, 1, "sigmoid"), X, np.column_stack([Y, THREE > 0]), loss=weighted)
    assert history.loss[-1] < history.loss[0] and history.accuracy == []


def test_one_sample_of_one_column_stays_one_sample():
    model = trained(FRAME[["hours"]])
    given = [1.0], FRAME[["hours"]].iloc[0], FRAME["hours"][:1], [1.0, 2.0]
    assert [model.predict(x).shape for x in given] == [(), (), (1,), (2,)]
    with pytest.raises(ValueError, match="Unknown: 'km'"):
        model.predict(FRAME["km"])


@pytest.mark.parametrize(
    "names",
    [["no", "yes"], [-1, 1], [False, True], [1, 2], ["a", "b", "c"], [1, 2, 3], [3.5, 5, 8]],
)
@pytest.mark.parametrize("hold", [np.array, list, pd.Series, pd.DataFrame, pd.Categorical])
def test_labels_are_learned_and_come_back_as_they_were_given(names, hold):
    numbers, width = (Y, 1) if len(names) == 2 else (THREE, 3)
    labels = np.array(names)[numbers]
    model = trained(y=hold(labels), width=width, epochs=5, validation=(X, hold(labels)))
    plain = trained(y=numbers, width=width, epochs=5)
    assert_array_equal(model.classes, np.array(names), strict=True)
    assert_array_equal(model.predict(X), np.array(names)[plain.predict(X)], strict=True)
    p = model.predict_proba(X)
    assert_allclose(p.sum(axis=1), 1)
    assert_array_equal(model.classes[p.argmax(axis=1)], model.predict(X))
    assert model.predict_proba(X[0]).shape == (len(names),)


def test_categories_give_the_order_and_may_lack_rows():
    y = pd.Categorical.from_codes(2 * Y, ["low", "mid", "high"])
    assert trained(y=y, width=3).classes.tolist() == ["low", "mid", "high"]
    assert (
        trained(y=y).classes.tolist() == Perceptron().fit(X, y).classes.tolist() == ["low", "high"]
    )
    bins = pd.cut(FRAME["hours"], 3)
    assert np.mean(trained(y=bins, width=3).predict(X) == bins) > 0.9


def test_valid_class_numbers_stay_as_they_are():
    for y in Y + 1, Y + 1.0, pd.Categorical(Y + 1, [2, 1]):
        model = trained(y=y, width=3)
        assert_array_equal(model.classes, np.arange(3), strict=True)
        assert np.mean(model.predict(X) == Y + 1) > 0.9


@pytest.mark.parametrize("names", [["a", "b", "c"], [1, 2, 3]])
def test_a_second_fit_on_some_of_the_classes_keeps_their_places(names):
    labels = np.array(names)[THREE]
    model = trained(y=labels, width=3)
    for absent in 0, 2:
        assert (
            fit(model, X[absent != THREE], labels[absent != THREE], epochs=1, lr=0).accuracy[0]
            > 0.9
        )
        assert model.classes.tolist() == names
    stranger = np.array([*labels[1:], names[0] * 7])
    for data in {"y": stranger}, {"y": labels, "validation": (X, stranger)}:
        with pytest.raises(ValueError, match="among the model's classes"):
            fit(model, X, **data)


def test_a_new_last_layer_learns_new_classes():
    model = trained(y=np.array(["a", "b"])[Y])
    model.layers[-1] = Layer(6, 3, "softmax")
    with pytest.raises(ValueError, match="call fit again"):
        model.predict(X)
    fit(model, X, np.array(["a", "b", "c"])[THREE], epochs=1)
    assert model.classes.tolist() == ["a", "b", "c"]


def test_predict_answers_in_the_terms_of_y():
    fractions = 1 / (1 + np.exp(-X[:, 0]))
    model = trained(y=fractions)
    assert model.classes is None
    assert_allclose(model.predict(X), fractions, atol=0.05)
    for width, loss in (1, losses.binary_cross_entropy_with_logits), (2, losses.cross_entropy):
        words = np.array(["a", "b"])[Y]
        logits, usual = trained(X, words, width, "identity", loss=loss), trained(X, words, width)
        assert_array_equal(logits.predict(X), usual.predict(X))
        assert_allclose(logits.predict_proba(X), usual.predict_proba(X))


def test_numbers_have_no_classes_and_words_need_them():
    with pytest.raises(ValueError, match="no probabilities"):
        trained(output="identity").predict_proba(X)
    with pytest.raises(ValueError, match=r"got 'a' in row 0.*end the model in .sigmoid"):
        trained(y=["a", "b"] * 30, output="identity")


def test_a_loss_of_your_own_gets_your_numbers_as_they_are():
    def hinge(p, sign):
        assert set(np.unique(sign)) <= {-1, 1}
        return (1 - sign * (2 * p - 1)).relu().mean()

    assert np.mean(trained(y=2 * Y - 1, loss=hinge).predict(X) == Y) > 0.9


def test_a_row_counts_only_if_all_of_it_is_right():
    model, y = Layer(2, 10, "sigmoid"), np.eye(10)[np.arange(60) % 10]
    model.bias.data -= 50
    history = fit(model, X, y, epochs=1, lr=0, validation=(X, 0 * y))
    assert (history.accuracy, history.val_accuracy) == ([0], [1])
    assert model.predict(X).shape == model.predict_proba(X).shape == (60, 10)


class Lookup(Module):
    def __init__(self, last):
        self.table, self.last = Value(np.eye(5)), last

    def forward(self, x):
        return self.last(self.table[x])


@pytest.mark.parametrize("shape", [(40,), (40, 1), (40, 3)])
@pytest.mark.parametrize("kind", ["softmax", "sigmoid", "neuron"])
def test_a_module_can_index_with_its_input_and_has_a_class_per_position(shape, kind):
    tokens = np.random.default_rng(0).integers(5, size=shape, dtype=np.uint8)
    last = {"softmax": Layer(5, 5, "softmax"), "sigmoid": Layer(5, 1, "sigmoid")}.get(
        kind, Neuron(5)
    )
    model, words = Lookup(last), np.array(list("bcdea" if kind == "softmax" else "ababa"))[tokens]
    assert np.size(model.predict(tokens)) == tokens.size  # before any fit, too
    history = fit(model, tokens, words, lr=0.1, epochs=40, validation=(tokens, words), seed=0)
    assert history.accuracy[-1] == history.val_accuracy[-1] == 1
    assert_array_equal(np.ravel(model.predict(tokens.tolist())), words.ravel())
    assert_array_equal(np.ravel(model.predict(tokens[0])), words[:1].ravel())
    assert diagnose(model, tokens, words).findings == []


def test_integers_reach_any_other_module_as_floats():
    model = Sequential(lambda x: x**-1, Neuron(1, "identity"))
    x = np.arange(1, 200, dtype=np.uint8)
    assert fit(model, x, 1 / x, epochs=1, lr=0, seed=0) == fit(
        model, 1.0 * x, 1 / x, epochs=1, lr=0, seed=0
    )


@pytest.mark.parametrize("last", [Layer(2, 3, "softmax"), Layer(2, 1, "sigmoid"), Neuron(2)])
def test_x_may_have_more_axes(last):
    sequences, y = X.reshape(12, 5, 2), Y.reshape(12, 5)
    history = fit(last, sequences, y, epochs=2, validation=(sequences, y))
    assert history.val_accuracy[-1] == np.mean(last.predict(X) == Y)
    assert last.predict(sequences).shape == last.predict_proba(sequences).shape[:2] == (12, 5)
    assert last.predict(sequences[0]).shape == (5,)


def test_a_subclass_may_have_its_own_attribute_called_classes():
    model = Neuron(2)
    assert model.classes is None
    model.classes = 2
    fit(model, X, np.array(["a", "b"])[Y], epochs=1)
    assert model.classes == 2 and set(model.predict(X)) <= {"a", "b"}


def test_a_subclass_may_have_its_own_attribute_called_schema():
    model = Neuron(2)
    model.schema = "mine"
    fit(model, FRAME, np.array(["a", "b"])[Y], epochs=1)
    assert model.schema == "mine" and set(model.predict(FRAME)) <= {"a", "b"}


def test_a_subclass_may_have_its_own_method_called_train():
    class Student(Neuron):
        def train(self, X, y):
            return fit(self, X, y, epochs=2)

    assert len(Student(2).eval().train(X, Y).loss) == 2


def test_a_trained_model_keeps_its_labels_behind_a_new_first_layer():
    model = trained(X, THREE + 1, width=3)
    assert_array_equal(Sequential(Standardize(RAW), model).predict(RAW), model.predict(X))


def test_rarer_kinds_of_y():
    assert trained(y=[Decimal(k) / 2 for k in Y.tolist()], epochs=1).data_schema.fractions
    words = np.array(["a", "b"], np.dtypes.StringDType())[Y]
    assert trained(y=words, epochs=1).classes.tolist() == ["a", "b"]
    with pytest.raises(ValueError, match="Pass the whole column"):
        trained(y="kind")


@pytest.mark.parametrize("names", [["hours", "km"], ["hours left", "km"]])
def test_the_names_of_named_tuples_and_of_listed_rows_decide(names):
    frame = FRAME.set_axis(names, axis=1)
    swapped = frame[names[::-1]]
    rows = list(swapped.itertuples(index=False))
    for model in trained(frame), Perceptron().fit(frame, Y):
        expected = model.predict(X)
        assert_array_equal([model.predict(row) for row in rows], expected, strict=True)
        assert_array_equal(model.predict(rows), expected, strict=True)
        assert_array_equal(model.predict([row for _, row in swapped.iterrows()]), expected)
        with pytest.raises(ValueError, match="Unknown: 'Index'"):
            model.predict(next(swapped.itertuples()))


def test_fit_learns_the_names_of_named_tuples():
    model = Neuron(2)
    fit(model, list(FRAME.itertuples(index=False)), Y, epochs=1)
    assert_array_equal(
        model(next(FRAME[["km", "hours"]].itertuples(index=False))).data, model(X[0]).data
    )


def test_one_sample_gives_a_scalar():
    words = np.array(["a", "b"])[Y]
    for model in trained(y=words), trained(y=words, width=2), Perceptron().fit(X, words):
        assert {"a": 0, "b": 1}[model.predict(X[0])] == Y[0]
    assert {0: 0, 1: 1}[Neuron(2).predict(X[0])] in (0, 1)
    assert isinstance(trained(output="identity").predict(X[0]), float)


@pytest.mark.parametrize("hold", [np.array, pd.Series, lambda y: y.tolist()])
def test_dates_are_labels(hold):
    days = np.array(["2024-01-01", "2024-06-01"], "datetime64[D]")[Y]
    assert_array_equal(trained(y=hold(days)).predict(X) == days, trained().predict(X) == Y)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (X.T, Y, "transpose the one"),
        (X, Y[None], "transpose the one"),
        (X.T, Y[None], "transpose both"),
        (X.T, np.eye(3)[THREE].T, "transpose both"),
        (X, ["a"] * 60, "needs rows of two classes"),
        (X, np.array(["NaT", *["2024"] * 59], "datetime64[D]"), "a target for every row"),
    ],
)
def test_the_remedy_fits_the_case(X, y, message):
    for train in trained, Perceptron().fit:
        with pytest.raises(ValueError, match=message) as caught:
            train(X, y)
        assert "misspelt" not in str(caught.value) and "Drop rows" not in str(caught.value)


def test_a_row_too_few_is_not_taken_for_a_transposed_table():
    with pytest.raises(ValueError, match="Drop rows"):
        fit(MLP([2, 2]), X, X[1:])


@pytest.mark.parametrize("hold", [list, np.array, pd.Series, pd.DataFrame])
@pytest.mark.parametrize("width", [1, 2, 3])
def test_labels_that_differ_only_in_capitals_are_refused(hold, width):
    y = np.array(["cat", "Cat", "dog"])[THREE].tolist()
    with pytest.raises(ValueError, match=r"got 'Cat' and 'cat'.*lower case.*Categorical"):
        trained(y=hold(y), width=width)


@pytest.mark.parametrize(
    ("names", "hold"),
    [
        (["A", "a", "b"], list),
        (["A", "a", "<end>"], list),
        (["Cat", "cats", "dog"], list),
        (["Masse", "Maße", "dog"], list),
        (["AA", "Aa", "aa"], pd.Categorical),
        (["AA", "Aa", "aa"], lambda y: pd.DataFrame({"genes": y}, dtype="category")),
    ],
)
def test_letters_and_categories_may_differ_only_in_capitals(names, hold):
    y = np.array(names)[THREE]
    model = trained(y=hold(y.tolist()), width=3, validation=(FRAME, y))
    assert np.mean(model.predict(FRAME) == y) > 0.9
    assert diagnose(model, FRAME, y).loss < 0.3
