"""Carry a network to PyTorch and back, with the same numbers."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

try:
    import torch
    from torch import nn
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'This needs PyTorch. In the tinygrad_edu folder, run: pip install ".[torch]"'
    ) from error

from ..nn import Layer, Module, Neuron, Sequential, Standardize
from ..nn.activations import ACTIVATIONS, name_if_built_in
from ..nn.structure import computes_as, steps
from ..value import Value

_ACTIVATIONS: dict[Any, Callable[[], nn.Module]] = {
    "sigmoid": nn.Sigmoid,
    "tanh": nn.Tanh,
    "relu": nn.ReLU,
    "leaky_relu": nn.LeakyReLU,
    "gelu": lambda: nn.GELU(approximate="tanh"),
    "softmax": lambda: nn.Softmax(dim=-1),
}


def to_torch(model: Module) -> nn.Sequential:
    """An ordinary torch.nn.Sequential of Linear layers and activations, with copied weights.

    Standardize becomes a frozen Linear. A Neuron becomes a Linear with one output, so its
    result gains a last axis of width 1.
    """
    copies: dict[Value, nn.Parameter] = {}  # shared weights stay shared
    parts, layers = steps(model), list[nn.Module]()
    dtypes = [part.weight.dtype for part in parts if isinstance(part, Layer | Neuron)]

    def copy(x: Value, ndim: int) -> nn.Parameter:
        numbers = torch.from_numpy(np.array(x.numbers, ndmin=ndim))
        return copies.setdefault(x, nn.Parameter(numbers, x.requires_grad))

    def linear(weight: Value, bias: Value | None) -> nn.Linear:
        # On the meta device it draws no random numbers, so PyTorch's seed is left alone.
        n_neurons, n_inputs = np.atleast_2d(weight.numbers).shape
        layer = nn.Linear(n_inputs, n_neurons, bias is not None, device="meta")
        layer.weight = copy(weight, 2)
        if bias is not None:
            layer.bias = copy(bias, 1)
        return layer

    for part in parts:
        if computes_as(part, Standardize):
            scale, dtype = 1 / part.std.astype(float), dtypes[0] if dtypes else part.std.dtype
            numbers = np.diag(scale), -part.mean * scale
            layers.append(linear(*(Value(x.astype(dtype), requires_grad=False) for x in numbers)))
            continue
        activation = name_if_built_in(part)
        if computes_as(part, Layer) or computes_as(part, Neuron):
            layers.append(linear(part.weight, part.bias))
            activation = part.activation
        if activation in _ACTIVATIONS:
            layers.append(_ACTIVATIONS[activation]())
        elif activation != "identity":
            name = getattr(part, "__name__", type(part).__name__)
            raise ValueError(
                f"Expected Layers, Neurons and Standardize with {', '.join(_ACTIVATIONS)} or no "
                f"activation, got {name if activation is part else part.activation_name}. "
                "Write that part in PyTorch yourself."
            )
    return nn.Sequential(*layers)


def from_torch(net: nn.Module) -> Sequential:
    """A Sequential of Layers with the copied weights of a torch.nn.Sequential or Linear.

    What cannot be carried over exactly is refused.
    """
    copies: dict[torch.Tensor, Value] = {}
    layers: list[Any] = []

    def copy(x: torch.Tensor) -> Value:
        if x.dtype not in (torch.float32, torch.float64):
            raise ValueError(f"Expected float32 or float64, got {x.dtype}. Call net.float() first.")
        return copies.setdefault(x, Value(x.numpy(force=True), requires_grad=x.requires_grad))

    for part in _flatten(net):
        if type(part) is nn.Linear:
            layer = Layer(1, 1, "identity")
            layer.weight = copy(part.weight)
            layer.bias = None if part.bias is None else copy(part.bias)
            layers.append(layer)
        elif layers and getattr(layers[-1], "activation", None) == "identity":
            layers[-1].activation = _activation_name(part)
        else:
            layers.append(ACTIVATIONS[_activation_name(part)])
    return Sequential(*layers)


def _flatten(net: Any) -> Iterator[Any]:
    if getattr(net, "_forward_hooks", None) or getattr(net, "_forward_pre_hooks", None):
        raise ValueError(
            f"Expected plain layers, got a {type(net).__name__} with a forward hook, which may "
            "change its result. Remove the hook first."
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
        f"Expected a torch.nn.Sequential of Linear, {choices}; got {part!r}. "
        "Replace it or leave it out: it cannot be carried over exactly."
    )
