import json
import os
import pickle
import struct
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from tinygrad_edu import (
    MLP,
    Adam,
    Dropout,
    Layer,
    Module,
    Neuron,
    Sequential,
    Standardize,
    Value,
    datasets,
    fit,
    load,
    losses,
    save,
)
from tinygrad_edu.files.storage import checksum
from tinygrad_edu.value import ACTIVATIONS

X, Y = datasets.moons(20)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "my model.safetensors"


def models(dtype):
    options = {"seed": 0, "dtype": dtype}
    yield from (MLP([2, 3, 2], name, **options) for name in ACTIVATIONS)
    yield from (
        Neuron(2, **options),
        Layer(2, 1, bias=False, **options),
        Standardize(X, dtype=dtype),
    )
    yield Sequential(Standardize(X), Sequential(MLP([2, 3], **options), Neuron(3, **options)))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_every_built_in_module_comes_back_bit_for_bit(dtype, file):
    for model in models(dtype):
        for p in model.parameters():
            p.data = np.asfortranarray(p.data + 0.1).reshape(p.shape)
        save(model, file)
        loaded = load(str(file))
        assert (type(loaded), repr(loaded)) == (type(model), repr(model))
        assert_array_equal(loaded(X).data, model(X).data, strict=True)
    assert fit(loaded, X, Y, epochs=3).loss == fit(model, X, Y, epochs=3).loss


def test_shared_and_frozen_weights_stay_so(file):
    twice, tied, frozen = (Layer(2, 2, seed=seed) for seed in range(3))
    tied.weight, frozen.weight.requires_grad = twice.weight, False
    model = Sequential(twice, twice, tied, frozen)
    save(model, file)
    loaded = load(file)
    assert loaded.num_parameters() == model.num_parameters() == 10
    assert fit(loaded, X, X, epochs=3) == fit(model, X, X, epochs=3)


def test_a_chain_of_neurons_that_each_take_a_flat_x(file):
    neurons = [Neuron(1, seed=seed) for seed in range(3)]
    for neuron in neurons:
        fit(neuron, X[:, 0], Y, epochs=1)
    model = Sequential(*neurons)
    save(model, file)
    assert_array_equal(load(file)(X[:, 0]).data, model(X[:, 0]).data)


def test_format_1_still_opens():
    model = load(Path(__file__).parent / "fixtures" / "format-1.safetensors")
    hidden = np.tanh((X - [1, 2]) / [0.5, 4] @ np.array([[1, -2], [0.5, 3], [0, 1]]).T + [1, 0, -1])
    z = hidden @ np.array([[1, 2, 3], [-1, 0, 0.25]]).T @ [2, -1] + 0.5
    assert_allclose(model(X).data, 1 / (1 + np.exp(-z)), rtol=1e-12)
    assert model.num_parameters() == 17  # the Neuron's bias is frozen


class Mine(Module):
    def __init__(self, seed, width=3):
        self.scale = Standardize(X + seed)
        self.parts = [Layer(2, width, np.sin, seed=seed), Neuron(width, seed=seed)]
        self.gain = Value(seed + 1, requires_grad=False)

    def forward(self, x):
        return self.parts[1](self.parts[0](self.scale(x))) * self.gain


def with_extra(seed):
    model = MLP([2, 1], seed=seed)
    model.temperature = Value(seed)
    return model


@pytest.mark.parametrize(
    "make",
    [
        Mine,
        with_extra,
        lambda seed: MLP([2, 3, 1], np.sin, seed=seed),
        lambda seed: Sequential(Neuron(2, seed=seed), np.sin),
    ],
)
def test_a_users_own_parts_are_filled_in_by_name(make, file):
    save(make(0), file)
    with pytest.raises(ValueError, match=r"into=model"):
        load(file)
    other = make(1)
    assert load(file, into=other) is other
    assert_array_equal(other(X).data, make(0)(X).data)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (MLP([2, 3, 2]), r"layers.1.weight to be \(2, 3\) as in the model, got \(1, 3\)"),
        (MLP([2, 3], output="tanh"), r"layers to be \[layers.0\] as in the model"),
        (MLP([2, 3, 1], "relu"), "activation to be relu as in the model, got tanh"),
    ],
)
def test_a_model_that_does_not_fit_is_left_alone(other, message, file):
    save(MLP([2, 3, 1]), file)
    before = other(X).data
    with pytest.raises(ValueError, match=message):
        load(file, into=other)
    assert_array_equal(other(X).data, before)


