"""The page that both walkthroughs share: a picture, and slides that light up parts of it."""

import collections
import html
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from string import Template

from ...support.files import FilePath, write_file
from ..diagram import Diagram, checked_path
from ..labels import printable, width

HIDE_ANSWERS = "#picture :is(.value, .output, .gradient, .delta, .rule) { visibility: hidden }"
KEYS = (
    "Keys: ← → to step, ↑ ↓ to scroll a long step, Tab and Enter to choose a part, "
    "Shift and an arrow to move the picture."
)


@dataclass
class Line:
    """A formula or a remark, and in bold the numbers that follow it."""

    formula: str
    arithmetic: str = ""

    def __str__(self) -> str:
        return f"<p><span>{escape(self.formula)}</span> <b>{html.escape(self.arithmetic)}</b></p>"


Body = list[Line | str]  # a str is HTML


@dataclass
class Slide:
    """One step. It names the parts of the picture by CSS selectors."""

    phase: str
    title: str
    body: Body
    about: Sequence[str]  # a click on one of these leads here. The first is always kept in view
    uses: Sequence[str] = ()  # highlighted along with those
    style: str = ""  # CSS that holds from this slide on
    writes: dict[str, list[str]] = field(default_factory=dict)  # new words for these texts


def reveal(part: str, roles: str) -> str:
    """CSS that shows the texts with these roles, in a part of the picture."""
    return f"{part} :is({roles}) {{ visibility: inherit }}"


def define(words: str) -> str:
    """Small print that explains a term, for a reader who has not met it."""
    return f"<aside>{html.escape(words)}</aside>"


def escape(words: str) -> str:
    return html.escape(printable(words))


@dataclass
class Walkthrough:
    """One self-contained web page, in `html`. It shows in a notebook."""

    html: str = field(repr=False)

    def save(self, path: FilePath) -> Path:
        """Write an .html file, and return its path."""
        return write_file(checked_path(path, (".html", ".htm")), self.html.encode())

    def _repr_html_(self) -> str:
        # A frame of its own keeps each page's ids, styles and keys apart from the others'.
        # The advice under it shows only where the front end has taken the frame out.
        return (
            '<div><iframe class="walkthrough" title="Backpropagation, step by step" '
            'sandbox="allow-scripts" style="width:100%;height:640px;border:0" '
            f'srcdoc="{html.escape(self.html)}"></iframe>'
            "<p>To see this walkthrough, run the cell again or trust the notebook. "
            'Or call .save("steps.html") on it, and open that file.</p>'
            "<style>iframe.walkthrough + p { display: none }</style></div>"
        )


def page(title: str, diagram: Diagram, notice: str, slides: Sequence[Slide]) -> Walkthrough:
    """`notice` says what the picture leaves out."""

    def read(name: str) -> str:
        return (files(__package__) / name).read_text("utf-8")

    # A strip along the slider, with a stretch for each phase
    lengths = collections.Counter(slide.phase for slide in slides)
    phases = [f'<button class="{x}" style="flex: {n}">{x}</button>' for x, n in lengths.items()]
    return Walkthrough(
        Template(read("page.html")).substitute(
            title=escape(title),
            css=read("page.css"),
            script=read("camera.js") + read("page.js"),
            svg=diagram._repr_svg_(),
            notice=notice,
            slides="\n".join(map(_item, slides)),
            phases="".join(phases),
        )
    )


def _item(slide: Slide) -> str:
    writes = {part: [(x, width(x)) for x in texts] for part, texts in slide.writes.items()}
    data = vars(slide) | {"writes": writes, "body": None}  # the script needs all but the body
    content = f"<h2>{escape(slide.title)}</h2>{''.join(map(str, slide.body))}"
    return f'<li data-slide="{html.escape(json.dumps(data))}">{content}</li>'
