"""The one walk through a model, and the bookkeeping that every Module does with it."""

import functools
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeGuard

from ..support.text import counted
from ..value import Value
from .activations import activation_name


class Bookkeeping:
    """It tells parameters their names for the pictures, never loses one, and prints itself."""

    has_neurons = False  # as a Neuron and a Layer have

    @property
    def takes_rows(self) -> bool:
        """Whether it reads the last axis of its input as one sample."""
        return self.has_neurons

    def __setattr__(self, name: str, item: Any) -> None:
        _check_replacement(name, vars(self).get(name), item)
        super().__setattr__(name, item)
        _name_parameters({name: item})

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if "__init__" in vars(cls):
            cls.__init__ = _naming_afterwards(cls.__init__)  # type: ignore[method-assign]

    def _details(self) -> list[str]:
        """What the repr says before the count of parameters."""
        return []

    def __repr__(self) -> str:
        lines, parts = [_headline(self)], contents(self, Bookkeeping)
        for path, part in parts.items():
            depth = 1 + sum(path.startswith(f"{outer}.") for outer in parts)
            lines.append(f"{'  ' * depth}{path}: {_headline(part)}")
        return "\n".join(lines)


CONTAINERS = list, tuple, dict, set, deque
_PARTS = Value, Bookkeeping
_ENTERED = Bookkeeping, *CONTAINERS


class Slot(NamedTuple):
    """A place in a model, where `holder[key]` is `item`."""

    path: str
    holder: Any  # a module's attributes, or a container among them
    key: Any
    item: Any


def walk(
    outer: Any, kinds: Any, enters: Any = lambda item: True, prefix: str = "", seen: Any = None
) -> Iterator[Slot]:
    """Each place inside `outer` that holds one of these kinds. A module or a leaf comes once.

    It goes into those modules and containers for which `enters(item)` is true.
    """
    seen = seen or {id(outer)}
    holder = vars(outer) if isinstance(outer, Bookkeeping) else outer
    for key, item in holder.items() if isinstance(holder, dict) else enumerate(holder):
        if isinstance(item, kinds) and not (isinstance(item, _PARTS) and id(item) in seen):
            yield Slot(f"{prefix}{key}", holder, key, item)
        if isinstance(item, Value) and item.is_leaf:
            seen.add(id(item))
        elif isinstance(item, _ENTERED) and id(item) not in seen and enters(item):
            seen.add(id(item))
            yield from walk(item, kinds, enters, f"{prefix}{key}.", seen)


def contents(root: Any, kinds: Any = _PARTS) -> dict[str, Any]:
    """The modules and Values inside root, or just those of one kind, by path."""
    return {slot.path: slot.item for slot in walk(root, kinds)}


def modules_of(model: Any) -> dict[str, Any]:
    """The model itself, at the path "", and each module inside."""
    return {"": model} | contents(model, Bookkeeping)


def is_parameter(item: Any) -> TypeGuard[Value]:
    """Whether it is a weight, frozen or not, as against a constant or a result."""
    return isinstance(item, Value) and (item.requires_grad or item.is_frozen) and not item.inputs


def _check_replacement(name: str, old: Any, new: Any) -> None:
    computed = isinstance(new, Value) and new.op is not None and not is_parameter(new)
    if is_parameter(old) and old.requires_grad and (computed or not isinstance(new, Value | None)):
        got = "a computed one" if computed else type(new).__name__
        raise TypeError(
            f"Expected a new Value(...) for parameter {name!r}, got {got}. To set its numbers, "
            f"write `.{name}.data = ...`. If it is no parameter, give it requires_grad=False."
        )


def _naming_afterwards(constructor: Any) -> Any:
    """A constructor may fill a list after assigning it, which __setattr__ does not see."""

    @functools.wraps(constructor)
    def construct(self: Any, /, *args: Any, **keywords: Any) -> None:
        constructor(self, *args, **keywords)
        _name_parameters(self)

    return construct


def _name_parameters(root: Any) -> None:
    """Name each parameter by its path. The outermost module, whose path is longest, decides."""
    parts = contents(root)
    weights = {id(part.weight) for part in parts.values() if getattr(part, "has_neurons", False)}
    layers = 0
    for path, item in parts.items():
        if is_parameter(item) and path.count(".") >= item.path.count("."):
            item.path, item.layers_before = path, layers
        if id(item) in weights:
            layers += 1


def _headline(part: Any) -> str:
    details = part._details()
    if part.has_neurons:
        inputs = part.weight.shape[-1]
        details = [f"{inputs} -> {part.weight.size // inputs}", activation_name(part.activation)]
        if part.bias is None:
            details.append("no bias")
    details.append(counted(part.num_parameters(), "parameter"))
    return f"{type(part).__name__}({', '.join(details)})"
