"""Which orders are urgent? One rule suits a perceptron; the other needs a hidden layer."""

import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from tinygrad_edu import MLP, SGD, Perceptron, Sequential, Standardize, datasets, losses
from tinygrad_edu.viz import plot_boundary

out = Path("output/urgent_orders")
out.mkdir(parents=True, exist_ok=True)
warnings.showwarning = lambda message, *_: print(f"    Note: {message}")
figure, axes = plt.subplots(2, 2, figsize=(11, 8), layout="constrained")


def show(ax, title, model, rule):
    X, y = datasets.urgent_orders(rule=rule)
    fresh, truth = datasets.urgent_orders(10_000, rule, seed=1)
    accuracy = np.mean(model.predict(fresh) == truth)
    print(f"  {title}: {accuracy:.1%} of 10,000 fresh orders")
    plot_boundary(model, X, y, ax=ax)
    ax.set(title=f"{title}: {accuracy:.1%}", xlabel="hours left", ylabel="distance (km)")


def train(model, X, y):
    optimizer = SGD(model.parameters(), lr=0.5)
    for _ in range(2000):
        optimizer.zero_grad()
        output = model(X)
        loss = losses.binary_cross_entropy(output, y)
        loss.backward()
        optimizer.step()
    return model


def network():
    return MLP([2, 8, 1], output="sigmoid", seed=0)


print("The linear rule: urgent (1) when hours < 12 + km / 10.")
X, y = datasets.urgent_orders(rule="linear")
scale = Standardize(X)
print("  A perceptron on raw hours and km, whose steps are far too coarse for its bias:")
Perceptron().fit(X, y, epochs=200)
unit = Perceptron().fit(scale(X), y)
print(f"  On standardized inputs its errors per epoch are {unit.errors}.")

unit.weight = unit.weight / scale.std  # the same line, in hours and km
unit.bias -= unit.weight @ scale.mean
for km in 50, 200, 350:
    hours = -(unit.bias + unit.weight[1] * km) / unit.weight[0]
    print(f"    at {km:3} km it draws the line at {hours:.1f} hours; the truth is {12 + km / 10:g}")
show(axes[0, 0], "linear rule, perceptron", unit, "linear")
show(axes[0, 1], "linear rule, network", train(Sequential(scale, network()), X, y), "linear")

print("\nThe xor rule: urgent when exactly one of hours < 24 and km > 200 holds.")
X, y = datasets.urgent_orders(rule="xor")
unit = Perceptron().fit(scale(X), y)
print(f"  The perceptron gets {np.mean(unit.predict(scale(X)) == y):.1%} of its own 200 orders.")
show(axes[1, 0], "xor rule, network on raw inputs", train(network(), X, y), "xor")
show(axes[1, 1], "xor rule, network", train(Sequential(scale, network()), X, y), "xor")
print("  Notice that it takes both: a hidden layer, and standardized inputs.")

figure.savefig(out / "boundaries.png")
print(f"\nThe boundaries are in {(out / 'boundaries.png').resolve()}")
