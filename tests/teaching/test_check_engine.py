import bdb
import itertools
import math
import subprocess
import sys
import threading

import micrograd.engine
import numpy as np
import pytest
from engine_styles import COUNTING, LECTURE, OPS, RECURSION, TAPE

from tinygrad_edu import Value
from tinygrad_edu.engine import Node
from tinygrad_edu.teaching import checker
from tinygrad_edu.teaching.checker import check_engine, place, with_leaves
from tinygrad_edu.teaching.clock import Clock, OutOfTime
from tinygrad_edu.teaching.stages import STAGES, TRAIN_XOR

NAMES = [stage.name for stage in STAGES]

# Another design than the guide's: each op has a closure that adds to its inputs in place.
CLOSURES = """
def fold(g, x):
    g = np.sum(g, tuple(range(np.ndim(g) - x.data.ndim)))
    return g.sum(tuple(i for i, n in enumerate(x.data.shape) if n == 1), keepdims=True)

def in_order(root):
    found, seen = [root], {root}
    for node in found:
        new = node._prev - seen
        seen |= new
        found += new
    return sorted(found, key=lambda node: -node.born)

class Mine:
    def __init__(self, data, *prev):
        self.data, self._prev, self.born = np.array(data, float), set(prev), next(clock)
        self.grad, self._backward = np.zeros_like(self.data), None

    def __add__(a, b):
        b = b if isinstance(b, Mine) else Mine(b)  # in add
        out = Mine(a.data + b.data, a, b)
        def back():
            a.grad += fold(out.grad, a)
            b.grad += fold(out.grad, b)
        return out.having(back)

    def __mul__(a, b):
        b = b if isinstance(b, Mine) else Mine(b)
        out = Mine(a.data * b.data, a, b)
        def back():
            a.grad += fold(out.grad * b.data, a)
            b.grad += fold(out.grad * a.data, b)
        return out.having(back)

    __radd__, __rmul__ = __add__, __mul__

    def __matmul__(a, b):
        out = Mine(a.data @ b.data, a, b)
        def back():
            a.grad += out.grad @ b.data.T
            b.grad += a.data.T @ out.grad
        return out.having(back)

    def __pow__(a, n):
        out = Mine(a.data**n, a)
        def back():
            a.grad += n * a.data ** (n - 1) * out.grad
        return out.having(back)

    def tanh(a):
        out = Mine(np.tanh(a.data), a)
        def back():
            a.grad += (1 - out.data**2) * out.grad
        return out.having(back)

    def sum(a):
        out = Mine(a.data.sum(), a)
        def back():
            a.grad += np.ones_like(a.data) * out.grad
        return out.having(back)

    def having(self, back):
        self._backward = back
        return self

    def backward(self):
        nodes = [node for node in in_order(self) if node._prev]
        for node in nodes:
            node.grad = np.zeros_like(node.data)
        self.grad = np.ones_like(self.data)
        for node in nodes:
            node._backward()
"""
BOTH_SHARES = "a.grad += fold(out.grad, a)\n            b.grad += fold(out.grad, b)"
BY_AGE = "return sorted(found, key=lambda node: -node.born)"
RECURSIVE = """def visit(node, order):
        if node not in order:
            for x in node._prev:
                visit(x, order)
            order[node] = True
        return order
    return reversed(visit(root, {}))"""
CLEAR_AND_SEED = """nodes:
            node.grad = np.zeros_like(node.data)
        self.grad = np.ones_like(self.data)"""
ADD_TO_SEED = CLEAR_AND_SEED.replace("nodes:", "nodes[1:]:").replace("self.grad =", "self.grad +=")
NEAR_ONLY = "node.grad *= node not in self._prev"
SUMS_GRAD_TOO = "b.grad = fold(b.grad + out.grad, b)"

