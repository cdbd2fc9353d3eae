"""A table as people save it, read by pandas: the clean result, or a message with the cause."""

import io

import pandas as pd
import pytest

from tinygrad_edu import Neuron, Sequential, Standardize, fit

CSV = "hours,km,kind\n2.5,300,go\n60.5,20,wait\n5.5,250,go\n48.5,35,wait\n"


def predictions(text, **options):
    table = pd.read_csv(io.StringIO(text), **options)
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    model = Sequential(Standardize(X), Neuron(X.shape[1], seed=0))
    fit(model, X, y, seed=0)
    return model.predict(X).tolist()


@pytest.mark.parametrize(
    "options", [{}, {"dtype_backend": "numpy_nullable"}, {"dtype": {"kind": "category"}}]
)
def test_a_clean_file(options):
    assert predictions(CSV, **options) == ["go", "wait", "go", "wait"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CSV.replace(",", ";"), {}, "got none.*wrong separator"),
        (CSV.replace(",", ";").replace(".", ","), {"sep": ";"}, "'2,5' in row 0.*decimal="),
        (CSV.replace("300", '"1,300"'), {}, "'1,300' in row 0, column 'km'.*thousands="),
        (CSV.replace("250", "?"), {}, r"'\?' in row 2, column 'km'"),
        (CSV.replace("\n", ",\n"), {}, "'go' in row 0, column 'kind'"),
        (CSV.replace("go", "").replace("wait", ""), {}, "empty column: 'kind'"),
        (CSV.replace("35,wait", "35,"), {}, "target for every row.*row 3, column 'kind'"),
        (CSV.replace("35,wait", "35, "), {}, "spaces around them"),
        (CSV.replace(",", ", "), {}, "' go', ' wait'.*skipinitialspace=True"),
        (CSV.replace("go", "\xe9", 1).replace("go", "e\u0301"), {}, "look the same"),
        ("sep=,\n" + CSV, {}, "skiprows=1"),
        (
            CSV.replace("35,wait", "35,Wait"),
            {},
            "one spelling of each label in y, got 'Wait' and 'wait'",
        ),
        ("Orders,,\n" + CSV, {}, "'Unnamed: 1'.*skiprows="),
    ],
)
def test_the_cause_is_named(text, options, message):
    with pytest.raises(ValueError, match=message):
        predictions(text, **options)


def test_a_column_without_a_name_trains_and_is_pointed_out():
    with pytest.warns(UserWarning, match="'Unnamed: 0'.*index_col=0"):
        assert predictions(pd.read_csv(io.StringIO(CSV)).to_csv()) == predictions(CSV)


@pytest.mark.parametrize("separator", [";", "\t", "|"])
def test_a_wrong_separator_that_arrives_as_one_column(separator):
    table = pd.read_csv(io.StringIO(CSV.replace(",", separator)))
    model = Sequential(Standardize(pd.DataFrame({"hours": [1], "km": [2]})), Neuron(2))
    for use in model.predict, Standardize, lambda X: fit(Neuron(2), X, [0, 1, 0, 1]):
        with pytest.raises(ValueError, match="wrong separator: pass sep="):
            use(table)


def test_a_separator_at_the_end_of_each_line_leaves_the_last_column_empty():
    table = pd.read_csv(io.StringIO(CSV.replace("\n", ",\n")))
    with pytest.raises(ValueError, match="empty column: 'Unnamed: 3'"):
        fit(Neuron(3), table.iloc[:, :-1], table.iloc[:, -1])


def test_among_letters_a_space_is_a_label():
    model = Neuron(1)
    fit(model, [0, 1], ["a", " "], epochs=1)
    assert model.classes.tolist() == [" ", "a"]
