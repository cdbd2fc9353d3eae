"""Small tasks. Each returns X, a float array of rows, and y, a flat array of class numbers."""

from collections.abc import Callable

import numpy as np

from .support.checks import check_choice, check_count, check_rate, generator
from .value import Array

__all__ = ["gate", "moons", "rings", "spirals", "urgent_orders"]

_GATES = {
    "and": (0, 0, 0, 1),
    "or": (0, 1, 1, 1),
    "nand": (1, 1, 1, 0),
    "nor": (1, 0, 0, 0),
    "xor": (0, 1, 1, 0),
    "xnor": (1, 0, 0, 1),
}


def gate(name: str) -> tuple[Array, Array]:
    """The truth table of and, or, nand, nor, xor or xnor, for the rows 00, 01, 10, 11."""
    name = str(name).lower()
    check_choice("gate", name, _GATES)
    return np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]]), np.array(_GATES[name])


def urgent_orders(n: int = 200, rule: str = "linear", seed: int | None = 42) -> tuple[Array, Array]:
    """Orders with the hours left until delivery (2 to 72) and the distance in km (5 to 400).

    Rule "linear": urgent when hours < 12 + distance / 10.
    Rule "xor": urgent when exactly one of hours < 24 and distance > 200 holds.
    """
    check_choice("rule", rule, ("linear", "xor"))
    rng = generator(seed)
    hours, distance = rng.uniform(2, 72, check_count("n", n)), rng.uniform(5, 400, n)
    urgent = hours < 12 + distance / 10 if rule == "linear" else (hours < 24) ^ (distance > 200)
    return np.column_stack([hours, distance]), urgent.astype(int)


def rings(n: int = 200, noise: float = 0.08, seed: int | None = 42) -> tuple[Array, Array]:
    """A ring of radius 1 (class 0) around one of radius 0.5 (class 1)."""
    return _curves(lambda t, y: (1 - y / 2) * np.exp(2j * np.pi * t), n, 2, noise, seed)


def moons(n: int = 200, noise: float = 0.1, seed: int | None = 42) -> tuple[Array, Array]:
    """Two half circles that reach into each other."""
    return _curves(lambda t, y: np.exp(1j * np.pi * (t + y)) + y * (1 + 0.5j), n, 2, noise, seed)


def spirals(
    n: int = 200, noise: float = 0.03, seed: int | None = 42, *, classes: int = 2
) -> tuple[Array, Array]:
    """One arm per class, each making a full turn about the origin."""
    check_count("classes", classes, least=2)
    return _curves(
        lambda t, y: (0.15 + 0.85 * t) * np.exp(2j * np.pi * (t + y / classes)),
        *(n, classes, noise, seed),
    )


def _curves(
    curve: Callable[[Array, Array], Array], n: int, classes: int, noise: float, seed: int | None
) -> tuple[Array, Array]:
    """Noisy points on one curve per class. curve(t, y) is a complex number, for t from 0 to 1."""
    rng = generator(seed)
    y = np.arange(check_count("n", n)) % classes
    points = curve(rng.uniform(0, 1, n), y)
    X = np.column_stack([points.real, points.imag])
    return X + rng.normal(0, check_rate("noise", noise), X.shape), y
