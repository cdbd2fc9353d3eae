"""How well a model does, beside the best answer that ignores the inputs."""

import functools

import numpy as np

from .. import ops
from ..data.outputs import activate
from ..training.task import Task
from ..value import FACTS, Array, Value

ALMOST_NEVER = 1e-6  # stands in for a probability of 0, which has no logarithm
WELL_LEARNED = 0.25  # of the baseline, if no more is left
HALF_LEARNED = 0.5  # of the baseline, if so much is gained
HARDLY_LEARNED = 0.1  # of the baseline, if no more is gained
PROBES = 300  # rows whose nearest neighbours are looked up
FEW_ROWS = 8  # as in a truth table, which has no noise


class Score:
    """The `loss` for a task's batch, and the `baseline` loss of always guessing the mean."""

    def __init__(self, task: Task) -> None:
        self.task, y, row = task, task.y[task.batch], task.output.shape[1:]
        targets: Array = y  # as the outputs would be if they were right
        guess = np.zeros(row)  # if only the user's loss knows how the two belong together
        if y[0].size == guess.size:
            guess = y.mean(axis=0).reshape(row)
        elif y[0].size == np.prod(row[:-1]):  # class numbers
            targets = y.reshape(-1, 1) == np.arange(row[-1])
            guess = targets.mean(axis=0)
        self.targets = targets.reshape(len(y), -1).astype(float)
        self.answers = activate(task.schema.logits_of, task.output.numbers)
        self.y = y
        self.error = task.objective(task.output, y)
        self.loss = self.error.item()
        self.baseline = task.objective(self._always(guess), y).item()
        self.step_baseline = self.baseline  # the same, on the scale of a History
        # In a network that has learned well, much that looks odd is no fault. A nan is stuck.
        self.stuck = not self.loss < WELL_LEARNED * self.baseline
        self.gain = np.divide(self.baseline - self.loss, abs(self.baseline))
        self.far_to_go = self.gain < HALF_LEARNED
        self.has_learned = self.gain > HARDLY_LEARNED

    def _always(self, guess: Array) -> Value:
        """The output of a model that gives this number or probability for every row."""
        answers = Value(np.broadcast_to(guess, self.task.output.shape))
        op = self.task.objective.op
        if op is None:
            return answers
        p = answers.clip(ALMOST_NEVER, 1 - ALMOST_NEVER)
        logits = (p / (1 - p) if op is ops.sigmoid else p).log()
        return logits if self.task.schema.logits_of else FACTS[op].function(logits)

    @functools.cached_property
    def misses_a_pattern(self) -> bool:
        """Whether the loss that is left is more than noise."""
        comparable = self.answers.size == self.targets.size
        return self.stuck and comparable and self.neighbours_beat(self.answers)

    def neighbours_beat(self, answers: Array) -> bool:
        """Whether the mean target of the nearest rows is a better guess than these answers."""
        if len(answers) <= FEW_ROWS:
            return True
        x = self.task.X[self.task.batch].reshape(len(self.targets), -1)
        x = np.nan_to_num((x - x.mean(axis=0)) / x.std(axis=0))
        # |a - b|² = |a|² - 2 a·b + |b|², and |a|² is the same for all of a's neighbours.
        distances = (x**2).sum(axis=1) - 2 * x[:PROBES] @ x.T
        np.fill_diagonal(distances, np.inf)  # no row is its own neighbour
        count = round(len(x) ** 0.25)  # 4 of 200 rows, 10 of 10,000: enough to even out noise
        nearest = distances.argpartition(count)[:, :count]
        copied, wanted = self.targets[nearest].mean(axis=1), self.targets[:PROBES]
        answers = answers[:PROBES].reshape(wanted.shape)
        # Some losses want answers beyond the targets (a margin), or beside them (a quantile).
        # So overshooting does not count here, and nor does a miss that all rows share.
        answers = answers.clip(wanted.min(), wanted.max())
        return bool(np.std(copied - wanted) < np.std(answers - wanted))

    def spread(self) -> float:
        """How much the answers differ from row to row, as a part of how much the targets do."""
        return float(self.answers.std(axis=0).max() / self.targets.std(axis=0).max())
