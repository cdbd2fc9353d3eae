"""Carry a network to PyTorch and back. Both ways check that the numbers stay the same."""

import functools
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

try:
    import torch
    from torch import nn
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'This needs PyTorch. In the tinygrad_edu folder, run: pip install ".[torch]"'
    ) from error

from ..data.schema import Schema
from ..nn import Dropout, Layer, Module, Neuron, Sequential, Standardize, evaluating
from ..nn.activations import name_if_built_in
from ..nn.probe import agree, probe_rows
from ..nn.structure import computes_as, steps
from ..value import ACTIVATIONS, Value, with_own_switches

# For each activation that PyTorch has too, what makes its module.
_ACTIVATIONS = {
    name: functools.partial(getattr(nn, facts.in_torch[0]), *facts.in_torch[1:])
    for name, facts in ACTIVATIONS.items()
    if facts.in_torch
}
TOLERANCE = {torch.float32: 1e-3, torch.float64: 1e-6}  # of the largest output


def to_torch(model: Module) -> nn.Sequential:
    """An ordinary torch.nn.Sequential of Linear, activations and Dropout, with copied weights.

    Standardize becomes a frozen Linear. A Neuron becomes a Linear with one output, so its
    result gains a last axis of width 1. Dropout's mode and what is frozen carry over, but column
    names and labels do not. A copy whose outputs differ is refused.
    """
    parts, net = steps(model), nn.Sequential()
    copy = functools.cache(_as_parameter)  # once for each weight, so that shared ones stay shared
    dtypes = [part.weight.dtype for part in parts if isinstance(part, Layer | Neuron)]
    net.training = getattr(model, "training", True)
    for part in parts:
        if computes_as(part, Layer) or computes_as(part, Neuron):
            linear = _linear(copy(part.weight, ndim=2), copy(part.bias, ndim=1))
            twins = [linear, *_activation(part.activation)]
        elif computes_as(part, Standardize):
            twins = [_scaling(part, dtypes[0] if dtypes else part.dtype)]
        elif computes_as(part, Dropout):
            twins = [nn.Dropout(part.p)]
        else:
            twins = _activation(name_if_built_in(part))
        net.extend(twin.train(getattr(part, "training", net.training)) for twin in twins)
    _check_same(Sequential(*parts), net, "Write this network in PyTorch yourself.")
    return net


def _as_parameter(x: Value | None, ndim: int) -> nn.Parameter | None:
    if x is None:  # the bias of a layer that has none
        return None
    return nn.Parameter(torch.from_numpy(np.array(x.numbers, ndmin=ndim)), x.requires_grad)


def _linear(weight: Any, bias: Any) -> nn.Module:
    n_neurons, n_inputs = weight.shape
    # On the meta device it draws no random numbers, so PyTorch's seed is left alone.
    layer = nn.Linear(n_inputs, n_neurons, device="meta")
    layer.weight, layer.bias = weight, bias
    return layer


def _scaling(part: Standardize, dtype: DTypeLike) -> nn.Module:
    """(x - mean) / std, written as x @ weight.T + bias."""
    weight = torch.from_numpy(np.diag(1 / part.std).astype(dtype))
    bias = torch.from_numpy((-part.mean / part.std).astype(dtype))
    layer = _linear(nn.Parameter(weight), nn.Parameter(bias)).requires_grad_(False)
    # Checked by itself, as a later layer could hide the damage.
    _check_same(
        part, [layer], "Use float64, or subtract the large means from X before Standardize."
    )
    return layer


def _activation(activation: Any) -> list[nn.Module]:
    """PyTorch's module for an activation. The identity needs none."""
    if activation == "identity":
        return []
    if activation not in _ACTIVATIONS:
        raise ValueError(
            f"Expected Layers, Neurons, Standardize and Dropout with {', '.join(_ACTIVATIONS)} or "
            f"no activation, got {getattr(activation, '__name__', activation)}. "
            "Write that part in PyTorch yourself."
        )
    return [_ACTIVATIONS[activation]()]


