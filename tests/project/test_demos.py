import re
import subprocess
import sys
from pathlib import Path

import pytest

DEMOS = Path(__file__).parents[2] / "demos"


def test_each_demo_is_listed_tested_and_uses_public_names_only():
    for demo in DEMOS.glob("*.py"):
        assert f"({demo.name})" in (DEMOS / "README.md").read_text("utf-8")
        assert (DEMOS.parent / f"tests/demos/test_demo_{demo.stem}.py").exists()
        private = r"\._[a-z]|tinygrad_edu\.(?!viz |interop|engine import Node$)"
        assert not re.search(private, demo.read_text("utf-8"), re.M)


@pytest.mark.parametrize(("name", "extra"), [("real_data", "sklearn"), ("to_pytorch", "torch")])
def test_a_demo_names_the_extra_that_it_needs(name, extra, tmp_path):
    (tmp_path / f"{extra}.py").write_text("raise ModuleNotFoundError")
    program = f"import runpy; runpy.run_path({str(DEMOS / name)!r} + '.py')"
    result = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert f'pip install ".[{extra}]"' in result.stderr.decode()


def test_the_course_assigns_nothing_before_what_it_builds_on():
    weeks = re.findall(r"^\| \d\. .*", (DEMOS / "README.md").read_text("utf-8"), re.M)

    def week_of(words):
        return next(number for number, week in enumerate(weeks) if words in week)

    assert week_of("stages 10 to 13") < week_of("#step-1") < week_of("#step-2")
    assert week_of("my_network.py") < week_of("(from_scratch.py)")
    assert week_of("(optimizers.py)") == week_of("optim.py")
