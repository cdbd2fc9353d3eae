"""What the terms of a network's pictures mean, for a reader who has not met them."""

from . import loss_words
from .run import Run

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
LOSSES = {
    "mse": "the mean squared error, the mean of (output − target)²",
    "cross_entropy": "the cross-entropy, −ln of the probability of the right class",
    "": "a function of your own",
}
BINARY = "the binary cross-entropy, the mean of −ln of the probability of the right answer"


def loss(run: Run) -> str:
    kind = LOSSES.get(loss_words._kind(run), BINARY)
    return f"The loss says how wrong the outputs are. It is {kind}."
