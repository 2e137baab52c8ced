"""`explain`: where a file or a line came from, and why."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pstack_sync._adapters.workspace.folder import Folder, open_port, output_paths
from pstack_sync._core.deltas.delta import Delta
from pstack_sync._core.provenance import TracedChange, edit_history, trace_changes
from pstack_sync._core.render import Shipped
from pstack_sync._core.verify import ClassifiedFile, Verdict
from pstack_sync._services.verify import verify
from pstack_sync._text.diff import follow, word_diff
from pstack_sync._text.edits import Edit, line_at, line_bounds, line_starts
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File
from pstack_sync._values.findings import FileClass, Result, plural
from pstack_sync._values.memo import Memo

_BY_HAND = "\n"  # no delta's id


@dataclass(frozen=True)
class Line:
    number: int
    text: str
    upstream_number: int | None
    upstream_text: str | None
    """None for a line that upstream does not have."""
    by_hand: bool


@dataclass(frozen=True, kw_only=True)
class ExplainResult(Result):
    """The file's findings come as notices: explaining it did not fail."""

    file: ClassifiedFile
    rev: str
    source: str | None
    deltas: tuple[Mapping[str, str], ...]
    line: Line | None

    def _fields(self) -> dict[str, object]:
        return self.file.as_json() | {"deltas": self.deltas, "line": vars(self.line) if self.line else None}


def explain(start: Path, typed: str) -> ExplainResult:
    folder = open_port(start)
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
    return ExplainResult(
        notices=tuple(finding for finding in verdict.findings if finding.path == entry.path),
        file=entry,
        rev=next(pin.rev for pin in spec.sources if pin.name == paths.source_of(entry.upstream)),
        source=item.copied_from if item else None,
        deltas=tuple(_described(spec.delta(name)) for name in ids),
        line=line,
    )


def _described(delta: Delta) -> dict[str, str]:
    keys = {"id": delta.id, "kind": delta.kind, "purpose": delta.purpose, "reason": delta.reason}
    return keys | {"declared": str(delta.place), "owner": delta.place.owner}


def _find(verdict: Verdict, folder: Folder, start: Path, typed: str) -> ClassifiedFile | None:
    """Find a file by output path, then by upstream path, then by the place that an excluded file would have."""
    spec, entries = verdict.spec, verdict.entries
    outputs = output_paths(folder, spec.output, start, typed.removeprefix(paths.ADDED))
    upstreams = [typed, *output_paths(folder, paths.SNAPSHOT, start, typed)]
    upstreams += [at.replace("/", paths.ROOT, 1) for at in output_paths(folder, paths.SOURCES, start, typed)]
    found = [entry for path in outputs for entry in entries if entry.path == path]
    found += [entry for entry in entries if entry.upstream in upstreams]
    found += [entry for entry in entries if entry.upstream and spec.mounted(entry.upstream) in outputs]
    return found[0] if found else None


def _trace(
    entry: ClassifiedFile, item: Shipped | None, found: File | None, number: int
) -> tuple[Line, tuple[str, ...]]:
    """Return one line with its origin, and the deltas that changed the line."""
    text, start, end = _find_line(entry.path, found or (item.file if item else None), number)
    line = Line(number, text[start:end].rstrip("\r\n"), None, None, False)
    old, rendered = (item.original.text(), item.file.text()) if item and item.original else (None, None)
    if item is None or old is None or rendered is None or (item.addition and old == text):
        return line, entry.deltas
    changes = trace_changes([*edit_history(item), (_BY_HAND, rendered, word_diff(rendered, text))])
    authors = {name for change in changes if _touches(change, start, end) for name in change.deltas}
    ids = (*item.added_by_base, *[name for name in entry.deltas if name in authors])
    return _with_origin(replace(line, by_hand=_BY_HAND in authors), old, changes, start, end), ids


def _find_line(path: str, file: File | None, number: int) -> tuple[str, int, int]:
    text = file.text() if file else None
    if text is None:
        raise ConfigError(f"{path} is not text, so it has no lines. Leave out :{number}.")
    starts = line_starts(text)
    if not 1 <= number < len(starts):
        raise ConfigError(f"{path} has {plural(len(starts) - 1, 'line')}. Name one of them.")
    return text, starts[number - 1], starts[number]


def _touches(change: TracedChange, start: int, end: int) -> bool:
    return (change.start < end and change.end > start) or start <= change.start == change.end < end


def _with_origin(line: Line, old: str, changes: Sequence[TracedChange], start: int, end: int) -> Line:
    low, high = follow(
        [Edit(change.start, change.end, old[change.old_start : change.old_end]) for change in changes], start, end
    )
    if not old[low:high].strip() and line.text.strip():
        return line
    low, high = line_bounds(old, low, high)
    return replace(line, upstream_number=line_at(old, low), upstream_text=old[low:high].rstrip("\r\n"))
