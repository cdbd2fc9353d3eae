"""`load` restores a model's words, or refuses others. The same words always load."""

import collections
import dataclasses
import logging
import os
import string
import subprocess
import sys
from pathlib import Path, PurePath
from types import MappingProxyType, SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch

from tinygrad_edu import Adam, Module, Value, load, save

CITIES = ["Oslo", "Lima", "Köln"]


def numbered(words):
    return {word: i for i, word in enumerate(words)}


class Tokenizer:
    def __init__(self, words):
        self.numbers, self.cache, self.name = numbered(words), {}, f"made at {id(self)}"

    def encode(self, word):
        return self.cache.setdefault(word, self.numbers[word])


class CallableTokenizer(Tokenizer):
    __call__ = Tokenizer.encode


@dataclasses.dataclass(slots=True)
class Slotted:
    numbers: dict


class Lookup(Module):
    def __init__(self, words, keep):
        self.table = Value(np.random.normal(size=(3, 2)))
        self.numbers, self.kept = numbered(words), keep(words)

    def forward(self, ids):
        return self.table[ids]


KEPT = {
    "unique": lambda words: pd.Series(words).unique(),
    "objects": lambda words: np.array(words, object),
    "NumPy's strings": lambda words: np.array(words, np.dtypes.StringDType()),
    "bytes": lambda words: np.array([word.encode() for word in words]),
    "Series": pd.Series,
    "Index": pd.Index,
    "Categorical": pd.Categorical,
    "DataFrame": pd.DataFrame,
    "polars": pl.Series,
    "deque": collections.deque,
    "frozenset": frozenset,
    "keys": lambda words: numbered(words).keys(),
    "OrderedDict": lambda words: collections.OrderedDict(zip(words, "abc", strict=True)),
    "read-only dict": lambda words: MappingProxyType(numbered(words)),
    "tokenizer": Tokenizer,
    "callable tokenizer": CallableTokenizer,
    "tokenizers in a dict": lambda words: {"from": [Tokenizer(words)]},
    "slots": lambda words: Slotted(numbered(words)),
    "nested": lambda words: SimpleNamespace(inner=SimpleNamespace(words=list(words))),
    "beside a path": lambda words: [*words, PurePath("words.txt")],
    "beside a function": lambda words: (np.sin, list(words)),
}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "model.safetensors"


@pytest.mark.parametrize("keep", KEPT.values(), ids=KEPT)
def test_other_words_are_refused_and_the_same_ones_load(keep, file):
    saved, other = Lookup(CITIES, keep), Lookup(["Oslo", "Lima", "Kobe"], keep)
    save(saved, file)
    before = other.table.tolist()
    with pytest.raises(ValueError, match=r"words at kept\S*, got other words"):
        load(file, into=other)
    assert (other.table.tolist(), list(other.numbers)) == (before, ["Oslo", "Lima", "Kobe"])
    assert load(file, into=Lookup(CITIES, keep)).table.tolist() == saved.table.tolist()


@pytest.mark.parametrize("name", ["unique", "Index", "tokenizer"])
def test_the_same_words_with_other_numbers_are_refused(name, file):
    save(Lookup(CITIES, KEPT[name]), file)
    with pytest.raises(ValueError, match="another order"):
        load(file, into=Lookup(CITIES[::-1], KEPT[name]))


@pytest.mark.parametrize("keep", [str, lambda letters: SimpleNamespace(letters=letters)])
@pytest.mark.parametrize(
    ("letters", "others"), [("abc", "bcd"), (string.ascii_letters, string.printable[:52])]
)
def test_another_alphabet_is_refused_too(letters, others, keep, file):
    save(Lookup(CITIES, lambda _: keep(letters)), file)
    with pytest.raises(ValueError, match="got other words"):
        load(file, into=Lookup(CITIES, lambda _: keep(others)))
    assert load(file, into=Lookup(CITIES, lambda _: keep(letters))).kept == keep(letters)


def used(words):
    tokenizer = Tokenizer(words)
    tokenizer.encode("Oslo")
    return tokenizer


def backwards(words):
    return SimpleNamespace(numbers=dict(reversed(numbered(words).items())))


def circular(words):
    tokenizer = Tokenizer(words)
    tokenizer.itself = tokenizer
    return tokenizer


@pytest.mark.parametrize(
    ("keep", "keep_again"),
    [
        (pd.Series, list),
        (pd.Index, np.array),
        (KEPT["unique"], pl.Series),
        (pd.Series, lambda words: pd.Series(words, index=[7, 8, 9], name="city")),
        (used, Tokenizer),
        (Tokenizer, backwards),
        (circular, circular),
        (lambda _: Path("runs/first"), lambda _: Path("runs/second")),
        (lambda _: SimpleNamespace(run="first"), lambda _: SimpleNamespace(run="second")),
        (lambda _: logging.getLogger("first"), lambda _: logging.getLogger("second")),
        (lambda _: Adam([Value(1)]), lambda _: Adam([Value(2)])),
        (lambda _: torch.nn.Linear(2, 2), lambda _: torch.nn.Linear(2, 2)),
        (lambda _: "run1", lambda _: "run2"),
        (lambda _: np, lambda _: np),
    ],
)
def test_what_differs_in_anything_but_its_words_loads(keep, keep_again, file):
    saved = Lookup(CITIES, keep)
    save(saved, file)
    assert load(file, into=Lookup(CITIES, keep_again)).table.tolist() == saved.table.tolist()


def test_a_set_has_one_fingerprint_in_every_run_of_python():
    program = """from tinygrad_edu.files.vocabularies import fingerprints
print(fingerprints([frozenset("abcdefgh")]))"""
    runs = [os.environ | {"PYTHONHASHSEED": seed} for seed in "12"]
    first, second = (subprocess.check_output([sys.executable, "-c", program], env=x) for x in runs)
    assert first == second and len(first) > 64
