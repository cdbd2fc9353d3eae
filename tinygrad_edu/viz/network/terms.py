"""What the terms of a network's pictures mean, for a reader who has not met them."""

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
LOSSES = {
    "mse": "the mean squared error, the mean of (output − target)²",
    "binary_cross_entropy": _BINARY,
    "binary_cross_entropy_with_logits": _BINARY,
    "cross_entropy": "the cross-entropy, −ln of the probability of the right class",
    "": "a function of your own",
}
