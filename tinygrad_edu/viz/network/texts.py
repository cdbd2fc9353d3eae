"""The numbers that are written on a network's picture. A page writes them anew as they change."""

from ...support.text import number
from ...teaching.arithmetic import digits_to_show
from .run import Run


def short(run: Run, x: float) -> str:
    return number(x, run.given_digits or run.digits)


def inside(run: Run, c: int, j: int) -> dict[str, str]:
    """What is written in a neuron or an input, by the role of each text."""
    column = run.columns[c]
    if run.x is None:
        return {"plain": column.names[j]}
    texts = {}
    if column.deltas is not None:
        texts["value"] = f"z {number(column.sums[j])}"
    if c and run.given_digits:  # a worksheet, where the name stays beside the empty box
        return texts | {"output": f"{column.names[j]} 0"}
    return texts | {"output" if c else "name": short(run, column.outputs[j])}


def on_connection(run: Run, c: int, j: int, i: int) -> dict[str, str]:
    """What is written on the connection from neuron i, by the role of each text."""
    column = run.columns[c]
    texts = {"weight": short(run, column.weights[j, i])}
    if column.gradients is not None:
        texts["gradient"] = f"grad {number(column.gradients[j, i])}"
    return texts


def under(run: Run, c: int, j: int) -> list[str]:
    """The lines under a neuron or an input."""
    column = run.columns[c]
    # The name goes here if a number has taken its place.
    words = [] if run.x is None or (c and run.given_digits) else [column.names[j]]
    if c and column.z is None:
        mean, std = column.layer.mean[j], column.layer.std[j]
        digits = run.given_digits or digits_to_show(std, mean)  # a year needs more than 4
        return [*words, f"mean {number(mean, digits)}", f"std {short(run, std)}"]
    if c and column.biases is not None:
        words.append(f"b = {short(run, column.biases[j])}")
    return [", ".join(words)]
