"""The built-in losses of one sample, written out. Any other is written from its graph."""

import numpy as np

from ...data.outputs import PROBABILITIES, activate
from ...losses import binary_surprise, binary_surprise_of_logits, squared_error, surprise
from ...support.text import preview
from ...teaching.arithmetic import MAX_TERMS, slots, worked
from ..page.page import Body, Line
from ..terms import LOSS, LOSSES, definitions
from .run import Run
from .written import Written

# A loss is made of one term for each output. In a term, {0} is the output and {1} its target.
SQUARE = "({0} − {1})²"
SURPRISE = {1: "−ln({0})", 0: "−ln(1 − {0})"}  # by the target
ANY_SURPRISE = "−{1} × ln({0}) − (1 − {1}) × ln(1 − {0})"
SLOPES = {
    squared_error: "2 × ({0} − {1})",
    binary_surprise: "({0} − {1}) / ({0} × (1 − {0}))",
    binary_surprise_of_logits: "{0} − {1}",
    surprise: "{0} − {1}",
}
APPLIES = {binary_surprise_of_logits: "sigmoid", surprise: "softmax"}


class LossWords:
    """`kind` is the op of the built-in loss that compares the outputs with the targets, if any."""

    def __init__(self, run: Run) -> None:
        self.run, last, node = run, run.columns[-1], run.loss
        self.written, self.kind = Written(run, last, node), None
        if node.op in SLOPES and node.inputs[0] is self.written.start:
            targets = run.targets.argmax() if node.op is surprise else run.targets
            if (np.ravel(node.args[1]) == targets).all():  # and not smoothed ones, say
                self.kind = node.op
        self.meaning = LOSS.format(LOSSES[self.kind])
        self.count = 1 if self.kind is surprise else len(last.names)  # that it averages
        # What it compares with the targets: the outputs, or probabilities that it makes of them
        self.names, self.compared, self.remarks = last.names, last.outputs, []
        if self.kind in APPLIES and node.inputs[0] is last.output:
            self.names = [f"p{j + 1}" for j in range(len(last.names))]
            self.compared = activate(APPLIES[self.kind], last.outputs)
            words = f"This loss first makes probabilities: p = {APPLIES[self.kind]}(y)"
            self.remarks.append(Line(words, f"≈ {preview(self.compared, 60)}"))
            self.remarks += map(Line, definitions(PROBABILITIES[APPLIES[self.kind]]))

    def value(self) -> Body:
        """The lines that lead from the outputs to the loss."""
        terms, result = {}, self.run.loss.item()
        for j, target in enumerate(self.run.targets):
            if target or self.kind is not surprise:  # which looks at the right class alone
                terms[j] = SURPRISE.get(target, ANY_SURPRISE)
            if self.kind is squared_error:
                terms[j] = SQUARE
        if self.kind and len(terms) <= MAX_TERMS:
            return [*self.remarks, self._mean("loss", terms, result)]
        return self.written.forward()

    def slope(self, name: str, j: int, result: float) -> Body:
        """The lines for the gradient that the loss passes to output j, or straight to its sum."""
        if self.kind:
            return [self._mean(name, {j: SLOPES[self.kind]}, result)]
        return self.written.backward(name, result)

    def _mean(self, name: str, terms: dict[int, str], result: float) -> Line:
        def written(words: list[str]) -> str:
            """With two words for each term: the output's, and the target's."""
            filled = map(str.format, terms.values(), words[::2], words[1::2])
            total = " + ".join(filled).replace("+ −", "− ")
            return total if self.count == 1 else f"({total}) / {self.count}"

        formula = written([x for j in terms for x in (self.names[j], "target")])
        numbers = [x for j in terms for x in (self.compared[j], self.run.targets[j])]
        return Line(
            f"{name} = {formula}", worked(written(slots(len(numbers))), None, numbers, result)
        )
