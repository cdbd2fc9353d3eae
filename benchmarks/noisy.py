"""How `diagnose` does on noisy tables, where even the best model keeps much of its loss.

Each seed makes one table of each task, with validation rows, and trains eight networks on it.
A run has turned if its validation loss ends 7 % or more above its lowest. A run is healthy if
that loss ends within 5 % of the lowest that any of the eight reached in any epoch.

`python benchmarks/noisy.py FIRST COUNT` takes COUNT seeds from FIRST on. Each takes about 5 s.
"""

import re
import sys
from collections import Counter, defaultdict

import numpy as np
from sklearn.datasets import load_breast_cancer, load_diabetes, make_blobs, make_friedman1

from tinygrad_edu import MLP, Sequential, Standardize, datasets, diagnose, fit

ROWS = 500
TRAINED_ON = 0.6  # of the rows
NETWORKS = 8
TURNED = 1.07
HEALTHY = 1.05
MORE_TRAINING = re.compile(r"more epochs|times the epochs|longer|times the rate", re.IGNORECASE)


def weak_signal(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(ROWS, 3))
    chance = 1 / (1 + np.exp(-X @ [0.7, -0.4, 0.2]))
    return X, (rng.random(ROWS) < chance).astype(int)


def wrong_labels(seed):
    X, y = datasets.urgent_orders(ROWS, "xor", seed)
    return X, np.where(np.random.default_rng(seed + 1).random(ROWS) < 0.15, 1 - y, y)


def noisy_plane(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(ROWS, 5))
    return X, X @ [1, -0.5, 0.5, 0, 0] + rng.normal(0, 1.5, ROWS)


def noisy_wave(seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (ROWS, 2))
    return X, np.sin(2 * X[:, 0]) + rng.normal(0, 0.6, ROWS)


TASKS = {
    "a weak signal": weak_signal,
    "15 % wrong labels": wrong_labels,
    "blurred moons": lambda seed: datasets.moons(ROWS, 0.45, seed),
    "three blobs that overlap": lambda seed: make_blobs(
        ROWS, centers=np.eye(3, 4), random_state=seed
    ),
    "breast cancer": lambda seed: load_breast_cancer(return_X_y=True),
    "a noisy plane": noisy_plane,
    "a noisy wave": noisy_wave,
    "Friedman's function": lambda seed: make_friedman1(ROWS, noise=3, random_state=seed),
    "diabetes": lambda seed: load_diabetes(return_X_y=True),
}
CLEANEST = "breast cancer"  # a good model keeps only about a tenth of the loss
HIDDEN = [[], [4], [8], [32], [32, 32]]
OPTIONS = [{}, {"lr": 0.003}, {"optimizer": "sgd", "lr": 0.03}, {"batch_size": None}]


def runs(task, seed):
    """For each network on one table, the arguments of `diagnose`."""
    rng = np.random.default_rng([seed, list(TASKS).index(task)])
    X, y = TASKS[task](seed)
    output = "identity" if y.dtype == float else "softmax" if y.max() > 1 else "sigmoid"
    if output == "identity":
        y = (y - y.mean()) / y.std()
    train, held = np.split(rng.permutation(len(X)), [int(TRAINED_ON * len(X))])
    for _ in range(NETWORKS):
        hidden, options = HIDDEN[rng.integers(len(HIDDEN))], OPTIONS[rng.integers(len(OPTIONS))]
        sizes = [X.shape[1], *hidden, y.max() + 1 if output == "softmax" else 1]
        network = MLP(sizes, rng.choice(["tanh", "relu"]), output, seed=rng)
        model = Sequential(Standardize(X[train]), network)
        options = options | {"epochs": rng.choice([30, 100, 200]), "seed": rng}
        history = fit(model, X[train], y[train], validation=(X[held], y[held]), **options)
        yield model, X[train], y[train], history


def tally(runs):
    """Of the runs on one table, how many are of each kind, and what `diagnose` said to those."""
    counts = Counter(runs=len(runs))
    lowest = min(min(history.val_loss) for *_, history in runs)
    for model, X, y, history in runs:
        report = diagnose(model, X, y, history)
        faults = [finding.fault for finding in report.findings]
        if history.val_loss[-1] >= TURNED * min(history.val_loss):
            counts["turned"] += 1
            counts["overfitting named"] += "overfitting" in str(report).lower()
            counts["as a finding"] += "overfitting" in faults
            counts["more training advised"] += bool(MORE_TRAINING.search(str(report)))
        elif history.val_loss[-1] <= HEALTHY * lowest:
            counts["healthy"] += 1
            counts["false alarms"] += bool(faults)
    return counts


def main(first=100, count=30):
    counts = defaultdict(Counter)
    for task in TASKS:
        for seed in range(first, first + count):
            counts[task] += tally(list(runs(task, seed)))
    counts["all"] = sum(counts.values(), Counter())
    counts[f"all but {CLEANEST}"] = counts["all"] - counts[CLEANEST]
    columns = ["runs", "turned", "overfitting named", "as a finding"]
    columns += ["more training advised", "healthy", "false alarms"]
    print("| task", *columns, sep=" | ", end=" |\n")
    print("|---" * (1 + len(columns)) + "|")
    for task, found in counts.items():
        print(f"| {task}", *(found[column] for column in columns), sep=" | ", end=" |\n")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
