"""Plain data that f hands to a Module, whose forward may compute with it before any layer does.

Unseen, the x / 255 in a forward would be missing from the code, and new rows would skip it.
"""

import copy
from typing import Any, NoReturn

import numpy as np

from ...data.schema import as_in_fit
from ...nn import Layer, Module, Neuron, Standardize
from ...nn.module import walk
from ...nn.structure import computes_as, steps
from ...value import StandIn, Value, to_floats
from .refusals import refuse
from .tracer import Tape, Tracer, give_label


class Sealed(Tracer):
    """A list or a table. Neither computes as an array does, so it may only go into the graph."""

    def __init__(self, data: Any) -> None:
        self.numbers = data
        if hasattr(data, "shape"):
            self.shape = data.shape

    def refuse(self, *args: Any, **keywords: Any) -> NoReturn:
        refuse("list")

    variable = property(refuse)
    operator = call = __array__ = refuse


def unsealed(x: Any) -> Any:
    return x.numbers if isinstance(x, Sealed) else x


def followed(tape: Tape, x: Any) -> Any:
    """A Tracer for a plain array, which so becomes an input of the code. All else stays."""
    is_array = type(x) is np.ndarray and x.dtype.kind in "biuf"
    return Tracer(tape, x.copy()) if is_array else x


class Handover:
    """It stands between f and each Module that f calls."""

    def __init__(self, tape: Tape) -> None:
        self.tape = tape
        self.models: dict[int, Module] = {}  # by id, so each once however often it is called
        self.names: list[tuple[Tracer, str]] = []  # for the inputs that it has made

    def __call__(self, model: Module, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """What the model's forward gets in place of these arguments."""
        self.models[id(model)] = model
        if args:
            args = as_in_fit(model, unsealed(args[0])), *args[1:]
        if any(computes_as(steps(model)[0], kind) for kind in (Layer, Neuron, Standardize)):
            return args, keywords  # these take their input as it is
        given = [x if i and _is_setting(x) else self.stand_in(x, "x") for i, x in enumerate(args)]
        named = {k: x if _is_setting(x) else self.stand_in(x, k) for k, x in keywords.items()}
        return given, named

    def stand_in(self, x: Any, name: str) -> Any:
        if isinstance(x, Value | StandIn):
            return x
        if (tracer := followed(self.tape, x)) is not x:
            self.names.append((tracer, name))
            return tracer
        if type(x) is tuple and np.ndarray in map(type, x):  # such as the state (h, c)
            return tuple(self.stand_in(item, name) for item in x)
        return Sealed(x) if _holds_data(x) else x

    def finish(self) -> None:
        """Name the inputs, and put real data where a forward has kept a stand-in."""
        for tracer, name in self.names:
            give_label(tracer, name)
        for slot in walk(self.models, Tracer, enters=lambda x: not isinstance(x, Tracer)):
            if isinstance(slot.holder, dict | list):
                slot.holder[slot.key] = copy.copy(slot.item.numbers)  # which is writable


def _is_setting(x: Any) -> bool:
    """Such as a shape, or a list that forward is to fill."""
    return type(x) in (list, tuple) and all(type(item) is int for item in x)


def _holds_data(x: Any) -> bool:
    if isinstance(x, dict):
        return np.ndarray in map(type, x.values())
    if hasattr(x, "columns") or (isinstance(x, list | tuple) and np.ndarray in map(type, x)):
        return True
    try:
        return to_floats(x).ndim > 0
    except (TypeError, ValueError):  # words, or Values
        return False
