"""Losses as people write them. Each is right in a loop by hand, for a y of the shape it names."""

from typing import NamedTuple

import numpy as np

from tinygrad_edu import Op, Value, losses, maximum, where

ROWS = 70  # so batches of 32 leave one of 6
rng = np.random.default_rng(0)
X = rng.normal(size=(ROWS, 2))
NUMBERS = X[:, 0] + rng.normal(size=ROWS) / 3
RANKS = NUMBERS.argsort().argsort()
TWO, THREE, FOUR, STARS = RANKS % 2, RANKS * 3 // ROWS, RANKS * 4 // ROWS, RANKS * 5 // ROWS + 1
SIGNS, YES, SHARES, COUNTS = 2 * TWO - 1, TWO == 1, RANKS / ROWS, RANKS // 9
MOSTLY_ZERO = np.where(RANKS > 60, NUMBERS, 0)

Q3, Q5, CUTS = np.array([0.1, 0.5, 0.9]), np.linspace(0.1, 0.9, 5), np.array([-0.5, 0.5])
W2, W3, COSTS = np.array([1.0, 2.0]), np.array([1.0, 2.0, 3.0]), rng.random((3, 3))
CENTRES = rng.normal(size=(3, 4))
log_cosh = Op(
    "log_cosh",
    lambda p, t: np.log(np.cosh(p - t)),
    lambda g, y, p, t: g * np.tanh(p - t),
    lambda g, y, p, t: g * np.tanh(t - p),
)


class Written(NamedTuple):
    width: int
    output: str
    y: np.ndarray
    shape: str  # of the y that it was written for: flat, column or either
    loss: object


def pinball(e, q):
    return maximum(q * e, (q - 1) * e).mean()


def huber(e):
    return where(abs(e) < 1, e**2 / 2, abs(e) - 0.5).mean()


def picked(p, t):
    return p[np.arange(len(t)), t]


def distances(z):
    return ((z[:, None] - z) ** 2).sum(-1)


def pull_and_push(d, alike):
    return where(alike, d, (1 - d).relu()).mean()


def margin_ranking(p, t):
    s = p[:, 0]
    return ((1 - s[:, None] + s).relu() * (t[:, None] > t)).mean()


def pairs_of_classes(p, t):
    s = p[:, 0]
    return (s[t == 0][:, None] - s[t == 1]).softplus().sum() / len(t) ** 2


def supervised_contrast(z, t):
    z = z / np.linalg.norm(z.data, axis=1, keepdims=True)
    return -((z @ z.T).log_softmax() * (t[:, None] == t)).mean()


def gram_distances(z, t):
    squares = (z**2).sum(1)
    return pull_and_push(squares[:, None] + squares - 2 * z @ z.T, t[:, None] == t)


def cox(p, t):
    risk = p[:, 0]
    return ((risk.exp() * (t >= t[:, None])).sum(1).log() - risk).mean()


def kappa(p, t):
    rows, costs = np.eye(4)[t], (np.arange(4)[:, None] - np.arange(4)) ** 2
    by_chance = p.sum(0)[:, None] * rows.sum(0) / len(t)
    return (costs * (p.T @ rows)).sum() / (costs * by_chance).sum()


def mixture(z, t):
    log_shares, means = z[:, :2].log_softmax(), z[:, 2:]
    return -(log_shares - (means - t[:, None]) ** 2).logsumexp(1).mean()


def filled_in(p, t):
    rows = np.zeros(p.shape)
    rows[np.arange(len(t)), t] = 1
    return -(rows * p.log()).sum(1).mean()


def asserting(p, t):
    assert p.shape == t.shape
    return abs(p - t).mean()


def numbers(shape, loss, y=NUMBERS, width=1):
    return Written(width, "identity", y, shape, loss)


def yes_or_no(shape, loss, y=TWO):
    return Written(1, "sigmoid", y, shape, loss)


def classes(shape, loss, y=THREE, output="softmax"):
    return Written(y.max() + 1, output, y, shape, loss)


