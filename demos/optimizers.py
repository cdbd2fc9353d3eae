"""What momentum and Adam are for: a narrow valley, and then a network."""

from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from tinygrad_edu import MLP, SGD, Adam, Value, datasets, fit
from tinygrad_edu.viz import plot_boundary, plot_history

SEED = 0  # another gives the network other first weights
out = Path("output/optimizers")
out.mkdir(parents=True, exist_ok=True)

OPTIMIZERS = {"SGD": SGD, "momentum": partial(SGD, momentum=0.9), "Adam": Adam}
RATES = [0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10]
STEPS, EPOCHS = 60, 300


def valley(w1, w2):
    """A loss that is lowest at (0, 0). Along w2 it curves 90 times as much as along w1."""
    return 0.01 * w1**2 + 0.9 * w2**2


def descend(name, rate):
    """The points that this optimizer visits, as rows of (w1, w2)."""
    w1, w2 = Value(-10.0), Value(1.5)
    optimizer = OPTIMIZERS[name]([w1, w2], rate)
    path = [(w1.item(), w2.item())]
    for _ in range(STEPS):
        optimizer.zero_grad()
        valley(w1, w2).backward()
        optimizer.step()
        path.append((w1.item(), w2.item()))
    return np.array(path)


def train(name, rate, X, y):
    """A network that this optimizer has trained on all rows at once, and its history."""
    model = MLP([2, 16, 1], output="sigmoid", seed=SEED)
    optimizer = OPTIMIZERS[name](model.parameters(), rate)
    return model, fit(model, X, y, optimizer=optimizer, epochs=EPOCHS, batch_size=None)


print("An optimizer turns gradients into steps. SGD is plain gradient descent. Two others follow.")
print(f"To be fair, each optimizer tries the rates {RATES}.")
print("It keeps its best: the one with the lowest mean loss along the way.")
print(f"\n{STEPS} steps down a valley with steep walls and a floor that is almost level.")
print("Its lowest point is where both weights are 0: see valley.png.")
figure, axes = plt.subplots(3, 1, figsize=(9, 7.5), sharex=True, layout="constrained")
W1, W2 = np.meshgrid(np.linspace(-11, 5, 200), np.linspace(-2, 2, 200))
for ax, name in zip(axes, OPTIMIZERS, strict=True):
    paths = {rate: descend(name, rate) for rate in RATES}
    best = min(RATES, key=lambda rate: np.mean(valley(*paths[rate].T)))
    w1, w2 = paths[best].T
    print(f"  {name:8} at rate {best:<4}  ends at w1 = {w1[-1]:5.2f}, w2 = {w2[-1]:5.2f}")
    ax.contour(W1, W2, np.sqrt(valley(W1, W2)), 14, colors="lightgrey")
    ax.plot(w1, w2, ".-", linewidth=0.8)
    ax.plot(0, 0, "k*", markersize=12)
    ax.set(title=f"{name} at rate {best}", ylabel="w2")
axes[-1].set_xlabel("w1 (the star is the lowest point)")
figure.savefig(out / "valley.png")
print("""
SGD zigzags between the walls, and then crawls along the floor. At rate 1.2 it would fly out.
Momentum adds up the gradients. Those across the valley keep changing sign, and mostly cancel.
Those along it add up, so it gathers speed, and even overshoots.
Adam also divides each weight's step by the usual size of that weight's gradient. So w1, whose
gradient is small, starts out as fast as w2.""")

print(f"\nA network's loss has narrow valleys too. {EPOCHS} steps on the spirals:")
X, y = datasets.spirals()
figure, (curves, *axes) = plt.subplots(1, 4, figsize=(15, 3.6), layout="constrained")
for ax, name in zip(axes, OPTIMIZERS, strict=True):
    models, histories = {}, {}
    for rate in RATES:
        models[rate], histories[rate] = train(name, rate, X, y)
    best = min(RATES, key=lambda rate: np.mean(histories[rate].loss))
    accuracy = np.mean(models[best].predict(X) == y)
    print(f"  {name:8} at rate {best:<4}  gets {accuracy:.0%} of the rows right")
    plot_history(histories[best], label=f"{name} at rate {best}", ax=curves)
    plot_boundary(models[best], X, y, ax=ax).set_title(f"{name}: {accuracy:.0%}")
figure.savefig(out / "network.png")
print("Notice that SGD is left behind even at its best rate. fit uses Adam unless you choose.")
print(f"\nPictures are in {out.resolve()}")
