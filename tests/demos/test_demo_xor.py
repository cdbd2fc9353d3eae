import pytest
from printed import numbers


def test_xor(run):
    text = run("xor", 9)
    assert numbers("output #", text) == [0, 1, 1, 0]
    assert numbers("have # weights", text) + numbers("with just #", text) == [185, 22]
    assert "differ by at most 0.000000000000." in text
    assert numbers("loss #", text) == sorted(numbers("loss #", text), reverse=True)
    assert numbers("says #", text) == pytest.approx([0, 1, 1, 0], abs=0.1)
