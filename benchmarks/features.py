"""Each public feature on a small input, a large one and ten times that, in float64.

Time and memory may grow at most 25 times when the input grows 10 times; a quadratic cost
would grow 100 times. The exit status is 1 if a feature grows faster or breaks its time limit.
"""

import timing  # isort: skip

import functools
import gc
import subprocess
import sys
import tempfile
import tracemalloc
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import steps
import torch

import tinygrad_edu as tg
from tinygrad_edu import MLP, Value, datasets, losses, viz

FOLDER = tempfile.TemporaryDirectory()
OUT = Path(FOLDER.name)
FEATURES = {}


def feature(small, large, limit=None):
    """Register make(n), which sets up and returns the work. `limit` is in seconds, at `large`."""
    return lambda make: FEATURES.setdefault(make.__name__, (make, small, large, limit))


def numbers(*shape):
    return np.random.default_rng(0).uniform(0.5, 1.5, shape)


def classifier(width=16):
    return MLP([2, width, 1], output="sigmoid", seed=0)


def long_chain(n):
    y = Value(0.5)
    for _ in range(n):
        y = y.sin()
    return y


@feature(100, 100_000)
def chain(n):
    return lambda: long_chain(n).backward()


@feature(100, 100_000)
def wide_sum(n):
    return lambda: sum([Value(1.0) for _ in range(n // 2)]).backward()


@feature(100, 100_000)
def stack_of_scalars(n):
    return lambda: tg.stack([Value(1.0) for _ in range(n)]).sum().backward()


@feature(100, 100_000)
def ladder_of_shared_nodes(n):
    def work():
        a, b = Value(0.0), Value(0.0)
        for _ in range(n // 2):
            a, b = a * b, b - a
        (a + b).backward()

    return work


@feature(100, 20_000)
def indexing_in_a_loop(n):
    x = Value(numbers(n, 2))
    return lambda: sum(x[i, 0] for i in range(n)).backward()


@feature(10, 2000)
def grad_of_grad_with_indexing(n):
    slope = tg.grad(lambda x: sum(item**3 for item in x) + (x * x).sum())
    return lambda: tg.grad(lambda x: slope(x).sum())(numbers(n))


@feature(10, 100_000)
def grad_of_grad(n):
    return lambda: tg.grad(lambda x: tg.grad(lambda x: x.tanh().sum())(x).sum())(numbers(n))


@feature(25, 100_000)
def jacobian_by_entries(n):
    return lambda: tg.jacobian(Value.softmax)(numbers(round(n**0.5)))


@feature(5, 100)
def gradcheck_by_inputs(n):
    return lambda: tg.gradcheck(lambda x: x.tanh().sum(), numbers(n))


@feature(4, 10_000)
def adam_step_by_width(n):
    model, (X, y) = classifier(n), datasets.moons(16)
    optimizer = tg.Adam(model.parameters())

    def work():
        optimizer.zero_grad()
        losses.binary_cross_entropy(model(X), y).backward()
        optimizer.step()

    return work


@feature(4, 10_000)
def handwritten_step_by_width(n):
    model, (X, y) = classifier(n), datasets.moons(16)

    def work():
        model.zero_grad()
        losses.binary_cross_entropy(model(X), y).backward()
        for p in model.parameters():
            p.data -= 0.01 * p.grad

    return work


@feature(10, 100_000)
def predict(n):
    model, X = classifier(), numbers(n, 2)
    return lambda: model.predict(X)


@feature(10, 100_000)
def predict_from_lists(n):
    model, X = classifier(), numbers(n, 2).tolist()
    return lambda: model.predict(X)


@feature(100, 10_000)
def fit_one_epoch(n):
    data = datasets.moons(n)
    return lambda: tg.fit(classifier(), *data, epochs=1)


@feature(100, 100_000)
def perceptron_three_epochs(n):
    data = datasets.moons(n)
    return lambda: tg.Perceptron().fit(*data, epochs=3)


@feature(100, 100_000)
def diagnose(n):
    data = datasets.moons(n)
    return lambda: tg.diagnose(classifier(), *data)


@feature(10, 10_000)
def explain(n):
    y = long_chain(n)
    return lambda: str(tg.explain(y))


@feature(10, 100_000, limit=5)
def draw(n):
    y = long_chain(n)
    y.backward()
    return lambda: viz.draw(y).save(OUT / "graph.svg")


@feature(10, 100_000, limit=5)
def walkthrough(n):
    y = long_chain(n)
    return lambda: viz.walkthrough(y).save(OUT / "steps.html")


@feature(4, 256, limit=5)
def draw_network_by_width(n):
    model = MLP([784, n, 10])
    return lambda: viz.draw_network(model, numbers(784)).save(OUT / "network.png")


def plotted(ax):
    ax.figure.savefig(OUT / "plot.png")
    plt.close(ax.figure)


@feature(100, 10_000)
def plot_boundary(n):
    return lambda: plotted(viz.plot_boundary(classifier(), *datasets.moons(n)))


@feature(100, 10_000)
def plot_hidden(n):
    return lambda: plotted(viz.plot_hidden(classifier(), *datasets.moons(n)))


@feature(100, 10_000)
def plot_history(n):
    return lambda: plotted(viz.plot_history(tg.History(list(numbers(n)))))


@feature(100, 1000)
def animate_five_frames(n):
    return lambda: viz.animate(classifier(), *datasets.moons(n), OUT / "a.gif", epochs=16, frames=5)


@feature(4, 1000)
def save_and_load_by_width(n):
    model, file = MLP([1000, n, 10]), OUT / "model.safetensors"
    return lambda: (tg.save(model, file), tg.load(file))


def best_time(work):
    best = spent = timing.seconds(work)
    while spent < 1:
        took = timing.seconds(work)
        best, spent = min(best, took), spent + took
    return best


def peak_memory(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth():
    timing.header("Feature", "Small", "Large", "Memory", "10 × large: time", "memory")
    for name, (make, small, large, limit) in FEATURES.items():
        works = [make(n) for n in (small, large, 10 * large)]
        quick, slow, slower = map(best_time, works)
        memory, more = map(peak_memory, works[1:])
        timing.row(
            name.replace("_", " "),
            *(f"{n:,}: {timing.duration(t)}" for n, t in [(small, quick), (large, slow)]),
            *(f"{memory / 1e6:.1f} MB", f"× {slower / slow:.1f}", f"× {more / memory:.1f}"),
        )
        if slower > 25 * slow or more > 25 * memory or (limit and slow > limit):
            yield name


METHODS = "exp log sqrt sin cos tanh sigmoid relu sum mean max min squeeze"
OPS = {name: [lambda x, name=name: getattr(x, name)()] * 2 for name in METHODS.split()}
OPS |= {
    name: [eval(f"lambda x: {name}")] * 2
    for name in [
        *("x + x[0]", "x - 2", "x * x", "1 / x", "x ** 3", "x ** x", "-x", "abs(x)", "x @ x.T"),
        *("x.clip(0.7, 1.2)", "x.softmax(-1)", "x.log_softmax(-1)", "x.logsumexp(0)"),
        *("x.reshape(-1)", "x[1:, ::2]", "x[[0, 0, 1]]", "x[x > 1]"),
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


def each_op():
    def both_ways(f, x):
        x.grad = None
        f(x).sum().backward()

    timing.header(
        "Op, forward and backward", "4 × 5", "PyTorch over ours", "300 × 700", "PyTorch over ours"
    )
    for name, (ours, theirs) in OPS.items():
        cells = []
        for data in numbers(4, 5), numbers(300, 700):
            x, tensor = Value(data), torch.tensor(data, requires_grad=True)
            sides = {
                "ours": lambda f=ours, x=x: both_ways(f, x),
                "torch": lambda f=theirs, x=tensor: both_ways(f, x),
            }
            mine, other = map(np.median, timing.in_turns(sides, rounds=5, budget=0.02).values())
            np.testing.assert_allclose(x.grad, tensor.grad, atol=1e-12)
            cells += [timing.duration(mine), f"{other / mine:.2f}"]
        timing.row(f"`{name}`", *cells)
    return []


def guards():
    """Record each call of a check, a protective copy or a lock in one step, and replay them."""
    names = (
        "check_width _check_unit_range _check_not_applied _check_gradients snapshot frozen settled"
    )
    timing.header("Step", "Guards' share of its time")
    for work, net, _ in steps.NETWORKS[:4]:
        step, calls = steps.ours(steps.Network(*net)), []

        def record(frame, event, _, calls=calls):
            code, caller = frame.f_code, frame.f_back.f_code
            if (
                event == "call"
                and code.co_name in names.split()
                and caller.co_name not in names.split()
            ):
                args = [frame.f_locals[name] for name in code.co_varnames[: code.co_argcount]]
                calls.append(functools.partial(frame.f_globals[code.co_name], *args))

        sys.setprofile(record)
        step()
        sys.setprofile(None)
        replays = {"guards": calls, "loop": [int] * len(calls)}  # the bare loop is subtracted
        sides = {name: lambda c=c: [call() for call in c] for name, c in replays.items()}
        guarding, looping, stepping = map(np.array, timing.in_turns(sides | {"": step}).values())
        share = np.median((guarding - looping) / stepping)
        timing.row(work, f"{share:.1%}")
        if share > 0.1:
            yield f"the guards in {work}"


def demos():
    timing.header("Demo", "Whole process")
    times = {}
    for demo in sorted((Path(__file__).resolve().parent.parent / "demos").glob("*.py")):
        command, options = (
            [sys.executable, demo],
            {"cwd": OUT, "check": True, "capture_output": True},
        )
        times[demo.stem] = timing.seconds(lambda c=command, o=options: subprocess.run(c, **o))
        timing.row(demo.name, timing.duration(times[demo.stem]))
    return ["make demo"] * (times["xor"] + times["urgent_orders"] > 10)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The perceptron")
    gc.freeze()  # PyTorch's own objects would slow each collection, and our users do not load it
    parts = [
        f for f in (growth, each_op, guards, demos) if f.__name__ in sys.argv or len(sys.argv) == 1
    ]
    if too_slow := [name for part in parts for name in part()]:
        sys.exit(f"Too slow or too large: {', '.join(too_slow)}")
