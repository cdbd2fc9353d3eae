"""Where the parts of a network's picture go, and which of them fit. Lengths are in points."""

import itertools

import numpy as np

from ...support.checks import check_count
from .run import Run

Point = tuple[float, float]
# A circle's diameter, the least distance between rows, the room for a connection's numbers, and
# the width of a crowded layer, whose lines must not be so steep that they cross the δs
FORWARD = 54, 86, 80, 24, 240
BACKWARD = 70, 116, 108, 40, 430
WORKSHEET = 106, 172, 120, 48, 480
MAX_TAGS, MAX_TAGS_FROM_TWO = 12, 24  # in a layer; if one of its sides has two neurons at most
LEAST_TAGS_ACROSS = 3  # or a connection's numbers would touch a neuron
STANDARDIZE_ACROSS, STANDARDIZE_DOWN = 160, 112  # with the room for its mean and std


class Layout:
    """`shown` has the numbers of the neurons to draw, for each column that is drawn."""

    def __init__(self, run: Run, max_neurons: int, max_layers: int, blank: bool = False) -> None:
        check_count("max_neurons", max_neurons)
        check_count("max_layers", max_layers, least=2)
        widths = [column.output.size for column in run.columns]
        columns = list(range(len(widths)))
        del columns[max_layers - 1 : -2]
        self.shown = {c: list(range(widths[c])[:max_neurons]) for c in columns}
        self.last = columns[-1]
        if run.loss is not None and np.count_nonzero(run.targets) == 1:
            outputs = self.shown[self.last]
            outputs[-1] = max(outputs[-1], int(run.targets.argmax()))  # the right class

        self.notice = ""
        if left_out := sum(widths) - sum(map(len, self.shown.values())):
            limits = f"max_neurons={max_neurons}, max_layers={max_layers}"
            self.notice = f"Left out: {left_out:,} inputs and neurons ({limits})."

        sizes = FORWARD if run.loss is None else BACKWARD
        self.diameter, self.down, tag_width, tag_height, wide = WORKSHEET if blank else sizes
        self.x = {0: 0}
        for before, c in itertools.pairwise(columns):
            across = wide
            if run.columns[c].z is None:
                across, self.down = STANDARDIZE_ACROSS, max(self.down, STANDARDIZE_DOWN)
            elif self.has_room(c):
                tags = self._narrow(c) + 1  # that go between two rows
                across = max(tags, LEAST_TAGS_ACROSS) * tag_width
                self.down = max(self.down, tags * tag_height)
            elif blank:
                self.notice += (
                    f" No room for the weights of {run.columns[c].heading[0]}: the limit is "
                    f"{MAX_TAGS} connections, or {MAX_TAGS_FROM_TWO} if one side has at most 2 "
                    "neurons."
                )
            self.x[c] = self.x[before] + across

    def sources(self, c: int) -> list[int]:
        """The neurons from which connections into column c are drawn."""
        return self.shown.get(c - 1, [])

    def place(self, c: int, neuron: int) -> Point:
        neurons = self.shown[c]
        return self.x[c], ((len(neurons) - 1) / 2 - neurons.index(neuron)) * self.down

    def has_room(self, c: int) -> bool:
        """Whether all connections into a column can carry their numbers at once."""
        most = MAX_TAGS_FROM_TWO if self._narrow(c) <= 2 else MAX_TAGS
        return len(self.shown[c]) * len(self.sources(c)) <= most

    def on_connection(self, c: int, neuron: int, source: int) -> Point:
        """Where a connection's numbers go."""
        along = 0.5  # which suits those of one neuron
        if self.has_room(c):
            # At this part of the way, the numbers of all connections are evenly spaced.
            along = max(self._narrow(c) / (self._narrow(c) + 1), 0.6)
            if len(self.sources(c)) > len(self.shown[c]):
                along = 1 - along
        (x0, y0), (x1, y1) = self.place(c - 1, source), self.place(c, neuron)
        return x0 + along * (x1 - x0), y0 + along * (y1 - y0)

    def _narrow(self, c: int) -> int:
        return min(len(self.sources(c)), len(self.shown[c]))
