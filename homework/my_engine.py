"""Your own autograd engine. README.md leads you through it, and running this file checks it."""

import numpy as np

from tinygrad_edu import check_engine


class MyValue:
    """A number that remembers how it was computed."""

    def __init__(self, data, inputs=(), rules=()):
        self.data = np.array(data, float)  # one number for now, and a whole array from stage 10
        self.grad = 0.0  # backward() puts dL/d(data) here
        self.inputs = inputs  # the nodes that it was computed from; a leaf has none
        self.rules = rules  # for each input, a function from g to that input's share

    def __repr__(self):
        return f"MyValue({self.data}, grad={self.grad})"

    def __add__(self, other):
        raise NotImplementedError("write self + other (stages 1, 2 and 6)")

    def __mul__(self, other):
        raise NotImplementedError("write self * other (stages 1, 2 and 6)")

    def backward(self):
        raise NotImplementedError("write the backward pass (from stage 2 on)")

    def __radd__(self, other):
        raise NotImplementedError("write other + self (stage 6), or you forgot a .data")

    def __rmul__(self, other):
        raise NotImplementedError("write other * self (stage 6), or you forgot a .data")

    def tanh(self):
        raise NotImplementedError("write tanh (stage 7)")

    def __pow__(self, n):
        raise NotImplementedError("write self ** n (stage 7)")

    def sum(self):
        raise NotImplementedError("write the sum of all elements (stage 10)")

    def __matmul__(self, other):
        raise NotImplementedError("write self @ other (stage 12)")


if __name__ == "__main__":
    print(check_engine(MyValue))
