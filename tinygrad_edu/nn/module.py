"""Module: anything that holds parameters and computes with them."""

import textwrap
from collections import deque
from typing import Any, TypeGuard

import numpy as np

from .. import ops
from ..support.text import counted
from ..value import MOVES, Array, Value, as_value, more_ops, no_grad, origin, set_recording, stacked
from .tables import check_columns, finite

CLASSIFYING = (ops.sigmoid, more_ops.softmax, more_ops.step, more_ops.sign)


class Module:
    """The base of every network. A subclass sets its attributes and defines `forward(x)`.

    Its parameters are found by themselves: the Values among the attributes, also inside
    lists, tuples, dicts and other Modules.
    """

    known_columns: list[str] | None = None  # of the DataFrame that it was made for or trained on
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
        if self.known_columns and args:
            check_columns(self.known_columns, args[0])
        return self.forward(*args, **keywords)

    def predict(self, X: Any) -> Array:
        """Classes for a sigmoid, softmax, step or sign output, else numbers, as a plain array."""
        check_columns(known_columns(self), X)
        inputs = finite(stacked(X), "X")
        numbers, op = evaluate(self, inputs)
        if op in CLASSIFYING and np.isnan(numbers).any():
            raise ValueError(
                "Expected outputs to classify, got nan. The weights have probably overflowed: "
                "train a new model with a lower rate."
            )
        if op is not more_ops.softmax and numbers.shape == (*inputs.shape[:-1], 1):
            numbers = numbers[..., 0]
        return np.array(classes(numbers, op) if op in CLASSIFYING else numbers)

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
        for parameter in self.parameters():
            parameter.grad = None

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


def known_columns(model: Any) -> list[str] | None:
    """The column names that a model or its first layer knows."""
    columns, layers = getattr(model, "known_columns", None), getattr(model, "layers", None)
    return columns or (known_columns(layers[0]) if isinstance(layers, list) and layers else None)


def last_activation(output: Value) -> ops.Op | None:
    """The op that made an output. A sigmoid counts also if its result was reshaped after it."""
    return ops.sigmoid if origin(output) is ops.sigmoid else output.op


def evaluate(model: Module, inputs: Array) -> tuple[Array, ops.Op | None]:
    """A model's outputs, and the activation that they came from."""
    with no_grad():
        output = as_value(model(inputs))
    if output.op in MOVES:
        with set_recording(True):  # only a graph can tell what was moved
            output = as_value(model(inputs))
    return output.numbers, last_activation(output)


def classes(outputs: Any, last_op: ops.Op | None) -> Any:
    """The class numbers that a network's outputs stand for."""
    if last_op is more_ops.softmax:
        return outputs.argmax(axis=-1)
    return (outputs if last_op is more_ops.sign else outputs > 0.5).astype(int)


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
    for path, item in contents(root):
        if is_parameter(item) and path.count(".") >= item.path.count("."):
            item.path = path
