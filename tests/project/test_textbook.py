"""What a student reads in the textbook is what runs."""

import pytest

import tinygrad_edu as tg


def test_a_missing_method_is_named():
    with pytest.raises(NotImplementedError, match=r"Define forward\(self, x\)"):
        tg.Module()(1)
    with pytest.raises(NotImplementedError, match=r"Define change\(self, p, g\)"):
        tg.Optimizer([tg.Value(1)], 0.1).change(None, None)
