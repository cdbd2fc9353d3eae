"""The loss, epoch by epoch."""

from typing import Any

import numpy as np

from ...training import History
from .axes import Axes, Plot, add_legend, color, name_axes, new_axes, ours

LOG_SCALE_FROM = 30  # the ratio of the highest loss to the lowest
DOTS_BELOW = 20  # epochs, which then get a dot each


def plot_history(history: History, label: str = "", *, ax: Axes | None = None) -> Plot:
    """The loss per epoch, with the validation loss dashed. `label` tells runs on one `ax` apart."""
    from matplotlib.ticker import AutoLocator

    if not (isinstance(history, History) and history.loss):
        raise TypeError(
            f"Expected a History with losses, got {type(history).__name__}. "
            "Pass what fit returned, or History(loss=[...]) from a loop of your own."
        )
    ax = new_axes(ax)
    run = sum(x in ours and x.get_linestyle() == "-" for x in ax.lines)  # how many came before
    marker = "o" if len(history.loss) < DOTS_BELOW else ""

    def plot(curve: list[float], style: str, name: str) -> list[Any]:
        return ax.plot(
            range(1, len(curve) + 1), curve, style + marker, color=color(run), label=name
        )

    lines = plot(history.loss, "-", label or "training")
    if len(history.val_loss):
        lines += plot(history.val_loss, "--", f"{label} validation".strip())
    name_axes(ax, "epoch", "loss")
    add_legend(ax, lines)
    if ax.get_yscale() == "linear" and ax.get_autoscaley_on() and ours.issuperset(ax.lines):
        losses = np.concatenate([line.get_ydata() for line in ax.lines])
        if 0 < LOG_SCALE_FROM * losses.min() < losses.max():
            ax.set_yscale("log")
    if isinstance(ax.xaxis.get_major_locator(), AutoLocator):  # else the user has set the ticks
        ax.locator_params(axis="x", integer=True)
    return ax
