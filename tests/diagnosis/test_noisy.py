"""The advice on tables where even the best model keeps much of its loss."""

import re
import runpy
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer

from tinygrad_edu import MLP, History, Standardize, datasets, diagnose, fit

noisy = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/noisy.py")))


def trained(hidden, X, y, output="sigmoid", **options):
    """The arguments of `diagnose`."""
    model = MLP([X.shape[1], *hidden, 1], output=output, seed=0)
    return model, X, y, fit(model, X, y, seed=0, **options)


def faults(report):
    return [finding.fault for finding in report.findings]


def assert_true_of_its_numbers(report):
    text, gain = str(report), 100 * (1 - report.loss / report.baseline)
    assert "no better" not in text or gain <= 0
    for printed in re.findall(r"lower the loss by ([\d.]+)%", text):
        assert float(printed) == pytest.approx(gain, abs=0.5)


def test_the_figures_hold_on_one_table_of_each_task():
    counts = Counter()
    for task in noisy.TASKS.keys() - {noisy.CLEANEST}:
        runs = list(noisy.runs(task, seed=0))
        counts += noisy.tally(runs)
        for run in runs:
            assert_true_of_its_numbers(diagnose(*run))
    assert counts["as a finding"] >= 0.8 * counts["turned"] > 0
    assert counts["false alarms"] <= 0.05 * counts["healthy"] > 0
    assert counts["more training advised"] == 0


@pytest.mark.parametrize("seed", range(5))
def test_the_best_line_through_a_weak_signal_is_told_what_it_gains(seed):
    run = trained([], *noisy.weak_signal(seed))
    assert faults(diagnose(*run)) == [] and "epochs" not in str(diagnose(*run))
    for report in diagnose(*run), diagnose(*run[:3]):
        assert "lower the loss by" in str(report) and "may allow no more" in str(report)
        assert "too simple" not in faults(report)
        assert_true_of_its_numbers(report)


@pytest.mark.parametrize("seed", range(5))
def test_a_line_is_too_simple_for_a_noisy_pattern_but_not_for_lack_of_training(seed):
    X, y = noisy.wrong_labels(seed)
    assert faults(diagnose(*trained([], Standardize(X)(X).data, y, epochs=50))) == ["too simple"]
    assert faults(diagnose(*trained([], *noisy.weak_signal(seed), lr=1e-5, epochs=50))) == [
        "rate too low"
    ]


def with_validation(history, rise):
    """As if a validation loss had fallen to 0.6 and then risen by this part."""
    curve = np.interp(np.linspace(0, 1, len(history.loss)), [0, 0.2, 1], [1.1, 1, 1 + rise])
    return History(history.loss, val_loss=list(0.6 * curve))


def test_a_climb_of_8_percent_is_overfitting_and_one_of_2_is_not():
    *run, history = trained([8], *noisy.weak_signal(0))
    assert faults(diagnose(*run, with_validation(history, 0.08))) == ["overfitting"]
    assert faults(diagnose(*run, with_validation(history, 0.02))) == []


@pytest.mark.parametrize("options", [{"lr": 1e-5}, {"lr": 0.003}, {"lr": 0.1}])
@pytest.mark.parametrize("hidden", [[], [2], [16]])
def test_no_finding_advises_more_training_once_the_validation_loss_has_turned(hidden, options):
    *run, history = trained(hidden, *datasets.spirals(), epochs=20, **options)
    report = diagnose(*run, with_validation(history, 0.08))
    assert report.findings and not noisy.MORE_TRAINING.search(str(report))
    assert "overfitting" not in faults(report)  # it has not even learned the spirals


def test_on_clean_data_a_climb_is_mentioned_but_is_no_finding():
    X, y = load_breast_cancer(return_X_y=True)
    X = Standardize(X)(X).data
    report = diagnose(*trained([32], X[::2], y[::2], validation=(X[1::2], y[1::2])))
    assert report.findings == [] and "overfitting may have begun" in str(report)


def test_a_truth_table_is_never_taken_for_noise():
    options = {"optimizer": "sgd", "lr": 0.5, "epochs": 1000}
    assert faults(diagnose(*trained([1], *datasets.gate("xor"), **options)))[0].startswith(
        "too few"
    )


def hinge(margin, sign):
    return (1 - margin * sign.reshape(-1, 1)).relu().mean()


def ninth_decile(guess, target):
    miss = target.reshape(-1, 1) - guess
    return (0.9 * miss.relu() + 0.1 * (-miss).relu()).mean()


@pytest.mark.parametrize("hidden", [[4], [16]])
def test_answers_that_a_loss_keeps_away_from_the_targets_miss_no_pattern(hidden):
    X, y = datasets.moons(300, noise=0.45)
    for loss, data in (hinge, (X, 2.0 * y - 1)), (ninth_decile, noisy.noisy_plane(0)):
        run = trained(hidden, *data, "identity", loss=loss, epochs=100)
        assert diagnose(*run, loss=loss).findings == []
