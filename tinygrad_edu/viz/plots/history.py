"""The loss, epoch by epoch."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...training import History
from .axes import add_legend, class_color, is_ours, name_axes, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LOG_SCALE_FROM = 30  # the ratio of the highest loss to the lowest


def plot_history(history: History, *, label: str = "", ax: Axes | None = None) -> Axes:
    """The loss per epoch, with the validation loss dashed. `label` tells runs on one `ax` apart."""
    from matplotlib.ticker import AutoLocator

    if not (isinstance(history, History) and history.loss):
        raise TypeError(
            f"Expected a History with losses, got {type(history).__name__}. "
            "Pass what fit returned, or History(loss=[...]) from a loop of your own."
        )
    ax = new_axes(ax)
    color = class_color(sum(is_ours(x) and x.get_linestyle() == "-" for x in ax.lines))
    curves = [
        (history.loss, "-", label or "training"),
        (history.val_loss, "--", f"{label} validation".strip()),
    ]
    lines = []
    for curve, style, name in curves:
        if len(curve):
            epochs, marker = range(1, len(curve) + 1), "o" if len(curve) < 20 else ""
            lines += ax.plot(epochs, curve, style + marker, color=color, label=name)
    name_axes(ax, "epoch", "loss")
    add_legend(ax, lines)
    if ax.get_yscale() == "linear" and ax.get_autoscaley_on() and all(map(is_ours, ax.lines)):
        losses = np.concatenate([line.get_ydata() for line in ax.lines])
        if 0 < LOG_SCALE_FROM * losses.min() < losses.max():
            ax.set_yscale("log")
    if isinstance(ax.xaxis.get_major_locator(), AutoLocator):  # else the user has set the ticks
        ax.locator_params(axis="x", integer=True)
    return ax
