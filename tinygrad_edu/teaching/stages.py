"""The stages of building an engine: short programs, each with the bug that it brings out.

A program runs only once those before it have passed. So whatever it is the first to ask of
an engine is likely to be what went wrong.
"""

from typing import NamedTuple

# The numbers behind the names that the programs use.
LEAVES = {
    "a": 2.0,
    "b": -3.0,
    "c": 0.5,
    "zero": 0.0,
    "u": [1.0, -2.0, 0.5],
    "v": [4.0, 3.0, -1.0],
    "row": [[0.5, -1.0, 2.0]],
    "cell": [[1.5]],
    "column": [[2.0], [-1.0]],
    "A": [[1.0, 2.0, 3.0], [-4.0, 5.0, 0.5]],
    "B": [[2.0, 1.0], [0.5, -1.0], [3.0, 4.0]],
    "S": [[1.0, -2.0], [3.0, 0.5]],
    "X": [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]],
    "y": [[0.0], [1.0], [1.0], [0.0]],
    "w1": [[0.9, -0.7, 0.3], [0.8, -1.1, -0.4]],
    "b1": [-0.2, 1.2, 0.1],
    "w2": [[0.5], [0.6], [-0.3]],
    "b2": 0.0,
}

TRAIN_XOR = """\
for step in range(300):
    output = (X @ w1 + b1).tanh() @ w2 + b2
    L = ((output + -1 * y) ** 2).sum()
    L.backward()
    for w in (w1, b1, w2, b2):
        w.data = w.data - 0.05 * w.grad
        w.grad = np.zeros_like(w.data)"""

# Bugs that more than one program can show.
NO_G = "a forgotten g. Each share of {} is g, the gradient of its result, times the local slope."
OVERWRITTEN = "= where += belongs. A share from {} replaces the one before it. Shares must add up."
WRONG_ORDER = (
    "the wrong order. h passes its gradient on before all its shares are in, or more than once. "
    "Each node gets one turn, after every node that used it."
)
UNSUMMED = (
    "an unsummed broadcast. NumPy repeated this input to fit a larger one, so its share must be "
    "summed over the repeats, back to the input's own shape (keepdims=True keeps a length of 1)."
)
TRANSPOSE = "the rule of @. For P @ Q, the share of P is g @ Q.T, and that of Q is P.T @ g."


class Stage(NamedTuple):
    name: str
    needs: str  # said when the engine raises an exception
    programs: dict[str, str]  # each with the likely bug, said when a gradient is wrong


def back(expression: str) -> str:
    return f"L = {expression}\nL.backward()"


