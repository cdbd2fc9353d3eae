"""MLP and fit behind scikit-learn's estimator interface."""

import warnings
from typing import Any, Self

import numpy as np

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.utils import check_random_state
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'This needs scikit-learn. In the tinygrad_edu folder, run: pip install ".[sklearn]"'
    ) from error

from .. import losses
from ..nn import MLP
from ..nn.schema import Schema
from ..optim import SGD, Adam
from ..support.checks import check_choice, check_count, check_rate
from ..training import History, fit
from ..value import Array, Op, Value, no_grad

_PENALTY = Op(
    "penalty",
    lambda weights, strength: sum(np.vdot(w, w) for w in weights) * (strength / 2),
    lambda g, y, weights, strength: [w * (g * strength) for w in weights],
    variadic=True,
)


class MLPClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier whose parameters mean what those of scikit-learn's MLPClassifier mean.

    The solvers are "adam", and "sgd" with Nesterov momentum of 0.9. Training stops when the
    loss has not fallen by `tol` for more than `n_iter_no_change` epochs. After `fit`, `model_`
    is the MLP, for the diagrams.
    """

    def __init__(
        self,
        hidden_layer_sizes: Any = (100,),
        activation: str = "relu",
        *,
        solver: str = "adam",
        alpha: float = 0.0001,
        batch_size: int | str = "auto",
        learning_rate_init: float = 0.001,
        max_iter: int = 200,
        random_state: Any = None,
        tol: float = 1e-4,
        n_iter_no_change: int = 10,
    ) -> None:
        self.hidden_layer_sizes, self.activation = hidden_layer_sizes, activation
        self.solver, self.alpha, self.batch_size = solver, alpha, batch_size
        self.learning_rate_init, self.max_iter = learning_rate_init, max_iter
        self.random_state, self.tol, self.n_iter_no_change = random_state, tol, n_iter_no_change

    def fit(self, X: Any, y: Any) -> Self:
        """Train a new network on the rows X and their labels y."""
        check_choice("solver", self.solver, ("adam", "sgd"))
        check_choice("activation", self.activation, ("identity", "logistic", "tanh", "relu"))
        alpha, lr = check_rate("alpha", self.alpha), self.learning_rate_init
        X, y = validate_data(self, X, y, dtype=(np.float64, np.float32))
        check_classification_targets(y)
        classes, numbers = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("Expected two or more classes, got one class. Add rows of another.")
        binary = len(classes) == 2
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        sizes = [X.shape[1], *np.ravel(self.hidden_layer_sizes), 1 if binary else len(classes)]
        model = MLP(sizes, self.activation.replace("logistic", "sigmoid"), seed=rng, dtype=X.dtype)
        params, weights = model.parameters(), [layer.weight for layer in model.layers]
        error = losses.binary_cross_entropy_with_logits if binary else losses.cross_entropy
        best, stale = np.inf, 0

        def loss(logits: Value, target: Array) -> Value:
            penalty: Value = _PENALTY(weights, alpha / len(target))
            return error(logits, target) + penalty

        def has_settled(history: History) -> bool:
            nonlocal best, stale
            stale = stale + 1 if history.loss[-1] > best - self.tol else 0
            best = min(best, history.loss[-1])
            return stale > self.n_iter_no_change

        history = fit(
            model,
            X,
            numbers,
            epochs=check_count("max_iter", self.max_iter),
            batch_size=200
            if self.batch_size == "auto"
            else check_count("batch_size", self.batch_size),
            optimizer=Adam(params, lr)
            if self.solver == "adam"
            else SGD(params, lr, 0.9, nesterov=True),
            loss=loss,
            seed=rng,
            progress=False,
            on_epoch=has_settled,
        )
        model.layers[-1].activation = "sigmoid" if binary else "softmax"
        model.schema = Schema(
            getattr(self, "feature_names_in_", np.array([])).tolist() or None, X.shape[1:], classes
        )
        self.model_, self.classes_ = model, classes
        self.loss_curve_, self.n_iter_ = history.loss, len(history.loss)
        self.coefs_ = [layer.weight.detach().data.T for layer in model.layers]
        self.intercepts_ = [layer.bias.detach().data for layer in model.layers]
        if stale <= self.n_iter_no_change:
            message = f"The loss was still falling after max_iter={self.max_iter} epochs. Raise it."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def predict_proba(self, X: Any) -> Array:
        """For each row, the probability of each of `classes_`."""
        check_is_fitted(self)
        with no_grad():
            p: Array = self.model_(validate_data(self, X, reset=False)).data
        return np.hstack([1 - p, p]) if p.shape[1] == 1 else p

    def predict(self, X: Any) -> Array:
        """The likeliest label for each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])
