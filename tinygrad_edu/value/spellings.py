"""What PyTorch and micrograd call things, and how they are written here."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

SPELLINGS = {
    "dim": "axis=, or x.ndim",
    "keepdim": "keepdims=",
    "unbiased": "ddof=1 for True, or ddof=0 for False",
    "correction": "ddof=",
    "min": "x.clip(low, high)",
    "max": "x.clip(low, high)",
    "dim0": "x.swapaxes(a, b)",
    "dim1": "x.swapaxes(a, b)",
    "retain_graph": "x.backward(), which always keeps the graph",
    "create_graph": "grad(f)",
    "view": "x.reshape(...)",
    "permute": "x.transpose((...))",
    "unsqueeze": "np.expand_dims(x, axis)",
    "clamp": "x.clip(low, high)",
    "pow": "x ** n",
    "numel": "x.size",
    "requires_grad_": "x.requires_grad = True",
    "numpy": "x.data",
    "_prev": "x.inputs",
    "_op": "x.op",
}
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def _message(foreign: str) -> str:
    return f"Expected this engine's spelling, got {foreign!r}. Write {SPELLINGS[foreign]}."


def foreign_attribute(name: str) -> Any:
    """A class attribute that only says what to write instead. __getattr__ would slow all others."""

    def refuse(self: object) -> None:
        raise AttributeError(_message(name))

    return property(refuse)


def our_keywords(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Make a function answer a foreign keyword, such as dim=, with ours."""

    @functools.wraps(function)
    def checked(*args: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        for keyword in keywords:
            if keyword in SPELLINGS:
                raise TypeError(_message(keyword))
        return function(*args, **keywords)

    return checked
