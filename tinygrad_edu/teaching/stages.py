"""The stages of building an engine: short programs, each with the bug that it brings out.

Only the first program that fails is explained. So whatever a program is the first to ask of an
engine is likely to be what went wrong. Each asks as little else as it can, so that one slip
costs few stages. Each rule is tried on numbers of both signs, in the stage that teaches it.
"""

from typing import NamedTuple

# The data behind the names that the programs use, as it is written in them.
LEAVES = {
    "a": "2.0",
    "b": "-3.0",
    "c": "0.5",
    "d": "-0.8",
    "zero": "0.0",
    "u": "np.array([1.0, -2.0, 0.5])",
    "v": "np.array([4.0, 3.0, -1.0])",
    "row": "np.array([[0.5, -1.0, 2.0]])",
    "cell": "np.array([[1.5]])",
    "column": "np.array([[2.0], [-1.0]])",
    "A": "np.array([[1.0, 2.0, 3.0], [-4.0, 5.0, 0.5]])",
    "B": "np.array([[2.0, 1.0], [0.5, -1.0], [3.0, 4.0]])",
    "S": "np.array([[1.0, -2.0], [3.0, 0.5]])",
    "X": "np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])",
    "minus_y": "np.array([[0.0], [-1.0], [-1.0], [0.0]])",
    "w1": "np.array([[0.9, -0.7, 0.3], [0.8, -1.1, -0.4]])",
    "b1": "np.array([-0.2, 1.2, 0.1])",
    "w2": "np.array([[0.5], [0.6], [-0.3]])",
    "b2": "0.0",
}

TRAIN_XOR = """\
for step in range(300):
    output = (X @ w1 + b1).tanh() @ w2 + b2
    L = ((output + minus_y) ** 2).sum()
    L.backward()
    for w in (w1, b1, w2, b2):
        w.data = w.data - 0.05 * w.grad
        w.grad = np.zeros_like(w.data)"""

# Tried only on an engine that has passed "tanh and powers". Or one gap would cost two stages.
TANH_AND_POWERS_OF_ARRAYS = "L = (u.tanh() + v**2).sum()"

# Bugs that more than one program can show.
NO_G = (
    "a forgotten g. Each share of {} is g, the gradient of its result, times the whole local slope."
)
OVERWRITTEN = "= where += belongs. A share from {} replaces the one before it. Shares must add up."
PRODUCT = (
    "the rule of *. The slope in each factor is the other factor, and the loop pairs each input "
    "with its own rule. If you received 1, backward() may be calling itself on the inputs, which "
    "sets their grad to 1."
)
SUM = (
    "the rule of sum, or a step that reshapes its share. Each element has slope 1, so the share "
    "has the shape of the input, with g in every place."
)
WRONG_ORDER = (
    "the wrong order. h passes its gradient on before all its shares are in, or more than once. "
    "Each node gets one turn, after every node that used it."
)
UNSUMMED = (
    "an unsummed broadcast, or one summed wrongly. NumPy repeated this input to fit a larger one, "
    "so each share of it must be summed over the repeats, along those axes and no others, back to "
    "the input's own shape (keepdims=True keeps a length of 1)."
)
SHAPES = (
    "For P @ Q, write down the shapes of P, Q and g. Each share is a matrix product of g and the "
    "other input, and only one order and one transpose give it the shape of its own input."
)
STALE = (
    "a computed node takes its gradient from the first pass into the second, or is skipped there. "
    "Only leaves keep theirs: start each pass with 0 at every computed node, however deep."
)


class Stage(NamedTuple):
    name: str
    needs: str  # said when a method is not written, or an exception has one of the `signs`
    programs: dict[str, str]  # each with the likely bug, said when a gradient is wrong
    ending: str = "\nL.backward()"  # what follows each of them
    seconds: float = 3  # at most, for all of them
    repeats: int = 40  # of each, after its first run
    signs: str = "NotImplementedError"  # a regular expression for the exception's type and message


