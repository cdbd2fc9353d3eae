import runpy
from pathlib import Path

import numpy as np
import pytest
from printed import numbers

DEMO = Path(__file__).parents[2] / "demos/optimizers.py"


def test_momentum_and_adam_leave_sgd_behind(run):
    text = run("optimizers", 2)
    sgd, momentum, adam = numbers("w1 = +#", text)
    assert sgd == round(-10 * 0.98**60, 2) and 0 < momentum < 1 and abs(adam) < 1
    sgd, momentum, adam = numbers("gets #%", text)
    assert sgd < 90 and min(momentum, adam) > 98
    assert all(0.003 < rate < 10 for rate in numbers("at rate # ", text))  # none at an end


def test_the_paths_are_as_it_describes_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    descend = runpy.run_path(str(DEMO))["descend"]
    across = descend("SGD", 1)[:, 1]
    assert (across[1:] * across[:-1] < 0).all()
    assert abs(descend("SGD", 1.2)[-1, 1]) > 100
    start, first = descend("Adam", 1)[:2]
    assert np.abs(first - start) == pytest.approx([1, 1])
