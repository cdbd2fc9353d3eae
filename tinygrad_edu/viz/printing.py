"""Calling the Graphviz library that comes with pygraphviz: safely, quietly, and with a font."""

import contextlib
import ctypes
import functools
import importlib
import os
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

import pygraphviz

_lock = threading.Lock()  # Graphviz keeps global state, and aborts Python if two threads share it


def render(source: str, form: str, engine: str) -> bytes:
    """Lay out a graph in the DOT language, and draw it as "svg", "png" or "pdf"."""
    with _lock:
        _load_fonts()
        with contextlib.closing(pygraphviz.AGraph(string=source)) as graph:
            if form == "png" and not graph.graph_attr.get("dpi"):
                graph.graph_attr["dpi"] = 144
            return bytes(graph.draw(format=form, prog=engine))


@functools.cache
def _load_fonts() -> None:
    """Start the wheel's Fontconfig, and add matplotlib's font for machines that have none."""
    import matplotlib

    library = ctypes.CDLL(importlib.import_module("pygraphviz._graphviz").__file__)
    if not hasattr(library, "FcConfigAppFontAddFile"):  # this Graphviz uses the system's fonts
        return
    # The wheel's Fontconfig is older than a sample file of Debian's, and warns as it reads it.
    with _stderr_without(b'unknown element "reset-dirs"'):
        for name in "DejaVuSans.ttf", "DejaVuSans-Bold.ttf":
            font = Path(matplotlib.get_data_path(), "fonts", "ttf", name)
            library.FcConfigAppFontAddFile(None, os.fsencode(font))


@contextlib.contextmanager
def _stderr_without(noise: bytes) -> Iterator[None]:
    """Hold back what C code writes to file descriptor 2, and pass on all lines but the noise."""
    if sys.__stderr__ is None:  # a program that was started without one
        yield
        return
    with tempfile.TemporaryFile() as held, open(os.dup(2), "wb") as stderr:
        os.dup2(held.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr.fileno(), 2)
            held.seek(0)
            stderr.writelines(line for line in held if noise not in line)