def test_a_failed_save_keeps_the_old_file(file):
    save(Neuron(2), file)
    before = file.read_bytes()
    full_disk = (
        "import resource, sys, tinygrad_edu as tg, safetensors.numpy\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))\n"
        "tg.save(tg.MLP([100, 100]), sys.argv[1])"
    )
    result = subprocess.run([sys.executable, "-c", full_disk, file], capture_output=True, text=True)
    assert "OSError: Could not write" in result.stderr
    with pytest.raises(ValueError, match="input widths"):
        save(Sequential(Layer(2, 3), Layer(4, 1)), file)
    with pytest.raises(TypeError, match=r"save\(model, path\)"):
        save(file, Neuron(2))
    assert file.read_bytes() == before and list(file.parent.iterdir()) == [file]


def test_truncated_and_foreign_files(file):
    save(MLP([2, 3, 1]), file)
    whole = file.read_bytes()
    for content in (
        *(whole[:n] for n in range(0, len(whole), 37)),
        pickle.dumps(Neuron(2)),
        b"a,b\n",
    ):
        file.write_bytes(content)
        with pytest.raises(ValueError, match="truncated or of another kind"):
            load(file)
    save_file({"weight": np.ones(2)}, file, {"format": "pt"})
    with pytest.raises(ValueError, match="another program"):
        load(file)
    with pytest.raises(FileNotFoundError):
        load(file.with_name("missing"))


@pytest.mark.parametrize(
    ("part", "changes", "message"),
    [
        ("metadata", {"version": "3"}, "up to 2, got 3.*upgrade"),
        ("metadata", {"frozen": "[oops"}, "consistent description"),
        ("tensors", {"layers.0.bias": None}, "layers.0.bias"),
        ("tensors", {"spare": np.ones(1)}, "also .'spare'"),
        ("tensors", {"layers.0.bias": np.ones(1)}, r"bias of shape \(3,\), got \(1,\)"),
        ("tensors", {"layers.1.weight": np.ones((1, 9))}, "input widths"),
        ("tensors", {"layers.1.weight": np.ones(3)}, "2-D"),
        ("tensors", {"layers.1.bias": np.ones(1, int)}, "float32 or float64"),
        ("first layer", {"type": "os.system"}, "built-in module, got os.system"),
        ("first layer", {"activation": "eval"}, "known activation, got eval"),
        ("top", {"layers": [""]}, "consistent description"),
        ("modules", dict.fromkeys(map(str, range(10_000))), "10,000 modules"),
    ],
)
def test_inconsistent_and_newer_files(part, changes, message, file):
    save(MLP([2, 3, 1]), file)
    with safe_open(file, "numpy") as stored:
        metadata = stored.metadata()
    tensors, modules = load_file(file), json.loads(metadata["modules"])
    parts = {"metadata": metadata, "tensors": tensors, "modules": modules}
    parts |= {"top": modules[""], "first layer": modules["layers.0"]}
    parts[part].update(changes)
    tensors = {name: x for name, x in tensors.items() if x is not None}
    metadata["modules"] = json.dumps(modules)
    save_file(tensors, file, metadata | {"checksum": checksum(metadata, tensors)})
    with pytest.raises(ValueError, match=message):
        load(file)


def test_a_huge_network_is_refused_before_it_is_read(file):
    size = 300_000_000
    metadata = {"format": "tinygrad_edu", "version": "1", "modules": "{}", "frozen": "[]"}
    weight = {"dtype": "F32", "shape": [size], "data_offsets": [0, 4 * size]}
    header = json.dumps({"__metadata__": metadata, "weight": weight}).encode()
    with file.open("wb") as stream:
        stream.write(struct.pack("<Q", len(header)) + header)
        stream.truncate(stream.tell() + 4 * size)  # a hole, which takes no room on the disk
    with pytest.raises(ValueError, match="at most 200,000,000 numbers"):
        load(file)
    file.unlink()


