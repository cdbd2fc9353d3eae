"""The weights of `layer.neurons[i]`: a live view of one row of the layer's."""

from typing import Any

from .engine import Value, new_node, set_recording


class Row(Value):
    """One row of a layer's weight or bias. Reading and writing it go through to the layer."""

    __slots__ = ("_row", "_whole")

    _whole: Value
    _row: int

    def __new__(cls, whole: Value, row: int) -> Any:
        with set_recording(True):
            part = whole[row]
        self: Any = new_node(part._data, part.requires_grad, part.op, part.inputs, part._saved, cls)
        self._whole, self._row, self._name = whole, row, f"{whole._name}[{row}]"
        self._lent = part._data  # so that each op asks _current
        return self

    def _current(self) -> Any:
        self._data = self._whole._current()[self._row]
        return self._data

    @property
    def data(self) -> Any:
        return self._whole.data[self._row] if self.ndim else self.item()

    @data.setter
    def data(self, data: Any) -> None:
        self._whole.data[self._row] = self._like_self(data, "data")

    @property
    def grad(self) -> Any:
        return self._whole.grad[self._row] if self.ndim else float(self._whole.grad[self._row])

    @grad.setter
    def grad(self, grad: Any) -> None:
        self._whole.grad[self._row] = 0 if grad is None else grad
