"""Ctrl-C may come between any two lines. No switch may stay as it was at that moment."""

import contextlib
import contextvars
import inspect
import itertools
import sys

import pytest

from tinygrad_edu import MLP, Dropout, Sequential, Value, diagnose, fit, grad, no_grad, to_code
from tinygrad_edu.data.outputs import in_evaluation
from tinygrad_edu.nn import evaluating
from tinygrad_edu.value import recording
from tinygrad_edu.viz import draw_network

SWITCHES = [x for x in vars(recording).values() if isinstance(x, contextvars.ContextVar)]
X, Y = [[0, 1], [1, 0]], [0, 1]


def model():
    return Sequential(Dropout(0.5, seed=0), MLP([2, 1], seed=0))


def interrupted(program, files, moment):
    """The switches after Ctrl-C at that line of these files, or None if the program ends first."""
    lines = itertools.count()

    def trace(frame, event, _):
        if frame.f_code.co_filename not in files:
            return None
        if event == "line" and next(lines) == moment:
            raise KeyboardInterrupt
        return trace

    sys.settrace(trace)
    try:
        program()
    except KeyboardInterrupt:  # whose traceback is still alive here, as it stays in a notebook
        return [switch.get() for switch in (in_evaluation, *SWITCHES)]
    finally:
        sys.settrace(None)
    return None


def check_every_moment(program, *modules):
    files, usual = list(map(inspect.getfile, modules)), [False, True, False, False, None]
    for moment in itertools.count():
        switches = contextvars.Context().run(interrupted, program, files, moment)
        if switches is None:
            break
        assert switches == usual, moment
    assert moment > 10


@pytest.mark.parametrize("block", [no_grad, evaluating])
def test_a_block_puts_its_switches_back(block):
    def program():
        with block():
            model()(X)

    check_every_moment(program, recording)


@pytest.mark.parametrize(
    "program",
    [
        lambda: model().predict(X),
        lambda: fit(model(), X, Y, epochs=1, validation=(X, Y), loss=lambda p, t: abs(p - t).sum()),
        lambda: diagnose(model(), X, Y),
        lambda: draw_network(model(), X[0], 1),
        lambda: grad(lambda x: x * x)(2.0),
        lambda: to_code(lambda x: x * x, Value(2.0)),
    ],
)
def test_a_tool_does_so_even_if_its_block_is_never_left(program):
    check_every_moment(program, recording, contextlib)
