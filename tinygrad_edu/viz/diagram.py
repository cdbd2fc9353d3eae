"""What `draw` and `draw_network` return: a picture that can be shown and saved."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

import graphviz

from ..support.files import FilePath, write_file
from .labels import BOX, FONT_SIZE, GAP, GREY, TEXT, blanked, label, paragraph, text
from .printing import to_print
from .svg import to_svg

FONT = {"fontname": "Arial,Liberation Sans,DejaVu Sans,sans-serif", "fontsize": str(FONT_SIZE)}


class Diagram:
    """A picture that shows in a notebook. Restyle it through `digraph`, a graphviz.Digraph."""

    def __init__(self, engine: str = "dot", **graph_attr: str) -> None:
        self.digraph = graphviz.Digraph(
            engine=engine,
            # Its own white ground keeps the picture legible on a dark page.
            graph_attr={**FONT, "bgcolor": "white", "pad": "0.15", **graph_attr},
            node_attr={**FONT, "color": GREY, "style": "filled", "fillcolor": "white"},
            edge_attr={**FONT, "color": GREY},
        )

    def finish(self, legend: list[str], notice: str) -> None:
        """Write the legend, and a notice of what is left out."""
        self.digraph.attr(label=label(text(""), *legend, *paragraph(notice, "name")))

    def erase_answers(self, width: int) -> None:
        """Put an empty box of this width in the place of each. Those of an array touch."""
        self.digraph.graph_attr["pad"] = "0.06"  # the paper has margins of its own
        box = BOX.format(width)
        lines = [TEXT.sub(partial(blanked, box), line) for line in self.digraph.body]
        self.digraph.body = [line.replace(box + GAP, box) for line in lines]

    def save(self, path: FilePath) -> Path:
        """Write an .svg, .png, .pdf or .dot file, and return its path."""
        file = checked_path(path, (".svg", ".png", ".pdf", ".dot"))
        return write_file(file, self._render(file.suffix.lower()))

    def _render(self, suffix: str) -> bytes:
        graph = self.digraph.copy()
        graph.graph_attr.setdefault("layout", graph.engine)  # which `dot` then uses for its own
        if suffix == ".png":
            graph.graph_attr.setdefault("dpi", "144")
        source: str = graph.source
        if suffix == ".svg":
            return to_svg(source, graph.node_attr["fontname"]).encode()
        return source.encode() if suffix == ".dot" else to_print(source, suffix)

    def _repr_svg_(self) -> str:
        svg = self._render(".svg").decode()
        return svg[svg.index("<svg") :]


def checked_path(path: FilePath, suffixes: Collection[str]) -> Path:
    file = Path(path).expanduser()
    if file.suffix.lower() not in suffixes:
        raise ValueError(
            f"Expected a known file type, got {file.name!r}. End it in {' or '.join(suffixes)}."
        )
    file.parent.mkdir(parents=True, exist_ok=True)
    return file
