"""One SGD step of the same network in each library. Each step returns its loss."""

import autograd
import autograd.numpy as anp
import jax
import mygrad
import numpy as np
import torch

import tinygrad_edu
from tinygrad_edu.interop.pytorch import to_torch

LR = 0.01
# Each with its sizes, batch, activation and loss. It is float32 unless a dtype follows.
NETWORKS = [
    ("XOR 2-4-1, squared error", ([2, 4, 1], 4, "tanh", "mse")),
    ("XOR 2-4-1, cross-entropy", ([2, 4, 1], 4, "tanh", "binary_cross_entropy")),
    ("2-16-16-1, batch 200", ([2, 16, 16, 1], 200, "tanh", "mse")),
    ("64-64-10, batch 64", ([64, 64, 10], 64, "relu", "cross_entropy")),
    ("784-256-10, batch 128", ([784, 256, 10], 128, "relu", "cross_entropy")),
    ("3 layers of 1,024, batch 256", ([1024] * 4, 256, "relu", "cross_entropy")),
    ("2-16-16-3, batch 100", ([2, 16, 16, 3], 100, "relu", "cross_entropy")),
    ("2-16-16-3, batch 100, float64", ([2, 16, 16, 3], 100, "relu", "cross_entropy", np.float64)),
    ("30-200-27, batch 256", ([30, 200, 27], 256, "relu", "cross_entropy")),
]


class Network:
    def __init__(self, sizes, batch, activation, loss, dtype=np.float32):
        rng = np.random.default_rng(0)
        self.sizes, self.activation, self.loss, self.dtype = sizes, activation, loss, dtype
        self.X = rng.normal(size=(batch, sizes[0])).astype(dtype)
        self.y = rng.integers(0, max(sizes[-1], 2), batch)
        if batch == 4:
            self.X, self.y = dtype([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])
        if sizes[-1] == 1:
            self.y = self.y[:, None].astype(dtype)

    def model(self, tg=tinygrad_edu):
        output = "sigmoid" if self.loss == "binary_cross_entropy" else "identity"
        return tg.MLP(self.sizes, self.activation, output, seed=0, dtype=self.dtype)

    def weights(self):
        return [p.data for p in self.model().parameters()]

    def loss_in(self, xp, weights):
        """The loss, written for a library that looks like NumPy."""
        a = self.X
        for i in range(0, len(weights), 2):
            z = xp.matmul(a, weights[i].T) + weights[i + 1]
            if i + 2 < len(weights):
                a = xp.tanh(z) if self.activation == "tanh" else xp.maximum(z, 0)
        if self.loss == "mse":
            return xp.mean((z - self.y) ** 2)
        if self.loss == "binary_cross_entropy":
            return xp.mean(xp.logaddexp(0, z) - z * self.y)
        z = z - xp.max(z, axis=1, keepdims=True)
        return xp.mean(xp.log(xp.sum(xp.exp(z), axis=1)) - z[np.arange(len(self.y)), self.y])


def usual_loop(model, optimizer, loss_function, X, y):
    def step():
        optimizer.zero_grad()
        loss = loss_function(model(X), y)
        loss.backward()
        optimizer.step()
        return loss

    return step


def ours(net, tg=tinygrad_edu):
    model, loss = net.model(tg), getattr(tg.losses, net.loss)
    return usual_loop(model, tg.SGD(model.parameters(), LR), loss, net.X, net.y)


def written_out(net, tg=tinygrad_edu):
    model, loss = net.model(tg), getattr(tg.losses, net.loss)
    return code_loop(tg.to_code(lambda: loss(model(net.X), net.y)))


def code_loop(code):
    function, inputs = code.function, code.inputs

    def step():
        loss, gradients = function(**inputs)
        for name, gradient in gradients.items():
            inputs[name] -= LR * gradient
        return loss

    return step


def pytorch(net):
    model, loss = (
        to_torch(net.model()),
        getattr(torch.nn.functional, net.loss.replace("mse", "mse_loss")),
    )
    optimizer = torch.optim.SGD(model.parameters(), LR)
    return usual_loop(model, optimizer, loss, torch.tensor(net.X), torch.tensor(net.y))


def hips_autograd(net):
    weights, both = net.weights(), autograd.value_and_grad(lambda w: net.loss_in(anp, w))

    def step():
        loss, grads = both(weights)
        for w, g in zip(weights, grads, strict=True):
            w -= LR * g
        return loss

    return step


def my_grad(net):
    weights = [mygrad.tensor(w) for w in net.weights()]

    def step():
        loss = net.loss_in(mygrad, weights)
        loss.backward()
        for w in weights:
            w.data -= LR * w.grad
        return loss

    return step


def jax_jit(net):
    weights = [jax.numpy.array(w) for w in net.weights()]

    @jax.jit
    def update(weights):
        loss, grads = jax.value_and_grad(lambda w: net.loss_in(jax.numpy, w))(weights)
        return loss, [w - LR * g for w, g in zip(weights, grads, strict=True)]

    def step():
        loss, weights[:] = update(weights)
        return loss.block_until_ready()

    return step


def by_hand(net):
    weights, y, n, tanh = net.weights(), net.y, len(net.y), net.activation == "tanh"
    layers = list(zip(weights[::2], weights[1::2], strict=True))

    def step():
        inputs = [net.X]
        for w, b in layers[:-1]:
            z = inputs[-1].dot(w.T) + b
            inputs.append(np.tanh(z) if tanh else np.maximum(z, 0))
        z = inputs[-1].dot(layers[-1][0].T) + layers[-1][1]
        if net.loss == "mse":
            g = z - y
            loss, g = np.vdot(g, g) / n, g * (2 / n)
        elif net.loss == "binary_cross_entropy":
            loss, g = (np.logaddexp(0, z) - z * y).sum() / n, (1 / (1 + np.exp(-z)) - y) / n
        else:
            g, right = np.exp(z - z.max(axis=1, keepdims=True)), (np.arange(n), y)
            g /= g.sum(axis=1, keepdims=True)
            loss = -np.log(g[right]).sum() / n
            g[right] -= 1
            g /= n
        for (w, b), a in zip(layers[::-1], inputs[::-1], strict=True):
            w_grad, b_grad = g.T.dot(a), g.sum(axis=0)
            if a is not net.X:
                g = g.dot(w) * (1 - a * a if tanh else a > 0)
            w -= LR * w_grad
            b -= LR * b_grad
        return loss

    return step
