"""`fit`: the usual training loop, with checks before it and a record of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..data.tables import by_name, column_names
from ..nn import Module
from ..nn.state import Checkpoint
from ..optim import SGD, Adam, Optimizer
from ..support.checks import Seed, check_choice, check_count, generator
from ..value import ArrayLike
from .recovery import keeping_modes, kept_whole, overflow
from .slips import Loss
from .task import Task
from .trial import growth

_OPTIMIZERS: dict[str, type[Optimizer]] = {"adam": Adam, "sgd": SGD}


@dataclass(repr=False)
class History:
    """One number per epoch in each list that applies; the others are empty.

    `loss` and `accuracy` are means over the epoch's batches, each before its step. The
    validation figures are measured after the epoch. For a loss that is a sum, `val_loss` is
    scaled to the length of the training batches, so that the two can be compared.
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
    X: ArrayLike,
    y: ArrayLike,
    *,
    epochs: int = 200,
    lr: float | None = None,
    batch_size: int | None = 32,
    optimizer: str | Optimizer | type[Optimizer] = "adam",
    loss: Loss | None = None,
    validation: tuple[ArrayLike, ArrayLike] | None = None,
    seed: Seed = None,
    progress: bool | None = None,
    on_epoch: Callable[[History], object] | None = None,
) -> History:
    """Train `model` on the rows X and targets y, from the weights that it has.

    Classes may have any labels. They are numbered in the order of their categories, or else
    sorted, and valid class numbers stay as they are. A later fit may have only some of them.
    The model remembers the labels and X's column names, in `data_schema`. From then on names
    decide, in a table, a Series that is one row, or a named tuple, and other names are refused.
    A model that looks its input up, as in table[x], gets whole numbers as integers.

    optimizer: "adam" (lr 0.01), "sgd" (lr 0.1), an Optimizer, or a subclass of it (lr 0.01).
    batch_size: rows per step, shuffled by `seed`; None takes all rows at once, in order.
    loss: a function of (output, target). By default a sigmoid output gets binary
        cross-entropy, a softmax output cross-entropy, and any other squared error.
        Classes reach it as 0, 1, 2 ...: floats for a sigmoid, and integers for a softmax.
        It gets y in the shape that you gave. Only if it then raises an error, or pairs each row
        with every other, does y gain or lose an axis of length 1. To find out, fit calls it
        a few times before training, with rows of y.
        If it takes the output as logits, a later fit without `loss` goes on that way.
    validation: (X, y) to measure after each epoch and not to train on.
    progress: whether runs of over a second show a bar. By default, only on a terminal.
    on_epoch: called with the History after each epoch. Training stops if it returns True.

    Each epoch runs in training mode, and the gradients are cleared at the end. With several
    sigmoids, a row counts as right if all of it is. A model that uses weights that are not its
    parameters is refused. If the loss is not finite, the model is put back as it was. Any other
    error, and Ctrl-C, leave it after its last whole step.
    """
    from tqdm import tqdm  # here, to keep `import tinygrad_edu` quick

    size = None if batch_size is None else check_count("batch_size", batch_size)
    task = Task(model, X, y, loss, size)
    held_out = None if validation is None else _validation_task(task, y, validation, loss)
    scale = _scale_of_training(task, held_out) if held_out and loss else 1
    rounds = range(check_count("epochs", epochs))
    rng = generator(seed)
    optimizer = _make_optimizer(optimizer, model, lr)
    history = History()
    task.check_weights_are_among([*model.parameters(), *optimizer.params])
    hide = None if progress is None else not progress
    with (
        kept_whole(model, optimizer, task.schema),
        tqdm(rounds, unit="epoch", delay=1, disable=hide) as bar,
    ):
        for _ in bar:
            _train_epoch(task, optimizer, rng, history)
            if held_out:
                _validate(held_out, scale, history)
            if not bar.disable:
                bar.set_postfix_str(f"loss {history.loss[-1]:.4g}", refresh=False)
            if on_epoch:
                with keeping_modes(model):  # it may call model.eval() to measure something
                    if asks_to_stop(on_epoch(history)):
                        break
        _, last = task.evaluate()  # an overflow shows in the loss after it
        if not math.isfinite(last.item()):
            raise overflow(last, len(history.loss), optimizer)
    return history


