"""Tables of polars are read as those of pandas are."""

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier

from tinygrad_edu import MLP, datasets, fit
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
