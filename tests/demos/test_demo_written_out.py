from printed import numbers


def test_written_out(run):
    text = run("written_out", 1)
    assert "d_z1 = d_a1 * (1 - a1 ** 2)" in text
    engine, code = numbers("loss # in", text)
    assert max(engine, code) < 1e-6
    assert "differ by at most 0.000000000000." in text
    assert "Expected x of shape (4, 2), got (3, 2)" in text
    assert "got an `if`" in text
    assert numbers("add up to #", text) == [12]
