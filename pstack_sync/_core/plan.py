"""The plan of a sync: read the port once, then decide what to write and what forbids the write."""

from collections import Counter
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pstack_sync._core import baselines
from pstack_sync._core.baselines import Accepted, Hidden
from pstack_sync._core.lock import Journal, Lock, Records, dump_journal, dump_lock, read_records
from pstack_sync._core.proof import (
    Listing,
    ProofError,
    Snapshot,
    as_spelt_on_disk,
    case_sensitive,
    dump_proof,
    parse_proof,
)
from pstack_sync._core.render import Rendered, render_once
from pstack_sync._core.spec import Spec
from pstack_sync._core.verify import ClassifiedFile, Difference, Survey, render_notices, survey
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import Change, File, Mode, Overlay, Reader, Tree, Writes
from pstack_sync._values.findings import Code, FileClass, Finding
from pstack_sync._values.memo import Memo


class Observed(NamedTuple):
    records: Records
    stored: Writes
    """The proofs, the baselines, the lock and the journal, as they are."""
    output: Survey
    vendor: Sequence[Change]
    """Where `vendor/` differs from the snapshot."""
    declared: Sequence[Change]
    """Where `deltas/` differs from the declarations that are to be written."""
    obstacles: Mapping[str, set[str]]
    """For each output path that has no file: the files inside that path, and the files where its folders must be."""
    proven: Collection[str] = ()
    """The files of the vendored base that are to change, and whose bytes its stored proof names."""


def observe(
    disk: Reader, spec: Spec, snapshot: Snapshot, rendered: Rendered, memo: Memo, declarations: Writes, vendored: bool
) -> Observed:
    proofs = _proofs(spec, snapshot)
    stored = {path: disk.read(path) for path in (*proofs, paths.ACCEPTED, paths.LOCK, paths.JOURNAL)}
    records = read_records(Overlay(None, stored), memo)
    output = survey(spec, rendered, records, Overlay(disk, declarations) if declarations else disk)
    absent = [
        difference.at
        for difference in output.differences
        if difference.found is None or difference.found.mode is Mode.FOLDER
    ]
    base = list(_changes_to(disk, disk.walk(paths.BASE, paths.is_clutter), spec.base.files, ())) if spec.base else []
    return Observed(
        records,
        stored,
        output,
        [*base, *([] if vendored else _snapshot_changes(disk, snapshot, records, proofs))],
        declaration_changes(disk, declarations),
        _obstacles(disk, absent),
        _proven(base, stored.get(paths.BASE_PROOF)),
    )


def declaration_changes(disk: Reader, declarations: Writes) -> list[Change]:
    """Order the changes so that no delta ever names a missing file, and `port.yaml` is written last."""

    def rank(change: Change) -> tuple[bool, bool, int]:
        return change.new is None, change.path == paths.PORT_FILE, -change.path.count("/")

    changes = [Change(path, old, new) for path, new in declarations.items() if (old := disk.read(path)) != new]
    return sorted(changes, key=rank)


def _proven(changes: Sequence[Change], stored: File | None) -> set[str]:
    with suppress(ProofError):
        trees = b"".join(parse_proof(stored.data, paths.BASE_PROOF).values()) if stored and changes else b""
        return {change.path for change in changes if change.old and bytes.fromhex(change.old.blob) in trees}
    return set()


def _proofs(spec: Spec, snapshot: Snapshot) -> dict[str, Listing]:
    """Return what each proof must hold, by the proof's path."""
    listings = snapshot.listings()
    of_base = {paths.BASE_PROOF: spec.base.listing} if spec.base else {}
    return of_base | {source.copy.proof: listings[source.root] for source in spec.sources}


def _snapshot_changes(disk: Reader, snapshot: Snapshot, records: Records, proofs: Container[str]) -> Iterator[Change]:
    wanted = {paths.vendored(path): file for path, file in snapshot.files.items()}
    found = [at for top in (paths.SNAPSHOT, paths.SOURCES) for at in disk.walk(top, paths.is_clutter)]
    return _changes_to(
        disk, [at for at in found if at not in proofs], wanted, records.lock.blobs if records.lock else ()
    )


def _changes_to(disk: Reader, listed: Iterable[str], wanted: Tree, written: Container[str]) -> Iterator[Change]:
    others = set(listed).difference(wanted)
    disk = case_sensitive(disk, wanted, others, written)
    for path in sorted({*wanted, *others}):
        found = disk.read(path)
        if found != wanted.get(path):
            yield Change(path, None if found and found.mode is Mode.FOLDER else found, wanted.get(path))


def _obstacles(disk: Reader, absent: Sequence[str]) -> dict[str, set[str]]:
    folders = {folder for at in absent for folder in paths.parents(at)}
    blocked = {folder for folder in folders if (file := disk.read(folder)) and file.mode is not Mode.FOLDER}
    found = {at: {*disk.walk(at, lambda _: False), *blocked.intersection(paths.parents(at))} for at in absent}
    listed = as_spelt_on_disk(disk, {path for inside in found.values() for path in inside})
    real, same = {paths.folded(path): path for path in listed}, set(listed)
    return {
        at: {obstacle if obstacle in same else real.get(paths.folded(obstacle), obstacle) for obstacle in found[at]}
        for at in absent
    }


