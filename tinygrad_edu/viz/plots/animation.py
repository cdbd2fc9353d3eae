"""A GIF of a model as it learns."""

import io
from typing import Any

import numpy as np

from ...nn import Module
from ...support.checks import check_count
from ...support.files import FilePath, write_file
from ...training import History, fit
from ...training.loop import asks_to_stop
from ...training.task import Task
from ...value import ArrayLike
from ..diagram import checked_path
from .axes import span_around
from .boundary import plot_boundary
from .points import MAX_CLASSES
from .regression import plot_fit

FRAME_MILLISECONDS = 166


def animate(
    model: Module,
    X: ArrayLike,
    y: ArrayLike,
    path: FilePath,
    epochs: int = 200,
    frames: int = 30,
    **options: Any,
) -> History:
    """Train `model` with `fit` and its options, and write a GIF of it as it learns.

    The frames are those of `plot_boundary` for classes in a plane, and else of `plot_fit`.
    """
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from PIL import Image

    file = checked_path(path, (".gif",))
    # The frames are closer together early on, when the model changes fastest.
    marks = np.linspace(0, 1, check_count("frames", frames, least=2)) ** 2
    wanted = set(np.ceil(marks * check_count("epochs", epochs)))
    task = Task(model, X, y, options.get("loss"), options.get("batch_size", 32))
    own_on_epoch = options.pop("on_epoch", None)
    plot = plot_boundary if _has_boundary(task) else plot_fit
    figure = Figure(figsize=(5.4, 4.4), layout="constrained")
    ax, images = figure.add_subplot(), list[Image.Image]()

    def take_frame(title: str) -> None:
        ax.clear()
        plot(model, X, y, ax=ax).set_title(title)
        if plot is plot_fit:  # a view that followed the model would hide how it moves
            ax.set_ylim(*span_around(task.y, 0.15, "linear")[[0, -1]])
        png = io.BytesIO()
        with rc_context({"savefig.bbox": None}):  # all frames have one size
            figure.savefig(png, format="png", dpi=90)
        images.append(Image.open(png).convert("RGB"))
        figure.set_layout_engine("none")  # so that the frames do not jitter

    def on_epoch(history: History) -> object:
        stop = own_on_epoch(history) if own_on_epoch else False
        if len(history.loss) in wanted or asks_to_stop(stop):
            take_frame(f"epoch {len(history.loss)}, loss {history.loss[-1]:.3g}")
        return stop

    schema = model.data_schema
    model.data_schema = task.schema  # the first frame needs the labels too
    try:
        take_frame("epoch 0")
    finally:
        model.data_schema = schema
    history = fit(model, X, y, epochs=epochs, on_epoch=on_epoch, **options)
    gif = io.BytesIO()
    timing = {"duration": FRAME_MILLISECONDS, "loop": 0}
    images[0].save(gif, "GIF", save_all=True, append_images=images[1:], **timing)
    write_file(file, gif.getvalue())
    return history


def _has_boundary(task: Task) -> bool:
    """Classes in a plane have one. So do a few whole numbers, such as -1 and +1 for a tanh."""
    if task.has_classes:
        return task.X.shape[1:] != (1,)  # over one input, the sigmoid's curve shows more
    few = task.y.size == len(task.y) and len(np.unique(task.y)) <= MAX_CLASSES
    return task.X.shape[1:] == (2,) and few and not (task.y % 1).any()
