"""Fingerprints of a model's words, so that `load` notices those that it could not restore."""

import hashlib
import json
from collections.abc import Mapping, Set
from logging import Logger
from numbers import Integral
from os import PathLike
from types import ModuleType
from typing import Any

import numpy as np

from ..data.schema import Schema
from ..nn import Module
from ..nn.module import CONTAINERS, walk
from ..value import Value
from .encoding import is_plain

DEPTH = 3  # of objects inside objects, as in model.tokenizer.vocabulary.words
LONGEST_NAME = 15  # in which no letter comes twice
# One word alone is a name or a setting, and the Schema is restored.
_NO_VOCABULARY = str, Schema, Module, Value, PathLike, Logger, ModuleType, type


def fingerprints(outer: object, prefix: str = "", depth: int = DEPTH) -> dict[str, str]:
    """One for each list, dict, array or the like that holds words, by its path."""
    found = {}
    for path, _, _, item in walk(outer, object, lambda x: not is_plain(x), prefix):
        if isinstance(item, _NO_VOCABULARY) and not _looks_like_an_alphabet(item):
            continue
        text = json.dumps(_as_lists(item))
        if '"' in text:
            found[path] = hashlib.sha256(text.encode()).hexdigest()
        elif depth:  # it may be a tokenizer. Its state is its attributes, also those in __slots__.
            found |= fingerprints(object.__getstate__(item) or {}, f"{path}.", depth - 1)
    return found


def _looks_like_an_alphabet(item: object) -> bool:
    """A string such as "abc". Unlike a name, it is sorted or long, and no letter repeats."""
    if not isinstance(item, str) or len(set(item)) < max(len(item), 3):
        return False
    return sorted(item) == list(item) or len(item) > LONGEST_NAME


def _as_lists(item: Any) -> object:
    """Its words and whole numbers, the same whether a list, an array or a Series holds them."""
    if isinstance(item, Integral):
        return int(item)
    if isinstance(item, str | bytes):
        return str(item)
    if isinstance(item, Mapping):
        item = item.items()
    elif hasattr(item, "__array__") and not hasattr(item, "requires_grad"):
        array = np.asarray(item)
        item = None if array.dtype.kind in "biuf" else array.tolist()
    if isinstance(item, Set):  # which has no order, and nor have a dict's items
        return sorted(map(_as_lists, item), key=str)
    return list(map(_as_lists, item)) if isinstance(item, CONTAINERS) else None
