"""Where a Perceptron that was pickled by release 0.2.0 looks for its Schema."""

from ..data.schema import Schema as Schema
