"""The tour in a real kernel, and in a real JupyterLab on this machine."""

import ast
import json
import runpy
import secrets
import shutil
import subprocess
import sys
import time
import venv
from pathlib import Path

import nbclient
import nbformat
import pytest

ROOT = Path(__file__).parents[2]
TOUR = ROOT / "docs/tour.ipynb"
OWN_TABLE = """
import pandas

X, y = datasets.urgent_orders()
frame = pandas.DataFrame(X, columns=["hours", "km"])
frame["kind"] = pandas.Categorical.from_codes(y, ["routine", "express"])
tables["mine"] = frame[["hours", "km"]], frame["kind"]
plt.show = lambda: None  # which would close the figure
playground("mine", 1, 8, "tanh", 0.03, 200)
ax = plt.gcf().axes[1]
print(ax.get_xlabel(), ax.get_ylabel(), *sorted(x.get_text() for x in ax.get_legend().texts))
print(ax.get_title())

tables["one wrong"] = [[0, 0]] * 100 + [[1, 1]] * 100, [0] * 101 + [1] * 99
playground("one wrong", 1, 8, "tanh", 0.03, 200)
print(plt.gcf().axes[1].get_title())
"""
UNUSABLE_TABLES = """
tables["wide"] = [[1, 2, 3], [4, 5, 6]], [0, 1]
tables["one-hot"] = [[1, 2], [4, 5]], np.eye(2)
tables["holed"] = [[1, 2], [4, np.nan]], [0, 1]
for name in "wide", "one-hot", "holed":
    playground(name, 1, 8, "tanh", 0.03, 10)

tables["prices"] = datasets.moons(2000)[0], [f"${i}" for i in range(2000)]
fit, real_fit = None, fit  # it must refuse before it trains
playground("prices", 1, 8, "tanh", 0.03, 10)
fit = real_fit
"""
CHECKED_ENGINE = """
from tinygrad_edu import check_engine
from tinygrad_edu.engine import Node

class Stuck(Node):
    def __pow__(self, n):
        while not self.data.any(): pass
        return super().__pow__(n)

check_engine(Stuck)
"""
# A slider's widget swallows exceptions, so these call the function behind it.
EVERY_POSITION = """
named = dict(zip(controls.kwargs, controls.children[:-1]))
for name, s in named.items():
    for option in s.options:
        playground(**controls.kwargs | {name: option})
playground(**{name: s.options[-1] for name, s in named.items()})
"""
MOST_EPOCHS = """
for epochs in 200, 1000:
    playground("spirals", 1, 8, "tanh", 0.0001, epochs)
"""
OPTIONS = "print({name: list(s.options) for name, s in named.items()})"
TABLES_LOST = """
tables.clear()
named["data"].value = "rings"
print(named["data"].description)
"""
# As `executed` does, for another Python. JupyterLab brings nbclient.
RUN_IN_PLACE = """
import nbclient, nbformat

notebook = nbformat.read("tour.ipynb", 4)
client = nbclient.NotebookClient(notebook, timeout=300, store_widget_state=False)
client.comm_open_handlers.clear()
nbformat.write(client.execute(), "tour.ipynb")
"""
LABELS_OFF_THEIR_NODES = """nodes => nodes.filter(node => {
    const shape = node.querySelector("path, polygon, ellipse")?.getBBox();
    const x = node.querySelector("text")?.getAttribute("x");
    return shape && x && (x < shape.x || x > shape.x + shape.width);
}).map(node => node.id)"""


@pytest.fixture(autouse=True)
def own_settings(tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")  # the kernel chooses its inline one
    for name in "JUPYTER_CONFIG", "JUPYTER_DATA", "JUPYTER_RUNTIME":
        monkeypatch.setenv(f"{name}_DIR", str(tmp_path / name))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))


def executed(folder, *more_cells):
    notebook = nbformat.read(TOUR, as_version=4)
    notebook.cells += map(nbformat.v4.new_code_cell, more_cells)
    client = nbclient.NotebookClient(notebook, timeout=300, store_widget_state=False)
    client.comm_open_handlers.clear()  # no imitation of widgets, so their output lands in the cell
    return client.execute(cwd=folder)


def printed(cell):
    return "".join(output.get("text", "") for output in cell.outputs)


