from printed import numbers


def test_backprop(run):
    text = run("backprop", 6)
    assert "answers.pdf" in text and "worksheet.pdf" in text
    assert numbers("by .*: +#", text) == [-0.16527] * 3
    assert numbers("loss before: #", text) == [0.298371109]
    rows = " ".join(text.split())
    assert "h1 0.008771355 0.000438568 0.000877135 0.149780716 0.199561432" in rows
    assert "y2 -0.038098237 -0.022602540 -0.022740242 0.511301270 0.561370121" in rows