STAGES = [
    Stage(
        "forward",
        "+ and * that return a new node, with the result in its data.",
        {"L = a + b": "", "L = a * b": "", "L = (a + b) * c": ""},
    ),
    Stage(
        "one op back",
        "a backward() that sets L.grad to 1, and gives each input of L its share. A rule "
        "computes with other.data, and not with the node other.",
        {
            back("a + b"): "the rule of +, or the loop that calls it. A sum has slope 1.",
            back("a * b"): (
                "the rule of *. The slope in each factor is the other factor. If you received 1, "
                "backward() may be calling itself on the inputs, which sets their grad to 1."
            ),
        },
    ),
    Stage(
        "a chain",
        "a backward() that goes on to the inputs of the inputs, down to the leaves.",
        {
            back("(a + b) * c"): NO_G.format("+"),
            back("c * (a * b)"): NO_G.format("*"),
        },
    ),
    Stage(
        "a value used twice",
        "a grad that starts at 0, and to which each share is added.",
        {
            back("a * b + a"): OVERWRITTEN.format("*"),
            back("b * a + a"): OVERWRITTEN.format("*"),
            back("(a + b) * a"): OVERWRITTEN.format("+"),
            back("(b + a) * a"): OVERWRITTEN.format("+"),
            back("a * a"): "a lost input. Here a is both inputs of *, so it gets two shares.",
        },
    ),
    Stage(
        "paths that meet",
        "a backward() that gives each node one turn, after every node that used it.",
        {
            "h = a * b\n" + back("h * c + h"): WRONG_ORDER,
            "h = a * b\n" + back("h + h * c"): WRONG_ORDER,
            "h = a * b\nk = h * c\n" + back("(h + k * k) * (k * a + h)"): WRONG_ORDER,
            back("(a + a) * (a * a)"): "nodes with equal data are taken for one and the same.",
        },
    ),
    Stage(
        "plain numbers",
        "+ and * that wrap a plain number in a node. For 3 + a, Python calls a.__radd__(3), "
        "and for 3 * a it calls a.__rmul__(3).",
        {
            back("(a + 3) * 4.5"): "with a plain number, + or * loses track of its other input.",
            back("4.5 * (3 + a)"): "__radd__ or __rmul__ does not record what + or * does.",
        },
    ),
    Stage(
        "tanh and powers",
        "a method tanh(), and __pow__ for an exponent that is a plain number. They have one "
        "input, and a tuple of one needs its comma: (self,).",
        {
            back("c.tanh()"): "the rule of tanh. For y = tanh(x), the slope is 1 - y**2.",
            back("c.tanh() * b"): NO_G.format("tanh"),
            back("c.tanh() + c"): OVERWRITTEN.format("tanh"),
            back("b**3 + a**-1 + c**0.5"): "the rule of **. The slope of x**n is n * x**(n - 1).",
            back("zero**2 + a"): "the rule of ** divides by x, which may be 0.",
            back("a**3 * b"): NO_G.format("**"),
            back("a**3 + a"): OVERWRITTEN.format("**"),
        },
    ),
    Stage(
        "a second pass",
        "a backward() that can run again, on the same leaves and through the same nodes.",
        {
            "(a * b).backward()\n" + back("a * c + b"): (
                "the second pass does not add to the first. backward() must not clear the "
                "leaves, nor remember which nodes an earlier call has seen."
            ),
            "h = a * b\n(h * c).backward()\n" + back("h * a"): (
                "h takes its gradient from the first pass into the second, or is skipped there. "
                "Only leaves keep theirs: start each pass with 0 at every computed node."
            ),
        },
    ),
    Stage(
        "a deep graph",
        "a backward() without recursion, which Python stops at about 1,000 calls. Use a loop.",
        {
            "L = a\nfor step in range(5000):\n    L = L + c\nL.backward()": (
                "backward() stops early, or takes a long chain in the wrong order."
            ),
        },
    ),
    Stage(
        "arrays",
        "data that may be a NumPy array, np.tanh in place of math.tanh, and a method sum().",
        {
            back("u.sum()"): "the rule of sum. Each element has slope 1, so each gets g.",
            back("A.sum()"): "the rule of sum. Each element of a matrix has slope 1 too.",
            back("u.sum() * b"): NO_G.format("sum"),
            back("u.sum() * u.sum()"): OVERWRITTEN.format("sum"),
            back("(u * v + u.tanh() + v**2).sum()"): "a rule does not work element by element.",
            back("(u + v + u).sum()"): (
                "two nodes hold the same array as their grad, so += on one changes both. "
                "Write x.grad = x.grad + share, which makes a new array."
            ),
        },
    ),
    Stage(
        "broadcasting",
        "each share summed over the axes along which NumPy repeated its input.",
        {
            back("((u + a) * b).sum()"): UNSUMMED,
            back("((A + u) * v).sum()"): UNSUMMED,
            back("(column * (u + A)).sum()"): UNSUMMED,
            back("(a * (column + u) ** 2).sum()"): UNSUMMED,
            back("((A + row) * A).sum()"): UNSUMMED,
            back("((A + cell) * A).sum()"): UNSUMMED,
        },
    ),
    Stage(
        "matrix products",
        "__matmul__ for matrices. For P @ Q, the share of P is g @ Q.T, and that of Q is P.T @ g.",
        {
            back("(S @ A).sum()"): TRANSPOSE,
            back("((A @ B) * S).sum()"): TRANSPOSE,
            back("(S @ S + S).sum()"): OVERWRITTEN.format("@"),
        },
    ),
    Stage(
        "XOR",
        "data and grad that a training loop can assign to.",
        {TRAIN_XOR: "backward() keeps something from one step of training to the next."},
    ),
]
