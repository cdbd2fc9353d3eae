import re

from printed import numbers

FAULTS = ["Unscaled", "Identical", "No activation", "Dead", "Saturated", "Vanishing"]
FAULTS += ["Exploding", "Rate too high", "Rate too low", "Overfitting"]


def test_each_fault_is_named_first_and_its_mend_lowers_the_loss(run):
    reports = re.split("BROKEN|MENDED", run("failures", 1))[1:]
    for fault, broken, mended in zip(FAULTS, reports[::2], reports[1::2], strict=True):
        assert re.findall("- (.*):", broken)[0].startswith(fault) and "No fault found" in mended
        before, after = (
            float(re.findall(r"loss is ([\d.e+-]*\d)", x)[-1]) for x in (broken, mended)
        )
        assert after < before / 2
    assert sum(abs(numbers("loss is #;", broken)[0] - 0.69) < 0.01 for broken in reports[::2]) >= 3
