"""A model as plain data and arrays, which is what a file holds."""

from typing import Any, NamedTuple

import numpy as np

from ..data.outputs import evaluate
from ..data.schema import Schema
from ..nn import MLP, Dropout, Layer, Module, Neuron, Sequential, Standardize
from ..nn.activations import activation_name
from ..nn.module import contents, modules_of
from ..nn.probe import agree, probe_rows
from ..nn.state import Checkpoint, state_of
from ..nn.structure import computes_as
from ..value import Array, Value
from .encoding import encode, is_saved, slots
from .vocabularies import fingerprints

Entry = dict[str, Any]  # one module, ready for JSON
BUILT_IN = {kind.__name__: kind for kind in (Neuron, Layer, Sequential, MLP, Standardize, Dropout)}
PROBE_OUTPUTS = 64


class Blueprint(NamedTuple):
    modules: dict[str, Entry]  # by path, as is all the rest
    tensors: dict[str, Array]
    frozen: list[str]
    constants: list[str]  # those of `frozen` that were never trainable
    held: dict[str, Any]  # its words, and the numbers that are no weights
    fingerprints: dict[str, str]  # of all its words, be they in `held` or not
    probe: Entry | None  # what the model put out for some made-up rows

    def own_parts(self) -> list[str]:
        """The modules that need the user's code."""
        return [
            f"a {entry['type']} with parts of your own at {path or 'the top'}"
            for path, entry in self.modules.items()
            if entry["own"]
        ]


def describe(model: Module) -> Blueprint:
    modules, tensors, held = describe_modules(model), weights_of(model), {}
    described = set(tensors) | {join(path, "p") for path in modules if "p" in modules[path]}
    for slot in slots(model):
        if slot.path not in described and is_saved(slot):
            held[slot.path] = encode(slot.item, slot.path, tensors)
    frozen = {name: x for name, x in leaves_of(model).items() if not x.requires_grad}
    constants = [name for name, x in frozen.items() if not x.is_frozen]
    return Blueprint(
        modules, tensors, list(frozen), constants, held, fingerprints(model), _probe(model)
    )


def join(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def leaves_of(model: Module) -> dict[str, Value]:
    return {path: x for path, x in contents(model, Value).items() if x.is_leaf}


def weights_of(model: Module) -> dict[str, Array]:
    """The arrays that a model has from the start: its leaves', and those of Standardize."""
    tensors = {name: x.numbers for name, x in leaves_of(model).items()}
    for path, part in modules_of(model).items():
        if isinstance(part, Standardize):
            tensors |= {join(path, "mean"): part.mean, join(path, "std"): part.std}
    return tensors


def input_width(weights: dict[str, Array]) -> int:
    """That of the first weight. For a Module of the user's, this is a guess."""
    return next((x.shape[-1] for x in weights.values() if x.ndim), 1)


def describe_modules(model: Module) -> dict[str, Entry]:
    """Each module by its path. Parts refer to each other by path, so shared ones stay shared."""
    modules = modules_of(model)
    paths = {id(part): path for path, part in (modules | leaves_of(model)).items()}
    return {path: _describe(module, paths) for path, module in modules.items()}


def _describe(part: Module, paths: dict[int, str]) -> Entry:
    entry: Entry = {"type": type(part).__name__, "training": part.training}
    entry |= _describe_schema(part.data_schema)
    if isinstance(part, Layer | Neuron):
        entry |= {"weight": paths.get(id(part.weight)), "bias": paths.get(id(part.bias))}
        entry["activation"] = part.activation
        if callable(part.activation):
            entry |= {"activation": None, "functions": [activation_name(part.activation)]}
    elif isinstance(part, Sequential):
        entry["layers"] = [paths.get(id(layer)) for layer in part.layers]
        if None in entry["layers"]:
            entry["functions"] = [activation_name(x) for x in part.layers if id(x) not in paths]
    elif isinstance(part, Standardize):
        entry["dtype"] = part.dtype.name
    elif isinstance(part, Dropout):
        entry |= {"p": part.p, "random": part.rng.bit_generator.state}
    entry["own"] = "functions" in entry or _is_customized(part, paths)
    return entry


def _is_customized(part: Module, paths: dict[int, str]) -> bool:
    """Whether a module is more than a built-in one with the usual parts."""
    if type(part) not in BUILT_IN.values() or not computes_as(part, type(part)):
        return True
    if isinstance(part, Layer | Neuron):
        computed = [x for x in (part.weight, part.bias) if x is not None and id(x) not in paths]
        if computed:  # such as another layer's weight.T
            return True
    extras = [item for name, item in vars(part).items() if name not in ("weight", "bias", "layers")]
    return any(id(inner) in paths for inner in contents(extras, (Module, Value)).values())


def _describe_schema(schema: Schema) -> Entry:
    entry = {key: item for key, item in vars(schema).items() if item is not None}
    if schema.classes is not None:
        if schema.classes.dtype.kind not in "biufU":
            raise ValueError(
                f"Expected words, numbers or booleans as labels, got {schema.classes[0]!r}, which "
                "a file cannot hold. Train on y.astype(str)."
            )
        entry["classes"] = schema.classes.tolist()
    return entry


def _probe(model: Module) -> Entry | None:
    """A file holds no code. These outputs let `load` tell whether a model's code is the same."""
    shape = model.data_schema.sample_shape
    if shape is None:
        shape = (input_width(weights_of(model)),)
    for whole in False, True:  # a model that looks its inputs up takes whole numbers only
        probe: Entry = {"shape": shape or (1,), "whole": whole}
        outputs = run_probe(model, probe)
        if outputs.size and agree(outputs, run_probe(model, probe), tolerance=0):
            return probe | {"outputs": outputs.tolist()}
    return None  # it takes some other input, or it is random


def run_probe(model: Module, probe: Entry) -> Array:
    """Some of the model's outputs for the probe's rows. There are none if it cannot take them."""
    rows, before = probe_rows(model, probe["shape"], probe["whole"]), Checkpoint(state_of(model))
    try:
        with np.errstate(all="ignore"):
            outputs = evaluate(model, rows)[0].ravel()
    except Exception:  # the user's code, on rows that it may never have been meant for
        return np.empty(0)
    finally:
        before.restore()
    count = min(outputs.size, PROBE_OUTPUTS)
    return outputs.take(np.linspace(0, outputs.size - 1, count).astype(int))
