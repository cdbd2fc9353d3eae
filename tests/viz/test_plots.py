import inspect
import itertools
import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from numpy.testing import assert_allclose
from PIL import Image
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline

from tinygrad_edu import (
    MLP,
    Dropout,
    History,
    Layer,
    Neuron,
    Perceptron,
    Sequential,
    Standardize,
    Value,
    datasets,
    fit,
    viz,
)
from tinygrad_edu.viz import animate, plot_boundary, plot_fit, plot_hidden, plot_history


@pytest.fixture(autouse=True)
def no_window(monkeypatch):
    monkeypatch.setattr(plt, "show", lambda: pytest.fail("a plot called show()"))


def contours(ax, filled):
    return [c.get_paths()[0] for c in ax.collections if getattr(c, "filled", None) is filled]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_the_boundary_is_in_the_datas_own_units_and_words():
    X, y = datasets.urgent_orders()
    frame, words = (
        pd.DataFrame(X, columns=["hours", r"$\km$"]),
        np.array(["_calm", r"go $\now$"])[y],
    )
    scale, neuron = Standardize(frame), Neuron(2)
    neuron.weight.data = [-1, 0.1] * scale.std
    neuron.bias.data = 12 + scale.mean @ [-1, 0.1]
    ax = plt.subplot()
    assert plot_boundary(Sequential(scale, neuron), frame, words, ax=ax) is ax
    hours, km = contours(ax, filled=False)[0].vertices.T
    assert_allclose(hours, 12 + km / 10, atol=0.01)
    assert [ax.get_xlabel(), ax.get_ylabel(), *legend(ax)] == [*frame, "0: _calm", r"1: go $\now$"]
    ax.figure.canvas.draw()  # as mathematics, those words would not parse


@pytest.mark.parametrize("kind", ["softmax", "identity", "step", "sign", "perceptron"])
def test_each_region_holds_the_points_that_the_model_puts_there(kind):
    X, y = datasets.urgent_orders(60)
    X = Standardize(X)(X).data
    width = 3 if kind in ("softmax", "identity") else 1
    model = Perceptron().fit(X, y) if kind == "perceptron" else Layer(2, width, kind, seed=1)
    y = model.predict(X).argmax(axis=1) if kind == "identity" else model.predict(X)
    regions = contours(plot_boundary(model, X, y), filled=True)
    for label, region in zip(np.unique(y), regions, strict=True):
        assert np.mean(region.contains_points(X) == (y == label)) > 0.98  # to the grid's width


def test_an_output_without_an_activation_gets_both_thresholds():
    ax = plot_boundary(Layer(2, 1, "identity", seed=0), *datasets.moons())
    assert {text.get_text() for text in ax.texts} == {"output 0", "output 0.5"}


def test_the_hidden_view_shows_each_neurons_line_and_the_moved_points():
    X, y = datasets.gate("xor")
    model = MLP([2, 2, 1], "step", "step")
    model.layers[0].weight.data, model.layers[0].bias.data = [[1, 1], [1, 1]], [-0.5, -1.5]
    ax = plot_hidden(model, X, y)
    for line, level in zip(contours(ax, filled=False), (0.5, 1.5), strict=True):
        assert_allclose(line.vertices.sum(axis=1), level)
    assert ax.figure.axes[1].collections[-1].get_offsets().tolist() == [[1, 0], [1, 0]]


def test_a_wide_layer_is_shown_from_where_the_output_separates_it():
    X, y = datasets.gate("xor")
    model = MLP([2, 8, 1], output="sigmoid", seed=0)
    fit(model, X, y)
    no, yes = (dots.get_offsets() for dots in plot_hidden(model, X, y).figure.axes[1].collections)
    assert no[:, 0].max() < 0 < yes[:, 0].min()


@pytest.mark.parametrize("sizes", [[2, 1, 1], [2, 40, 1], [3, 4, 5, 1]])
def test_hidden_layers_of_any_width(sizes):
    X, y = np.random.default_rng(0).normal(size=(20, sizes[0])), np.arange(20) % 2
    view = plot_hidden(MLP(sizes, seed=0), X, y, layer=-1).figure.axes[-1]
    assert sum(len(dots.get_offsets()) for dots in view.collections) == 20


def test_histories_share_one_plot():
    ax = plot_history(History([3, 2, 1], val_loss=[4, 3, 3]))
    plot_history(History([5, 0.01]), label="_fast", ax=ax)
    assert [list(line.get_ydata()) for line in ax.lines] == [[3, 2, 1], [4, 3, 3], [5, 0.01]]
    assert (legend(ax), ax.get_yscale()) == (["training", "validation", "_fast"], "log")


