"""Twins: whole training programs, each written once for this package and once for PyTorch.

Both start from the same weights, in float64, and must end on the same. Where a program is spelt
alike in both, it is one function that each side calls. Names that end in _t are PyTorch's.
"""

import copy
import itertools

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch import nn, optim
from torch.nn import functional as F

from tinygrad_edu import MLP, SGD, Adam, Module, Value, concatenate, fit, grad, no_grad, stack
from tinygrad_edu.losses import (
    binary_cross_entropy,
    binary_cross_entropy_with_logits,
    cross_entropy,
    mse,
)

rng = np.random.default_rng(0)
X = rng.normal(size=(24, 3))
NUMBERS = np.sin(X[:, :1]) + X[:, 1:2] * X[:, 2:]
CLASSES = np.digitize(X[:, 0] + X[:, 1] ** 2, [0, 1])
YES = (NUMBERS > 0).astype(float)
TOKENS = rng.integers(5, size=(6, 13))  # six texts in an alphabet of five
NOISE = rng.normal(size=(20, 24, 2))  # a batch for each step
X_t, NUMBERS_t, CLASSES_t, YES_t, TOKENS_t, NOISE_t = map(
    torch.tensor, (X, NUMBERS, CLASSES, YES, TOKENS, NOISE)
)
STEPS = range(20)
ACTIVATIONS = {
    "identity": nn.Identity(),
    "tanh": nn.Tanh(),
    "relu": nn.ReLU(),
    "sigmoid": nn.Sigmoid(),
    "softmax": nn.Softmax(dim=-1),
}


class Twins:
    """Makes each weight on both sides, and compares them all at the end."""

    def __init__(self):
        self.rng, self.weights = np.random.default_rng(1), []

    def copy_of(self, p):
        p_t = nn.Parameter(torch.tensor(p.data))
        self.weights.append((p, p_t, p.data.copy()))
        return p_t

    def values(self, *shapes):
        values = [Value(self.rng.normal(0, 0.5, shape)) for shape in shapes]
        return values, [self.copy_of(p) for p in values]

    def mlp(self, sizes, activation="tanh", output="identity"):
        model, net = MLP(sizes, activation, output, seed=self.rng), nn.Sequential()
        for layer, shape in zip(model.layers, itertools.pairwise(sizes), strict=True):
            linear = nn.Linear(*shape)
            linear.weight, linear.bias = self.copy_of(layer.weight), self.copy_of(layer.bias)
            net.extend([linear, ACTIVATIONS[layer.activation]])
        return model, net

    def agree(self):
        for p, p_t, start in self.weights:
            assert_allclose(p.data, p_t.detach().numpy(), rtol=0, atol=1e-12, strict=True)
            assert abs(p.data - start).max() > 1e-3, "this weight was never trained"


@pytest.fixture
def twins():
    return Twins()


def descend(optimizer, loss):
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


def let_learn(part, learns):
    for p in part.parameters():
        p.requires_grad = learns


# Freezing, and several networks


def test_fine_tuning_in_stages(twins):
    def train(model, body, make_optimizer, loss, x, y):
        let_learn(body, False)
        optimizer = make_optimizer(model.parameters(), lr=0.1, momentum=0.9, weight_decay=0.01)
        for step in STEPS:
            if step == 5:
                let_learn(model, True)
            if step == 15:  # by now it has momentum, which must not carry it on
                let_learn(body, False)
            descend(optimizer, loss(model(x), y))

    model, net = twins.mlp([3, 5, 3])
    train(model, model.layers[0], SGD, cross_entropy, X, CLASSES)
    train(net, net[0], optim.SGD, F.cross_entropy, X_t, CLASSES_t)
    twins.agree()


@pytest.mark.parametrize("freeze", [False, True])
def test_a_gan(twins, freeze):
    def train(forger, judge, make_optimizer, loss, real, noises, ones):
        forging = make_optimizer(forger.parameters(), lr=0.01, betas=(0.5, 0.999))
        judging = make_optimizer(judge.parameters(), lr=0.01, betas=(0.5, 0.999))
        for noise in noises:
            fake = forger(noise)
            descend(judging, loss(judge(real), 0.9 * ones) + loss(judge(fake.detach()), 0 * ones))
            let_learn(judge, not freeze)
            descend(forging, loss(judge(fake), ones))
            let_learn(judge, True)

    forger, forger_t = twins.mlp([2, 5, 3], "relu")
    judge, judge_t = twins.mlp([3, 5, 1], output="sigmoid")
    train(forger, judge, Adam, binary_cross_entropy, X, NOISE, np.ones_like(YES))
    train(
        forger_t, judge_t, optim.Adam, F.binary_cross_entropy, X_t, NOISE_t, torch.ones_like(YES_t)
    )
    twins.agree()


