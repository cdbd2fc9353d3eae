"""Imports point one way, and a folder's private names stay inside it."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[2] / "tinygrad_edu"
ORDER = """ops engine value support data nn losses optim datasets training diagnosis files
teaching viz interop"""
FILES = [file for file in PACKAGE.rglob("*.py") if file != PACKAGE / "__init__.py"]


def part_of(file):
    return file.relative_to(PACKAGE).parts[0].removesuffix(".py")


def nodes(file, kind):
    return [x for x in ast.walk(ast.parse(file.read_text("utf-8"))) if isinstance(x, kind)]


def is_private(name):
    return name.startswith("_") and not name.endswith("_")


def test_each_part_imports_public_names_from_the_parts_before_it():
    rank = ORDER.split().index
    for file in FILES:
        for line in nodes(file, ast.ImportFrom):
            if line.level == len(file.relative_to(PACKAGE).parts):  # from the top of the package
                names = [alias.name for alias in line.names]
                for source in [line.module.split(".")[0]] if line.module else names:
                    assert rank(source) < rank(part_of(file)), (file, source)
                assert not any(map(is_private, names)), (file, names)


def test_the_other_folders_take_all_of_value_from_its_face():
    for file in FILES:
        sources = [line.module or "" for line in nodes(file, ast.ImportFrom)]
        assert not any(source.startswith("value.") for source in sources), file


def test_no_part_reaches_for_a_private_attribute_of_another():
    defined, used = {}, {}
    for file in FILES:
        attributes = nodes(file, ast.Attribute)
        own = {x.name for x in nodes(file, ast.FunctionDef)}
        own |= {x.attr for x in attributes if getattr(x.value, "id", "") == "self"}
        defined.setdefault(part_of(file), set()).update(own)
        used.setdefault(part_of(file), set()).update(x.attr for x in attributes)
    private = set(filter(is_private, set().union(*defined.values())))
    assert "_lent" in private
    assert {part: (used[part] & private) - defined[part] for part in used} == {
        part: set() for part in used
    }
