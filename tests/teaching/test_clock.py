"""What counts as a student's time, and what happens when it is up."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tinygrad_edu.teaching import clock
from tinygrad_edu.teaching.clock import TICK, Clock, OutOfTime


def spin():
    while True:
        abs(1)


def swallow_the_first():
    try:
        spin()
    except BaseException:
        spin()


def doze():
    while True:
        time.sleep(0.05)


@pytest.mark.parametrize("loop", [spin, swallow_the_first, doze])
def test_a_loop_is_stopped_in_any_thread(loop):
    def run():
        timer = Clock()
        timer.run_until(timer.now() + 2 * TICK, loop)

    with pytest.raises(OutOfTime):
        run()
    with ThreadPoolExecutor() as pool:
        assert isinstance(pool.submit(run).exception(), OutOfTime)


def test_time_that_goes_to_other_programs_does_not_count(monkeypatch):
    """The work gets a twentieth of the processor, so six ticks are less than one of its own."""
    looks = []

    def process_time():
        looks.append(None)
        return len(looks) * TICK / 20

    def work():
        while len(looks) < 18:  # three in each tick
            time.sleep(0.01)

    monkeypatch.setattr(clock, "process_time", process_time)
    timer = Clock()
    timer.run_until(2 * TICK, work)
    assert timer.slept == 0


PAUSES = """\
import time
from tinygrad_edu.teaching.clock import Clock

def work():
    {}
    time.sleep(0.3)

Clock().run_until(0, work)
print("in time")
"""


@pytest.mark.parametrize(
    ("options", "line", "typed"),
    [
        ([], "breakpoint()", "!time.sleep(0.5)\nreturn\ncontinue\n"),
        (["-m", "pdb"], "pass", "break 6\ncontinue\n!time.sleep(0.5)\ncontinue\nquit\n"),
    ],
)
def test_there_is_no_deadline_under_a_debugger(tmp_path, options, line, typed):
    (tmp_path / "pauses.py").write_text(PAUSES.format(line))
    command = [sys.executable, *options, "pauses.py"]
    done = subprocess.run(command, cwd=tmp_path, input=typed, capture_output=True, text=True)
    assert "in time" in done.stdout and "OutOfTime" not in done.stdout + done.stderr
