"""Redraw the pictures in docs/pictures. `make pictures` runs this."""

import sys
from pathlib import Path

from tinygrad_edu import MLP, Value, datasets, fit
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
