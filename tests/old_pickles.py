"""The models that each release pickled, and how it answered with them.

To add a release's fixtures, with that release first on the path:

    PYTHONPATH=that/release:tests python -c "import old_pickles; old_pickles.write()"
"""

import json
import pickle
import warnings
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

import tinygrad_edu as te
from tinygrad_edu import MLP, SGD, Adam, Layer, Neuron, Sequential, Standardize, Value, fit, losses
from tinygrad_edu.interop.sklearn import MLPClassifier

FIXTURES = Path(__file__).parent / "files" / "fixtures"
TABLE = pd.DataFrame({"hours": [1.0, 2, 3, 4, 5, 6], "km": [3.0, -2, 2, 0, -1, 1]})
KINDS = np.array(["now", "now", "soon", "soon", "later", "later"])
URGENT = np.where(TABLE["km"] > 0.5, "yes", "no")
PRICES = np.array([1.5, 0.5, 2.5, -1, 0.25, 3])


class Mine(te.Module):
    """A user's own: tied weights, a list, a function, a constant and a plain array."""

    def __init__(self):
        layer = Layer(2, 2, np.sin, seed=1)
        self.parts = [layer, layer, Neuron(2, "identity", seed=2)]
        self.gain, self.scale = Value(1.5), Value(0.5, requires_grad=False)
        self.offset = np.array([0.25])

    def forward(self, x):
        for part in self.parts:
            x = part(x)
        return x * self.gain * self.scale + self.offset


def trained(model, y, X=TABLE, **options):
    fit(model, X, y, epochs=20, lr=0.05, seed=0, **options)
    return model


def networks():
    frozen = Layer(2, 4, seed=0)
    frozen.weight.requires_grad = False
    layers = Standardize(TABLE), frozen, te.Dropout(0.5, seed=0), Layer(4, 1, "sigmoid", seed=1)
    methods = Value.tanh, Value.relu, Value.gelu, Value.softplus, Value.sigmoid, Value.softmax
    return {
        "softmax": trained(MLP([2, 4, 3], output="softmax", seed=0), KINDS),
        "logits": trained(MLP([2, 4, 3], "relu", seed=0), KINDS, loss=losses.cross_entropy),
        "float32": trained(MLP([2, 3, 1], seed=0, dtype=np.float32), PRICES),
        "sequential": trained(Sequential(*layers), URGENT),
        "methods": Sequential(Layer(2, 3, "identity", bias=False, seed=0), *methods),
        "own": trained(Mine(), PRICES),
        "neuron": Layer(2, 3, seed=0).neurons[1],
    }


def step(model, optimizer):
    optimizer.zero_grad()
    losses.mse(model(TABLE), PRICES).backward()
    optimizer.step()


def in_training(make_optimizer):
    model = MLP([2, 3, 1], seed=0)
    optimizer = make_optimizer(model.parameters())
    step(model, optimizer)
    return model, optimizer


def everything():
    with warnings.catch_warnings(action="ignore"):  # that they might have trained for longer
        kept = {"perceptron": te.Perceptron(lr=1).fit(TABLE, URGENT), "untrained": te.Perceptron()}
        classifier = MLPClassifier((4,), max_iter=30, learning_rate_init=0.05, random_state=0)
        classifier.fit(TABLE, KINDS)
    if te.__version__ == "0.1.0":  # which offered pickles for the Perceptron alone
        never_offered = MLP([2, 1], seed=0), Standardize(TABLE), classifier
        return kept | {"never offered": [pickle.dumps(x, protocol=4) for x in never_offered]}
    x = Value([1.0, 2.0], "x")
    return kept | {
        "classifier": classifier,
        "networks": networks(),
        "adam": in_training(lambda params: Adam(params, 0.1, weight_decay=0.01)),
        "sgd": in_training(lambda params: SGD(params, 0.1, momentum=0.9, nesterov=True)),
        "history": te.History(loss=[2.0, 1.0], accuracy=[0.5, 1.0]),
        "values": [x, x * 2, Value(np.float32(3), "c", requires_grad=False)],
    }


def answers(kept):
    """What these models put out, also in training: Dropout and the optimizers go on."""
    found = {"perceptron": kept["perceptron"].weighted_sum(TABLE).tolist()}
    for name, model in kept.get("networks", {}).items():
        found[name] = {
            "outputs": model(TABLE).tolist(),
            "predictions": model.predict(TABLE).tolist(),
            "parameters": model.num_parameters(),
        }
    if "classifier" in kept:
        found["classifier"] = kept["classifier"].predict_proba(TABLE).tolist()
        for name in "adam", "sgd":
            model, optimizer = kept[name]
            step(model, optimizer)
            found[name] = model(TABLE).tolist()
    return found


def write():
    kept, stem = everything(), FIXTURES / f"release-{te.__version__}"
    Path(f"{stem}.pickle").write_bytes(pickle.dumps(kept, protocol=4))
    joblib.dump(kept, f"{stem}.joblib", protocol=4)
    found = answers(pickle.loads(pickle.dumps(kept)))
    Path(f"{stem}.json").write_text(json.dumps(found) + "\n")