# The right code, the bug in its place, the stage that finds it, and what the report says.
BUGS = [
    ("a.data + b.data", "a.data - b.data", "forward", "wrong result"),
    ("        return self\n", "", "forward", "does not return a new node"),
    ("        return self\n", "        return self.data\n", "forward", "type ndarray"),
    ("out = Mine(a.data * b", "a.data *= b.data; out = Mine(a.data + 0 * b", "forward", "changes"),
    ("Mine(a.data * b.data", "Mine(a.data * bb.data", "forward", "NameError"),
    ("Mine(a.data * b.data", "Mine(sys.exit()", "forward", "SystemExit"),
    ("np.array(data, float)", "data.astype(float)", "forward", "must take a float"),
    ("data, *prev):", "data, label, *prev):", "forward", "as its only argument"),
    ("np.array(data, float)", "np.atleast_2d(data)", "forward", "must keep the shape"),
    ("np.array(data, float)", "np.array(float(data))", "arrays", "a NumPy array too"),
    ("self.grad = np.ones_like(self.data)", "pass", "one op back", "L.grad = 1"),
    ("out.grad * b.data, a", "out.grad * a.data, a", "one op back", "the other factor"),
    ("a.grad += fold(out.grad * b.data, a)", "a.grad = b * out.grad", "one op back", "x.data"),
    ("-node.born", "node.born", "a chain", "wrong order"),
    ("-node.born", "-node.data.sum()", "a chain", "wrong order"),
    ("node._backward()", "node.grad = self.grad; node._backward()", "a chain", "its own grad"),
    ("found += new", "pass", "a chain", "reach every input"),
    ("fold(out.grad, b)", "1", "a chain", "forgotten g. Each share of +"),
    ("out.grad * a.data", "a.data", "a chain", "forgotten g. Each share of *"),
    ("+= fold(out.grad, a)", "= fold(out.grad, a)", "a value used twice", "A share from +"),
    ("+= fold(out.grad, b)", "= fold(out.grad, b)", "a value used twice", "A share from +"),
    ("+= fold(out.grad * b", "= fold(out.grad * b", "a value used twice", "= where +="),
    ("+= fold(out.grad * a", "= fold(out.grad * a", "a value used twice", "= where +="),
    (BY_AGE, "return nearest_first(root)", "paths that meet", "wrong order"),
    (BY_AGE, "return every_path(root)", "paths that meet", "more than once"),
    ("b = b if isinstance(b, Mine) else Mine(b)  # in add", "", "plain numbers", "wrap"),
    ("__radd__, __rmul__ = __add__, __mul__", "", "plain numbers", "__radd__"),
    ("1 - out.data**2", "1 - a.data**2", "tanh and powers", "1 - y**2"),
    ("**2) * out.grad", "**2)", "tanh and powers", "forgotten g. Each share of tanh"),
    ("+= (1 - out", "= (1 - out", "tanh and powers", "A share from tanh"),
    ("** (n - 1)", "** n", "tanh and powers", "n * x**(n - 1)"),
    ("(n - 1) * out.grad", "(n - 1)", "tanh and powers", "forgotten g. Each share of **"),
    ("+= n *", "= n *", "tanh and powers", "A share from **"),
    ("if node._prev]", "if node._prev or clear(node)]", "a second pass", "must not clear"),
    ("node.grad = np.zeros_like(node.data)", "pass", "a second pass", "from the first pass"),
    (CLEAR_AND_SEED, ADD_TO_SEED, "a second pass", "L.grad += 1"),
    ("node.grad = np.zeros_like(node.data)", NEAR_ONLY, "a second pass", "however deep"),
    (BY_AGE, RECURSIVE, "a deep graph", "RecursionError"),
    ("np.tanh", "math.tanh", "arrays", "np.tanh in place of math.tanh"),
    ("ones_like(a.data) * out.grad", "ones_like(a.data)", "arrays", "Each share of sum"),
    ("+= np.ones_like", "= np.ones_like", "arrays", "A share from sum"),
    (BOTH_SHARES, "give(a, out.grad); give(b, out.grad)", "arrays", "the same array"),
    ("b.grad += fold(out.grad, b)", "b.grad = b.grad + out.grad", "broadcasting", "unsummed"),
    ("a.grad += fold(out.grad, a)", "a.grad = a.grad + out.grad", "broadcasting", "unsummed"),
    ("fold(out.grad * b.data, a)", "out.grad * b.data", "broadcasting", "summed over the axes"),
    ("np.sum(g", "np.mean(g", "broadcasting", "unsummed"),
    ("if n == 1", "if n == 0", "broadcasting", "summed over the axes"),
    ("if n == 1", "if n == 1 and i == 1", "broadcasting", "summed over the axes"),
    ("g.sum(tuple(i for", "g.sum(first(i for", "broadcasting", "summed over the axes"),
    ("a.data ** (n - 1)", "abs(a.data) ** (n - 1)", "tanh and powers", "the sign of x"),
    ("1 - out.data**2", "1 - out.data * abs(out.data)", "tanh and powers", "1 - y**2"),
    ("out.grad * a.data", "out.grad * abs(a.data)", "one op back", "the other factor"),
    ("out.grad * a.data", "abs(out.grad) * a.data", "a chain", "Each share of *"),
    ("fold(out.grad, b)", "fold(abs(out.grad), b)", "a chain", "Each share of +"),
    ("ones_like(a.data) * out.grad", "ones_like(a.data) * abs(out.grad)", "arrays", "share of sum"),
    ("a.data ** (n - 1)", "out.data / a.data", "tanh and powers", "divides by x"),
    ("a.data.sum()", "sum(a.data)", "arrays", "wrong result"),
    ("b.grad += fold(out.grad, b)", SUMS_GRAD_TOO, "broadcasting", "each share on its own"),
    ("b.data.T", "b.data", "matrix products", "the shapes of P, Q and g"),
    ("a.data.T", "a.data", "matrix products", "the shapes of P, Q and g"),
    ("+= a.data.T", "= a.data.T", "matrix products", "A share from @"),
    ("+= out.grad @", "= out.grad @", "matrix products", "A share from @"),
]  # fmt: skip