def test_animate_trains_as_fit_does_and_writes_its_frames(tmp_path):
    X, y = datasets.moons(40)
    filmed, plain = (MLP([2, 3, 1], output="sigmoid", seed=0) for _ in range(2))
    history = animate(filmed, X, y, tmp_path / "a.gif", epochs=20, frames=4, lr=0.1, seed=0)
    assert history == fit(plain, X, y, epochs=20, lr=0.1, seed=0)
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == 4


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda: plot_boundary(Neuron(3), np.ones((2, 3)), [0, 1]), "2 columns"),
        (lambda: plot_boundary(Neuron(2), np.ones((3, 2)), [0, 1, 2]), "each of the classes"),
        (lambda: plot_boundary(Neuron(2), np.ones((99, 2)), range(99)), "at most 30 classes"),
        (lambda: plot_hidden(Neuron(2), *datasets.gate("or")), "0 hidden layers"),
        (lambda: plot_history([1, 2]), r"History\(loss="),
    ],
)
def test_slips(slip, message):
    with pytest.raises((TypeError, ValueError), match=message):
        slip()


def test_categories_keep_their_order_also_when_one_is_missing():
    y = pd.Series(pd.Categorical(["low", "high"], ["low", "mid", "high"]))
    ax = plot_boundary(Layer(2, 3, "softmax", seed=0), [[0, 0], [1, 1]], y)
    assert legend(ax) == ["0: low", "2: high"]


@pytest.mark.parametrize("kind", ["network", "perceptron", "hidden"])
def test_unsorted_categories_keep_their_regions_and_columns_go_by_name(kind):
    X, y = datasets.urgent_orders(60)
    frame = pd.DataFrame(Standardize(X)(X).data, columns=["hours", "km"])
    words = pd.Series(pd.Categorical.from_codes(y, ["wait", "go"]))
    model = MLP([2, 2, 1], output="sigmoid", seed=0)
    if kind == "perceptron":
        model = Perceptron().fit(frame, words)
    else:
        fit(model, frame, words, seed=0)
    ax = (plot_hidden if kind == "hidden" else plot_boundary)(model, frame[["km", "hours"]], words)
    assert [ax.get_xlabel(), ax.get_ylabel(), *legend(ax)] == ["hours", "km", "wait", "go"]
    ax = ax.figure.axes[-1]
    for region, dots in zip(contours(ax, filled=True), ax.collections[-2:], strict=True):
        assert region.contains_points(dots.get_offsets()).mean() > 0.9


def test_labels_that_cannot_be_matched_for_sure_are_refused():
    X, y = datasets.moons(20)
    by_numbers, by_words = Neuron(2), Neuron(2)
    fit(by_numbers, X, y, epochs=1)
    fit(by_words, X, np.array(["a", "b"])[y], epochs=1)
    with pytest.raises(ValueError, match="in that order or sorted"):
        plot_boundary(by_numbers, X, pd.Categorical.from_codes(y, ["wait", "go"]))
    with pytest.raises(ValueError, match=r"classes \['a', 'b'\], got \[0, 1\]"):
        plot_boundary(by_words, X, y)


def test_minus_one_and_one_have_one_boundary():
    X, y = datasets.moons()
    ax = plot_boundary(Neuron(2, "tanh", seed=0), X, 2 * y - 1)
    assert {text.get_text() for text in ax.texts} == {"output 0"} and legend(ax) == ["-1", "1"]


def test_a_pipeline_that_picks_its_columns_by_name():
    X, y = datasets.urgent_orders()
    frame = pd.DataFrame(X, columns=["hours", "km"])
    picker = make_column_transformer(("passthrough", ["km", "hours"]))
    pipeline = make_pipeline(picker, LogisticRegression()).fit(frame, y)
    region = contours(plot_boundary(pipeline, frame, y), filled=True)[1]
    assert np.mean(region.contains_points(X) == y) > 0.97


def test_plots_see_no_dropout():
    X, y = datasets.moons(20)
    first, last = Layer(2, 5, seed=0), Layer(5, 1, "sigmoid", seed=0)
    for plot in plot_boundary, plot_hidden, plot_fit:
        pictures = []
        for model in Sequential(first, last), Sequential(Dropout(0.5), first, Dropout(0.5), last):
            figure = plot(model, X, y).figure
            figure.canvas.draw()
            pictures.append(bytes(figure.canvas.buffer_rgba()))
        assert pictures[0] == pictures[1]


