"""Verification: compare the output on disk with the render, and classify every file."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from pstack_sync._core import baselines
from pstack_sync._core.lock import Records, changed_hits, dump_lock, read_records
from pstack_sync._core.proof import Snapshot, Vendored, case_sensitive, read_snapshot
from pstack_sync._core.render import Rendered, dangling_links, render_once
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Mode, Reader
from pstack_sync._values.findings import Code, FileClass, Finding
from pstack_sync._values.memo import Memo

Skip = Callable[[str], bool]

_KEEP_OR_DROP = "Keep it with `record --reason TEXT`, or drop it with `sync-upstream --force`."


class ClassifiedFile(NamedTuple):
    path: str
    upstream: str | None
    file_class: FileClass
    deltas: tuple[str, ...] = ()

    def as_json(self) -> dict[str, object]:
        return {
            "path": self.path,
            "upstream": self.upstream,
            "class": self.file_class,
            "deltas": list(self.deltas),
            **({"source": name} if (name := paths.source_of(self.upstream)) else {}),
        }


class Difference(NamedTuple):
    code: Code
    path: str
    at: str
    """The path from the port's root."""
    wanted: File | None
    found: File | None

    def finding(self) -> Finding:
        if self.code is Code.EDITED and self.wanted and self.found:
            return _edited(self.path, self.wanted, self.found)
        if self.code is Code.MODE and self.wanted and self.found:
            message = f"This is {self.found.mode.noun} and should be {self.wanted.mode.noun}. {_KEEP_OR_DROP}"
            return Finding(self.code, self.path, message)
        return Finding(self.code, self.path, _MESSAGES[self.code])


_MESSAGES = {
    Code.MISSING: "This file is missing. Run sync-upstream to restore it, or `record` to exclude it.",
    Code.OUTDATED: "This file is out of date: a sync would write other bytes now. Run sync-upstream.",
    Code.UNDECLARED: "This file has no source. Declare it with `record` or an add delta, or move it away.",
    Code.EDITED: "This file was edited by hand and is no longer shipped. "
    "Move it away, or drop it with `sync-upstream --force`.",
}


class Survey(NamedTuple):
    entries: tuple[ClassifiedFile, ...]
    differences: tuple[Difference, ...]
    idle_adds: tuple[Finding, ...]
    """Declarations of hand-kept files that match none."""


def count_classes(entries: Iterable[ClassifiedFile]) -> dict[str, int]:
    counts = Counter(entry.file_class for entry in entries)
    return {name: counts[name] for name in FileClass}


def owned_paths(spec: Spec, reader: Reader, skip: Skip | None = None) -> set[str]:
    """Return the output paths on disk that the port answers for. `skip` replaces the port's own `ignore`."""
    owned = {path for top in spec.owned() for path in _walk(spec, reader, top, skip)}
    return owned.union(kept_by_hand(spec, reader, skip))


def kept_by_hand(spec: Spec, reader: Reader, skip: Skip | None = None) -> dict[str, list[str]]:
    """Return each hand-kept file, with the deltas that declare the file."""
    kept: dict[str, list[str]] = {}
    for add in spec.adds():
        for top in add.kept.tops():
            for path in add.kept.select(_walk(spec, reader, top, skip)):
                kept.setdefault(path, []).append(add.id)
    return kept


def _walk(spec: Spec, reader: Reader, top: str, skip: Skip | None) -> list[str]:
    return [paths.below(path, spec.output) for path in reader.walk(paths.join(spec.output, top), skip or spec.skips)]


def survey(spec: Spec, rendered: Rendered, records: Records, reader: Reader) -> Survey:
    wanted = {paths.join(spec.output, path): item for path, item in rendered.files.items()}
    earlier = records.outputs()
    others = {paths.join(spec.output, path) for path in owned_paths(spec, reader)}.union(earlier).difference(wanted)
    reader = case_sensitive(reader, wanted, others, earlier)
    entries, differences = [], []
    for at, item in wanted.items():
        path = item.path
        found = reader.read(at)
        same = found == item.file
        if not same:
            differences.append(Difference(_code(at, item.file, found, records), path, at, item.file, found))
        file_class = item.file_class() if same else FileClass.UNEXPLAINED
        entries.append(ClassifiedFile(path, item.from_upstream, file_class, item.deltas()))

    kept = kept_by_hand(spec, reader)
    entries += [
        ClassifiedFile(path, None, FileClass.PI_ONLY, tuple(ids))
        for path, ids in kept.items()
        if path not in rendered.files
    ]
    for at in sorted(others - {paths.join(spec.output, path) for path in kept}):
        found = reader.read(at)
        if found is None or found.mode is Mode.FOLDER:
            continue
        code = _code(at, None, found, records) if at in earlier else Code.UNDECLARED
        # What lies outside the output is from before the output folder was changed.
        path = paths.below(at, spec.output) if paths.within(at, spec.output) else at
        differences.append(Difference(code, path, at, None, found))
        entries.append(ClassifiedFile(path, None, FileClass.UNEXPLAINED))

    entries += [ClassifiedFile(path, path, FileClass.EXCLUDED, (delta,)) for path, delta in rendered.excluded.items()]
    used = {delta for ids in kept.values() for delta in ids}
    idle = [
        add.finding(
            Code.STALE_DELTA,
            add.path,
            "keeps files by hand, and no file matches. Create such a file, or delete the delta.",
        )
        for add in spec.adds()
        if add.kept.patterns and add.id not in used
    ]
    return Survey(tuple(sorted(entries, key=lambda entry: entry.path)), tuple(differences), tuple(idle))


