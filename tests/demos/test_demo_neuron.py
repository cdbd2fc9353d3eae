from printed import numbers


def test_neuron(run):
    text = run("neuron", 4)
    assert "z = 1.3094, step(z) = 1, sigmoid(z) = 0.7874" in text
    assert "sigmoid 0.007 0.119 0.269 0.500 0.731 0.881 0.993" in " ".join(text.split())
    best, crawls, arrives, _ = numbers("w = #", text)
    assert abs(arrives - best) < 0.01 and abs(crawls - best) > 1
    assert numbers("#% of the points", text) == [100, 100]
