from printed import numbers


def test_training(run):
    text = run("training", 8)
    rate, batch, width, depth, activation = zip(*[iter(numbers("loss #", text))] * 3, strict=True)
    assert rate[1] < rate[0] < rate[2] and batch == tuple(sorted(batch))
    assert all(row == tuple(sorted(row, reverse=True)) for row in (width, depth, activation))
    assert numbers("squared error of #", text)[0] < 0.01
