"""The homework's second part: its skeleton, its answer, and the advice for each slip."""

import inspect
import re
import runpy
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
from homework_answers import ANSWERS, GUIDE, HOMEWORK, skeleton_after, source_after

from tinygrad_edu.engine import Node
from tinygrad_edu.teaching.stages import STAGES

CLASSES = "Neuron", "Layer", "MLP", "SGD"
NAMES = [
    "a neuron's output",
    "the count of parameters",
    "one step of SGD",
    "XOR",
    "the urgent orders",
]
DEMO = (HOMEWORK.parent / "demos/from_scratch.py").read_text("utf-8")
ANSWER = DEMO.replace("from tinygrad_edu.engine import Node\n", "")
MyValue = skeleton_after(len(ANSWERS))["MyValue"]


def answer_with(right="", wrong="", engine=MyValue):
    assert not right or ANSWER.count(right) == 1
    names = {"__name__": "my_network", "Node": engine}
    exec(compile(ANSWER.replace(right, wrong), "my_network.py", "exec"), names)
    return names


@pytest.fixture(scope="module")
def check():
    """check_network, without the check of the engine, which takes longer than the rest."""
    check_network = runpy.run_path(str(HOMEWORK / "check_network.py"))["check_network"]
    perfect = SimpleNamespace(passed=[stage.name for stage in STAGES])
    check_network.__globals__["check_engine"] = lambda cls: perfect
    return lambda names: check_network(names["Node"], *(names[name] for name in CLASSES))


def run_as_a_student(folder, stages, classes=""):
    shutil.copytree(HOMEWORK, folder, dirs_exist_ok=True)
    (folder / "my_engine.py").write_text(source_after(stages), "utf-8")
    skeleton = (folder / "my_network.py").read_text("utf-8")
    (folder / "my_network.py").write_text(skeleton.replace("if __n", classes + "if __n"), "utf-8")
    command = [sys.executable, folder / "my_network.py"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_the_untouched_skeleton_says_where_to_begin(tmp_path):
    report = run_as_a_student(tmp_path, 12)
    assert report.startswith("FAILED 1. a neuron's output") and "0 of 5 checks pass" in report
    assert re.search(r"make self.weights.*\nat my_network.py, line \d+, in __init__", report)
    assert "check_network.py" not in report


def test_an_unfinished_engine_is_named_first(tmp_path):
    assert 'needs stage 11 of your engine, "broadcasting"' in run_as_a_student(tmp_path, 10)


def test_the_demos_classes_pass_in_the_skeleton_on_the_engine_of_stage_11(tmp_path):
    classes = DEMO[DEMO.index("class Neuron") : DEMO.index("def train")].replace("Node", "MyValue")
    lines = run_as_a_student(tmp_path, 11, classes).splitlines()
    assert lines[:4] == [
        "passed 1. a neuron's output",
        "passed 2. the count of parameters: 31 in a 2-4-3-1 network",
        "passed 3. one step of SGD",
        "passed 4. XOR: 00, 01, 10 and 11 give [0 1 1 0]",
    ]
    assert lines[4].startswith("passed 5. the urgent orders: 9")
    assert lines[-1].startswith("All 5 checks pass.")


def test_the_skeleton_has_the_demos_signatures(monkeypatch):
    def signatures(cls):
        methods = inspect.getmembers(cls, inspect.isfunction)
        return {name: list(inspect.signature(method).parameters) for name, method in methods}

    monkeypatch.syspath_prepend(HOMEWORK)
    skeleton, answer = runpy.run_path(str(HOMEWORK / "my_network.py")), answer_with()
    for name in CLASSES:
        assert signatures(skeleton[name]) == signatures(answer[name])


def test_the_guides_examples_print_what_they_say(capsys):
    headings = list(GUIDE)
    part = headings[headings.index("Part 2: a network") : headings.index("For teachers")]
    examples = "\n".join(block for heading in part for block in GUIDE[heading])
    exec(examples, answer_with() | {"MyValue": MyValue})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*\)  # (.*)", examples)
    assert examples.count("print(") >= 4


WEIGHTS = "[Node(rng.uniform(-0.5, 0.5)) for _ in range(n_inputs)]"
SUM, OUTPUT = "z = z + w * x", "return z.tanh()"
LISTED = "return [*self.weights, self.bias]"
OUTPUTS = "return [neuron(inputs) for neuron in self.neurons]"
STEP = "p.data = p.data - self.lr * p.grad"


@pytest.mark.parametrize(
    ("right", "other", "engine"),
    [
        ("", "", Node),
        (SUM, "z = x * w + z", MyValue),
        (LISTED, "return (self.bias, *self.weights)", MyValue),
        ("rng.uniform(-0.5, 0.5)", "rng.normal()", MyValue),
        (STEP, "p.data -= self.lr * p.grad; p.grad = 0", MyValue),
    ],
)
def test_another_right_answer_passes(check, right, other, engine):
    report = check(answer_with(right, other, engine))
    assert report and (report.passed, report.failed) == (NAMES, None)


