"""Files that earlier releases wrote, beside the answers that those releases gave."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tinygrad_edu import Dropout, Layer, Module, Neuron, Sequential, Standardize, Value, load

FIXTURES = Path(__file__).parent / "fixtures"
ANSWERS = json.loads((FIXTURES / "format-1-answers.json").read_text())


class Mine(Module):
    def __init__(self, seed):
        self.scale = Standardize([[0, 0], [seed + 1, 400]])
        self.parts = [Layer(2, 3, np.sin, seed=seed), Neuron(3, "identity", seed=seed)]
        self.gain = Value(seed + 2, requires_grad=False)
        self.offset = np.array([0.5])  # format 1 does not hold plain arrays

    def forward(self, x):
        return self.parts[1](self.parts[0](self.scale(x))) * self.gain + self.offset


@pytest.mark.parametrize(
    ("name", "parameters"), [("columns", 13), ("frozen-and-tied", 10), ("own-module", 13)]
)
def test_format_1_gives_the_answers_of_the_release_that_wrote_it(name, parameters):
    into = Mine(0) if name == "own-module" else None
    model = load(FIXTURES / f"format-1-{name}.safetensors", into=into)
    assert_allclose(model(ANSWERS["rows"]).data, ANSWERS[name]["outputs"], rtol=1e-12)
    assert_allclose(model.predict(ANSWERS["rows"]), ANSWERS[name]["predictions"], rtol=1e-12)
    assert model.num_parameters() == parameters


def test_format_2_opens_with_its_columns_labels_and_other_numbers():
    model = load(FIXTURES / "format-2.safetensors")
    table = pd.DataFrame({"km": [300, 20, 200], "hours": [10, 60, 40]})
    scaled = (table[["hours", "km"]].to_numpy() - [40, 200]) / [20, 100]
    hidden = np.tanh(scaled @ np.array([[1, -2], [0.5, 3]]).T + [1, 0])
    odds = np.exp(hidden @ np.array([[3, 0], [0, 3], [1, 1]]).T + [0, 0, 2])
    assert_allclose(model.predict_proba(table), odds / odds.sum(axis=1, keepdims=True), rtol=1e-12)
    assert model.predict(table).tolist() == ["now", "later", "soon"]
    assert (model.layers[2].p, model.training, model.num_parameters()) == (0.25, False, 12)
    assert (model.costs["now"].tolist(), model.threshold) == ([5, 9], 0.3)

    mine = Sequential(Standardize([[0, 0]]), Layer(2, 2), Dropout(0.5), Layer(2, 3, "softmax"))
    load(FIXTURES / "format-2.safetensors", into=mine)
    assert mine.predict(table).tolist() == ["now", "later", "soon"]


def test_a_perceptron_that_release_0_2_0_pickled_opens_whole():
    perceptron = pickle.loads((FIXTURES / "perceptron-0.2.0.pickle").read_bytes())
    table = pd.DataFrame({"b": [1, 1, 0], "a": [1, 0, 1]})
    assert perceptron.predict(table).tolist() == ["yes", "no", "no"]
    assert perceptron.data_schema.columns == ["a", "b"]
    assert (perceptron.weight.tolist(), perceptron.bias) == ([2, 1], -2)
    assert perceptron.errors == [1, 3, 3, 2, 1, 0]
    assert len(perceptron.updates) == 10
    assert perceptron.updates[0].weight.tolist() == [1, 1]


class Worded(Module):
    def __init__(self, words):
        self.table = Value(np.zeros(2))
        self.words, self.numbers = np.array(words), {word: i for i, word in enumerate(words)}

    def forward(self, ids):
        return self.table[ids]


def test_a_file_of_release_0_4_0_opens_with_its_words():
    model = load(FIXTURES / "format-2-words.safetensors", into=Worded(["x", "y"]))
    assert (model.words.tolist(), model.numbers) == (["now", "später"], {"now": 0, "später": 1})
    assert model([1, 0]).tolist() == [-2, 0.5]