def logits(shape, loss, y=THREE):
    return classes(shape, loss, y, "identity")


def embedding(shape, loss):
    return numbers(shape, loss, THREE, width=4)


LOSSES = {
    # Numbers
    "squares": numbers("column", lambda p, t: ((p - t) ** 2).mean()),
    "flat squares": numbers("flat", lambda p, t: ((p[:, 0] - t) ** 2).mean()),
    "half the sum": numbers("column", lambda p, t: ((p - t) ** 2).sum() / 2),
    "own column": numbers("flat", lambda p, t: abs(p - t[:, None]).mean()),
    "own row": numbers("column", lambda p, t: abs(p[:, 0] - t[:, 0]).mean()),
    "ravelled": numbers("either", lambda p, t: abs(p.ravel() - t.ravel()).mean()),
    "root": numbers("either", lambda p, t: losses.mse(p, t).sqrt()),
    "huber": numbers("column", lambda p, t: huber(p - t)),
    "poisson": numbers("column", lambda p, t: (p.exp() - t * p).mean(), COUNTS),
    "wrapped target": numbers("column", lambda p, t: ((p - Value(t)) ** 2).mean()),
    "own op": numbers("column", lambda p, t: log_cosh(p, t).mean()),
    "asserting": numbers("column", asserting),
    "dot product": numbers("flat", lambda p, t: (p**2).mean() - (t @ p).sum() / len(t)),
    "row by row": numbers(
        "flat", lambda p, t: sum((a[0] - b) ** 2 for a, b in zip(p, t, strict=True)) / len(t)
    ),
    "gaussian": numbers(
        "flat", lambda p, t: ((p[:, 0] - t) ** 2 / p[:, 1].exp() + p[:, 1]).mean(), width=2
    ),
    "gaussian columns": numbers(
        "column", lambda p, t: ((p[:, :1] - t) ** 2 / p[:, 1:].exp() + p[:, 1:]).mean(), width=2
    ),
    "mixture": numbers("flat", mixture, width=4),
    # Quantiles
    "one quantile": numbers("column", lambda p, t: pinball(t - p, 0.9)),
    "quantiles": numbers("flat", lambda p, t: pinball(t[:, None] - p, Q3), width=3),
    "quantiles of a column": numbers("column", lambda p, t: pinball(t - p, Q3), width=3),
    "quantiles of stars": numbers("flat", lambda p, t: pinball(t[:, None] - p, Q5), STARS, 5),
    "quantiles from 0": numbers("flat", lambda p, t: pinball(t[:, None] - p, Q5), STARS - 1, 5),
    "reshaped stars": numbers("either", lambda p, t: pinball(t.reshape(-1, 1) - p, Q5), STARS, 5),
    "repeated stars": numbers(
        "flat", lambda p, t: pinball(np.tile(t[:, None], 5) - p, Q5), STARS, 5
    ),
    "quantiles in turn": numbers(
        "flat", lambda p, t: sum(pinball(t - p[:, i], q) for i, q in enumerate(Q5)), STARS, 5
    ),
    "quantiles of shares": Written(
        3, "sigmoid", SHARES, "flat", lambda p, t: pinball(t[:, None] - p, Q3)
    ),
    "32 quantiles": numbers(
        "column", lambda p, t: pinball(t - p, np.linspace(0.1, 0.9, 32)), width=32
    ),
    # Ranking
    "hinge of pairs": numbers(
        "flat", lambda p, t: where(t[:, None] > t, (1 - (p - p.T)).relu(), 0).mean()
    ),
    "signs of pairs": numbers(
        "flat", lambda p, t: ((p.T - p) * np.sign(t[:, None] - t)).softplus().mean()
    ),
    "transposed": numbers("column", lambda p, t: ((p.T - p) * np.sign(t - t.T)).softplus().mean()),
    "margin": numbers("flat", margin_ranking),
    "masked pairs": numbers("flat", lambda p, t: (p.T - p).softplus()[t[:, None] > t].sum()),
    "known pairs": numbers(
        "flat", lambda p, t: ((p.T - p).softplus() * (t > -99) * (t[:, None] > t)).mean()
    ),
    "all pairs": numbers("flat", lambda p, t: abs(p - t[None, :]).mean()),
    "area under the curve": numbers("flat", pairs_of_classes, TWO),
    "list": numbers("flat", lambda p, t: -(np.exp(t) * p[:, 0].log_softmax()).mean()),
    "reshaped pairs": numbers(
        "flat", lambda p, t: ((p.T - p).softplus() * (t.reshape(-1, 1) > t)).mean()
    ),
    "cox by columns": numbers(
        "flat", lambda p, t: (p.exp() * (t.reshape(-1, 1) >= t)).sum(0).log().mean() - p.mean() / 2
    ),
    "cox": numbers("flat", cox),
    # Ordinal
    "distance": classes(
        "flat", lambda p, t: (p * abs(np.arange(4) - t[:, None])).sum(1).mean(), FOUR
    ),
    "signed distance": classes(
        "flat", lambda p, t: ((p * (t[:, None] - np.arange(4))).sum(1) ** 2).mean(), FOUR
    ),
    "expected class": classes("flat", lambda p, t: ((p @ np.arange(4) - t) ** 2).mean(), FOUR),
    "cumulative": classes(
        "flat",
        lambda p, t: ((p @ np.triu(np.ones((4, 4))) - (t[:, None] <= np.arange(4))) ** 2).mean(),
        FOUR,
    ),
    "levels": numbers(
        "flat", lambda z, t: (z.softplus() - z * (t[:, None] > np.arange(3))).mean(), FOUR, 3
    ),
    "cuts": numbers(
        "flat", lambda z, t: ((z - CUTS) * np.where(t[:, None] > [0, 1], -1, 1)).exp().mean(), THREE
    ),
    "kappa": classes("flat", kappa, FOUR),
    # Two classes
    "by its formula": yes_or_no(
        "column", lambda p, t: -(t * p.log() + (1 - t) * (1 - p).log()).mean()
    ),
    "by where": yes_or_no("column", lambda p, t: -where(t == 1, p, 1 - p).log().mean()),
    "focal": yes_or_no("flat", lambda p, t: ((1 - where(t, p[:, 0], 1 - p[:, 0])) ** 2).mean()),
    "dice": yes_or_no("column", lambda p, t: 1 - 2 * (p * t).sum() / (p.sum() + t.sum())),
    "two columns": yes_or_no(
        "flat", lambda p, t: -(np.eye(2)[t] * np.concatenate([1 - p, p], 1).log()).sum(1).mean()
    ),
    "hinge": numbers("column", lambda p, t: (1 - t * p).relu().mean(), SIGNS),
    # Weights
    "weight by class": yes_or_no("column", lambda p, t: (W2[t] * (p - t) ** 2).mean()),
    "weight by target": numbers("flat", lambda p, t: ((1 + abs(t)) * (p[:, 0] - t) ** 2).mean()),
    "weighted hinge": numbers(
        "column", lambda p, t: (W2[(t + 1) // 2] * (1 - t * p).relu()).mean(), SIGNS
    ),
    "weighted signs": yes_or_no(
        "column", lambda p, t: (W2[(t + 1) // 2] * (2 * p - 1 - t) ** 2).mean(), SIGNS
    ),
    "weighted pick": classes("flat", lambda p, t: -(W3[t] * picked(p, t).log()).mean()),
    "weighted rows": classes("flat", lambda p, t: -picked(W3[t][:, None] * p.log(), t).mean()),
    "weighted one-hot": classes(
        "flat", lambda p, t: -(W3[t][:, None] * p.log() * np.eye(3)[t]).mean()
    ),
    "weight per output": classes("flat", lambda p, t: -(W3 * np.eye(3)[t] * p.log()).mean()),
    "costs": classes("flat", lambda p, t: (COSTS[t] * p).sum(1).mean()),
    # Masks
    "boolean mask": yes_or_no(
        "flat", lambda p, t: -p[t].log().sum() - (1 - p[~t]).log().sum(), YES
    ),
    "rows by mask": numbers("column", lambda p, t: ((p[t > 0] - t[t > 0]) ** 2).sum()),
    "flat mask": numbers("flat", lambda p, t: abs(p[:, 0][t > 0] - t[t > 0]).sum()),
    "rare rows": numbers("column", lambda p, t: abs(p[t != 0] - t[t != 0]).sum(), MOSTLY_ZERO),
    "times a mask": numbers("column", lambda p, t: ((t > 0) * (p - t) ** 2).mean()),
    "ignored class": classes("flat", lambda p, t: -(picked(p, t).log() * (t != 0)).mean()),
    "padding": Written(
        3, "softmax", FOUR - 1, "flat", lambda p, t: -picked(p, t)[t != -1].log().sum()
    ),
    "padding of -100": Written(
        3,
        "softmax",
        np.where(THREE, THREE, -100),
        "flat",
        lambda p, t: -(np.eye(3)[t.clip(0)] * p.log())[t >= 0].sum(),
    ),
    "hard rows": yes_or_no(
        "column", lambda p, t: (((p > 0.5) != t) * (p - t.reshape(-1, 1)) ** 2).mean()
    ),
    "worse if too low": numbers(
        "column", lambda p, t: (np.where(p < t, 9, 1) * (p - t.reshape(-1, 1)) ** 2).mean()
    ),
    "own gradient": numbers("column", lambda p, t: ((p.data - t) * p).mean()),
    "own pairs": numbers("flat", lambda p, t: (np.sign(p.data - t[None, :]) * p).mean()),
    "heads": Written(3, "sigmoid", TWO, "flat", lambda p, t: ((p - t[:, None]) ** 2).mean()),
    # One-hot rows
    "where the class is": classes(
        "flat",
        lambda p, t: -(W3[t][:, None] * where(t[:, None] == np.arange(3), p.log(), 0)).mean(),
    ),
    "with a floor": classes("flat", lambda p, t: -picked(where(p > 0.3, p, 0.3), t).log().mean()),
    "eye": classes("flat", lambda p, t: -(np.eye(3)[t] * p.log()).sum(1).mean()),
    "eye of logits": logits("flat", lambda z, t: -(np.eye(3)[t] * z.log_softmax()).sum(1).mean()),
    "brier": classes("flat", lambda p, t: ((p - np.eye(3)[t]) ** 2).mean()),
    "smoothed": classes("flat", lambda p, t: -((0.85 * np.eye(3)[t] + 0.05) * p.log()).mean()),
    "compared": classes("column", lambda p, t: -((t == np.arange(3)) * p.log()).mean()),
    "filled in": classes("flat", filled_in),
    "picked": classes("flat", lambda p, t: -picked(p, t).log().mean()),
    "one against all": logits(
        "flat", lambda z, t: (1 - (2 * np.eye(2)[t] - 1) * z).relu().mean(), TWO
    ),
    "margin of classes": logits("flat", lambda z, t: (1 + z - picked(z, t)[:, None]).relu().mean()),
    "shifted": logits(
        "either", lambda z, t: losses.cross_entropy(z - z.data.max(1, keepdims=True), t)
    ),
    # Contrast
    "pull and push": embedding("flat", lambda z, t: pull_and_push(distances(z), t[:, None] == t)),
    "alike": embedding("column", lambda z, t: pull_and_push(distances(z), t == t.T)),
    "gram": embedding("flat", gram_distances),
    "supervised contrast": embedding("flat", supervised_contrast),
    "centres": embedding("flat", lambda z, t: ((z - CENTRES[t]) ** 2).mean()),
    "every centre": embedding("flat", lambda z, t: abs(z[:, None] - CENTRES[t]).mean()),
}