def first(items):
    return tuple(items)[:1]


def clear(node):
    node.grad = 0


def give(node, g):
    """Keeps the first array that arrives, and adds the later ones into it."""
    if node.data.ndim and not node.grad.any():
        node.grad = g
    else:
        node.grad += g


def every_path(node):
    return [node, *(x for child in node._prev for x in every_path(child))]


def nearest_first(root):
    """Nearest to the result first, and the older of two that are equally near."""
    level, order = [root], []
    while level:
        order += [x for x in level if x not in order]
        level = sorted({x for node in level for x in node._prev}, key=lambda x: x.born)
    return order


def engine(source):
    names = globals() | {"np": np, "math": math, "sys": sys, "clock": itertools.count()}
    exec(compile(source, "mine.py", "exec"), names)
    return names["Mine"]


@pytest.mark.parametrize("cls", [Node, Value, engine(CLOSURES)])
def test_a_right_engine_passes_every_stage(cls):
    report = check_engine(cls)
    assert report and (report.passed, report.failed) == (NAMES, None)
    assert str(report).endswith("All 13 stages pass. This engine trains XOR.")


def test_the_last_stage_does_learn_xor():
    variables = {"np": np, "Node": Node}
    exec(with_leaves(TRAIN_XOR, "Node"), variables)
    assert variables["output"].data.ravel() == pytest.approx([0, 1, 1, 0], abs=0.01)


def test_micrograd_passes_the_stages_before_tanh():
    report = check_engine(micrograd.engine.Value)
    assert (report.passed, report.failed) == (NAMES[:6], "tanh and powers")
    assert "no attribute 'tanh'" in str(report)


@pytest.mark.parametrize(("right", "wrong", "stage", "words"), BUGS)
def test_one_bug_is_found_at_its_stage_and_named(right, wrong, stage, words):
    assert CLOSURES.count(right) == 1
    report = check_engine(engine(CLOSURES.replace(right, wrong)))
    before = NAMES[: NAMES.index(stage)]
    assert not report and (report.passed[: len(before)], report.failed) == (before, stage)
    assert stage not in report.passed
    assert words in " ".join(report.finding.split())


