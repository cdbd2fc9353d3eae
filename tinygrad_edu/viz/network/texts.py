"""The numbers that are written on a network's picture. A page writes them anew as they change."""

from ...support.text import number
from .run import Run


def _short(run: Run, x: float) -> str:
    """A number of the picture. The backward pass has the room for one more digit."""
    return number(x, 3 if run.loss is None else 4)


def inside(run: Run, c: int, j: int) -> dict[str, str]:
    """What is written in a neuron or an input, by the role of each text."""
    column = run.columns[c]
    if run.x is None:
        return {"plain": column.names[j]}
    texts = {}
    if column.deltas is not None:
        texts["value"] = f"z {number(column.sums[j])}"
    return texts | {"output" if c else "name": _short(run, column.outputs[j])}


def on_connection(run: Run, c: int, j: int, i: int) -> dict[str, str]:
    """What is written on the connection from neuron i, by the role of each text."""
    column = run.columns[c]
    texts = {"weight": _short(run, column.weights[j, i])}
    if column.gradients is not None:
        texts["gradient"] = f"grad {number(column.gradients[j, i])}"
    return texts


def under(run: Run, c: int, j: int) -> str:
    """What is written under a neuron or an input."""
    column = run.columns[c]
    words = [] if run.x is None else [column.names[j]]  # a number has taken the name's place
    if c and column.z is None:
        words.append(f"{number(column.layer.mean[j], 3)} ± {number(column.layer.std[j], 3)}")
    elif c and column.biases is not None:
        words.append(f"b = {_short(run, column.biases[j])}")
    return ", ".join(words)
