"""The checks that my_network.py runs. You need not read or change this file.

They put numbers of their own into your weights, so that luck plays no part in the result.
"""

from bdb import BdbQuit
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from textwrap import fill
from types import SimpleNamespace

import numpy as np

from tinygrad_edu import check_engine, datasets
from tinygrad_edu.teaching.checker import ENDLESS, TOLERANCE, muted, place
from tinygrad_edu.teaching.clock import Clock, OutOfTime
from tinygrad_edu.teaching.stages import STAGES

STAGES_NOT_NEEDED = "a second pass", "a deep graph", "matrix products", "XOR"
TRAINING = "XOR", "the urgent orders"  # these need all the checks before them
SECONDS, SECONDS_OF_TRAINING = 3, 15  # at most, for one check
LARGEST_MEAN_WEIGHT = 2  # beyond that, most neurons start where tanh is flat
LEAST_ACCURACY = 0.95  # on fresh orders
LEFT_THE_GRAPH = (
    "Compute with the nodes themselves. A number taken from .data, or a new MyValue made from "
    "one, does not remember where it came from, so no gradient goes back through it."
)
DOES_NOT_LEARN = (
    "The first outputs and the first step were right, so look at what lasts from one step to "
    "the next. Each __call__ computes anew, and SGD.step reads p.data and p.grad as they are now, "
    "for every parameter."
)


class Fault(Exception):
    """What is wrong, and what to look at."""


def is_close(received, expected):
    same_shape = np.shape(received) == np.shape(expected)
    return same_shape and np.allclose(received, expected, atol=TOLERANCE)


def mismatch(what, expected, received):
    return (
        f"{what} is wrong.\n    expected  {np.round(expected, 6)}\n"
        f"    received  {np.round(received, 6)}"
    )


def check_type(what, found, cls, advice):
    if not isinstance(found, cls):
        raise Fault(f"{what} is of type {type(found).__name__}, not {cls.__name__}.", advice)


def check_list(what, found, cls, length, advice):
    """`found` must be a list of so many objects of that class, and hold none of them twice."""
    if not isinstance(found, list | tuple):
        raise Fault(f"{what} is of type {type(found).__name__}, not list.", advice)
    for item in found:
        check_type(f"An item of {what}", item, cls, advice)
    if len(found) != length:
        raise Fault(mismatch(f"The length of {what}", length, len(found)), advice)
    if len({id(item) for item in found}) < length:
        raise Fault(
            f"{what} holds the same {cls.__name__} more than once.",
            "Each place needs its own. [x] * 3 is one x three times, so make them in a loop.",
        )


# 1. A neuron's output.


def check_neuron(my):
    neuron = my.Neuron(3)
    advice = "Neuron.__init__ makes a MyValue for each input, and one more for the bias."
    check_list("Neuron(3).weights", neuron.weights, my.Value, 3, advice)
    check_type("Neuron(3).bias", neuron.bias, my.Value, advice)

    w, b, x = np.array([0.5, -1.0, 0.8]), 1.0, np.array([2.0, 0.5, -1.0])
    nodes = [*neuron.weights, neuron.bias]
    for node, number in zip(nodes, [*w, b], strict=True):
        node.data = np.array(number)
    what = f"The output for w = {w.tolist()}, b = {b} and x = {x.tolist()}"
    output = neuron([my.Value(number) for number in x])
    check_type(what, output, my.Value, f"Neuron.__call__ returns one node. {LEFT_THE_GRAPH}")
    expected = np.tanh(w @ x + b)
    if not is_close(output.data, expected):
        raise Fault(mismatch(what, expected, output.data), neuron_advice(output.data, w, b, x))

    again = neuron([my.Value(number) for number in x])
    if not is_close(again.data, expected):
        raise Fault(
            mismatch("The output of a second call", expected, again.data),
            "Neuron.__call__ must not change the neuron. Keep the sum in a local variable.",
        )

    output.backward()
    gradients = (1 - expected**2) * np.array([*x, 1])
    for name, node, gradient in zip(["w[0]", "w[1]", "w[2]", "b"], nodes, gradients, strict=True):
        if not is_close(node.grad, gradient):
            raise Fault(mismatch(f"The gradient of {name}", gradient, node.grad), LEFT_THE_GRAPH)


