"""Which orders are urgent? One rule suits a perceptron; the other needs a hidden layer."""

import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from tinygrad_edu import MLP, SGD, Perceptron, Sequential, Standardize, datasets, losses
from tinygrad_edu.viz import plot_boundary

out = Path("output/urgent_orders")
out.mkdir(parents=True, exist_ok=True)
warnings.filterwarnings("ignore", "The perceptron did not converge")  # which is printed below
figure, axes = plt.subplots(2, 3, figsize=(15, 8), layout="constrained")


def show(ax, title, model, rule):
    X, y = datasets.urgent_orders(rule=rule)
    fresh, truth = datasets.urgent_orders(10_000, rule, seed=1)
    accuracy = np.mean(model.predict(fresh) == truth)
    print(f"  {title}: right on {accuracy:.1%} of 10,000 fresh orders")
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


def network(sizes=(2, 8, 1)):
    return MLP(sizes, output="sigmoid", seed=0)


print("Each order has the hours left until it is due, and its distance in km. Is it urgent?")
print("A model learns from 200 orders, and is then tested on others.")
print("\nThe linear rule: an order is urgent when hours < 12 + km / 10.")
X, y = datasets.urgent_orders(rule="linear")
scale = Standardize(X)
print("  On raw hours and km, one mistake moves a weight by up to 40, but the bias by only 0.1.")
unit = Perceptron().fit(X, y, epochs=200)
print(f"  So the perceptron learns slowly. It still makes {unit.errors[-1]} mistakes in epoch 200.")
show(axes[0, 0], "linear rule, perceptron on raw inputs", unit, "linear")
unit = Perceptron().fit(scale(X), y, epochs=200)
print("\n  To standardize a column, subtract its mean and divide by its standard deviation.")
print(f"  After that, its mistakes per epoch are {unit.errors}.")

unit.weight = unit.weight / scale.std  # the same line, in hours and km
unit.bias -= unit.weight @ scale.mean
for km in 50, 200, 350:
    hours = -(unit.bias + unit.weight[1] * km) / unit.weight[0]
    print(f"    at {km:3} km it draws the line at {hours:.1f} hours; the truth is {12 + km / 10:g}")
show(axes[0, 1], "linear rule, perceptron", unit, "linear")
show(axes[0, 2], "linear rule, network", train(Sequential(scale, network()), X, y), "linear")

print("\nThe xor rule: an order is urgent when exactly one of hours < 24 and km > 200 holds.")
X, y = datasets.urgent_orders(rule="xor")
unit = Perceptron().fit(scale(X), y)
accuracy = np.mean(unit.predict(scale(X)) == y)
print(
    f"  No line separates these. The perceptron is right on {accuracy:.1%} of its own 200 orders."
)
no_hidden_layer = Sequential(scale, network([2, 1]))
show(axes[1, 0], "xor rule, no hidden layer", train(no_hidden_layer, X, y), "xor")
show(axes[1, 1], "xor rule, network on raw inputs", train(network(), X, y), "xor")
show(axes[1, 2], "xor rule, network", train(Sequential(scale, network()), X, y), "xor")
print("  Notice that it takes both: a hidden layer, and standardized inputs.")

figure.savefig(out / "boundaries.png")
print(f"\nThe boundaries are in {(out / 'boundaries.png').resolve()}")
