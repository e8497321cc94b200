"""Figures with sliders, in a browser with no network and the width of a phone."""

import os
import re
from itertools import product

import numpy as np
import pytest

pytest.importorskip("papermill")
pytest.importorskip("playwright")

from reprolib.checks import sliders
from reprolib.suite import catalogue, pdf
from reprolib.suite.notebook import UsageError

pytestmark = pytest.mark.slow

AWKWARD = "</script><b title='\"'>&amp; $x$"
CENTRE = """async image => {
  await image.decode();
  const context = new OffscreenCanvas(1, 1).getContext("2d");
  context.drawImage(image, -image.naturalWidth >> 1, -image.naturalHeight >> 1);
  return [...context.getImageData(0, 0, 1, 1).data].slice(0, 3);
}"""


@pytest.fixture(scope="module")
def open_page():
    """Open some HTML, and keep its requests and its errors as ``problems``."""
    from playwright.sync_api import sync_playwright

    try:
        chromium = pdf.browser()
    except UsageError as missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(missing))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)

        def open_page(html, **options):
            page = browser.new_page(viewport={"width": 390, "height": 800}, offline=True, **options)
            page.problems = []
            page.on("request", lambda r: r.url.startswith("data:") or page.problems.append(r.url))
            page.on("pageerror", lambda error: page.problems.append(error))
            page.set_content(f"<!doctype html><meta charset='utf-8'>{html}")
            return page

        yield open_page


def paint(ax, red, green, word):
    ax.set_facecolor((red, green, word == "blue"))
    return f"{red} {green} {word}"


@pytest.fixture(scope="module")
def swatches():
    """The output of a figure whose colour says which setting it shows."""
    shown = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("IPython.display.display", lambda bundle, **_: shown.append(bundle))
        values = {"red": [0, 0.5, 1], "green": np.array([0.0, 1.0]), AWKWARD: [AWKWARD, "blue"]}
        stills = [(0.5, 1, "blue"), (0, 0, AWKWARD)]
        sliders.show(paint, values, stills=stills, caption="Colours.", alt=AWKWARD, height=1)
    return shown[0]


def every_setting(figure):
    """Reach each setting with the keyboard alone, and yield the values that the labels show."""
    inputs = figure.get_by_role("slider").all()
    places = [None] * len(inputs)
    for wanted in product(*(range(int(each.get_attribute("max")) + 1) for each in inputs)):
        for slider, place, goal in zip(inputs, places, wanted, strict=True):
            if goal != place:
                slider.press("ArrowRight" if goal else "Home")
        places = wanted
        yield figure.locator("label b").all_text_contents()


def test_each_setting_shows_its_own_frame(open_page, swatches):
    page = open_page(2 * swatches["text/html"])
    figure, other = page.locator(".sliders").all()
    assert figure.get_by_role("status").inner_text() == "0.5 1 blue"
    seen = set()
    for red, green, word in every_setting(figure):
        expected = 255 * np.array([float(red), float(green), word == "blue"])
        assert figure.locator("img:visible").evaluate(CENTRE) == pytest.approx(expected, abs=4)
        assert figure.get_by_role("status").inner_text().endswith(word)
        assert figure.get_by_role("slider").last.get_attribute("aria-valuetext") == word
        seen.add((red, green, word))
    assert seen == set(product(["0", "0.5", "1"], "01", [AWKWARD, "blue"]))
    assert other.get_by_role("status").inner_text() == "0.5 1 blue"
    assert figure.get_by_role("slider", name=AWKWARD).count() == 1 and not page.problems


def test_the_back_button_leaves_the_sliders_in_step(open_page, swatches, tmp_path):
    page, file = open_page(""), tmp_path / "figure.html"
    file.write_text(f"<!doctype html><meta charset='utf-8'>{swatches['text/html']}", "utf-8")
    page.goto(file.as_uri())
    page.get_by_role("slider").first.press("End")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_timeout(200)  # a browser restores its forms after the page has loaded
    red = int(page.get_by_role("slider").first.input_value()) / 2
    assert page.locator("img:visible").evaluate(CENTRE)[0] == pytest.approx(255 * red, abs=4)


@pytest.mark.parametrize("viewer", ["print", "no script"])
def test_stills_stand_in_for_the_sliders(open_page, swatches, viewer):
    page = open_page(swatches["text/html"], java_script_enabled=viewer == "print")
    page.emulate_media(media="print" if viewer == "print" else "screen")
    assert page.locator("input:visible").count() == 0
    first, _ = page.locator("img:visible").all()
    assert first.get_attribute("src").endswith(swatches["image/png"])
    assert first.get_attribute("alt") == AWKWARD
    assert f"red: 0; green: 0; {AWKWARD}: {AWKWARD}." in page.locator("body").inner_text()


@pytest.mark.parametrize("stills", [[], [(0, 0)], [(0, 0, "green")]])
def test_a_still_must_be_one_of_the_settings(stills):
    values = {"red": [0], "green": [0], "word": ["blue"]}
    with pytest.raises(ValueError, match="one value of red, green, word"):
        sliders.show(paint, values, stills=stills, caption="", alt="")


def numbers(text):
    return [float(x.replace(",", "")) for x in re.findall(r"\d[\d,]*(?:\.\d+)?", text)]


@pytest.mark.notebooks
@pytest.mark.parametrize("notebook", catalogue.select(["explore/sliders"]), ids=lambda nb: nb.name)
def test_the_books_figures_follow_their_sliders(notebook, executed, open_page):
    outputs = [
        o for cell in executed[notebook.name].result().cells for o in cell.get("outputs", [])
    ]
    html = "".join(output.data.get("text/html", "") for output in outputs)
    page, found = open_page(html), []
    for figure in page.locator(".sliders").all():
        readings, images = {}, set()
        for setting in every_setting(figure):
            readings[tuple(setting)] = numbers(figure.get_by_role("status").inner_text())
            images.add(figure.locator("img:visible").get_attribute("src"))
        assert len(images) == len(readings) >= 25
        found.append(readings)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert not page.problems and len(html) < 3.5e6

    fluctuations, exponents, thresholds, rates = found
    for noise in ("normal", "skewed"):  # five standard errors of 2,000 fits, and rounding
        assert fluctuations["1,024", noise][1] == pytest.approx(95, abs=3)
    assert fluctuations["1,024", "Cauchy"][1] < 50
    for setting, shown in exponents.items():
        alpha, a = map(float, setting)
        assert shown == pytest.approx([alpha / a, alpha / max(a, 1)], rel=0.005)
    for operator in {operator for _, operator in thresholds}:
        m, _, error = np.transpose([v for (_, name), v in thresholds.items() if name == operator])
        assert (np.diff(m) > 0).all() and (np.diff(error) < 0).all()
    for setting, (rate, exact) in rates.items():
        epsilon, p = map(float, setting)
        lesser, greater = sorted([(1 + epsilon) / 2, 2 * (1 - epsilon) / p])
        assert rate == pytest.approx(lesser, abs=0.0051)
        assert lesser - 0.05 < exact < greater + 0.01  # a sum of two powers has a slope between
