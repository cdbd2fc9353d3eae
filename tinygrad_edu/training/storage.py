"""A model as one safetensors file. docs/reference.md describes the format."""

import json
import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from ..nn import MLP, Layer, Module, Neuron, Sequential, Standardize, Unit
from ..nn.activations import ACTIVATIONS
from ..nn.checks import MAX_WEIGHTS
from ..nn.module import contents, is_parameter
from ..nn.schema import Schema
from ..value import Array, Value

FORMAT, VERSION = "tinygrad_edu", 1
MAX_MODULES = 10_000
_BUILT_IN = {kind.__name__: kind for kind in (Neuron, Layer, Sequential, MLP, Standardize)}


def save(model: Module, path: str | os.PathLike[str]) -> None:
    """Write the model's architecture and numbers to `path`. A failed save keeps the old file."""
    from safetensors import SafetensorError  # here, to keep `import tinygrad_edu` quick
    from safetensors.numpy import save_file

    if not (isinstance(model, Module) and (tensors := _tensors(model))):
        raise TypeError(
            f"Expected a Module with weights of its own, got {type(model).__name__}. "
            "Write save(model, path), and use pickle for a Perceptron."
        )
    modules = _describe(model)
    frozen = [name for name, x in _leaves(model).items() if not x.requires_grad]
    _check_size(modules, [x.shape for x in tensors.values()])
    if not _own_parts(modules):
        _rebuild(modules, tensors, frozen)  # never write a file that would not open
    metadata = {"format": FORMAT, "version": str(VERSION)}
    metadata |= {"modules": json.dumps(modules), "frozen": json.dumps(frozen)}
    file = Path(path).expanduser().resolve()
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        # It writes a temporary file and renames it. It takes each array's memory as it lies.
        save_file({name: np.asarray(x, order="C") for name, x in tensors.items()}, file, metadata)
    except SafetensorError as error:
        raise OSError(f"Could not write {file}: {error}. Check the path and the disk.") from error


def load(path: str | os.PathLike[str], into: Module | None = None) -> Any:
    """Rebuild a saved model. No code from the file is run.

    For a Module or an activation of your own, make the model and pass it as `into`: its
    weights are filled in by name. If anything does not fit, it is left as it was.
    """
    from safetensors import SafetensorError, safe_open

    file = Path(path).expanduser()
    file.open("rb").close()  # Python's own errors for a missing file or a folder are clearest
    try:
        with safe_open(file, "numpy") as stored:
            modules, frozen = _read_metadata(stored.metadata() or {})
            headers = {name: stored.get_slice(name) for name in stored.keys()}  # noqa: SIM118
            _check_size(modules, [header.get_shape() for header in headers.values()])
            dtypes = {header.get_dtype() for header in headers.values()}
            _require(dtypes <= {"F32", "F64"}, "float32 or float64 numbers", sorted(dtypes))
            tensors = {name: stored.get_tensor(name) for name in headers}
        if into is not None:
            return _fill(into, modules, tensors)
        if own := _own_parts(modules):
            raise ValueError(
                f"Expected built-in parts only, got {own[0]}, whose code is not in the file. "
                "Make the model yourself and call load(path, into=model)."
            )
        return _rebuild(modules, tensors, frozen)
    except SafetensorError as error:
        raise ValueError(
            f"Expected a whole safetensors file, got {file}, which is truncated or of another "
            f"kind ({error}). Copy it again, or pass a file that save() wrote."
        ) from error
    except (KeyError, TypeError, AttributeError, RecursionError, json.JSONDecodeError) as error:
        raise ValueError(
            f"Expected a consistent description of a model in {file}, got {error!r} on reading "
            "it. Save the model again."
        ) from error


def _parts(model: Module) -> dict[str, Any]:
    return {"": model, **dict(contents(model))}


def _leaves(model: Module) -> dict[str, Value]:
    return {
        name: x
        for name, x in contents(model)
        if is_parameter(x) or (isinstance(x, Value) and x.op is None)
    }


def _tensors(model: Module) -> dict[str, Array]:
    tensors = {name: x.numbers for name, x in _leaves(model).items()}
    for path, part in _parts(model).items():
        if isinstance(part, Standardize):
            tensors |= {_join(path, "mean"): part.mean, _join(path, "std"): part.std}
    return tensors