def test_q_learning_with_a_moving_average_as_target(twins):
    model, net = twins.mlp([3, 5, 3], "relu")
    target, optimizer = copy.deepcopy(model), Adam(model.parameters(), 0.01)
    for _ in STEPS:
        with no_grad():
            goal = NUMBERS[:-1, 0] + 0.9 * target(X[1:]).max(axis=1)
        descend(optimizer, mse(model(X[:-1])[np.arange(23), CLASSES[:-1]], goal))
        with no_grad():
            for slow, p in zip(target.parameters(), model.parameters(), strict=True):
                slow += 0.2 * (p - slow)

    target, optimizer = copy.deepcopy(net), optim.Adam(net.parameters(), 0.01)
    for _ in STEPS:
        with torch.no_grad():
            goal = NUMBERS_t[:-1] + 0.9 * target(X_t[1:]).amax(dim=1, keepdim=True)
        descend(optimizer, F.mse_loss(net(X_t[:-1]).gather(1, CLASSES_t[:-1, None]), goal))
        with torch.no_grad():
            for slow, p in zip(target.parameters(), net.parameters(), strict=True):
                slow.lerp_(p, 0.2)
    twins.agree()


def test_distillation(twins):
    (teacher, teacher_t), (model, net) = twins.mlp([3, 8, 3]), twins.mlp([3, 2, 3])
    fit(teacher, X, CLASSES, epochs=20, batch_size=None, loss=cross_entropy)
    optimizer = SGD(model.parameters(), 0.1, momentum=0.9, nesterov=True)
    for _ in STEPS:
        z, soft = model(X), (teacher(X) / 2).softmax().detach()
        divergence = (soft * (soft.log() - (z / 2).log_softmax())).sum(axis=1).mean()
        descend(optimizer, 4 * divergence + cross_entropy(z, CLASSES))

    optimizer = optim.Adam(teacher_t.parameters(), 0.01)
    for _ in STEPS:
        descend(optimizer, F.cross_entropy(teacher_t(X_t), CLASSES_t))
    optimizer = optim.SGD(net.parameters(), 0.1, momentum=0.9, nesterov=True)
    for _ in STEPS:
        z, soft = net(X_t), (teacher_t(X_t) / 2).softmax(1).detach()
        divergence = F.kl_div((z / 2).log_softmax(1), soft, reduction="batchmean")
        descend(optimizer, 4 * divergence + F.cross_entropy(z, CLASSES_t))
    twins.agree()


# Between backward() and step()


@pytest.mark.parametrize("by", ["norm", "value"])
def test_gradient_clipping(twins, by):
    model, net = twins.mlp([3, 5, 1])
    optimizer = SGD(model.parameters(), 0.1, momentum=0.5)
    for _ in STEPS:
        optimizer.zero_grad()
        mse(model(X), NUMBERS).backward()
        norm = np.sqrt(sum((p.grad**2).sum() for p in model.parameters()))
        for p in model.parameters():
            if by == "norm":
                p.grad *= min(1, 0.2 / (norm + 1e-6))
            else:
                p.grad = np.clip(p.grad, -0.2, 0.2)
        optimizer.step()

    clip = nn.utils.clip_grad_norm_ if by == "norm" else nn.utils.clip_grad_value_
    optimizer = optim.SGD(net.parameters(), 0.1, momentum=0.5)
    for _ in STEPS:
        optimizer.zero_grad()
        F.mse_loss(net(X_t), NUMBERS_t).backward()
        clip(net.parameters(), 0.2)
        optimizer.step()
    twins.agree()


def test_gradient_accumulation(twins):
    def train(model, optimizer, loss, x, y):
        for _, start in itertools.product(range(5), range(0, 24, 4)):
            (loss(model(x[start : start + 4]), y[start : start + 4]) / 3).backward()
            if start in (8, 20):
                optimizer.step()
                optimizer.zero_grad()

    model, net = twins.mlp([3, 5, 1], "relu")
    train(model, Adam(model.parameters(), weight_decay=0.1), mse, X, NUMBERS)
    train(net, optim.Adam(net.parameters(), weight_decay=0.1), F.mse_loss, X_t, NUMBERS_t)
    twins.agree()


