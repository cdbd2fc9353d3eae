"""A frozen weight is still a parameter. A constant is none."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tinygrad_edu import MLP, SGD, Adam, Value, datasets, fit, load, losses, save

X, Y = datasets.moons(20)


def half_frozen():
    model = MLP([2, 3, 1], seed=0)
    for p in model.layers[0].parameters():
        p.requires_grad = False
    model.layers[1].bias = Value([0.5], requires_grad=False)
    return model


def through_a_file(model, folder):
    save(model, folder / "model")
    return load(folder / "model")


@pytest.mark.parametrize(
    "clone",
    [
        lambda model, _: model,
        lambda model, _: copy.deepcopy(model),
        lambda model, _: pickle.loads(pickle.dumps(model)),
        through_a_file,
    ],
)
def test_frozen_weights_are_listed_and_can_be_thawed(clone, tmp_path):
    model = clone(half_frozen(), tmp_path)
    names = ["layers.0.weight", "layers.0.bias", "layers.1.weight"]
    assert [name for name, _ in model.named_parameters()] == names
    assert model.num_parameters() == 3
    for p in model.parameters():
        p.requires_grad = True
    fit(model, X, Y, epochs=1)
    assert model.num_parameters() == 12
    assert model.layers[0].bias.data.all() and model.layers[1].bias.data == 0.5


@pytest.mark.parametrize(
    "make", [lambda ps: SGD(ps, 0.1, 0.9, 0.1), lambda ps: Adam(ps, weight_decay=0.1)]
)
def test_an_optimizer_moves_a_weight_just_while_it_is_not_frozen(make):
    model = half_frozen()
    optimizer, weight = make(model.parameters()), model.layers[0].weight
    for thawed in False, True, False, True:
        weight.requires_grad, before = thawed, weight.data.copy()
        optimizer.zero_grad()
        losses.mse(model(X), Y).backward()
        optimizer.step()
        assert_array_equal(weight.data != before, thawed)


def test_a_model_with_nothing_to_train_is_told_to_unfreeze():
    model = half_frozen()
    model.layers[1].weight.requires_grad = False
    with pytest.raises(RuntimeError, match="Unfreeze"):
        fit(model, X, np.ones(20))