def _join(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def _describe(model: Module) -> dict[str, dict[str, Any]]:
    """Each module by its path. Parts refer to each other by path, so shared ones stay shared."""
    parts = _parts(model)
    paths, modules = {id(part): path for path, part in parts.items()}, {}
    for path, part in parts.items():
        if not isinstance(part, Module):
            continue
        entry: dict[str, Any] = {"type": type(part).__name__}
        if part.schema.columns:
            entry["columns"] = part.schema.columns
        own = type(part) not in _BUILT_IN.values()
        held = {name for name, item in vars(part).items() if contents([item])}
        if isinstance(part, Unit):
            entry["activation"] = part.activation if isinstance(part.activation, str) else None
            entry |= {"weight": paths[id(part.weight)], "bias": paths.get(id(part.bias))}
            own |= entry["activation"] is None
        elif isinstance(part, Standardize):
            entry["dtype"] = part.dtype.name
        elif isinstance(part, Sequential):
            entry["layers"] = [paths.get(id(layer)) for layer in part.layers]
            own |= None in entry["layers"]
        modules[path] = entry | {"own": own or not held <= entry.keys()}
    return modules


def _own_parts(modules: dict[str, Any]) -> list[str]:
    own = [(path, entry["type"]) for path, entry in modules.items() if entry["own"]]
    return [f"a {kind} with parts of your own at {path or 'the top'}" for path, kind in own]


def _require(holds: object, expected: str, got: Any) -> None:
    if not holds:
        raise ValueError(
            f"Expected {expected}, got {got}. The model is inconsistent: mend it and save it again."
        )


def _read_metadata(metadata: dict[str, str]) -> tuple[Any, Any]:
    if metadata.get("format") != FORMAT:
        raise ValueError(
            "Expected a file that tinygrad_edu saved, got a safetensors file of another program. "
            "Load it there; for a PyTorch model, then use from_torch."
        )
    version = metadata["version"]
    if version != str(VERSION):
        raise ValueError(
            f"Expected format version {VERSION}, got {version}. "
            "A newer tinygrad_edu wrote this file: upgrade to open it."
        )
    return json.loads(metadata["modules"]), json.loads(metadata["frozen"])


def _check_size(modules: Any, shapes: list[Any]) -> None:
    count, limit = sum(map(math.prod, shapes)), 2 * MAX_WEIGHTS  # with room for the biases
    if count > limit or len(modules) > MAX_MODULES:
        raise ValueError(
            f"Expected at most {limit:,} numbers and {MAX_MODULES:,} modules, got {count:,} and "
            f"{len(modules):,}. Use PyTorch for a network of this size."
        )


def _rebuild(modules: dict[str, Any], tensors: dict[str, Array], frozen: list[str]) -> Module:
    values = {name: Value(x, requires_grad=name not in frozen) for name, x in tensors.items()}
    built: dict[str, tuple[Any, int, int]] = {}  # each with its input and output widths

    def build(path: str) -> tuple[Any, int, int]:
        if path in built:
            return built[path]
        entry = modules[path]
        _require(entry["type"] in _BUILT_IN, "a built-in module", entry["type"])
        module: Any = object.__new__(_BUILT_IN[entry["type"]])
        if isinstance(module, Sequential):
            _require(len(entry["layers"]) > 0, "layers in a Sequential", "none")
            layers, ins, outs = zip(*map(build, entry["layers"]), strict=True)
            _require(ins[1:] == outs[:-1], f"layers with input widths {outs[:-1]}", ins[1:])
            module.layers, widths = list(layers), (ins[0], outs[-1])
        elif isinstance(module, Standardize):
            mean, std = module.mean, module.std = [tensors[_join(path, x)] for x in ("mean", "std")]
            fits = mean.shape == std.shape == (mean.size,) and (std > 0).all()
            _require(fits, f"{mean.size} positive deviations in {path!r}", std)
            widths, module.dtype = (mean.size, mean.size), np.dtype(entry.get("dtype", mean.dtype))
        else:
            _require(entry["activation"] in ACTIVATIONS, "a known activation", entry["activation"])
            module.activation, module.weight = entry["activation"], values[entry["weight"]]
            module.bias = None if entry["bias"] is None else values[entry["bias"]]
            shape, ndim = module.weight.shape, 2 if isinstance(module, Layer) else 1
            _require(len(shape) == ndim and all(shape), f"{ndim}-D {entry['weight']}", shape)
            given = shape[:-1] if module.bias is None else module.bias.shape
            _require(given == shape[:-1], f"{entry['bias']} of shape {shape[:-1]}", given)
            widths = shape[-1], math.prod(shape[:-1])
        module.schema = Schema(list(map(str, entry.get("columns", ()))) or None)
        built[path] = module, *widths
        return built[path]

    model: Module = build("")[0]
    unused = sorted(tensors.keys() - _tensors(model).keys())
    _require(not unused, "only the tensors that the architecture uses", f"also {unused}")
    return model


def _fill(model: Module, modules: dict[str, Any], tensors: dict[str, Array]) -> Module:
    if not isinstance(model, Module):
        raise ValueError(f"Expected a Module for into, got {model!r}. Pass a model that you made.")
    mine = {name: x.shape for name, x in _tensors(model).items()}
    saved = {name: x.shape for name, x in tensors.items()}
    for path, entry in _describe(model).items():
        if entry.get("activation") and modules.get(path, {}).get("activation"):
            name = _join(path, "activation")
            mine[name], saved[name] = entry["activation"], modules[path]["activation"]
    for name in mine | saved:
        if mine.get(name) != saved.get(name):
            raise ValueError(
                f"Expected {name} to be {mine.get(name, 'absent')} as in the model, got "
                f"{saved.get(name, 'none')} in the file. Make the model as it was when saved."
            )
    for name, leaf in _leaves(model).items():
        leaf.data, leaf.grad = tensors[name], None
    for path, part in _parts(model).items():
        if isinstance(part, Module):
            part.schema = Schema(modules.get(path, {}).get("columns"))
        if isinstance(part, Standardize):
            part.mean[...], part.std[...] = (
                tensors[_join(path, "mean")],
                tensors[_join(path, "std")],
            )
    return model
