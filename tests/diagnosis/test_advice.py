"""Following the advice, on settings of the notebook's playground."""

import itertools
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

advice = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/advice.py")))
START = advice.Setting("moons", layers=1, neurons=8, activation="tanh", rate=0.03, epochs=200)


def report(**changes):
    return advice.outcome(START._replace(**changes))[1]


def faults(**changes):
    return [finding.fault for finding in report(**changes).findings]


def test_the_first_remedy_works_nine_times_in_ten():
    sample = list(itertools.islice(advice.failing_settings(), 60))
    assert [setting for setting in sample if not advice.can_be_followed(setting)] == []
    failures = [setting for setting in sample if not advice.advice_works(setting)]
    assert len(failures) <= 6, failures


@pytest.mark.parametrize("rate", [0.03, 0.1, 1])
@pytest.mark.parametrize("neurons", [1, 2, 3])
def test_spirals_need_more_neurons_and_no_other_rate(neurons, rate):
    (finding,) = report(data="spirals", neurons=neurons, rate=rate).findings
    assert finding.fault.startswith("too few neurons") and "rate" not in " ".join(finding)


def test_a_narrow_network_that_creeps_is_told_both():
    assert faults(neurons=2, rate=0.0001) == ["too few neurons, or rate too low"]
    assert faults(neurons=8, rate=0.0001) == ["rate too low"]


def test_a_short_run_at_a_good_rate_is_not_told_to_raise_it():
    assert faults(data="spirals", neurons=16, rate=0.1, epochs=10) == ["far to go"]


@pytest.mark.parametrize("epochs", [100, 200])
@pytest.mark.parametrize("rate", [0.0003, 0.001, 0.003])
def test_spirals_at_a_low_rate_have_far_to_go(rate, epochs):
    (finding,) = report(data="spirals", rate=rate, epochs=epochs).findings
    assert "far to go" in finding.evidence and "ten times the rate" in finding.remedy


@pytest.mark.parametrize("epochs", advice.SLIDERS["epochs"])
@pytest.mark.parametrize("neurons", [3, 16])
def test_the_sliders_can_follow_a_remedy_from_any_number_of_epochs(neurons, epochs):
    setting = START._replace(data="spirals", neurons=neurons, rate=0.0003, epochs=epochs)
    assert advice.can_be_followed(setting)


def test_moons_need_a_hidden_layer():
    (finding,) = report(layers=0).findings
    assert finding.remedy.startswith("Add a hidden layer")


@pytest.mark.parametrize("activation", ["tanh", "relu", "sigmoid"])
@pytest.mark.parametrize("data", ["rings", "spirals", "orders"])
def test_a_high_rate_comes_before_its_symptoms_and_nothing_in_place_is_offered(data, activation):
    findings = report(data=data, layers=3, activation=activation, rate=10).findings
    assert findings[0].fault == "rate too high"
    remedies = " ".join(finding.remedy for finding in findings).lower()
    for in_place in "standardize", "tanh", "a hidden layer", "random weights":
        assert in_place not in remedies
