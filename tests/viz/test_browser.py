"""Both kinds of walkthrough in headless Chromium and Firefox. `make test-browser` runs these."""

import itertools
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from reading import worked_example, xor_loss

from tinygrad_edu import MLP, SGD, Neuron, Sequential, Standardize, Value, fit, losses, stack
from tinygrad_edu.support.text import number
from tinygrad_edu.value import ancestry
from tinygrad_edu.viz import draw, draw_network, walkthrough, walkthrough_network
from tinygrad_edu.viz.graph.view import View

pytestmark = pytest.mark.browser
PHONE, TURNED = {"width": 360, "height": 640}, {"width": 640, "height": 360}
FIREFOX_SETTINGS = {
    "ui.prefersReducedMotion": 1,  # which Playwright cannot set for one page
    # No background networking
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        if request.param == "chromium":
            yield playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
            )
        else:
            yield playwright.firefox.launch(
                channel="moz-firefox",  # an ordinary Firefox, driven through WebDriver BiDi
                executable_path=shutil.which("firefox-esr") or shutil.which("firefox"),
                firefox_user_prefs=FIREFOX_SETTINGS,
            )


@pytest.fixture
def page(browser):
    page, problems = browser.new_page(offline=True, reduced_motion="reduce"), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda r: r.url.startswith("file:") or problems.append(r.url))
    yield page
    page.close()
    assert problems == []


@pytest.fixture
def visit(page, tmp_path):
    return lambda steps: page.goto(steps.save(tmp_path / "steps.html").as_uri())


def example(label="b"):
    a, b = Value(2, "a"), Value(-3, label)
    loss = a * b + a
    loss.label = "L"
    return walkthrough(loss)


def chain(length):
    x = y = Value(0.7, "x")
    for _ in range(length):
        y = (y * x).sin() + x
    return y


def each_step(page):
    for position in range(int(page.get_attribute("#slider", "max")) + 1):
        yield position
        page.keyboard.press("ArrowRight")


def lines(page):
    return page.locator("li:visible p").all_text_contents()


def visible_text(page, node):
    return page.locator(f"#{node} text:visible").all_text_contents()


def out_of_view(page, selector):
    """The ids of those parts that are cut off, by the window or by a frame that scrolls."""
    return page.eval_on_selector_all(
        selector,
        """parts => parts.filter((part) => {
            const box = part.getBoundingClientRect();
            const frame = part.closest("#picture, #steps, body").getBoundingClientRect();
            return box.left < frame.left - 1 || box.right > Math.min(frame.right, innerWidth) + 1
                || box.top < frame.top - 1 || box.bottom > Math.min(frame.bottom, innerHeight) + 1;
        }).map((part) => part.id || part.textContent)""",
    )


# The texts whose corners are not all inside the shape of their node
OVERFLOWING = """texts => texts.filter((text) => {
    const { x, y, width, height } = text.getBBox();
    const shape = text.closest(".node").querySelector("polygon, path, ellipse");
    const corners = [x, x + width].flatMap((x) => [0.2, 0.8].map((k) => [x, y + k * height]));
    return width && !corners.every((corner) => shape.isPointInFill(new DOMPoint(...corner)));
}).map((text) => text.textContent)"""


@pytest.mark.parametrize("font", ["Arial,Liberation Sans", "DejaVu Sans", "monospace", "serif"])
def test_no_text_leaves_its_box_in_any_font(page, font):
    model, loss = xor_loss()
    words = Value(-1.5, "Θεώρημα ΩΨ") * Value([-1, 2], "学习率和权重") + Value(1, "W" * 30)
    for diagram in draw(loss), draw(words), draw_network(model, [1, 0], 1):
        page.set_content(f"{diagram._repr_svg_()}<style>text {{ font-family: {font} }}</style>")
        texts = page.locator(".node text")
        assert texts.count() > 10 and texts.evaluate_all(OVERFLOWING) == []


