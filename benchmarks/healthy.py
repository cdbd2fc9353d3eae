"""How often `diagnose` finds a fault in a roomy network that is trained in the usual way.

Each seed picks one of ten tables, most of them clean, a network and an optimizer. Any finding
counts as a false alarm. `python benchmarks/healthy.py FIRST COUNT` takes COUNT seeds from FIRST on.
"""

import contextlib
import sys

import numpy as np
from sklearn.datasets import load_digits, load_iris, load_wine

from tinygrad_edu import MLP, Sequential, Standardize, datasets, diagnose, fit


def run(seed):
    """The arguments of `diagnose`."""
    rng = np.random.default_rng(seed)
    curve = rng.uniform(-2, 2, (150, 1))
    X, y = [
        *(datasets.rings(seed=seed), datasets.moons(seed=seed), datasets.moons(600, 0.3, seed)),
        *(datasets.spirals(seed=seed), datasets.urgent_orders(300, "xor", seed)),
        *(load_iris(return_X_y=True), load_wine(return_X_y=True), datasets.gate("xor")),
        *([part[:600] for part in load_digits(return_X_y=True)], (curve, np.sin(2 * curve))),
    ][seed % 10]
    output = "identity" if y.dtype == float else "softmax" if y.max() > 1 else "sigmoid"
    hidden = [rng.choice([16, 32])] * rng.integers(1, 4)
    activation = rng.choice(["tanh", "relu", "gelu", "leaky_relu"])
    sizes = [X.shape[1], *hidden, y.max() + 1 if output == "softmax" else 1]
    model = Sequential(Standardize(X), MLP(sizes, activation, output, seed=seed))
    options = [{}, {"lr": 0.003}, {"optimizer": "sgd"}][seed % 3]
    if len(X) > 4:
        held = rng.random(len(X)) < 0.25
        X, y, options = X[~held], y[~held], options | {"validation": (X[held], y[held])}
    return model, X, y, fit(model, X, y, epochs=200, seed=0, **options)


def findings(seeds):
    """For each seed, but for those whose training overflows: fit itself reports that."""
    found = {}
    for seed in seeds:
        with contextlib.suppress(FloatingPointError):
            found[seed] = diagnose(*run(seed)).findings
    return found


def main(first=1000, count=300):
    found = findings(range(first, first + count))
    for seed in found:
        for fault, evidence, _ in found[seed]:
            print(f"seed {seed}, {fault}: {evidence}")
    print(f"{sum(map(bool, found.values()))} of {len(found)} runs got a finding.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
