"""Training: change one thing at a time, and watch what it does."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from tinygrad_edu import MLP, datasets, fit
from tinygrad_edu.viz import animate, plot_boundary, plot_fit, plot_history

out = Path("output/training")
out.mkdir(parents=True, exist_ok=True)


def compare(name, data, notice, runs):
    """Train one network per entry of `runs`, and draw the curves beside the boundaries."""
    print(f"\n{name.capitalize()}. {notice}")
    figure, (curves, *axes) = plt.subplots(1, 4, figsize=(15, 3.6), layout="constrained")
    for ax, (label, (hidden, activation, options)) in zip(axes, runs.items(), strict=True):
        model = MLP([2, *hidden, 1], activation, "sigmoid", seed=0)
        history = fit(model, *data, seed=0, **options)
        print(f"  {label:16} loss {history.loss[-1]:.3f}  accuracy {history.accuracy[-1]:.0%}")
        plot_history(history, label=label, ax=curves)
        plot_boundary(model, *data, ax=ax).set_title(label)
    figure.savefig(out / f"{name}.png")


rings, spirals = datasets.rings(), datasets.spirals()
sgd = {"optimizer": "sgd", "epochs": 80}
compare(
    "rate",
    rings,
    "Too low crawls, and too high jumps about.",
    {f"rate {lr}": ([8], "tanh", sgd | {"lr": lr}) for lr in (0.01, 0.5, 20)},
)
compare(
    "batch",
    rings,
    "Small batches take more steps per epoch, and noisier ones.",
    {f"batch of {n}": ([8], "tanh", sgd | {"batch_size": n}) for n in (1, 16, 200)},
)
compare(
    "width",
    rings,
    "Each neuron brings a line, and it takes three to enclose a ring.",
    {f"width {n}": ([n], "tanh", {}) for n in (1, 2, 8)},
)
compare(
    "depth",
    spirals,
    "Later layers bend what earlier ones have bent.",
    {f"depth {n}": ([8] * n, "tanh", {"epochs": 100}) for n in (1, 2, 3)},
)
compare(
    "activation",
    spirals,
    "Sigmoid is slow to start, and relu draws straight pieces.",
    {name: ([16, 16], name, {"epochs": 100}) for name in ("sigmoid", "tanh", "relu")},
)
model = MLP([2, 16, 16, 1], output="sigmoid", seed=0)
animate(model, *spirals, out / "spirals.gif", epochs=120, frames=20, seed=0)

print("\nA curve is a sum of soft steps, one per hidden neuron.")
x = np.linspace(-5, 5, 200)[:, None]
model = MLP([1, 5, 1], seed=0)
history = animate(model, x, np.sin(x), out / "sine.gif", epochs=400, frames=12, lr=0.03, seed=0)
hidden, last = model.layers
print(f"  five steps fit a sine with a squared error of {history.loss[-1]:.4f}")
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.6), layout="constrained")
left.plot(x, hidden(x).data * last.weight.data)
left.set(title="each hidden neuron, times its output weight", xlabel="x")
plot_fit(model, x, np.sin(x), ax=right).set(title="their sum, plus the bias", xlabel="x")
figure.savefig(out / "steps.png")
print(f"\nPictures are in {out.resolve()}")
