import re


def test_failures(run):
    reports = re.split("BROKEN|MENDED", run("failures", 1))[1:]
    faults = ["Unscaled", "Identical", "No activation", "Dead", "Saturated", "Vanishing"]
    faults += ["Exploding", "Rate too high", "Rate too low", "Overfitting"]
    for fault, broken, mended in zip(faults, reports[::2], reports[1::2], strict=True):
        assert f"- {fault}" in broken and "No fault found" in mended
