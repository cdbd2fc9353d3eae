"""The six files that a student reads stay short and plain, and a step stays among few files."""

import sys
from pathlib import Path

import pytest

import tinygrad_edu as tg

PACKAGE = Path(tg.__file__).parent
SIX = ["ops.py", "engine.py", "nn/module.py", "nn/layers.py", "losses.py", "optim.py"]


def test_they_are_short_and_word_no_error_but_what_to_define():
    lines = [line for name in SIX for line in (PACKAGE / name).read_text("utf-8").splitlines()]
    assert len(lines) <= 680
    assert [line.split("(")[0].split() for line in lines if "raise " in line] == [
        ["raise", "NotImplementedError"]
    ] * 2


@pytest.mark.parametrize("output", ["identity", "sigmoid"])
def test_one_xor_step_crosses_few_files_in_few_calls(output):
    (X, y), model = tg.datasets.gate("xor"), tg.MLP([2, 4, 1], output=output)
    optimizer, files = tg.SGD(model.parameters(), 0.1), []

    def note(frame, event, _):
        if event == "call" and PACKAGE in Path(frame.f_code.co_filename).parents:
            files.append(frame.f_code.co_filename)

    for profile in None, note:  # the first step has no gradients to clear
        sys.setprofile(profile)
        try:
            optimizer.zero_grad()
            tg.losses.mse(model(X), y).backward()
            optimizer.step()
        finally:
            sys.setprofile(None)
    assert len(set(files)) <= 12
    assert output == "sigmoid" or len(files) <= 115


def test_a_missing_method_is_named():
    with pytest.raises(NotImplementedError, match=r"Define forward\(self, x\)"):
        tg.Module()(1)
    with pytest.raises(NotImplementedError, match=r"Define change\(self, p, g\)"):
        tg.Optimizer([tg.Value(1)], 0.1).change(None, None)
