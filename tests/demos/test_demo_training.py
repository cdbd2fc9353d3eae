import matplotlib.pyplot as plt
import numpy as np
from printed import numbers


def test_training(run):
    text = run("training", 8)
    rate, batch, width, depth, activation = np.reshape(numbers("loss #", text), (5, 3)).tolist()
    assert rate[1] < rate[0] < rate[2] and batch == sorted(batch)
    assert all(row == sorted(row, reverse=True) for row in (width, depth, activation))
    assert numbers("squared error of #", text)[0] < 0.01

    one, two, three = numbers("width . .* accuracy #%", text)
    assert one < two < 90 and three > 95
    assert numbers("rate 20 .* accuracy #%", text) == [50]  # its picture has one colour
    titles = [ax.get_title() for n in plt.get_fignums() for ax in plt.figure(n).axes]
    assert numbers(": #%", " ".join(titles)) == numbers("accuracy #%", text)
