"""The one walk that lists a graph, for all who look at one without computing."""

from collections.abc import Callable

from ..engine import N


def ancestry(result: N, wanted: Callable[[N], object] = lambda x: True) -> list[N]:
    """`result` and the nodes behind it, oldest first. The walk enters only `wanted` nodes."""
    found, seen = [result], {result}
    for node in found:  # the list grows as we go, until no new input turns up
        for x in node.inputs:
            if x not in seen and wanted(x):
                seen.add(x)
                found.append(x)
    return sorted(found, key=lambda node: node.born)
