"""Each public feature on a small input, a large one and ten times that, in float64.

Time and memory may grow at most 25 times when the input grows 10 times; a quadratic cost
would grow 100 times. The exit status is 1 if a feature grows faster or breaks its time limit.
"""

import timing  # isort: skip

import contextlib
import functools
import io
import json
import subprocess
import sys
import tempfile
import tracemalloc
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import tinygrad_edu as tg
from tinygrad_edu import MLP, Value, datasets, losses, viz

FOLDER = tempfile.TemporaryDirectory()
OUT = Path(FOLDER.name)
ROOT = Path(__file__).resolve().parent.parent
FEATURES = {}


def feature(small, large, limit=None):
    """Register make(n), which sets up and returns the work. `limit` is seconds at 10 × `large`."""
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


@feature(100, 10_000)
def chain(n):
    return lambda: long_chain(n).backward()


@feature(100, 10_000)
def stack_of_scalars(n):
    return lambda: tg.stack([Value(1.0) for _ in range(n)]).sum().backward()


@feature(100, 5000)
def indexing_in_a_loop(n):
    x = Value(numbers(n, 2))
    return lambda: sum(x[i, 0] for i in range(n)).backward()


@feature(10, 1000)
def updating_parts_of_a_leaf(n):
    x = Value(numbers(n, 8))

    def work():
        x.grad = None
        (x * x).sum().backward()
        for i in range(n):
            x[i].data -= 0.001 * x[i].grad

    return work


@feature(10, 500)
def grad_of_grad_with_indexing(n):
    slope = tg.grad(lambda x: sum(item**3 for item in x) + (x * x).sum())
    return lambda: tg.grad(lambda x: slope(x).sum())(numbers(n))


@feature(25, 100_000)
def jacobian_by_entries(n):
    return lambda: tg.jacobian(Value.softmax)(numbers(round(n**0.5)))


@feature(4, 1000)
def adam_step_by_width(n):
    model, (X, y) = classifier(n), datasets.moons(16)
    optimizer = tg.Adam(model.parameters())

    def work():
        optimizer.zero_grad()
        losses.binary_cross_entropy(model(X), y).backward()
        optimizer.step()

    return work


@feature(10, 10_000)
def predict(n):
    model, X = classifier(), numbers(n, 2)
    return lambda: model.predict(X)


def table_with_words(n):
    X, y = datasets.moons(n)
    return pd.DataFrame(X, columns=["a", "b"]), pd.Series(np.array(["upper", "lower"])[y])


@feature(10, 10_000)
def predict_proba_from_a_reordered_table(n):
    model, table = classifier(), table_with_words(n)[0][["b", "a"]]
    tg.fit(model, *table_with_words(10), epochs=1)
    return lambda: model.predict_proba(table)


@feature(100, 5000)
def fit_one_epoch_on_a_table_with_words(n):
    data = table_with_words(n)
    return lambda: tg.fit(classifier(), *data, epochs=1)


@feature(100, 10_000)
def perceptron_three_epochs(n):
    data = datasets.moons(n)
    return lambda: tg.Perceptron().fit(*data, epochs=3)


@feature(100, 100_000)
def diagnose(n):
    data = datasets.moons(n)
    return lambda: tg.diagnose(classifier(), *data)


@feature(10, 2000)
def explain(n):
    y = long_chain(n)
    return lambda: str(tg.explain(y))


def written_and_run(f):
    def work():
        code = tg.to_code(f)
        code.function(**code.inputs)

    return work


@feature(10, 500)
def to_code_of_a_chain(n):
    return written_and_run(lambda: long_chain(n))


@feature(10, 100)
def to_code_of_indexing_in_a_loop(n):
    x = Value(numbers(n, 2))
    return written_and_run(lambda: sum(x[i, 0] * x[i, 1] for i in range(n)))


@feature(10, 10_000, limit=5)
def draw(n):
    y = long_chain(n)
    y.backward()
    return lambda: viz.draw(y).save(OUT / "graph.svg")


@feature(10, 10_000, limit=5)
def walkthrough(n):
    y = long_chain(n)
    return lambda: viz.walkthrough(y).save(OUT / "steps.html")


@feature(4, 256, limit=5)
def draw_network_by_width(n):
    model = MLP([784, n, 10])
    return lambda: viz.draw_network(model, numbers(784)).save(OUT / "network.png")


@feature(4, 256, limit=5)
def draw_network_with_a_target(n):
    model = MLP([784, n, 10], output="softmax")
    return lambda: viz.draw_network(model, numbers(784), 3).save(OUT / "network.svg")


@feature(4, 256, limit=5)
def walkthrough_network_by_width(n):
    model = MLP([784, n, 10], output="softmax")
    return lambda: viz.walkthrough_network(model, numbers(784), 3).save(OUT / "step.html")


def plotted(ax):
    ax.figure.savefig(OUT / "plot.png")
    plt.close(ax.figure)


@feature(100, 10_000)
def plot_boundary(n):
    return lambda: plotted(viz.plot_boundary(classifier(), *datasets.moons(n)))


@feature(100, 10_000)
def plot_hidden(n):
    return lambda: plotted(viz.plot_hidden(classifier(), *datasets.moons(n)))


@feature(100, 1000)
def animate_five_frames(n):
    return lambda: viz.animate(classifier(), *datasets.moons(n), OUT / "a.gif", epochs=16, frames=5)


@feature(4, 1000)
def save_and_load_by_width(n):
    model, file = MLP([1000, n, 10]), OUT / "model.safetensors"
    return lambda: (tg.save(model, file), tg.load(file))


def best_time(work, budget=0.2):
    """The best of the runs that fit in the budget, and of three at least unless they are long."""
    times = [timing.seconds(work)]
    while sum(times) < budget or (len(times) < 3 and sum(times) < 1.5):
        times.append(timing.seconds(work))
    return min(times)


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
        if slower > 25 * slow or more > 25 * memory or (limit and slower > limit):
            yield name


def demos():
    timing.header("Demo", "Whole process")
    times = {}
    for demo in sorted(ROOT.glob("demos/*.py")):
        options = {"cwd": OUT, "check": True, "capture_output": True}
        run = functools.partial(subprocess.run, [sys.executable, demo], **options)
        times[demo.stem] = timing.seconds(run)
        timing.row(demo.name, timing.duration(times[demo.stem]))
    if times["xor"] + times["urgent_orders"] > 10:
        yield "make demo"
    if times["transformer"] > 60:
        yield "the transformer demo"


def playground():
    """The notebook's own function, from a move of a slider to the finished picture."""
    cells = json.loads((ROOT / "docs/tour.ipynb").read_text("utf-8"))["cells"]
    notebook = {}
    plt.show = lambda: plotted(plt.gca())
    with contextlib.chdir(OUT), contextlib.redirect_stdout(io.StringIO()):
        exec("\n".join("".join(c["source"]) for c in cells if c["cell_type"] == "code"), notebook)
    controls = notebook["controls"]
    first = controls.kwargs
    sliders = dict(zip(first, controls.kwargs_widgets, strict=True))
    largest = first | {name: sliders[name].options[-1] for name in ("layers", "neurons", "epochs")}
    timing.header("Playground", "From a slider to the picture")
    for name, settings in ("first settings", first), ("largest network, most epochs", largest):
        with contextlib.redirect_stdout(io.StringIO()):
            took = best_time(functools.partial(notebook["playground"], **settings), budget=2)
        timing.row(name, timing.duration(took))
        if took > 1:
            yield f"the playground at its {name}"


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The perceptron")
    timing.run(growth, demos, playground)
