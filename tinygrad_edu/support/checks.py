"""Checks of the settings that users type."""

import math
import numbers
import operator
from collections.abc import Collection, Iterable
from typing import Any, TypeAlias

import numpy as np

from ..value import Value, is_number

Seed: TypeAlias = "int | np.random.Generator | None"  # quoted, or importing would load np.random


def generator(seed: Seed) -> "np.random.Generator":
    """Without a seed it draws one, so that np.random.seed makes a whole program repeat."""
    return np.random.default_rng(np.random.randint(2**31 - 1, size=4) if seed is None else seed)


def check_mode(mode: object) -> None:
    if not isinstance(mode, bool | np.bool_):
        raise TypeError(
            f"Expected True or False, got {type(mode).__name__}. train() only switches "
            "layers such as Dropout on. To learn from data, call fit(model, X, y)."
        )


def check_count(name: str, count: object, least: int = 1) -> int:
    if isinstance(count, bool) or not isinstance(count, numbers.Integral):
        raise TypeError(f"Expected a whole number for {name}, got {count!r}. Pass an int.")
    if int(count) < least:
        raise ValueError(f"Expected {name} of at least {least}, got {count}. Raise it.")
    return int(count)


def check_rate(name: str, rate: float, below: float = math.inf) -> float:
    if not is_number(type(rate)):
        raise TypeError(f"Expected a number for {name}, got {rate!r}. Pass a float.")
    if not 0 <= rate < below:
        raise ValueError(f"Expected 0 <= {name} < {below}, got {rate}. Choose one in that range.")
    return float(rate)


def checked_rate(name: str) -> Any:
    """An attribute that checks each number that it is given."""

    def store(owner: object, rate: float) -> None:
        setattr(owner, f"_{name}", check_rate(name, rate))

    return property(operator.attrgetter(f"_{name}"), store)


def check_choice(name: str, choice: object, choices: Collection[str]) -> None:
    if not (isinstance(choice, str) and choice in choices):
        raise ValueError(
            f"Expected a known {name}, got {choice!r}. Choose from: {', '.join(choices)}."
        )


def check_parameters(params: object) -> list[Value]:
    """The leaves that an optimizer is to move, each once."""
    listed = list(params) if isinstance(params, Iterable) and not isinstance(params, Value) else []
    if not listed:
        raise ValueError(
            f"Expected a list of one or more parameters, got {params!r}. "
            "Pass model.parameters(), or a list of Values such as [w, b]."
        )
    for p in listed:
        if not isinstance(p, Value) or p.inputs:
            got = "one that was computed from others" if isinstance(p, Value) else repr(p)
            raise TypeError(
                f"Expected each parameter to be made by Value(...), got {got}. "
                "Pass model.parameters(); to scale a new one, write Value(0.1 * array)."
            )
    return list(dict.fromkeys(listed))