def from_torch(net: nn.Module) -> Sequential:
    """A Sequential of Layers with the copied weights of a torch.nn.Sequential or Linear.

    What cannot be carried over exactly is refused.
    """
    parts, layers = list(_flatten(net)), list[Any]()
    copy = functools.cache(_as_value)  # once for each weight, so that shared ones stay shared
    for part in parts:
        if type(part) is nn.Linear:
            layer = Layer(1, 1, "identity", seed=0).train(part.training)
            layer.weight = copy(part.weight)
            layer.bias = None if part.bias is None else copy(part.bias)
            layers.append(layer)
        elif type(part) is nn.Dropout:
            layers.append(Dropout(part.p).train(part.training))
        elif layers and getattr(layers[-1], "activation", None) == "identity":
            layers[-1].activation = _activation_name(part)
        else:
            layers.append(ACTIVATIONS[_activation_name(part)].function)
    model = Sequential(*layers)
    model.training = net.training
    if any(getattr(part, "dim", -1) != -1 for part in parts):
        # Such a Softmax takes the last axis, as ours does, only for a sample or a batch of rows.
        first = next((layer for layer in layers if isinstance(layer, Layer)), model)
        first.data_schema = Schema(most_axes=2)
    _check_same(model, parts, "Remove the hook or patch that changes what its layers compute.")
    return model


def _as_value(x: torch.Tensor) -> Value:
    if x.dtype not in TOLERANCE:
        raise ValueError(f"Expected float32 or float64, got {x.dtype}. Call net.float() first.")
    weight = Value(x.numpy(force=True))
    weight.requires_grad = x.requires_grad  # frozen, and no constant
    return weight


def _flatten(net: nn.Module) -> Iterator[nn.Module]:
    own = getattr(net, "__dict__", {})
    if own.get("_forward_hooks") or own.get("_forward_pre_hooks") or "forward" in own:
        raise ValueError(
            f"Expected plain layers, got a {type(net).__name__} with a hook or a replaced forward, "
            "which may change its result. Remove that first."
        )
    if type(net) is nn.Sequential:
        for part in net:
            yield from _flatten(part)
    elif type(net) is not nn.Identity:
        yield net


def _activation_name(part: nn.Module) -> str:
    for name, make in _ACTIVATIONS.items():
        twin = make()
        settings = (
            getattr(part, x, 0) == getattr(twin, x, 0) for x in ("negative_slope", "approximate")
        )
        # For one sample or a batch of rows, these three all mean the last axis.
        if type(part) is type(twin) and all(settings) and getattr(part, "dim", -1) in (-1, 1, None):
            return str(name)
    choices = ", ".join(repr(make()) for make in _ACTIVATIONS.values())
    raise ValueError(
        f"Expected a torch.nn.Sequential of Linear, Dropout, {choices}; got {part!r}. "
        "Replace it or leave it out: it cannot be carried over exactly."
    )


@with_own_switches
def _check_same(model: Module, twins: Iterable[nn.Module], remedy: str) -> None:
    """Run both on a few made-up rows, and refuse a copy that computes something else."""
    net = nn.Sequential(*(twin for twin in twins if type(twin) is not nn.Dropout))  # as in eval()
    weights = (twin.weight for twin in net if type(twin) is nn.Linear)
    first = next(weights, torch.zeros(3))  # activations alone take any width
    rows = probe_rows(model, first.shape[-1:])
    with evaluating(), np.errstate(all="ignore"):
        ours = model(rows).numbers.ravel()
    try:
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):  # of Softmax() without dim
            theirs = net(torch.tensor(rows).to(first)).numpy(force=True).ravel()
    except RuntimeError as error:
        raise ValueError(
            f"Expected a network that PyTorch can run, got: {error}. "
            "Give all layers one dtype, and widths that meet."
        ) from error
    if not agree(ours, theirs, TOLERANCE[first.dtype]):
        raise ValueError(
            f"Expected the same outputs here and in PyTorch, got {ours[:3]} and {theirs[:3]} for "
            f"the same rows. {remedy}"
        )
