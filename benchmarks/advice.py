"""How often `diagnose`'s advice works, over the settings of the notebook's playground.

A setting fails if its network gets under 90 % of the rows right. For each that fails, this does
what the first remedy says, with the sliders alone, and trains anew. The advice has worked if,
after one or two such turns, the loss is a fifth lower than it was. Running them all takes about
ten minutes; `python benchmarks/advice.py 200` takes a seeded sample of 200.
"""

import itertools
import random
import sys
from collections import Counter
from functools import cache
from typing import NamedTuple

import numpy as np

from tinygrad_edu import MLP, Sequential, Standardize, datasets, diagnose, fit

ENOUGH_RIGHT = 0.9  # of the rows
CLEARLY_LOWER = 0.8  # times the first loss
TURNS = 2

TABLES = {
    "moons": datasets.moons(),
    "rings": datasets.rings(),
    "spirals": datasets.spirals(classes=3),
    "orders": datasets.urgent_orders(rule="xor"),
    "fruit": (
        [[150, 7.2], [180, 7.9], [130, 6.8], [110, 5.4], [95, 5.0], [120, 5.9]],
        ["apple", "apple", "apple", "lemon", "lemon", "lemon"],
    ),
}
SLIDERS = {
    "data": list(TABLES),
    "layers": [0, 1, 2, 3],
    "neurons": [1, 2, 3, 4, 8, 16],
    "activation": ["tanh", "relu", "sigmoid", "identity"],
    "rate": [0.0001, 0.001, 0.01, 0.03, 0.1, 1, 10],
    "epochs": [10, 30, 100, 200, 500],
}


class Setting(NamedTuple):
    data: str
    layers: int
    neurons: int
    activation: str
    rate: float
    epochs: int

    def times(self, **factors):
        """With each of these sliders at the position that is nearest to so many times its value."""
        moved = {}
        for name, factor in factors.items():
            wanted = factor * getattr(self, name)
            distances = abs(np.log(np.array(SLIDERS[name]) / wanted))
            moved[name] = SLIDERS[name][distances.argmin()]
        return self._replace(**moved)


# What to do, by the words that a remedy starts with. Of a choice, it is the first with a slider.
MOVES = {
    "Give the hidden layers an activation": lambda s: s._replace(activation="tanh"),
    "Add a hidden layer": lambda s: s._replace(layers=1, neurons=16),
    "Start again with a tenth of the rate": lambda s: s.times(rate=0.1),
    "Try four times the neurons.": lambda s: s.times(neurons=4),
    "Try four times the neurons and ten times the epochs": lambda s: s.times(neurons=4, epochs=10),
    "Try four times the neurons, ten times the rate and ten times the epochs": (
        lambda s: s.times(neurons=4, rate=10, epochs=10)
    ),
    "Try ten times the rate and ten times the epochs": lambda s: s.times(rate=10, epochs=10),
    'Start again with "leaky_relu", more neurons': lambda s: s.times(neurons=4),
    "Start again from smaller weights, or with a lower rate": lambda s: s.times(rate=0.1),
    "Use fewer layers": lambda s: s._replace(layers=s.layers - 1),
    "Train for longer": lambda s: s.times(epochs=10),
    "No fault found. More epochs": lambda s: s.times(epochs=10),
}


def train(setting):
    """The model and its history, as the playground makes them."""
    X, y = TABLES[setting.data]
    sizes = [2, *[setting.neurons] * setting.layers, len(set(y))]
    model = Sequential(Standardize(X), MLP(sizes, setting.activation, "softmax", seed=0))
    return model, fit(model, X, y, lr=setting.rate, epochs=setting.epochs, batch_size=None)


@cache
def outcome(setting):
    """The share of rows that are right, and the report."""
    X, y = TABLES[setting.data]
    model, history = train(setting)
    return np.mean(model.predict(X) == y), diagnose(model, X, y, history)


def advised(setting):
    """The setting after its first remedy. One that no slider can follow changes nothing."""
    _, report = outcome(setting)
    remedy = report.findings[0].remedy if report.findings else str(report).splitlines()[-1]
    for words, move in MOVES.items():
        if remedy.startswith(words):
            return move(setting)
    return setting


def advice_works(setting):
    goal = CLEARLY_LOWER * outcome(setting)[1].loss
    for _ in range(TURNS):
        setting = advised(setting)
        if outcome(setting)[1].loss < goal:
            return True
    return False


def failing_settings():
    """In a seeded random order. With no hidden layer, neurons and activation stay as they start."""
    settings = [Setting(*values) for values in itertools.product(*SLIDERS.values())]
    settings = [s for s in settings if s.layers or (s.neurons, s.activation) == (8, "tanh")]
    random.Random(0).shuffle(settings)
    return (setting for setting in settings if outcome(setting)[0] < ENOUGH_RIGHT)


def main(count=None):
    tried, worked = Counter(), Counter()
    for setting in itertools.islice(failing_settings(), count):
        findings = outcome(setting)[1].findings
        fault = findings[0].fault if findings else "none"
        tried[fault] += 1
        worked[fault] += advice_works(setting)
    print("| First finding | Settings | The advice worked |\n|---|---|---|")
    for fault, settings in tried.most_common():
        print(f"| {fault} | {settings} | {worked[fault] / settings:.0%} |")
    print(f"| all | {tried.total()} | {worked.total() / tried.total():.1%} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
