"""The switch that decides whether operations build a graph."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

# Each thread has its own.
recording: ContextVar[Any] = ContextVar("recording", default=True)  # or False, or an inspector
updating = ContextVar("updating", default=False)  # whether `p -= ...` changes a leaf in place
differentiating = ContextVar("differentiating", default=False)  # inside the f of grad(f)
writing = ContextVar[Any]("writing", default=None)  # inside the f of to_code(f), its Writer


class StandIn:
    """What to_code hands out in place of an array, to follow what is done with it."""

    variable: str  # what the code calls it


def refuse_while_writing(step: str) -> None:
    """For a step that a StandIn cannot follow, so that code would keep this run's numbers."""
    if writer := writing.get():
        writer.refuse(step)


@contextlib.contextmanager
def switched(switch: ContextVar[Any], on: Any) -> Iterator[None]:
    token = switch.set(on)
    try:
        yield
    finally:
        switch.reset(token)


@contextlib.contextmanager
def set_recording(on: bool, *, updates: bool = False) -> Iterator[None]:
    with switched(recording, on), switched(updating, updates):
        yield


def inspecting(inspector: Callable[..., None]) -> contextlib.AbstractContextManager[None]:
    """Record, and call inspector(op, args) before each op of the graph is computed."""
    return switched(recording, inspector)


def no_grad(function: Callable[..., Any] | None = None) -> Any:
    """Compute without recording a graph, in this thread: `with no_grad():` or `@no_grad()`.

    Inside, `p -= ...` changes a leaf in place, as in PyTorch.
    """
    switch = set_recording(False, updates=True)
    return switch if function is None else switch(function)
