"""A loss or an activation of the user's, written out from its graph, step by step."""

import numpy as np

from ...support.text import preview
from ...teaching.arithmetic import equals, sign_for
from ...teaching.notation import literal, title
from ...value import Array, Value, ancestry
from ..formulas import UNWRITTEN, defined, shares
from ..page.page import Body, Line
from .run import Column, Run

MAX_STEPS = 60  # that are written out


class Written:
    """The `steps` that lead to `result` from `start`: the column's outputs, or else its sums."""

    def __init__(self, run: Run, column: Column, result: Value) -> None:
        self.run, self.column, outputs, sums = run, column, column.output, column.z
        reached = set(ancestry(result, lambda x: x is not outputs))
        self.start = sums if sums in reached else outputs
        nodes = ancestry(result, lambda x: x is not self.start)
        self.steps = [x for x in nodes if x.inputs][-MAX_STEPS:]
        letter = f"u{run.columns.index(column)}_" if result is outputs else "v"
        self.names = {x: UNWRITTEN if x.inputs else self._given(x) for x in nodes}
        self.names |= {x: f"{letter}{i}" for i, x in enumerate(self.steps, 1)}
        self.names |= {sums: "z", outputs: column.names[0][0], run.loss: "loss"}

    def _given(self, x: Value) -> str:
        """A constant is called by its numbers, and a weight, as in a penalty, by its path."""
        if x.path and x in set(self.run.model.parameters()):
            return x.path
        if x.ndim and np.array_equal(x.result.ravel(), self.run.targets):
            return "target"
        words = literal(x.result, self.run.given_digits or self.run.digits)
        # A derivative rounds a constant, unless it has a label. Older Values are the user's own.
        if sign_for(words) == "≈" and x.born > self.start.born:
            x.label = words
        return words

    def forward(self) -> Body:
        outputs = self.column.output
        row = f"{self.names[outputs]} = {literal(np.reshape(self.column.names, outputs.shape))}"
        return [
            Line(row if self.start is outputs else f"{row}, whose sums are z"),
            *(_line(title(x, self.names), x.result) for x in self.steps),
            *map(Line, defined(self.steps, self.names)),
        ]

    def backward(self, name: str, result: float) -> Body:
        """The gradient at each step, and last that of one neuron, which is `name`."""
        found: dict[Value, list[str]] = {}
        for node in reversed(self.steps):
            g = "1" if node is self.run.loss else f"∂loss/∂{self.names[node]}"
            for x, share in shares(node, self.names, g):
                repeats = " with any repeats summed" if x.size < node.size else ""
                # Each share moves x to the end, so that its line follows all that it needs.
                found[x] = [*found.pop(x, []), share + repeats]
        lines: Body = []
        for x, parts in found.items():
            total = ", plus ".join(parts)
            if x.inputs:
                lines.append(_line(f"∂loss/∂{self.names[x]} = {total}", self.run.gradient(x)))
            else:  # a weight, which also gets a share through its neuron
                lines.append(Line(f"the other share of {self.names[x]} = {total}"))
        own = f"{name} = its element of ∂loss/∂{self.names[self.start]}"
        return [*lines, Line(own, equals(result))]


def _line(formula: str, numbers: Array) -> Line:
    return Line(formula, f"≈ {preview(np.squeeze(numbers), 60)}")
