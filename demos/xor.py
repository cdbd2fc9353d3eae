"""XOR: a hidden layer moves the points until one line can separate them."""

from pathlib import Path

import numpy as np

from tinygrad_edu import MLP, SGD, Layer, datasets, losses
from tinygrad_edu.viz import (
    draw,
    draw_network,
    plot_boundary,
    plot_hidden,
    walkthrough,
    walkthrough_network,
)

out = Path("output/xor")
X, y = datasets.gate("xor")

print(
    "XOR is 1 if exactly one of its two inputs is 1. One neuron cannot compute it, but three can."
)
print("First we choose their weights by hand. Two hidden neurons compute OR and AND of the inputs,")
print("and the last one fires for OR but not AND.")
wired = MLP([2, 2, 1], activation="step", output="step")
hidden, last = wired.layers
hidden.weight.data, hidden.bias.data = [[1, 1], [1, 1]], [-0.5, -1.5]
last.weight.data, last.bias.data = [[1, -1]], [-0.5]
for (x1, x2), (either, both), answer in zip(X, hidden(X).data, wired.predict(X), strict=True):
    print(f"  inputs {x1:g} {x2:g}   OR {either:g}  AND {both:g}   output {answer}")
print("  The inputs 0 1 and 1 0 both become OR 1, AND 0. One line can cut that point off from the")
print("  other two, as wired-hidden.png shows.")
draw_network(wired, [1, 0]).save(out / "wired.svg")
plot_hidden(wired, X, y).figure.savefig(out / "wired-hidden.png")

print("\nThe activation matters. Without it, two layers can do no more than one.")
deep, flat = MLP([21, 8, 1], activation="identity", seed=0), Layer(21, 1, "identity")
W1, b1, W2, b2 = (p.data for p in deep.parameters())
flat.weight.data, flat.bias.data = W2 @ W1, W2 @ b1 + b2
rows = np.random.default_rng(0).normal(size=(100, 21))
gap = abs(deep.predict(rows) - flat.predict(rows)).max()
print(f"  Two such layers, with 21 inputs, have {deep.num_parameters()} weights and biases.")
print(f"  Multiplied out, they are one layer with just {flat.num_parameters()}.")
print(f"  On 100 random inputs, the answers of the two differ by at most {gap:.12f}.")

print("\nNow a network starts from random weights, and learns XOR by itself.")
print("The loss says how wrong it is. An epoch is one round through the four examples.")
model = MLP([2, 4, 1], output="sigmoid", seed=0)
walkthrough_network(model, [1, 0], 1, lr=0.5).save(out / "training-step.html")
draw_network(model, [1, 0], 1).save(out / "backward.svg")
optimizer = SGD(model.parameters(), lr=0.5)
for epoch in range(501):
    optimizer.zero_grad()  # forget the last gradients
    output = model(X)  # forward
    loss = losses.binary_cross_entropy(output, y)  # how wrong is it?
    loss.backward()  # the gradient of that, for every weight
    optimizer.step()  # move each weight downhill
    if epoch % 100 == 0:
        print(f"  epoch {epoch:3}  loss {loss:.4f}")
for row, target, answer in zip(X, y, model(X), strict=True):
    print(f"  {row[0]:.0f} XOR {row[1]:.0f} = {target}   the network says {answer:.3f}")

model.zero_grad()
loss = losses.binary_cross_entropy(model(X), y)  # once more, at the final weights
loss.backward()
draw(loss).save(out / "graph.svg")
walkthrough(loss).save(out / "walkthrough.html")
draw_network(model, [1, 0]).save(out / "network.svg")
plot_boundary(model, X, y).figure.savefig(out / "boundary.png")
plot_hidden(model, X, y).figure.savefig(out / "hidden.png")
print(f"\nPictures are in {out.resolve()}")
print("Open training-step.html first: it goes through one step, neuron by neuron.")