POINTS = np.array([[1, 1], [10, 100], [100, 10], [1000, 1000]]), [0, 1, 0, 1]
PLOTS = [
    lambda ax: plot_boundary(Neuron(2, seed=0), *POINTS, ax=ax),
    lambda ax: plot_hidden(MLP([2, 3, 1], seed=0), *POINTS, ax=ax),
    lambda ax: plot_fit(Neuron(1, seed=0), POINTS[0][:, 0], [1, 2, 3, 4], ax=ax),
    lambda ax: plot_history(History([3, 2, 1]), ax=ax),
]


@pytest.mark.parametrize("plot", PLOTS)
@pytest.mark.parametrize("place", ["subplot", "inset", "by hand"])
def test_the_users_axes_keep_their_settings(plot, place):
    ax = plt.figure().add_axes((0.1, 0.1, 0.8, 0.8)) if place == "by hand" else plt.subplot()
    ax = ax.inset_axes((0.2, 0.2, 0.7, 0.7)) if place == "inset" else ax
    ax.axhline(2)
    ax.plot([1, 2], [1, 2], label=r"$\alpha$")
    ax.set(xscale="log", yscale="log", xlabel=r"$\beta$", title="mine", ylim=(0.5, 2000))
    plot(ax).figure.canvas.draw()
    ax.set_ylabel(r"$\gamma$")
    assert (ax.get_xscale(), ax.get_yscale(), ax.get_ylim()) == ("log", "log", (0.5, 2000))
    assert (ax.get_xlabel(), ax.get_title(), legend(ax)[0]) == (r"$\beta$", "mine", r"$\alpha$")
    texts = ax.xaxis.label, ax.yaxis.label, ax.get_legend().get_texts()[0]
    assert all(text.get_parse_math() for text in texts)
    assert not any("_child" in entry for entry in legend(ax))


@pytest.mark.parametrize("plot", PLOTS)
def test_lines_and_text_show_on_a_dark_style(plot):
    with plt.style.context("dark_background"):
        figure = plot(None).figure
        colors = []
        for ax in figure.axes:
            colors += [x.get_color() for x in (*ax.lines, *ax.texts)]
            colors += [x.get_edgecolor()[0] for x in ax.collections if not getattr(x, "filled", 1)]
            assert all(to_rgb(x.get_bbox_patch().get_fc()) == (0, 0, 0) for x in ax.texts)
        assert colors and min(np.mean(to_rgb(color)) for color in colors) > 0.5


