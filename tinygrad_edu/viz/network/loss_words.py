"""The built-in losses of one sample, written out. Of any other, only the results show."""

from ...data.outputs import PROBABILITIES, activate
from ...losses import binary_surprise, binary_surprise_of_logits, squared_error, surprise
from ...support.text import preview
from ...teaching.arithmetic import MAX_TERMS, equals, slots, worked
from ..page.page import Body, Line
from ..terms import LOSS, LOSSES, definitions
from .run import Run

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
    """`kind` is the op of the built-in loss that got the outputs or their sums, or else None."""

    def __init__(self, run: Run) -> None:
        self.run, last, node = run, run.columns[-1], run.loss
        is_direct = any(x is last.output or x is last.z for x in node.inputs[:1])
        self.kind = node.op if is_direct and node.op in SLOPES else None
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
                terms[j] = (
                    SQUARE if self.kind is squared_error else SURPRISE.get(target, ANY_SURPRISE)
                )
        if self.kind and len(terms) <= MAX_TERMS:
            return [*self.remarks, self._mean("loss", terms, result)]
        words = f"loss = {self.kind.name if self.kind else 'your function'} of the outputs and the targets"
        return [*self.remarks, Line(words, equals(result))]

    def slope(self, name: str, j: int, result: float) -> Line:
        """The line for the gradient that the loss passes to output j, or straight to its sum."""
        if self.kind:
            return self._mean(name, {j: SLOPES[self.kind]}, result)
        return Line(f"{name}, through your loss,", equals(result))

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
