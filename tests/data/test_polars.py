"""Tables of polars are read as those of pandas are."""

import datetime
import re

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier

from tinygrad_edu import MLP, Standardize, Value, datasets, fit
from tinygrad_edu.viz import plot_boundary, plot_fit

X, Y = datasets.moons(40)
TABLE = pl.DataFrame({"hours": X[:, 0], "km": X[:, 1]})
WORDS = np.array(["now", "later"])[Y]


def trained(X, y, width=2):
    model = MLP([width, 3, 1], output="sigmoid", seed=0)
    fit(model, X, y, epochs=5, lr=0.1, seed=0)
    return model


@pytest.mark.parametrize("hold", [pl.Series.clone, pl.Series.to_frame])
@pytest.mark.parametrize(
    ("dtype", "classes"),
    [
        (pl.String, ["later", "now"]),
        (pl.Categorical, ["later", "now"]),
        (pl.Enum(["now", "never", "later"]), ["now", "later"]),
    ],
)
def test_labels_are_sorted_unless_their_type_lists_them(dtype, classes, hold):
    model = trained(TABLE, hold(pl.Series(WORDS, dtype=dtype)))
    assert model.classes.tolist() == classes
    expected = trained(X, classes[1] == WORDS).predict_proba(X)
    assert (model.predict_proba(TABLE["km", "hours"]) == expected).all()


def test_columns_without_names_count_by_position():
    model = trained(TABLE, WORDS)
    assert (model.predict_proba(pl.DataFrame(X)) == model.predict_proba(TABLE)).all()
    named, unnamed = TABLE["km"], pl.Series(X[:, 1])
    first, second = trained(named, WORDS, width=1), trained(unnamed, WORDS, width=1)
    assert (first.predict_proba(unnamed) == second.predict_proba(named)).all()


def test_a_plot_hands_the_names_to_another_librarys_model():
    """Without them scikit-learn warns, which is an error in these tests."""
    ax = plot_boundary(DecisionTreeClassifier().fit(TABLE, WORDS), TABLE, WORDS)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("hours", "km")
    hours, km = TABLE.select("hours"), TABLE["km"]
    assert plot_fit(LinearRegression().fit(hours, km), hours, km).get_xlabel() == "hours"


DAY = datetime.datetime(2024, 1, 1, 9)


@pytest.mark.parametrize("beside", [pl.Float64, pl.Int64])
@pytest.mark.parametrize(
    ("cell", "dtype"),
    [
        (DAY.date(), pl.Date),
        (DAY, pl.Datetime),
        (DAY, pl.Datetime("ns", "UTC")),
        (DAY - DAY, pl.Duration),
        (DAY.time(), pl.Time),
    ],
)
def test_times_are_no_numbers_until_they_are_converted(cell, dtype, beside):
    table = TABLE.cast(beside).with_columns(km=pl.Series([cell] * len(X), dtype=dtype))
    for use in Standardize, trained(TABLE, WORDS).predict, lambda X: trained(X, WORDS):
        with pytest.raises(ValueError, match=r"got datetime.* in row 0, column 'km'"):
            use(table)
    for use in Value, Value(1.0).__mul__, MLP([2, 1]):
        with pytest.raises(TypeError, match="real numbers, got datetime"):
            use(table)
    counted = table.cast(pl.Int64)
    assert (Value(counted).data == counted.to_numpy()).all()


def test_dates_can_still_be_labels():
    days = [DAY.date(), DAY.date().replace(month=6)]
    assert trained(TABLE, pl.DataFrame({"due": [days[k] for k in Y]})).classes.tolist() == days


CSV = "hours,km\n2.5,1300\n60.5,20\n"


def read(text, **options):
    return pl.read_csv(text.encode(), **options)


def means(table):
    return Standardize(table).mean.tolist()


def test_a_saved_index_is_pointed_out():
    table = read(",hours,km\n0,2.5,1300\n1,60.5,20\n")
    with pytest.warns(UserWarning, match=r"""column '' of X counts as an input.*drop\(""\)"""):
        assert means(table) == [0.5, 31.5, 660]
    assert means(table.drop("")) == [31.5, 660]


@pytest.mark.parametrize(
    ("text", "given", "words", "mend"),
    [
        (CSV.replace(",", ";"), {}, "separator=';'", {"separator": ";"}),
        ("sep=,\n" + CSV, {}, "skip_rows=1", {"skip_rows": 1}),
        ("Orders,\n" + CSV, {}, "skip_rows=", {"skip_rows": 1}),
        (
            CSV.replace(",", ";").replace(".", ","),
            {"separator": ";"},
            "decimal_comma=True",
            {"decimal_comma": True},
        ),
    ],
)
def test_a_remedy_names_the_option_of_polars(text, given, words, mend):
    with pytest.raises(ValueError, match=words):
        means(read(text, **given))
    assert means(read(text, **given, **mend)) == [31.5, 660]


def test_a_title_above_three_columns():
    with pytest.raises(ValueError, match="skip_rows="):
        means(read("Orders,,\na,b,c\n1,2,3\n"))


def test_the_remedy_for_thousands():
    table = read(CSV.replace("1300", '"1,300"'))
    with pytest.raises(ValueError, match=re.escape('.str.replace_all(",", "").cast(float)')):
        means(table)
    assert means(table.with_columns(table["km"].str.replace_all(",", "").cast(float)))[1] == 660


def test_the_remedy_for_samples_in_columns():
    X, y = TABLE.transpose(), pl.DataFrame({"urgent": Y}).transpose()
    with pytest.raises(ValueError, match=re.escape("both with .transpose()")):
        trained(X, y)
    assert trained(X.transpose(), y.transpose()).classes.tolist() == [0, 1]


def test_the_remedies_for_labels_and_for_one_row_work_in_polars():
    X, model = pl.DataFrame({"a": [0.0, 1, 2], "b": [1.0, 0, 2]}), MLP([2, 3], output="softmax")
    y = pl.Series(["go", "Go ", "wait"])
    with pytest.raises(ValueError, match=r"y\.str\.strip_chars\(\)"):
        fit(model, X, y)
    with pytest.raises(ValueError, match="lower case"):
        fit(model, X, y.str.strip_chars())
    y = y.str.strip_chars().str.to_lowercase()
    with pytest.raises(ValueError, match="polars Enum"):
        fit(model, X, y)
    fit(model, X, y.cast(pl.Enum(["go", "wait", "stop"])), epochs=1)
    row = X.row(0, named=True)
    with pytest.raises(TypeError, match=r"pl\.DataFrame\(\[X\]\)"):
        model.predict(row)
    assert model.predict(pl.DataFrame([row])) == model.predict(X)[0]
    fit(MLP([2, 2], output="softmax"), X, pl.Series(["Aa", "AA", "Aa"], dtype=pl.Categorical))
