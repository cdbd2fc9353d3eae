import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import neural_network
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from tinygrad_edu.interop.sklearn import MLPClassifier
from tinygrad_edu.viz import draw_network

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
X, Y = load_iris(return_X_y=True)


def test_check_estimator():
    results = check_estimator(MLPClassifier(), on_skip=None)
    assert {r["check_name"] for r in results if r["status"] != "passed"} <= {
        "check_array_api_input"
    }


@pytest.mark.parametrize("sizes", [(10,), (50, 50), (100,)])
@pytest.mark.parametrize("activation", ["relu", "tanh"])
def test_level_with_scikit_learn_on_iris(sizes, activation):
    train, test, y, y_test = train_test_split(X, Y, test_size=0.3, random_state=42)
    ours, theirs = (
        np.median(
            [
                kind(sizes, activation, max_iter=3000, random_state=seed)
                .fit(train, y)
                .score(test, y_test)
                for seed in range(3)
            ]
        )
        for kind in (MLPClassifier, neural_network.MLPClassifier)
    )
    assert round(ours, 3) >= 0.978 and round((theirs - ours) * len(test)) <= 1


@pytest.mark.parametrize("solver", ["adam", "sgd"])
@pytest.mark.parametrize("y", [Y, Y == 1])
def test_from_the_same_weights_it_takes_scikit_learns_steps_and_stops_with_it(solver, y):
    options = {"hidden_layer_sizes": 5, "activation": "logistic", "solver": solver, "alpha": 3.0}
    options |= {"learning_rate_init": 0.02, "max_iter": 500, "random_state": 0, "tol": 1e-3}
    start = MLPClassifier(**options | {"learning_rate_init": 1e-300, "max_iter": 1}).fit(X, y)

    class SameStart(neural_network.MLPClassifier):
        def _init_coef(self, *_):
            return start.coefs_[len(self.coefs_)].copy(), start.intercepts_[len(self.coefs_)].copy()

    ours, theirs = MLPClassifier(**options).fit(X, y), SameStart(**options).fit(X, y)
    assert ours.n_iter_ == theirs.n_iter_ < 500
    # scikit-learn's Adam adds its 1e-8 before the bias correction, and PyTorch's after it.
    tolerance = 1e-3 if solver == "adam" else 1e-10
    assert_allclose(ours.loss_curve_, theirs.loss_curve_, atol=tolerance)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=tolerance)


def test_pipelines_searches_and_words_as_labels():
    frame, names = pd.DataFrame(X, columns=list("abcd")), load_iris().target_names[Y]
    pipeline = make_pipeline(
        StandardScaler(), MLPClassifier(8, learning_rate_init=0.02, random_state=0)
    )
    assert cross_val_score(pipeline, frame, names, cv=3).mean() > 0.93
    search = GridSearchCV(pipeline, {"mlpclassifier__alpha": [1000, 0.01]}, cv=3).fit(frame, names)
    assert search.best_params_ == {"mlpclassifier__alpha": 0.01}
    assert search.predict(frame[:1]).tolist() == ["setosa"]
    assert "softmax" in draw_network(search.best_estimator_[-1].model_).digraph.source


def test_it_names_the_solvers_and_says_when_it_ran_out_of_epochs():
    with pytest.raises(ValueError, match=r"got 'lbfgs'. Choose from: adam, sgd"):
        MLPClassifier(solver="lbfgs").fit(X, Y)
    with pytest.warns(ConvergenceWarning):
        MLPClassifier(max_iter=2).fit(X, Y)


def edit_in_place(model):
    model.coefs_[0][0] = 0
    model.intercepts_[1] += [1, 0, -1]


def replace_one(model):
    model.coefs_[-1] = np.ones((4, 3)) * [1, 2, 3]


def replace_all(model):
    model.coefs_ = [2 * w for w in model.coefs_]


@pytest.mark.parametrize("edit", [edit_in_place, replace_one, replace_all])
def test_an_edit_that_would_not_reach_the_model_is_an_error(edit):
    fitted = MLPClassifier(4, "tanh", max_iter=2).fit(X, Y)
    for model in fitted, pickle.loads(pickle.dumps(fitted)):
        before = model.predict_proba(X)
        with pytest.raises((ValueError, TypeError, AttributeError)):
            edit(model)
        assert (model.predict_proba(X) == before).all()
        model.model_.layers[0].weight.data = np.eye(4)
        assert (model.coefs_[0] == np.eye(4)).all()


@pytest.mark.parametrize(
    "setting",
    [
        {"n_iter_no_change": -1},
        {"n_iter_no_change": 0},
        {"n_iter_no_change": 1.5},
        {"tol": -1},
        {"alpha": -1},
        {"max_iter": 0},
        {"batch_size": 0},
        {"batch_size": "all"},
        {"learning_rate_init": -1},
        {"learning_rate_init": 0},
    ],
)
def test_settings_that_scikit_learn_refuses(setting):
    for kind in MLPClassifier, neural_network.MLPClassifier:
        with pytest.raises((TypeError, ValueError), match=next(iter(setting))):
            kind(**setting).fit(X, Y)


def test_the_inner_model_knows_the_columns_and_the_labels():
    frame, names = pd.DataFrame(X, columns=list("abcd")), load_iris().target_names[Y]
    estimator = MLPClassifier(max_iter=20, n_iter_no_change=np.inf).fit(frame, names)
    assert (estimator.model_.predict(frame[list("dcba")]) == estimator.predict(frame)).all()


def test_dates_as_labels():
    days = np.datetime64("2024-01-01") + Y * np.timedelta64(1, "D")
    for kind in MLPClassifier, neural_network.MLPClassifier:
        fitted = kind(learning_rate_init=0.01, random_state=0).fit(X, days)
        assert np.mean(fitted.predict(X) == days) > 0.9
