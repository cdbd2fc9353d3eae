"""A diagram as an SVG that is the same on every machine.

Graphviz would measure each text in whatever font the machine has. So it lays out an empty cell
in the place of each, and the texts go in afterwards. A browser fits them to their `textLength`.
"""

import contextlib
import html
import re
import threading

from .labels import BOLD, COLORS, FONT_SIZE, INK, TEXT, width

# What Graphviz draws for such a cell. Its colour is its number, and all but transparent.
EMPTY_CELL = re.compile(r'<polygon fill="#(\w+)" fill-opacity="0.0039\d*" .*?points="(.*?)"/>')
# A browser prints the file whole, on a page that lies on its side. This style stands before the
# <svg>, and so stays out of a notebook or a page that takes the picture in.
ON_ONE_PAGE = (
    '<?xml-stylesheet type="text/css" href="data:text/css,@page{size:landscape;margin:1cm}'
    '@media%20print{svg{max-width:100%25;max-height:100%25}}"?>\n'
)
_lock = threading.Lock()  # Graphviz keeps global state, and aborts Python if two threads share it


def to_svg(source: str, font: str) -> str:
    """Draw a graph that is written in the DOT language."""
    import pygraphviz  # here, as the plots do without it

    texts: list[str] = []
    letters = f'font-family="{html.escape(font)}" font-size="{FONT_SIZE}"'

    def take_out(found: re.Match[str]) -> str:
        role, words = found[1], found[2].replace("\\\\", "\\")
        length, color = width(html.unescape(words), role), COLORS.get(role, INK)
        weight = "bold" if role in BOLD else "normal"
        look = f'class="{role}" fill="{color}" font-weight="{weight}"'
        texts.append(f'{look} textLength="{length}" lengthAdjust="spacingAndGlyphs">{words}')
        size = f'fixedsize="true" width="{length + 1:.0f}" height="{FONT_SIZE + 2}"'
        return f'<td {size} bgcolor="#{len(texts) - 1:06x}01"></td>'

    def put_in(found: re.Match[str]) -> str:
        left, bottom, _, _, right, top = map(float, re.split("[ ,]", found[2])[:6])
        place = f'x="{(left + right) / 2:g}" y="{(top + bottom) / 2:g}" dy="0.35em"'
        return f'<text {place} text-anchor="middle" {letters} {texts[int(found[1], 16)]}</text>'

    with _lock, contextlib.closing(pygraphviz.AGraph(string=TEXT.sub(take_out, source))) as graph:
        svg = graph.draw(format="svg", prog="dot").decode()
    # A browser would show Graphviz's names for the parts, such as w1_0_0, as their tooltips.
    svg = re.sub("<title>.*</title>", "", svg)
    return EMPTY_CELL.sub(put_in, svg.replace("<svg", ON_ONE_PAGE + "<svg"))