# All of the subject, or of one that is larger than the frame, as much as the frame holds
SUBJECT_IS_IN_VIEW = """() => {
    const [subject] = JSON.parse(document.querySelector("li.current").dataset.slide).about;
    const box = document.querySelector(subject).getBoundingClientRect();
    const frame = document.querySelector("#picture").getBoundingClientRect();
    const across = Math.min(box.right, frame.right) - Math.max(box.left, frame.left);
    const down = Math.min(box.bottom, frame.bottom) - Math.max(box.top, frame.top);
    return across > Math.min(box.width, frame.width - 20) - 1 && frame.height > 150
        && down > Math.min(box.height, frame.height - 20) - 1 && frame.bottom < innerHeight;
}"""
SMALLEST_TEXT = """() => {
    const sizes = [];
    for (const element of document.querySelectorAll(":is(header, nav, li.current) *, text")) {
        if (!element.textContent.trim()) continue;
        const scale = element.getScreenCTM?.().a ?? 1;
        sizes.push(parseFloat(getComputedStyle(element).fontSize) * scale * visualViewport.scale);
    }
    return Math.min(...sizes);
}"""


def large_graph():
    model = MLP([20, 16, 16, 10], output="softmax", seed=0)
    return walkthrough((model(np.random.default_rng(0).normal(size=(8, 20))) * chain(5)).sum())


PAGES = {
    "small graph": lambda: walkthrough(chain(1)),
    "deep graph": lambda: walkthrough(chain(19)),
    "large graph": large_graph,
    "small network": lambda: walkthrough_network(*worked_example()),
    "large network": lambda: walkthrough_network(
        MLP([784, 32, 30], output="softmax", seed=0), np.linspace(0, 1, 784), 23
    ),
}


@pytest.mark.parametrize("kind", PAGES)
@pytest.mark.parametrize(("width", "height", "least"), [(1024, 768, 14), (390, 844, 11)])
def test_every_step_is_legible_and_has_its_subject_in_view(
    browser, tmp_path, kind, width, height, least
):
    size = {"width": width, "height": height}
    touch = width < height and browser.browser_type.name == "chromium"  # Firefox takes no taps
    with browser.new_page(
        viewport=size, has_touch=touch, is_mobile=touch, reduced_motion="reduce"
    ) as page:
        page.goto(PAGES[kind]().save(tmp_path / "steps.html").as_uri())
        button = page.locator("#next").bounding_box()
        press = page.touchscreen.tap if touch else page.mouse.click
        for position in range(page.locator("li").count()):
            assert page.input_value("#slider") == str(position)
            assert page.evaluate(SMALLEST_TEXT) >= least, position
            assert page.evaluate(SUBJECT_IS_IN_VIEW), position
            press(button["x"] + 10, button["y"] + 10)


# The height in the screen's pixels of the heading, the slide's title and the picture's text
TEXT_SIZES = """() => ["h1", "li.current h2", "text"].map((selector) => {
    const element = document.querySelector(selector);
    const scale = (element.getScreenCTM?.().a ?? 1) * devicePixelRatio;
    return parseFloat(getComputedStyle(element).fontSize) * scale;
})"""


