"""Files that earlier releases wrote, beside the answers that those releases gave."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tinygrad_edu import Layer, Module, Neuron, Standardize, Value, load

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