# What a protanope and a deuteranope see of linear RGB (Machado, Oliveira and Fernandes, 2009)
COLOUR_BLINDNESS = [
    [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
]


def colours_of_each_plot(count):
    X, y = np.random.default_rng(0).normal(size=(60, 2)), np.arange(60) % count
    classifier, angles = Layer(2, count, "softmax"), np.arange(count) * 2 * np.pi / count
    classifier.weight.data = np.c_[np.cos(angles), np.sin(angles)]
    drawn = plot_boundary(classifier, X, y).collections
    yield [x.get_facecolor()[0] for x in drawn if getattr(x, "filled", False)]
    yield [x.get_facecolor()[0] for x in drawn[-count:]]
    ax = plot_fit(Layer(1, count), X[:, 0], np.eye(count)[y])
    yield [x.get_facecolor()[0] for x in ax.collections]
    yield [x.get_color() for x in ax.lines]
    ax = plt.figure().add_subplot()
    for _ in range(count):
        plot_history(History([3, 2, 1]), ax=ax)
    yield [x.get_color() for x in ax.lines]


@pytest.mark.parametrize("eye", COLOUR_BLINDNESS)
def test_colour_blind_readers_tell_six_classes_or_curves_apart(eye):
    def distance(*colours):
        a, b = ((eye @ np.array(to_rgb(x)) ** 2.2).clip(0, 1) ** (1 / 2.2) for x in colours)
        return np.linalg.norm(a - b)

    assert distance("C0", "C4") < 0.25  # so matplotlib's own colours would fail
    for colours in colours_of_each_plot(6):
        assert len(colours) == 6
        assert min(distance(*pair) for pair in itertools.combinations(colours, 2)) > 0.25


def test_a_style_with_colours_of_its_own_decides():
    with plt.style.context("ggplot"):
        for colours in colours_of_each_plot(3):
            assert list(map(to_rgb, colours)) == list(map(to_rgb, ["C0", "C1", "C2"]))


@pytest.mark.parametrize("output", ["identity", "sigmoid"])
@pytest.mark.parametrize("width", [2, 4])
def test_an_autoencoders_labels_only_colour_the_points(width, output):
    X = np.random.default_rng(0).uniform(size=(30, width))
    model = MLP([width, 2, width], output=output, seed=0)
    fit(model, X, X, epochs=1)
    ax = plot_hidden(model, X, np.array(["a", "b", "c"])[np.arange(30) % 3])
    view = ax.figure.axes[-1]
    assert contours(view, filled=True) == contours(view, filled=False) == []
    assert_allclose(view.collections[0].get_offsets(), model.layers[0](X[::3]).data)
    assert legend(ax) == ["a", "b", "c"]


@pytest.mark.parametrize("layout", [None, "constrained"])
@pytest.mark.parametrize("size", [(3.2, 2.6), (6.4, 4.8)])
def test_the_hidden_view_is_legible_in_a_small_place(size, layout):
    figure, ax = plt.subplots(figsize=size, layout=layout)
    plot_hidden(MLP([2, 8, 1], output="sigmoid", seed=0), *datasets.moons(), ax=ax)
    figure.canvas.draw()
    assert min(x.bbox.width for x in figure.axes) > 1.5 * figure.dpi
    words = [text for x in figure.axes for text in (x.title, x.xaxis.label, x.yaxis.label)]
    places = [x.get_window_extent() for x in (*words, ax.get_legend())]
    assert all(place.count_overlaps(places) == 1 for place in places)


def test_each_picture_takes_its_arguments_as_the_reference_shows_them():
    reference = (Path(__file__).parents[2] / "docs/reference.md").read_text("utf-8")
    for name in viz.__all__:
        shown = re.search(rf"`{name}\((.*?)\)`", reference)[1].split("*")[0]
        names = re.findall(r"(?:^|, )(\w+)", shown)
        assert list(inspect.signature(getattr(viz, name)).bind(*names).arguments) == names


def test_plot_fit_draws_the_curve_over_the_points():
    table = pd.DataFrame({"area": [1.0, 2, 4], "price": [3.0, 5, 8]})
    line = Neuron(1, "identity")
    line.weight.data, line.bias.data = [2], 1
    ax = plot_fit(line, table["area"], table["price"])
    x, curve = ax.lines[0].get_data()
    assert_allclose(curve, 2 * x + 1)
    assert x[0] < 1 and x[-1] > 4 and (ax.get_xlabel(), ax.get_ylabel()) == ("area", "price")
    assert_allclose(ax.collections[0].get_offsets(), table)


def test_plot_fit_of_several_inputs_draws_predicted_against_true():
    X = datasets.moons(20)[0]
    y = pd.DataFrame({"sum": X.sum(axis=1), "square": X[:, 0] ** 2})
    for model in Layer(2, 2, seed=0), LinearRegression().fit(X, y):
        ax = plot_fit(model, X, y)
        for k, dots in enumerate(ax.collections):
            assert_allclose(dots.get_offsets().T, [y.iloc[:, k], model.predict(X)[:, k]])
        assert legend(ax) == ["sum", "square", "predicted = true"]
    with pytest.raises(ValueError, match="use plot_boundary"):
        plot_fit(Neuron(2), X, ["a", "b"] * 10)


@pytest.mark.parametrize("task", ["curve", "surface", "words", "logistic"])
def test_animate_films_regressions_and_words_and_stops_when_told(task, tmp_path):
    X, y = datasets.moons(20)
    model, X, y = {
        "curve": (MLP([1, 3, 1], seed=0), X[:, 0], X[:, 1]),
        "logistic": (Neuron(1, seed=0), X[:, 0], y),
        "surface": (MLP([2, 3, 1], seed=0), X, X[:, 1] ** 2),
        "words": (MLP([2, 3, 1], output="sigmoid", seed=0), X, np.array(["b", "a"])[y]),
    }[task]
    animate(model, X, y, tmp_path / "a.gif", frames=3, on_epoch=lambda h: len(h.loss) == 60)
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == 3  # epochs 0, 50 and 60


def test_one_bias_for_a_layer_is_plotted_as_equal_biases_are(tmp_path):
    X, y = datasets.gate("xor")

    def pixels(bias):
        model = MLP([2, 3, 1], output="sigmoid", seed=0)
        model.layers[0].bias = Value(bias)
        for plot in plot_boundary, plot_hidden:
            figure = plot(model, X, y).figure
            figure.canvas.draw()
            yield np.array(figure.canvas.buffer_rgba())
        assert len(animate(model, X, y, tmp_path / "one.gif", epochs=2, frames=2).loss) == 2
        line = MLP([1, 3, 1], seed=0)
        line.layers[0].bias = Value(bias)
        yield plot_fit(line, [0, 1, 2], [1, 0, 2]).lines[0].get_ydata()

    for shared, separate in zip(pixels(0.35), pixels([0.35] * 3), strict=True):
        assert np.array_equal(shared, separate)