@pytest.mark.parametrize(
    ("style", "stages"),
    [(LECTURE, 7), (RECURSION, 8), (TAPE, 9), (COUNTING, 9)],
    ids=["lecture", "recursion", "tape", "counting"],
)
def test_an_engine_of_another_style_passes_the_stages_that_it_can_do(style, stages):
    assert check_engine(engine(style + OPS)).passed == NAMES[:stages]


@pytest.mark.parametrize("style", [LECTURE, RECURSION, TAPE], ids=["lecture", "recursion", "tape"])
@pytest.mark.parametrize("inputs", ["(a.data, b.data)", "[a, b.data]", "a.data", "None", "a.op"])
def test_a_right_engine_may_keep_anything_under_the_name_inputs(style, inputs, monkeypatch):
    monkeypatch.setattr(checker, "STAGES", STAGES[:2])
    keeps = f"""
    def __mul__(a, b, multiply=__mul__):
        out = multiply(a, b)
        out.inputs = {inputs}
        return out
"""
    assert check_engine(engine(style + OPS + keeps))


RULE_ON_SELF = LECTURE.replace("out._backward = back", "self._backward = back")
BY_ID = LECTURE.replace("reversed(order)", "sorted(order, key=id, reverse=True)")
FIRST_VISIT = LECTURE.replace("order.append(node)", "").replace(
    "seen.add(node)", "seen.add(node); order.insert(0, node)"
)
PAIRED_WITH_A_SET = COUNTING.replace("list(children)", "set(children)")


@pytest.mark.parametrize(
    ("style", "stages", "words"),
    [
        (RULE_ON_SELF, 2, "not in self"),
        (BY_ID, 2, "id() does not tell which node is older"),
        (FIRST_VISIT, 4, "after every node that used it"),
        (PAIRED_WITH_A_SET, 1, "paired with its input"),
    ],
    ids=["rule on self", "by id", "first visit", "paired with a set"],
)
def test_an_engine_that_is_right_by_chance_gets_one_report_in_20_runs(
    style, stages, words, monkeypatch
):
    monkeypatch.setattr(checker, "STAGES", STAGES[:5])
    cls = engine(style + OPS)
    report, *others = [check_engine(cls) for _ in range(20)]
    assert others == [report] * 19
    assert (report.passed, report.failed) == (NAMES[:stages], NAMES[stages])
    hint = " ".join(report.finding.split())
    assert "right on some runs and wrong on others" in hint and words in hint


def test_chance_is_noticed_whatever_gaps_the_memory_has():
    cls, rng = engine(PAIRED_WITH_A_SET + OPS), np.random.default_rng(0)
    clutter = []
    for step in rng.choice([1, 2, 50], 300):
        clutter += [bytes(size) for size in rng.integers(99, size=rng.integers(999))][::step]
        _, hint = checker.try_often(cls, STAGES[1], "L = a * b\nL.backward()", "")
        assert hint == checker.BY_CHANCE


def test_a_rule_on_self_is_named_where_no_set_is_involved():
    in_a_list = RULE_ON_SELF.replace("set(children)", "list(children)[::-1]")
    report = check_engine(engine(in_a_list + OPS))
    assert report.failed == "a value used twice" and "stored in an input" in report.finding


def test_an_engine_that_is_too_slow_for_all_repeats_still_passes(monkeypatch):
    now = 0

    class Slow(Node):
        def backward(self):
            nonlocal now
            now += 0.02
            super().backward()

    monkeypatch.setattr(checker, "process_time", lambda: now)
    monkeypatch.setattr(Clock, "now", lambda clock: now)
    assert check_engine(Slow) and now < checker.SECONDS


PAUSES = """
from tinygrad_edu import check_engine
from tinygrad_edu.engine import Node

class Mine(Node):
    def __pow__(self, n):
        if not self.data.any():
            breakpoint()
        return super().__pow__(n)

print(check_engine(Mine))
"""


