"""One catalogue of expressions. It drives every comparison with PyTorch and finite differences."""

import itertools
import operator
from collections import namedtuple

import numpy as np
import torch
import torch.nn.functional as F

import tinygrad_edu as tg
from tinygrad_edu import losses
from tinygrad_edu.nn.layers import linear
from tinygrad_edu.value import more_ops as ops
from tinygrad_edu.value import patches

# `smooth` is False at kinks and extremes, where finite differences say nothing.
Case = namedtuple("Case", "name ours theirs inputs smooth")
CASES = []
rng = np.random.default_rng(0)


def case(name, ours, theirs, *inputs, smooth=True):
    inputs = [np.array(x, float) for x in inputs]
    name = f"{name}{[x.shape for x in inputs]}#{len(CASES)}".replace(" ", "")
    CASES.append(Case(name, ours, theirs or ours, inputs, smooth))


def signed(*shape):
    return rng.uniform(0.3, 2, shape) * rng.choice([-1, 1], shape)


def positive(*shape):
    return rng.uniform(0.3, 2, shape)


def call(name, *args, **keywords):
    return operator.methodcaller(name, *args, **keywords)


BINARY = {
    "add": (operator.add, None),
    "sub": (operator.sub, None),
    "mul": (operator.mul, None),
    "div": (operator.truediv, None),
    "pow": (operator.pow, None),
    "maximum": (tg.maximum, torch.maximum),
    "minimum": (tg.minimum, torch.minimum),
}
PAIRS = [((), ()), ((3,), (3,)), ((), (2, 3)), ((2, 3), ()), ((2, 3), (3,)), ((2, 1), (1, 3))]
PAIRS += [((1,), (2, 1, 3)), ((3,), (3, 3)), ((0, 3), (1, 3)), ((1, 1), ()), ((2, 0), (1,))]
for name, (ours, theirs) in BINARY.items():
    for left, right in PAIRS:
        case(name, ours, theirs, (positive if name == "pow" else signed)(*left), signed(*right))
    for shape in (), (3,):
        twice = [lambda x, f=f: f(x, x) for f in (ours, theirs or ours)]
        case(f"{name}-same", *twice, positive(*shape))
        if theirs is None:
            case(f"{name}-left", lambda x, f=ours: f(2, x), None, signed(*shape))
            case(f"{name}-right", lambda x, f=ours: f(x, 3), None, signed(*shape))

SAME_NAME = "exp log sqrt sin cos tanh sigmoid relu"
UNARY = {name: (call(name), None) for name in SAME_NAME.split()}
UNARY |= {
    "neg": (operator.neg, None),
    "abs": (abs, None),
    "abs-method": (call("abs"), None),
    "log1p": (np.log1p, torch.log1p),
    "softplus": (call("softplus"), lambda x: F.softplus(x, threshold=40)),
    "leaky_relu": (call("leaky_relu"), F.leaky_relu),
    "leaky_relu-2": (call("leaky_relu", 2), lambda x: F.leaky_relu(x, 2)),
    "gelu": (call("gelu"), lambda x: F.gelu(x, approximate="tanh")),
    "clip": (call("clip", -1, 1), None),
    "clip-low": (call("clip", 0, None), None),
    "sign": (ops.sign, torch.sign),
    "step": (ops.step, lambda x: x.sign().relu()),
    "identity": (ops.identity, torch.clone),
    "astype": (lambda x: x.astype(x.dtype), torch.clone),
}
for name, (ours, theirs) in UNARY.items():
    restricted = name in ("log", "log1p", "sqrt")
    for shape in (), (4,), (2, 1, 3), (0, 2):
        case(name, ours, theirs, (positive if restricted else signed)(*shape))
    edges = [1e-100, 1, 1e100] if restricted else [0, 1, -1, 1e-100, 30, -30, 300, -300]
    for x in edges, *edges[:3]:
        case(f"{name}-edge", ours, theirs, x, smooth=False)

for base, exponent in (0, 0), (0, 1), (0, 2), (0, 3), (-2, 3), (-2, -2), (1e100, 2), (1e-50, -1):
    for x in base, [base, 1.5]:
        case(f"pow-{base}-{exponent}", lambda x, n=exponent: x**n, None, x, smooth=False)