def _code(at: str, wanted: File | None, found: File | None, records: Records) -> Code:
    if found is None:
        return Code.MISSING
    if records.written(at, found):
        return Code.OUTDATED
    if wanted and (found.data == wanted.data or _type(found) != _type(wanted)):
        return Code.MODE
    return Code.EDITED


def _type(file: File) -> Mode:
    return Mode.FILE if file.mode.regular else file.mode


def _edited(path: str, wanted: File, found: File) -> Finding:
    old, new = wanted.text(), found.text()
    if old is None or new is None:
        return Finding(Code.EDITED, path, f"This file was edited by hand, and is not text. {_KEEP_OR_DROP}")
    if old.replace("\r\n", "\n") == new.replace("\r\n", "\n"):
        message = (
            "Only the line endings differ. If git's core.autocrlf did that, mark the port -text in "
            ".gitattributes; then run `sync-upstream --force`."
        )
        return Finding(Code.EDITED, path, message)
    from pstack_sync._text.diff import short_diff  # a clean port needs no diff

    line, diff = short_diff(old, new)
    return Finding(Code.EDITED, path, f"This file was edited by hand. {_KEEP_OR_DROP}", line, detail=diff)


class Verdict(NamedTuple):
    spec: Spec
    entries: tuple[ClassifiedFile, ...]
    findings: tuple[Finding, ...]
    notices: tuple[Finding, ...] = ()
    snapshot: Snapshot | None = None
    rendered: Rendered | None = None
    """`snapshot` and `rendered` are None when the snapshot is not authentic, since nothing can be derived then."""


def verify_spec(spec: Spec, reader: Reader, memo: Memo) -> Verdict:
    snapshot, tampering = read_snapshot(spec.sources, reader, memo)
    if snapshot is None:
        return untraceable(spec, spec.upstream.copy, tampering, reader, memo)

    spec, records = spec.with_file_mounts(snapshot.files), read_records(reader, memo)
    rendered = render_once(spec, snapshot, memo)
    found = survey(spec, rendered, records, reader)
    if not rendered.findings and all(entry.file_class is FileClass.EXCLUDED for entry in found.entries):
        raise ConfigError("The port ships no file, so there is nothing to check. Mount something.")
    expected_lock = memo.of(("lock of", spec.digest), lambda: dump_lock(spec, snapshot, rendered))
    if reader.read(paths.MERGE):
        return Verdict(spec, found.entries, _open_merge(found.differences), (), snapshot, rendered)
    findings = (
        *tampering,
        *rendered.findings,
        *found.idle_adds,
        *_baselines(spec, rendered, reader),
        *[difference.finding() for difference in found.differences],
        *_outdated_lock(records, expected_lock),
    )
    return Verdict(
        spec, found.entries, findings, render_notices(spec, snapshot, rendered, records, memo), snapshot, rendered
    )


def untraceable(spec: Spec, copy: Vendored, tampering: Sequence[Finding], reader: Reader, memo: Memo) -> Verdict:
    """Return the verdict for a port whose vendored `copy` is not authentic."""
    records = read_records(reader, memo)
    if reader.read(copy.proof) is None and not any(
        reader.walk(folder, paths.is_clutter) for folder in {paths.SNAPSHOT, copy.folder}
    ):
        raise ConfigError("There is no snapshot to verify against yet. Run sync-upstream first.")
    spec = spec.with_file_mounts(records.upstream())
    entries = [ClassifiedFile(path, None, FileClass.UNEXPLAINED) for path in sorted(owned_paths(spec, reader))]
    return Verdict(spec, tuple(entries), (*tampering, *_moved_pin(spec, records)))