def test_a_breakpoint_stops_once_and_a_pause_there_is_no_endless_loop():
    typed = "!import time; time.sleep(3.5)\ncontinue\n"
    done = subprocess.run(
        [sys.executable, "-c", PAUSES], input=typed, capture_output=True, text=True
    )
    assert done.stdout.count("(Pdb)") == 2 and "All 13 stages pass" in done.stdout


WAITS = """
import pdb, sys
from pdb import set_trace
from tinygrad_edu import check_engine
from tinygrad_edu.engine import Node

class Mine(Node):
    def __pow__(self, n):
        if not self.data.any():
            {}
        return super().__pow__(n)

print(check_engine(Mine))
print("Left unread:", sys.stdin.read().count("continue"))
"""


@pytest.mark.parametrize(
    ("line", "prompt"),
    [
        ("input('press Enter')", "press Enter"),
        ("print('press Enter'); sys.stdin.readline()", "press Enter"),
        ("set_trace()", "(Pdb)"),
        ("pdb.Pdb().set_trace()", "(Pdb)"),
    ],
)
def test_the_check_waits_only_at_the_prompt_that_it_shows(line, prompt):
    command = [sys.executable, "-c", WAITS.format(line)]
    shown = subprocess.run(command, input="continue\n" * 99, capture_output=True, text=True).stdout
    assert shown.count(prompt) == 1 and "Left unread: 98" in shown
    assert "All 13 stages pass" in shown


def test_quitting_the_debugger_ends_the_check():
    class Quits(Node):
        def backward(self):
            raise bdb.BdbQuit

    with pytest.raises(bdb.BdbQuit):
        check_engine(Quits)


def test_the_report_shows_the_program_the_numbers_and_the_bug():
    report = check_engine(engine(CLOSURES.replace("+= fold(out.grad * b", "= fold(out.grad * b")))
    assert repr(report).splitlines() == [
        "passed  1. forward",
        "passed  2. one op back",
        "passed  3. a chain",
        "FAILED  4. a value used twice",
        "FAILED  5. paths that meet",
        "passed  6. plain numbers",
        "passed  7. tanh and powers",
        "FAILED  8. a second pass",
        "passed  9. a deep graph",
        "passed 10. arrays",
        "passed 11. broadcasting",
        "passed 12. matrix products",
        "passed 13. XOR",
        "",
        'Start with "a value used twice", the first stage that fails:',
        "",
        "    a = Mine(2.0)",
        "    b = Mine(-3.0)",
        "    L = a * b + a",
        "    L.backward()",
        "",
        "a.grad is wrong.",
        "    expected  -2.0",
        "    received  -3.0",
        "",
        "Likely bug: = where += belongs. A share from * replaces the one before it. Shares must",
        "add up.",
        "",
        "10 of 13 stages pass.",
    ]


def test_an_error_inside_numpy_is_traced_to_the_students_line():
    report = check_engine(engine(CLOSURES.replace("np.ndim(g) - x.data.ndim", "5")))
    assert "AxisError" in report.finding and "at mine.py, line 3, in fold" in report.finding


def test_a_class_that_is_no_engine_is_a_finding_and_an_instance_is_an_error():
    for cls in object, float, dict:
        assert check_engine(cls).failed == "forward"
    with pytest.raises(TypeError, match="Pass the class itself"):
        check_engine(Node(1.0))


@pytest.mark.parametrize(
    ("right", "wrong", "lost"),
    [
        ("__radd__, __rmul__ = __add__, __mul__", "__radd__ = __add__", ["plain numbers"]),
        ("def __pow__", "def power", ["tanh and powers", "XOR"]),
        ("def tanh", "def squash", ["tanh and powers", "XOR"]),
        ("a.data ** (n - 1)", "abs(a.data) ** (n - 1)", ["tanh and powers", "XOR"]),
        ("def __matmul__", "def dot", ["matrix products", "XOR"]),
        (CLEAR_AND_SEED, ADD_TO_SEED, ["a second pass"]),
        (BY_AGE, RECURSIVE, ["a deep graph"]),
        ("if n == 1", "if n == 0", ["broadcasting"]),
    ],
)
def test_one_slip_costs_only_the_stages_that_need_it(right, wrong, lost):
    report = check_engine(engine(CLOSURES.replace(right, wrong)))
    assert report.passed == [name for name in NAMES if name not in lost]
    assert report.failed == lost[0]


