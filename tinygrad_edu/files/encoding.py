"""The numbers and words that a model holds besides its weights, as JSON that points to tensors."""

from numbers import Number
from types import ModuleType
from typing import Any

import numpy as np

from ..nn import Module
from ..nn.module import CONTAINERS, Slot, walk
from ..optim import Optimizer
from ..training.loop import History
from ..value import Array, Value, ancestry

_BOOKKEEPING = "data_schema", "_training"
_ENCODED: dict[str, Any] = {"list": list, "tuple": tuple, "set": set, "dict": dict}
_PLAIN = bool, int, float, str, np.str_, type(None)  # JSON has these


def slots(model: Module) -> list[Slot]:
    """Every place in a model that holds no weight, module or code, however deep."""
    parameters = set(model.parameters())

    def is_part(x: object) -> bool:
        if isinstance(x, Value):  # what is computed from the weights is not saved either
            return x.is_leaf or not parameters.isdisjoint(ancestry(x))
        return callable(x)

    def has_parts(item: object) -> bool:
        return any(map(is_part, _flatten(item)))

    found = walk(model, object, enters=has_parts)
    return [slot for slot in found if slot.key not in _BOOKKEEPING and not has_parts(slot.item)]


def _flatten(item: object) -> list[object]:
    """The item, and what is inside it if it is a list, a dict or their like."""
    return [slot.item for slot in walk([item], object, lambda x: isinstance(x, CONTAINERS))]


def is_saved(slot: Slot) -> bool:
    """Whether a slot goes into the file. Numbers that could not be filled in again are refused."""
    can_be_filled = not isinstance(slot.holder, tuple | set)
    if not any(map(_has_numbers, _flatten(slot.item))):
        # Several words, such as a vocabulary, belong with the weights. One alone is a setting.
        is_several = type(slot.item) not in _PLAIN and is_plain(slot.item) and len(slot.item) > 0
        return can_be_filled and (is_several or _is_alphabet(slot))
    if can_be_filled:
        return True
    if isinstance(slot.item, int):
        return False  # a setting beside its layer, such as a width
    raise ValueError(
        f"Expected numbers that load can fill in, got {slot.path} in a tuple beside a layer or a "
        "function. Use a list there."
    )


def _is_alphabet(slot: Slot) -> bool:
    """Whether it is a string whose letters a dict beside it numbers. That dict is saved."""
    if type(slot.item) is not str or not isinstance(slot.holder, dict):
        return False
    return any(type(x) is dict and x.keys() == set(slot.item) for x in slot.holder.values())


def is_plain(item: object) -> bool:
    """Whether it is made of nothing but words, Python's numbers and None."""
    if type(item) in _ENCODED.values():
        return all(map(is_plain, _inside(item)))
    return type(item) in _PLAIN or _is_array_of_words(item)


def _inside(container: Any) -> Any:
    return container.items() if isinstance(container, dict) else container


def _is_array_of_words(item: object) -> bool:
    return type(item) is np.ndarray and item.dtype.kind == "U" and item.ndim > 0


def _has_numbers(item: object) -> bool:
    if isinstance(item, Value | Number | np.bool_):
        return True
    if hasattr(item, "__array__"):
        return any(isinstance(cell, Number | np.bool_) for cell in np.asarray(item).flat)
    if isinstance(item, Optimizer | History | ModuleType):  # which no prediction depends on
        return False
    inside = _flatten(getattr(item, "__dict__", {}))
    return any(isinstance(x, float | np.ndarray | Value) for x in inside)


def encode(item: Any, name: str, tensors: dict[str, Array]) -> Any:
    """Item as JSON. Its arrays are added to `tensors`."""
    if type(item) in _PLAIN:
        return item
    if _is_array_of_words(item):
        return {"words": item.tolist()}
    if isinstance(item, Value):
        tensors[name] = item.numbers
        return {"constant": name}
    if (type(item) is np.ndarray or isinstance(item, np.generic)) and item.dtype.kind in "biuf":
        tensors[name] = np.asarray(item)
        return {"array" if type(item) is np.ndarray else "scalar": name}
    if type(item) in _ENCODED.values():
        encoded = [encode(x, f"{name}.{i}", tensors) for i, x in enumerate(_inside(item))]
        return {type(item).__name__: encoded}
    raise ValueError(
        f"Expected numbers that a file can hold, got a {type(item).__name__} at {name}. Keep them "
        "in a NumPy array of real numbers, a list or a dict, or take it out of the model."
    )


def decode(encoded: Any, tensors: dict[str, Array]) -> Any:
    """The reverse of encode. It takes the arrays that it uses out of `tensors`."""
    if not isinstance(encoded, dict):
        return encoded
    ((kind, content),) = encoded.items()
    if kind in _ENCODED:
        return _ENCODED[kind](decode(x, tensors) for x in content)
    if kind == "words":
        return np.array(content, str)
    array = tensors.pop(content)
    if kind == "constant":
        return Value(array, requires_grad=False)
    return array[()] if kind == "scalar" else array
