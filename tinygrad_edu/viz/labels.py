"""Text in a diagram: Graphviz's labels, which are tables with one text in each cell."""

import functools
import html
import re
import textwrap
import unicodedata
from collections.abc import Iterable

# Blue and vermilion, which colour-blind readers tell apart. Shapes and dashes repeat each message.
BLUE, VERMILION, GREEN, INK, GREY = "#0072b2", "#b34700", "#00785a", "#1a1a1a", "#5f6b76"
PALE_BLUE, PALE_GREY, PALE_YELLOW = "#d6e9f8", "#e9ecef", "#fdf0c2"
FONT_SIZE = 12
MAX_LABEL = 200  # characters

# A text's role gives it its colour and weight. In an SVG it is the text's class.
COLORS = {"note": GREY, "rule": VERMILION, "gradient": VERMILION, "delta": VERMILION}
BOLD = ("name", "weight", "output", "delta")
TEXT = re.compile(r'<td port="(\w+)"><font [^>]*>(?:<b>)?([^<]*).*?</td>')  # its role and words
# For a worksheet: the roles of what is computed, the number that ends such a text, and its box
ANSWERS = ("value", "output", "gradient", "delta")
NUMBER = re.compile(r"(\d|nan|inf)\)?$")
BOX = f'<td border="1" color="{GREY}" bgcolor="white" height="24" width="{{}}"></td>'
GAP = '<td width="6"></td>'  # between the cells of a row

# Arial's letters, as shares of the font size. Capitals take 0.7, and the others 0.56.
WIDTHS = dict.fromkeys(" .,:;!|'/[]fijltI", 0.28) | dict.fromkeys("()-*r²³", 0.35)
WIDTHS |= dict.fromkeys("mMW%", 0.86) | dict.fromkeys("@…⋮", 1) | {"w": 0.74}


def printable(words: str) -> str:
    """Words on one line, with control characters spelled out, and cut at MAX_LABEL."""
    kept = words if len(words) <= MAX_LABEL else words[:MAX_LABEL] + "…"
    if kept.isprintable():
        return kept
    return "".join(c if c.isprintable() or c in "\u200c\u200d\xa0" else repr(c)[1:-1] for c in kept)


def text(words: str, role: str = "plain") -> str:
    """A cell whose words show as they were typed."""
    # Graphviz reads \N and its like even in these labels, and trips over a lone "]".
    safe = html.escape(printable(words)).replace("\\", "\\\\").replace("]", "&#93;") or " "
    if role in BOLD:
        safe = f"<b>{safe}</b>"
    return f'<td port="{role}"><font color="{COLORS.get(role, INK)}">{safe}</font></td>'


def paragraph(words: str, role: str = "plain") -> list[str]:
    """A cell for each line of a text that may be long."""
    return [text(line, role) for line in textwrap.wrap(words, MAX_LABEL)]


def table(rows: Iterable[Iterable[str]]) -> str:
    """Rows of cells, as one cell."""
    body = "".join(f"<tr>{GAP.join(row)}</tr>" for row in rows)
    return f'<td><table border="0" cellspacing="0" cellpadding="0">{body}</table></td>'


def label(*cells: str) -> str:
    """Cells, one under the other, as the label of a node, an edge or a graph."""
    rows = "".join(f"<tr>{cell}</tr>" for cell in cells)
    return f'<<table border="0" cellspacing="1" cellpadding="0">{rows}</table>>'


def blanked(box: str, found: re.Match[str]) -> str:
    """A TEXT with an empty box for its number, if that is an answer: "grad 3" becomes "grad ▭"."""
    role, words = found.groups()
    if role not in ANSWERS or not NUMBER.search(words):
        return found[0]
    before = html.unescape(words.rpartition(" ")[0])
    return table([[text(before, role), box]]) if before else box


def width(words: str, role: str = "plain") -> float:
    """The room that words get, in points. It does not depend on the fonts of the machine."""
    size = 1.06 * FONT_SIZE if role == "name" else FONT_SIZE  # bold letters are wider, digits not
    return round(size * sum(map(_letter_width, words)), 1)


@functools.cache
def _letter_width(letter: str) -> float:
    if unicodedata.east_asian_width(letter) in ("W", "F"):  # wide, as Chinese is
        return 1
    if unicodedata.category(letter) == "Mn":  # an accent on the letter before it
        return 0
    return WIDTHS.get(letter, 0.7 if letter.isupper() else 0.56)
