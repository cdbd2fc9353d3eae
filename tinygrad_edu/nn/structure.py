"""Looking inside a network, for those who draw it or carry it elsewhere."""

from inspect import getattr_static
from typing import Any

from .layers import Sequential
from .module import Module


def steps(model: Any) -> list[Any]:
    """What a model applies, in order, with nested Sequentials opened up."""
    if computes_as(model, Sequential):
        return [step for layer in model.layers for step in steps(layer)]
    return [model]


def computes_as(model: Any, kind: type[Module]) -> bool:
    """Whether model is of that kind, and nothing has changed what it computes."""
    return isinstance(model, kind) and all(
        getattr_static(model, method, None) is getattr(kind, method, None)  # static: not yet bound
        for method in ("__call__", "forward", "weighted_sum")
    )
