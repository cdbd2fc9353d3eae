"""Module: anything that holds parameters and computes with them."""

from typing import Any, Self

from ..data import outputs, schema
from ..support.checks import check_mode
from ..value import Value, set_recording, updating
from .parts import Bookkeeping, is_parameter, modules_of, walk


class Module(Bookkeeping):
    """The base of every network. A subclass sets its attributes and defines `forward(x)`.

    Its parameters are the Values among the attributes, also in lists, dicts and other Modules.
    """

    data_schema = schema.NO_DATA  # until `fit` records the columns and labels that it saw
    _training = True

    def forward(self, x: Any) -> Any:
        """Compute the output."""
        raise NotImplementedError("Expected a forward method, got none. Define forward(self, x).")

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        """model(x) runs forward(x)."""
        if args and self.data_schema is not schema.NO_DATA:  # after fit, column names decide
            args = schema.as_in_fit(self, args[0]), *args[1:]
        if updating.get():  # under no_grad, `h += ...` in forward must not change a leaf
            with set_recording(False, updates=False):
                return self.forward(*args, **keywords)
        return self.forward(*args, **keywords)

    def named_parameters(self) -> list[tuple[str, Value]]:
        """Each weight once, frozen or not, with its path, such as "layers.0.weight"."""
        return [(path, x) for path, *_, x in walk(self, Value) if is_parameter(x)]

    def parameters(self) -> list[Value]:
        """Each weight once, frozen or not: layer by layer, weight before bias."""
        return [p for _, p in self.named_parameters()]

    def num_parameters(self) -> int:
        """How many numbers training can change."""
        return sum(p.size for p in self.parameters() if p.requires_grad)

    def zero_grad(self) -> None:
        """Clear the gradients, which each backward pass would otherwise add to."""
        for p in self.parameters():
            p.grad = None

    @property
    def training(self) -> bool:
        """Whether to act as in training. False after `eval()`, in `predict` and in pictures."""
        return self._training and not outputs.in_evaluation.get()

    @training.setter
    def training(self, training: bool) -> None:
        self._training = bool(training)

    def train(self, mode: bool = True) -> Self:
        """Set `training` here and in all modules inside. To learn from data, call `fit`."""
        check_mode(mode)
        for module in modules_of(self).values():
            module.training = mode
        return self

    def eval(self) -> Self:
        """Switch `training` off, so that model(x) computes as `predict` does."""
        return Module.train(self, False)

    def predict(self, X: Any) -> Any:
        """The answer for one sample or for each row, in the terms of the y that `fit` saw.

        Without `fit`: class numbers for a sigmoid, softmax, step or sign output, else numbers.
        """
        return outputs.predict(self, X, outputs.answers)

    def predict_proba(self, X: Any) -> Any:
        """The probability of each of `classes`. With several sigmoid outputs, of yes for each."""
        return outputs.predict(self, X, outputs.probabilities)

    @property
    def classes(self) -> Any:
        """The labels that `fit` saw, in the order of the outputs. None where there were none."""
        return vars(self).get("classes", self.data_schema.classes)

    @classes.setter
    def classes(self, own: Any) -> None:
        vars(self)["classes"] = own  # a subclass may have its own use for so common a name
