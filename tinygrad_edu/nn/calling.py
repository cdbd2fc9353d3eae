"""What happens on the way into a Module, be it by model(x) or by model.forward(x)."""

import functools
import inspect
from collections.abc import Callable
from types import MethodType
from typing import Any, cast

from ..data.schema import NO_DATA, as_in_fit
from ..value import set_recording, updating, writing

Method = Callable[..., Any]


def add_entrances(cls: type) -> None:
    """Wrap a class's `forward`, and its `__call__` if that is not Module's own."""
    for name in "forward", "__call__":
        method = inspect.getattr_static(cls, name)  # which may come from a plain mixin
        is_bare = inspect.isfunction(method) and method.__code__ is not _ENTER
        if is_bare and method.__module__ != f"{__package__}.module":
            setattr(cls, name, _entrance(method))


def forward_of(model: Any) -> Method:
    """Its `forward` behind an entrance, even if it was assigned after the class was made."""
    forward = type(model).forward
    if getattr(forward, "__code__", None) is not _ENTER or "forward" in vars(model):
        return functools.partial(_enter_late, model)
    if writing.get() or updating.get() or model.data_schema is not NO_DATA:
        return cast(Method, model.forward)
    return MethodType(forward.__wrapped__, model)  # past the entrance, which would do nothing


def _entrance(method: Method) -> Method:
    @functools.wraps(method)
    def enter(self: Any, /, *args: Any, **keywords: Any) -> Any:
        writer = writing.get()
        has_to_read = writer or self.data_schema is not NO_DATA
        # If a subclass calls super().forward(h), then h is no longer the user's data.
        if has_to_read and enter in (type(self).forward, type(self).__call__, _enter_late):
            if writer:  # to_code must see what the method does with plain data
                args, keywords = writer.hand_over(self, args, keywords)
            elif args:  # order a table's columns as in fit
                args = as_in_fit(self, args[0]), *args[1:]
        if updating.get():  # inside no_grad, where `p -= ...` changes a weight in place
            with set_recording(False, updates=False):  # a sum in forward must not do that
                return method(self, *args, **keywords)
        return method(self, *args, **keywords)

    return enter


_enter_late = _entrance(lambda model, /, *args, **keywords: model.forward(*args, **keywords))
# Every entrance runs this code, and is known by it. A mark would not do, as decorators copy those.
_ENTER = _enter_late.__code__
