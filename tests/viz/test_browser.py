"""The walkthrough in real headless Chromium. `make test-browser` runs these."""

import shutil

import pytest

from tinygrad_edu import Value
from tinygrad_edu.viz import walkthrough

pytestmark = pytest.mark.browser


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page, problems = browser.new_page(offline=True), []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda r: r.url.startswith("file:") or problems.append(r.url))
        yield page
        browser.close()
    assert problems == []


def example(label="b"):
    a, b = Value(2, "a"), Value(-3, label)
    loss = a * b + a
    loss.label = "L"
    return walkthrough(loss)


def arithmetic(page):
    return page.locator("li:visible p").last.inner_text()


def visible_text(page, node):
    return page.locator(f"#{node} text:visible").all_text_contents()


def test_stepping_through_both_passes(page, tmp_path):
    page.goto(example().save(tmp_path / "steps.html").as_uri())
    assert visible_text(page, "n2") == ["v1 = a × b"]
    seen = []
    for _ in range(7):
        page.click("#next")
        edges = [edge.get_attribute("id") for edge in page.locator(".edge.lit").all()]
        seen.append((arithmetic(page), sorted(edges), visible_text(page, "n0")[2:]))
    assert seen == [
        ("2 × (-3) = -6", ["n2_0", "n2_1"], []),
        ("(-6) + 2 = -4", ["n3_0", "n3_1"], []),
        ("∂L/∂L = 1", [], []),
        ("1 × 1 = 1", ["n3_0"], []),
        ("1 × 1 = 1", ["n3_1"], ["grad 1"]),
        ("1 × (-3) = -3. Paths meet: 1 + (-3) = -2", ["n2_0"], ["grad -2"]),
        ("1 × 2 = 2", ["n2_1"], ["grad -2"]),
    ]
    assert page.inner_text("h1") == "Backward pass · step 8 of 8"


def test_keys_slider_and_play(page, tmp_path):
    page.clock.install()
    page.goto(example().save(tmp_path / "steps.html").as_uri())
    page.fill("#slider", "6")
    page.keyboard.press("ArrowLeft")
    assert visible_text(page, "n0") == ["a", "2", "grad 1"]
    page.click("#back")
    page.keyboard.press("ArrowRight")
    assert page.input_value("#slider") == "5"
    page.click("#play")
    assert page.inner_text("#play") == "Pause"
    page.clock.run_for(10_000)
    assert (page.input_value("#slider"), page.inner_text("#play")) == ("7", "Play")


def test_two_share_a_notebook_and_labels_stay_text(page):
    label = "</script><b>\\"
    page.set_content(example()._repr_html_() + example(label)._repr_html_())
    first, second = (page.frame_locator("iframe >> nth=" + i) for i in "01")
    second.locator("#next").click()
    assert second.locator("li:visible p").first.inner_text() == f"v1 = a × {label}"
    assert visible_text(second, "n1")[0] == label
    assert "step 1 of" in first.locator("h1").inner_text()


def test_it_fits_a_phone(page, tmp_path):
    page.set_viewport_size({"width": 360, "height": 640})
    y = Value(1).exp().sin().cos().tanh().exp().log()
    page.goto(walkthrough(y).save(tmp_path / "steps.html").as_uri())
    page.fill("#slider", "6")
    for selector in "#next", "#slider", "li:visible", ".node.lit":
        box = page.locator(selector).bounding_box()
        assert box["x"] >= 0 and box["x"] + box["width"] <= 360 and box["y"] + box["height"] <= 640
    assert page.locator(".node.lit text").first.bounding_box()["height"] >= 11
