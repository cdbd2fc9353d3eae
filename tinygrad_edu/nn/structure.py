"""Looking inside a network, for those who draw it or carry it elsewhere."""

from typing import Any

from .layers import Sequential
from .module import Module


def steps(model: Any) -> list[Any]:
    """What a model applies, in order, with nested Sequentials opened up."""
    if computes_as(model, Sequential):
        return [step for layer in model.layers for step in steps(layer)]
    return [model]


def computes_as(model: object, kind: type[Module]) -> bool:
    """Whether model is of that kind, and nothing has changed what it computes."""
    return isinstance(model, kind) and all(
        name not in vars(model) and getattr(type(model), name, None) is getattr(kind, name, None)
        for name in ("__call__", "forward", "weighted_sum")
    )
