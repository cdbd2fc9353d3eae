"""Backpropagation: one gradient found in three ways, and one training step of a whole network."""

import math
from pathlib import Path

from tinygrad_edu import MLP, SGD, Value, explain, gradcheck, losses
from tinygrad_edu.viz import draw, draw_network, walkthrough, walkthrough_network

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
print(f"  by hand:               {through_a + direct:.6f}", end=", ")
print(f"of which {through_a:.4f} comes through the sigmoid and {direct} from w²/10")

w, x, b = Value(0.5, "w"), Value(2, "x"), Value(-0.2, "b")
L = loss(w, x, b)
L.backward()
print(f"  by the engine:         {w.grad:.6f}")

h = 1e-6
print(f"  by finite differences: {(loss(w + h, x, b) - loss(w - h, x, b)) / (2 * h):.6f}")
print("  That last way nudges w up and down by a millionth, and sees how far L moves.")
print(f"  gradcheck does so for w, x and b. Do they all agree? {gradcheck(loss, 0.5, 2, -0.2)}")

print("""
The engine splits L into single operations, and calls the results in between v1, v2 and so on.
Then it goes backwards. Each line takes a node's gradient, multiplies it by one local derivative,
and passes that share to one input. w gets three shares, and their sum is dL/dw.""")
print(explain(L))

draw(L).save(out / "graph.svg")
walkthrough(L).save(out / "walkthrough.html")

print("\nMatt Mazur's worked example: one step of a 2-2-2 network, at the rate 0.5.")
model = MLP([2, 2, 2], activation="sigmoid", output="sigmoid")
hidden, last = model.layers
hidden.weight.data, hidden.bias.data = [[0.15, 0.2], [0.25, 0.3]], [0.35, 0.35]
last.weight.data, last.bias.data = [[0.4, 0.45], [0.5, 0.55]], [0.6, 0.6]
sample, target = [0.05, 0.1], [0.01, 0.99]
draw_network(model, sample, target, loss=losses.mse).save(out / "network.svg")
draw_network(model, sample, target, loss=losses.mse, blank=True).save(out / "worksheet.pdf")
draw_network(model, sample, target, loss=losses.mse).save(out / "answers.pdf")
walkthrough_network(model, sample, target, loss=losses.mse, lr=0.5).save(out / "training-step.html")

error = losses.mse(model(sample), target)
error.backward()
SGD(model.parameters(), lr=0.5).step()
print(f"  loss before: {error:.9f}")
print("  A neuron's delta is the gradient of the loss at its weighted sum z.")
print("  neuron  delta         weights' gradients         new weights")
for name, neuron in zip(["h1", "h2", "y1", "y2"], hidden.neurons + last.neurons, strict=True):
    delta = neuron.bias.grad  # the gradient at the weighted sum is also the bias's
    row = delta, *neuron.weight.grad, *neuron.weight.data
    print(f"  {name:6}", *(f"{number:12.9f}" for number in row))
print(f"  loss after:  {losses.mse(model(sample), target):.9f}, with the biases moved too")

print(f"\nPictures are in {out.resolve()}")
print("Step through walkthrough.html, and then training-step.html.")
print("To try it yourself, fill in worksheet.pdf, and compare that with answers.pdf.")
