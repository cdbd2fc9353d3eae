"""Write a worksheet and its key for each student, with one printed page for each.

    python teachers/worksheets.py NAMES.txt FOLDER

To set another task, change `network`, `SAMPLE`, `TARGET` and `LOSS`.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tinygrad_edu import MLP, Module
from tinygrad_edu.viz import draw_network


def network() -> Module:
    return MLP([2, 2, 1], activation="sigmoid", output="sigmoid")


SAMPLE, TARGET = [1, 2], [1]
LOSS = None  # the one that fit would choose. Or, say: lambda y, t: ((y - t) ** 2).sum() / 2
WEIGHTS = [-1.5, -1, -0.5, 0.5, 1, 1.5]  # to choose from, also for the biases

START = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Worksheets</title><style>
@page { size: landscape; margin: 1cm }
html, body { margin: 0; height: 100% }
svg { display: block; width: 100%; height: 100%; break-inside: avoid }
</style>
"""


def models_for(names: list[str]) -> Iterator[Module]:
    """The name chooses the weights, so they stay when other students join or leave the class."""
    taken: set[str] = set()
    for name in names:
        rng, model = np.random.default_rng(list(name.encode())), network()
        for _ in range(100):  # tries for weights that no earlier student has, even of that name
            for p in model.parameters():
                p.data = rng.choice(WEIGHTS, p.shape)
            weights = str([p.tolist() for p in model.parameters()])
            if weights not in taken:
                break
        else:
            raise ValueError(
                f"Expected weights for {len(names)} students, got only {len(taken)} different "
                "sets. Add numbers to WEIGHTS, or neurons to the network."
            )
        taken.add(weights)
        yield model


def read_names(file: Path) -> list[str]:
    lines = file.read_text("utf-8-sig").splitlines()  # Windows may start it with a signature
    names = [" ".join(line.split()) for line in lines if line.strip()]
    if not names:
        raise ValueError(f"Expected one name on each line of {file}, got none. Add the names.")
    return names


def write_class(names: list[str], folder: Path, exam: bool) -> None:
    sheets, keys = [], []
    for name, model in zip(names, models_for(names), strict=True):
        task = model, SAMPLE, TARGET
        sheets.append(draw_network(*task, loss=LOSS, title=name, blank=True, formulas=not exam))
        keys.append(draw_network(*task, loss=LOSS, title=f"Key for {name}"))
    folder.mkdir(parents=True, exist_ok=True)
    for file, diagrams in ("sheets.html", sheets), ("keys.html", keys):
        pages = [diagram._repr_svg_() for diagram in diagrams]  # the SVG that a notebook shows
        (folder / file).write_text(START + "\n".join(pages), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", type=Path, help="a text file with one name on each line")
    parser.add_argument("folder", type=Path, help="gets sheets.html and keys.html")
    parser.add_argument("--exam", action="store_true", help="leave out the derivatives")
    options = parser.parse_args()
    try:
        names = read_names(options.names)
        write_class(names, options.folder, options.exam)
    except UnicodeDecodeError:
        parser.error(f"Expected UTF-8 in {options.names}, got other bytes. Save it as UTF-8.")
    except (OSError, ValueError) as error:
        parser.error(str(error))
    print(
        f"Wrote sheets.html and keys.html for a class of {len(names)}. Print them from a browser."
    )


if __name__ == "__main__":
    main()
