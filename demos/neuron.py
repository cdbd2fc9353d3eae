"""One neuron: a weighted sum, an activation, and three classic models in one."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from tinygrad_edu import SGD, Neuron, Perceptron, Value, datasets, fit, losses
from tinygrad_edu.viz import draw_network, plot_boundary

out = Path("output/neuron")
out.mkdir(parents=True, exist_ok=True)


def show(x, w, b, *activations):
    neuron = Neuron(len(x))
    neuron.weight.data, neuron.bias.data = w, b
    print(f"  x = {x}, w = {w}, b = {b}")
    outputs = []
    for activation in activations:
        neuron.activation = activation
        outputs.append(f"{activation}(z) = {neuron(x):.4g}")
    print(f"    z = {neuron.weighted_sum(x):.5g},", ", ".join(outputs))
    return neuron


print("A neuron multiplies each input x by a weight w, and adds these up with a bias b.")
print("That is z = w·x + b. Its output is f(z), for a function f that is called its activation.")
print("  step(z) is 1 if z > 0, and else 0.  sigmoid(z) = 1 / (1 + exp(-z)).  relu(z) = max(z, 0).")
show([2, 0, 1], [0.5, -1, 0.8], -1, "step", "sigmoid")
show([250, 1, 5, 1], [0.012, -0.2012, 0.3069, 1.8821], -4.906, "step", "sigmoid")
show([0.5, -1.2, 2], [1, 0.5, -0.3], 0.2, "step", "sigmoid")
show([1, 2, 3], [0.5, -1, 0.25], 0.5, "relu")
draw_network(show([1, 3], [2, 1], -1, "relu"), [1, 3]).save(out / "neuron.svg")

print("\nFour activations. In activations.png, notice where the slope is near 0.")
print("A change of the weights hardly changes the output there, so the neuron learns little.")
points = [-5, -2, -1, 0, 1, 2, 5]
print(f"  {'z':10}", *(f"{z:7}" for z in points))
figure, axes = plt.subplots(1, 4, figsize=(12, 3), layout="constrained")
for ax, f in zip(axes, [Value.sigmoid, Value.tanh, Value.relu, Value.leaky_relu], strict=True):
    print(f"  {f.__name__:10}", *(f"{a:7.3f}" for a in f(Value(points))))
    z = Value(np.linspace(-3, 3, 300))
    f(z).sum().backward()
    ax.plot(z.data, f(z).data, label="f(z)")
    ax.plot(z.data, z.grad, "--", label="slope")
    ax.set(title=f.__name__, xlabel="z")
axes[0].legend()
figure.savefig(out / "activations.png")

print("""
With one input and no activation, a neuron is the line w × x + b. Let it fit 40 noisy points.
Its loss is the mean of the squared errors. Gradient descent lowers that in small steps: each one
moves w and b against the slope of the loss, times a rate that you choose. See descent.png.""")
rng = np.random.default_rng(0)
X = np.linspace(-1, 2, 40)[:, None]
y = 2 * X[:, 0] + 1 + rng.normal(0, 0.3, 40)
print("  the best line has w = {:.3f}, b = {:.3f}".format(*np.polyfit(X[:, 0], y, 1)))
W, B = np.meshgrid(np.linspace(-2, 6, 80), np.linspace(-3, 5, 80))
surface = ((W[..., None] * X[:, 0] + B[..., None] - y) ** 2).mean(axis=-1)
figure, axes = plt.subplots(1, 3, figsize=(12, 4), layout="constrained")
for ax, (lr, verdict) in zip(
    axes, {0.01: "crawls", 0.2: "arrives", 0.6: "zigzags"}.items(), strict=True
):
    line = Neuron(1, "identity")
    line.weight.data, line.bias.data = [-1.5], 0
    optimizer, path = SGD(line.parameters(), lr), []
    for _ in range(40):
        path.append((line.weight.item(), line.bias.item()))
        optimizer.zero_grad()
        losses.mse(line(X), y).backward()
        optimizer.step()
    print(f"  rate {lr} {verdict}: w = {line.weight:.3f}, b = {line.bias:.3f} after 40 steps")
    ax.contour(W, B, np.sqrt(surface), 14, colors="lightgrey")
    ax.plot(*np.transpose(path), ".-")
    ax.set(title=f"rate {lr} {verdict}", xlabel="weight", ylabel="bias")
figure.savefig(out / "descent.png")

print("\nA neuron can also tell two classes of points apart, by drawing a line between them.")
print("With a sigmoid that is called logistic regression, and with a step a perceptron.")
X, y = datasets.moons(100)
X[y == 1] += [0, -0.9]  # pulled apart, so that a line is enough
logistic = Neuron(2, "sigmoid", seed=0)
fit(logistic, X, y, seed=0)
models = {"logistic regression": logistic, "perceptron": Perceptron().fit(X, y)}
figure, axes = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
for ax, (name, model) in zip(axes, models.items(), strict=True):
    print(f"  {name}: {np.mean(model.predict(X) == y):.0%} of the points are on the right side")
    plot_boundary(model, X, y, ax=ax).set_title(name)
figure.savefig(out / "classifiers.png")
print(f"\nPictures are in {out.resolve()}")
