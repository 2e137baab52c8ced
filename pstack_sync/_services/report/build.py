"""The report's values, worked out from a verification."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress

from pstack_sync._adapters.declarations.document import read_document
from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._core.piisms import missing_evidence
from pstack_sync._core.render import Shipped
from pstack_sync._core.spec import Spec
from pstack_sync._core.verify import ClassifiedFile, Verdict, count_classes
from pstack_sync._services.groups import ReviewGroup, edited_words, effects, grouped, review_groups
from pstack_sync._services.mirrors import Mirrors, whole_snapshot
from pstack_sync._services.report.changes import Diff, Sides, against_upstream, compared, hand_kept, risk
from pstack_sync._services.report.model import DeltaRow, FileRow, Flag, Group, Report, Unreviewed, Words
from pstack_sync._services.scan import check_port
from pstack_sync._services.verify import verify
from pstack_sync._text.diff import word_changes
from pstack_sync._text.edits import excerpt
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError, PortError
from pstack_sync._values.files import File, Reader
from pstack_sync._values.findings import Code, FileClass, Finding
from pstack_sync._values.memo import Memo

_PARTS = ("skills", "agents", "rules", "docs", "other")


def build_report(folder: Folder, against: str | None, mirrors: Mirrors) -> Report:
    memo = Memo()
    verdict = verify(folder, memo)
    spec, snapshot, (shipped, unread) = verdict.spec, verdict.snapshot, shipped_files(folder, verdict)
    changed = {path: item for path, item in shipped.items() if item.addition or item.file != item.original}
    translations = {path: against_upstream(item) for path, item in changed.items()}
    files, deltas, since = _file_rows(verdict), _delta_rows(verdict), None
    piisms, noticed = _piisms(folder, memo)
    noticed += [notice for notice in unread if all(notice.path != other.path for other in noticed)]
    if against is not None:
        from pstack_sync._services.report.since import since_commit  # deepdiff is slow to import

        since = since_commit(folder, against, verdict, shipped, translations, mirrors, memo)
    if unknown := since and since.comparison and since.comparison.unknown:
        noticed.append(Finding(Code.UNCHECKED, None, unknown))
    unread = [notice for notice in noticed if notice.code is Code.UNCHECKED and notice.path]
    unreviewed = grouped(spec)
    effect = (
        effects(spec, verdict.rendered, snapshot.files, shipped)
        if unreviewed and snapshot and verdict.rendered
        else None
    )
    groups = review_groups(unreviewed, effect)
    return Report(
        spec=spec,
        findings=(*verdict.findings, *missing_evidence(spec.capabilities, folder)),
        notices=(*folder.notices(), *verdict.notices, *[notice for notice in noticed if notice not in unread]),
        versions=snapshot.versions() if snapshot else {},
        total=_group("All files", files),
        plugins=_groups(files, lambda entry: _plugin(spec, entry), [top or "upstream" for top in spec.folders]),
        sources={
            pin: _group(pin.name, [row for row in files if paths.source_of(row.entry.upstream) == pin.name])
            for pin in spec.sources
            if pin.name
        },
        parts=_groups(files, _part, _PARTS),
        files=files,
        deltas=deltas,
        flags=[flag for path, diff in translations.items() for flag in _flags(path, diff)],
        piisms=None if piisms is None else len(piisms),
        since=since,
        rendered=verdict.rendered,
        translations=translations,
        on_disk=dict(disk_differences(folder, verdict, mirrors)),
        piism_findings=piisms or (),
        unreviewed=unreviewed_deltas(spec, groups, effect or {}, folder),
        review_groups=groups,
        against=against,
        unread=unread,
    )


def shipped_files(folder: Folder, verdict: Verdict) -> tuple[dict[str, Shipped], list[Finding]]:
    """Return the rendered files and the files that are kept by hand, with a notice for each file that is too large."""
    rendered = verdict.rendered.files if verdict.rendered else {}
    own = [entry for entry in verdict.entries if entry.file_class is FileClass.PI_ONLY and entry.path not in rendered]
    kept, unread = hand_kept(folder, verdict.spec.output, {entry.path: entry.deltas for entry in own})
    return {**rendered, **kept}, unread


def _piisms(folder: Folder, memo: Memo) -> tuple[list[Finding] | None, list[Finding]]:
    """Return the findings and the notices of check-piisms. The findings are None if it cannot run."""
    try:
        checked = check_port(folder, memo)
    except ConfigError:
        return None, []
    return [finding for finding in checked.findings if finding.code != Code.MISSING_EVIDENCE], list(checked.notices)


def _file_rows(verdict: Verdict) -> list[FileRow]:
    shipped = verdict.rendered.files if verdict.rendered else {}
    overrides = {delta.id for delta in verdict.spec.deltas if delta.replaces_whole}

    def row(entry: ClassifiedFile) -> FileRow:
        item = shipped.get(entry.path)
        words = file_words(item) if item and item.upstream == entry.upstream else None
        return FileRow(entry, words, not overrides.isdisjoint(entry.deltas))

    return [row(entry) for entry in verdict.entries]


def _delta_rows(verdict: Verdict) -> list[DeltaRow]:
    deltas, rendered = verdict.spec.deltas, verdict.rendered
    taken: dict[str, Words] = defaultdict(Words)
    for item in rendered.files.values() if rendered else ():
        for delta, old, new in edited_words(item):
            taken[delta] += Words(*word_changes(old, new))
    hits: dict[str, dict[str, int]] = {
        delta.id: dict(rendered.matches[delta.id]) if rendered else {} for delta in deltas
    }
    adds = {delta.id for delta in verdict.spec.adds()}
    for entry in verdict.entries:
        if entry.upstream is None:
            for delta in [name for name in entry.deltas if name in adds]:
                hits[delta][entry.path] = 1
    return [DeltaRow(delta, hits[delta.id], taken[delta.id]) for delta in deltas]


def _flags(path: str, diff: Diff) -> Iterator[Flag]:
    old, new = diff.texts() if any(change.risk for change in diff.changes) else ("", "")
    for change in diff.changes:
        if change.risk:
            sides = change.sides(old, new).whole
            before, after = (excerpt(side, 0, len(side)) for side in sides)
            risky = [delta for delta, was, now in change.steps if risk(Sides(was, now))]
            yield Flag(path, (risky or change.deltas)[-1], change.risk.what, before, after, change.id)


def _plugin(spec: Spec, entry: ClassifiedFile) -> str:
    tops = [top or "upstream" for top in spec.folders if entry.upstream and paths.within(entry.upstream, top)]
    if tops:
        return tops[0]
    added_by_base = any(spec.delta(name).inherited for name in entry.deltas[:1]) or entry.path.startswith(paths.ADDED)
    return "the base's own" if added_by_base else "the port's own"


def _part(entry: ClassifiedFile) -> str:
    return next((part for part in entry.path.split("/")[:-1][:3] if part in _PARTS), "other")


def _group(name: str, rows: Sequence[FileRow]) -> Group:
    words = sum((row.words for row in rows if row.words), Words())
    return Group(name, count_classes(row.entry for row in rows), sum(row.override for row in rows), words)


def _groups(rows: Sequence[FileRow], name_of: Callable[[ClassifiedFile], str], order: Sequence[str]) -> list[Group]:
    members: dict[str, list[FileRow]] = {name: [] for name in order}
    for row in rows:
        members.setdefault(name_of(row.entry), []).append(row)
    return [_group(name, held) for name, held in members.items() if held]


def file_words(item: Shipped) -> Words | None:
    """Count a file's words. None for a file that is not upstream's text."""
    old = item.original.text() if item.original else None
    return None if old is None else Words(*word_changes(old, item.file.text() or ""))


def unreviewed_deltas(
    spec: Spec, groups: Sequence[ReviewGroup], effect: Mapping[str, int], reader: Reader
) -> Mapping[str, Unreviewed]:
    """Return the unreviewed deltas by id, group by group, the largest effect first."""
    places = {
        entry["id"]: entry.place("reason")
        for topic in {delta.place.file for delta in spec.own() if not delta.is_reviewed}
        if (file := reader.read(topic))
        for entry in read_document(topic, file)["deltas"]
    }
    return {
        name: Unreviewed(effect.get(name), places[name], group.id)
        for group in groups
        for name in sorted(group.deltas, key=lambda name: -effect.get(name, 0))
    }


def name_on_disk(finding: Finding) -> str | None:
    """Return the name under which `disk_differences` has a finding's file."""
    return paths.vendored(finding.path) if finding.path and _is_in_snapshot(finding) else finding.path