def test_no_hint_spells_out_the_shares_of_a_matrix_product():
    stage = STAGES[NAMES.index("matrix products")]
    assert [hint for hint in [stage.needs, *stage.programs.values()] if ".T" in hint] == []


class Constant(Node):
    def __init__(self, data, requires_grad=False):
        super().__init__(data, requires_grad)


class RefusingConstant(Constant):
    def backward(self):
        raise RuntimeError("nothing to do")


@pytest.mark.parametrize("cls", [Constant, RefusingConstant])
def test_leaves_that_want_no_gradient_are_named(cls):
    report = check_engine(cls)
    assert report.failed == "one op back" and "start with requires_grad=False" in report.finding


def test_the_students_prints_show_up_to_the_first_failure(capsys):
    class Talkative(Node):
        def __add__(self, other):
            print("adding")
            return self * other

    assert check_engine(Talkative).failed == "forward"
    assert capsys.readouterr().out == "adding\n"


def test_the_report_can_be_printed_on_windows():
    class Symbols(Node):
        def tanh(self):
            raise ValueError("Zoë forgot ∂y")

    report = check_engine(Symbols)
    assert "Zoë forgot ∂y" in report.finding
    assert "Zoë forgot \\u2202y".encode("cp1252") in str(report).encode("cp1252")


def test_an_endless_loop_fails_its_stage_and_is_traced_to_the_students_line():
    class Stuck(Node):
        def __pow__(self, n):
            while not np.any(self.data): np.isclose(1, 2)  # noqa: E701  # fmt: skip
            return super().__pow__(n)

    threads = threading.active_count()
    report = check_engine(Stuck)
    assert report.passed == [name for name in NAMES if name != "tanh and powers"]
    assert "in __pow__:\n    while not np.any(self.data)" in report.finding
    assert "an endless loop" in report.finding
    assert threading.active_count() == threads


def test_a_loop_that_is_stopped_between_two_lines_is_traced_to_one_of_them():
    def search():
        for x in itertools.count():
            if x < 0:
                break

    with pytest.raises(OutOfTime) as stopped:
        Clock().run_until(0, search)
    assert place(stopped.value).endswith(("count():", "if x < 0:", "break"))


def test_each_line_on_the_way_to_an_error_is_named_once():
    class Circular(Node):
        def __add__(self, other):
            return self.plus(other)

        def plus(self, other):
            return self + other

    finding = check_engine(Circular).finding
    assert finding.count("return self.plus(other)") == finding.count("return self + other") == 1


@pytest.mark.parametrize(
    ("seconds_for", "lost"),
    [
        ({"": math.inf}, NAMES),
        ({"tanh": math.inf, "": 0.1}, ["tanh and powers", "XOR"]),
        ({"range(5000)": math.inf, "": 0.1}, ["a deep graph"]),
        ({"range(5000)": 10, "range(300)": 7}, []),
    ],
)
def test_the_stages_share_less_than_20_seconds(seconds_for, lost, monkeypatch):
    """On a clock of its own, on which a program takes the time of the first words that it has."""
    now = 0

    def take_time(clock, deadline, work):
        nonlocal now
        source = work.args[2]
        needed = next((seconds for words, seconds in seconds_for.items() if words in source), 0)
        if now + needed > deadline:
            now = max(now, deadline)
            raise OutOfTime
        now += needed
        return work()

    monkeypatch.setattr(Clock, "now", lambda clock: now)
    monkeypatch.setattr(Clock, "run_until", take_time)
    assert check_engine(Node).passed == [name for name in NAMES if name not in lost]
    assert now < 20