case("mul-extremes", operator.mul, None, [1e150, 1e-150, 0], [1e-150, 1e-100, 0], smooth=False)
case("div-extremes", operator.truediv, None, [1e100, 1e-50, 0], [1e50, 1e-50, 2], smooth=False)
for name in "maximum", "minimum":
    case(f"{name}-tie", *BINARY[name], [1, 2, 3], [1, 3, 2], smooth=False)
    case(f"{name}-tie", *BINARY[name], 2, 2, smooth=False)

for left, right in PAIRS[:6]:
    case(
        "where",
        lambda a, b: tg.where(a > b, a * 2, b),
        lambda a, b: torch.where(a > b, a * 2, b),
        *(signed(*left), signed(*right)),
    )
case(
    "where-wide-condition",
    lambda a, b: tg.where([[True], [False]], a, b),
    lambda a, b: torch.where(torch.tensor([[True], [False]]), a, b),
    *(signed(3), signed()),
)

REDUCTIONS = {"sum": torch.sum, "mean": torch.mean, "max": torch.amax, "min": torch.amin}
REDUCTIONS |= {
    "logsumexp": torch.logsumexp,
    "var": lambda x, dim, keep: torch.var(x, dim, keepdim=keep, correction=0),
    "std": lambda x, dim, keep: torch.std(x, dim, keepdim=keep, correction=0),
}
AXES = [((2, 3, 2), axis) for axis in (None, 0, 1, -1, (0, 2), (-1, 0), (0, 1, 2))]
AXES += [((3, 1), 0), ((3, 1), 1), ((3,), 0), ((), None), ((0, 3), 1)]
for (name, theirs), (shape, axis), keep in itertools.product(REDUCTIONS.items(), AXES, (0, 1)):
    dim = tuple(range(len(shape))) if axis is None else axis
    case(
        f"{name}-{axis}-{keep}",
        call(name, axis=axis, keepdims=bool(keep)),
        lambda x, f=theirs, dim=dim, keep=keep: f(x, dim, bool(keep)),
        signed(*shape),
    )
case("sum-of-nothing", call("sum", 0), None, signed(0, 3))
case("sum-no-axis", call("sum", ()), torch.clone, signed(2, 3))
case("var-ddof", call("var", 1, ddof=1), call("var", 1), signed(2, 4))
case("std-ddof", call("std", ddof=1), call("std"), signed(2, 4))
case("max-tie", call("max", 1), call("amax", 1), [[3, 3, 1], [2, 2, 2]], smooth=False)
case("min-tie", call("min"), call("amin"), [[1, 3, 1], [2, 1, 2]], smooth=False)
for name in "softmax", "log_softmax", "logsumexp":
    for shape, axis in ((3,), -1), ((2, 3), 0), ((2, 3), -1), ((2, 3, 2), 1), ((2, 1), 1):
        case(f"{name}-{axis}", call(name, axis), None, signed(*shape))
    case(f"{name}-huge", call(name, -1), None, [1000, -1000, 999], smooth=False)

MATMULS = [((3,), (3,)), ((2, 3), (3,)), ((3,), (3, 2)), ((2, 3), (3, 4)), ((1, 3), (3, 1))]
MATMULS += [((2, 2, 3), (3,)), ((3,), (2, 3, 2)), ((2, 2, 3), (3, 2)), ((2, 3), (2, 3, 2))]
MATMULS += [((2, 1, 2, 3), (3, 3, 1)), ((0, 3), (3, 2)), ((2, 0), (0, 2)), ((3,), (2, 1, 3, 2))]
for left, right in MATMULS:
    case("matmul", operator.matmul, None, signed(*left), signed(*right))
case("matmul-same", lambda x: x @ x, None, signed(3, 3))
for shape in (3,), (4, 3), (1, 3), (0, 3), (2, 4, 3), (2, 1, 2, 3):
    case(
        "linear",
        linear,
        F.linear,
        signed(*shape),
        signed(2, 3),
        signed(2),
    )

KEYS = [0, -1, np.int64(1), (1, 2), (1, 2, 0), slice(1, None), slice(0, 0), ..., None, ()]
KEYS += [(..., 1), (slice(None), None, slice(None, None, 2)), [0, 0, 2], ([0, 1, 0], [2, 1, 2])]
KEYS += [np.array([[0, 1], [1, 1]]), (slice(None), [1, 1]), ([0, 2], slice(None), [1, 1]), True]
KEYS += [np.array([True, False, True]), signed(3, 3) > 0, np.array([], int)]
for number, key in enumerate(KEYS):
    case(f"index-{number}", operator.itemgetter(key), None, signed(3, 3, 2))
