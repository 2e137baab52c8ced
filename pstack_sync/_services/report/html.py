"""The parity report as one HTML file that loads nothing, with each diff laid out for reading."""

import base64
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import quote

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from pstack_sync._services.report import wording
from pstack_sync._services.report.build import name_on_disk
from pstack_sync._services.report.changes import Diff, Marks, WordChange
from pstack_sync._services.report.model import CAVEAT, LOW_FIDELITY, Report
from pstack_sync._services.scaffold import template
from pstack_sync._text.edits import view
from pstack_sync._text.safetext import printable
from pstack_sync._values.findings import FileClass, plural

_MODULES = ("address.js", "search.js", "filter.js", "place.js", "page.js")
"""A module comes before the modules that import it."""


def _inert(value: object) -> object:
    return "\n".join(map(printable, value.split("\n"))) if type(value) is str else value


def _anchor(name: str, kind: str) -> str:
    return f"{kind}-{quote(name, errors='surrogateescape')}"


def _assets() -> dict[str, str]:
    """Return the style and the script. The modules become one script, since a page that loads nothing cannot import."""
    script = "\n".join(re.sub(r"(?m)^import .*\n", "", template(f"report/{name}")) for name in _MODULES)
    return {"style": template("report/page.css"), "script": script}


def parity_html(report: Report) -> Iterator[str]:
    """Yield the page in pieces, since the page holds the whole text of every shipped file."""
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
        "review_groups": {group.id: (number, group) for number, group in enumerate(report.review_groups, 1)},
        "name_on_disk": name_on_disk,
        "hunks": hunks,
        "shown": shown,
        "unchanged_text": lambda path: _unchanged_text(report, path),
    }
    page = environment.get_template("page.html")
    return page.generate(assets={name: Markup(text) for name, text in assets.items()}, hashes=hashes)


def _unchanged_text(report: Report, path: str) -> "Gap | None":
    """Return the text of a file that ships with upstream's words, so that a search finds that text too."""
    item, diff = report.rendered.files.get(path) if report.rendered else None, report.translations.get(path)
    text = view(item.file.text() or "") if item and not (diff and diff.changes) else ""
    return Gap(text, plural(len(text.split()), "unchanged word")) if text.strip() else None


_CONTEXT = 110

Runs = list[tuple[str, bool]]
"""Text, cut where it is marked or stops being so."""


class Shown(NamedTuple):
    change: WordChange
    old: Runs
    new: Runs
    ends_line: bool
    """Its last newline is held back, so that its tags stay on its line."""


class Excerpt(NamedTuple):
    line: int
    parts: list[str | Shown]


class Gap(NamedTuple):
    text: str
    label: str
    """The label of a long gap, which is folded."""


def hunks(diff: Diff) -> Iterator[Excerpt | Gap]:
    old, new = diff.texts()
    parts: list[str | Shown] = []
    at = line = 0
    for change in [*diff.changes, None] if diff.changes else ():
        between = _slice(new, at, change.start if change else len(new))
        if parts and change and "\n" not in between and len(between) < 3 * _CONTEXT:
            parts.append(between)
        else:
            head, middle, tail = _context(between, bool(parts), bool(change))
            if parts:
                yield Excerpt(line, [*parts, head])
            if middle.strip():
                folded = len(middle) >= _CONTEXT
                yield Gap(middle.strip("\n"), plural(len(middle.split()), "unchanged word") if folded else "")
            parts, line = [tail], change.line - tail.count("\n") if change else 0
        if change:
            parts.append(shown(old, new, change))
            at = change.end


def shown(old: str, new: str, change: WordChange) -> Shown:
    marks = change.risk or ("", (), ())
    gone = _runs(old, change.old_start, change.old_end, marks[1])
    come = _runs(new, change.start, change.end, marks[2])
    ends_line = bool(gone or come) and all(side[-1][0].endswith("\n") for side in (gone, come) if side)
    if ends_line:
        gone, come = ([*side[:-1], (side[-1][0][:-1], side[-1][1])] if side else side for side in (gone, come))
    return Shown(change, gone, come, ends_line)


def _slice(text: str, start: int, end: int) -> str:
    part = text[start : end - (end > start and text[end - 1 : end + 1] == "\r\n")]
    return part.replace("\r\n", "\n") if start else view(part)


def _runs(text: str, start: int, end: int, marks: Marks) -> Runs:
    if not text[start:end].strip():  # a line break alone could not be seen
        return [(_slice(text, start, end).replace("\n", "¶\n"), False)] if end > start else []
    cuts = [start, *[start + at for mark in marks for at in mark], end]
    runs = [(_slice(text, *bounds), index % 2 == 1) for index, bounds in enumerate(pairwise(cuts))]
    return [run for run in runs if run[0]]


def _context(text: str, after_change: bool, before_change: bool) -> tuple[str, str, str]:
    """Split the text between changes into context and gap.

    Upstream's lines are paragraphs, so context is some words.
    """
    head = text[:_CONTEXT].partition("\n")[0] if after_change else ""
    head = head.rpartition(" ")[0] if len(head) == _CONTEXT else head
    rest = text[len(head) :]
    # A change that starts a line gets the end of the line before it.
    tail = rest[max(rest.rstrip("\n").rfind("\n") + 1, len(rest) - _CONTEXT) :].lstrip("\n") if before_change else ""
    tail = tail.partition(" ")[2] if len(tail) == _CONTEXT else tail
    return head, rest[: len(rest) - len(tail)], tail
