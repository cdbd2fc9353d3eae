"""What the diagrams share: colours, safe text, and saving."""

import html
from collections.abc import Collection, Sequence
from pathlib import Path

import graphviz

from ..support.files import FilePath, write_file
from .rendering import render

# Blue and vermilion, which colour-blind readers tell apart. Shapes and dashes repeat each message.
BLUE, VERMILION, GREEN, INK, GREY = "#0072b2", "#b34700", "#00785a", "#1a1a1a", "#5f6b76"
PALE_BLUE, PALE_GREY, PALE_YELLOW = "#d6e9f8", "#e9ecef", "#fdf0c2"
MAX_LABEL = 200  # characters


class Diagram:
    """A picture that shows in a notebook. Restyle it through `digraph`, a graphviz.Digraph."""

    def __init__(self, engine: str = "dot", **graph_attr: str) -> None:
        font = {"fontname": "Arial,Liberation Sans,sans-serif", "fontcolor": INK}
        self.digraph = graphviz.Digraph(
            engine=engine,
            # Its own white ground keeps the picture legible on a dark page.
            graph_attr={**font, "bgcolor": "white", "pad": "0.15", **graph_attr},
            node_attr={**font, "color": GREY, "style": "filled", "fillcolor": "white"},
            edge_attr={**font, "color": GREY},
        )

    def save(self, path: FilePath) -> Path:
        """Write an .svg, .png, .pdf or .dot file, and return its path."""
        file = checked_path(path, (".svg", ".png", ".pdf", ".dot"))
        return write_file(file, self._render(file.suffix.lower()[1:]))

    def _render(self, form: str) -> bytes:
        graph = self.digraph.copy()
        graph.graph_attr.setdefault("layout", graph.engine)  # for `dot`, which reads a .dot file
        source = str(graph.source)
        return source.encode() if form == "dot" else render(source, form, graph.engine)

    def _repr_svg_(self) -> str:
        svg = self._render("svg").decode()
        return svg[svg.index("<svg") :]


def checked_path(path: FilePath, suffixes: Collection[str]) -> Path:
    file = Path(path).expanduser()
    if file.suffix.lower() not in suffixes:
        raise ValueError(
            f"Expected a known file type, got {file.name!r}. End it in {' or '.join(suffixes)}."
        )
    file.parent.mkdir(parents=True, exist_ok=True)
    return file


def printable(words: str) -> str:
    """Words on one line, with control characters spelled out, and cut at MAX_LABEL."""
    kept = words if len(words) <= MAX_LABEL else words[:MAX_LABEL] + "…"
    return "".join(c if c.isprintable() or c in "\u200c\u200d\xa0" else repr(c)[1:-1] for c in kept)


def text(words: str, color: str = INK, size: int = 14, bold: bool = False) -> str:
    """Words for a Graphviz label that show as they were typed."""
    # Graphviz reads \N and its like even in these labels, and trips over a lone "]".
    safe = html.escape(printable(words)).replace("\\", "\\\\").replace("]", "&#93;") or " "
    if safe.endswith(" "):  # a browser would drop it, and run into the next text
        safe = safe[:-1] + "\xa0"
    return f'<font color="{color}" point-size="{size}">{f"<b>{safe}</b>" if bold else safe}</font>'


def label(*lines: str) -> str:
    """Lines from `text`, one under the other."""
    rows = "".join(f"<tr><td>{line}</td></tr>" for line in lines)
    return f'<<table border="0" cellspacing="0" cellpadding="1">{rows}</table>>'


def cells(rows: Sequence[Sequence[str]], color: str, size: int) -> str:
    """Rows and columns of words, as one line for `label`."""
    gap = '<td width="5"></td>'
    lines = [gap.join(f"<td>{text(cell, color, size)}</td>" for cell in row) for row in rows]
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    return f'<table border="0" cellspacing="0" cellpadding="1">{body}</table>'
