"""MLP and fit behind scikit-learn's estimator interface."""

import warnings
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np

try:
    from sklearn import neural_network
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.utils import check_random_state
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'This needs scikit-learn. In the tinygrad_edu folder, run: pip install ".[sklearn]"'
    ) from error

from ..data.labels import read_labels
from ..data.schema import Schema
from ..losses import binary_cross_entropy_with_logits, cross_entropy
from ..nn import MLP
from ..optim import SGD, Adam, Optimizer
from ..support.checks import check_choice
from ..training import History, fit
from ..value import Array, ArrayLike, Op, Value, logits_behind

_PENALTY = Op(
    "penalty",
    lambda weights, strength: sum(np.vdot(w, w) for w in weights) * (strength / 2),
    lambda g, y, weights, strength: [w * (g * strength) for w in weights],
    variadic=True,
)


@dataclass(eq=False, repr=False)  # it writes __init__, which only stores the settings
class MLPClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier whose parameters mean what those of scikit-learn's MLPClassifier mean.

    The solvers are "adam", and "sgd" with Nesterov momentum of 0.9. Training stops when the
    loss has not fallen by `tol` for more than `n_iter_no_change` epochs. After `fit`, `model_`
    is the MLP, for the diagrams. `coefs_` and `intercepts_` are read-only.
    """

    hidden_layer_sizes: int | Sequence[int] = (100,)
    activation: str = "relu"
    _: KW_ONLY
    solver: str = "adam"
    alpha: float = 0.0001
    batch_size: int | str = "auto"
    learning_rate_init: float = 0.001
    max_iter: int = 200
    random_state: int | np.random.RandomState | None = None
    tol: float = 1e-4
    n_iter_no_change: int = 10

    _parameter_constraints = neural_network.MLPClassifier._parameter_constraints

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train a new network on the rows X and their labels y."""
        check_choice("solver", self.solver, ("adam", "sgd"))
        self._validate_params()
        rows, labels = validate_data(self, X, y, dtype=(np.float64, np.float32))
        check_classification_targets(labels)
        classes, numbers = np.unique(labels, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("Expected two or more classes, got one class. Add rows of another.")
        width, output = (1, "sigmoid") if len(classes) == 2 else (len(classes), "softmax")
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        sizes = [rows.shape[1], *np.ravel(self.hidden_layer_sizes), width]
        activation = self.activation.replace("logistic", "sigmoid")
        model = MLP(sizes, activation, output, seed=rng, dtype=rows.dtype)
        history = self._train(model, rows, numbers, rng)
        columns = list(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None
        model.data_schema = Schema(columns, rows.shape[1:], read_labels(classes))
        self.model_, self.classes_ = model, classes
        self.loss_curve_, self.n_iter_ = history.loss, len(history.loss)
        return self

    def _train(self, model: MLP, X: Array, numbers: Array, rng: np.random.Generator) -> History:
        weights, lr = [layer.weight for layer in model.layers], self.learning_rate_init
        error = binary_cross_entropy_with_logits if numbers.max() == 1 else cross_entropy
        best, stale = np.inf, 0

        def loss(output: Value, target: Array) -> Value:
            penalty: Value = _PENALTY(weights, self.alpha / len(target))
            return error(logits_behind(output), target) + penalty

        def has_settled(history: History) -> bool:
            nonlocal best, stale
            stale = stale + 1 if history.loss[-1] > best - self.tol else 0
            best = min(best, history.loss[-1])
            return stale > self.n_iter_no_change

        if self.solver == "adam":
            optimizer: Optimizer = Adam(model.parameters(), lr)
        else:
            optimizer = SGD(model.parameters(), lr, momentum=0.9, nesterov=True)
        history = fit(
            model,
            X,
            numbers,
            epochs=self.max_iter,
            batch_size=200 if self.batch_size == "auto" else int(self.batch_size),
            optimizer=optimizer,
            loss=loss,
            seed=rng,
            progress=False,
            on_epoch=has_settled,
        )
        if stale <= self.n_iter_no_change:
            message = f"The loss was still falling after max_iter={self.max_iter} epochs. Raise it."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return history

    @property
    def coefs_(self) -> tuple[Array, ...]:
        """Each layer's weights, inputs by neurons. They are read-only: edit those of `model_`."""
        return tuple(layer.weight.numbers.T for layer in self.model_.layers)

    @property
    def intercepts_(self) -> tuple[Array, ...]:
        """Each layer's biases, also read-only."""
        return tuple(layer.bias.numbers for layer in self.model_.layers)

    def predict_proba(self, X: ArrayLike) -> Array:
        """For each row, the probability of each of `classes_`."""
        check_is_fitted(self)
        return np.asarray(self.model_.predict_proba(validate_data(self, X, reset=False)))

    def predict(self, X: ArrayLike) -> Array:
        """The likeliest label for each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])
