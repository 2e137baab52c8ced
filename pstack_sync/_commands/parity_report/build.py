"""The report's values, worked out from a verify."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from pstack_sync._adapters.workspace import Folder
from pstack_sync._commands.check_piisms.command import check_port
from pstack_sync._commands.parity_report import fidelity
from pstack_sync._commands.parity_report.changes import Diff, translation
from pstack_sync._commands.parity_report.figures import DeltaRow, FileRow, Group, Words
from pstack_sync._commands.parity_report.kept import hand_kept
from pstack_sync._commands.parity_report.model import Flag, Report
from pstack_sync._commands.parity_report.on_disk import differences
from pstack_sync._commands.parity_report.risks import whole_words
from pstack_sync._commands.parity_report.unreviewed import unreviewed
from pstack_sync._commands.sync_upstream.source import Source
from pstack_sync._commands.verify_sync import verify
from pstack_sync._core.capabilities import missing_evidence
from pstack_sync._core.classify import Entry, count_classes
from pstack_sync._core.spec import Spec
from pstack_sync._core.verdict import Verdict
from pstack_sync._text.diff import word_changes
from pstack_sync._text.edits import excerpt
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.findings import Code, FileClass, Finding
from pstack_sync._values.memo import Memo

_PARTS = ("skills", "agents", "rules", "docs", "other")


def build_report(folder: Folder, against: str | None = None, source: Source | None = None) -> Report:
    memo, source = Memo(), source or Source()
    verdict = verify(folder, memo)
    spec, rendered = verdict.spec, verdict.rendered
    made = rendered.files if rendered else {}
    own = {it.path: it.deltas for it in verdict.entries if it.file_class is FileClass.PI_ONLY and it.path not in made}
    kept, unread = hand_kept(folder, spec.output, own)
    shipped = {**made, **kept}
    translations = {
        path: translation(item) for path, item in shipped.items() if item.addition or item.file != item.original
    }
    files, deltas = _file_rows(verdict), _delta_rows(verdict)
    piisms = None
    with suppress(ConfigError):
        piisms = [found for found in check_port(folder, memo).findings if found.code != Code.MISSING_EVIDENCE]
    since = None
    if against is not None:
        from pstack_sync._commands.parity_report.since import since_commit  # deepdiff takes 100 ms to import

        since = since_commit(folder, against, verdict, shipped, translations, source, memo)
    unknown = since and since.comparison and since.comparison.unknown
    output = {path: item.file for path, item in shipped.items()}
    return Report(
        spec,
        (*verdict.findings, *missing_evidence(spec.capabilities, folder)),
        (*folder.notices(), *verdict.notices, *unread, *([Finding(Code.UNCHECKED, None, unknown)] if unknown else [])),
        verdict.snapshot.versions() if verdict.snapshot else {},
        _group("All files", files),
        _groups(files, lambda entry: _plugin(spec, entry), [top or "upstream" for top in spec.pin.paths]),
        _groups(files, _part, _PARTS),
        files,
        deltas,
        [flag for path, diff in translations.items() for flag in _flags(path, diff)],
        None if piisms is None else len(piisms),
        since,
        rendered,
        translations,
        dict(differences(folder, verdict, source)),
        piisms or (),
        unreviewed(deltas, folder, verdict.snapshot and verdict.snapshot.files, output),
        against,
    )


def _file_rows(verdict: Verdict) -> list[FileRow]:
    shipped = verdict.rendered.files if verdict.rendered else {}
    overrides = {delta.id for delta in verdict.spec.deltas if delta.replaces_whole}

    def row(entry: Entry) -> FileRow:
        item = shipped.get(entry.path)
        words = fidelity.file_words(item) if item and item.upstream == entry.upstream else None
        return FileRow(entry, words, not overrides.isdisjoint(entry.deltas))

    return [row(entry) for entry in verdict.entries]


def _delta_rows(verdict: Verdict) -> list[DeltaRow]:
    deltas, rendered = verdict.spec.deltas, verdict.rendered
    taken: dict[str, Words] = defaultdict(Words)
    for item in rendered.files.values() if rendered else ():
        for delta, old, new in fidelity.edited_words(item):
            taken[delta] += Words(*word_changes(old, new))
    hits: dict[str, dict[str, int]] = {it.id: dict(rendered.matches[it.id]) if rendered else {} for it in deltas}
    adds = {delta.id for delta in verdict.spec.adds()}
    for entry in verdict.entries:
        if entry.upstream is None:
            for delta in [name for name in entry.deltas if name in adds]:
                hits[delta][entry.path] = 1
    return [DeltaRow(delta, hits[delta.id], taken[delta.id]) for delta in deltas]


def _flags(path: str, diff: Diff) -> Iterator[Flag]:
    old, new = diff.texts() if any(it.risk for it in diff.changes) else ("", "")
    for it in diff.changes:
        if it.risk:
            sides = whole_words(old[it.old_start : it.old_end], new, it.start, it.end)[:2]
            before, after = (excerpt(side, 0, len(side)) for side in sides)
            yield Flag(path, it.deltas[-1], it.risk.what, before, after, it.id)


def _plugin(spec: Spec, entry: Entry) -> str:
    tops = [top or "upstream" for top in spec.pin.paths if entry.upstream and paths.within(entry.upstream, top)]
    if tops:
        return tops[0]
    added_by_base = any(spec.delta(name).inherited for name in entry.deltas[:1]) or entry.path.startswith(paths.ADDED)
    return "the base's own" if added_by_base else "the port's own"


def _part(entry: Entry) -> str:
    return next((part for part in entry.path.split("/")[:-1][:3] if part in _PARTS), "other")


def _group(name: str, rows: Sequence[FileRow]) -> Group:
    words = sum((row.words for row in rows if row.words), Words())
    return Group(name, count_classes(row.entry for row in rows), sum(row.override for row in rows), words)


def _groups(rows: Sequence[FileRow], name_of: Callable[[Entry], str], order: Sequence[str]) -> list[Group]:
    members: dict[str, list[FileRow]] = {name: [] for name in order}
    for row in rows:
        members.setdefault(name_of(row.entry), []).append(row)
    return [_group(name, held) for name, held in members.items() if held]
