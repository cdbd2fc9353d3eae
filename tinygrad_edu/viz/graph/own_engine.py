"""A graph from another engine, such as a student's, copied into Values for drawing."""

from collections.abc import Collection, Set
from typing import Any

from ... import ops
from ...teaching.notation import INFIX
from ...value import Value

SIGNS = {op.name: op for op in INFIX} | {"*": ops.multiply}
ANY_ORDER = "+", "*", "×"


def copy_graph(result: Any) -> tuple[Value, dict[Value, Any]]:
    """A Value for `result`, and each Value's original `grad`. No op or rule is called."""
    nodes, seen = [result], {id(result)}  # by id, as a node with __eq__ may have no hash
    for node in nodes:  # the list grows as we go
        for x in list(_inputs_of(node))[::-1]:
            if id(x) not in seen:
                seen.add(id(x))
                nodes.append(x)

    # The farthest nodes are copied first, so that the names v1, v2 ... run from left to right.
    copies = {
        id(node): Value(node.data, getattr(node, "label", None) or "") for node in nodes[::-1]
    }
    for node in nodes:
        copy = copies[id(node)]
        copy.inputs = tuple(copies[id(x)] for x in _inputs_of(node))
        copy.args = tuple(x.numbers for x in copy.inputs)
        if copy.inputs:
            copy.op = _op_of(node)
        else:
            copy.requires_grad = getattr(node, "requires_grad", True)
    return copies[id(result)], {copies[id(node)]: node.grad for node in nodes}


def _inputs_of(node: Any) -> Collection[Any]:
    inputs = "_prev" if hasattr(node, "_prev") else "inputs"  # _prev is micrograd's name
    for name in "data", "grad", inputs:
        if not hasattr(node, name):
            raise TypeError(
                f"Expected a node with data, grad and inputs, got {type(node).__name__}, which "
                f"has no {name}. Pass a result whose inputs are all nodes, and are kept under "
                "the name inputs or _prev; draw_network(model) shows a model itself."
            )
    found = getattr(node, inputs)
    if not isinstance(found, Collection):
        raise TypeError(
            f"Expected a tuple of nodes as inputs, got {type(found).__name__}. "
            "Write () for none, and (x,) with its comma for one."
        )
    return found


def _op_of(node: Any) -> ops.Op:
    """An op that is written as the node's is. It may have an Op, a function, a name or nothing."""
    op = getattr(node, "op", None) or getattr(node, "_op", None) or "f"
    name = str(getattr(op, "name", getattr(op, "__name__", op)))
    inputs = _inputs_of(node)
    # A set forgets order and repeats: {a, b} may be from a - b or b - a, and {a} from a * a.
    is_set = isinstance(inputs, Set)
    if len(inputs) == 2 and name in (ANY_ORDER if is_set else SIGNS):
        return SIGNS[name]
    if is_set:
        name += " of the set " if len(inputs) > 1 else " of "
    return ops.Op(name, lambda: node.data)
