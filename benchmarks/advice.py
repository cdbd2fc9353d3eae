"""How often `diagnose`'s advice works, over the settings of the notebook's playground.

A setting fails if its network gets under 90 % of the rows right. For each that fails, this does
what the first remedy says, with the sliders alone, and trains anew. The advice has worked if,
after one or two such turns, the loss is a fifth lower than it was.

`python benchmarks/advice.py COUNT SEED` takes a random sample of COUNT failing settings, at about
a third of a second each. Seed 0 gives the playground's own tables and first weights. Another seed
gives other rows, other weights and another sample.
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

SLIDERS = {
    "data": ["moons", "rings", "spirals", "orders", "fruit"],
    "layers": [0, 1, 2, 3],
    "neurons": [1, 2, 3, 4, 8, 12, 16],
    "activation": ["tanh", "relu", "leaky_relu", "sigmoid", "identity"],
    "rate": [0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10],
    "epochs": [10, 20, 100, 200, 1000, 2000],
}
LONGER = " Train for ten times the epochs."


@cache
def tables(seed):
    seed += 42  # which the data sets take by default
    return {
        "moons": datasets.moons(seed=seed),
        "rings": datasets.rings(seed=seed),
        "spirals": datasets.spirals(seed=seed, classes=3),
        "orders": datasets.urgent_orders(rule="xor", seed=seed),
        "fruit": (
            [[150, 7.2], [180, 7.9], [130, 6.8], [110, 5.4], [95, 5.0], [120, 5.9]],
            ["apple", "apple", "apple", "lemon", "lemon", "lemon"],
        ),
    }


class Setting(NamedTuple):
    data: str
    layers: int
    neurons: int
    activation: str
    rate: float
    epochs: int
    seed: int = 0

    def times(self, **factors):
        moved = {name: round(factor * getattr(self, name), 9) for name, factor in factors.items()}
        return self._replace(**moved)

    def is_on_the_sliders(self):
        return all(getattr(self, name) in options for name, options in SLIDERS.items())


def at_most(setting, name):
    return setting._replace(**{name: SLIDERS[name][-1]})


# The choices that a remedy gives, by some of its words. LONGER comes on top of each.
MOVES = {
    "Give the hidden layers an activation": lambda s: [s._replace(activation="tanh")],
    "Add a hidden layer": lambda s: [s._replace(layers=1, neurons=16)],
    "Start again with a tenth of the rate": lambda s: [s.times(rate=0.1)],
    "Try four times the neurons.": lambda s: [s.times(neurons=4)],
    "Try four times the neurons and ten times the rate": lambda s: [s.times(neurons=4, rate=10)],
    "Try ten times the rate": lambda s: [s.times(rate=10)],
    'Start again with "leaky_relu"': lambda s: [s._replace(activation="leaky_relu")],
    "Start again from smaller weights, or with a lower rate": lambda s: [s.times(rate=0.1)],
    "Use fewer layers": lambda s: [s._replace(layers=s.layers - 1)],
    "More neurons, more layers or another rate may help": (
        lambda s: [s, at_most(s, "neurons"), at_most(s, "layers"), s.times(rate=10)]
    ),
    "More epochs, neurons or layers may help": lambda s: [
        s.times(epochs=10),
        *(at_most(s, name) for name in ("epochs", "neurons", "layers")),
    ],
}


def train(setting):
    """The model and its history, as the playground makes them."""
    X, y = tables(setting.seed)[setting.data]
    sizes = [2, *[setting.neurons] * setting.layers, len(set(y))]
    network = MLP(sizes, setting.activation, "softmax", seed=setting.seed)
    model = Sequential(Standardize(X), network)
    return model, fit(model, X, y, lr=setting.rate, epochs=setting.epochs, batch_size=None)


@cache
def outcome(setting):
    """The share of rows that are right, and the report."""
    X, y = tables(setting.seed)[setting.data]
    model, history = train(setting)
    return np.mean(model.predict(X) == y), diagnose(model, X, y, history)


def remedies(setting):
    """As the playground prints them: it asks for no more epochs than its slider has."""
    _, report = outcome(setting)
    texts = [finding.remedy for finding in report.findings] or str(report).splitlines()[-1:]
    can_go_on = setting.times(epochs=10).is_on_the_sliders()
    return texts if can_go_on else [text.replace(LONGER, "") for text in texts]


def followed(setting, remedy):
    """The setting after the first choice that the sliders allow. With none, it stays as it is."""
    start = setting.times(epochs=10) if LONGER in remedy else setting
    moves = (move(start) for words, move in MOVES.items() if words in remedy)
    choices = next(moves, [start])
    return next((s for s in choices if s != setting and s.is_on_the_sliders()), setting)


def can_be_followed(setting):
    return all(followed(setting, remedy) != setting for remedy in remedies(setting))


def advice_works(setting):
    goal = CLEARLY_LOWER * outcome(setting)[1].loss
    for _ in range(TURNS):
        setting = followed(setting, remedies(setting)[0])
        if outcome(setting)[1].loss < goal:
            return True
    return False


def failing_settings(seed=0):
    """In a random order. With no hidden layer, neurons and activation stay as they start."""
    settings = [Setting(*values, seed) for values in itertools.product(*SLIDERS.values())]
    settings = [s for s in settings if s.layers or (s.neurons, s.activation) == (8, "tanh")]
    random.Random(seed).shuffle(settings)
    return (setting for setting in settings if outcome(setting)[0] < ENOUGH_RIGHT)


def main(count=500, seed=0):
    tried, worked, followable = Counter(), Counter(), 0
    for setting in itertools.islice(failing_settings(seed), count):
        findings = outcome(setting)[1].findings
        fault = findings[0].fault if findings else "none"
        tried[fault] += 1
        worked[fault] += advice_works(setting)
        followable += can_be_followed(setting)
    print("| First finding | Settings | The advice worked |\n|---|---|---|")
    for fault, settings in tried.most_common():
        print(f"| {fault} | {settings} | {worked[fault] / settings:.0%} |")
    print(f"| all | {tried.total()} | {worked.total() / tried.total():.1%} |")
    print(f"\nIn {followable} of them, the sliders could follow every remedy.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