def test_every_cell_and_every_slider_runs_in_a_real_kernel(tmp_path):
    more = EVERY_POSITION, OPTIONS, UNUSABLE_TABLES, OWN_TABLE, CHECKED_ENGINE, MOST_EPOCHS
    cells = executed(tmp_path, *more, TABLES_LOST).cells
    *tour, positions, options, unusable, own, checked, longest, lost = cells

    outputs = [output for cell in tour for output in cell.get("outputs", [])]
    shown = [output.data for output in outputs if "data" in output]
    kinds = [kind for data in shown for kind in data]
    assert [kinds.count(kind) for kind in ("image/svg+xml", "text/html", "image/png")] == [2, 2, 4]
    text = "".join(data["text/plain"] for data in shown)
    assert "running sum" in text and "Unscaled inputs" in text and "def " in text
    assert [x for x in [*outputs, *positions.outputs] if x.get("name") == "stderr"] == []

    assert sum("data" in output for output in positions.outputs) == 39
    assert "too high" in printed(positions)
    assert "hours km express routine\n200 of 200 rows right\n" in printed(own)
    assert printed(own).endswith("199 of 200 rows right\n")

    assert {output.get("name") for output in unusable.outputs} == {"stdout"}  # no figure either
    wide, one_hot, holed, prices = printed(unusable).splitlines()
    assert "two columns" in wide and "one label a row" in one_hot
    assert "nan in row 1" in holed and "30 classes" in prices

    report = checked.outputs[-1].data["text/plain"]
    assert "while not self.data.any()" in report and report.endswith("12 of 13 stages pass.")

    measured = runpy.run_path(str(ROOT / "benchmarks/advice.py"))["SLIDERS"]
    assert ast.literal_eval(printed(options)) == measured
    assert printed(lost).endswith("No fault found.\ndata: rings\n")
    assert printed(longest).count("ten times the rate") == 2
    assert printed(longest).count("ten times the epochs") == 1  # no slider has 10,000


PETS = "height,weight,species\n25.5,4,Kätzchen\n23,5.5,Kätzchen\n55,25,None\n60,30,None\n"
SEMICOLONS = PETS.replace(",", ";")
COMMAS = SEMICOLONS.replace(".", ",")


@pytest.fixture
def play_with(tmp_path, monkeypatch, capsys):
    """The recipe's function, on a file of these bytes. It gives the table, or what was printed."""
    (cell,) = [x for x in nbformat.read(TOUR, as_version=4).cells if "def play_with" in x.source]
    shown = {}
    names = {"tables": {}, "sliders": lambda tables, start: shown.update(table=tables[start])}
    exec(cell.source, names)
    monkeypatch.chdir(tmp_path)

    def play(content, file="pets.csv", label="species", **options):
        Path("pets.csv").write_bytes(content)
        names["play_with"](file, ["height", "weight"], label, **options)
        text = capsys.readouterr().out
        assert ("Read 4 rows" in text) == bool(shown)
        return shown.pop("table", text)

    return play


@pytest.mark.parametrize(
    ("content", "slip", "words", "mend"),
    [
        (SEMICOLONS.encode(), {}, 'set sep to the sign between them, such as ";"', {"sep": ";"}),
        (SEMICOLONS.encode(), {"sep": ";", "decimal": ","}, 'decimal="."', {"sep": ";"}),
        (COMMAS.encode(), {}, 'sep=";"', {"sep": ";", "decimal": ","}),
        (COMMAS.encode(), {"sep": ";"}, 'decimal=","', {"sep": ";", "decimal": ","}),
        (PETS.replace(",", ", ").encode(), {}, "skipinitialspace=True", {"skipinitialspace": True}),
        (PETS.encode("cp1252"), {}, 'encoding="cp1252"', {"encoding": "cp1252"}),
        (PETS.encode("utf-16"), {}, '"utf-16"', {"encoding": "utf-16"}),
        (f"My pets\n2020\n{PETS},,\n".encode(), {}, "set skiprows", {"skiprows": 2}),
        (f"My pets\n{PETS}".encode(), {}, "set skiprows", {"skiprows": 1}),
        (PETS.encode(), {"thousands": "."}, "two signs for decimal and thousands", {}),
        (PETS.encode(), {"label": "specie"}, "'specie', got ['height', 'weight', 'species']", {}),
        (PETS.encode(), {"file": "pest.csv"}, "Check its name", {}),
    ],
)
def test_a_slip_with_a_csv_file_gets_a_few_lines_that_mend_it(
    play_with, content, slip, words, mend
):
    message = play_with(content, **slip)
    assert words in message and len(message.splitlines()) <= 4
    X, y = play_with(content, **mend)
    assert X.to_numpy().tolist() == [[25.5, 4], [23, 5.5], [55, 25], [60, 30]]
    assert list(y) == ["Kätzchen", "Kätzchen", "None", "None"]


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        (COMMAS.replace("55", "?"), {"sep": ";", "decimal": ","}, "line 4 of pets.csv, got '?'."),
        (COMMAS.replace("55", "5.5"), {"sep": ";", "decimal": ","}, "got '5.5'."),
        (PETS.replace("30", "inf"), {}, "'weight' in line 5 of pets.csv, got 'inf'."),
        (PETS.replace("30", ""), {}, "'weight' in line 5 of pets.csv, got an empty cell."),
        (PETS.replace("30,None", "30,"), {}, "'species' in line 5 of"),
        ("Pets\n\n" + PETS.replace("60", "\n,,\n  \n"), {"skiprows": 1}, "'height' in line 10 of"),
    ],
)
def test_the_wrong_cell_is_named_by_its_line(play_with, content, options, words):
    assert words in play_with(content.encode(), **options).splitlines()[0]


