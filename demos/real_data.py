"""Real data: Fisher's irises and Alpaydin and Kaynak's digits, as scikit-learn ships them."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from tinygrad_edu import MLP, Sequential, Standardize, fit
from tinygrad_edu.viz import plot_hidden, plot_history

try:
    from sklearn.datasets import load_digits, load_iris
    from sklearn.model_selection import train_test_split
except ModuleNotFoundError:
    raise SystemExit('This demo needs scikit-learn: pip install ".[sklearn]"') from None

out = Path("output/real_data")
out.mkdir(parents=True, exist_ok=True)

print("A network is judged on rows that it has never trained on.")
for name, data in ("iris", load_iris()), ("digits", load_digits()):
    X, X_test, y, y_test = train_test_split(data.data, data.target, test_size=0.3, random_state=42)
    sizes = [X.shape[1], 32, len(data.target_names)]
    # Standardize sees the training rows alone, so the test rows leak nothing.
    model = Sequential(Standardize(X), MLP(sizes, output="softmax", seed=0))
    history = fit(model, X, y, epochs=60, validation=(X_test, y_test), seed=0)
    trained, held_out = history.accuracy[-1], history.val_accuracy[-1]
    print(f"  {name}: {trained:.1%} in training, {held_out:.1%} of {len(X_test)} held-out rows")

    figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.4), layout="constrained")
    plot_history(history, ax=left).set_title(name)
    plot_hidden(model, X_test, data.target_names[y_test], ax=right)
    figure.savefig(out / f"{name}.png")

print("Notice that the digits' validation loss stops falling long before the training loss does.")
guesses = model.predict(X_test)
figure, axes = plt.subplots(1, 8, figsize=(11, 1.8), layout="constrained")
for ax, row in zip(axes, np.flatnonzero(guesses != y_test), strict=False):
    ax.imshow(X_test[row].reshape(8, 8), cmap="gray_r")
    ax.set(title=f"{y_test[row]} read as {guesses[row]}", xticks=[], yticks=[])
figure.savefig(out / "mistakes.png")
print(f"\nPictures are in {out.resolve()}")
