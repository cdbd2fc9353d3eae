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
    assert "on paper, you end with the bias 0.3, not 0.2" in text
    assert text.count("not converged") == 1
