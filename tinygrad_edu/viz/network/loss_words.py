"""The built-in losses of one sample, written out. Of any other, only the results show."""

from typing import Any

import numpy as np

from ... import losses
from ...data.outputs import activate
from ...support.text import preview
from ...teaching.arithmetic import MAX_TERMS, equals, slots, worked
from ...value import Array
from ..page.page import line
from .run import Run


def value(run: Run) -> list[str]:
    """The lines that lead from the outputs to the loss."""
    kind, result = _kind(run), run.loss.item()
    if not kind:
        return [line("loss = your function of the outputs and the targets", equals(result))]
    names, p = _predictions(run)
    lines = []
    if names != run.columns[-1].names:
        function = _activation_of(kind)
        lines.append(
            line(f"This loss first makes probabilities: p = {function}(y)", f"≈ {preview(p, 60)}")
        )
    used = np.flatnonzero(run.targets) if kind == "cross_entropy" else np.arange(len(p))
    if len(used) > MAX_TERMS:
        return [*lines, line(f"loss = {kind}(outputs, targets)", equals(result))]
    t, n = run.targets[used], len(used)
    formula = _written(kind, [names[j] for j in used], ["target"] * n, t)
    template = _written(kind, slots(2 * n)[:n], slots(2 * n)[n:], t)

    def compute(*numbers: Any) -> Any:
        p, t = np.array(numbers[:n]), np.array(numbers[n:])
        if kind == "mse":
            return ((p - t) ** 2).mean()
        yes = (t * np.log(np.where(t == 0, 1, p))).sum()
        no = ((1 - t) * np.log(np.where(t == 1, 1, 1 - p))).sum()
        return -yes if kind == "cross_entropy" else -(yes + no) / n

    return [*lines, line(f"loss = {formula}", worked(template, compute, [*p[used], *t], result))]


def slope(run: Run, name: str, j: int) -> str:
    """The line for the gradient that the loss passes to output j, or straight to its sum."""
    kind, last = _kind(run), run.columns[-1]
    result = run.gradient(last.output if last.output in run.gradients else last.z)[j]
    if not kind:
        return line(f"{name}, through your loss,", equals(result))
    names, p = _predictions(run)
    n = 1 if kind == "cross_entropy" else len(p)  # the others are means over the outputs
    template, rule = "«0» − «1»", lambda p, t: (p - t) / n
    if kind == "mse":
        template, rule = "2 × («0» − «1»)", lambda p, t: 2 * (p - t) / n
    elif kind == "binary_cross_entropy":
        template, rule = "(«0» − «1») / («0» × (1 − «0»))", lambda p, t: (p - t) / (p - p * p) / n
    elif n > 1:
        template = f"({template})"
    if n > 1:
        template += f" / {n}"
    formula = template.replace("«0»", names[j]).replace("«1»", "target")
    return line(f"{name} = {formula}", worked(template, rule, [p[j], run.targets[j]], result))


def _kind(run: Run) -> str:
    """The name of the built-in loss, if that was applied straight to the outputs or their sums."""
    last, node = run.columns[-1], run.loss
    if node.op is None or node.op.name not in losses.__all__:
        return ""
    if node.inputs[0] is last.output or (node.inputs[0] is last.z and "entropy" in node.op.name):
        return str(node.op.name)
    return ""


def _predictions(run: Run) -> tuple[list[str], Array]:
    """What the loss compares with the targets: the outputs, or probabilities made of them."""
    kind, last = _kind(run), run.columns[-1]
    if kind in ("mse", "binary_cross_entropy") or run.loss.inputs[0] is not last.output:
        return last.names, last.outputs
    names = [f"p{j + 1}" for j in range(last.output.size)]
    return names, activate(_activation_of(kind), last.outputs)


def _activation_of(kind: str) -> str:
    """What a loss that takes logits applies to them."""
    return "softmax" if kind == "cross_entropy" else "sigmoid"


def _written(kind: str, predictions: list[str], targets: list[str], numbers: Array) -> str:
    terms = []
    for p, t, target in zip(predictions, targets, numbers, strict=True):
        if kind == "mse":
            terms.append(f"({p} − {t})²")
        elif target == 1:
            terms.append(f"ln({p})")
        elif target == 0:
            terms.append(f"ln(1 − {p})")
        else:
            terms += [f"{t} × ln({p})", f"(1 − {t}) × ln(1 − {p})"]
    total = terms[0] if len(terms) == 1 else f"({' + '.join(terms)})"
    if len(numbers) > 1 and kind != "cross_entropy":
        total += f" / {len(numbers)}"
    return total if kind == "mse" else f"−{total}"
