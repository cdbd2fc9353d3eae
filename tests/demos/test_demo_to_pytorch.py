from printed import numbers


def test_to_pytorch(run):
    assert numbers("weights is #", run("to_pytorch", 0))[0] < 1e-12
