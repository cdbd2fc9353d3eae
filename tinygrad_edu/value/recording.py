"""The switch that decides whether operations build a graph."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from contextvars import ContextVar, copy_context
from typing import Any, TypeAlias, TypeVar, cast, overload

F = TypeVar("F", bound=Callable[..., Any])
Switch: TypeAlias = "contextlib._GeneratorContextManager[None]"  # for `with`, or as a decorator

# Each thread has its own.
recording: ContextVar[Any] = ContextVar("recording", default=True)  # or False, or an inspector
updating = ContextVar("updating", default=False)  # whether `p -= ...` changes a leaf in place
differentiating = ContextVar("differentiating", default=False)  # inside the f of grad(f)
writing = ContextVar[Any]("writing", default=None)  # inside the f of to_code(f), its Writer


class StandIn:
    """What to_code hands out in place of an array, to follow what is done with it."""

    variable: str  # what the code calls it
    numbers: Any  # those of this one run


def refuse_while_writing(step: str) -> None:
    """For a step that a StandIn cannot follow, so that code would keep this run's numbers."""
    if writer := writing.get():
        writer.refuse(step)


@contextlib.contextmanager
def switched(settings: dict[ContextVar[Any], Any]) -> Iterator[None]:
    before = {switch: switch.get() for switch in settings}
    try:
        try:
            _set(settings)
            yield
        finally:
            _set(before)
    except KeyboardInterrupt:  # which may have come while they were being put back
        _set(before)
        raise


def _set(settings: dict[ContextVar[Any], Any]) -> None:
    for switch, setting in settings.items():
        switch.set(setting)


def with_own_switches(function: F) -> F:
    """It runs on a copy of the switches. A `with` can miss its exit if Ctrl-C comes just then."""

    @functools.wraps(function)
    def run(*args: Any, **keywords: Any) -> Any:
        return copy_context().run(function, *args, **keywords)

    return cast(F, run)


def set_recording(on: bool, *, updates: bool = False) -> Switch:
    return switched({recording: on, updating: updates})


def inspecting(inspector: Callable[..., None]) -> Switch:
    """Record, and call inspector(op, its operands and options) before each op of the graph."""
    return switched({recording: inspector})


@overload
def no_grad() -> Switch: ...
@overload
def no_grad(function: F) -> F: ...
def no_grad(function: F | None = None) -> Switch | F:
    """Compute without recording a graph, in this thread: `with no_grad():` or `@no_grad()`.

    Inside, `p -= ...` changes a leaf in place, as in PyTorch.
    """
    switch = set_recording(False, updates=True)
    return switch if function is None else switch(function)


def numbers_of(x: Any) -> Any:
    """The way by which a Value's numbers reach the user. Under to_code, a StandIn goes instead."""
    if not hasattr(x, "apply_op"):
        return x
    writer = writing.get()
    return writer.twin(x).result if writer else x.numbers
