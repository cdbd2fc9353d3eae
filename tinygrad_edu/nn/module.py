"""Module: anything that holds parameters and computes with them."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Self

from ..data import outputs, schema
from ..ops import Numbers
from ..support.checks import check_mode
from ..value import Array, ArrayLike, Value
from .bookkeeping import Bookkeeping, is_parameter
from .calling import forward_of

CONTAINERS = list, tuple, dict, set, deque
Kinds = type | tuple[type, ...]  # as isinstance takes them


class Slot(NamedTuple):
    """A place in a model, where `holder[key]` is `item`. `load` puts other numbers there."""

    path: str  # such as "layers.0.weight"
    holder: Any  # a module's attributes, or a list or a dict among them
    key: Any
    item: Any


def walk(
    outer: Any,
    kinds: Kinds,
    enters: Callable[[Any], bool] = lambda item: True,  # `save` stays out of some containers
    prefix: str = "",
    seen: set[int] | None = None,
) -> Iterator[Slot]:
    """Each place in a module, a list or a dict, however deep, that holds one of these kinds."""
    seen = seen or {id(outer)}  # so that a module that holds itself is no endless loop
    holder = vars(outer) if isinstance(outer, Module) else outer  # vars gives its attributes
    entries = holder.items() if isinstance(holder, dict) else enumerate(holder)
    for key, item in entries:
        is_new = id(item) not in seen
        if not is_new and isinstance(item, (Value, Module)):
            continue  # two layers may share a weight, and a step must move that only once
        if isinstance(item, kinds):
            yield Slot(f"{prefix}{key}", holder, key, item)
        if isinstance(item, Value) and item.is_leaf:  # a result is listed at each of its places
            seen.add(id(item))
        elif is_new and isinstance(item, (Module, *CONTAINERS)) and enters(item):
            seen.add(id(item))
            yield from walk(item, kinds, enters, f"{prefix}{key}.", seen)


def contents(outer: object, kinds: Kinds) -> dict[str, Any]:
    """What the walk finds, by path."""
    return {slot.path: slot.item for slot in walk(outer, kinds)}


def modules_of(model: "Module") -> dict[str, "Module"]:
    """The model itself, at the path "", and each module inside."""
    return {"": model} | contents(model, Module)


class Module(Bookkeeping):
    """The base of every network. A subclass sets its attributes and defines `forward(x)`.

    Its parameters are the Values among the attributes, also in lists, dicts and other Modules.
    `p.requires_grad = False` freezes one, so that optimizers pass it by. A Value that was made
    with requires_grad=False is a constant, and no parameter.
    """

    # Bookkeeping wraps each subclass's constructor, to name the parameters when that has run.
    # It refuses `self.w = Value(a) * 0.1`, which is no leaf and so would never train.
    _find_parts = staticmethod(contents)  # for Bookkeeping, which has no walk of its own

    data_schema = schema.NO_DATA  # until `fit` records the columns and labels that it saw
    _training = True  # until eval() is called

    def forward(self, *args: Any, **keywords: Any) -> Any:
        """Compute the output. A subclass chooses its own parameters, usually one x."""
        raise NotImplementedError("Expected a forward method, got none. Define forward(self, x).")

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        """model(x) runs forward(x). On the way in, a table's columns get the order of `fit`."""
        return forward_of(self)(*args, **keywords)

    def named_parameters(self) -> list[tuple[str, Value]]:
        """Each weight once, frozen or not, with its path, such as "layers.0.weight"."""
        values = contents(self, Value)  # with any constants and computed Values
        return [(path, x) for path, x in values.items() if is_parameter(x)]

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

    def predict(self, X: ArrayLike) -> Numbers:
        """The answer for one sample or for each row: a label or a number, like the y of `fit`.

        Without `fit`, a sigmoid, softmax, step or sign output gives class numbers.
        """
        return outputs.predict(self, X, outputs.answers)  # model(X) with no graph, read as answers

    def predict_proba(self, X: ArrayLike) -> Numbers:
        """The probability of each of `classes`. With several sigmoid outputs, of yes for each."""
        return outputs.predict(self, X, outputs.probabilities)

    @property
    def classes(self) -> Array | Any:
        """The labels that `fit` saw, in the order of the outputs. None where there were none."""
        return vars(self).get("classes", self.data_schema.classes)

    @classes.setter
    def classes(self, own: object) -> None:
        vars(self)["classes"] = own  # a subclass may have its own use for so common a name