def test_a_cosine_schedule(twins):
    model, net = twins.mlp([3, 5, 1])
    optimizer = SGD(model.parameters(), 0.5, momentum=0.9)
    for step in STEPS:
        optimizer.lr = 0.5 * (1 + np.cos(np.pi * step / 20)) / 2
        descend(optimizer, binary_cross_entropy_with_logits(model(X), YES))

    optimizer = optim.SGD(net.parameters(), 0.5, momentum=0.9)
    schedule = optim.lr_scheduler.CosineAnnealingLR(optimizer, 20)
    for _ in STEPS:
        descend(optimizer, F.binary_cross_entropy_with_logits(net(X_t), YES_t))
        schedule.step()
    twins.agree()


def test_an_update_by_hand_with_a_held_gradient(twins):
    def train(w, x, y):
        ((x @ w - y) ** 2).mean().backward()
        g = w.grad
        for _ in STEPS:
            w.data -= 0.1 * g
            g[...] = 0
            ((x @ w - y) ** 2).mean().backward()

    [w], [w_t] = twins.values((3, 1))
    train(w, X, NUMBERS)
    train(w_t, X_t, NUMBERS_t)
    twins.agree()


# Losses


@pytest.mark.parametrize("how", ["by hand", "by fit"])
def test_class_weights(twins, how):
    def weighted(p, t):
        return -(w[t] * p[np.arange(len(t)), t].log()).sum() / w[t].sum()

    w = 1 / np.bincount(CLASSES)
    model, net = twins.mlp([3, 5, 3], output="softmax")
    if how == "by fit":
        fit(model, X, CLASSES, epochs=20, loss=weighted)
    else:
        optimizer = Adam(model.parameters(), 0.01)
        for _ in STEPS:
            descend(optimizer, weighted(model(X), CLASSES))

    optimizer, loss = optim.Adam(net.parameters(), 0.01), nn.CrossEntropyLoss(torch.tensor(w))
    for _ in STEPS:
        descend(optimizer, loss(net[:-1](X_t), CLASSES_t))
    twins.agree()


def test_a_weight_for_each_row(twins):
    w = np.linspace(0, 2, 24)[:, None]
    model, net = twins.mlp([3, 5, 1])
    fit(model, X, NUMBERS, epochs=20, batch_size=None, loss=lambda p, t: (w * (p - t) ** 2).mean())

    optimizer = optim.Adam(net.parameters(), 0.01)
    for _ in STEPS:
        errors = F.mse_loss(net(X_t), NUMBERS_t, reduction="none")
        descend(optimizer, (torch.tensor(w) * errors).mean())
    twins.agree()


def test_a_softmax_model_into_cross_entropy(twins):
    model, net = twins.mlp([3, 5, 3], output="softmax")
    optimizer = SGD(model.parameters(), 0.1)
    for _ in STEPS:
        descend(optimizer, cross_entropy(model(X), CLASSES))
    fit(model, X, CLASSES, epochs=20, optimizer=optimizer, loss=cross_entropy)

    optimizer = optim.SGD(net.parameters(), 0.1)
    for _ in range(40):
        descend(optimizer, F.nll_loss(net(X_t).log(), CLASSES_t))
    twins.agree()


def test_l1_and_l2_penalties_through_fit(twins):
    def penalty(model):
        return sum(0.01 * p.abs().sum() + 0.02 * (p**2).sum() for p in model.parameters())

    def loss(z, t):
        return binary_cross_entropy_with_logits(z, t) + penalty(model)

    model, net = twins.mlp([3, 5, 1])
    fit(model, X, np.where(YES[:, 0], "yes", "no"), epochs=20, optimizer="sgd", loss=loss)

    optimizer = optim.SGD(net.parameters(), 0.1)
    for _ in STEPS:
        descend(optimizer, F.binary_cross_entropy_with_logits(net(X_t), YES_t) + penalty(net))
    twins.agree()
    assert ((model.predict(X) == "yes") == (net(X_t)[:, 0] > 0).numpy()).all()


