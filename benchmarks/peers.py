"""tinygrad_edu beside its peers, in turns, in one run. A ratio is the peer's time over ours."""

import timing  # isort: skip

import compileall
import subprocess
import sys
import warnings

import numpy as np
import steps
import transformer
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits
from sklearn.neural_network import MLPClassifier

import tinygrad_edu as tg


def compare_training(work, sides):
    curves = {name: [step().item() for _ in range(5)] for name, step in sides.items()}
    for name, curve in curves.items():
        assert_allclose(curve, curves["ours"], rtol=1e-4, err_msg=name)
    timing.compare(work, sides)


def training_steps():
    timing.ratios_header()
    for number, (work, net) in enumerate(steps.NETWORKS):
        makers = {"ours": steps.ours, "PyTorch": steps.pytorch}
        if number == 0:
            makers |= {"HIPS autograd": steps.hips_autograd, "MyGrad": steps.my_grad}
        makers["NumPy by hand"] = steps.by_hand
        if np.float64 not in net:  # which JAX would round to float32
            makers["jax.jit"] = steps.jax_jit
        compare_training(work, {name: make(steps.Network(*net)) for name, make in makers.items()})
    compare_training(
        transformer.TITLE, {"ours": transformer.ours(), "PyTorch": transformer.pytorch()}
    )


def written_out():
    timing.ratios_header()
    makers = {"ours": steps.written_out, "jax.jit": steps.jax_jit, "NumPy by hand": steps.by_hand}
    makers["PyTorch"] = steps.pytorch
    for work, net in steps.NETWORKS[:5]:
        sides = {name: make(steps.Network(*net)) for name, make in makers.items()}
        compare_training(f"written out: {work}", sides)

    sides = {"ours": transformer.written_out(), "PyTorch": transformer.pytorch()}
    compare_training("written out: transformer", sides)


def sklearn_from(weights, **options):
    """scikit-learn's classifier, starting from our weights and never stopping early."""

    class SameStart(MLPClassifier):
        def _init_coef(self, *_):
            i = 2 * len(self.coefs_)
            return weights[i].T.copy(), weights[i + 1].copy()

    return SameStart(len(weights[1]), "tanh", alpha=0, n_iter_no_change=10**6, **options)


def fitting():
    timing.ratios_header()
    digits = load_digits(return_X_y=True)
    for work, (X, y), sizes, epochs in [
        ("`fit`: XOR 2-8-1, 200 epochs", tg.datasets.gate("xor"), [2, 8, 1], 200),
        ("`fit`: digits 64-32-10, 10 epochs", (digits[0] / 16, digits[1]), [64, 32, 10], 10),
    ]:
        X, output = X.astype(np.float32), "sigmoid" if sizes[-1] == 1 else "softmax"

        def ours(batch=32, X=X, y=y, sizes=sizes, output=output, epochs=epochs):
            model = tg.MLP(sizes, output=output, seed=0, dtype=np.float32)
            return tg.fit(model, X, y, epochs=epochs, batch_size=batch, seed=0).loss

        start = [p.data for p in tg.MLP(sizes, seed=0, dtype=np.float32).parameters()]

        def theirs(batch=32, X=X, y=y, start=start, epochs=epochs):
            options = {"learning_rate_init": 0.01, "max_iter": epochs, "batch_size": batch}
            return sklearn_from(start, **options).fit(X, y).loss_curve_

        assert_allclose(ours(len(X)), theirs(len(X)), rtol=1e-2)  # they shuffle differently
        timing.compare(work, {"ours": ours, "scikit-learn": theirs})


START = """
import numpy as np
X, y = np.float32([[0, 0], [0, 1], [1, 0], [1, 1]]), np.float32([[0], [1], [1], [0]])
rng = np.random.default_rng(0)
start = [np.float32(rng.normal(size=shape)) for shape in [(4, 2), 4, (1, 4), 1]]
"""
LOOP = """
optimizer = SGD(model.parameters(), 0.5)
for _ in range(5000):
    optimizer.zero_grad()
    loss = loss_function(model(X), y)
    loss.backward()
    optimizer.step()
print(loss.item())
"""
PROGRAMS = {
    "ours": """
from tinygrad_edu import MLP, SGD, losses
model, loss_function = MLP([2, 4, 1], dtype=np.float32), losses.binary_cross_entropy_with_logits
for p, numbers in zip(model.parameters(), start):
    p.data = numbers
"""
    + LOOP,
    "PyTorch": """
import torch
from torch.optim import SGD
model = torch.nn.Sequential(torch.nn.Linear(2, 4), torch.nn.Tanh(), torch.nn.Linear(4, 1))
X, y, loss_function = torch.tensor(X), torch.tensor(y), torch.nn.BCEWithLogitsLoss()
for p, numbers in zip(model.parameters(), start):
    p.data = torch.tensor(numbers)
"""
    + LOOP,
    "jax.jit": """
import jax, jax.numpy as jnp
def loss_of(w):
    z = jnp.tanh(X @ w[0].T + w[1]) @ w[2].T + w[3]
    return (jnp.logaddexp(0, z) - z * y).mean()
@jax.jit
def step(w):
    loss, grads = jax.value_and_grad(loss_of)(w)
    return loss, [p - 0.5 * g for p, g in zip(w, grads)]
for _ in range(5000):
    loss, start = step(start)
print(loss)
""",
    "scikit-learn": """
from sklearn.neural_network import MLPClassifier
class SameStart(MLPClassifier):
    def _init_coef(self, *_):
        return start.pop(0).T, start.pop(0)
options = dict(solver="sgd", alpha=0, momentum=0, learning_rate_init=0.5, n_iter_no_change=5000)
print(SameStart(4, "tanh", max_iter=5000, **options).fit(X, y.ravel()).loss_)
""",
}


def process(program):
    command = [sys.executable, "-W", "ignore", "-c", program]
    return lambda: subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def whole_processes():
    timing.ratios_header()
    compileall.compile_dir(tg.__path__[0], quiet=1)  # as pip has done for the peers
    sides = {name: process(START + program) for name, program in PROGRAMS.items()}
    ours, *theirs = (float(run()) for run in sides.values())
    assert_allclose(theirs, ours, rtol=1e-2)
    timing.compare("import, and 5,000 XOR steps", sides, rounds=3)
    imports = {"ours": process("import tinygrad_edu"), "NumPy": process("import numpy")}
    timing.compare("import alone", imports, rounds=21)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="sklearn")  # it expects to converge
    timing.run(training_steps, written_out, fitting, whole_processes)
