"""The backward pass on the picture of a network, still and step by step."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from reading import check_arithmetic, parts, slides, worked_example

from tinygrad_edu import (
    MLP,
    Dropout,
    Layer,
    Neuron,
    Op,
    Perceptron,
    Sequential,
    Standardize,
    Value,
    datasets,
    fit,
    losses,
    no_grad,
)
from tinygrad_edu.support.text import number
from tinygrad_edu.viz import draw, draw_network, walkthrough, walkthrough_network
from tinygrad_edu.viz.network.run import Run

X = [0.5, -1.5]
# Each neuron's z, output, δ, two gradients and two new weights
MAZUR = [
    [0.3775, 0.593269992, 0.008771355, 0.000438568, 0.000877135, 0.149780716, 0.199561432],
    [0.3925, 0.596884378, 0.009954255, 0.000497713, 0.000995425, 0.249751144, 0.299502287],
    [1.105905967, 0.751365070, 0.138498562, 0.082167041, 0.082667628, 0.358916480, 0.408666186],
    [1.224921404, 0.772928465, -0.038098237, -0.022602540, -0.022740242, 0.511301270, 0.561370121],
]


def shown(*args, **keywords):
    return dict(parts(draw_network(*args, **keywords), "node"))


def test_the_worked_example_has_the_textbooks_numbers():
    run = Run(*worked_example(), losses.mse)
    rows = [
        np.c_[old.sums, old.outputs, old.deltas, old.gradients, new.weights]
        for old, new in zip(run.columns[1:], run.after_step(0.5).columns[1:], strict=True)
    ]
    assert_allclose(np.vstack(rows), MAZUR, rtol=0, atol=5e-10)
    assert_allclose(run.loss.item(), 0.298371109, rtol=0, atol=5e-10)


def test_the_worked_example_is_drawn_and_written_out():
    picture = shown(*worked_example(), loss=losses.mse)
    assert [picture[name] for name in ("n1_0", "under1_0", "w2_1_0", "target1", "loss")] == [
        ["z 0.3775", "0.5933"],
        ["h1, b = 0.35", "δ = 0.008771"],
        ["0.5", "grad -0.0226"],
        ["target 0.99"],
        ["loss", "0.2984"],
    ]
    page = walkthrough_network(*worked_example(), loss=losses.mse, lr=0.5)
    lines = [line for slide in slides(page) for line in slide]
    for expected in [
        "z = Σ weight × input + b = 0.15 × 0.05 + 0.2 × 0.1 + 0.35 = 0.3775",
        "h1 = sigmoid(z) = sigmoid(0.3775) ≈ 0.5933",
        "∂loss/∂h1 = Σ weight × next δ ≈ 0.4 × 0.1385 + 0.5 × (-0.0381) = 0.03635",
        "slope of sigmoid = h1 × (1 − h1) ≈ 0.5933 × (1 − 0.5933) ≈ 0.2413",
        "δ = ∂loss/∂h1 × slope ≈ 0.03635 × 0.2413 ≈ 0.008771",
        "∂loss/∂weight = δ of h1 × x1 ≈ 0.008771 × 0.05 ≈ 0.0004386",
        "weight from x1 ≈ 0.15 − 0.5 × 0.000438568 ≈ 0.149781",
        "loss now ≈ 0.2805",
    ]:
        assert expected in lines
    assert check_arithmetic(page) == 50  # twice 9 forward, 12 for δ, 8 gradients, 12 updates


def net(activation="tanh", output="identity", outputs=3, **keywords):
    return MLP([2, 3, outputs], activation, output, seed=1, **keywords)


def used_twice():
    layer = Layer(2, 2, seed=0)
    return Sequential(layer, layer)


def frozen():
    model = net(outputs=1)
    model.layers[0].weight.requires_grad = model.layers[1].bias.requires_grad = False
    return model


def absolute_error(p, t):
    return abs(p - t).mean()


def surprise(p, t):
    return -p[0, int(t[0])].log()


bce, mse = losses.binary_cross_entropy, losses.mse
# A model, its target, the loss that is passed, and the loss that must result
NETWORKS = {
    "regression": (net(), [1, 2, 3], None, mse),
    "sigmoid": (net("relu", "sigmoid", 1), 1, None, bce),
    "three sigmoids": (net("gelu", "sigmoid"), [1, 0, 0.3], None, bce),
    "sigmoid, then the loss": (net("leaky_relu", "sigmoid"), [1, 0, 0.3], bce, bce),
    "logits": (net(outputs=1), 0, losses.binary_cross_entropy_with_logits, None),
    "softmax": (net("sigmoid", "softmax"), 2, None, surprise),
    "one-hot": (net("sigmoid", "softmax"), [0, 0, 1], None, lambda p, t: surprise(p, [2])),
    "softmax and mse": (net("softmax", "softmax"), [0, 1, 0], mse, None),
    "scores": (net(), 1, losses.cross_entropy, None),
    "own loss": (net(), [1, 2, 3], absolute_error, None),
    "own activation": (net(lambda z: z * z.sigmoid()), [1, 2, 3], None, mse),
    "mixing activation": (net(lambda z: z - z.mean()), [1, 2, 3], None, mse),
    "float32": (net(dtype=np.float32), [1, 2, 3], None, mse),
    "neuron": (Neuron(2, seed=0), True, None, bce),
    "a layer's neuron": (net().layers[0].neurons[1], 1, None, mse),
    "no bias": (Layer(2, 1, bias=False, seed=0), 1, None, mse),
    "scaled": (
        Sequential(Standardize([X, [2, 3]]), net(), Standardize(np.eye(3))),
        [0] * 3,
        None,
        mse,
    ),
    "dropout": (Sequential(Dropout(0.5), net(), Dropout(0.5), Neuron(3, seed=0)), 0, None, bce),
    "used twice": (used_twice(), [1, 0], None, mse),
    "frozen": (frozen(), 1, None, mse),
    "cut down": (MLP([2, 30, 4, 4, 4, 4, 12], seed=0), np.ones(12), None, mse),
}


@pytest.mark.parametrize("kind", NETWORKS)
def test_the_step_is_the_one_that_training_takes_and_changes_nothing(kind):
    model, target, loss, reference = NETWORKS[kind]
    weights = [p.numbers.copy() for p in model.parameters()]
    with no_grad():
        page = walkthrough_network(model, X, target, loss=loss, lr=0.3)
    assert check_arithmetic(page) >= 8
    assert ("other uses" in page.html) == (kind == "used twice")
    assert ("whose sums are z" in page.html) == kind.endswith("activation")
    assert ("a function of your own" in page.html) == (kind == "own loss")
    picture = shown(model, X, target, loss=loss)
    for p, before in zip(model.parameters(), weights, strict=True):
        assert (p.numbers == before).all() and not np.any(p.grad)

    def measure():
        return (reference or loss)(model.eval()([X]), np.array([target], float))

    measure().backward()
    for name, lines in picture.items():
        if name.startswith("w1_") and len(lines) == 2 and kind != "dropout":
            first = getattr(model, "layers", [model])[0]
            j, i = map(int, name.split("_")[1:])
            assert lines[1] == f"grad {number(np.atleast_2d(first.weight.grad)[j, i])}"
    for p in model.parameters():
        p.data = p.data - 0.3 * p.grad
    assert float(slides(page)[-1][-2].split()[-1]) == pytest.approx(measure().item(), rel=5e-4)


def test_a_saturated_output_keeps_its_gradient():
    model = Neuron(1)
    model.weight.data = [50]
    for loss in None, bce:
        page = walkthrough_network(model, [1], 0, loss=loss)
        assert check_arithmetic(page) and shown(model, [1], 0, loss=loss)["under1_0"][1] == "δ = 1"
        assert slides(page)[2][1] == "loss = −ln(1 − y1) = 50"


def test_samples_and_targets_are_read_as_fit_read_them():
    table = pd.DataFrame({"hours": [1, 5, 9], "<km>": [300, 20, 100]})
    model = Sequential(Standardize(table), Layer(2, 3, "softmax", seed=0))
    fit(model, table, ["van", "bike", "<b>"], epochs=1)
    picture = shown(model, pd.Series({"<km>": 20, "hours": 5}), "bike")
    assert picture == shown(model, [5, 20], "bike") == shown(model, table[1:2], pd.Series(["bike"]))
    assert [picture[f"target{i}"] for i in range(3)] == [
        ["<b>", "target 0"],
        ["bike", "target 1"],
        ["van", "target 0"],
    ]
    assert picture["input1"] + picture["under0_1"] == ["<km>", "x2"]
    with pytest.raises(ValueError, match="bus"):
        draw_network(model, [5, 20], "bus")


def test_two_classes_keep_their_labels_also_for_a_perceptron():
    rows, y = datasets.gate("and")
    labels, neuron = np.where(y, "yes", "no"), Neuron(2, seed=0)
    fit(neuron, rows, labels, epochs=1)
    perceptron = Perceptron(lr=1).fit(2 * rows - 1, labels)
    for model in neuron, perceptron:
        picture = shown(model, [1, 1], "yes")
        assert picture["target0"] == ["0: no, 1: yes", "target 1"]
    assert "no gradient gets through" in walkthrough_network(perceptron, [1, 1], "no").html


def test_dropout_is_off_and_is_named():
    plain = net()
    model = Sequential(plain.layers[0], Dropout(0.9), plain.layers[1])
    picture, expected = shown(model, X, [1, 2, 3]), shown(plain, X, [1, 2, 3])
    expected["heading1"].append("dropout 0.9, off here")
    assert picture == expected and model.training


def test_crowded_gradients_show_by_colour_and_width():
    model = Layer(5, 5, "identity", seed=0)
    model.weight.data = np.zeros((5, 5))
    source = draw_network(model, [4, -2, 0, 1, 1], np.ones(5)).digraph.source
    looks = [re.search(rf"n0_{i} -> n1_0 .*penwidth=(\S+) style=(\w+)", source) for i in range(3)]
    assert [look.groups() for look in looks] == [
        ("3.40", "dashed"),
        ("1.90", "solid"),
        ("0.40", "solid"),
    ]
    assert "No room for numbers in layer 1" in source


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda: draw_network(net(), target=[1, 2, 3]), "got no x"),
        (lambda: draw_network(net(), X, loss=mse), "got no target"),
        (lambda: walkthrough_network(net(), X, None), "its target"),
        (lambda: draw_network(net(), X, 1), "3 plain output"),
        (lambda: draw_network(net(output="softmax"), X, 1, loss=mse), "one target for each"),
        (lambda: draw_network(net(output="softmax"), X, 3), "must be from 0 to 2"),
        (lambda: walkthrough_network(Neuron(2), X, 2), r"got \[2\]. The target must be 0 or 1"),
        (lambda: draw_network(Neuron(2), X, "yes"), "0 or 1, unless fit has taught"),
        (lambda: draw_network(net(), X, [1, 2, np.nan]), "nan"),
        (lambda: draw_network(net(), X, [1, 2, 3], loss="mse"), "losses.mse"),
        (lambda: draw_network(net(), X, [1, 2, 3], loss=lambda p, t: p - t), "one number"),
        (lambda: walkthrough_network(net(), X, [1, 2, 3], lr=-1), "lr"),
        (lambda: draw_network(Dropout(0.5)), "got Dropout"),
    ],
)
def test_slips(slip, message):
    with pytest.raises((TypeError, ValueError), match=message):
        slip()


def test_a_penalty_in_the_new_loss_is_that_of_the_new_weights():
    model, x, target = worked_example()

    def loss(y, t):
        return losses.mse(y, t) + sum((w**2).sum() for w in model.parameters())

    page = walkthrough_network(model, x, target, loss=loss, lr=0.1)
    loss(model([x]), [target]).backward()
    for p in model.parameters():
        p.data -= 0.1 * p.grad
    assert f"loss now ≈ {loss(model([x]), [target]):.4g}" in list(slides(page))[-1]
    assert check_arithmetic(page)


def test_the_last_steps_work_out_the_new_loss():
    page = walkthrough_network(*worked_example(), loss=losses.mse, lr=0.5)
    *_, neuron, last = slides(page)
    assert neuron[0] == "Neuron y2" and neuron[1].endswith("+ 0.619 ≈ 1.256")
    assert last[1].endswith("((0.7284 − 0.01)² + (0.7784 − 0.99)²) / 2 ≈ 0.2805")


def test_each_term_is_defined_on_the_first_slide_that_uses_it():
    model = Sequential(Standardize([X, [2, 3]]), net(output="softmax"))
    fit(model, [X, X, X], ["van", "bike", "bus"], epochs=1)
    steps = re.findall("<h2>.*", walkthrough_network(model, X, "van").html)
    definitions = {
        "right class": "The right class, with the highest target, is van",
        "target": "A target is what an output should be",
        "std": "Standardize gives a column of the data the mean 0",
        "tanh": "Its activation, here tanh, is the function",
        "tanh(z)": "tanh(z) = (exp(z) − exp(−z)) / (exp(z) + exp(−z))",
        "loss": "The loss says how wrong the outputs are. It is the cross-entropy",
        "δ": "δ (delta) is ∂loss/∂z",
        "rate": "The rate is how far",
    }
    for term, definition in definitions.items():
        assert definition in next(step for step in steps if term in step)


def test_a_cut_down_layer_keeps_the_right_class():
    model = MLP([2, 30], output="softmax", seed=0)
    picture = shown(model, X, 23, max_neurons=3)
    targets = [lines for name, lines in picture.items() if name.startswith("target")]
    assert targets == [["class 0", "target 0"], ["class 1", "target 0"], ["class 23", "target 1"]]
    assert picture["n1_23"][1] == number(model(X).data[23]) and picture["more1"] == ["… 27 more"]
    page = walkthrough_network(model, X, 23, max_neurons=3)
    assert "The weight from x2 to y24" in page.html and check_arithmetic(page)


def test_a_softmax_that_overflows_still_shows_its_outputs():
    model = Layer(1, 2, "softmax")
    model.weight.data = [[1000], [-1000]]
    lines = slides(walkthrough_network(model, [1], 0))[3][1:]
    assert lines == ["y1 = softmax(z) = 1", "y2 = softmax(z) = 0"]


def test_the_legend_explains_only_lines_that_are_drawn():
    model = Sequential(Standardize(np.eye(5)), MLP([5, 5, 3], seed=0))
    assert "positive weight" in draw_network(model).digraph.source
    assert "positive weight" not in draw_network(model, np.ones(5), [0, 0, 1]).digraph.source


@pytest.mark.parametrize(
    ("model", "target", "slopes"),
    [
        (net(output="sigmoid", outputs=1), 1, ["(y − target) / (y × (1 − y))", "is y × (1 − y)."]),
        (net(output="softmax"), 1, ["−1 / p", "p × (target − y)"]),
    ],
)
def test_slopes_that_cancel_are_both_shown(model, target, slopes):
    page = slides(walkthrough_network(model, X, target))
    _, remark, rule = next(slide for slide in page if slide[0].startswith("δ of y1"))
    assert all(slope in remark for slope in slopes) and remark.endswith("cancels:")
    assert rule.startswith("δ = y1 − target")


@pytest.mark.parametrize("name", losses.__all__)
def test_an_op_that_is_named_like_a_built_in_loss_is_not_taken_for_it(name):
    slopes = [lambda g, y, p, t: g * 4 * (p - t) ** 3, lambda g, y, p, t: g * 4 * (t - p) ** 3]

    def pictures(name):
        op = Op(name, lambda y, t: ((y - t) ** 4).sum(), *slopes)
        page = walkthrough_network(net(), X, [1, 2, 3], loss=op)
        assert check_arithmetic(page)
        assert "v2 =" in draw(op(Value([1, 2]), 3)).digraph.source  # and not "loss ="
        return str(slides(page))

    assert pictures(name) == pictures("quartic").replace("quartic", name)


@pytest.mark.parametrize("shape", [(), (1,), (1, 1)])
def test_one_bias_for_a_layer_is_drawn_at_each_neuron_and_moves_by_all_their_deltas(shape):
    model, x, target = worked_example()
    separate = [shown(model, x, target, loss=mse, blank=blank) for blank in (False, True)]
    for layer, bias in zip(model.layers, (0.35, 0.6), strict=True):
        layer.bias = Value(np.full(shape, bias))
    assert [shown(model, x, target, loss=mse, blank=blank) for blank in (False, True)] == separate
    assert shown(model)["under1_1"] == ["b = 0.35"]

    page = walkthrough_network(model, x, target, loss=mse, lr=0.5)
    assert check_arithmetic(page) and "gradient of its bias" not in page.html
    moved = [line for slide in slides(page) for line in slide if "one bias" in line]
    hidden = 0.35 - 0.5 * (MAZUR[0][2] + MAZUR[1][2])
    assert [float(line.split()[-1]) for line in moved[:2]] == pytest.approx([hidden] * 2, abs=1e-5)
    assert check_arithmetic(walkthrough(mse(model([x]), [target])))


@pytest.mark.parametrize("picture", [draw_network, walkthrough_network])
def test_a_loss_for_one_sample_is_told_that_it_gets_a_batch(picture):
    with pytest.raises(IndexError, match=r"batch, here of one row.*\(1, 2\).*y\[:, 1\]"):
        picture(*worked_example(), loss=lambda y, t: (t[0] - y[0]) ** 2 + (t[1] - y[1]) ** 2)


@pytest.mark.parametrize(
    "loss",
    [
        lambda y, t: (t[:, 0] - y[:, 0]) ** 2 + (t[:, 1] - y[:, 1]) ** 2,
        lambda y, t: (t[0, 0] - y[0, 0]) ** 2 + (t[0][1] - y[0][1]) ** 2,
        lambda y, t: ((t[0] - y[0]) ** 2).sum(),
    ],
)
def test_a_loss_that_indexes_its_batch_is_drawn(loss):
    assert shown(*worked_example(), loss=loss)["loss"] == ["loss", number(2 * 0.298371109)]


def test_a_slope_that_all_but_underflows_is_still_shown():
    model = Layer(1, 3, "sigmoid", dtype=np.float32)
    model.weight.data = [[-103], [-102], [1]]
    page = slides(walkthrough_network(model, [1], [1, 1, 1], loss=mse))
    slopes = [line.split()[-1] for slide in page for line in slide if line.startswith("slope")]
    assert list(map(float, slopes)) == pytest.approx([0, 0, 0.1966], abs=1e-4)