def test_a_penalty_on_gradients(twins):
    model, net = twins.mlp([3, 5, 1])
    optimizer = Adam(model.parameters(), 0.01)
    for _ in STEPS:
        slopes = grad(lambda x: model(x).sum())(X)
        penalty = ((np.linalg.norm(slopes, axis=1) - 1) ** 2).mean()
        descend(optimizer, mse(model(X), NUMBERS) + penalty)

    optimizer, x = optim.Adam(net.parameters(), 0.01), X_t.clone().requires_grad_()
    for _ in STEPS:
        [slopes] = torch.autograd.grad(net(x).sum(), x, create_graph=True)
        penalty = ((slopes.norm(dim=1) - 1) ** 2).mean()
        descend(optimizer, F.mse_loss(net(X_t), NUMBERS_t) + penalty)
    twins.agree()


def test_training_on_adversarial_inputs(twins):
    model, net = twins.mlp([3, 5, 3], "relu")
    optimizer = SGD(model.parameters(), 0.1)
    for _ in STEPS:
        x = Value(X)
        cross_entropy(model(x), CLASSES).backward()
        descend(optimizer, cross_entropy(model(X + 0.1 * np.sign(x.grad)), CLASSES))

    optimizer = optim.SGD(net.parameters(), 0.1)
    for _ in STEPS:
        x = X_t.clone().requires_grad_()
        F.cross_entropy(net(x), CLASSES_t).backward()
        descend(optimizer, F.cross_entropy(net(X_t + 0.1 * x.grad.sign()), CLASSES_t))
    twins.agree()


def test_a_policy_gradient(twins):
    def train(policy, optimizer, states, stack):
        dice = np.random.default_rng(2)
        for _ in range(10):
            log_chances, rewards = [], []
            for state, best in zip(states[:8], CLASSES[:8], strict=True):
                p = policy(state)
                action = dice.choice(3, p=p.tolist())
                log_chances.append(p[action].log())
                rewards.append(float(action == best))
            gains = [(r - 1 / 3) * log_p for r, log_p in zip(rewards, log_chances, strict=True)]
            descend(optimizer, -stack(gains).mean())

    model, net = twins.mlp([3, 5, 3], output="softmax")
    train(model, Adam(model.parameters(), 0.05), X, stack)
    train(net, optim.Adam(net.parameters(), 0.05), X_t, torch.stack)
    twins.agree()


# Weights that are used more than once


def test_an_autoencoder_with_tied_weights(twins):
    class Autoencoder(Module):
        def __init__(self, weight, code_bias, bias):
            self.encoder, self.decoder = [weight, code_bias], [weight, bias]

        def forward(self, x):
            code = (x @ self.encoder[0].T + self.encoder[1]).tanh()
            return code @ self.decoder[0] + self.decoder[1]

    params, (weight, code_bias, bias) = twins.values((2, 3), 2, 3)
    fit(Autoencoder(*params), X, X, epochs=20)

    optimizer = optim.Adam([weight, code_bias, bias], 0.01)
    for _ in STEPS:
        code = F.linear(X_t, weight, code_bias).tanh()
        descend(optimizer, F.mse_loss(F.linear(code, weight.T, bias), X_t))
    twins.agree()


def test_embeddings_of_a_context(twins):
    class NextToken(Module):
        def __init__(self, table, head):
            self.table, self.head = table, head

        def forward(self, tokens):
            return self.head(self.table[tokens].reshape(len(tokens), -1))

    ([table], [table_t]), (head, head_t) = twins.values((5, 2)), twins.mlp([8, 6, 5])
    fit(NextToken(table, head), TOKENS[:, :4], TOKENS[:, 4], epochs=20, loss=cross_entropy)

    net = nn.Sequential(nn.Embedding(5, 2), nn.Flatten(), head_t)
    net[0].weight = table_t
    optimizer = optim.Adam(net.parameters(), 0.01)
    for _ in STEPS:
        descend(optimizer, F.cross_entropy(net(TOKENS_t[:, :4]), TOKENS_t[:, 4]))
    twins.agree()


