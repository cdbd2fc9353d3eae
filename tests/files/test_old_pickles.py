"""Pickles that the releases wrote, beside the answers that those releases gave."""

import json
import pickle
import subprocess
import sys

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose
from old_pickles import FIXTURES, KINDS, PRICES, TABLE, URGENT, answers

from tinygrad_edu import History, Perceptron, Value, fit, load, save

WITH_NETWORKS = ["0.2.0", "0.3.0", "0.4.0"]
RELEASES = ["0.1.0", *WITH_NETWORKS]
SWAPPED = TABLE[["km", "hours"]]


def recorded(release):
    return json.loads((FIXTURES / f"release-{release}.json").read_text())


@pytest.fixture(params=["pickle", "joblib"])
def kept(request, release):
    file = FIXTURES / f"release-{release}.{request.param}"
    return joblib.load(file) if request.param == "joblib" else pickle.loads(file.read_bytes())


@pytest.mark.parametrize("release", RELEASES)
def test_each_model_answers_and_trains_on_as_it_did_in_its_release(kept, release):
    found, expected = answers(kept), recorded(release)
    assert found.keys() == expected.keys()
    for name, answer in expected.items():
        digits = 1e-5 if name == "float32" else 1e-10
        if isinstance(answer, dict):
            assert_allclose(found[name]["outputs"], answer["outputs"], digits, err_msg=name)
            predictions = answer["predictions"]
            if isinstance(predictions[0], float):
                predictions = pytest.approx(predictions, digits)
            assert found[name]["predictions"] == predictions, name
            # 0.2.0 counted a pickled neuron's weights, which no release could train.
            assert found[name]["parameters"] == recorded("0.3.0")[name]["parameters"], name
        else:
            assert_allclose(found[name], answer, digits, err_msg=name)


@pytest.mark.parametrize("release", RELEASES)
def test_a_perceptron_keeps_its_columns_labels_and_updates(kept):
    perceptron, anew = kept["perceptron"], Perceptron(lr=1).fit(TABLE, URGENT)
    assert type(perceptron) is Perceptron
    assert perceptron.predict(SWAPPED).tolist() == URGENT.tolist()
    assert perceptron.predict(SWAPPED.iloc[1]) == "no"
    assert repr(perceptron) == repr(anew)
    assert repr(perceptron.updates) == repr(anew.updates)
    assert repr(kept["untrained"]) == "Perceptron(lr=0.1, not trained)"
    assert pickle.loads(pickle.dumps(perceptron)).data_schema.columns == ["hours", "km"]


@pytest.mark.parametrize("release", WITH_NETWORKS)
@pytest.mark.parametrize("name", ["softmax", "logits", "float32", "sequential"])
def test_a_network_keeps_its_columns_and_can_be_saved(kept, name, tmp_path):
    model = kept["networks"][name]
    expected = model.predict(TABLE).tolist()
    save(model, tmp_path / "model.safetensors")
    for copy in model, load(tmp_path / "model.safetensors"), pickle.loads(pickle.dumps(model)):
        assert copy.predict(SWAPPED).tolist() == expected
        assert repr(copy) == repr(model)


@pytest.mark.parametrize("release", WITH_NETWORKS)
def test_a_frozen_weight_stays_frozen_while_the_others_train(kept):
    model = kept["networks"]["sequential"]
    before = {path: p.data.copy() for path, p in model.named_parameters()}
    fit(model, TABLE, URGENT, epochs=1, seed=0)
    still = [path for path, p in model.named_parameters() if (p.data == before[path]).all()]
    assert still == ["layers.1.weight"]
    assert model.layers[1].bias.path == "layers.1.bias"


@pytest.mark.parametrize("release", WITH_NETWORKS)
def test_a_module_of_the_users_keeps_its_ties_and_its_constant(kept):
    model = kept["networks"]["own"]
    assert model.parts[0] is model.parts[1]
    gain = model.gain.data
    fit(model, TABLE, PRICES, epochs=1, seed=0)
    assert model.gain.data != gain
    assert model.scale.data == 0.5


@pytest.mark.parametrize("release", WITH_NETWORKS)
def test_a_classifier_keeps_its_settings_and_labels(kept, release):
    classifier = kept["classifier"]
    assert classifier.get_params()["hidden_layer_sizes"] == (4,)
    likeliest = np.argmax(recorded(release)["classifier"], axis=1)
    assert classifier.predict(TABLE).tolist() == np.unique(KINDS)[likeliest].tolist()
    assert [w.shape for w in classifier.coefs_] == [(2, 4), (4, 3)]


@pytest.mark.parametrize("release", WITH_NETWORKS)
def test_values_and_a_history_open(kept):
    x, doubled, constant = kept["values"]
    assert all(type(value) is Value for value in kept["values"])
    assert (x.label, doubled.requires_grad, constant.dtype) == ("x", False, np.float32)
    (x * doubled * constant).sum().backward()
    assert x.grad.tolist() == [6, 12]
    assert kept["history"] == History(loss=[2.0, 1.0], accuracy=[0.5, 1.0])


@pytest.mark.parametrize("release", ["0.1.0"])
def test_networks_of_the_first_release_give_no_answers(kept):
    """Their columns would be lost, so that a table in another order would count by position."""
    for pickled in kept["never offered"]:
        with pytest.raises(AttributeError, match=r"'Value'|'dtype'"):
            pickle.loads(pickled)(SWAPPED)


def test_a_pickle_opens_in_a_program_that_has_not_imported_the_package():
    program = "import pickle, sys; print(pickle.load(sys.stdin.buffer)['untrained'])"
    pickled = (FIXTURES / "release-0.1.0.pickle").read_bytes()
    printed = subprocess.check_output([sys.executable, "-c", program], input=pickled)
    assert printed.strip() == b"Perceptron(lr=0.1, not trained)"
