"""`explain`: where a file or a line came from, and why."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pstack_sync._adapters.workspace import Folder, open_port, output_paths
from pstack_sync._commands.verify_sync import verify
from pstack_sync._core import provenance
from pstack_sync._core.classify import Entry
from pstack_sync._core.deltas import Delta
from pstack_sync._core.render import Shipped
from pstack_sync._core.verdict import Verdict
from pstack_sync._text.diff import follow, word_edits
from pstack_sync._text.edits import Edit, line_at, line_bounds, line_starts
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File
from pstack_sync._values.findings import FileClass, Finding, plural
from pstack_sync._values.memo import Memo
from pstack_sync._values.result import Result

_BY_HAND = "\n"  # no delta's id


@dataclass(frozen=True)
class Line:
    number: int
    text: str
    upstream_number: int | None
    upstream_text: str | None
    """None for a line that upstream does not have."""
    by_hand: bool


@dataclass(frozen=True)
class Explanation:
    entry: Entry
    rev: str
    source: str | None
    deltas: Sequence[Delta]
    line: Line | None
    findings: Sequence[Finding]


@dataclass(frozen=True, kw_only=True)
class ExplainResult(Result):
    """The file's findings come as notices: explaining it did not fail."""

    file: Entry
    rev: str
    source: str | None
    deltas: tuple[Mapping[str, str], ...]
    line: Line | None

    def _fields(self) -> dict[str, object]:
        return self.file.as_json() | {"deltas": self.deltas, "line": vars(self.line) if self.line else None}


def explain_place(start: Path, typed: str) -> ExplainResult:
    found = explain(open_port(start), start, typed)
    deltas = tuple(
        {"id": it.id, "kind": it.kind, "purpose": it.purpose, "reason": it.reason, "declared": str(it.place)}
        | {"owner": it.place.owner}
        for it in found.deltas
    )
    return ExplainResult(
        notices=tuple(found.findings),
        file=found.entry,
        rev=found.rev,
        source=found.source,
        deltas=deltas,
        line=found.line,
    )


def explain(folder: Folder, start: Path, typed: str) -> Explanation:
    verdict = verify(folder, Memo())
    if verdict.rendered is None:
        raise ConfigError("The snapshot is not the pinned commit's, so nothing can be traced. Run sync-upstream.")
    entry, number = _find(verdict, folder, start, typed), None
    if entry is None and (match := re.fullmatch(r"(.+?):(\d{1,12})(?::\d+)?", typed)):
        entry, number = _find(verdict, folder, start, match[1]), int(match[2])
    if entry is None:
        raise ConfigError(f"{typed} is no file of this port. Give a path from the output or from the working folder.")
    spec = verdict.spec
    item = verdict.rendered.files.get(entry.path)
    ids, line = entry.deltas, None
    if number is not None and entry.file_class is not FileClass.EXCLUDED:
        line, ids = _trace(entry, item, folder.read(paths.join(spec.output, entry.path)), number)
    findings = [finding for finding in verdict.findings if finding.path == entry.path]
    source = item.copied_from if item else None
    return Explanation(entry, spec.pin.rev, source, list(map(spec.delta, ids)), line, findings)


def _find(verdict: Verdict, folder: Folder, start: Path, typed: str) -> Entry | None:
    """By output path first; then by upstream path, or by the place that an excluded file would have."""
    spec, entries = verdict.spec, verdict.entries
    outputs = output_paths(folder, spec.output, start, typed.removeprefix(paths.ADDED))
    upstreams = output_paths(folder, paths.SNAPSHOT, start, typed)
    found = [entry for path in outputs for entry in entries if entry.path == path]
    found += [entry for entry in entries if entry.upstream in upstreams]
    found += [entry for entry in entries if entry.upstream and spec.mounted(entry.upstream) in outputs]
    return found[0] if found else None


def _trace(entry: Entry, item: Shipped | None, found: File | None, number: int) -> tuple[Line, tuple[str, ...]]:
    file = found or (item.file if item else None)
    text = file.text() if file else None
    if text is None:
        raise ConfigError(f"{entry.path} is not text, so it has no lines. Leave out :{number}.")
    starts = line_starts(text)
    if not 1 <= number < len(starts):
        raise ConfigError(f"{entry.path} has {plural(len(starts) - 1, 'line')}. Name one of them.")
    start, end = starts[number - 1], starts[number]
    shown = text[start:end].rstrip("\r\n")
    old, rendered = (item.original.text(), item.file.text()) if item and item.original else (None, None)
    if item is None or old is None or rendered is None or (item.addition and old == text):
        return Line(number, shown, None, None, False), entry.deltas

    made = provenance.changes([*provenance.history(item), (_BY_HAND, rendered, word_edits(rendered, text))])
    touching = [it for it in made if (it.start < end and it.end > start) or start <= it.start == it.end < end]
    low, high = follow([Edit(it.start, it.end, old[it.old_start : it.old_end]) for it in made], start, end)
    ids = (*item.added_by_base, *[delta for delta in entry.deltas if any(delta in it.deltas for it in touching)])
    by_hand = any(_BY_HAND in it.deltas for it in touching)
    if not old[low:high].strip() and shown.strip():
        return Line(number, shown, None, None, by_hand), ids
    low, high = line_bounds(old, low, high)
    return Line(number, shown, line_at(old, low), old[low:high].rstrip("\r\n"), by_hand), ids
