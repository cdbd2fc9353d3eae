import runpy
from pathlib import Path

import pytest

DEMOS = Path(__file__).parents[2] / "demos"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run(name, pictures):
        runpy.run_path(str(DEMOS / f"{name}.py"), run_name="__main__")
        assert len(list(tmp_path.glob(f"output/{name}/*"))) == pictures
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    return run
