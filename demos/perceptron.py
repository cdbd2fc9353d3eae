"""The perceptron: it learns AND, OR and NAND from its mistakes, and can never learn XOR."""

import warnings
from pathlib import Path

import matplotlib.pyplot as plt

from tinygrad_edu import Perceptron, datasets
from tinygrad_edu.viz import plot_boundary

out = Path("output/perceptron")
out.mkdir(parents=True, exist_ok=True)
warnings.simplefilter("always")
warnings.showwarning = lambda message, *_: print(f"    Note: {message}")

print("After each mistake: w += lr × error × x, and b += lr × error.")
figure, axes = plt.subplots(2, 2, figsize=(9, 7.5), layout="constrained")
units = {}
for ax, gate in zip(axes.flat, ["AND", "OR", "NAND", "XOR"], strict=True):
    X, y = datasets.gate(gate)
    print(f"\n  {gate}")
    unit = units[gate] = Perceptron().fit(X, y, epochs=20)
    print(f"    {unit}\n    errors per epoch: {unit.errors}\n    it predicts {unit.predict(X)}")
    plot_boundary(unit, X, y, ax=ax).set_title(gate)
figure.savefig(out / "gates.png")

print(f"\nEvery update on the way to AND:\n{units['AND'].updates}")

print("\nAND needs its bias. Without one, z(1, 1) = z(1, 0) + z(0, 1), and two sums that")
print("do not fire cannot add up to one that does.")
units["AND"].bias = 0
print(f"  With its bias set to 0, the AND unit predicts {units['AND'].predict(X)}")

print("\nXOR fails for a like reason: with any bias, z(0, 0) + z(1, 1) = z(0, 1) + z(1, 0).")
print("XOR wants the left side at most 0 and the right side above 0. No line can do that.")
print(f"\nPictures are in {out.resolve()}")
