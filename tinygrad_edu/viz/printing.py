"""A diagram as a PNG or a PDF, for which Graphviz needs a font.

On Linux it finds fonts through Fontconfig, which reads its settings once per process, and may
print warnings about them. So it runs in a process of its own, whose settings add matplotlib's
fonts. On macOS it draws with Quartz, which ignores those settings and has the system's fonts.
"""

import html
import os
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAM = """
import sys
graph, picture, *folders = sys.argv[1:]
sys.path += folders  # last, so that no file of the user's stands in for a library
import pygraphviz
pygraphviz.AGraph(graph).draw(picture, prog="dot")
"""


def to_print(source: str, suffix: str) -> bytes:
    """Draw a graph that is written in the DOT language, as a ".png" or ".pdf"."""
    import matplotlib  # here, as it loads slowly

    if not sys.executable:
        raise RuntimeError(
            f"Expected a Python that can be started again to draw a {suffix}, got an empty "
            "sys.executable. Save an .svg, or set sys.executable to the path of this Python."
        )
    usual = html.escape(os.environ.get("FONTCONFIG_FILE", "fonts.conf"))
    spare = html.escape(matplotlib.get_data_path())
    with tempfile.TemporaryDirectory() as folder:
        settings, graph, picture = (Path(folder, "ours" + x) for x in (".conf", ".dot", suffix))
        graph.write_text(source, "utf-8")
        settings.write_text(
            f'<fontconfig><include ignore_missing="yes">{usual}</include>'
            f"<dir>{spare}/fonts/ttf</dir></fontconfig>",
            "utf-8",
        )
        done = subprocess.run(
            # -P keeps the working folder out of its own sys.path.
            [sys.executable, "-P", "-c", PROGRAM, graph, picture, *map(str, sys.path)],
            env=os.environ | {"FONTCONFIG_FILE": str(settings)},
            capture_output=True,
        )
        if done.returncode:
            raise RuntimeError(
                f"Expected Graphviz to draw a {suffix}, but it ended with code {done.returncode}. "
                "Check any changes to `digraph`, or save an .svg. It said:\n"
                + done.stderr.decode(errors="replace")
            )
        return picture.read_bytes()
