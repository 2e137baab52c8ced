import pytest


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def browser(request):
    pytest.importorskip("selenium", reason="needs Selenium and the browsers, as in `nox -s browser`")
    from tests.browser.driver import Page

    page = Page(request.param)
    yield page
    page.close()


@pytest.fixture
def page(browser):
    """No test may leave an error of the script, or a try to load something."""
    browser.trouble.clear()
    yield browser
    assert browser.trouble == []


@pytest.fixture
def show(page, tmp_path):
    def open_report(port, fragment="", *options, **size):
        port.text("parity-report", "--output", tmp_path / "report.html", *options)
        return page.open(tmp_path / "report.html", fragment, **size)

    return open_report
