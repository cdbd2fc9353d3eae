"""When training fails: each fault is made on purpose, found by `diagnose`, and mended."""

from pathlib import Path

import matplotlib.pyplot as plt

from tinygrad_edu import MLP, Sequential, Standardize, datasets, diagnose, fit
from tinygrad_edu.viz import plot_history

SEED = 0  # another gives other first weights, and other batches
out = Path("output/failures")
out.mkdir(parents=True, exist_ok=True)
figure, axes = plt.subplots(2, 5, figsize=(17, 6.5), layout="constrained")
panels = iter(axes.flat)

TABLES = {
    "rings": datasets.rings(),
    "orders": datasets.urgent_orders(rule="xor"),
    "30 noisy moons": datasets.moons(30, noise=0.4),
}
HELD_OUT = {"30 noisy moons": datasets.moons(300, noise=0.4, seed=1)}
USUAL = {
    "data": "rings",
    "standardize": False,
    "layers": 1,
    "neurons": 8,
    "activation": "tanh",
    "weights_times": 1,
    "first_biases": 0,
    "optimizer": "adam",
    "rate": 0.01,
    "epochs": 100,
}


def build(X, settings):
    sizes = [2, *[settings["neurons"]] * settings["layers"], 1]
    network = MLP(sizes, settings["activation"], "sigmoid", seed=SEED)
    for layer in network.layers:
        layer.weight.data *= settings["weights_times"]
    network.layers[0].bias.data += settings["first_biases"]
    return Sequential(Standardize(X), network) if settings["standardize"] else network


def train(settings):
    """Train a new network. Return its history, and what `diagnose` says of it."""
    X, y = TABLES[settings["data"]]
    model = build(X, settings)
    history = fit(
        model,
        X,
        y,
        optimizer=settings["optimizer"],
        lr=settings["rate"],
        epochs=settings["epochs"],
        validation=HELD_OUT.get(settings["data"]),
        seed=SEED,
    )
    return history, diagnose(model, X, y, history)


def in_words(settings):
    return ", ".join(f"{name}={value}" for name, value in settings.items())


def lesson(title, name, broken, mended, **shared):
    """Train twice. The setting `name` is all that differs between the two runs."""
    print(f"\n{title}" + (f". Both runs have {in_words(shared)}." if shared else "."))
    ax = next(panels)
    for label, value in ("BROKEN", broken), ("MENDED", mended):
        history, report = train(USUAL | shared | {name: value})
        print(f"  {label}: {name}={value}")
        for line in str(report).splitlines():
            print(f"    {line}")
        if history.val_loss:
            print(f"    On rows that it has not seen, the loss is {history.val_loss[-1]:.3g}.")
        plot_history(history, label=f"{name}={value}", ax=ax).set_title(title)


print("Each lesson trains two networks that differ in one setting. The usual settings are:")
print(in_words(USUAL))
print("weights_times multiplies the random first weights, and first_biases sets the first biases.")
print("The indented lines are what `diagnose` says of each network.")

lesson("Raw hours and km", "standardize", False, True, data="orders")
lesson("All weights 0", "weights_times", 0, 1)
lesson("No activation", "activation", "identity", "tanh")
lesson("Relus that never fire", "first_biases", -3, 0, activation="relu")
lesson("Large weights", "weights_times", 100, 1)

deep = {"layers": 8, "neurons": 16}
lesson("Deep, with sigmoids", "activation", "sigmoid", "tanh", **deep, optimizer="sgd", rate=0.1)
lesson("Deep, with large weights", "weights_times", 4, 1, **deep, activation="relu", rate=0.0003)

lesson("A high rate", "rate", 20, 2, optimizer="sgd")
lesson("A low rate", "rate", 0.03, 0.3, optimizer="sgd")

roomy = {"layers": 2, "neurons": 32, "activation": "relu"}
lesson("Learning by heart", "epochs", 500, 10, data="30 noisy moons", **roomy)

figure.savefig(out / "curves.png")
print(f"\nThe curves are in {(out / 'curves.png').resolve()}")
print("Notice that several faults give the same flat curve, at 0.69: the loss of guessing.")
print("The curve alone does not tell them apart, so diagnose looks inside the network too.")
