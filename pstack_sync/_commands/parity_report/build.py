"""The report's values, worked out from a verify."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress

from pstack_sync._adapters.workspace import Folder
from pstack_sync._commands.check_piisms.command import check_port
from pstack_sync._commands.parity_report import fidelity
from pstack_sync._commands.parity_report.model import DeltaRow, FileRow, Flag, Group, Report, Since, Words
from pstack_sync._commands.verify_sync import verify
from pstack_sync._core import lock
from pstack_sync._core.capabilities import missing_evidence
from pstack_sync._core.classify import Entry, count_classes
from pstack_sync._core.spec import Spec
from pstack_sync._core.verdict import Verdict
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.findings import Code
from pstack_sync._values.memo import Memo

_PARTS = ("skills", "agents", "rules", "docs", "other")


def build_report(folder: Folder, against: str | None = None) -> Report:
    memo = Memo()
    verdict = verify(folder, memo)
    spec, rendered = verdict.spec, verdict.rendered
    shipped = rendered.files if rendered else {}
    overrides = {delta.id for delta in spec.deltas if delta.replaces_whole}

    def row(entry: Entry) -> FileRow:
        item = shipped.get(entry.path)
        words = fidelity.file_words(item) if item and item.upstream == entry.upstream else None
        return FileRow(entry, words, not overrides.isdisjoint(entry.deltas))

    files = [row(entry) for entry in verdict.entries]
    taken: dict[str, Words] = defaultdict(Words)
    flags: dict[Flag, None] = {}
    for item in shipped.values():
        for delta, words, flag in fidelity.edits(item):
            taken[delta] += words
            if flag:
                flags[flag] = None
    hits: dict[str, dict[str, int]] = {it.id: dict(rendered.matches[it.id]) if rendered else {} for it in spec.deltas}
    for entry in verdict.entries:
        if entry.upstream is None:
            for delta in entry.deltas:
                hits[delta][entry.path] = 1
    piisms = None
    with suppress(ConfigError):
        piisms = sum(found.code != Code.MISSING_EVIDENCE for found in check_port(folder, memo).findings)
    return Report(
        spec,
        (*verdict.findings, *missing_evidence(spec.capabilities, folder)),
        (*folder.notices(), *verdict.notices),
        verdict.snapshot.versions() if verdict.snapshot else {},
        _group("All files", files),
        _groups(files, lambda entry: _plugin(spec, entry), [top or "upstream" for top in spec.pin.paths]),
        _groups(files, _part, _PARTS),
        files,
        [DeltaRow(delta, hits[delta.id], taken[delta.id]) for delta in spec.deltas],
        list(flags),
        piisms,
        _since(folder, verdict, against) if against is not None else None,
        rendered,
    )


def _plugin(spec: Spec, entry: Entry) -> str:
    tops = [top or "upstream" for top in spec.pin.paths if entry.upstream and paths.within(entry.upstream, top)]
    return tops[0] if tops else "the port's own"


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


def _since(folder: Folder, verdict: Verdict, ref: str) -> Since | None:
    from pstack_sync._adapters.git.history import file_at
    from pstack_sync._commands.parity_report.since import since  # deepdiff takes 100 ms to import

    old = file_at(folder.root, ref, paths.LOCK)
    if verdict.snapshot is None or verdict.rendered is None:
        return None
    return since(ref, old, lock.dump(verdict.spec, verdict.snapshot, verdict.rendered))
