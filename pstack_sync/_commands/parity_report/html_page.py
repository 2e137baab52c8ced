"""The parity report as one HTML file that loads nothing."""

import base64
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import quote

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from pstack_sync._adapters.scaffold import template
from pstack_sync._commands.parity_report import wording
from pstack_sync._commands.parity_report.hunks import hunks, shown
from pstack_sync._commands.parity_report.model import CAVEAT, LOW_FIDELITY, Report
from pstack_sync._commands.parity_report.on_disk import name_on_disk
from pstack_sync._text.safetext import printable
from pstack_sync._values.findings import FileClass, plural

_MODULES = ("address.js", "filter.js", "page.js")
"""Each before those that import it."""


def _inert(value: object) -> object:
    return "\n".join(map(printable, value.split("\n"))) if type(value) is str else value


def _anchor(name: str, kind: str) -> str:
    return f"{kind}-{quote(name, errors='surrogateescape')}"


def _assets() -> dict[str, str]:
    """The modules become one, since a page that loads nothing can import nothing."""
    script = "\n".join(re.sub(r"(?m)^import .*\n", "", template(f"report/{name}")) for name in _MODULES)
    return {"style": template("report/page.css"), "script": script}


def parity_html(report: Report) -> Iterator[str]:
    """In pieces, since the page holds the whole text of every translated file."""
    environment = Environment(
        loader=FunctionLoader(lambda name: template(f"report/{name}")),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_inert,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"anchor": _anchor, "number": "{:,}".format, "plural": plural}
    assets = _assets()
    hashes = {name: base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for name, text in assets.items()}
    rows = {row.delta.id: row for row in report.deltas}
    acts_on: dict[str, set[str]] = defaultdict(set)
    for row in report.files:
        for delta in row.entry.deltas:
            acts_on[delta].add(row.entry.file_class)
    environment.globals |= {
        "report": report,
        "comparison": report.since and report.since.comparison,
        "wording": wording,
        "caveat": CAVEAT,
        "low": LOW_FIDELITY,
        "classes": list(FileClass),
        "class_of": {row.entry.path: row.entry.file_class for row in report.files},
        "acts_on": acts_on,
        "output_path": {row.entry.upstream or row.entry.path: row.entry.path for row in report.files}
        | {path: item.path for path, item in (report.rendered.by_upstream() if report.rendered else {}).items()},
        "deltas": {name: rows[name] for name in report.unreviewed} | rows,
        "name_on_disk": name_on_disk,
        "hunks": hunks,
        "shown": shown,
    }
    page = environment.get_template("page.html")
    return page.generate(assets={name: Markup(text) for name, text in assets.items()}, hashes=hashes)
