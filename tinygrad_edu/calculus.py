"""Derivatives as functions, to any order, and a check of them against finite differences."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import ops
from .ancestry import ancestry
from .arrays import FLOAT64, settled, snapshot
from .dispatch import stack, stacked
from .engine import Value, as_value, backpropagate, new_node, recording, set_recording

Function = Callable[..., Any]
MAX_JACOBIAN = 100_000_000  # numbers


def grad(f: Function, argnums: int | tuple[int, ...] = 0) -> Function:
    """The gradient of f, which returns one number, with respect to the arguments `argnums`.

    >>> grad(grad(lambda x: x**3))(2.0)
    12.0

    Plain inputs give plain results. Where an input is a Value, or f uses one that needs a
    gradient, the result is a Value that can be differentiated again. No `.grad` is touched.
    """
    return _derivative(f, argnums, one_number=True)


def jacobian(f: Function, argnums: int | tuple[int, ...] = 0) -> Function:
    """As `grad`, for any output: the result has the output's shape followed by the input's."""
    return _derivative(f, argnums, one_number=False)


def _derivative(f: Function, argnums: int | tuple[int, ...], one_number: bool) -> Function:
    if not callable(f):
        raise TypeError(f"Expected a function, got {f!r}. Write grad(f)(x), or y.backward().")
    several = isinstance(argnums, tuple | list)
    positions = np.ravel(argnums).tolist()

    def derivative(*args: Any, **keywords: Any) -> Any:
        if not all(isinstance(i, int) and -len(args) <= i < len(args) for i in positions):
            raise ValueError(
                f"Expected argnums among the {len(args)} positional arguments, got {argnums}. "
                "Count from 0, and pass those arguments by position."
            )
        given = {i % len(args): stacked(args[i]) for i in positions}
        with set_recording(True):
            # A new node for each variable keeps this derivative apart from any outer one.
            fresh = {i: _variable(x) for i, x in given.items()}
            y = as_value(f(*(fresh.get(i, x) for i, x in enumerate(args)), **keywords))
            if one_number and y.size != 1:
                raise ValueError(
                    f"Expected f to return one number, got shape {y.shape}. "
                    "Use jacobian, or reduce the result with .sum()."
                )
            y = y.reshape(()) if one_number and y.ndim else y
        variables = [fresh[i % len(args)] for i in positions]
        nodes = ancestry(y, stop=set(variables))
        as_values = any(isinstance(x, Value) for x in given.values()) or any(
            node.requires_grad and not node.inputs for node in set(nodes) - set(variables)
        )
        if as_values and recording.get():
            y, *variables = _differentiable_copy(nodes, y, variables)
        results = _jacobians(y, variables)
        for variable in fresh.values():
            variable.requires_grad = bool(variable.inputs)  # a plain input is a constant again
        results = [as_value(x) if as_values else as_value(x).data for x in results]
        return tuple(results) if several else results[0]

    return derivative


def _variable(x: Any) -> Value:
    if isinstance(x, Value):
        return x._apply_op(ops.identity, (x,)) if x.requires_grad else Value(x._current())
    return Value(x)


def _jacobians(y: Value, variables: list[Value]) -> list[Any]:
    """One backward pass per element of y. Each gives one row of every variable's Jacobian."""
    size = y.size * sum(x.size for x in variables)
    if size > MAX_JACOBIAN:
        raise ValueError(
            f"Expected a Jacobian of at most {MAX_JACOBIAN:,} numbers, got {size:,}. "
            "Use fewer inputs or outputs, or backward(seed)."
        )
    rows: list[list[Any]] = [[] for _ in variables]
    for position in np.ndindex(y.shape):
        seed = np.zeros(y.shape, y.dtype)
        seed[position] = 1
        grads = backpropagate(y, seed[()])
        for x, found in zip(variables, rows, strict=True):
            found.append(settled(grads[x]) if x in grads else np.zeros_like(x._data))
    return [
        (stack(found) if found else np.zeros(0)).reshape(y.shape + x.shape) if y.ndim else found[0]
        for x, found in zip(variables, rows, strict=True)
    ]


