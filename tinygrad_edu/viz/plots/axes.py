"""What the plots share on matplotlib's Axes. They keep the user's labels, scales and style."""

import weakref
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from ...value import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
    from matplotlib.figure import Figure

    class Plot(Axes):
        """Axes, for an editor. It would flag `.figure.savefig`, as a SubFigure has none."""

        figure: Figure

else:  # matplotlib loads slowly, and the diagrams do without it
    Axes = Plot = Any

GRID = 200  # points along each axis
ALL_DOTS, SMALLEST_DOT, LARGEST_DOT = 5000, 3, 90  # areas, in square points
# Matthew Petroff's palette for colour-blind readers, which matplotlib has as "petroff10" since 3.10
SAFE_COLORS = "#3f90da #ffa90e #bd1f01 #94a4a2 #832db6 #a96b59 #e76300 #b9ac70 #717581 #92dadd"
ours: weakref.WeakSet[Any] = weakref.WeakSet()  # what these plots drew, as the user may draw too


def new_axes(ax: Axes | None, width: float = 5.4) -> Plot:
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=(width, 4.4), layout="constrained")
    return cast(Plot, ax)


def ink(ax: Axes) -> Any:
    """The colour for lines: that of the style's text, which shows on its background."""
    return ax.title.get_color()


def color(k: int) -> str:
    """The colour of class or curve number k: that of the user's style, if it has its own."""
    from matplotlib import rcParams, rcParamsDefault

    if rcParams["axes.prop_cycle"] != rcParamsDefault["axes.prop_cycle"]:
        return f"C{k}"
    return SAFE_COLORS.split()[k % 10]  # to a protanope, the default orange and green are one


def dot_size(count: int) -> float:
    return min(max(ALL_DOTS / count, SMALLEST_DOT), LARGEST_DOT)


def span_around(numbers: Array, margin: float, scale: str) -> Array:
    """Evenly spaced points on an axis of that scale, from below the numbers to above them."""
    low, high = float(numbers.min()), float(numbers.max())
    if scale == "log" and low > 0:
        return np.exp(span_around(np.log(numbers), margin, "linear"))
    room = (high - low) * margin or 1
    return np.linspace(low - room, high + room, GRID)


def name_axes(ax: Axes, across: str, up: str) -> None:
    """Label the axes that have no label yet. A column's name stays text, also with a $ in it."""
    for axis, name in (ax.xaxis, across), (ax.yaxis, up):
        if not axis.get_label_text():
            axis.set_label_text(name, parse_math="$" not in name, usetex=False)


def add_legend(ax: Axes, artists: list[Any], **options: Any) -> None:
    """A legend of what the user has labelled on `ax`, and of `artists`, whose labels stay text."""
    ours.update(artists)
    handles = [x for x in ax.get_legend_handles_labels()[0] if x not in ours]
    handles += [x for x in ax.get_children() if x in ours]  # also with a _ in front of the label
    legend = ax.legend(handles, [" "] * len(handles), **options)
    for entry, handle in zip(legend.get_texts(), handles, strict=True):
        entry.set_text(str(handle.get_label()))
        if handle in ours:
            entry.set(parse_math=False, usetex=False)
