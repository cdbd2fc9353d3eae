"""Read a student's file, as an editor saved it or as a notebook exported it."""

import ast
import re
from pathlib import Path

# Jupyter exports a cell that begins with %%time as one line, with the cell's code in a string.
WRAPPED_CELL = re.compile(
    r"^get_ipython\(\)\.run_cell_magic\('(?:time|capture|prun|writefile)', '[^']*', (.*)\)$", re.M
)
# A line that only a notebook understands, and that an export has left as it was.
COMMAND = re.compile(r"^([ \t]*)(?:!|%%?|(?=pip install ))[A-Za-z].*", re.M)
NEXT_CELL = re.compile(r"^(?=# In\[.*\]:$|# %%)", re.M)
UNREADABLE = "\ufffd"  # stands for a byte that is not UTF-8


def source_of(file: Path) -> str:
    """The file's text, with the code of each cell in the open."""
    text = file.read_text("utf-8-sig", "replace")  # a stray byte in a comment does no harm
    return WRAPPED_CELL.sub(unwrapped, text)


def unwrapped(cell: re.Match[str]) -> str:
    try:
        return str(ast.literal_eval(cell[1]))
    except (SyntaxError, ValueError):  # the line was edited after the export
        return cell[0]


def is_plain_text(source: str) -> bool:
    """False for UTF-16, which is full of zeros, and for rich text or a renamed notebook."""
    return "\0" not in source and not source.startswith("{")


def is_from_a_notebook(source: str) -> bool:
    return bool(NEXT_CELL.search(source)) or ".ipynb" in source


def statements_of(source: str, name: str) -> tuple[list[ast.stmt], SyntaxError | None]:
    """All that parses, and the first error. As in a notebook, an error costs only its cell."""
    for text in source, COMMAND.sub(r"\1pass", source):
        try:
            return ast.parse(text, name).body, None
        except SyntaxError:
            continue

    statements, first_error, lines_above = [], None, 0
    for cell in NEXT_CELL.split(text):
        try:
            statements += ast.parse("\n" * lines_above + cell, name).body
        except SyntaxError as error:
            first_error = first_error or error
        lines_above += cell.count("\n")
    return statements, first_error
