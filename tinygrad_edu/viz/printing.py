"""A diagram as a PNG or a PDF, for which Graphviz needs a font.

It finds fonts through Fontconfig, which reads its settings once per process, and may print
warnings about them. So it runs in a process of its own, whose settings add matplotlib's fonts.
"""

import html
import os
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAM = "import sys, pygraphviz; pygraphviz.AGraph(sys.argv[1]).draw(sys.argv[2], prog='dot')"


def to_print(source: str, suffix: str) -> bytes:
    """Draw a graph that is written in the DOT language, as a ".png" or ".pdf"."""
    import matplotlib  # here, as it loads slowly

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
            [sys.executable, "-P", "-c", PROGRAM, graph, picture],  # -P: no modules from the cwd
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
