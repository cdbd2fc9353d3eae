"""Backpropagation: one gradient found by hand, by the engine, and by finite differences."""

import math
from pathlib import Path

from tinygrad_edu import Value, explain, gradcheck
from tinygrad_edu.viz import draw, walkthrough

out = Path("output/backprop")


def loss(w, x, b):
    z = w * x + b
    a = z.sigmoid()
    L = (a - 1) ** 2 + w * w / 10  # w is used again, so two paths lead back to it
    z.label, a.label, L.label = "z", "a", "L"
    return L


print("L = (sigmoid(w·x + b) - 1)² + w²/10, at w = 0.5, x = 2, b = -0.2. What is dL/dw?")

a = 1 / (1 + math.exp(-(0.5 * 2 - 0.2)))
through_a = 2 * (a - 1) * a * (1 - a) * 2  # dL/da × da/dz × dz/dw
direct = 2 * 0.5 / 10
print(f"  by hand:               {through_a + direct:.6f} = {through_a:.4f} + {direct}")

w, x, b = Value(0.5, "w"), Value(2, "x"), Value(-0.2, "b")
L = loss(w, x, b)
L.backward()
print(f"  by the engine:         {w.grad:.6f}")

h = 1e-6
print(f"  by finite differences: {(loss(w + h, x, b) - loss(w - h, x, b)) / (2 * h):.6f}")
print(f"  gradcheck does that for every input: {gradcheck(loss, 0.5, 2, -0.2)}")

print("\nThe engine's steps. Each multiplies by one local derivative; the shares for w add up.")
print(explain(L))

draw(L).save(out / "graph.svg")
walkthrough(L).save(out / "walkthrough.html")
print(f"\nOpen graph.svg and walkthrough.html in {out.resolve()}")
