"""Each op beside PyTorch's: forward, sum and backward, in float64."""

import numpy as np
import timing
import torch

import tinygrad_edu as tg
from tinygrad_edu import Value

METHODS = "exp log sqrt sin cos tanh sigmoid relu sum mean max min squeeze"
OPS = {name: [lambda x, name=name: getattr(x, name)()] * 2 for name in METHODS.split()}
OPS |= {
    name: [eval(f"lambda x: {name}")] * 2
    for name in [
        *("x + x[0]", "x - 2", "x * x", "1 / x", "x ** 3", "x ** x", "-x", "abs(x)", "x @ x.T"),
        *("x.clip(0.7, 1.2)", "x.softmax(-1)", "x.log_softmax(-1)", "x.logsumexp(0)"),
        *("x.reshape(-1)", "x[1:, ::2]", "x[[0, 0, 1]]", "x[x > 1]", "(x - 1).relu()"),
    ]
}
OPS |= {
    "var": (Value.var, lambda x: x.var(correction=0)),
    "std": (Value.std, lambda x: x.std(correction=0)),
    "softplus": (Value.softplus, torch.nn.functional.softplus),
    "leaky_relu": (Value.leaky_relu, torch.nn.functional.leaky_relu),
    "gelu": (Value.gelu, torch.nn.GELU("tanh")),
    "where": [lambda x, m=m: m.where(x > 1, x, 0) for m in (tg, torch)],
    "maximum": [lambda x, m=m: m.maximum(x, x[0]) for m in (tg, torch)],
    "stack": [lambda x, m=m: m.stack([x, x]) for m in (tg, torch)],
    "concatenate": [lambda x, m=m: m.concatenate([x, x]) for m in (tg, torch)],
}
SLOW = 0.8  # of PyTorch's speed, below which an op gets a row of its own


def both_ways(f, x):
    def work():
        x.grad = None
        f(x).sum().backward()

    return work


def numpy_alone(name, data):
    """The same NumPy calls with no engine around them: the op as to_code writes it out."""
    # to_code refuses to select by a mask that it computes, so that one mask is given.
    f = (lambda x: x[data > 1]) if name == "x[x > 1]" else OPS[name][0]
    code = tg.to_code(lambda x: f(x).sum(), Value(data))
    return lambda: code.function(**code.inputs)


def measure(name, shape):
    data = np.random.default_rng(0).uniform(0.5, 1.5, shape)
    (ours, theirs), x, tensor = OPS[name], Value(data), torch.tensor(data, requires_grad=True)
    sides = {"ours": both_ways(ours, x), "PyTorch": both_ways(theirs, tensor)}
    sides["NumPy"] = numpy_alone(name, data)
    times = timing.in_turns(sides, rounds=7, budget=0.012)
    np.testing.assert_allclose(x.grad, tensor.grad, atol=1e-12)
    return [np.median(side) for side in times.values()]


def single_ops():
    shapes = {"4 × 5": (4, 5), "300 × 700": (300, 700)}
    times = {size: {name: measure(name, shapes[size]) for name in OPS} for size in shapes}
    timing.header("Array", "Faster than PyTorch", "Slower, with the ratio")
    for size, by_op in times.items():
        ratios = sorted((theirs / ours, name) for name, (ours, theirs, _) in by_op.items())
        faster = [ratio for ratio, _ in ratios if ratio >= 1]
        slower = ", ".join(f"`{name}` {ratio:.2f}" for ratio, name in ratios if ratio < 1)
        timing.row(size, f"{len(faster)} of {len(OPS)}, by up to {max(faster):.1f}", slower)
    timing.header(f"Below {SLOW} at 300 × 700", "Ours", "PyTorch", "NumPy's calls alone")
    for name, found in times["300 × 700"].items():
        if found[1] / found[0] < SLOW:
            timing.row(f"`{name}`", *map(timing.duration, found))
