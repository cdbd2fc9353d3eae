"""The switch that decides whether operations build a graph."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

recording = ContextVar("recording", default=True)  # each thread has its own


@contextlib.contextmanager
def set_recording(on: bool) -> Iterator[None]:
    token = recording.set(on)
    try:
        yield
    finally:
        recording.reset(token)


def no_grad(function: Callable[..., Any] | None = None) -> Any:
    """Compute without recording a graph, in this thread: `with no_grad():` or `@no_grad()`."""
    switch = set_recording(False)
    return switch if function is None else switch(function)