@pytest.mark.parametrize("kind", ["small graph", "matrices", "small network"])
@pytest.mark.parametrize(("width", "height"), [(1024, 768), (1920, 1080)])
def test_a_zoom_of_200_percent_makes_all_text_larger(browser, tmp_path, kind, width, height):
    steps = walkthrough(xor_loss()[1]) if kind == "matrices" else PAGES[kind]()
    sizes = {}
    for zoom in 1, 2:  # which gives a page fewer pixels, and larger ones
        size = {"width": width // zoom, "height": height // zoom}
        with browser.new_page(
            viewport=size, device_scale_factor=zoom, reduced_motion="reduce"
        ) as page:
            page.goto(steps.save(tmp_path / "steps.html").as_uri())
            sizes[zoom] = []
            for _ in each_step(page):
                sizes[zoom].append(page.evaluate(TEXT_SIZES))
                assert page.evaluate(SUBJECT_IS_IN_VIEW)
                assert out_of_view(page, "header > *, nav > :not([hidden])") == []
    assert np.divide(sizes[2], sizes[1]).min() > 1.4


def focused(page):
    return page.evaluate("document.activeElement.id")


def tab_to(page, part):
    """Returns the ids of the stops on the way."""
    stops = []
    while focused(page) != part:
        assert len(stops) < 100, f"Tab never reaches {part}"
        page.keyboard.press("Tab")
        stops.append(focused(page))
    return stops


def test_the_keyboard_reaches_each_neuron_and_weight(page, visit):
    visit(walkthrough_network(*worked_example()))
    stops = tab_to(page, "e1_1_0")
    assert page.get_attribute("#e1_1_0", "aria-label") == "The weight from x1 to h2"
    halo = page.locator("#e1_1_0 path").last.evaluate("path => getComputedStyle(path).stroke")
    assert halo.startswith("rgba(230, 159, 0")
    titles = []
    for part in "e1_1_0", "e1_1_0", "n2_1", "n2_1":
        stops += tab_to(page, part)
        page.keyboard.press("Enter")
        titles.append(page.inner_text("li:visible h2").split(":")[0])
    assert titles == ["The weight from x1 to h2", "h2", "y2", "Neuron y2"]
    stops += tab_to(page, "next")
    parts = page.locator("[id^=e1], [id^=e2], [id^=n1], [id^=n2], #loss").all()
    assert len(parts) == 13 and {part.get_attribute("id") for part in parts} <= set(stops)


def test_space_chooses_a_part_that_the_keyboard_reached_and_steps_on_after_a_click(page, visit):
    visit(walkthrough_network(*worked_example()))
    for part, title in ("e1_1_0", "The weight from x1 to h2"), ("n2_1", "y2: new"):
        tab_to(page, part)
        page.keyboard.press("Space")
        assert page.inner_text("li:visible h2").startswith(title)
    page.click("#w1_0_0")
    page.click("#n1_0")
    before = int(page.input_value("#slider"))
    page.keyboard.press("Space")
    assert int(page.input_value("#slider")) == before + 1


def test_the_up_and_down_keys_scroll_a_long_slide(browser, tmp_path):
    size = {"width": 512, "height": 384}  # 1024 × 768, at a zoom of 200 %
    with browser.new_page(viewport=size, device_scale_factor=2, reduced_motion="reduce") as page:
        page.goto(PAGES["large network"]().save(tmp_path / "steps.html").as_uri() + "#step-2")
        places = []
        for key in "ArrowDown", "ArrowUp":
            page.keyboard.press(key)
            places.append(page.locator("#steps").evaluate("x => x.scrollTop"))
        assert places == pytest.approx([60, 0], abs=1) and page.input_value("#slider") == "1"


def test_each_part_has_a_name_of_its_own_and_no_title_is_empty(page, visit):
    def names(steps):
        visit(steps)
        assert all(page.locator("svg title").all_text_contents())
        found = page.locator("svg [role=button]").evaluate_all("all => all.map((x) => x.ariaLabel)")
        assert all(found) and len(set(found)) == len(found) > 5
        return set(found)

    x = Value(3, "x")
    assert {"Input x", "Input w", "Input 2"} < names(walkthrough(x * x * 2 + 2 * Value(1, "w")))
    model = Sequential(Standardize([[0, 0], [2, 4]]), MLP([2, 2, 1], seed=0))
    model.layers[1].layers[0].weight.requires_grad = False
    row = pd.Series({"hours": 1, "km": 1})
    assert {"Input 1, x1", "Input 1, x2"} < names(walkthrough_network(model, row, 1))


def test_the_focus_stays_on_a_button_at_the_last_step_and_the_first(page, visit):
    visit(example())
    tab_to(page, "next")
    for _ in range(9):
        page.keyboard.press("Enter")
    assert (page.input_value("#slider"), focused(page)) == ("7", "next")
    for key in "Shift+Tab", "Shift+Tab", *["Space"] * 9:
        page.keyboard.press(key)
    assert (page.input_value("#slider"), focused(page)) == ("0", "back")


def test_the_keyboard_moves_the_picture_all_ways(page, visit):
    page.set_viewport_size(PHONE)
    visit(PAGES["large network"]())
    page.keyboard.press("ArrowRight")
    places = []
    for key in "Shift", *(f"Shift+Arrow{way}" for way in ("Right", "Down", "Left", "Up")):
        page.keyboard.press(key)
        places.append(page.locator("#picture").evaluate("x => [x.scrollLeft, x.scrollTop]"))
    moves = [[60, 0], [0, 60], [-60, 0], [0, -60]]
    assert np.allclose(np.diff(places, axis=0), moves, rtol=0, atol=1)
    assert page.input_value("#slider") == "1"


def test_a_part_that_takes_the_focus_comes_into_view(page, visit):
    page.set_viewport_size(PHONE)
    visit(walkthrough_network(*worked_example()))
    for part in "n1_0", "n1_1", "n2_0", "n2_1", "loss":
        page.focus("#zoom")
        tab_to(page, part)
        assert out_of_view(page, f"#{part}") == []


@pytest.mark.parametrize("kind", ["deep graph", "large network"])
def test_a_cut_down_page_fits_a_phone(page, visit, kind):
    page.set_viewport_size(PHONE)
    visit(walkthrough(chain(30)) if kind == "deep graph" else PAGES[kind]())
    for key in "Home", "End":
        page.keyboard.press(key)
        assert "Left out" in page.inner_text("#notice")
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        assert out_of_view(page, "header > *, #phases button") == []
    buttons = page.locator("#phases button")
    assert buttons.evaluate_all("all => all.every((x) => x.scrollWidth <= x.clientWidth)")


def test_no_tooltip_is_a_name_from_the_program(page, visit):
    for steps in example(), walkthrough_network(*worked_example()):
        visit(steps)
        page.keyboard.press("End")
        tooltips = page.locator("svg title").all_text_contents()
        assert not re.search("[a-z_>]", "".join(tooltips))
    assert len(tooltips) == 8  # the network's weights


@pytest.mark.parametrize("kind", ["small graph", "small network"])
def test_the_zoom_does_something_or_is_disabled(page, visit, kind):
    visit(PAGES[kind]())
    for _ in each_step(page):
        before = page.locator("svg").bounding_box()["width"]
        if page.is_enabled("#zoom"):
            page.click("#zoom")
            assert page.locator("svg").bounding_box()["width"] < before - 1
            assert out_of_view(page, ".node") == []
            page.click("#zoom")
        else:
            assert out_of_view(page, ".node") == []


def test_dashes_and_tooltips_follow_the_steps(page, visit):
    model = Neuron(1, "identity")
    model.weight.data = [0.5]
    visit(walkthrough_network(model, [1], -1, lr=0.5))

    def look():
        path = page.locator("#e1_0_0 path").first
        dashes = path.evaluate("path => getComputedStyle(path).strokeDasharray")
        return page.text_content("#e1_0_0 title"), dashes != "none"

    looks = [look() for _ in each_step(page)]
    assert looks == [("0.5", False)] * 4 + [("0.5, grad 3", False)] + [("-1", True)] * 4
    assert page.locator("#picture .edge a").count() == 0  # whose tooltip would cover the title
    page.keyboard.press("Home")
    assert look() == ("0.5", False) and visible_text(page, "w1_0_0") == ["0.5"]


def test_a_click_beside_a_thin_connection_finds_it(page, visit):
    model = Neuron(1)
    model.weight.data = [0]
    visit(walkthrough_network(model, [1], 1))
    box = page.locator("#n0_0").bounding_box()
    page.mouse.click(box["x"] + box["width"] + 30, box["y"] + box["height"] / 2 + 6)
    assert page.inner_text("li:visible h2") == "The weight from x1 to y1"


def test_long_names_overlap_nothing_and_a_minus_keeps_clear_of_edges(page):
    names = ["hours that are left until the delivery is due", "距离" * 20]
    table = pd.DataFrame([[-1.5, -2000], [3, 4], [1, 1]], columns=names)
    model = Sequential(Standardize(table), MLP([2, 2, 3], output="softmax", seed=0))
    fit(model, table, [*names, "van"], epochs=1)
    for diagram in draw_network(model, table[:1], "van"), draw_network(model, table[:1]):
        page.set_content(diagram._repr_svg_())
        boxes = [node.bounding_box() for node in page.locator(".node").all()]
        for a, b in itertools.combinations(boxes, 2):
            sides = ("x", "width"), ("y", "height")
            assert any(a[k] + a[n] < b[k] + 1 or b[k] + b[n] < a[k] + 1 for k, n in sides), (a, b)
    for diagram in draw(xor_loss()[1]), draw_network(model, table[:1]):
        page.set_content(diagram._repr_svg_())
        gaps = page.locator(".node:not([id^=under]) text", has_text=re.compile("^-")).evaluate_all(
            "texts => texts.map((x) => x.getBBox().x - x.closest('.node').getBBox().x)"
        )
        assert min(gaps) > 5


def test_each_page_has_a_title_of_its_own(page, visit):
    model, x, target = worked_example()
    pages = [example(), walkthrough(chain(1)), walkthrough(chain(2))]
    pages += [walkthrough_network(model, x, target), walkthrough_network(model, [1, 1], target)]
    titles = set()
    for steps in pages:
        visit(steps)
        titles.add(page.title())
    assert len(titles) == 5
    assert {"L = v1 + a, step by step", "One training step for x = [1, 1]"} < titles  # no results


def test_in_a_notebook_shift_enter_says_how_to_leave(page):
    from playwright.sync_api import expect

    page.set_viewport_size({"width": 900, "height": 400})  # lower than the frame
    page.set_content(example()._repr_html_() + '<input id="cell">')
    frame = page.frame_locator("iframe")
    frame.locator("h1").click()
    assert frame.locator("#leave").is_hidden()
    page.keyboard.press("Shift+Enter")
    assert "Click the cell that you want to run" in frame.locator("#leave:visible").inner_text()
    expect(frame.locator("#leave")).to_be_in_viewport(ratio=0.9)
    page.keyboard.press("Tab")
    expect(page.locator("#cell")).to_be_focused()


def test_stepping_through_both_passes(page, visit):
    visit(example())
    assert visible_text(page, "n2") == ["v1 = a × b"]
    seen = []
    for _ in range(7):
        page.click("#next")
        edges = [edge.get_attribute("id") for edge in page.locator(".edge.lit").all()]
        seen.append((lines(page)[-1], sorted(edges), visible_text(page, "n0")[2:]))
    assert seen == [
        ("v1 = 2 × (-3) = -6", ["n2_0", "n2_1"], []),
        ("L = (-6) + 2 = -4", ["n3_0", "n3_1"], []),
        ("∂L/∂L = 1", [], []),
        ("share = ∂L/∂L × ∂L/∂v1 = 1 × 1 = 1", ["n3_0"], []),
        ("share = ∂L/∂L × ∂L/∂a = 1 × 1 = 1", ["n3_1"], ["grad 1"]),
        ("Paths meet: ∂L/∂a = sum so far + share = 1 + (-3) = -2", ["n2_0"], ["grad -2"]),
        ("∂L/∂b = ∂L/∂v1 × ∂v1/∂b = 1 × 2 = 2", ["n2_1"], ["grad -2"]),
    ]
    assert page.inner_text("h1") == "Backward pass · step 8 of 8"


@pytest.mark.parametrize("make", [lambda: stack([Value(1)] * 6).sum(), lambda: chain(30)])
def test_a_cut_down_graph_ends_on_the_engines_gradients(page, visit, make):
    y = make()
    visit(walkthrough(y))
    for _ in each_step(page):
        assert out_of_view(page, "#notice") == []
    assert ("Left out" in page.inner_text("#notice")) == (len(ancestry(y)) > 60)
    y.backward()
    for node, name in View(y, 60).ids.items():
        assert visible_text(page, name)[-1].removeprefix("grad ") == number(np.ravel(node.grad)[-1])


def test_matrices_show_the_engines_numbers_and_a_cell_its_row_and_column(page, visit):
    model, loss = xor_loss()
    visit(walkthrough(loss))
    weights = page.locator("#n0").bounding_box()  # of the first layer
    page.mouse.click(weights["x"] + 20, weights["y"] + 20)  # in Firefox, page.click scrolls astray
    result = page.locator("li:visible table").last.locator("td")
    gradient = [number(x, 3) for x in model.layers[0].weight.grad.flat]
    assert result.all_text_contents() == gradient == visible_text(page, "n0")[-8:]
    result.nth(5).click()
    z1 = next(node for node in ancestry(loss) if node.inputs)
    row, column = [number(x, 3) for x in z1.grad[:, 2]], ["0", "1", "0", "1"]
    assert page.locator("li:visible .used").all_text_contents() == row + column
    assert re.fullmatch(rf"∂loss/∂w1\[2, 1\] ≈ .* × 1 . {gradient[5]}", lines(page)[-1])


@pytest.mark.parametrize("sizes", [[2, 2, 2], [5, 12, 3]])
def test_a_training_step_shows_the_engines_numbers(page, visit, sizes):
    model, x, target = MLP(sizes, seed=0), np.linspace(-1, 2, sizes[0]), np.ones(sizes[-1])
    visit(walkthrough_network(model, x, target, lr=0.5, max_neurons=4))
    hidden, last = model.layers
    z = hidden.weighted_sum(x)
    loss = losses.mse(last(z.tanh()), target)
    loss.backward()
    assert visible_text(page, "n1_1") == [] and visible_text(page, "under1_1") == ["h2, b = 0"]
    expected = {
        "Neuron h2": ("n1_1", [f"z {number(z.data[1])}", number(np.tanh(z.data[1]))]),
        "How wrong is it?": ("loss", ["loss", number(loss.data)]),
        "δ of h2, which is also the gradient of its bias": (
            "under1_1",
            ["h2, b = 0", f"δ = {number(z.grad[1])}"],
        ),
    }
    for j, i in np.ndindex(2, 2):
        tag = [number(hidden.weight.data[j, i]), f"grad {number(hidden.weight.grad[j, i])}"]
        expected[f"The weight from x{i + 1} to h{j + 1}"] = f"w1_{j}_{i}", tag
    SGD(model.parameters(), 0.5).step()
    for _ in each_step(page):
        title = page.inner_text("li:visible h2")
        if title in expected:
            part, texts = expected.pop(title)
            assert visible_text(page, part) == texts
            assert (
                page.locator("li:visible b:visible")
                .last.inner_text()
                .endswith(" " + texts[-1].split()[-1])
            )
        if title.startswith("h2: new"):
            new = float(visible_text(page, "w1_1_0")[0])
            assert new == pytest.approx(hidden.weight.data[1, 0], rel=5e-4)
    assert expected == {}
    assert visible_text(page, "loss")[1] == number(losses.mse(model(x), target).data)
    page.keyboard.press("Home")
    assert visible_text(page, "loss") == ["loss"]


def test_keys_buttons_slider_and_play(page, visit):
    page.clock.install()
    visit(example())
    assert page.is_disabled("#back") and page.is_enabled("#next")
    page.click("#next")
    positions = []
    for key in "Space", "End", "ArrowLeft", "Home", "PageDown":
        page.keyboard.press(key)
        positions.append(page.input_value("#slider"))
    assert positions == ["2", "7", "6", "0", "1"]
    page.fill("#slider", "6")
    page.click("#back")
    assert visible_text(page, "n0") == ["a", "2", "grad 1"]
    page.click("#play")
    assert page.inner_text("#play") == "Pause"
    page.clock.run_for(10_000)
    assert (page.input_value("#slider"), page.inner_text("#play")) == ("7", "Play")
    assert page.is_disabled("#next") and page.is_enabled("#back")


def test_a_click_finds_a_weight_or_a_phase_and_a_reload_keeps_the_step(page, visit):
    visit(walkthrough_network(*worked_example()))
    page.click("#w1_1_0")
    assert page.inner_text("li:visible h2") == "The weight from x1 to h2"
    page.click("#w1_1_0")
    page.reload()
    assert page.inner_text("li:visible h2").startswith("h2: new")
    page.click("#phases .Backward")
    assert page.inner_text("h1") == "Backward pass · step 7 of 28"
    track, mark = (page.locator(x).bounding_box() for x in ("#slider", "#phases .Backward"))
    assert (mark["x"] - track["x"]) / track["width"] == pytest.approx(6 / 28, abs=0.01)


@pytest.mark.parametrize(("length", "width", "height"), [(1, 1024, 768), (13, 1920, 1080)])
def test_a_projector_closes_in_and_can_show_the_whole(page, visit, length, width, height):
    page.set_viewport_size({"width": width, "height": height})
    y = Value(0.7)
    for _ in range(length):
        y = (y * 1.5).sin()
    visit(walkthrough(y))
    for position in each_step(page):
        scale = page.evaluate("document.querySelector('svg').getScreenCTM().a")
        assert not position or 14 * scale > height / 36
    if length > 1:  # else all of it is in view already
        page.click("#zoom")
    assert out_of_view(page, ".node") == []


@pytest.mark.parametrize(
    "make",
    [
        lambda: walkthrough(chain(3)),
        lambda: walkthrough(xor_loss()[1]),
        lambda: walkthrough_network(xor_loss()[0], [1, 0], 1),
    ],
)
def test_each_step_fits_a_phone_also_after_turning_it(page, visit, make):
    visit(make())
    for position in each_step(page):
        for size in (PHONE, TURNED)[:: 1 if position % 2 else -1]:
            page.set_viewport_size(size)
            page.evaluate("new Promise(requestAnimationFrame)")
            assert out_of_view(page, "li.current > *, nav > :not([hidden])") == []
            assert page.evaluate(SUBJECT_IS_IN_VIEW)


def test_a_step_without_matrices_leaves_their_room_to_the_picture(page, visit):
    page.set_viewport_size({"width": 1024, "height": 768})
    visit(walkthrough(xor_loss()[1]))
    assert page.locator("#picture").bounding_box()["height"] > 2 / 3 * 768


def test_two_share_a_notebook_and_labels_stay_text(page):
    label = "</script><b>\\"
    page.set_content(example()._repr_html_() + example(label)._repr_html_())
    first, second = (page.frame_locator("iframe >> nth=" + i) for i in "01")
    second.locator("#next").click()
    assert second.locator("li:visible h2").inner_text() == f"v1 = a × {label}"
    assert visible_text(second, "n1")[0] == label
    assert "step 1 of" in first.locator("h1").inner_text()


def test_a_front_end_that_takes_the_frame_out_shows_what_to_do(page):
    page.set_content(example()._repr_html_())
    assert page.inner_text("body").strip() == ""
    page.evaluate("document.querySelector('iframe').remove()")
    assert "trust the notebook" in page.inner_text("body")


PAPERS = {"A4": (21, 29.7), "Letter": (21.59, 27.94)}  # cm


def printed(page, file, paper):
    """Print a file, and return the letters of each page that stand clear of its edges."""
    # Playwright gives Firefox a size in inches, which Firefox takes for centimetres.
    unit = "in" if page.context.browser.browser_type.name == "firefox" else "cm"
    width, height = (f"{length}{unit}" for length in PAPERS[paper])
    pdf = file.with_suffix(".pdf")
    page.goto(file.as_uri())
    page.pdf(path=pdf, width=width, height=height, prefer_css_page_size=True)
    found = subprocess.run(["pdftotext", "-bbox", pdf, "-"], capture_output=True, check=True)
    pages = []
    for sheet in ElementTree.fromstring(found.stdout).iterfind(".//{*}page"):
        size = np.array([sheet.get("width"), sheet.get("height")], float)
        assert size == pytest.approx(np.array(PAPERS[paper][::-1]) / 2.54 * 72, abs=2)
        letters = []
        for word in sheet:
            box = np.array([word.get(x) for x in ("xMin", "yMin", "xMax", "yMax")], float)
            if min(*box[:2], *(size - box[2:])) > 26:  # points, for a margin of 1 cm
                letters += word.text
        pages.append(sorted(letters))
    return pages


def letters_of(markup):
    """Those of each SVG in a file."""
    drawn = map(ElementTree.fromstring, re.findall("(?s)<svg.*?</svg>", markup))
    return [sorted("".join("".join(svg.itertext()).split())) for svg in drawn]


@pytest.mark.parametrize("paper", PAPERS)
def test_any_diagram_prints_whole_on_one_page(page, tmp_path, paper):
    model = MLP([2, 3, 3], output="softmax", seed=0)
    for diagram in [
        draw_network(model, [1, 2], 1, blank=True, title="Name:"),
        draw(losses.cross_entropy(model([1, 2]), 1), blank=True),
        draw_network(MLP([10, 1], seed=0)),  # tall
        draw(chain(3)),  # wide
        draw(Value(1)),
    ]:
        file = diagram.save(tmp_path / "diagram.svg")
        assert printed(page, file, paper) == letters_of(file.read_text("utf-8"))


@pytest.mark.parametrize("paper", PAPERS)
def test_a_class_of_30_prints_on_30_pages_with_nothing_cut_off(page, tmp_path, paper):
    script, names = Path(__file__).parents[2] / "teachers/worksheets.py", tmp_path / "names.txt"
    names.write_text("".join(f"Student {i + 1}\n" for i in range(30)))
    subprocess.run([sys.executable, script, names, tmp_path], check=True)
    for file in tmp_path / "sheets.html", tmp_path / "keys.html":
        pages = printed(page, file, paper)
        assert len(pages) == 30 and pages == letters_of(file.read_text("utf-8"))
