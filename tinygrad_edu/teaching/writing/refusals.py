"""The steps that code could not repeat for other numbers, and what to write instead."""

import re
from typing import Any, NoReturn

import numpy as np

REFUSED = {
    "if": "an `if`, `and` or `or` on a Value. Write where(x > 0, a, b), and join masks with & or |",
    "data": ".data. Use x.detach() for a constant, and change data outside the function",
    "item": ".item(), float() or the like. Keep it a Value: x.detach() is a constant",
    "tolist": ".tolist(). Keep it a Value: x.detach() is a constant",
    "argmax": "argmax(). Use x.max() or the mask x == x.max(), or pass the indices in",
    "argmin": "argmin(). Use x.min() or the mask x == x.min(), or pass the indices in",
    "grad": ".grad. Use grad(f)(x) for a derivative",
    "pickle": "a copy of a Value or an array. Use x.detach() for a constant, or array.copy()",
    "predict": "predict. Call model(x) under no_grad",
    "asarray": "np.array(x) or plain[x] of an x that varies. Leave that call out, use "
    "np.stack for a list, and index a constant: Value(plain, requires_grad=False)[x]",
    "list": "a list or a table that a Module's forward computes with. Let forward take a NumPy "
    "array, with the columns in the model's order, and pass that as an argument: "
    "to_code(lambda x: mse(model(x), y), array)",
    "selection": "a selection whose size depends on the numbers, such as x[x > 0]. Keep the "
    "shape: write where(x > 0, x, 0)",
    "count": "a count or an axis that depends on the numbers. Give it as a plain number",
    "write": "a change to an array in place. Make a new one, as with a = a + b or np.where",
    "Dropout": "Dropout in training, which draws a new mask each time. Call model.eval() first",
    "random": "other numbers from a second run. Draw random numbers outside, and pass them in",
    "outside": "a result that was computed before the function ran. Move the lines that compute "
    "it into the function",
    "change": "data that was changed while the function ran. Use a new Value for the new numbers",
}
# The size of what these functions return depends on the numbers, as that of x[x > 0] does ...
SELECTING = re.compile(
    "where|argwhere|(flat)?nonzero|unique.*|compress|extract|bincount|trim_zeros|roots|"
    "(setdiff|setxor|intersect|union)1d|histogram.*|poly(add|sub|mul|div)"
)
# ... and for these, on the counts or places in an array that they are given.
RESIZING = re.compile("repeat|tile|delete|insert|.*split|resize|reshape|broadcast_to|pad|transpose")


def refuse(step: str) -> NoReturn:
    raise TypeError(f"Expected steps that to_code can repeat for any numbers, got {REFUSED[step]}.")


def check_size(function: Any, varying: list[Any]) -> None:
    """Refuse a call whose `varying` arguments could give its result another shape."""
    name = function.__name__
    if SELECTING.fullmatch(name):
        refuse("selection")
    if isinstance(function, np.ufunc) or name in ("clip", "take", "stack"):
        return  # these are often given whole numbers that count nothing
    for x in varying[1:]:  # the first is the data
        if x.dtype.kind != "f" and (x.ndim == 0 or RESIZING.fullmatch(name)):
            refuse("count")
