from printed import numbers


def test_real_data(run):
    iris, digits = numbers(r"#% of \d+ held-out", run("real_data", 3))
    assert min(iris, digits) >= 95