case("index-reversed", lambda x: x[::-1], call("flip", 0), signed(3, 2))
case("index-by-comparison", lambda x: x[x > 0], None, signed(3, 2))
case("index-and-whole", lambda x: x[0] * x[1] + (x * x).sum() * x[2] + x.sum(), None, signed(3))
case("iterate", lambda x: sum(row * row for row in x), None, signed(3, 2))
case(
    "scatter",
    lambda a, b: patches.scatter([a, b], (1, [1, 1]), (3,)),
    lambda a, b: torch.stack([0 * a, a + b.sum(), 0 * a]),
    *(signed(), signed(2)),
)
case("broadcast", lambda x: np.broadcast_to(x, (2, 3)), call("expand", 2, 3), signed(2, 1))

for shape in (6,), (-1, 2), ((3, 1, 2),):
    case("reshape", call("reshape", *shape), None, signed(2, 3))
case("reshape-scalar", call("reshape", 1, 1), None, signed())
case("reshape-to-scalar", call("reshape", ()), None, signed(1))
for name in "ravel", "flatten":
    case(name, call(name), None, signed(2, 3))
case("outer", np.outer, torch.outer, signed(2), signed(3))
case("split", lambda x: np.split(x, [1, 3], -1)[1], lambda x: x[:, 1:3], signed(2, 4))
case("norm", np.linalg.norm, torch.linalg.norm, signed(2, 3))
case("T", lambda x: x.T, None, signed(2, 3))
case("T-scalar", lambda x: x.T, torch.clone, signed())
case("transpose", call("transpose"), call("permute", 2, 1, 0), signed(2, 3, 4))
case("transpose", call("transpose", 1, 2, 0), call("permute", 1, 2, 0), signed(2, 3, 4))
case("transpose", call("transpose", (-1, 0, 1)), call("permute", 2, 0, 1), signed(2, 3, 4))
for axes in (), (0,), (-1,), ((0, 2),):
    case("squeeze", call("squeeze", *axes), None, signed(1, 3, 1))
for shape, axis in ((), 0), ((3,), 0), ((2, 3), 1), ((2, 3), -1), ((0,), 0):
    joins = [lambda a, b, f=f, axis=axis: f([a, b, a], axis) for f in (tg.stack, torch.stack)]
    case("stack", *joins, signed(*shape), signed(*shape))
for left, right, axis in ((2,), (3,), 0), ((2, 1), (2, 3), -1), ((0, 2), (1, 2), 0):
    joins = [lambda a, b, f=f, axis=axis: f([a, b, a], axis) for f in (tg.concatenate, torch.cat)]
    case("concatenate", *joins, signed(*left), signed(*right))


def written_out_bce(p, t):
    # PyTorch's own adds 1e-12 inside its second derivative. test_losses.py compares with that one.
    return -(t * p.log() + (1 - t) * (1 - p).log()).mean()


for shape in (), (4,), (3, 2):
    chances = rng.uniform(0.1, 0.9, (2, *shape))
    case("mse", losses.mse, F.mse_loss, signed(*shape), signed(*shape))
    case("bce", losses.binary_cross_entropy, written_out_bce, *chances)
    logit_losses = losses.binary_cross_entropy_with_logits, F.binary_cross_entropy_with_logits
    case("bce-logits", *logit_losses, signed(*shape), chances[1])
case(
    "bce-at-the-limits",
    lambda p: losses.binary_cross_entropy(p, [1, 0]),
    lambda p: written_out_bce(p, torch.tensor([1, 0])),
    [1e-9, 0.5],
    smooth=False,
)
for scores, target in (signed(4, 3), [0, 2, 2, 1]), (signed(3), 1), ([[1000, -1000]], [1]):
    case(
        "cross_entropy",
        lambda z, t=target: losses.cross_entropy(z, t),
        lambda z, t=target: F.cross_entropy(z, torch.tensor(t)),
        scores,
    )
in_time = [[0, 2, 1], [1, 1, 0]]
case(
    "cross_entropy-in-time",
    lambda z: losses.cross_entropy(z, in_time),
    lambda z: F.cross_entropy(z.swapaxes(1, 2), torch.tensor(in_time)),
    signed(2, 3, 3),
)
