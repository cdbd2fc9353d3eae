"""Real data: Fisher's irises and Alpaydin and Kaynak's digits, as scikit-learn ships them."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from tinygrad_edu import MLP, Sequential, Standardize, fit, load, save
from tinygrad_edu.viz import plot_boundary, plot_hidden, plot_history

try:
    import pandas as pd
    from sklearn.datasets import load_digits, load_iris
    from sklearn.model_selection import train_test_split
except ModuleNotFoundError:
    raise SystemExit('This demo needs scikit-learn and pandas: pip install ".[sklearn]"') from None

out = Path("output/real_data")
out.mkdir(parents=True, exist_ok=True)


def train(name, X, y):
    """Train on 70 % of the rows. Return the model, its history, and the other rows."""
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.3, random_state=42)
    sizes = [X.shape[1], 32, len(np.unique(y))]
    # Standardize sees the training rows alone, so the test rows leak nothing.
    model = Sequential(Standardize(X), MLP(sizes, output="softmax", seed=0))
    history = fit(model, X, y, epochs=60, validation=(X_test, y_test), seed=0)
    trained, held_out = np.mean(model.predict(X) == y), np.mean(model.predict(X_test) == y_test)
    print(f"  {name}: right on {trained:.1%} of its training rows,", end=" ")
    print(f"and on {held_out:.1%} of {len(X_test)} held-out rows")
    return model, history, X_test, y_test


print("A table goes in as it is, with named columns and with words as labels.")
iris = load_iris(as_frame=True)
table = iris.data.assign(species=iris.target_names[iris.target])
petals = table[["petal length (cm)", "petal width (cm)"]]
print(table.iloc[::50, 2:].to_string(index=False))

print("\nA network is judged on rows that it has never trained on.")
model, history, _, _ = train("iris", petals, table["species"])
print("  With so few, each flower counts for 2%. So that score can beat the first one by luck.")
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.4), layout="constrained")
plot_history(history, ax=left).set_title("iris")
plot_boundary(model, petals, table["species"], ax=right)
figure.savefig(out / "iris.png")

print("\nNow we save it and load it again. It remembers its columns' names, and its labels.")
save(model, out / "iris.safetensors")
model = load(out / "iris.safetensors")
flower = pd.Series({"petal width (cm)": 1.6, "petal length (cm)": 4.7})
print(f"  A petal 1.6 cm wide and 4.7 cm long belongs to a {model.predict(flower)}:")
for species, probability in zip(model.classes, model.predict_proba(flower), strict=True):
    print(f"    {species:10} {probability:6.1%}")

print("\nThe same steps read handwritten digits, from 8 × 8 pixels.")
model, history, X_test, y_test = train("digits", *load_digits(return_X_y=True))
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.4), layout="constrained")
plot_history(history, ax=left).set_title("digits")
plot_hidden(model, X_test, y_test, ax=right)
figure.savefig(out / "digits.png")
print("  In digits.png, the validation loss is that of the held-out rows. Notice that it stops")
print("  falling long before the training loss does.")

guesses = model.predict(X_test)
figure, axes = plt.subplots(1, 8, figsize=(11, 1.8), layout="constrained")
for ax, row in zip(axes, np.flatnonzero(guesses != y_test), strict=False):
    ax.imshow(X_test[row].reshape(8, 8), cmap="gray_r")
    ax.set(title=f"{y_test[row]} read as {guesses[row]}", xticks=[], yticks=[])
figure.savefig(out / "mistakes.png")
print(f"\nPictures are in {out.resolve()}")
