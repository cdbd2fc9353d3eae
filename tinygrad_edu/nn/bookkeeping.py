"""What every Module does beside computing."""

import functools
from collections.abc import Callable
from typing import Any, TypeGuard

from ..engine import clock
from ..support.text import counted
from ..value import Value, ancestry
from .activations import activation_name
from .calling import add_entrances
from .checks import check_part_of_layer


class Bookkeeping:
    """It tells parameters their names for the pictures, never loses one, and prints itself."""

    has_neurons = False  # as a Neuron and a Layer have
    _find_parts: Callable[..., dict[str, Any]]  # the walk in module.py

    @property
    def takes_rows(self) -> bool:
        """Whether it reads the last axis of its input as one sample."""
        return self.has_neurons

    def __setattr__(self, name: str, item: object) -> None:
        _check_replacement(name, vars(self).get(name), item)
        if self.has_neurons and type(self).__module__ == f"{__package__}.layers":  # no subclass
            check_part_of_layer(name, item)
        super().__setattr__(name, item)
        _name_parameters(self._find_parts({name: item}, _PARTS))

    def __init_subclass__(cls, **keywords: object) -> None:
        super().__init_subclass__(**keywords)
        for name in "__init__", "__post_init__":  # a dataclass writes its __init__ only later
            if name in vars(cls):
                setattr(cls, name, _naming_afterwards(getattr(cls, name)))
        add_entrances(cls)

    def _details(self) -> list[str]:
        """What the repr says before the count of parameters."""
        return []

    def __repr__(self) -> str:
        lines, parts = [_headline(self)], self._find_parts(self, Bookkeeping)
        for path, part in parts.items():
            depth = 1 + sum(path.startswith(f"{outer}.") for outer in parts)
            lines.append(f"{'  ' * depth}{path}: {_headline(part)}")
        return "\n".join(lines)


_PARTS = Value, Bookkeeping


def is_parameter(item: object) -> TypeGuard[Value]:
    """Whether it is a weight, frozen or not, as against a constant or a result."""
    return isinstance(item, Value) and (item.requires_grad or item.is_frozen) and not item.inputs


def _check_replacement(name: str, old: object, new: object) -> None:
    computed = isinstance(new, Value) and new.op is not None and not is_parameter(new)
    if is_parameter(old) and old.requires_grad and (computed or not isinstance(new, Value | None)):
        got = "a computed one" if computed else type(new).__name__
        raise TypeError(
            f"Expected a new Value(...) for parameter {name!r}, got {got}. To set its numbers, "
            f"write `.{name}.data = ...`. If it is no parameter, give it requires_grad=False."
        )


def _check_none_is_computed(parts: dict[str, Any], start: int) -> None:
    """In `self.w = Value(array) * 0.1`, the leaf is lost, and w is a result that never trains."""
    held = set(map(id, parts.values()))
    for path, x in parts.items():
        if isinstance(x, Value) and x.inputs and x.requires_grad and x.born > start:
            leaves = filter(is_parameter, ancestry(x))
            if all(leaf.born > start and id(leaf) not in held for leaf in leaves):
                raise TypeError(
                    f"Expected a new Value(...) for parameter {path!r}, got one that was computed "
                    "from another, so it would never be trained. Compute first, as in "
                    "Value(0.1 * array). For a constant, give the Value requires_grad=False."
                )


def _naming_afterwards(constructor: Callable[..., None]) -> Callable[..., None]:
    """A constructor may fill a list after assigning it, which __setattr__ does not see."""

    @functools.wraps(constructor)
    def construct(self: Bookkeeping, /, *args: object, **keywords: object) -> None:
        start = next(clock)
        constructor(self, *args, **keywords)
        parts = self._find_parts(self, _PARTS)
        _name_parameters(parts)
        _check_none_is_computed(parts, start)

    return construct


def _name_parameters(parts: dict[str, Any]) -> None:
    """Name each parameter by its path. The outermost module, whose path is longest, decides."""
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