def test_a_recurrent_network(twins):
    (params, params_t), (head, head_t) = twins.values((4, 5), (4, 4)), twins.mlp([4, 5])
    (u, w), x = params, np.eye(5)[TOKENS[:, :-1]]
    optimizer = SGD(params + head.parameters(), 0.1, momentum=0.9)
    for _ in STEPS:
        states = [np.zeros((6, 4))]
        for t in range(12):
            states.append((x[:, t] @ u.T + states[-1] @ w.T).tanh())
        descend(optimizer, cross_entropy(head(stack(states[1:], axis=1)), TOKENS[:, 1:]))

    rnn = nn.RNN(5, 4, bias=False, batch_first=True, dtype=torch.float64)
    rnn.weight_ih_l0, rnn.weight_hh_l0 = params_t
    optimizer = optim.SGD([*rnn.parameters(), *head_t.parameters()], 0.1, momentum=0.9)
    for _ in STEPS:
        states, _ = rnn(torch.tensor(x))
        descend(optimizer, F.cross_entropy(head_t(states).mT, TOKENS_t[:, 1:]))
    twins.agree()


def test_an_lstm_with_truncated_backpropagation(twins):
    (params, params_t), (head, head_t) = twins.values((12, 5), (12, 3)), twins.mlp([3, 5])
    x, chunks = np.eye(5)[TOKENS], [range(4), range(4, 8), range(8, 12)] * 4
    optimizer, h, c = Adam(params + head.parameters(), 0.01), np.zeros((6, 3)), np.zeros((6, 3))
    for chunk in chunks:
        loss = 0
        for t in chunk:
            z = concatenate([x[:, t], h], axis=1) @ concatenate(params, axis=1).T
            gates = z.sigmoid()
            c = gates[:, 3:6] * c + gates[:, :3] * z[:, 6:9].tanh()
            h = gates[:, 9:] * c.tanh()
            loss += cross_entropy(head(h), TOKENS[:, t + 1])
        descend(optimizer, loss)
        h, c = h.detach(), c.detach()

    cell = nn.LSTMCell(5, 3, bias=False, dtype=torch.float64)
    cell.weight_ih, cell.weight_hh = params_t
    optimizer, state = optim.Adam([*cell.parameters(), *head_t.parameters()], 0.01), None
    for chunk in chunks:
        loss = 0
        for t in chunk:
            state = cell(torch.tensor(x[:, t]), state)
            loss += F.cross_entropy(head_t(state[0]), TOKENS_t[:, t + 1])
        descend(optimizer, loss)
        state = state[0].detach(), state[1].detach()
    twins.agree()


# Callbacks in fit


def test_early_stopping_that_restores_the_best_weights(twins):
    def stop_after_three_worse(history):
        if history.val_loss[-1] == min(history.val_loss):
            best[:] = [p.data.copy() for p in model.parameters()]
        return len(history.val_loss) - np.argmin(history.val_loss) > 3

    (model, net), best, held_out = twins.mlp([3, 8, 1]), [], (X[12:], NUMBERS[12:])
    history = fit(model, X[:12], NUMBERS[:12], validation=held_out, on_epoch=stop_after_three_worse)
    for p, data in zip(model.parameters(), best, strict=True):
        p.data = data

    optimizer, val_loss = optim.Adam(net.parameters(), 0.01), []
    while not val_loss or min(val_loss) in val_loss[-3:]:
        descend(optimizer, F.mse_loss(net(X_t[:12]), NUMBERS_t[:12]))
        val_loss.append(F.mse_loss(net(X_t[12:]), NUMBERS_t[12:]).item())
        if val_loss[-1] == min(val_loss):
            best_t = copy.deepcopy(net.state_dict())
    net.load_state_dict(best_t)
    twins.agree()
    assert history.val_loss == pytest.approx(val_loss, abs=1e-12)


def test_shuffled_batches_with_a_callback_that_unfreezes_and_slows(twins):
    def after_epoch(history):
        optimizer.lr *= 0.8
        if len(history.loss) == 2:
            let_learn(model, True)

    model, net = twins.mlp([3, 5, 3], output="softmax")
    let_learn(model.layers[0], False)
    optimizer, words = Adam(model.parameters(), 0.05), np.array(["a", "b", "c"])[CLASSES]
    fit(model, X, words, epochs=6, batch_size=10, optimizer=optimizer, seed=3, on_epoch=after_epoch)

    optimizer_t, shuffler = optim.Adam(net.parameters(), 0.05), np.random.default_rng(3)
    schedule = optim.lr_scheduler.ExponentialLR(optimizer_t, 0.8)
    for epoch in range(6):
        net[0].requires_grad_(epoch >= 2)
        for rows in torch.tensor(shuffler.permutation(24)).split(10):
            descend(optimizer_t, F.cross_entropy(net[:-1](X_t[rows]), CLASSES_t[rows]))
        schedule.step()
    twins.agree()
