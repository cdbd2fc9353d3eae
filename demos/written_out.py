"""The backward pass written out: what autograd writes for you, and what a JIT does with it."""

import time
from pathlib import Path

from tinygrad_edu import MLP, SGD, datasets, losses, to_code

out = Path("output/written_out")
X, y = datasets.gate("xor")
STEPS, RATE = 5000, 0.1

model = MLP([2, 4, 1], seed=0)
code = to_code(losses.mse(model(X), y))
print("XOR's loss and gradients in plain NumPy. d_w1 is dL/dw1, and the comments are shapes.\n")
print(code)
print("Read Backward against Forward: the same steps from last to first, each by its own rule.")

print(f"\n{STEPS} steps of gradient descent from the same weights, in two ways:")
optimizer = SGD(model.parameters(), RATE)
start = time.perf_counter()
for _ in range(STEPS):
    optimizer.zero_grad()
    loss = losses.mse(model(X), y)
    loss.backward()
    optimizer.step()
print(f"  with the engine:  loss {loss:.1e} in {time.perf_counter() - start:.2f} s")

function, inputs = code.function, code.inputs  # the data and the first weights, by name
start = time.perf_counter()
for _ in range(STEPS):
    loss, gradients = function(**inputs)
    for name, gradient in gradients.items():
        inputs[name] -= RATE * gradient
print(f"  with that code:   loss {loss:.1e} in {time.perf_counter() - start:.2f} s")
gap = abs(inputs["w1"] - model.layers[0].weight.data).max()
print(f"The weights that they learn differ by {gap:.0e}.")

print("""
The engine records and walks the same graph at every step. The code has only the arithmetic.
That is what a just-in-time compiler (JIT) such as jax.jit does: it records your function once,
writes the steps down, and from then on runs those. It also turns them into machine code.
The price is the same too. Only the recorded steps are there, not the `if` or the loop that
chose them, and other shapes need a new recording:""")
try:
    function(**inputs | {"x": X[:3]})
except ValueError as error:
    print(f"  {error}")

print(f"\nThe code needs only NumPy. It is in {code.save(out / 'xor_step.py').resolve()}")