# The right code, the slip in its place, the check that finds it, and what the report says.
SLIPS = [
    (WEIGHTS, "[Node(0.1)] * n_inputs", 1, "the same MyValue more than once"),
    (WEIGHTS, "[0.1 for _ in range(n_inputs)]", 1, "a MyValue for each input"),
    (WEIGHTS, "Node(rng.uniform(-1, 1, n_inputs))", 1, "of type MyValue, not list"),
    ("self.bias = Node(0.0)", "self.bias = 0.0", 1, "one more for the bias"),
    ("self.bias = Node(0.0)", "self.b = Node(0.0)", 1, "names that README.md gives"),
    (OUTPUT, "return z", 1, "returns its tanh"),
    (OUTPUT, "z.tanh()", 1, "of type NoneType"),
    (OUTPUT, "return np.tanh(z.data)", 1, "returns one node"),
    (OUTPUT, "return Node(np.tanh(z.data))", 1, "no gradient goes back"),
    (OUTPUT, "self.bias = z; return z.tanh()", 1, "must not change the neuron"),
    (OUTPUT, "return (z + -1 * self.bias).tanh() + self.bias", 1, "belongs inside"),
    (OUTPUT, "return zz.tanh()", 1, "NameError: name 'zz' is not defined at my_network.py"),
    (OUTPUT, "return (z + 2 * self.bias).tanh()", 1, "Add it once"),
    ("z = self.bias", "z = 0", 1, "leaves out the bias"),
    (SUM, "z = self.bias + w * x", 1, "Only the last input"),
    (SUM, "return (z + w * x).tanh()", 1, "inside the loop"),
    (SUM, "z = z + w + x", 1, "multiplies each weight by its input"),
    (SUM, "z = z + w.data * x", 1, "gradient of w[0]"),
    (LISTED, "return self.weights", 2, "Neuron.parameters builds"),
    (LISTED, "return [self.weights, self.bias]", 2, "flat list"),
    (LISTED, "self.weights.append(self.bias); return self.weights", 2, "a second call"),
    (LISTED, "self.weights.append(self.bias); return self.weights", 2, "append to self.weights"),
    (LISTED, "return [Node(p.data) for p in [*self.weights, self.bias]]", 2, "Training a copy"),
    ("self.bias = Node(0.0)", "Neuron.bias = Node(0.0)", 2, "share a weight or a bias"),
    (" for _ in range(n_neurons)]", "] * n_neurons", 2, "the same Neuron"),
    ("Neuron(n_inputs) for", "Neuron(n_neurons) for", 2, "Layer.__init__"),
    ("Layer(sizes[i], sizes[i + 1])", "Layer(sizes[0], sizes[i + 1])", 2, "MLP.__init__"),
    ("in layer.parameters()]", "in layer.neurons[0].parameters()]", 2, "MLP.parameters"),
    (STEP, "p.data = p.data + self.lr * p.grad", 3, "uphill"),
    (STEP, "p.data = p.data - p.grad", 3, "Multiply it by lr"),
    (STEP, "p = p - self.lr * p.grad", 3, "goes back into p.data"),
    (STEP, "p = p + -self.lr * p.grad", 3, "Nothing moved"),
    (STEP, "p.data = p + -self.lr * p.grad", 3, "p.data, not p"),
    (STEP, "p.data = p.data - 0.1 * p.grad", 3, "subtracts lr times p.grad"),
    ("p.grad = 0.0", "p.grad = None", 3, "SGD.zero_grad sets"),
    ("p.grad = 0.0", "p.grad = p.data = 0.0", 3, "changes only grad"),
    ("rng.uniform(-0.5, 0.5)", "0.0", 4, "neurons that differ"),
    ("rng.uniform(-0.5, 0.5)", "np.random.default_rng(0).normal()", 4, "the one rng"),
    ("rng.uniform(-0.5, 0.5)", "rng.uniform(-50, 50)", 4, "tanh is flat"),
    (OUTPUTS, "return [self.neurons[0](inputs) for _ in self.neurons]", 4, "Layer.__call__"),
    (OUTPUTS, "y = [n(inputs) for n in self.neurons]; return y if y[1:] else y[0]", 4, "only one"),
    (SUM, "z = z + w * x.data", 4, "no earlier layer can learn"),
    ("inputs = layer(inputs)", "inputs = layer([Node(x.data) for x in inputs])", 4, "MLP.__call__"),
    ("inputs = layer(inputs)", "return layer(inputs)", 4, "MLP.__call__"),
    ("self.params = params", "self.params = params[:2]", 4, "for every parameter"),
    ("for layer in self.layers:", "for layer in self.layers[:2]:", 5, "MLP.__call__"),
]  # fmt: skip


@pytest.mark.parametrize(("right", "wrong", "number", "words"), SLIPS)
def test_a_slip_is_found_by_its_check_and_named(check, right, wrong, number, words):
    report = check(answer_with(right, wrong))
    assert not report and report.failed == NAMES[number - 1]
    assert report.passed[: number - 1] == NAMES[: number - 1] and report.failed not in report.passed
    text = " ".join(str(report).split())
    assert f"FAILED {number}." in text and words in text
    assert text.endswith(f"{len(report.passed)} of 5 checks pass.")


def test_a_wrong_neuron_does_not_cost_the_checks_that_never_call_it(check):
    assert str(check(answer_with(OUTPUT, "return z"))).splitlines()[:7] == [
        "FAILED 1. a neuron's output",
        "passed 2. the count of parameters: 31 in a 2-4-3-1 network",
        "passed 3. one step of SGD",
        "FAILED 4. XOR: it needs the checks above",
        "FAILED 5. the urgent orders: it needs the checks above",
        "",
        'Start with "a neuron\'s output", the first check that fails:',
    ]


@pytest.mark.parametrize(
    ("wrong", "words"),
    [("while True: pass", "an endless loop"), ("raise SystemExit", "SystemExit")],
)
def test_a_step_that_never_returns_fails_its_check(check, wrong, words):
    report = check(answer_with(STEP, wrong))
    assert report.passed == NAMES[:2] and words in report.finding
    assert "in step" in report.finding and "check_network.py" not in report.finding
