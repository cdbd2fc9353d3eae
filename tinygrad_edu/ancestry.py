"""Looking back through a graph, without computing anything."""

from collections.abc import Collection

from . import ops
from .engine import Value


def ancestry(result: Value, stop: Collection[Value] = ()) -> list[Value]:
    """`result` and all that it came from, oldest first, without looking behind those in `stop`."""
    nodes, seen = [result], {result}
    for node in nodes:
        for x in () if node in stop else node.inputs:
            if x not in seen:
                seen.add(x)
                nodes.append(x)
    return sorted(nodes, key=lambda node: -node._serial)


def origin(x: Value) -> ops.Op | None:
    """The one op that computed x's numbers, behind any that only moved them about."""
    if x.op not in ops.MOVES:
        return x.op
    nodes, seen, sources = [x], {x}, set()
    for node in nodes:
        if node.inputs and node.op in ops.MOVES:
            nodes += set(node.inputs) - seen
            seen.update(node.inputs)
        else:
            sources.add(node.op)
    return sources.pop() if len(sources) == 1 else None
