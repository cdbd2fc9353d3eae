from printed import numbers


def test_backprop(run):
    assert numbers("by .*: +#", run("backprop", 2)) == [-0.16527] * 3
