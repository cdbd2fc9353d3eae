"""Carry a network to PyTorch and back. Both ways check that the numbers stay the same."""

import functools
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

try:
    import torch
    from torch import nn
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'This needs PyTorch. In the tinygrad_edu folder, run: pip install ".[torch]"'
    ) from error

from ..data.schema import Schema
from ..nn import Dropout, Layer, Module, Neuron, Sequential, Standardize, evaluating
from ..nn.activations import activation_name, name_if_built_in
from ..nn.probe import agree, probe_rows
from ..nn.structure import computes_as, steps
from ..value import ACTIVATIONS, Array, Value, set_recording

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
    result gains a last axis of width 1.
    """
    parts, net = steps(model), nn.Sequential()
    dtypes = [part.weight.dtype for part in parts if isinstance(part, Layer | Neuron)]
    copies: dict[Value, nn.Parameter] = {}  # shared weights stay shared
    net.training = getattr(model, "training", True)
    for i, part in enumerate(parts):
        if computes_as(part, Standardize):
            twins = [_scaling(part, dtypes[0] if dtypes else part.dtype)]
        else:
            twins = _twins(part, copies)
        net.extend(twin.train(getattr(part, "training", net.training)) for twin in twins)
        if isinstance(part, Standardize):  # at once, as a later layer could hide the damage
            remedy = "Use float64, or subtract the large means from X before Standardize."
            _check_same(Sequential(*parts[: i + 1]), net, remedy)
    _check_same(Sequential(*parts), net, "Write this network in PyTorch yourself.")
    return net


def _twins(part: Any, copies: dict[Value, nn.Parameter]) -> list[nn.Module]:
    """The PyTorch modules that do what one part of a model does."""
    if computes_as(part, Dropout):
        return [nn.Dropout(part.p)]
    twins: list[nn.Module] = []
    activation, name = name_if_built_in(part), getattr(part, "__name__", type(part).__name__)
    if computes_as(part, Layer) or computes_as(part, Neuron):
        twins.append(_linear(part.weight, part.bias, copies))
        activation, name = part.activation, activation_name(part.activation)
    if activation in _ACTIVATIONS:
        twins.append(_ACTIVATIONS[activation]())
    elif activation != "identity":
        raise ValueError(
            f"Expected Layers, Neurons, Standardize and Dropout with {', '.join(_ACTIVATIONS)} or "
            f"no activation, got {name}. Write that part in PyTorch yourself."
        )
    return twins


def _linear(weight: Value, bias: Value | None, copies: dict[Value, nn.Parameter]) -> nn.Module:
    def copy(x: Value, ndim: int) -> nn.Parameter:
        numbers = torch.from_numpy(np.array(x.numbers, ndmin=ndim))
        return copies.setdefault(x, nn.Parameter(numbers, x.requires_grad))

    # On the meta device it draws no random numbers, so PyTorch's seed is left alone.
    n_neurons, n_inputs = np.atleast_2d(weight.numbers).shape
    layer = nn.Linear(n_inputs, n_neurons, bias is not None, device="meta")
    layer.weight = copy(weight, 2)
    if bias is not None:
        layer.bias = copy(bias, 1)
    return layer


def _scaling(part: Standardize, dtype: Any) -> nn.Module:
    """(x - mean) / std, written as x @ weight.T + bias."""
    weight = Value(np.diag(1 / part.std).astype(dtype), requires_grad=False)
    bias = Value((-part.mean / part.std).astype(dtype), requires_grad=False)
    return _linear(weight, bias, {})


def from_torch(net: nn.Module) -> Sequential:
    """A Sequential of Layers with the copied weights of a torch.nn.Sequential or Linear.

    What cannot be carried over exactly is refused.
    """
    copies: dict[torch.Tensor, Value] = {}
    layers: list[Any] = []

    def copy(x: torch.Tensor) -> Value:
        if x.dtype not in (torch.float32, torch.float64):
            raise ValueError(f"Expected float32 or float64, got {x.dtype}. Call net.float() first.")
        weight = Value(x.numpy(force=True))
        weight.requires_grad = x.requires_grad  # frozen, and no constant
        return copies.setdefault(x, weight)

    for part in _flatten(net):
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
    if any(getattr(part, "dim", -1) != -1 for part in _flatten(net)):
        # Such a Softmax takes the last axis, as ours does, only for a sample or a batch of rows.
        first = next((layer for layer in layers if isinstance(layer, Layer)), model)
        first.data_schema = Schema(most_axes=2)
    _check_same(model, net, "Remove the hook or patch that changes what its layers compute.")
    return model


def _flatten(net: Any) -> Iterator[Any]:
    hooked = getattr(net, "_forward_hooks", None) or getattr(net, "_forward_pre_hooks", None)
    if hooked or "forward" in getattr(net, "__dict__", {}):
        raise ValueError(
            f"Expected plain layers, got a {type(net).__name__} with a hook or a replaced forward, "
            "which may change its result. Remove that first."
        )
    if type(net) is nn.Sequential:
        for part in net:
            yield from _flatten(part)
    elif type(net) is not nn.Identity:
        yield net


def _activation_name(part: Any) -> str:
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


def _check_same(model: Sequential, net: nn.Module, remedy: str) -> None:
    """Run both on a few made-up rows, and refuse a copy that computes something else."""
    rows, like = probe_rows(model, (_width(model),)), next(net.parameters(), torch.zeros(0))
    with evaluating(), set_recording(False), np.errstate(all="ignore"):
        ours = model(rows).numbers.ravel()
    theirs = _run_in_torch(net, torch.tensor(rows).to(like)).ravel()
    if not agree(ours, theirs, TOLERANCE[like.dtype]):
        raise ValueError(
            f"Expected the same outputs here and in PyTorch, got {ours[:3]} and {theirs[:3]} for "
            f"the same rows. {remedy}"
        )


def _width(model: Sequential) -> int:
    for layer in model.layers:
        if isinstance(layer, Standardize):
            return len(layer.mean)
        if isinstance(layer, Layer | Neuron):
            return layer.weight.shape[-1]
    return 3  # activations alone take any


def _run_in_torch(net: nn.Module, rows: torch.Tensor) -> Array:
    modes = {module: module.training for module in net.modules()}
    try:
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):  # of Softmax() without dim
            outputs: Array = net.eval()(rows).numpy(force=True)
    except RuntimeError as error:
        raise ValueError(
            f"Expected a network that PyTorch can run, got: {error}. "
            "Give all layers one dtype, and widths that meet."
        ) from error
    finally:
        for module, training in modes.items():
            module.training = training
    return outputs
