"""Where the parts of a network's picture go, and which of them fit."""

import itertools

from ...support.checks import check_count
from .run import Run

Point = tuple[float, float]


class Layout:
    """`columns` are the numbers of those drawn, and `shown[c]` is how many of column c's neurons.

    Lengths are in points.
    """

    def __init__(self, run: Run, max_neurons: int, max_layers: int) -> None:
        widths = [column.output.size for column in run.columns]
        check_count("max_neurons", max_neurons)
        check_count("max_layers", max_layers, least=2)
        self.shown = [min(width, max_neurons) for width in widths]
        self.columns = list(range(len(widths)))
        if len(widths) - 1 > max_layers:
            del self.columns[max_layers - 1 : -2]
        # The columns whose connections to the one before are drawn.
        self.joined = [c for before, c in itertools.pairwise(self.columns) if before == c - 1]

        self.notice = ""
        if left_out := sum(widths) - sum(self.shown[c] for c in self.columns):
            limits = f"max_neurons={max_neurons}, max_layers={max_layers}"
            self.notice = f"Left out: {left_out:,} inputs and neurons ({limits})."

        self._spread(run)
        self.top = (max(self.shown[c] for c in self.columns) - 1) / 2 * self.down

    def _spread(self, run: Run) -> None:
        """Choose each column's `x` and the distance `down` between rows, so that all text fits."""
        self.diameter, self.down, tag_width, tag_height = 52, 84, 76, 20
        if run.loss is not None:  # a sum in each circle, a δ under it, and gradients on the tags
            self.diameter, self.down, tag_width, tag_height = 70, 116, 108, 40
        if run.columns[-1].captions:
            self.down += 16  # for a line with the class
        self.x = {0: 0}
        for before, c in itertools.pairwise(self.columns):
            across = 240
            if c in self.joined and run.columns[c].z is None:
                across = 150
            elif c in self.joined and self.has_room(c):
                tags = self._narrow(c) + 1  # that go between two rows
                across, self.down = max(across, tags * tag_width), max(self.down, tags * tag_height)
            elif run.loss is not None:  # or steep lines would run through the δs
                across = max(across, 45 * max(self.shown[before], self.shown[c]))
            self.x[c] = self.x[before] + across

    def place(self, column: int, row: float, below: float = 0) -> Point:
        height = ((self.shown[column] - 1) / 2 - row) * self.down
        return self.x[column], height - below

    def has_room(self, column: int) -> bool:
        """Whether all connections into a column can carry their numbers at once."""
        count = self.shown[column] * self.shown[column - 1]
        return count <= (24 if self._narrow(column) <= 2 else 12)

    def on_connection(self, column: int, row: int, source: int) -> Point:
        """Where a connection's numbers go."""
        along = 0.5  # which suits those of one neuron
        if self.has_room(column):
            # At this part of the way, the numbers of all connections are evenly spaced.
            along = max(self._narrow(column) / (self._narrow(column) + 1), 0.6)
            if self.shown[column - 1] > self.shown[column]:
                along = 1 - along
        (x0, y0), (x1, y1) = self.place(column - 1, source), self.place(column, row)
        return x0 + along * (x1 - x0), y0 + along * (y1 - y0)

    def _narrow(self, column: int) -> int:
        return min(self.shown[column - 1], self.shown[column])