STAGES = [
    Stage(
        "forward",
        "+ and * that return a new node, with the result in its data. They compute with "
        "self.data and other.data, and not with the nodes.",
        {"L = a + b": "", "L = a * b": "", "L = (b + a) * c": ""},
        ending="",
        signs="RecursionError|unsupported operand|must be a string or a real number",
    ),
    Stage(
        "one op back",
        "a backward() that sets L.grad to 1, and gives each input of L its share. A rule is a "
        "function, which computes with other.data, and not with the node other.",
        {
            "L = a + b": (
                "the rule of +, or the loop that calls it. A sum has slope 1, so each input gets "
                "g as it is, and gets it once. Here g is L.grad, which starts at 1."
            ),
            "L = a * b": PRODUCT,
            "L = b * a": PRODUCT,
        },
        signs="(int|float|float64|ndarray)' object is not callable",
    ),
    Stage(
        "a chain",
        "a backward() that goes on to the inputs of the inputs, down to the leaves.",
        {
            "L = (a + c) * b": (
                f"{NO_G.format('+')} Or the loop is at fault: the grad of a + c starts at 0, and "
                "that node hands out its own grad, not L's and not 1, by its own rules, once."
            ),
            "L = b * (a * c)": NO_G.format("*"),
        },
    ),
    Stage(
        "a value used twice",
        "a grad that starts at 0, and to which each share is added.",
        {
            "L = a * b + a": OVERWRITTEN.format("*"),
            "L = b * a + a": OVERWRITTEN.format("*"),
            "L = (a + b) * a": OVERWRITTEN.format("+"),
            "L = (b + a) * a": OVERWRITTEN.format("+"),
            "L = a * a": "a lost input. Here a is both inputs of *, so it gets two shares.",
            "L = a + a": "a lost input. Here a is both inputs of +, so it gets two shares.",
            "L = a * b + a * c": (
                "a rule that is stored in an input, as self._backward = ... does. The second "
                "product then replaces the rule of the first. Store each rule in the result."
            ),
        },
    ),
    Stage(
        "paths that meet",
        "a backward() that gives each node one turn, after every node that used it.",
        {
            "L = (a + a) * (a * a)": "nodes with equal data are taken for one and the same.",
            "h = a * b\nL = h * c + h": WRONG_ORDER,
            "h = a * b\nL = h + h * c": WRONG_ORDER,
            "h = a * b\nk = h * c\nL = (h + k * k) * (k * a + h)": WRONG_ORDER,
        },
    ),
    Stage(
        "plain numbers",
        "+ and * that wrap a plain number, an int or a float, in a node. For 3 + a, Python calls "
        "a.__radd__(3), and for 3 * a it calls a.__rmul__(3). Each returns a node, and must not "
        "put the number on the left again, which would call itself.",
        {
            "L = (a + 3) * -4.5 * b": "with a plain number, + or * has a wrong rule, or forgets g.",
            "L = 4.5 * (-3 + a) * b": "__radd__ or __rmul__ does not record what + or * does.",
        },
        signs="RecursionError|(int|float)' object has no attribute",
    ),
    Stage(
        "tanh and powers",
        "a method tanh(), and __pow__ for an exponent that is a plain number. They have one "
        "input, and a tuple of one needs its comma: (self,).",
        {
            "L = c.tanh() + d.tanh()": "the rule of tanh. For y = tanh(x), the slope is 1 - y**2.",
            "L = c.tanh() * b": NO_G.format("tanh"),
            "L = c.tanh() + c.tanh()": OVERWRITTEN.format("tanh"),
            "L = b**3 + d**2 + a**-1 + c**0.5": (
                "the rule of **. The slope of x**n is n * x**(n - 1), whatever the sign of x or n."
            ),
            "L = zero**2 + a": "the rule of ** divides by x, which may be 0.",
            "L = a**3 * b": NO_G.format("**"),
            "L = a**3 + a**2": OVERWRITTEN.format("**"),
        },
        signs="not iterable|(int|float)' object has no attribute",
    ),
    Stage(
        "a second pass",
        "a backward() that can run again, on the same leaves and through the same nodes.",
        {
            "(a * b).backward()\nL = a * c + b": (
                "the second pass does not add to the first. backward() must not clear the "
                "leaves, nor remember which nodes an earlier call has seen."
            ),
            "h = a * b\n(h * c).backward()\nL = h * a * c": STALE,
            "L = a * b\nL.backward()": (
                "L keeps its gradient from the first pass, as with L.grad += 1, or is skipped in "
                "the second. Each pass sets L.grad to 1."
            ),
            "h = a * b\nh.backward()\nL = h * c": STALE,
        },
    ),
    Stage(
        "a deep graph",
        "a backward() without recursion, which Python stops at about 1,000 calls. Use a loop.",
        {
            "L = a\nfor step in range(5000):\n    L = L + c": (
                "backward() stops early, or takes a long chain in the wrong order."
            ),
        },
        seconds=15,
        repeats=0,
        signs="RecursionError",
    ),
    Stage(
        "arrays",
        "data that may be a NumPy array, np.tanh in place of math.tanh, and a method sum(), "
        "whose share has the shape of its input.",
        {
            "L = u.sum()": SUM,
            "L = A.sum()": SUM,
            "L = u.sum() * b": NO_G.format("sum"),
            "L = u.sum() + u.sum()": OVERWRITTEN.format("sum"),
            "L = (u * v).sum()": "the rule of * does not work element by element.",
            TANH_AND_POWERS_OF_ARRAYS: "the rule of tanh or ** does not work element by element.",
            "L = (u + v + u).sum()": (
                "two nodes hold the same array as their grad, so += on one changes both. "
                "Write x.grad = x.grad + share, which makes a new array."
            ),
        },
        signs="converted to Python scalars|shape",
    ),
    Stage(
        "broadcasting",
        "each share summed over the axes along which NumPy repeated its input.",
        {
            "L = ((u + a) * b).sum()": UNSUMMED,
            "L = ((A + u) * v).sum()": UNSUMMED,
            "L = (column * (u + A)).sum()": UNSUMMED,
            "L = (a * (column + u)).sum()": UNSUMMED,
            "L = ((A + row) * A).sum()": UNSUMMED,
            "L = ((A + cell) * A).sum()": UNSUMMED,
            "L = ((A + u) * u).sum()": (
                "u is repeated in two places. Sum each share on its own, and then add it to grad."
            ),
        },
        signs="shape|AxisError",
    ),
    Stage(
        "matrix products",
        f"__matmul__ for matrices, which computes with @, and not with *. {SHAPES}",
        {
            "L = (S @ A).sum()": f"the rule of @. {SHAPES}",
            "L = ((A @ B) * S).sum()": f"the rule of @. {SHAPES}",
            "L = (S @ S + S @ S).sum()": OVERWRITTEN.format("@"),
        },
        signs="shape|matmul",
    ),
    Stage(
        "XOR",
        "data and grad that a training loop can assign to.",
        {TRAIN_XOR: "backward() keeps something from one step of training to the next."},
        ending="",
        seconds=15,
        repeats=0,
    ),
]
