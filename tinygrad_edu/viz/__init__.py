"""Diagrams, the step-by-step walkthrough, and plots."""

from .graph.picture import draw
from .graph.slides import walkthrough
from .network.picture import draw_network, walkthrough_network
from .plots.animation import animate
from .plots.boundary import plot_boundary
from .plots.hidden import plot_hidden
from .plots.history import plot_history
from .plots.regression import plot_fit

__all__ = [
    "draw", "draw_network", "walkthrough", "walkthrough_network",
    "plot_boundary", "plot_fit", "plot_history", "plot_hidden", "animate",
]  # fmt: skip
