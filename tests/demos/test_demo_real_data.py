from printed import numbers


def test_real_data(run):
    text = run("real_data", 4)
    iris, digits = numbers(r"#% of \d+ held-out", text)
    assert min(iris, digits) >= 95
    assert "belongs to a versicolor" in text and numbers("versicolor +#%", text)[0] > 50
