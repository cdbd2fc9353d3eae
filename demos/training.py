"""Training: change one thing at a time, and watch what it does."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from tinygrad_edu import MLP, datasets, fit, losses
from tinygrad_edu.viz import animate, plot_boundary, plot_fit, plot_history

SEED = 0  # another gives other first weights, and other batches
out = Path("output/training")
out.mkdir(parents=True, exist_ok=True)


def train(X, y, width=8, depth=1, activation="tanh", rate=0.01, batch=32, **options):
    model = MLP([2, *[width] * depth, 1], activation, "sigmoid", seed=SEED)
    return model, fit(model, X, y, lr=rate, batch_size=batch, seed=SEED, **options)


def compare(name, values, notice, data, **shared):
    """Train a network for each value of the setting `name`. Nothing else differs between them."""
    print(f"\n{name.capitalize()}. {notice}")
    X, y = data
    figure, (curves, *axes) = plt.subplots(1, 4, figsize=(15, 3.6), layout="constrained")
    for ax, value in zip(axes, values, strict=True):
        model, history = train(X, y, **shared, **{name: value})
        # Measured on the finished model. The history has means over a model that was changing.
        loss = losses.binary_cross_entropy(model(X), y)
        accuracy = np.mean(model.predict(X) == y)
        label = f"{name} {value}"
        print(f"  {label:18}  loss {loss:.3f}  accuracy {accuracy:.0%}")
        plot_history(history, label=label, ax=curves)
        plot_boundary(model, X, y, ax=ax).set_title(f"{label}: {accuracy:.0%}")
    figure.savefig(out / f"{name}.png")


print("Each lesson trains three networks that differ in one setting, and saves a picture of them.")
print("They tell apart two rings of points, or two spirals. Accuracy is the share that is right.")
rings, spirals = datasets.rings(), datasets.spirals()
sgd = {"optimizer": "sgd", "epochs": 80}
compare(
    "rate",
    [0.01, 0.5, 20],
    "It sets the size of each step. Too low a rate crawls, and too high a one jumps about.",
    rings,
    **sgd,
)
compare(
    "batch",
    [1, 16, 200],
    "That many rows give one step. Small batches take more steps in an epoch, but wobble.",
    rings,
    rate=0.1,
    **sgd,
)
compare(
    "width",
    [1, 2, 3],
    "It counts the hidden neurons. Each brings a line, and three can enclose the inner ring.",
    rings,
    rate=0.03,
)
compare(
    "depth",
    [0, 1, 2],
    "It counts the hidden layers. With none the boundary is straight, and each bends it more.",
    spirals,
    epochs=150,
)
compare(
    "activation",
    ["sigmoid", "tanh", "relu"],
    "Sigmoid is slow to start, and relu draws straight pieces.",
    spirals,
    width=16,
    depth=2,
    epochs=100,
)
model = MLP([2, 16, 16, 1], output="sigmoid", seed=SEED)
animate(model, *spirals, out / "spirals.gif", epochs=120, frames=20, seed=SEED)

print("\nA network can also fit a curve. Each hidden neuron adds one S shape: see steps.png.")
x = np.linspace(-5, 5, 200)[:, None]
model = MLP([1, 5, 1], seed=SEED)
animate(model, x, np.sin(x), out / "sine.gif", epochs=400, frames=12, lr=0.03, seed=SEED)
hidden, last = model.layers
print(f"  five neurons fit a sine with a squared error of {losses.mse(model(x), np.sin(x)):.4f}")
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.6), layout="constrained")
left.plot(x, hidden(x).data * last.weight.data)
left.set(title="each hidden neuron, times its output weight", xlabel="x")
plot_fit(model, x, np.sin(x), ax=right).set(title="their sum, plus the bias", xlabel="x")
figure.savefig(out / "steps.png")
print(f"\nPictures are in {out.resolve()}")