def neuron_advice(output, w, b, x):
    """Name the slip that would give this output, if it is a common one."""
    slips = [
        (w @ x + b, "That is w·x + b itself. Neuron.__call__ returns its tanh."),
        (np.tanh(w @ x), "That is tanh(w·x). Neuron.__call__ leaves out the bias."),
        (np.tanh(w @ x + len(x) * b), "The bias was added for each input. Add it once."),
        (np.tanh(w @ x) + b, "The bias was added after tanh. It belongs inside."),
        (np.tanh(w[0] * x[0] + b), "Only the first input counts. Is the return inside the loop?"),
        (np.tanh(w[-1] * x[-1] + b), "Only the last input counts. Add each product to the sum."),
    ]
    for result, advice in slips:
        if is_close(output, result):
            return advice
    return (
        "Neuron.__call__ multiplies each weight by its input, adds all to the bias, and takes tanh."
    )


# 2. The count of parameters.


def check_parameters(my):
    neuron = my.Neuron(3)
    check_listed(my, "Neuron(3)", neuron, [neuron])

    layer = my.Layer(3, 4)
    advice = "Layer.__init__ makes n_neurons Neurons, and each of them has n_inputs weights."
    check_shape(my, "Layer(3, 4)", layer, 3, 4, advice)
    check_listed(my, "Layer(3, 4)", layer, layer.neurons)

    advice = (
        "In MLP.__init__, sizes[0] is the number of inputs. Each later size is a Layer of so many "
        "neurons, and the size before it is that layer's number of inputs."
    )
    for sizes in [3, 4, 1], [2, 4, 3, 1]:
        model, name = my.MLP(list(sizes)), f"MLP({sizes})"
        check_list(f"{name}.layers", model.layers, my.Layer, len(sizes) - 1, advice)
        for i, (n_inputs, n_neurons) in enumerate(pairwise(sizes)):
            check_shape(my, f"{name}.layers[{i}]", model.layers[i], n_inputs, n_neurons, advice)
        check_listed(my, name, model, neurons_of(model))
    return f"{len(model.parameters())} in a 2-4-3-1 network"


def check_shape(my, name, layer, n_inputs, n_neurons, advice):
    check_list(f"{name}.neurons", layer.neurons, my.Neuron, n_neurons, advice)
    for i, neuron in enumerate(layer.neurons):
        check_list(f"{name}.neurons[{i}].weights", neuron.weights, my.Value, n_inputs, advice)


def check_listed(my, name, part, neurons):
    """part.parameters() must list the weights and biases of these neurons, in any order."""
    expected = [p for neuron in neurons for p in [*neuron.weights, neuron.bias]]
    if len({id(p) for p in expected}) < len(expected):
        raise Fault(
            f"The neurons of {name} share a weight or a bias.",
            "Each neuron needs nodes of its own. Make them all inside Neuron.__init__.",
        )
    method = f"{type(part).__name__}.parameters"
    advice = (
        f"{method} builds a new, flat list of every weight and every bias. `a.append(b)` puts a "
        "whole list b into a as one item, and `a + b` joins the two in a new list. Do not append "
        "to self.weights: that would change the neuron."
    )
    for what in f"{name}.parameters()", f"a second call of {name}.parameters()":
        found = part.parameters()
        check_list(what, found, my.Value, len(expected), advice)
        if {id(p) for p in found} != {id(p) for p in expected}:
            raise Fault(
                f"{what} holds other nodes than the weights and biases.",
                f"{method} lists the nodes themselves. Training a copy would change no neuron.",
            )


def neurons_of(model):
    return [neuron for layer in model.layers for neuron in layer.neurons]


# 3. One step of SGD.


def check_step(my):
    before, gradients, lr = np.array([1.0, -2.0]), np.array([0.4, -3.0]), 0.25
    params = [my.Value(number) for number in before]
    optimizer = my.SGD(list(params), lr)
    for p, gradient in zip(params, gradients, strict=True):
        p.grad = gradient

    advice = "SGD.step computes with p.data, not p. The result goes back into p.data."
    try:
        optimizer.step()
    except TypeError as error:  # as for `p - ...`, which the engine does not have
        raise Fault(explain(error)[0], advice) from error
    if any(isinstance(p.data, my.Value) for p in params):
        raise Fault("A parameter's data is now a node.", advice)
    what = f"The step from {before.tolist()}, with gradients {gradients.tolist()} and lr {lr},"
    expected, after = before - lr * gradients, [p.data for p in params]
    if not is_close(after, expected):
        raise Fault(mismatch(what, expected, after), step_advice(after, before, gradients, lr))

    optimizer.zero_grad()
    if not all(np.array_equal(p.grad, 0) for p in params):
        raise Fault(
            f"After zero_grad(), the gradients are {params[0].grad} and {params[1].grad}.",
            "SGD.zero_grad sets the grad of every parameter to 0.0, as backward() adds to it.",
        )
    if not is_close([p.data for p in params], expected):
        raise Fault("zero_grad() changed a parameter's data.", "SGD.zero_grad changes only grad.")


