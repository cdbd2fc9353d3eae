"""What the terms of the pictures mean, for a reader who has not met them."""

import numpy as np

from .. import losses, ops
from ..value import more_ops

TARGET = "A target is what an output should be. A dashed line is a negative weight."
STANDARDIZE = (
    "Standardize gives a column of the data the mean 0 and the standard deviation (std) 1, "
    "so that its units do not matter."
)
ACTIVATION = (
    "A neuron weights its inputs and adds its bias b. Its activation, here {}, "
    "is the function that turns this sum z into its output."
)
DELTA = "δ (delta) is ∂loss/∂z: how fast the loss changes with this neuron's sum z."
GRADIENT = "A weight's gradient is ∂loss/∂weight: how fast the loss changes with that weight."
RATE = "The rate is how far a step goes against each gradient."
LOSS = "The loss says how wrong the outputs are. It is {}."
_BINARY = "the binary cross-entropy, the mean of −ln of the probability of the right answer"
# Here and below, None stands for a loss of the user's.
LOSSES = {
    losses.squared_error: "the mean squared error, the mean of (output − target)²",
    losses.binary_surprise: _BINARY,
    losses.binary_surprise_of_logits: _BINARY,
    losses.surprise: "the cross-entropy, −ln of the probability of the right class",
    None: "a function of your own",
}
# Why the δ of an output is so simple, by the op of the loss
CANCELLING = {
    losses.binary_surprise_of_logits: (
        "At an output y, the slope of the loss is (y − target) / (y × (1 − y)), and that of "
        "sigmoid is y × (1 − y). In their product, y × (1 − y) cancels:"
    ),
    losses.surprise: (
        "At the right class's output p, the slope of the loss is −1 / p. The slope of p in the "
        "sum of an output y is p × (target − y). In their product, p cancels:"
    ),
    None: "Your loss uses the sums z themselves, so it is followed back to them:",
}

# The activation of a Perceptron with fires_at_zero=True
STEP_FROM_ZERO = ops.Op("step", lambda z: np.heaviside(z, 1), *more_ops.step.rules)
# What follows these words in a definition is for the backward pass, so an exam leaves it out.
# A slope is there only where its rule gives no formula that says it all.
FOR_SLOPES = ", with "
DEFINITIONS = {
    more_ops.identity: "identity(z) = z, with slope 1",
    ops.sigmoid: "sigmoid(z) = 1 / (1 + exp(−z))",
    ops.tanh: "tanh(z) = (exp(z) − exp(−z)) / (exp(z) + exp(−z))",
    ops.relu: "relu(z) = z if z > 0 else 0",
    more_ops.leaky_relu: "leaky_relu(z) = z if z > 0 else s × z, where s = 0.01 unless it is given",
    more_ops.gelu: (
        "gelu(z) = z × (1 + t) / 2, where t = tanh(√(2 / π) × (z + 0.044715 × z³)), with "
        "gelu'(z) = (1 + t + z × (1 − t²) × √(2 / π) × (1 + 0.134145 × z²)) / 2"
    ),
    more_ops.softplus: "softplus(z) = ln(1 + exp(z)), with sigmoid(z) = 1 / (1 + exp(−z))",
    ops.softmax: "softmax(z) = exp(z) / Σ exp(z)",
    more_ops.step: "step(z) = 1 if z > 0 else 0, with slope 0",
    STEP_FROM_ZERO: "step(z) = 1 if z ≥ 0 else 0, with slope 0",
    more_ops.sign: "sign(z) = 1 if z > 0 else −1 if z < 0 else 0, with slope 0",
    ops.log: "log(z) = ln(z)",
    ops.log_softmax: "log_softmax(z) = z − ln(Σ exp(z))",
    more_ops.logsumexp: "logsumexp(z) = ln(Σ exp(z)), with softmax(z) = exp(z) / Σ exp(z)",
    more_ops.variance: "var(z, ddof) = Σ (z − mean(z))² / (n − ddof), for n numbers",
    more_ops.where: "where(mask, a, b) = a where the mask is True, and b elsewhere",
    losses.squared_error: "mse(p, t) = the mean of (p − t)²",
    losses.binary_surprise: (
        "binary_cross_entropy(p, t) = the mean of −t × ln(p) − (1 − t) × ln(1 − p)"
    ),
    losses.binary_surprise_of_logits: (
        "binary_cross_entropy_with_logits(z, t) = the mean of ln(1 + exp(z)) − z × t, with "
        "sigmoid(z) = 1 / (1 + exp(−z))"
    ),
    losses.surprise: (
        "cross_entropy(z, classes) = the mean of −ln(softmax(z)) at each row's class, counted "
        "from 0; softmax(z) = exp(z) / Σ exp(z), with one_hot = 1 at that class, else 0"
    ),
}


def definitions(*used: ops.Op) -> list[str]:
    """The formulas of the built-in activations and losses among these ops."""
    return [words for op, words in DEFINITIONS.items() if op in used]