def disk_differences(folder: Folder, verdict: Verdict, mirrors: Mirrors) -> Iterator[tuple[str, Diff]]:
    """Yield each failing file with its diff.

    Output files go by output path, and vendored files by path from the root.
    """
    for name, at, wanted in (
        *_in_base(folder, verdict, mirrors),
        *_in_snapshot(folder, verdict, mirrors),
        *_in_output(verdict),
    ):
        if (found := folder.read(at)) != wanted:
            yield name, compared(f"disk {name}", wanted, found)


def _is_in_snapshot(finding: Finding) -> bool:
    path = finding.path or ""
    is_from_the_root = path == paths.PROOF or paths.within(path, paths.SOURCES) or paths.in_base(path)
    return finding.code is Code.VENDOR_TAMPERED and not is_from_the_root


def _in_base(folder: Folder, verdict: Verdict, mirrors: Mirrors) -> Iterator[tuple[str, str, File | None]]:
    tampered = [finding.path for finding in verdict.findings if finding.code is Code.VENDOR_TAMPERED and finding.path]
    if verdict.spec.extends and (tampered := [path for path in tampered if paths.within(path, paths.BASE)]):
        with suppress(PortError):
            files = mirrors.fetch_base(verdict.spec.followed, folder, Memo()).files
            yield from ((path, path, files.get(path)) for path in tampered)


def _in_snapshot(folder: Folder, verdict: Verdict, mirrors: Mirrors) -> Iterator[tuple[str, str, File | None]]:
    """Yield the tampered files. The proof has only hashes, so the right text comes from the cache or from upstream."""
    spec = verdict.spec
    if tampered := [finding.path for finding in verdict.findings if finding.path and _is_in_snapshot(finding)]:
        with suppress(PortError):
            snapshot = verdict.snapshot or whole_snapshot(
                spec.sources, folder, lambda pin: mirrors.open_source(pin, spec, folder), Memo()
            )
            for path in tampered:
                yield (at := paths.vendored(path)), at, snapshot.files.get(path)


def _in_output(verdict: Verdict) -> Iterator[tuple[str, str, File | None]]:
    for entry in verdict.entries:
        if verdict.rendered and entry.file_class is FileClass.UNEXPLAINED:
            item = verdict.rendered.files.get(entry.path)
            yield entry.path, paths.join(verdict.spec.output, entry.path), item and item.file