def test_points_between_thousands(play_with):
    content, german = COMMAS.replace(";4;", ";4.280;"), {"sep": ";", "decimal": ","}
    message = play_with(content.encode(), **german)
    assert "got '4.280'" in message and 'thousands="."' in message
    assert play_with(content.encode(), **german, thousands=".")[0]["weight"][0] == 4280
    assert "got '?'" in play_with(content.replace("30", "?").encode(), **german, thousands=".")


def test_the_recipe_shows_its_options_and_says_what_must_run_first(capsys):
    *_, functions, call, _ = nbformat.read(TOUR, as_version=4).cells
    assert "skiprows=0" in call.source and "thousands=None" in call.source
    exec(f"{functions.source}\n{call.source}", {})
    assert "Run All Above Selected Cell" in capsys.readouterr().out


def test_the_recipe_for_a_csv_file_works_with_only_the_notebook_extra(tmp_path):
    clutter = shutil.ignore_patterns(".*", "build", "dist", "output", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=clutter)
    builder = venv.EnvBuilder(with_pip=True)
    builder.create(tmp_path / "env")
    python = builder.ensure_directories(tmp_path / "env").env_exe
    install = ["-m", "pip", "install", "--quiet", "--no-compile", f"{source}[notebook]"]
    subprocess.run([python, "-I", *install], check=True)

    notebook = nbformat.read(TOUR, as_version=4)
    (recipe,) = [cell for cell in notebook.cells if "\nplay_with(" in cell.source]
    recipe.source = recipe.source.replace('file=""', 'file="mine.csv"')
    notebook.cells.append(nbformat.v4.new_code_cell("import sys; print(sys.prefix)"))
    nbformat.write(notebook, source / "docs/tour.ipynb")
    rows = "height,weight,species\n25,4,cat\n23,5,cat\n55,25,dog\n60,30,dog\n"
    (source / "docs/mine.csv").write_text(rows, "utf-8-sig")  # as Excel saves it
    subprocess.run([python, "-I", "-c", RUN_IN_PLACE], cwd=source / "docs", check=True)

    *_, recipe, _, last = nbformat.read(source / "docs/tour.ipynb", as_version=4).cells
    assert str(tmp_path / "env") in printed(last)
    assert "No fault found" in printed(recipe)
    assert any("image/png" in output.get("data", {}) for output in recipe.outputs)
    shutil.rmtree(tmp_path / "env")


def test_no_cell_assigns_a_name_that_another_does():
    names = []
    for cell in nbformat.read(TOUR, as_version=4).cells:
        lines = ast.parse(cell.source).body if cell.cell_type == "code" else []
        targets = [target for line in lines for target in getattr(line, "targets", [])]
        names += {x.id for target in targets for x in ast.walk(target) if isinstance(x, ast.Name)}
    assert "controls" in names and [name for name in names if names.count(name) > 1] == []


@pytest.fixture
def page():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page = browser.new_page(viewport={"width": 1300, "height": 8000})  # every cell in view
        page.set_default_timeout(120_000)
        yield page
        browser.close()


@pytest.fixture
def lab(tmp_path):
    """The address of the tour in a JupyterLab of this test's own."""
    # Run elsewhere, as by a teacher who hands it out: it has outputs, which are not trusted here.
    nbformat.write(executed(tmp_path), tmp_path / "tour.ipynb")
    token = secrets.token_hex()
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"),
        f"--IdentityProvider.token={token}",
        # These three would each go to the internet.
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    server = subprocess.Popen([sys.executable, "-m", "jupyterlab", *options], cwd=tmp_path)
    try:
        started = tmp_path / f"JUPYTER_RUNTIME/jpserver-{server.pid}.json"
        for _ in range(1200):
            if server.poll() is not None or (started.exists() and started.stat().st_size):
                break
            time.sleep(0.1)
        yield json.loads(started.read_text())["url"] + f"lab/tree/tour.ipynb?token={token}"
    finally:
        server.terminate()
        server.wait()


@pytest.mark.browser
def test_a_lesson_in_jupyterlab(lab, page):
    from playwright.sync_api import expect

    page.goto(lab)
    advice = page.get_by_text("run the cell again or trust the notebook").filter(visible=True)
    frames = page.locator(".jp-OutputArea iframe")
    expect(advice).to_have_count(2)
    expect(frames).to_have_count(0)

    expect(page.get_by_text("| Idle")).to_be_visible()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.get_by_text("Run All Cells", exact=True).click()
    picture = page.locator(".widget-output img")
    expect(picture).to_be_visible()
    expect(advice).to_have_count(0)

    for walkthrough in frames.nth(0).content_frame, frames.nth(1).content_frame:
        walkthrough.locator("#next").click()
        expect(walkthrough.locator("#slider")).to_have_value("1")
        assert walkthrough.locator(".node").evaluate_all(LABELS_OFF_THEIR_NODES) == []

    before = picture.get_attribute("src")
    rate = page.locator(".widget-slider", has_text="rate")
    rate.get_by_role("slider").press("End")
    expect(rate.locator("label")).to_have_text("rate: 10")
    expect(page.locator(".widget-readout").filter(visible=True)).to_have_count(0)  # none to type in
    expect(page.locator(".widget-output")).to_contain_text("too high")
    assert picture.get_attribute("src") != before
