from printed import numbers


def test_urgent_orders(run):
    text = run("urgent_orders", 1)
    assert numbers("line at #", text) == [17.3, 31.8, 46.3]
    raw_perceptron, perceptron, linear, flat, raw, xor = numbers("#% of 10,000", text)
    assert min(perceptron, linear, xor) >= 95 and max(flat, raw) < 70 and raw_perceptron < 95
