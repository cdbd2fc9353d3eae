"""The formulas that a reader needs for a graph's ops, also for the user's own."""

from collections.abc import Iterable, Mapping

from .. import ops
from ..teaching.notation import formula
from ..teaching.writing.formulas import rule_formulas
from ..value import Op, Value, is_variadic, more_ops
from .terms import definitions

UNWRITTEN = "[…]"


def defined(nodes: Iterable[Value], names: Mapping[Value, str]) -> list[str]:
    """What the ops of these nodes compute, where their names do not say it."""
    found = []
    for node in nodes:
        found += definitions(node.op)
        if isinstance(node.op, Op) and node.op not in (more_ops.stack, more_ops.concatenate):
            call = formula(node, [names.get(x, "…") for x in node.inputs])
            found.append(f"{call} = {UNWRITTEN if is_variadic(node.op) else _own(node, names)}")
    return found


def _own(node: Value, names: Mapping[Value, str]) -> str:
    """The function of a user's Op. It is written as the rule of a twin that just calls it."""
    twin = node.new(node.result, True)
    rules = [lambda g, y, *args: node.op.forward(*args)] * len(node.inputs)
    twin.op, twin.inputs, twin.args = ops.Op("", node.op.forward, *rules), node.inputs, node.args
    return next(filter(None, rule_formulas(twin, names)), UNWRITTEN)


def shares(node: Value, names: Mapping[Value, str], g: str = "g") -> list[tuple[Value, str]]:
    """Each input that needs a gradient, with the formula for its share of `g`."""
    pairs = zip(node.inputs, rule_formulas(node, names, g), strict=True)
    return [(x, share or UNWRITTEN) for x, share in pairs if x.requires_grad]
