"""The parity report as one HTML file that loads nothing."""

import base64
import hashlib
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from pstack_sync._adapters.scaffold import template
from pstack_sync._commands.parity_report import wording
from pstack_sync._commands.parity_report.model import CAVEAT, LOW_FIDELITY, Report
from pstack_sync._core import provenance
from pstack_sync._core.render import Shipped
from pstack_sync._text.edits import view
from pstack_sync._text.safetext import printable
from pstack_sync._values.findings import FileClass, plural

_CONTEXT = 110


class Piece(NamedTuple):
    text: str
    folded: str = ""
    """The label of unchanged text that is hidden at first."""
    old: str = ""
    deltas: tuple[str, ...] = ()


def _unchanged(text: str, after_change: bool, before_change: bool) -> Iterator[Piece]:
    """Upstream's lines are whole paragraphs, so the context is some words and not some lines."""
    text = view(text)
    head = text[:_CONTEXT].partition("\n")[0] if after_change else ""
    tail = text[-_CONTEXT:].rpartition("\n")[2] if before_change else ""
    head = head.rpartition(" ")[0] if len(head) == _CONTEXT else head
    tail = tail.partition(" ")[2] if len(tail) == _CONTEXT else tail
    middle = text[len(head) : len(text) - len(tail)]
    if len(middle) < _CONTEXT:
        yield Piece(text)
    else:
        yield from (Piece(head), Piece(middle.strip("\n"), plural(len(middle.split()), "unchanged word")), Piece(tail))


def pieces(item: Shipped) -> Iterator[Piece]:
    old, new = item.original.text() if item.original else None, item.file.text()
    if old is None or new is None or old == new:
        return
    at = 0
    for index, change in enumerate(provenance.phrases(item)):
        yield from _unchanged(new[at : change.start], index > 0, True)
        yield Piece(new[change.start : change.end], "", old[change.old_start : change.old_end], change.deltas)
        at = change.end
    yield from _unchanged(new[at:], True, False)


def _inert(value: object) -> object:
    return "\n".join(map(printable, value.split("\n"))) if type(value) is str else value


def _anchor(name: str, kind: str) -> str:
    return f"{kind}-{quote(name, errors='surrogateescape')}"


def parity_html(report: Report) -> Iterator[str]:
    """In pieces, since the page holds the whole text of every translated file."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, finalize=_inert, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"anchor": _anchor, "number": "{:,}".format, "plural": plural}
    assets = {name: template(f"report/{name}") for name in ("page.css", "page.js")}
    hashes = {name: base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for name, text in assets.items()}
    shipped = report.rendered.files if report.rendered else {}
    return environment.from_string(template("report/page.html")).generate(
        report=report,
        wording=wording,
        caveat=CAVEAT,
        low=LOW_FIDELITY,
        classes=list(FileClass),
        shipped=shipped,
        shown={row.entry.upstream or row.entry.path: row.entry.path for row in report.files},
        reasons={row.delta.id: row.delta.reason for row in report.deltas},
        pieces=pieces,
        assets={name: Markup(text) for name, text in assets.items()},
        hashes=hashes,
    )
