import re


def test_perceptron(run):
    text = run("perceptron", 1)
    assert re.findall(r"predicts \[(.*)\]", text) == [
        "0 0 0 1",
        "0 1 1 1",
        "1 1 1 0",
        "1 1 0 0",
        "0 1 1 1",
    ]
    assert text.count("on the boundary") == 1 and text.count("did not converge") == 1
