"""Plain data that f hands to a Module, whose forward may compute with it before any layer does.

Unseen, the x / 255 in a forward would be missing from the code, and new rows would skip it.
"""

from typing import Any, NoReturn

import numpy as np

from ...value import StandIn, Value, to_floats
from .refusals import refuse
from .tracer import Tape, Tracer, mapped


class Sealed(Tracer):
    """A list or a table. Neither computes as an array does, so it may only go into the graph."""

    def __init__(self, data: Any) -> None:
        self.numbers = data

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


def handed_over(tape: Tape, x: Any) -> Any:
    """What a Module's forward gets for x."""
    if type(x) is np.ndarray or isinstance(x, Value | StandIn):
        return followed(tape, x)
    try:
        holds_numbers = hasattr(x, "columns") or to_floats(x).ndim > 0
    except (TypeError, ValueError):  # words, Values, or arrays of several shapes
        return mapped(lambda item: followed(tape, item), x)
    return Sealed(x) if holds_numbers else x
