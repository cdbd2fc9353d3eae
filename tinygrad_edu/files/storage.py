"""A model as one safetensors file. docs/files.md describes the format."""

import hashlib
import json
import math
from pathlib import Path
from typing import Any, TypeVar, overload

import numpy as np

from ..nn import Module
from ..nn.checks import MAX_WEIGHTS
from ..support.files import FilePath, write_file
from ..value import Array, Shape
from .blueprint import Blueprint, Entry, describe, weights_of
from .rebuilding import fill, rebuild

FORMAT, VERSION = "tinygrad_edu", 2
MAX_MODULES = 10_000
_JSON = "modules", "frozen", "constants", "held", "fingerprints", "probe"  # keys of the metadata
Own = TypeVar("Own", bound=Module)  # an editor then knows that load gives back what it was given


def save(model: Module, path: FilePath) -> None:
    """Write the model's parts, its numbers and what it knows of its data to `path`.

    A failed save keeps the old file.
    """
    import safetensors.numpy  # here, to keep `import tinygrad_edu` quick

    if not (isinstance(model, Module) and weights_of(model)):
        raise TypeError(
            f"Expected a Module with weights of its own, got {type(model).__name__}. "
            "Write save(model, path), and use pickle for a Perceptron."
        )
    blueprint = describe(model)
    _check_size(blueprint.modules, [x.shape for x in blueprint.tensors.values()])
    if not blueprint.own_parts():
        rebuild(blueprint)  # never write a file that would not open
    # safetensors takes each array's memory as it lies, so that must be row by row.
    tensors = {name: np.asarray(x, order="C") for name, x in blueprint.tensors.items()}
    metadata = {"format": FORMAT, "version": str(VERSION)}
    for key in _JSON:
        metadata[key] = json.dumps(getattr(blueprint, key))
    metadata["checksum"] = checksum(metadata, tensors)
    try:
        content = safetensors.numpy.save(tensors, metadata)
    except safetensors.SafetensorError as error:
        raise ValueError(
            f"Expected a model that fits a safetensors file, got: {error}. "
            "Keep long lists of numbers as arrays."
        ) from error
    write_file(path, content)


@overload
def load(path: FilePath, into: None = None) -> Any: ...  # only the file knows which kind of Module
@overload
def load(path: FilePath, into: Own) -> Own: ...
def load(path: FilePath, into: Module | None = None) -> Module:
    """Rebuild a saved model. No code from the file is run.

    For a Module or an activation of your own, make the model and pass it as `into`: its
    numbers are filled in by name. If anything does not fit, it is left as it was.
    """
    from safetensors import SafetensorError

    file = Path(path).expanduser()
    file.open("rb").close()  # Python's own errors for a missing file or a folder are clearest
    if not isinstance(into, Module | None):
        raise ValueError(f"Expected a Module for into, got {into!r}. Pass a model that you made.")
    try:
        blueprint = _read(file)
        return rebuild(blueprint) if into is None else fill(into, blueprint)
    except SafetensorError as error:
        raise ValueError(
            f"Expected a whole safetensors file, got {file}, which is truncated or of another "
            f"kind ({error}). Copy it again, or pass a file that save() wrote."
        ) from error
    except (LookupError, TypeError, AttributeError, RecursionError, json.JSONDecodeError) as error:
        raise ValueError(
            f"Expected a consistent description of a model in {file}, got {error!r} on reading "
            "it. Save the model again."
        ) from error


def checksum(metadata: dict[str, str], tensors: dict[str, Array]) -> str:
    """SHA-256 of everything else in the file."""
    digest = hashlib.sha256()
    for key in sorted(metadata.keys() - {"checksum"}):
        digest.update(f"{key}={metadata[key]}\n".encode())
    for name, x in sorted(tensors.items()):
        digest.update(f"{name}:{x.dtype.name}{list(x.shape)}\n".encode())
        digest.update(np.ascontiguousarray(x, x.dtype.newbyteorder("<")).data)
    return digest.hexdigest()


def _read(file: Path) -> Blueprint:
    from safetensors import safe_open

    with safe_open(file, "numpy") as stored:
        metadata, names = stored.metadata() or {}, stored.keys()
        _check_format(metadata)
        modules = json.loads(metadata["modules"])
        _check_size(modules, [stored.get_slice(name).get_shape() for name in names])
        tensors = {name: stored.get_tensor(name) for name in names}
    is_signed = metadata["version"] != "1" or "checksum" in metadata
    if is_signed and metadata.get("checksum") != checksum(metadata, tensors):
        raise ValueError(
            f"Expected {file} to match its checksum, got other contents: it is damaged, or was "
            "edited. Copy it again, or save the model again."
        )
    in_older_files = {"constants": "[]", "held": "{}", "fingerprints": "{}", "probe": "null"}
    texts = in_older_files | metadata
    return Blueprint(tensors=tensors, **{key: json.loads(texts[key]) for key in _JSON})


def _check_format(metadata: dict[str, str]) -> None:
    if metadata.get("format") != FORMAT:
        raise ValueError(
            "Expected a file that tinygrad_edu saved, got a safetensors file of another program. "
            "Load it there; for a PyTorch model, then use from_torch."
        )
    if metadata["version"] not in ("1", "2"):
        raise ValueError(
            f"Expected a format version up to {VERSION}, got {metadata['version']}. "
            "A newer tinygrad_edu wrote this file: upgrade to open it."
        )


def _check_size(modules: dict[str, Entry], shapes: list[Shape]) -> None:
    count, limit = sum(map(math.prod, shapes)), 2 * MAX_WEIGHTS  # with room for the biases
    if count > limit or len(modules) > MAX_MODULES:
        raise ValueError(
            f"Expected at most {limit:,} numbers and {MAX_MODULES:,} modules, got {count:,} and "
            f"{len(modules):,}. Use PyTorch for a network of this size."
        )
