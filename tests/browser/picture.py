"""`python -m tests.browser.picture` draws the README's picture of the demo's report."""

import tempfile
from pathlib import Path

from pstack_sync import Port
from tests.browser.driver import Page
from tests.world import PROJECT

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        Port(folder).demo("demo")
        page = Page("chromium", dark=False).open(Path(folder, "demo/parity.html"), width=1080)
        page.resize(1080, int(page.value("document.getElementById('overview').offsetTop")) - 10)
        page.value("document.documentElement.style.setProperty('overflow', 'hidden')")
        page.driver.save_screenshot(PROJECT / "docs/report.png")
        page.close()