def test_a_weight_that_was_computed_and_then_made_trainable_is_saved(file):
    def make(number):
        model = Module()
        model.weight = Value(number, requires_grad=False) * 2
        model.weight.requires_grad = True
        return model

    save(make(3), file)
    assert load(file, into=make(0)).weight.data == 6


@pytest.mark.parametrize("names", [("no", "yes"), (-1, 1), (False, True), (1.5, 2.5), ("é", '"')])
def test_the_file_knows_the_columns_and_the_labels(names, file):
    frame, y = pd.DataFrame(X, columns=["hours", "km"]), np.array(names)[Y]
    model = MLP([2, 3, 1], output="sigmoid", seed=0)
    fit(model, frame, y, epochs=3)
    save(model, file)
    for loaded in load(file), load(file, into=MLP([2, 3, 1], output="sigmoid")):
        assert_array_equal(loaded.classes, model.classes, strict=True)
        assert_array_equal(loaded.predict(frame[["km", "hours"]]), model.predict(X), strict=True)


def test_the_file_knows_of_a_flat_x_of_fractions_and_of_logits(file):
    x = X[:, 0]
    runs = [
        (MLP([1, 1], output="sigmoid"), Y * 0.7, None),
        (MLP([1, 2]), np.array(["a", "b"])[Y], losses.cross_entropy),
    ]
    for model, y, loss in runs:
        fit(model, x, y, epochs=1, loss=loss)
        save(model, file)
        assert_array_equal(load(file).predict(x), model.predict(x), strict=True)


def test_dropout_comes_back_with_its_rate_its_mode_and_its_next_masks(file):
    model = Sequential(Dropout(0.1), Layer(2, 9), Sequential(Dropout(0.6)), Layer(9, 1))
    model.layers[0].eval()
    save(model, file)
    loaded = load(file)
    assert repr(loaded) == repr(model) and (loaded.training, loaded.layers[0].training) == (1, 0)
    assert_array_equal(loaded(X).data, model(X).data)


