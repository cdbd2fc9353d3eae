"""The page that both walkthroughs share: a picture, and slides that light up parts of it."""

import html
import itertools
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from string import Template

from ...support.files import FilePath, write_file
from ..diagram import Diagram, checked_path
from ..labels import printable


@dataclass
class Slide:
    """One step. The picture's parts go by their ids, and from `shows` on by CSS selectors."""

    phase: str
    title: str
    body: Sequence[str]  # pieces of HTML, as from `line`
    lit: Sequence[str] = ()  # highlighted, and kept in view
    about: Sequence[str] = ()  # a click on one of these leads here
    shows: Sequence[str] = ()  # hidden until this slide
    hides: Sequence[str] = ()  # and hidden again from this one
    writes: dict[str, list[str]] = field(default_factory=dict)  # new words for these texts


def line(formula: str, arithmetic: str = "") -> str:
    """A formula or a remark, and in bold the numbers that follow it."""
    return f"<p><span>{escape(formula)}</span> <b>{html.escape(arithmetic)}</b></p>"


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


def page(diagram: Diagram, slides: Sequence[Slide], notice: str, key: str = "") -> Walkthrough:
    """`notice` says what the picture leaves out, and `key` how to read it."""
    assets = files(__package__)

    def read(name: str) -> str:
        return (assets / name).read_text("utf-8")

    return Walkthrough(
        Template(read("page.html")).substitute(
            css=read("page.css"),
            script=read("camera.js") + read("page.js"),
            svg=diagram._repr_svg_(),
            notice=html.escape(notice),
            key=html.escape(key),
            slides="\n".join(map(_item, slides)),
            phases=_phase_buttons(slides),
        )
    )


def _item(slide: Slide) -> str:
    data = {key: item for key, item in vars(slide).items() if key not in ("title", "body")}
    content = f"<h2>{escape(slide.title)}</h2>{''.join(slide.body)}"
    return f'<li data-slide="{html.escape(json.dumps(data))}">{content}</li>'


def _phase_buttons(slides: Sequence[Slide]) -> str:
    """A strip along the slider, with a stretch for each phase."""
    buttons, start = [], 0
    for phase, group in itertools.groupby(slide.phase for slide in slides):
        count = len(list(group))
        look = f'class="{phase.lower()}" style="flex-grow: {count}"'
        buttons.append(f'<button {look} value="{start}">{phase}</button>')
        start += count
    return "".join(buttons)
