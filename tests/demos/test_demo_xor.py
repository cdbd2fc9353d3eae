import pytest
from printed import numbers


def test_xor(run):
    text = run("xor", 9)
    assert numbers("output #", text) == [0, 1, 1, 0]
    assert numbers("185 parameters do the work of 22, to #", text)[0] < 1e-12
    assert numbers("loss #", text) == sorted(numbers("loss #", text), reverse=True)
    assert numbers("says #", text) == pytest.approx([0, 1, 1, 0], abs=0.1)
