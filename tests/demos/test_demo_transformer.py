import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
from printed import numbers
from torch.nn import functional

DEMO = Path(__file__).parents[2] / "demos/transformer.py"


def test_it_sorts_unseen_digits_and_draws_its_attention(run):
    text = run("transformer", 1)
    assert numbers("It sorts #% of 1000", text)[0] >= 95
    assert len(DEMO.read_text("utf-8").splitlines()) <= 130


def loss_in_pytorch(weights, questions, heads):
    """The same model from PyTorch's own attention, normalization and embedding."""

    def linear(name, x):
        return functional.linear(x, weights[f"{name}.weight"], weights[f"{name}.bias"])

    def norm(x):
        return functional.layer_norm(x, x.shape[-1:])

    answers = questions.sort().values
    text = torch.cat([questions, answers[:, :-1]], 1)
    x = functional.embedding(text, weights["digits"]) + weights["places"]
    for block in "blocks.0", "blocks.1":
        parts = [linear(f"{block}.attention.{name}", norm(x)) for name in ("query", "key", "value")]
        q, k, v = (part.unflatten(2, (heads, -1)).transpose(1, 2) for part in parts)
        taken = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + linear(f"{block}.attention.mix", taken.transpose(1, 2).flatten(2))
        x = x + linear(f"{block}.narrow", linear(f"{block}.widen", norm(x)).relu())
    scores = linear("scores", norm(x))[:, -answers.shape[1] :]
    return functional.cross_entropy(scores.flatten(0, 1), answers.flatten())


def test_its_gradients_are_those_of_pytorch():
    demo = runpy.run_path(str(DEMO))
    model, rng = demo["Transformer"](), np.random.default_rng(1)
    for parameter in model.parameters():  # so that no bias is 0
        parameter.data = parameter.data + rng.normal(0, 0.1, parameter.shape)
    questions = rng.integers(10, size=(5, demo["LENGTH"]))
    ours = dict(model.named_parameters())
    theirs = {name: torch.tensor(x.data, requires_grad=True) for name, x in ours.items()}

    loss = demo["sorting_loss"](model, questions)
    expected = loss_in_pytorch(theirs, torch.tensor(questions), demo["HEADS"])
    loss.backward()
    expected.backward()

    assert loss.item() == pytest.approx(expected.item(), rel=1e-12) and len(ours) == 28
    for name, parameter in ours.items():
        np.testing.assert_allclose(parameter.grad, theirs[name].grad, atol=1e-12, err_msg=name)
