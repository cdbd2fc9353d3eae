import runpy
from pathlib import Path

import pytest

DEMOS = Path(__file__).parents[2] / "demos"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run(name, pictures):
        runpy.run_path(str(DEMOS / f"{name}.py"), run_name="__main__")
        assert len(list(tmp_path.glob(f"output/{name}/*"))) == pictures
        # Output that is sent to a file on Windows has only the characters of cp1252.
        return capsys.readouterr().out.encode("cp1252").decode("cp1252")

    monkeypatch.chdir(tmp_path)
    return run