def _train_epoch(
    task: Task, optimizer: Optimizer, rng: "np.random.Generator", history: History
) -> None:
    """The loop at the heart of all training, and a record of how it went."""
    n_rows, size = len(task.X), len(task.batch)
    order = rng.permutation(n_rows) if size < n_rows else task.batch
    total, outputs = 0.0, []
    changed_by_a_step = [*optimizer.params, optimizer.state]
    for start in range(0, n_rows, size):
        batch = order[start : start + size]
        X, y = task.X.take(batch, axis=0), task.y.take(batch, axis=0)  # X[batch], but quicker
        output = task.model(X)  # 1. predict
        loss = task.objective(output, y)  # 2. measure the error
        total += loss.item() * len(batch)
        if not math.isfinite(total):
            raise overflow(loss, len(history.loss) + 1, optimizer)
        optimizer.zero_grad()  # 3. forget the last gradients
        loss.backward()  # 4. find the new ones
        with Checkpoint(changed_by_a_step):  # so that Ctrl-C never leaves half a step
            optimizer.step()  # 5. move each weight downhill
        if task.has_classes:
            outputs.append(output.numbers)
    history.loss.append(total / n_rows)
    if task.has_classes:
        history.accuracy.append(task.accuracy(np.concatenate(outputs, axis=None), order))


def asks_to_stop(answer: object) -> bool:
    """Only True does. A callback may return other things by accident, as file.write does."""
    return answer is True or answer is np.True_


def _scale_of_training(task: Task, held_out: Task) -> float:
    """What makes the validation loss comparable. A sum grows with the rows, and a mean does not."""
    power = growth(task.objective, held_out.output, held_out.y)
    sizes = np.bincount(np.arange(len(task.X)) // len(task.batch))  # of an epoch's batches
    return float(np.average((sizes / len(held_out.X)) ** power, weights=sizes))


def _validate(held_out: Task, scale: float, history: History) -> None:
    output, loss = held_out.evaluate()
    history.val_loss.append(scale * loss.item())
    if held_out.has_classes:
        history.val_accuracy.append(held_out.accuracy(output.numbers, held_out.batch))


def _make_optimizer(optimizer: object, model: Module, lr: float | None) -> Optimizer:
    if isinstance(optimizer, str):
        check_choice("optimizer", optimizer.lower(), _OPTIMIZERS)
        optimizer = _OPTIMIZERS[optimizer.lower()]
    if isinstance(optimizer, type) and issubclass(optimizer, Optimizer):
        usual_lr = 0.1 if optimizer is SGD else 0.01
        return optimizer(model.parameters(), usual_lr if lr is None else lr)
    if not isinstance(optimizer, Optimizer):
        raise TypeError(
            f'Expected "adam", "sgd" or an Optimizer, got {optimizer!r}. For one of your own, '
            "subclass Optimizer and define change(self, parameter, gradient)."
        )
    if set(optimizer.params).isdisjoint(model.parameters()):
        raise ValueError(
            "Expected an optimizer for this model, got one that holds none of its parameters. "
            "Make a new one from model.parameters()."
        )
    if lr is not None:
        optimizer.lr = lr
    return optimizer


def _validation_task(task: Task, y: ArrayLike, validation: object, loss: Loss | None) -> Task:
    if not (isinstance(validation, tuple | list) and len(validation) == 2):
        raise TypeError(
            f"Expected a pair for validation, got {type(validation).__name__}. "
            "Hold some rows back and pass validation=(X_val, y_val)."
        )
    X_val, y_val = validation
    if hasattr(y_val, "columns") and len(y_val.columns) > 1:
        y_val = by_name(column_names(y), y_val)
    return Task(task.model, X_val, y_val, loss, None, task.schema, "validation ", task.y.shape[1:])
