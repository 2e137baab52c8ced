"""The HTML report in a real headless Chromium."""

import os
import shutil

import pytest

from tests.world import BREW, HOSTILE, RINSE, SCRIPT, delta, hostile_port


@pytest.fixture(scope="session")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="needs Playwright, which `nox -s browser` installs")
    found = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    assert found, "install Chromium, or set CHROMIUM to its executable"
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def show(browser, tmp_path):
    page, trouble = browser.new_page(), []
    target = tmp_path / "report.html"
    page.on("request", lambda request: request.url.startswith(target.as_uri()) or trouble.append(request.url))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))

    def open_report(port, fragment=""):
        port.text("parity-report", "--output", target)
        page.goto(target.as_uri() + fragment)
        return page

    yield open_report
    page.close()
    assert trouble == []


@pytest.fixture
def translated(port):
    port.advance({f"kit/{RINSE}": "Before it. " * 200 + "Rinse with hot water. " + "After it. " * 200})
    port.declare(
        delta("replace", "**/*.md", "water", find="water", with_="rain"),
        delta("replace", f"kit/{BREW}", "milk", find="Add milk last", with_="Add lemon last"),
    )
    port.sync()
    return port


def visible_files(page):
    return page.locator(".file:visible > summary code").all_inner_texts()


def test_the_filters_narrow_by_class_delta_and_text(show, translated):
    page = show(translated)
    page.select_option("#by-class", "identical")
    assert visible_files(page) == [SCRIPT]
    page.click("text=Clear")
    page.select_option("#by-delta", label="milk")
    assert (visible_files(page), page.locator(".delta:visible").count()) == ([BREW], 1)
    page.click("text=Clear")
    page.fill("#by-text", "HOT")
    assert (visible_files(page), page.inner_text("#shown")) == ([RINSE], "1 of 3 files")


def test_each_change_is_a_word_that_links_to_its_delta(show, translated):
    page = show(translated, f"#file-{BREW}")
    changes = page.locator(".file[open] .change")
    words = [[part.strip() for part in change.locator("del, ins, a").all_inner_texts()] for change in changes.all()]
    assert words == [["water", "rain", "water"], ["milk", "lemon", "milk"]]
    page.select_option("#by-delta", label="milk")
    changes.first.locator("a").click()
    page.locator("#delta-water[open] li").first.wait_for()


def test_a_long_line_is_wrapped_and_folded(show, translated):
    page = show(translated, f"#file-{RINSE}")
    page.set_viewport_size({"width": 700, "height": 700})
    diff = page.locator(".file[open] .diff")
    assert len(diff.inner_text()) < 300
    diff.locator(".fold summary").first.click()
    assert len(diff.inner_text()) > 2000
    assert page.evaluate("document.documentElement.scrollWidth") <= 700


def test_it_works_by_keyboard_alone(show, translated):
    page = show(translated)
    page.keyboard.press("/")
    page.keyboard.type("lemon")
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert page.locator(".file[open] > summary code").all_inner_texts() == [BREW]


def test_it_follows_the_systems_theme_and_can_be_switched(show, translated):
    page = show(translated)

    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    page.emulate_media(color_scheme="dark")
    assert background() == "rgb(20, 23, 28)"
    page.click("#theme")
    assert background() == "rgb(255, 255, 255)"


def test_the_picture_shows_each_classes_share(show, translated):
    bars = show(translated).locator("#classes svg").first.locator("rect")
    identical, changed = (bar.bounding_box()["width"] for bar in bars.all())
    assert changed == pytest.approx(2 * identical, rel=0.01)


def test_hostile_text_stays_text(show, port):
    hostile_port(port)
    page = show(port)
    assert page.title().startswith("Parity report")
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
    assert HOSTILE.split("\n")[0] in page.text_content("#deltas")