class Options(NamedTuple):
    dry_run: bool = False
    locked: bool = False
    force: bool = False
    accept: Sequence[str] = ()
    spare: bool = False
    """Leave hand edits as they are, rather than refusing."""


@dataclass(frozen=True)
class Plan:
    spec: Spec
    entries: tuple[ClassifiedFile, ...]
    """The classes once the changes are made."""
    findings: tuple[Finding, ...]
    notices: tuple[Finding, ...]
    changes: tuple[Change, ...]
    displaced: Tree
    """Files that no sync wrote and that the changes replace. They are saved first."""
    journal: Journal
    stored: Writes = field(default_factory=dict)
    """The tool's own records, as they were when this was decided."""
    auto_accepted: tuple[Hidden, ...] = ()
    """The baselines that are new, and that nobody was asked to accept."""
    opens_or_aborts_merge: bool = False
    """True when the plan opens or aborts a merge. The plan is then written despite findings, and the journal stays."""


def plan(
    disk: Reader,
    spec: Spec,
    snapshot: Snapshot,
    options: Options,
    memo: Memo,
    declarations: Writes,
    vendored: bool = False,
) -> Plan:
    spec = spec.with_file_mounts(snapshot.files)
    rendered = render_once(spec, snapshot, memo)
    observed = observe(disk, spec, snapshot, rendered, memo, declarations, vendored)
    return decide(observed, spec, snapshot, rendered, options, memo)


def decide(
    observed: Observed, spec: Spec, snapshot: Snapshot, rendered: Rendered, options: Options, memo: Memo
) -> Plan:
    records, found = observed.records, observed.output
    if (
        not rendered.findings
        and not rendered.files
        and not any(e.file_class is FileClass.PI_ONLY for e in found.entries)
    ):
        raise ConfigError("The port ships no file, so there is nothing to sync. Mount something.")

    output, blocked, spared = _output_changes(found.differences, records, options)
    derived = {
        **{path: dump_proof(listing.objects) for path, listing in _proofs(spec, snapshot).items()},
        paths.ACCEPTED: baselines.dump(baselines.needed(rendered)),
        paths.LOCK: memo.of(("lock of", spec.digest), lambda: dump_lock(spec, snapshot, rendered)),
    }
    # Declarations go first and the lock last: whatever a kill interrupts, the next sync knows what to finish.
    files = sorted([*observed.vendor, *output], key=lambda change: change.new is not None)
    changes = (*observed.declared, *files, *_record_changes(observed.stored, derived))

    auto_accepted, unseen = _new_baselines(observed, spec, rendered, options)
    findings = [*rendered.findings, *unseen]
    if not rendered.findings:
        findings += [*blocked, *_obstructed(observed, spec, output)]
        findings += _locked(changes) if options.locked else []
    return Plan(
        spec,
        _entries_after(found.entries, rendered, {difference.path for difference in spared}),
        tuple(findings),
        (
            *render_notices(spec, snapshot, rendered, records, memo),
            *[difference.finding() for difference in spared],
            *found.idle_adds,
        ),
        changes,
        {change.path: change.old for change in files if change.old and _by_hand(change.path, change.old, observed)},
        journal_after(spec, snapshot, rendered, records, [difference.at for difference in spared]),
        observed.stored,
        tuple(auto_accepted),
    )


def _output_changes(
    differences: Sequence[Difference], records: Records, options: Options
) -> tuple[list[Change], list[Finding], list[Difference]]:
    """Return the changes, the findings that forbid the changes, and the differences that stay."""
    changes, blocked, spared = [], [], []
    known = records.outputs()
    for difference in differences:
        found = difference.found
        if difference.code is Code.UNDECLARED or (
            options.spare and difference.code is not Code.OUTDATED and difference.at in known
        ):
            spared.append(difference)
        elif found is None or found.mode is Mode.FOLDER:
            changes.append(Change(difference.at, None, difference.wanted))
        elif found.mode is Mode.SPECIAL or (records.lock and difference.at not in known):
            blocked.append(_in_the_way(difference.path))
        elif difference.code is Code.OUTDATED or options.force:
            changes.append(Change(difference.at, found, difference.wanted))
        else:
            blocked.append(difference.finding())
    return changes, blocked, spared


def _in_the_way(path: str) -> Finding:
    message = "This file has no source, and a write would land on it. Move it away; --force spares it."
    return Finding(Code.UNDECLARED, path, message)


def _obstructed(observed: Observed, spec: Spec, changes: Sequence[Change]) -> list[Finding]:
    obstacles = {path for change in changes if change.old is None for path in observed.obstacles[change.path]}
    staying = obstacles - {change.path for change in changes if change.new is None}
    return [_in_the_way(paths.below(path, spec.output)) for path in sorted(staying)]


def _record_changes(stored: Writes, derived: dict[str, bytes]) -> Iterator[Change]:
    for path, data in derived.items():
        found = stored[path]
        if found is None or found.data.replace(b"\r\n", b"\n") != data:
            yield Change(path, found, File(data))