class Holding(Module):
    """Numbers in every kind of place, all different for each seed."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        self.order, self.mask = rng.permutation(8), rng.random(8) < 0.7
        self.parts = {"layer": Layer(8, 1, seed=seed), "shift": rng.normal(size=8)}
        self.projection = Value(rng.normal(size=(2, 8)), requires_grad=False) * 0.5
        self.centre = Value(X + seed, requires_grad=False).mean(axis=0)
        self.gain, self.scale = float(seed + 1), np.float32(seed + 2)
        self.nested = [{"pair": (seed, np.float16([seed]))}, {7: None}, {seed}]
        self.names, self.later = np.array(["a", "b"]), None
        self.optimizer = Adam(self.parameters())

    def forward(self, x):
        self.hidden = ((x - self.centre) @ self.projection)[..., self.order] * self.mask
        output = self.parts["layer"](self.hidden + self.parts["shift"]) * self.gain * self.scale
        return output + sum(self.nested[0]["pair"]) + (0 if self.later is None else self.later)


def test_all_numbers_that_a_model_holds_are_saved(file):
    model = Holding(0)
    model.later = np.array([3.0])
    expected = model.predict(X)
    save(model, file)
    loaded = load(file, into=Holding(1))
    assert_array_equal(loaded.predict(X), expected)
    assert repr(loaded.nested) == repr(model.nested) and type(loaded.scale) is np.float32


def test_numbers_on_a_built_in_model_need_no_code(file):
    model = MLP([2, 1])
    model.threshold = 0.3
    save(model, file)
    assert load(file).threshold == 0.3


@pytest.mark.parametrize(
    "held",
    [
        pd.Series([1.0, 2.0]),
        SimpleNamespace(mean=np.ones(2)),
        np.array([1j]),
        np.ma.array([1.0], mask=True),
        (Layer(1, 1), np.ones(2)),
    ],
)
def test_numbers_that_a_file_cannot_hold_are_refused(held, file):
    model = MLP([2, 1])
    model.extra = held
    with pytest.raises(ValueError, match="extra"):
        save(model, file)


class Doubling(MLP):
    def forward(self, x):
        return 2 * super().forward(x)


def ending_in(*functions):
    return Sequential(Layer(2, 3), *functions)


@pytest.mark.parametrize(
    ("saved", "other"),
    [
        (MLP([2, 3, 1], Value.softplus), MLP([2, 3, 1])),
        (MLP([2, 3, 1]), MLP([2, 3, 1], Value.softplus)),
        (MLP([2, 3, 1], Value.softplus), MLP([2, 3, 1], np.sin)),
        (ending_in(Value.relu), ending_in()),
        (ending_in(), ending_in(Value.relu)),
        (ending_in(lambda z: 2 * z), ending_in(lambda z: 2 + z)),
        (MLP([2, 3, 1]), Doubling([2, 3, 1])),
    ],
)
def test_a_model_that_computes_something_else_is_refused_and_left_alone(saved, other, file):
    saved.note = 1
    save(saved, file)
    before = other(X).data
    with pytest.raises(ValueError, match="as it was when saved"):
        load(file, into=other)
    assert_array_equal(other(X).data, before)
    assert not hasattr(other, "note")


def test_a_file_fills_a_model_of_another_dtype(file):
    model = MLP([2, 30, 3], seed=0)
    save(model, file)
    loaded = load(file, into=MLP([2, 30, 3], dtype=np.float32))
    assert_allclose(loaded(X).data, model(X).data.astype(np.float32), atol=1e-6, strict=True)


def test_saving_changes_nothing_even_in_a_model_that_ignores_training(file):
    class Careless(Module):
        def __init__(self):
            self.layer, self.total, self.rng = Layer(2, 9), np.zeros(2), np.random.default_rng()

        def forward(self, x):
            self.total += x.sum(axis=0)
            return self.layer(x) * self.rng.random(9)

    model = Careless()
    borrowed = model.layer.bias.data
    save(model, file)
    borrowed[:] = 5
    assert not model.total.any() and (model.layer.bias.numbers == 5).all()
    assert_array_equal(load(file, into=Careless()).layer.weight.data, model.layer.weight.data)


def test_a_change_to_any_byte_is_noticed(file):
    save(Sequential(Standardize(X), Neuron(2, seed=0)), file)
    whole = file.read_bytes()
    file.write_bytes(whole[:-32] + bytes(32))
    with pytest.raises(ValueError, match="checksum"):
        load(file)
    for i, byte in enumerate(whole):
        file.write_bytes(whole[:i] + bytes([byte ^ 3]) + whole[i + 1 :])
        with pytest.raises(
            ValueError, match=r"checksum|truncated|another program|consistent description|newer"
        ):
            load(file)


def test_a_file_gets_the_usual_mode_or_keeps_its_own(file):
    old = os.umask(0o022)
    try:
        save(Neuron(2), file)
    finally:
        os.umask(old)
    assert file.stat().st_mode & 0o777 == 0o644
    file.chmod(0o664)
    save(Neuron(2), file)
    assert file.stat().st_mode & 0o777 == 0o664


@pytest.mark.parametrize("method", ["forward", "weighted_sum"])
def test_a_layer_with_a_replaced_method_needs_its_code(method, file):
    layer = Layer(2, 2)
    setattr(layer, method, Value)
    save(layer, file)
    with pytest.raises(ValueError, match="into=model"):
        load(file)


class Speller(Module):
    def __init__(self, text, keep):
        self.layer, self.name = Layer(3, 3, seed=0), f"for {text}"
        self.letters, self.numbers = keep(text), {letter: i for i, letter in enumerate(text)}

    def forward(self, x):
        return self.layer(x)


@pytest.mark.parametrize(
    "keep",
    [
        str,
        list,
        tuple,
        set,
        lambda text: dict(enumerate(text)),
        lambda text: {letter: letter.upper() for letter in text},
        lambda text: {"known": [tuple(text), None]},
        lambda text: np.array(list(text)),
        lambda text: [np.array([list(text)]), 3],
    ],
)
def test_words_come_back_with_the_numbers_that_they_belong_to(keep, tmp_path):
    save(Speller("aé\n", keep), tmp_path / "model")
    loaded = load(tmp_path / "model", into=Speller("zéa", keep))
    assert type(loaded.letters) is type(keep(""))
    np.testing.assert_equal(loaded.letters, keep("aé\n"))
    assert loaded.numbers == {"a": 0, "é": 1, "\n": 2}
    assert loaded.name == "for zéa"
