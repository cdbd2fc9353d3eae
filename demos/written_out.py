"""The backward pass written out: what autograd writes for you, and what a JIT does with it."""

import time
from pathlib import Path

from tinygrad_edu import MLP, SGD, Value, datasets, losses, stack, to_code

out = Path("output/written_out")
X, y = datasets.gate("xor")
STEPS, RATE = 5000, 0.1

model = MLP([2, 4, 1], seed=0)
code = to_code(lambda: losses.mse(model(X), y))
print("XOR's loss and gradients in plain NumPy. d_w1 is dL/dw1, and the comments are shapes.\n")
print(code)
print("Read Backward against Forward: the same steps from last to first, each by its own rule.")
print("The function `checked` only tests the shapes, so you can skip it.")

print(f"\n{STEPS} steps of gradient descent from the same weights, in two ways:")
optimizer = SGD(model.parameters(), RATE)
start = time.perf_counter()
for _ in range(STEPS):
    optimizer.zero_grad()
    loss = losses.mse(model(X), y)
    loss.backward()
    optimizer.step()
print(f"  with the engine:  loss {loss:.6f} in {time.perf_counter() - start:.2f} s")

function, inputs = code.function, code.inputs  # the data and the first weights, by name
start = time.perf_counter()
for _ in range(STEPS):
    loss, gradients = function(**inputs)
    for name, gradient in gradients.items():
        inputs[name] -= RATE * gradient
print(f"  with that code:   loss {loss:.6f} in {time.perf_counter() - start:.2f} s")
gap = abs(inputs["w1"] - model.layers[0].weight.data).max()
print(f"The weights that they learn differ by at most {gap:.12f}.")

print("""
The engine records and walks the same graph at every step. The code has only the arithmetic.
That is what a just-in-time compiler (JIT) such as jax.jit does: it records your function once,
writes the steps down, and from then on runs those. It also turns them into machine code.
The price is the same too. Other shapes need a new recording:""")
try:
    function(**inputs | {"x": X[:3]})
except ValueError as error:
    print(f"  {error}")

print("And an `if` on a Value would keep the branch of that one run, so it is refused:")
x = Value([1.0, -2.0, 3.0], "x")
try:
    to_code(lambda x: stack([item for item in x if item > 0]).sum(), x)
except TypeError as error:
    print(f"  {error}")
positives = to_code(lambda x: (x * (x > 0)).sum(), x)
total, _ = positives.function(x=[5, 7, -1])
print("Write (x * (x > 0)).sum() instead, and the comparison becomes a step of the code.")
print(f"  Recorded on [1, -2, 3], it finds that the positives of [5, 7, -1] add up to {total:g}.")

print(f"\nThe code needs only NumPy. It is in {code.save(out / 'xor_step.py').resolve()}")
