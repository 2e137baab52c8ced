"""How soon the HTML report of this repository's port can be used, in Chromium and Firefox."""

import statistics
from pathlib import Path

from benchmarks.against_peru import our_port
from benchmarks.timing import PROGRAM, Job, judged, once
from tests.browser.driver import Page

ROUNDS = 7
# The second frame starts only once the first is drawn.
DRAWN = "requestAnimationFrame(() => requestAnimationFrame(() => arguments[0](performance.now() / 1000)))"
VIEWS = {"opened": "", "opened at a search": "#?q=subagent"}


def run(scratch: Path) -> list[bool]:
    port, upstream = our_port(scratch)
    report = scratch / "report.html"
    once(Job([PROGRAM, "sync-upstream", "--upstream", str(upstream)], port))
    once(Job([PROGRAM, "parity-report", "--output", str(report)], port))
    print(f"The report's page, {report.stat().st_size / 1e6:.1f} MB: from the request until it is drawn and takes keys")
    met = []
    for name in ("chromium", "firefox"):
        page = Page(name)
        try:
            for label, fragment in VIEWS.items():
                times = [page.open(report, fragment).driver.execute_async_script(DRAWN) for _ in range(ROUNDS)]
                met.append(judged(f"{name}, {label}", statistics.median(times), 1, "s"))
        finally:
            page.close()
    return met
