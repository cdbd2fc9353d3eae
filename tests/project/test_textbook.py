"""What a student reads in the textbook is what runs."""

import re
import sys
from pathlib import Path

import pytest

import tinygrad_edu as tg

PACKAGE = Path(tg.__file__).parent
GUIDE = (Path(__file__).parents[2] / "docs/source.md").read_text("utf-8")


def calls_made_by(program):
    """The package's functions that a program calls, each indented by its depth."""
    calls, depth = [], 0

    def note(frame, event, _):
        nonlocal depth
        if PACKAGE in Path(frame.f_code.co_filename).parents:
            if event == "call":
                calls.append("  " * depth + frame.f_code.co_qualname)
            depth += {"call": 1, "return": -1}.get(event, 0)

    program()  # which fills the caches
    sys.setprofile(note)
    try:
        program()
    finally:
        sys.setprofile(None)
    return calls


def test_the_guide_lists_every_call_behind_a_product_and_its_gradient():
    listed = re.search(r"```text\n(.*?)```", GUIDE, re.S)[1]
    calls = calls_made_by(lambda: (tg.Value(2.0) * 3).backward())
    assert calls == re.findall(r"^ *\S+", listed, re.M)


def test_every_node_of_a_training_step_goes_through_the_engines_own_methods():
    (X, y), model = tg.datasets.gate("xor"), tg.MLP([2, 4, 1], "relu", "sigmoid", seed=0)
    calls = calls_made_by(lambda: tg.losses.binary_cross_entropy(model(X), y).backward())
    names = [call.strip() for call in calls]
    assert [names.count(f"Node.{name}") for name in ("apply_op", "shares", "backward")] == [5, 5, 1]


def test_a_missing_method_is_named():
    with pytest.raises(NotImplementedError, match=r"Define forward\(self, x\)"):
        tg.Module()(1)
    with pytest.raises(NotImplementedError, match=r"Define change\(self, p, g\)"):
        tg.Optimizer([tg.Value(1)], 0.1).change(None, None)