def _by_hand(path: str, file: File, observed: Observed) -> bool:
    records = observed.records
    is_proof = path.rpartition("/")[0] == paths.SOURCES and path.endswith(".proof")
    vendored = is_proof or (records.lock is not None and records.lock.blobs.get(path) == file.blob)
    return not vendored and path not in observed.proven and not records.written(path, file)


def _new_baselines(
    observed: Observed, spec: Spec, rendered: Rendered, options: Options
) -> tuple[list[Hidden], list[Finding]]:
    """Return the new baselines that are accepted automatically, and findings for the other new baselines."""
    stored = observed.stored[paths.ACCEPTED]
    accepted = baselines.parse(stored)
    new = baselines.unknown(rendered, accepted, options.accept)
    own = [
        entry for entry in new if can_auto_accept(entry, spec, rendered, observed.records, accepted if stored else None)
    ]
    return own, [baselines.unaccepted(spec, entry) for entry in new if entry not in own]


def _locked(changes: Sequence[Change]) -> list[Finding]:
    message = "--locked forbids the change that this file needs. Run sync-upstream without it, and commit baselines/."
    return [
        Finding(Code.OUTDATED, change.path, message) for change in changes if paths.within(change.path, paths.BASELINES)
    ]


def _entries_after(
    entries: Sequence[ClassifiedFile], rendered: Rendered, spared: set[str]
) -> tuple[ClassifiedFile, ...]:
    after = []
    for entry in entries:
        if entry.file_class is not FileClass.UNEXPLAINED or entry.path in spared:
            after.append(entry)
        elif entry.path in rendered.files:
            after.append(entry._replace(file_class=rendered.files[entry.path].file_class()))
    return tuple(after)


def can_auto_accept(entry: Hidden, spec: Spec, rendered: Rendered, records: Records, accepted: Accepted | None) -> bool:
    """Tell whether a baseline comes from a change of the deltas on top of a sync at this pin, so its author saw the
    text.

    The lock alone does not show that: a git merge can take the lock from one side, and the deltas from the other.
    `accepted` is None if the baselines are missing.
    """
    if spec.delta(entry.delta).inherited:
        return False
    here, original = records.journal.get(paths.vendored(entry.upstream)), rendered.files[entry.path].original
    if here and original and original.fingerprint not in here:
        return False
    if accepted is None and records.lock_bytes is None:
        return True
    if records.lock is None or records.lock.moved_pin(spec):
        return False
    return _follows_on(records.lock, entry.upstream, spec, rendered, accepted or frozenset())


def _follows_on(lock: Lock, upstream: str, spec: Spec, rendered: Rendered, accepted: Accepted) -> bool:
    """Tell whether a file's baselines come from the lock's sync, and the file's deltas have changed since."""
    before = [(name, digest) for name, (digest, matches) in lock.deltas.items() if upstream in matches]
    now = [(delta.id, delta.digest) for delta in spec.deltas if upstream in rendered.matches[delta.id]]
    recorded = sum(path == upstream for path, _ in accepted)
    return before != now and recorded <= sum(name in lock.baselined for name, _ in before)


def journal_after(
    spec: Spec, snapshot: Snapshot, rendered: Rendered, records: Records, spared: Iterable[str]
) -> Journal:
    """Return the journal after a sync. A spared file keeps its entry, which says what the hand edit began from."""
    journal = {paths.join(spec.output, path): [item.file.fingerprint] for path, item in rendered.files.items()}
    for path in spared:
        journal[path] = records.written_here(path)
    journal |= {paths.vendored(path): [file.fingerprint] for path, file in snapshot.files.items()}
    return {path: seen for path, seen in journal.items() if seen}


def journalled(changes: Sequence[Change], stored: File | None, before: Journal, after: Journal) -> list[Change]:
    """Put the changes between two writes of the journal.

    The first write vouches for old and new files, the last for new.
    """
    both = {path: list(seen) for path, seen in before.items()}
    for change in changes:
        if change.new and change.path in after:
            both.setdefault(change.path, []).append(change.new.fingerprint)
    opened = dump_journal(both | {paths.JOURNAL: []})
    return [Change(paths.JOURNAL, stored, opened), *changes, Change(paths.JOURNAL, opened, dump_journal(after))]


def with_backups(planned: Plan, before: Spec, new: Sequence[str]) -> Plan:
    """Add backups of the topic files that lose a delta, and of the copied files that lose a word.

    A delta with an id in `new` counts as lost, since the delta may no longer say what it said.
    """
    staying = {delta.id for delta in planned.spec.own()}.difference(new)
    topics = {delta.place.file for delta in before.own() if delta.id not in staying}
    sources = {path for delta in before.own() for path in delta.copied}

    def loses(path: str, old: File, now: File | None) -> bool:
        if path not in sources:
            return path in topics
        return now is None or not Counter(old.data.split()) <= Counter(now.data.split())

    lost = {
        change.path: change.old
        for change in planned.changes
        if change.old and loses(change.path, change.old, change.new)
    }
    return replace(planned, displaced={**planned.displaced, **lost})