def _differentiable_copy(nodes: list[Value], y: Value, variables: list[Value]) -> list[Value]:
    """Copy the graph between the variables and y, with Values in place of its saved numbers.

    The usual loop then hands Values to the usual rules, so the backward pass records a graph
    of its own. Returns the copies of y and of the variables.
    """
    copies = {x: new_node(x._data, True) for x in variables}
    outside = Value(0, requires_grad=False)
    for node in nodes:
        if node.op and node not in copies and any(x in copies for x in node.inputs):
            result, *args = node._saved
            if node.op.variadic:
                args[0] = list(map(_as_seen, node.inputs, args[0]))
            else:
                args[: len(node.inputs)] = map(_as_seen, node.inputs, args)
            inputs = tuple(copies.get(x, outside) for x in node.inputs)
            saved = (_as_seen(node, result), *args)
            copies[node] = new_node(result, True, node.op, inputs, saved)
    return [copies.get(x, y.detach()) for x in (y, *variables)]


def _as_seen(x: Value, numbers: Any) -> Value:
    """x with the numbers that the forward pass saw, even if its data has changed since."""
    if x._current() is numbers:
        return x
    return new_node(numbers, x.requires_grad, ops.identity, (x,), (numbers, numbers))


def gradcheck(f: Function, *inputs: Any, step: float = 1e-6) -> bool:
    """Compare the gradients of f at `inputs` with central differences, in float64.

    Returns True, or raises an AssertionError that names the element and both numbers. An input
    may be a model's parameter: it is nudged by `step` (relative, above 1) and put back.
    """
    if not inputs:
        raise ValueError("Expected a point to check at, got none. Write gradcheck(f, 2.0).")
    values = [as_value(x) for x in inputs]
    values = [x if x.requires_grad and not x.inputs else Value(x._current()) for x in values]
    before = {x: (x._current(), x._dtype, x._lent) for x in values}
    try:
        for x in values:
            x._data, x._dtype, x._lent = snapshot(x._data, FLOAT64), FLOAT64, None
        with set_recording(True):
            y = as_value(f(*values))
            # With g = 1 a rule that forgets g would pass, so the gradient starts at another number.
            exact = [slopes / 0.75 for slopes in _jacobians(y * 0.75, values)]
            for number, (x, slopes) in enumerate(zip(values, exact, strict=True)):
                for element in np.ndindex(x.shape):
                    estimate, noise = _central_difference(lambda: f(*values), x, element, step)
                    _compare(slopes[..., *element], estimate, noise, number, element)
    finally:
        for x, state in before.items():
            x._data, x._dtype, x._lent = state
    if set(values).isdisjoint(ancestry(y)):
        raise ValueError(
            "Expected f to depend on its inputs, got one that does not, so nothing was checked. "
            "Compute from f's arguments, or pass whole parameters such as layer.weight."
        )
    return True


def _central_difference(f: Function, x: Value, element: Any, step: float) -> tuple[Any, Any]:
    """(f(x + h) - f(x - h)) / 2h, and how far rounding may have moved it."""
    start, ends = x._data, []
    h = step * max(1, abs(start[element]))
    for nudge in h, -h:
        moved = np.array(start)
        moved[element] += nudge
        x.data = moved
        ends.append(as_value(f())._current())
    x._data = start
    return (ends[0] - ends[1]) / (2 * h), 1e-8 + 1e-15 * abs(ends[0]) / h


def _compare(exact: Any, estimate: Any, noise: Any, number: int, element: Any) -> None:
    close = np.isfinite(estimate) & (abs(exact - estimate) <= noise + 1e-5 * abs(estimate))
    if not close.all():
        output = tuple(map(int, np.unravel_index(close.argmin(), close.shape)))
        place = f", element {list(element)}" * bool(element) + f", output {list(output)}" * bool(
            output
        )
        raise AssertionError(
            f"Expected the gradient {estimate[output]:.8g} from central differences, got "
            f"{exact[output]:.8g} from backward, at input {number}{place}. Check the rules of your "
            "ops, and keep away from kinks such as relu's at 0."
        )
