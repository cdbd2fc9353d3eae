"""This checkout beside an earlier commit, as in: python benchmarks/release.py HEAD~5"""

import timing  # isort: skip

import argparse
import importlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import scalars
import steps
from sklearn.datasets import load_digits

import tinygrad_edu

FOLDER = tempfile.TemporaryDirectory()


def released(commit):
    """The package as it was, under another name."""
    archive = Path(FOLDER.name, "released.tar")
    command = ["git", "archive", "--prefix=released/", "-o", archive, f"{commit}:tinygrad_edu"]
    subprocess.run(command, cwd=Path(__file__).parents[1], check=True)
    shutil.unpack_archive(archive, FOLDER.name)
    sys.path.append(FOLDER.name)
    return importlib.import_module("released")


def fitting(tg, X, y, sizes, epochs):
    output = "sigmoid" if sizes[-1] == 1 else "softmax"
    return lambda: tg.fit(tg.MLP(sizes, output=output, seed=0), X, y, epochs=epochs, seed=0)


def beside(commit):
    old = released(commit)

    def compare(work, make):
        timing.compare(work, {"ours": make(tinygrad_edu), commit: make(old)}, rounds=31)

    timing.ratios_header()
    for work, settings in steps.NETWORKS:
        compare(work, lambda tg, s=settings: steps.ours(steps.Network(*s), tg))
    for work, settings in steps.NETWORKS[:5]:
        net = steps.Network(*settings)
        compare(f"written out: {work}", lambda tg, net=net: steps.written_out(net, tg))
    xor, (digits, labels) = tinygrad_edu.datasets.gate("xor"), load_digits(return_X_y=True)
    compare("`fit`: XOR", lambda tg: fitting(tg, *xor, [2, 8, 1], 200))
    compare("`fit`: digits", lambda tg: fitting(tg, digits / 16, labels, [64, 32, 10], 10))
    compare("scalar network", lambda tg: scalars.scalar_network(tg.Value))
    compare("scalar expression", lambda tg: scalars.expression(tg.Value))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", help="of release 0.3.0 or later")
    beside(parser.parse_args().commit)
