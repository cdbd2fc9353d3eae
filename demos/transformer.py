"""A tiny transformer, built like GPT: it reads six digits, and writes them back in order."""

import os
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"  # on small matrices, NumPy's threads only wait for each other

import matplotlib.pyplot as plt
import numpy as np

from tinygrad_edu import Adam, Layer, Module, Value, losses, no_grad

LENGTH, WIDTH, HEADS = 6, 32, 2  # digits to sort; numbers per position; heads per block
STEPS, BATCH = 800, 64
out = Path("output/transformer")
rng = np.random.default_rng(0)


def normalize(x):
    """Layer normalization: each position's numbers get mean 0 and variance 1."""
    centered = x - x.mean(-1, keepdims=True)
    return centered / ((centered**2).mean(-1, keepdims=True) + 1e-5).sqrt()


class Attention(Module):
    """Each position asks a query, and takes the values of those whose keys match it."""

    def __init__(self):
        self.query = Layer(WIDTH, WIDTH, "identity", seed=rng)
        self.key = Layer(WIDTH, WIDTH, "identity", seed=rng)
        self.value = Layer(WIDTH, WIDTH, "identity", seed=rng)
        self.mix = Layer(WIDTH, WIDTH, "identity", seed=rng)

    def forward(self, x):
        batch, time, _ = x.shape

        def split(y):  # each head gets a part of the width: (batch, HEADS, time, part)
            return y.reshape(batch, time, HEADS, -1).swapaxes(1, 2)

        q, k, v = split(self.query(x)), split(self.key(x)), split(self.value(x))
        match = q @ k.mT / np.sqrt(WIDTH / HEADS)  # of every query with every key
        future = np.triu(np.full((time, time), -np.inf), 1)  # no position may look ahead
        attention = (match + future).softmax()
        self.latest = attention.data  # for the picture
        return self.mix((attention @ v).swapaxes(1, 2).reshape(batch, time, WIDTH))


class Block(Module):
    """Attention moves information between positions. Then an MLP works on each one alone."""

    def __init__(self):
        self.attention = Attention()
        self.widen = Layer(WIDTH, 2 * WIDTH, "relu", seed=rng)
        self.narrow = Layer(2 * WIDTH, WIDTH, "identity", seed=rng)

    def forward(self, x):
        x = x + self.attention(normalize(x))  # adding to x gives the gradient a short way back
        return x + self.narrow(self.widen(normalize(x)))


class Transformer(Module):
    """From digits of shape (batch, time) to ten scores for the digit after each of them."""

    def __init__(self):
        self.digits = Value(rng.normal(size=(10, WIDTH)))  # a learned row for each digit
        self.places = Value(rng.normal(size=(2 * LENGTH - 1, WIDTH)))  # and for each position
        self.blocks = [Block(), Block()]
        self.scores = Layer(WIDTH, 10, "identity", seed=rng)

    def forward(self, text):
        x = self.digits[text] + self.places[: text.shape[1]]
        for block in self.blocks:
            x = block(x)
        return self.scores(normalize(x))


def sorting_loss(model, questions):
    """Show the model each question with its answer, and score its guess at each next digit."""
    answers = np.sort(questions)
    scores = model(np.hstack([questions, answers[:, :-1]]))
    return losses.cross_entropy(scores[:, -LENGTH:], answers)


def answer(model, questions):
    """Let the model write its answers unaided: each digit that it picks joins its input."""
    text = questions
    with no_grad():
        for _ in range(LENGTH):
            likeliest = model(text).data[:, -1].argmax(-1)
            text = np.column_stack([text, likeliest])
    return text[:, LENGTH:]


def draw_attention(model, question):
    written = answer(model, question[None])[0]
    figure, axes = plt.subplots(2, HEADS, figsize=(9, 5), layout="constrained")
    for (block, head), ax in np.ndenumerate(axes):
        attention = model.blocks[block].attention.latest[0, head, -LENGTH:]
        image = ax.imshow(attention, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        ax.axvline(LENGTH - 0.5, color="black")
        ax.set_xticks(range(2 * LENGTH - 1), [*question, *written[:-1]])
        ax.set_yticks(range(LENGTH), written)
        ax.set_title(f"block {block + 1}, head {head + 1}")
        ax.set(xlabel="looks at: the question | its answer so far", ylabel="to write")
    figure.colorbar(image, ax=axes, label="attention")
    out.mkdir(parents=True, exist_ok=True)
    figure.savefig(out / "attention.png")


if __name__ == "__main__":
    numbers = rng.choice(10**LENGTH, 1000 + STEPS * BATCH, replace=False)  # no question twice
    questions = numbers[:, None] // 10 ** np.arange(LENGTH) % 10  # each as a row of its digits
    unseen, batches = questions[:1000], questions[1000:].reshape(STEPS, BATCH, LENGTH)
    model = Transformer()
    optimizer = Adam(model.parameters(), lr=0.003)
    print(f"A transformer of {model.num_parameters():,} parameters learns to sort six digits.")
    print("Beside its loss, here is its answer to one question that it never trains on:")
    for step, batch in enumerate(batches):
        optimizer.zero_grad()
        loss = sorting_loss(model, batch)
        loss.backward()
        optimizer.step()
        optimizer.lr = 0.003 * (1 - step / STEPS)  # smaller steps towards the end
        if step % 100 == 0:
            print(f"step {step:3}  loss {loss:.4f}  {unseen[0]} -> {answer(model, unseen[:1])[0]}")
    right = (answer(model, unseen) == np.sort(unseen)).all(axis=1)
    print(f"It sorts {right.mean():.1%} of {len(unseen)} sequences that it has never seen.")
    draw_attention(model, np.array([7, 2, 9, 0, 5, 3]))
    print(f"See where it looks for each digit that it writes: {out.resolve() / 'attention.png'}")
