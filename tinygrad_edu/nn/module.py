"""Module: anything that holds parameters and computes with them."""

import textwrap
from collections import deque
from typing import Any, Self, TypeGuard

import numpy as np

from ..data.outputs import answers, evaluate, in_evaluation, probabilities
from ..data.schema import Schema, read_samples
from ..data.tables import by_name
from ..support.text import counted
from ..value import Array, Value, as_value, refuse_inside_grad, set_recording, updating


class Module:
    """The base of every network. A subclass sets its attributes and defines `forward(x)`.

    Its parameters are found by themselves: the Values among the attributes, also inside
    lists, tuples, dicts and other Modules.
    """

    data_schema = Schema()  # what it knows of its data
    _training = True
    _named = False

    def forward(self, x: Any) -> Any:
        """Compute the output."""
        raise NotImplementedError(
            f"Expected a forward method on {type(self).__name__}, got none. "
            "Define forward(self, x)."
        )

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        if not self._named:  # lists that were filled after they were assigned
            self._named = True
            name_parameters(self)
        if args and self.data_schema is not Module.data_schema:
            args = (self._as_in_fit(args[0]), *args[1:])
        if updating.get():  # under no_grad, `h += ...` in forward must not change a leaf
            with set_recording(False):
                return self.forward(*args, **keywords)
        return self.forward(*args, **keywords)

    def _as_in_fit(self, x: Any) -> Any:
        """x with its columns in the known order, and as a column if `fit` took a flat one."""
        x = by_name(self.data_schema.columns, x)
        if self.data_schema.sample_shape == () and self._starts_with_a_layer():
            flat = as_value(x, label="x")
            if flat.ndim == 1 and len(flat) > 1:  # one number is one sample, as for any layer
                return flat[:, None]
        return x

    def _starts_with_a_layer(self) -> bool:
        """A layer would refuse a flat x. A forward of the user's may have its own use for it."""
        return False

    def predict(self, X: Any) -> Array:
        """The answer for one sample or for each row, in the terms of the y that `fit` saw.

        Without `fit`: class numbers for a sigmoid, softmax, step or sign output, else numbers.
        """
        refuse_inside_grad(X, "predict")
        rows, single = read_samples(self, X)
        found = answers(*evaluate(self, rows), self.data_schema)
        return np.array(found[0, ...] if single else found)

    def predict_proba(self, X: Any) -> Array:
        """The probability of each of `classes`, along the last axis.

        Several sigmoid outputs are questions of their own, and each gets its probability of yes.
        """
        refuse_inside_grad(X, "predict_proba")
        rows, single = read_samples(self, X)
        found = probabilities(*evaluate(self, rows), self.data_schema)
        return np.array(found[0] if single else found)

    @property
    def classes(self) -> Any:
        """The labels that `fit` saw, in the order of the outputs. None where there were none."""
        return vars(self).get("classes", self.data_schema.classes)

    @classes.setter
    def classes(self, own: Any) -> None:
        vars(self)["classes"] = own  # a subclass may have its own use for so common a name

    @property
    def training(self) -> bool:
        """Whether to act as in training. False after `eval()`, in `predict` and in pictures."""
        return self._training and not in_evaluation.get()

    @training.setter
    def training(self, training: bool) -> None:
        self._training = bool(training)

    def train(self, mode: bool = True) -> Self:
        """Set `training` here and in all modules inside. To learn from data, call `fit`."""
        if not isinstance(mode, bool | np.bool_):
            raise TypeError(
                f"Expected True or False, got {type(mode).__name__}. train() only switches "
                "layers such as Dropout on. To learn from data, call fit(model, X, y)."
            )
        for _, item in [("", self), *contents(self)]:
            if isinstance(item, Module):
                item.training = mode
        return self

    def eval(self) -> Self:
        """Switch `training` off, so that model(x) computes as `predict` does."""
        return Module.train(self, False)

    def named_parameters(self) -> list[tuple[str, Value]]:
        """Each trainable Value once, with its path, such as "layers.0.weight"."""
        return [(path, x) for path, x in contents(self) if is_parameter(x)]

    def parameters(self) -> list[Value]:
        """Each trainable Value once: layer by layer, weight before bias."""
        return [parameter for _, parameter in self.named_parameters()]

    def num_parameters(self) -> int:
        """How many numbers training can change."""
        return sum(parameter.size for parameter in self.parameters())

    def zero_grad(self) -> None:
        """Clear the gradients, which each backward pass would otherwise add to."""
        frozen = [x for _, x in contents(self) if isinstance(x, Value) and not x.requires_grad]
        for x in self.parameters() + frozen:
            x.grad = None

    def __setattr__(self, name: str, item: Any) -> None:
        computed = isinstance(item, Value) and item.op is not None and not is_parameter(item)
        if is_parameter(vars(self).get(name)) and (computed or not isinstance(item, Value | None)):
            got = "a computed one" if computed else type(item).__name__
            raise TypeError(
                f"Expected a new Value(...) for parameter {name!r}, got {got}. To set its numbers, "
                f"write `.{name}.data = ...`. If it is no parameter, give it requires_grad=False."
            )
        super().__setattr__(name, item)
        name_parameters({name: item})

    def _details(self) -> list[str]:
        """What the repr says before the count of parameters."""
        return []

    def _headline(self) -> str:
        details = [*self._details(), counted(self.num_parameters(), "parameter")]
        return f"{type(self).__name__}({', '.join(details)})"

    def __repr__(self) -> str:
        lines, paths = [self._headline()], list[str]()
        for path, item in contents(self):
            if isinstance(item, Module) and item is not self:
                depth = 1 + sum(path.startswith(f"{outer}.") for outer in paths)
                lines.append(textwrap.indent(f"{path}: {item._headline()}", "  " * depth))
                paths.append(path)
        return "\n".join(lines)


def is_parameter(item: Any) -> TypeGuard[Value]:
    return isinstance(item, Value) and item.requires_grad and not item.inputs


def contents(root: Any) -> list[tuple[str, Any]]:
    """Every Module and Value inside root, once each, with its path."""
    found: list[tuple[str, Any]] = []
    _search("", root, {id(root)}, found)
    return found


_SEARCHED = (Value, Module, list, tuple, dict, set, deque)


def _search(prefix: str, container: Any, seen: set[int], found: list[tuple[str, Any]]) -> None:
    if isinstance(container, Module):
        container = vars(container)
    for key, item in container.items() if isinstance(container, dict) else enumerate(container):
        if isinstance(item, _SEARCHED) and id(item) not in seen:
            seen.add(id(item))
            path = f"{prefix}{key}"
            if isinstance(item, (Value, Module)):
                found.append((path, item))
            if not isinstance(item, Value):
                _search(f"{path}.", item, seen, found)


def name_parameters(root: Any) -> None:
    """Name each parameter by its path. The outermost module, whose path is longest, decides."""
    layers = 0
    for path, item in contents(root):
        if is_parameter(item) and path.count(".") >= item.path.count("."):
            item.path, item.layers_before = path, layers
        if isinstance(item, Value) and path.endswith("weight"):  # a frozen layer counts too
            layers += 1
