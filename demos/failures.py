"""When training fails: each fault is made on purpose, found by `diagnose`, and mended."""

from pathlib import Path

import matplotlib.pyplot as plt

from tinygrad_edu import MLP, Sequential, Standardize, datasets, diagnose, fit
from tinygrad_edu.viz import plot_history

out = Path("output/failures")
out.mkdir(parents=True, exist_ok=True)
figure, axes = plt.subplots(2, 5, figsize=(17, 6.5), layout="constrained")
panels = iter(axes.flat)
rings, orders = datasets.rings(), datasets.urgent_orders(rule="xor")


def network(activation="tanh", hidden=(8,), scale=1, bias=0):
    model = MLP([2, *hidden, 1], activation, "sigmoid", seed=0)
    for layer in model.layers:
        layer.weight.data *= scale
    model.layers[0].bias.data += bias
    return model


def run(model, data=rings, epochs=100, **options):
    history = fit(model, *data, epochs=epochs, seed=0, **options)
    return history, diagnose(model, *data, history)


def lesson(slip, broken, remedy, mended):
    ax = next(panels)
    for label, what, (history, report) in ("broken", slip, broken), ("mended", remedy, mended):
        print(f"{label.upper()}: {what}\n{report}")
        plot_history(history, label=label, ax=ax).set_title(slip)
    print()


standardized = Sequential(Standardize(orders[0]), network())
lesson("raw hours and km", run(network(), orders), "Standardize", run(standardized, orders))
lesson("all weights 0", run(network(scale=0)), "random weights", run(network()))
lesson("no activation", run(network("identity")), "tanh", run(network()))
lesson("relu biases of -3", run(network("relu", bias=-3)), "biases of 0", run(network("relu")))
lesson("weights × 100", run(network(scale=100)), "small weights", run(network()))

deep = [16] * 8
faded = run(network("sigmoid", deep), optimizer="sgd")
lesson("eight sigmoid layers", faded, "relu", run(network("relu", deep), lr=0.003))
blown_up = run(network("relu", deep, scale=4), lr=1e-5)
lesson("eight layers, weights × 4", blown_up, "usual weights", run(network("relu", deep), lr=0.003))

too_high, enough = (run(network(), optimizer="sgd", lr=lr) for lr in (30, 0.5))
lesson("rate 30", too_high, "rate 0.5", enough)
lesson("rate 0.001", run(network(), optimizer="sgd", lr=0.001), "rate 0.5", enough)

held_out = datasets.moons(300, noise=0.4, seed=1)
few, many = (
    run(network("relu", [32, 32]), datasets.moons(rows, noise=0.4), epochs, validation=held_out)
    for rows, epochs in [(30, 500), (600, 30)]
)
lesson("30 noisy rows, 500 epochs", few, "600 rows, 30 epochs", many)

figure.savefig(out / "curves.png")
print(f"Notice how alike some broken curves look, in {(out / 'curves.png').resolve()}")
