"""`fit`: the usual training loop, with checks before it and a record of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..nn import Module, Seed
from ..nn.tables import check_columns, column_names
from ..optim import SGD, Adam, Optimizer
from ..support.checks import check_choice, check_count
from ..value import Value
from .task import Loss, Task

_OPTIMIZERS: dict[str, tuple[Callable[..., Optimizer], float]] = {
    "adam": (Adam, 0.01),
    "sgd": (SGD, 0.1),
}


@dataclass(repr=False)
class History:
    """One number per epoch in each list that applies; the others are empty.

    `loss` and `accuracy` are means over the epoch's batches, each before its step. The
    validation figures are measured after the epoch.
    """

    loss: list[float] = field(default_factory=list)
    accuracy: list[float] = field(default_factory=list)
    val_loss: list[float] = field(default_factory=list)
    val_accuracy: list[float] = field(default_factory=list)

    def __repr__(self) -> str:
        last = [f", {name} {curve[-1]:.4g}" for name, curve in vars(self).items() if curve]
        return f"History({len(self.loss)} epochs{''.join(last)})"


def fit(
    model: Module,
    X: Any,
    y: Any,
    *,
    epochs: int = 200,
    lr: float | None = None,
    batch_size: int | None = 32,
    optimizer: str | Optimizer = "adam",
    loss: Loss | None = None,
    validation: tuple[Any, Any] | None = None,
    seed: Seed = None,
    progress: bool | None = None,
    on_epoch: Callable[[History], Any] | None = None,
) -> History:
    """Train `model` on the rows X and targets y, from the weights that it has.

    optimizer: "adam" (lr 0.01), "sgd" (lr 0.1), or an optimizer of your own.
    batch_size: rows per step, shuffled by `seed`; None takes all rows at once.
    loss: a function of (output, target). By default a sigmoid output gets binary
        cross-entropy, a softmax output cross-entropy, and any other squared error.
    validation: (X, y) to measure after each epoch and not to train on.
    progress: whether runs of over a second show a bar. By default they do on a terminal.
    on_epoch: called with the History after each epoch. Training stops if it returns True.
    """
    from tqdm import tqdm  # here, to keep `import tinygrad_edu` quick

    task = Task(model, X, y, loss)
    held_out = None if validation is None else _validation_task(model, X, validation, loss)
    rows = len(task.X)
    size = rows if batch_size is None else check_count("batch_size", batch_size)
    rounds, rng = range(check_count("epochs", epochs)), np.random.default_rng(seed)
    stepper, history = _make_optimizer(optimizer, model, lr), History()
    task.check_nothing_is_missed(stepper.params)
    hide = None if progress is None else not progress
    with (
        _UndoOn(FloatingPointError, stepper),
        np.errstate(all="ignore"),
        tqdm(rounds, unit="epoch", delay=1, disable=hide) as bar,
    ):
        for epoch in bar:
            order = rng.permutation(rows) if size < rows else np.arange(rows)
            total, outputs = 0.0, []
            for start in range(0, rows, size):
                batch = order[start : start + size]
                with _UndoOn(KeyboardInterrupt, stepper):
                    stepper.zero_grad()
                    output, error = task.measure(batch)
                    error.backward()
                    stepper.step()
                total += _finite(error, epoch, stepper) * len(batch)
                outputs.append(output.numbers)
            history.loss.append(total / rows)
            history.accuracy += task.accuracy(np.concatenate(outputs), order)
            if held_out:
                output, error = held_out.measure(...)
                history.val_loss.append(error.item())
                history.val_accuracy += held_out.accuracy(output.numbers, ...)
            if not bar.disable:
                bar.set_postfix_str(f"loss {history.loss[-1]:.4g}", refresh=False)
            if on_epoch and isinstance(stop := on_epoch(history), bool | np.bool_) and stop:
                break
        _finite(task.measure(batch)[1], epoch, stepper)  # the last step has not been judged yet
    model.zero_grad()
    model.known_columns = column_names(X) or model.known_columns
    return history


class _UndoOn:
    """On the given error, put the parameters and the optimizer back as they were on entry."""

    def __init__(self, error: type[BaseException], optimizer: Optimizer) -> None:
        self.error, self.optimizer = error, optimizer

    def __enter__(self) -> None:
        # The engine never writes into an array, so keeping hold of these is enough.
        self.weights = [p.numbers for p in self.optimizer.params]
        self.state = self.optimizer.state.copy()

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is self.error:
            for p, weight in zip(self.optimizer.params, self.weights, strict=True):
                p.set_numbers(weight)
            self.optimizer.state = self.state
        if error:
            self.optimizer.zero_grad()


def _finite(loss: Value, epoch: int, optimizer: Optimizer) -> float:
    if not math.isfinite(number := loss.item()):
        raise FloatingPointError(
            f"Expected a finite loss, got {number} in epoch {epoch + 1} at lr={optimizer.lr:g}. "
            "Lower the rate, and standardize large inputs and targets. "
            "The model has the weights that it came with."
        )
    return number


def _make_optimizer(optimizer: Any, model: Module, lr: float | None) -> Optimizer:
    if not isinstance(optimizer, Optimizer):
        name = getattr(optimizer, "__name__", str(optimizer)).lower()  # "sgd", "SGD" or SGD
        check_choice("optimizer", name, _OPTIMIZERS)
        kind, usual_lr = _OPTIMIZERS[name]
        return kind(model.parameters(), usual_lr if lr is None else lr)
    if set(optimizer.params).isdisjoint(model.parameters()):
        raise ValueError(
            "Expected an optimizer for this model, got one that holds none of its parameters. "
            "Make a new one from model.parameters()."
        )
    optimizer.lr = optimizer.lr if lr is None else lr
    return optimizer


def _validation_task(model: Module, X: Any, validation: Any, loss: Loss | None) -> Task:
    if not (isinstance(validation, tuple | list) and len(validation) == 2):
        raise TypeError(
            f"Expected a pair for validation, got {type(validation).__name__}. "
            "Hold some rows back and pass validation=(X_val, y_val)."
        )
    check_columns(column_names(X), validation[0])
    return Task(model, validation[0], validation[1], loss, "validation ")
