"""Finding the layers in a graph, and the one name that each has in every picture and report."""

from collections.abc import Sequence
from typing import NamedTuple

from .. import ops
from ..value import FACTS, Value, ancestry, more_ops
from .layers import linear


class FoundLayer(NamedTuple):
    """One use of a layer, z = x @ weight.T + bias, as a graph shows it."""

    name: str  # "layer 2", or "encoder" where the user's Module calls it so
    suffix: str  # what its nodes' names end in: "2" for w2 and z2, "_encoder" for w_encoder
    x: Value
    weight: Value
    bias: Value | None
    z: Value
    a: Value | None  # the activation of z, if it has one

    @property
    def n_neurons(self) -> int:
        return self.z.shape[-1] if self.weight.ndim > 1 else 1


def find_layers(result: Value) -> list[FoundLayer]:
    """The layers behind `result`, first to last: each matrix product with a Module's parameter."""
    return layers_among(ancestry(result))


def layers_among(nodes: Sequence[Value]) -> list[FoundLayer]:
    """As `find_layers`, for a caller that already has all of a graph's nodes, oldest first."""
    products = [node for node in nodes if node.op in (linear, ops.matmul) and node.inputs]
    if not products:
        return []
    goes_into = {x: node for node in reversed(nodes) for x in node.inputs}  # the first use counts
    layers: list[FoundLayer] = []
    numbers: dict[Value, int] = {}  # by weight, so that a layer that is used again keeps its name
    for z in products:
        factors = _input_and_weight(z)
        if factors is None:
            continue
        x, weight = factors
        bias, after = None, goes_into.get(z)
        if z.op is linear:
            bias = z.inputs[2]
        elif after is not None and after.op is ops.add and any(map(_is_held, after.inputs)):
            bias = next(filter(_is_held, after.inputs))
            z, after = after, goes_into.get(after)
        a = after if after is not None and after.op in FACTS else None
        if weight not in numbers:
            frozen = weight.layers_before if x.op else 0  # frozen first layers leave no graph
            numbers[weight] = max(numbers.values(), default=frozen) + 1
        name, suffix = _name(weight.path, numbers[weight])
        layers.append(FoundLayer(name, suffix, x, weight, bias, z, a))
    return layers


def _is_held(x: Value) -> bool:
    """Whether x is a Module's parameter, frozen or not."""
    return bool(x.path) and not x.inputs


def _input_and_weight(node: Value) -> tuple[Value, Value] | None:
    x, weight = node.inputs[:2]
    if weight.inputs and weight.op is more_ops.transpose:
        weight = weight.inputs[0]
    if _is_held(weight):
        return x, weight
    if _is_held(x) and weight.ndim == 1:  # written the other way round: weight @ x
        return weight, x
    return None


def _name(path: str, number: int) -> tuple[str, str]:
    owner = path.rpartition(".")[0]
    if path == "weight":  # a Neuron or a Layer on its own
        return f"layer {number}", "" if number == 1 else str(number)
    if path.endswith(".weight") and not owner.rpartition(".")[2].isdigit():
        return owner, "_" + owner.replace(".", "_")
    return f"layer {number}", str(number)
