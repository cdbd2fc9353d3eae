"""Find the students' work in a folder."""

import re
from pathlib import Path
from typing import NamedTuple

from .source import is_plain_text, source_of

# What macOS, Windows and Python leave in folders, besides names that begin with a dot.
LITTER = "__macosx", "__pycache__", "desktop.ini", "thumbs.db"
# For a file with this suffix: why it is not marked, and what to do.
REMEDIES = {
    ".ipynb": "It is a notebook. Export it as a .py file.",
    ".zip": "It is an archive. Unzip it into a folder.",
    ".txt": "Its name ends in .txt. If it is Python, let the name end in .py.",
}
# For each part: what the students write, and the class by which its file is known.
WORK = {1: ("engine", "MyValue"), 2: ("network", "Neuron")}
# As in `MyValue = Value` and `from engine import Value as MyValue`.
RENAMED_ENGINE = re.compile(r"^[ \t]*(MyValue\s*=|from .* as MyValue\b)", re.M)


class HandIn(NamedTuple):
    """What gets a row in the table."""

    path: Path
    remark: str = ""
    is_markable: bool = True


def entries_of(folder: Path) -> list[Path]:
    """What a folder holds, but for hidden files."""
    visible = [entry for entry in folder.iterdir() if not entry.name.startswith(".")]
    return sorted(entry for entry in visible if entry.name.lower() not in LITTER)


def files_in(folder: Path) -> list[Path]:
    """The files at any depth."""
    found = []
    for entry in entries_of(folder):
        if entry.is_dir() and not entry.is_symlink():  # a link may lead in a circle
            found += files_in(entry)
        elif entry.is_file():
            found.append(entry)
    return found


def defines(source: str, name: str) -> bool:
    return bool(re.search(rf"^[ \t]*class\s+{name}\b", source, re.M))


def is_for(part: int, source: str) -> bool:
    """By what the file defines. Its name says little, as a platform may change that."""
    if defines(source, WORK[part][1]):
        return True
    # A network may rename the engine that it imports, and is no engine for that.
    return part == 1 and bool(RENAMED_ENGINE.search(source)) and not is_for(2, source)


def why_not(file: Path, part: int) -> str:
    """Why this file cannot be marked. Empty if it can."""
    if file.suffix.lower() != ".py":
        return REMEDIES.get(file.suffix.lower(), "It is not a .py file or a folder.")
    source = source_of(file)
    if not is_plain_text(source):
        return "It is not plain UTF-8 text. Save it as that, or export it if it is a notebook."
    if not is_for(part, source):
        return f"It is not for part {part}, as it defines no class named {WORK[part][1]}."
    return ""


def hand_ins_in(folder: Path, part: int) -> list[HandIn]:
    """At least one for each entry of the folder."""
    found = []
    for entry in entries_of(folder):
        try:
            if entry.is_dir():
                found += work_of_one_student(entry, part)
            else:
                reason = why_not(entry, part)
                found.append(HandIn(entry, reason, is_markable=not reason))
        except OSError as error:
            found.append(HandIn(entry, f"It cannot be read: {error}", is_markable=False))
    return found


def work_of_one_student(folder: Path, part: int) -> list[HandIn]:
    work, cls = WORK[part]
    reasons = {file: why_not(file, part) for file in files_in(folder)}
    files = [file for file, reason in reasons.items() if not reason]
    if not files:
        contents = " ".join(f"{file.name}: {reason}" for file, reason in reasons.items())
        remark = f"No .py file in it defines {cls}. {contents or 'It holds nothing.'}"
        return [HandIn(folder, remark, is_markable=False)]
    remark = f"One of {len(files)} {work}s in {folder.name}." if len(files) > 1 else ""
    return [HandIn(file, remark) for file in files]


def unread_work_beside(file: Path) -> list[str]:
    """The names of the files that may hold the student's real work, if this one holds none."""
    names = []
    for other in entries_of(file.parent):
        suffix = other.suffix.lower()
        if suffix in (".ipynb", ".zip") or other.name.lower().endswith(".py.txt"):
            names.append(other.name)
    return names
