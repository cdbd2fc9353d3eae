"""Diagrams, the step-by-step walkthrough, and plots."""

from .animation import animate
from .graph import draw
from .hidden import plot_hidden
from .network import draw_network
from .network_walkthrough import walkthrough_network
from .plots import plot_boundary, plot_history
from .regression import plot_fit
from .walkthrough import walkthrough

__all__ = [
    "draw", "draw_network", "walkthrough", "walkthrough_network",
    "plot_boundary", "plot_fit", "plot_history", "plot_hidden", "animate",
]  # fmt: skip
