"""One SGD step of the same two-block transformer, in float32, here and in PyTorch.

Both sides build attention and layer normalization from ops, as demos/transformer.py does.
"""

import numpy as np
import steps
import torch

from tinygrad_edu import SGD, Value, losses, to_code
from tinygrad_edu.nn.layers import linear

TITLE = "transformer: 2 blocks, batch 16, context 16, width 32"
BATCH, CONTEXT, WIDTH, HEADS, TOKENS = 16, 16, 32, 2, 27
TEXT = np.random.default_rng(0).integers(0, TOKENS, (BATCH, CONTEXT + 1))
FUTURE = np.triu(np.full((CONTEXT, CONTEXT), -np.inf, np.float32), 1)


def start():
    """The tables of tokens and of places, then each layer's weight and bias."""
    block = [(WIDTH, WIDTH)] * 4 + [(4 * WIDTH, WIDTH), (WIDTH, 4 * WIDTH)]
    shapes = [(TOKENS, WIDTH), (CONTEXT, WIDTH)]
    for shape in [*block, *block, (TOKENS, WIDTH)]:
        shapes += [shape, shape[:1]]
    rng = np.random.default_rng(0)
    return [np.float32(rng.normal(0, 0.1, shape)) for shape in shapes]


def scores(weights, text, future, linear):
    """Written once, as Values and tensors have these methods in common."""
    tokens, places, *rest = weights
    layers = zip(rest[::2], rest[1::2], strict=True)

    def layer(x):
        return linear(x, *next(layers))

    def normalize(x):
        centered = x - x.mean(-1, keepdims=True)
        return centered / ((centered**2).mean(-1, keepdims=True) + 1e-5).sqrt()

    x = tokens[text] + places
    for _ in range(2):
        normal = normalize(x)
        q, k, v = (layer(normal).reshape(BATCH, CONTEXT, HEADS, -1).swapaxes(1, 2) for _ in "qkv")
        attention = (q @ k.mT / (WIDTH / HEADS) ** 0.5 + future).softmax(-1)
        x = x + layer((attention @ v).swapaxes(1, 2).reshape(BATCH, CONTEXT, WIDTH))
        x = x + layer(layer(normalize(x)).relu())
    return layer(normalize(x)).reshape(-1, TOKENS)


def our_model(weights):
    return lambda text: scores(weights, text, FUTURE, linear)


def ours():
    weights = [Value(w) for w in start()]
    data = TEXT[:, :-1], TEXT[:, 1:].ravel()
    return steps.usual_loop(our_model(weights), SGD(weights, steps.LR), losses.cross_entropy, *data)


def written_out():
    model = our_model([Value(w) for w in start()])
    text, following = TEXT[:, :-1], TEXT[:, 1:].ravel()
    return steps.code_loop(to_code(lambda: losses.cross_entropy(model(text), following)))


def pytorch():
    weights = [torch.tensor(w, requires_grad=True) for w in start()]
    future, functions = torch.tensor(FUTURE), torch.nn.functional
    return steps.usual_loop(
        lambda text: scores(weights, text, future, functions.linear),
        torch.optim.SGD(weights, steps.LR),
        functions.cross_entropy,
        torch.tensor(TEXT[:, :-1]),
        torch.tensor(TEXT[:, 1:].ravel()),
    )