def step_advice(after, before, gradients, lr):
    slips = [
        (before, "Nothing moved. SGD.step must assign to p.data: `p = ...` only changes a name."),
        (before + lr * gradients, "That is uphill, as the gradient points up. Subtract it."),
        (before - gradients, "That is the whole gradient. Multiply it by lr."),
    ]
    for result, advice in slips:
        if is_close(after, result):
            return advice
    return "SGD.step subtracts lr times p.grad from p.data, for every parameter p."


# 4 and 5. Training.


def check_xor(my):
    X, y = datasets.gate("xor")
    check_start(my.MLP([2, 8, 1]))
    predictions = predict(my, trained(my, [2, 8, 1], X, y), X)
    if not is_close(predictions, y):
        raise Fault(mismatch("XOR of 00, 01, 10 and 11", y, predictions), DOES_NOT_LEARN)
    return f"00, 01, 10 and 11 give {predictions}"


def check_orders(my):
    X, y = datasets.urgent_orders(1200)
    X = (X - X[:200].mean(0)) / X[:200].std(0)  # around 0, where tanh is not flat
    model = trained(my, [2, 4, 3, 1], X[:200], y[:200])
    accuracy = np.mean(predict(my, model, X[200:]) == y[200:])
    score = f"{accuracy:.1%} of 1,000 fresh orders are right"
    if accuracy < LEAST_ACCURACY:
        raise Fault(f"Only {score}, and {LEAST_ACCURACY:.0%} should be.", DOES_NOT_LEARN)
    return score


def check_start(model):
    """The weights that the student's own code gives a new network."""
    weights = [tuple(float(w.data) for w in neuron.weights) for neuron in model.layers[0].neurons]
    if len(set(weights)) < len(weights):
        raise Fault(
            "Two neurons of a layer start with the same weights.",
            "Neurons that start alike compute alike, and XOR needs neurons that differ. In "
            "Neuron.__init__, draw each weight at random, from the one rng at the top of the file.",
        )
    size = np.mean(np.abs(weights))
    if size > LARGEST_MEAN_WEIGHT:
        raise Fault(
            f"The weights start at a mean size of {size:.3g}.",
            "Far from 0 tanh is flat, so almost no gradient comes back. In Neuron.__init__, "
            "draw each weight from -0.5 to 0.5.",
        )


def trained(my, sizes, X, y):
    """A network of these sizes, after 400 steps on the rows X and their classes y."""
    model, rng = my.MLP(list(sizes)), np.random.default_rng(0)
    for neuron in neurons_of(model):
        for p in *neuron.weights, neuron.bias:
            p.data = np.array(rng.uniform(-0.5, 0.5))
    check_outputs(my, f"MLP({sizes})", model, X[:4])

    optimizer = my.SGD(model.parameters(), 0.2)
    minus_targets = my.Value(1.0 - 2 * y)  # the targets are -1 and 1, the ends of tanh
    for _ in range(400):
        error = model(columns(my, X))[0] + minus_targets
        loss = (error**2).sum() * (1 / len(y))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return model


def check_outputs(my, name, model, X):
    """Compare each layer, and then the whole network, with what NumPy makes of its weights."""
    rows = X
    for i, layer in enumerate(model.layers):
        W = np.array([[w.data for w in neuron.weights] for neuron in layer.neurons])
        b = np.array([neuron.bias.data for neuron in layer.neurons])
        expected = np.tanh(rows @ W.T + b)
        advice = (
            "Layer.__call__ hands the whole list of inputs to each neuron, and returns a new list "
            "of their outputs, even if there is only one."
        )
        check_output(my, f"{name}.layers[{i}]", layer, rows, expected, advice)
        rows = expected
    advice = (
        "MLP.__call__ hands the inputs to the first layer, and each layer's outputs to the next. "
        "It returns the last layer's list as it is."
    )
    check_output(my, name, model, X, expected, advice)


def check_output(my, name, part, X, expected, advice):
    inputs = columns(my, X)
    outputs = part(list(inputs))
    check_list(f"the result of {name}", outputs, my.Value, expected.shape[1], advice)
    for output, column in zip(outputs, expected.T, strict=True):
        if not is_close(output.data, column):
            raise Fault(mismatch(f"An output of {name} for 4 rows", column, output.data), advice)
    outputs[0].sum().backward()
    if not all(np.any(x.grad) for x in inputs):
        raise Fault(
            f"No gradient comes back to the inputs of {name}, so no earlier layer can learn.",
            f"Look at {type(part).__name__}.__call__, and at what it calls. {LEFT_THE_GRAPH}",
        )


