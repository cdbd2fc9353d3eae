"""The perceptron: it learns AND, OR and NAND from its mistakes, and can never learn XOR."""

import warnings
from pathlib import Path

import matplotlib.pyplot as plt

from tinygrad_edu import Perceptron, datasets
from tinygrad_edu.viz import plot_boundary

out = Path("output/perceptron")
out.mkdir(parents=True, exist_ok=True)
warnings.filterwarnings("ignore", module=__name__)  # about NAND and XOR, which are explained below

print("""\
A perceptron computes z = w·x + b. It answers 1, or "fires", if z > 0. Else it answers 0.
It starts with w and b at 0, and visits the rows 00, 01, 10 and 11. One such round is an epoch.
After each mistake, w += 0.1 × error × x and b += 0.1 × error, where error = y - answer.
It has converged when an epoch has no mistake.""")
figure, axes = plt.subplots(2, 2, figsize=(9, 7.5), layout="constrained")
units = {}
for ax, gate in zip(axes.flat, ["AND", "OR", "NAND", "XOR"], strict=True):
    X, y = datasets.gate(gate)
    print(f"\n  {gate}")
    unit = units[gate] = Perceptron().fit(X, y, epochs=20)
    print(f"    {unit}\n    errors per epoch: {unit.errors}\n    it predicts {unit.predict(X)}")
    plot_boundary(unit, X, y, ax=ax).set_title(gate)
figure.savefig(out / "gates.png")

exact = Perceptron(lr=1).fit(*datasets.gate("NAND"))  # whole numbers are never rounded
print(f"""
If you do NAND on paper, you end with the bias {exact.bias / 10}, not {units["NAND"].bias:g}. \
On the way, z is exactly 0 for the
row 10. But a computer cannot store 0.1 exactly. Its z is a hair above 0, so it fires too soon.""")

print(f"\nEvery update on the way to AND:\n{units['AND'].updates}")

print("\nAND needs its bias. Without one, z for the row 11 is z for 10 plus z for 01.")
print("AND wants those two at most 0, and then their sum cannot be above 0.")
X, _ = datasets.gate("AND")
units["AND"].bias = 0
print(f"  With its bias set to 0, the AND unit predicts {units['AND'].predict(X)}")

print("\nXOR fails even with a bias, since z for 00 plus z for 11 is z for 01 plus z for 10.")
print("XOR wants the first sum at most 0 and the second above 0. No w and b can do that.")
print(f"\nPictures are in {out.resolve()}")
