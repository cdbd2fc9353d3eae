"""Redraw the pictures in docs/pictures. `make pictures` runs this."""

import sys
from pathlib import Path

from tinygrad_edu import MLP, Value, datasets, fit, losses
from tinygrad_edu.viz import draw, draw_network

folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "pictures"

w, x, b = Value(0.5, "w"), Value(2, "x"), Value(-0.2, "b")
z = w * x + b
a = z.sigmoid()
loss = (a - 1) ** 2
z.label, a.label, loss.label = "z", "a", "loss"
loss.backward()
draw(loss).save(folder / "graph.png")

model = MLP([2, 4, 1], output="sigmoid", seed=0)
fit(model, *datasets.gate("xor"), epochs=500)
draw_network(model, x=[1, 0]).save(folder / "network.png")

model = MLP([2, 2, 2], activation="sigmoid", output="sigmoid")  # Matt Mazur's worked example
hidden, last = model.layers
hidden.weight.data, hidden.bias.data = [[0.15, 0.2], [0.25, 0.3]], [0.35, 0.35]
last.weight.data, last.bias.data = [[0.4, 0.45], [0.5, 0.55]], [0.6, 0.6]
draw_network(model, [0.05, 0.1], [0.01, 0.99], loss=losses.mse).save(folder / "backward.png")