def columns(my, X):
    """A node for each input, which holds that input's number in every row."""
    return [my.Value(column) for column in X.T]


def predict(my, model, X):
    return (model(columns(my, X))[0].data > 0).astype(int)


CHECKS = {
    "a neuron's output": check_neuron,
    "the count of parameters": check_parameters,
    "one step of SGD": check_step,
    "XOR": check_xor,
    "the urgent orders": check_orders,
}


@dataclass
class Report:
    """The names of all checks that `passed`, the first that `failed`, and the `finding` there.

    If the engine is not ready, no check is run, and `failed` is the stage that it lacks.
    """

    passed: list[str] = field(default_factory=list)
    failed: str | None = None
    finding: str = ""
    error: BaseException | None = None  # the exception behind the finding
    engine_is_ready: bool = True
    lines: list[str] = field(default_factory=list)  # the verdict on each check

    def __bool__(self):
        return not self.failed

    def __repr__(self):
        if not self.engine_is_ready:
            return self.finding
        text = "\n".join(self.lines)
        if self.failed:
            text += (
                f'\n\nStart with "{self.failed}", the first check that fails:\n\n{self.finding}\n\n'
                f"{len(self.passed)} of {len(CHECKS)} checks pass."
            )
        else:
            text += f"\n\nAll {len(CHECKS)} checks pass. Your network learns, on your own engine."
        # It quotes the student's code, which may have symbols that Windows cannot print.
        return text.encode("cp1252", "backslashreplace").decode("cp1252")


def check_network(Value, Neuron, Layer, MLP, SGD):
    """Run the checks, and explain the first that fails. Print the report to read it."""
    passed = check_engine(Value).passed
    for number, stage in enumerate(STAGES, 1):
        if stage.name not in passed and stage.name not in STAGES_NOT_NEEDED:
            finding = (
                f'The network needs stage {number} of your engine, "{stage.name}", which fails.\n'
                "Run my_engine.py, and mend that first."
            )
            return Report(failed=stage.name, finding=finding, engine_is_ready=False)

    my = SimpleNamespace(Value=Value, Neuron=Neuron, Layer=Layer, MLP=MLP, SGD=SGD)
    report, clock = Report(), Clock()
    for number, (name, check) in enumerate(CHECKS.items(), 1):
        title = f"{number}. {name}"
        if name in TRAINING and report.failed:
            report.lines.append(f"FAILED {title}: it needs the checks above")
            continue
        deadline = clock.now() + (SECONDS_OF_TRAINING if name in TRAINING else SECONDS)
        try:
            # Your own print()s show up to the first failure. More would bury them.
            with muted() if report.failed else nullcontext():
                result = clock.run_until(deadline, partial(check, my))
        except BdbQuit:  # you have typed quit at a breakpoint
            raise
        except (Exception, SystemExit, OutOfTime) as error:
            report.lines.append(f"FAILED {title}")
            if not report.failed:
                fault, advice = error.args if isinstance(error, Fault) else explain(error)
                report.failed, report.error = name, error
                report.finding = f"{fault}\n\n{fill(advice, 88)}"
        else:
            report.passed.append(name)
            report.lines.append(f"passed {title}: {result}" if result else f"passed {title}")
    return report


def calls_of_the_student(error):
    """The part of the exception's traceback that comes after the last line of this file."""
    calls = step = error.__traceback__
    while step:
        if step.tb_frame.f_code.co_filename == __file__:
            calls = step.tb_next
        step = step.tb_next
    return calls


def explain(error):
    """The fault and the advice for an exception."""
    calls = calls_of_the_student(error)
    where = place(error.with_traceback(calls))
    if isinstance(error, OutOfTime):
        return f"That was still running when its time was up{where}", ENDLESS
    fault = f"That raised {type(error).__name__}: {error}{where}"
    if isinstance(error, NotImplementedError):
        return fault, "Write that method next, in place of its raise."
    if calls:
        return fault, (
            "Start at the last of those lines that is in my_network.py. Work out which of its "
            "names hold a node, which a plain number, and which a list."
        )
    return fault, (
        "The checks use the names that README.md gives: weights, bias, neurons and layers. The "
        "data of each weight and bias is one plain number."
    )
