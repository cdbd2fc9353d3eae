"""Hand work in, run homework/mark.py on it, and read the table."""

import csv
import os
import subprocess
import sys

import nbformat
from homework_answers import HOMEWORK
from nbconvert import PythonExporter


def mark(cwd, *arguments):
    command = [sys.executable, HOMEWORK / "mark.py", *arguments]
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    return subprocess.run(command, cwd=cwd, env=windows, capture_output=True, encoding="cp1252")


def hand_in(folder, sources):
    for name, source in sources.items():
        (folder / "class" / name).parent.mkdir(parents=True, exist_ok=True)
        content = source.encode() if isinstance(source, str) else source
        (folder / "class" / name).write_bytes(content)


def rows_of(table):
    with table.open(encoding="utf-8-sig", newline="") as lines:
        return {row.pop("file"): row for row in csv.DictReader(lines)}


def marks_for(folder, sources, *options):
    hand_in(folder, sources)
    done = mark(folder, "class", "marks.csv", *options)
    assert done.returncode == 0, done.stderr
    return rows_of(folder / "marks.csv")


def exported(*cells):
    """The .py file that Jupyter makes of a notebook with these cells of code."""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(x) for x in cells])
    return PythonExporter().from_notebook_node(notebook)[0]