def _open_merge(differences: Iterable[Difference]) -> tuple[Finding, ...]:
    """Report an open merge and its markers. The output is meant to differ from the render during a merge."""
    markers = [finding for edit in differences for finding in marker_findings(edit.path, edit.wanted, edit.found)]
    return (Finding(Code.OPEN_MERGE, None, MERGE_IS_OPEN), *markers)


def _moved_pin(spec: Spec, records: Records) -> Iterator[Finding]:
    """Report a lock for another pin, or an unreadable lock.

    On a disk with no modes, that makes the snapshot seem wrong.
    """
    if records.lock is None:
        yield _rebuild(records)
    elif pin := records.lock.moved_pin(spec):
        whose = pin.name and f" of {pin.name}"
        message = f"The pin{whose} is {pin.rev[:7]}, and the lock is for another commit. Run sync-upstream."
        yield Finding(Code.OUTDATED, paths.LOCK, message)


def _baselines(spec: Spec, rendered: Rendered, reader: Reader) -> Iterator[Finding]:
    stored = reader.read(paths.ACCEPTED)
    accepted = baselines.parse(stored)
    yield from baselines.stale(spec, rendered, accepted)
    if stored is None or accepted - baselines.needed(rendered):
        yield Finding(Code.OUTDATED, paths.ACCEPTED, "This file is not what a sync would write. Run sync-upstream.")


def _outdated_lock(records: Records, expected: bytes) -> Iterator[Finding]:
    if records.lock_bytes != expected:
        yield _rebuild(records)


def _rebuild(records: Records) -> Finding:
    fault = records.lock_fault or "is not what a sync would write"
    return Finding(Code.OUTDATED, paths.LOCK, f"The lock {fault}. Run sync-upstream to rebuild it.")


def render_notices(
    spec: Spec, snapshot: Snapshot, rendered: Rendered, records: Records, memo: Memo
) -> tuple[Finding, ...]:
    def compute() -> tuple[Finding, ...]:
        files = (*snapshot.files, *rendered.added)
        unused = [
            Finding(Code.UNUSED_MOUNT, source, "This is mounted, and the snapshot has nothing there.")
            for source in spec.top.mounts
            if not any(paths.within(path, source) for path in files if path.startswith(source))
        ]
        return (
            *snapshot.notices(),
            *unused,
            *_without_license(spec, rendered),
            *dangling_links(spec, rendered.files),
            *(changed_hits(records.lock, spec, rendered) if records.lock else ()),
        )

    return memo.of(("notices", spec.digest, records.lock_bytes), compute)


def _without_license(spec: Spec, rendered: Rendered) -> Iterator[Finding]:
    for source in [source for source in spec.top.sources if source.name]:
        shipped = [path for path in rendered.by_upstream() if paths.within(path, source.root)]
        if shipped and not any(map(paths.is_license, shipped)):
            problem = f"The source {source.name} has no license among the files that ship."
            advice = f"If its repository has one, list it in {source.key}.paths and mount it. If not, ask its authors."
            yield Finding.of(Code.LICENSE, None, problem, advice)


MERGE_IS_OPEN = "A merge is open. Finish it with `update --continue`, or abort it with `update --abort`."

# A row of `=` alone is also how Markdown underlines a heading.
_MARKER = rb"(?m)^(?:\xef\xbb\xbf)?(?:<{7,}|>{7,}|\|{7,})(?: .*|\r?)$"
_DIVIDER = rb"|^={7}\r?$"


def marker_findings(path: str, rendered: File | None, found: File | None, dividers: bool = False) -> Iterator[Finding]:
    """Find the conflict markers that a file has and the render lacks. With `dividers`, seven `=` are a marker too."""
    message = "This file has a merge-conflict marker. Resolve the conflict, and delete the markers."
    data = found.data if found and found.mode.regular else b""
    for line in _marker_lines(data, rendered.data if rendered else b"", dividers):
        yield Finding(Code.CONFLICT, path, message, line)


def _marker_lines(data: bytes, had: bytes, dividers: bool) -> list[int]:
    """Return where each conflict starts, or else the first stray marker. Markers that the text `had` do not count."""
    pattern = re.compile(_MARKER + _DIVIDER if dividers else _MARKER)
    known, found = [line.rstrip() for line in pattern.findall(had)], list(pattern.finditer(data))
    if len(found) <= len(known) or b"\0" in data:
        return []
    new = [match for match in found if match[0].rstrip() not in known] or found
    return [
        data.count(b"\n", 0, match.start()) + 1 for match in [match for match in new if b"<" * 7 in match[0]] or new[:1]
    ]
