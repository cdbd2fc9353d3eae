"""Symbols stand in for arrays, and write down what is done to them.

Give them to an op's own forward function and rules, and out comes the op as NumPy code.
"""

import math
from collections.abc import Iterator
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ...value import Shape, Value, index, more_ops
from .terms import Term
from .writer import Writer

OPTION_NAMES = {"cross_entropy": "target", "clip": "limit"}
KIND_NAMES = {"b": "mask", "i": "indices", "u": "indices"}


class Symbol(NDArrayOperatorsMixin):  # which turns a + b into np.add(a, b), and so on
    """It tells its shape and dtype, but never its numbers, so the code cannot depend on those."""

    def __init__(self, writer: Writer, term: Term) -> None:
        self.writer, self.term = writer, term
        self.ndim, self.dtype = term.numbers.ndim, term.numbers.dtype

    @property
    def shape(self) -> Shape:
        return self.writer.shape(self.term)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("it needs the numbers themselves, as `if`, float() and np.asarray do")

    __bool__ = __float__ = __index__ = __array__ = _refuse

    def __getitem__(self, key: Any) -> Any:
        return self._symbols(self.writer.index(self.term, self.terms_of(key)))

    def __setitem__(self, key: Any, item: Any) -> None:
        self.term = self.writer.assign(self.term, *self.terms_of([key, item]))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if not callable(getattr(self.term.numbers, name)):
            return self._symbols(self.writer.attribute(name, self.term))

        def method(*args: Any, **keywords: Any) -> Any:
            return self._symbols(
                self.writer.method(name, self.term, *self.terms_of([args, keywords]))
            )

        return method

    def __array_function__(self, function: Any, types: Any, args: Any, keywords: Any) -> Any:
        if function in (np.shape, np.ndim, np.size):
            return function(np.broadcast_to(0, self.shape), *args[1:], **keywords)
        return self._symbols(self.writer.function(function, *self.terms_of([args, keywords])))

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any, **keywords: Any) -> Any:
        if method == "at":
            if ufunc is not np.add or not isinstance(args[0], Symbol):
                self._refuse()
            args[0].term = self.writer.add_at(*self.terms_of(args))
            return None
        (out,) = keywords.pop("out", [None])  # as in x += 1
        if "where" in keywords:
            raise TypeError("it passes where= to a function, in place of calling np.where")
        function = ufunc if method == "__call__" else getattr(ufunc, method)
        result = self.__array_function__(function, (), args, keywords)
        if not isinstance(out, Symbol) or not out.ndim:
            return result
        out.term = result.term if result.dtype == out.dtype else result.astype(out.dtype).term
        return out

    def terms_of(self, x: Any) -> Any:
        """x with a term for each Symbol and each array in it."""
        if isinstance(x, list | tuple):
            return type(x)(map(self.terms_of, x))
        if isinstance(x, dict):
            return {key: self.terms_of(item) for key, item in x.items()}
        if isinstance(x, np.ndarray):
            return self.writer.outside(x)
        return x.term if isinstance(x, Symbol) else x

    def _symbols(self, term: Term) -> Any:
        if isinstance(term.numbers, list | tuple):  # several results, as np.split gives
            return tuple(
                self._symbols(self.writer.index(term, i)) for i in range(len(term.numbers))
            )
        return Symbol(self.writer, term)


def is_plain_number(x: Value) -> bool:
    """Whether x is like the 2 in x ** 2, which is written as it is, and needs no name."""
    return not (x.requires_grad or x.ndim or x.label or x.path or x.op)


def option_symbols(writer: Writer, node: Value) -> list[Any]:
    """A node's options, with a new parameter for each array of indices, mask or the like."""

    def convert(x: Any, depth: int = 0, name: str = "") -> Any:
        if _is_array(node, x, depth):
            array = np.asarray(x, None if np.size(x) or isinstance(x, np.ndarray) else int)
            name = (
                name or OPTION_NAMES.get(node.op.name) or KIND_NAMES.get(array.dtype.kind, "array")
            )
            return Symbol(writer, writer.parameter(name, array))
        if isinstance(x, list | tuple):
            return type(x)(convert(item, depth + 1) for item in x)
        if isinstance(x, dict):
            return {key: convert(item, name=str(key)) for key, item in x.items()}
        return x

    return [convert(option) for option in node.options]


def _is_array(node: Value, option: Any, depth: int) -> bool:
    if node.op in (more_ops.reshape, more_ops.broadcast):
        return False
    if node.op is index:  # the outermost tuple only lists the axes
        return isinstance(option, np.ndarray | list | range) or (
            type(option) is tuple and depth > 0
        )
    if node.op.name in ("clip", "scatter") and isinstance(option, list):
        return True
    return node.op is more_ops.where or isinstance(option, np.ndarray)
