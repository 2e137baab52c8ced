"""What a sync would write, and what stands in its way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pstack_sync import baselines, lock, proof
from pstack_sync.classify import Difference, Entry, survey
from pstack_sync.port import Spec
from pstack_sync.records import Journal, Records, read_records
from pstack_sync.render import Rendered
from pstack_sync.snapshot import Snapshot
from pstack_sync.values import paths
from pstack_sync.values.errors import ConfigError
from pstack_sync.values.files import File, Mode, Overlay, Reader, Tree, Writes
from pstack_sync.values.findings import Code, FileClass, Finding
from pstack_sync.values.memo import Memo
from pstack_sync.verify import notices, render_once
from pstack_sync.workspace.transaction import Change


@dataclass(frozen=True)
class Options:
    dry_run: bool = False
    locked: bool = False
    force: bool = False
    accept: Sequence[str] = ()
    spare: bool = False
    """Leave hand edits as they are, rather than refusing."""


@dataclass(frozen=True)
class Plan:
    spec: Spec
    entries: tuple[Entry, ...]
    """The classes once the changes are made."""
    findings: tuple[Finding, ...]
    notices: tuple[Finding, ...]
    changes: tuple[Change, ...]
    displaced: Tree
    """Files that no sync wrote and that the changes replace. They are saved first."""
    journal: Journal
    journal_is_open: bool
    """Whether a run was killed before it closed the journal."""


def plan(
    disk: Reader,
    spec: Spec,
    snapshot: Snapshot,
    options: Options,
    memo: Memo,
    declarations: Writes,
    vendored: bool = False,
) -> Plan:
    rendered = render_once(spec, snapshot, memo)
    records = read_records(disk, memo)
    found = survey(spec, rendered, records, Overlay(disk, declarations) if declarations else disk)
    if (
        not rendered.findings
        and not rendered.files
        and not any(e.file_class is FileClass.PI_ONLY for e in found.entries)
    ):
        raise ConfigError("The port ships no file, so there is nothing to sync. Mount something.")

    output, blocked, spared = _output_changes(found.differences, records, options)
    vendor = [] if vendored else list(_snapshot_changes(disk, snapshot))
    derived = {
        paths.PROOF: proof.dump(snapshot.listing.objects),
        paths.ACCEPTED: baselines.dump(baselines.needed(rendered)),
        paths.LOCK: memo.of(("lock of", spec.digest), lambda: lock.dump(spec, snapshot, rendered)),
    }
    # Declarations go first and the lock last: whatever a kill interrupts, the next sync knows what to finish.
    declared = [Change(path, old, new) for path, new in declarations.items() if (old := disk.read(path)) != new]
    files = sorted([*vendor, *output], key=lambda change: change.new is not None)
    changes = (*declared, *files, *_record_changes(disk, derived))

    findings = [*rendered.findings, *_baselines(disk, spec, rendered, records, options)]
    if not rendered.findings:
        findings += [*blocked, *_obstacles(disk, spec, output)]
        findings += _locked(changes) if options.locked else []
    journal = {paths.join(spec.output, path): [item.file.fingerprint] for path, item in rendered.files.items()}
    journal |= {f"{paths.SNAPSHOT}/{path}": [file.fingerprint] for path, file in snapshot.files.items()}
    return Plan(
        spec,
        _entries_after(found.entries, rendered, {notice.path for notice in spared}),
        tuple(findings),
        (*notices(spec, snapshot, rendered, records, memo), *spared, *found.idle_adds),
        changes,
        {change.path: change.old for change in files if change.old and _by_hand(change.path, change.old, records)},
        journal,
        paths.JOURNAL in records.journal,
    )


def _output_changes(
    differences: Sequence[Difference], records: Records, options: Options
) -> tuple[list[Change], list[Finding], list[Finding]]:
    """The changes, the findings that forbid them, and notices of the differences that stay."""
    changes, blocked, spared = [], [], []
    known = records.outputs()
    for difference in differences:
        found = difference.found
        if difference.code is Code.UNDECLARED or (
            options.spare and difference.code is not Code.OUTDATED and difference.at in known
        ):
            spared.append(difference.finding())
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


def _obstacles(disk: Reader, spec: Spec, changes: Sequence[Change]) -> list[Finding]:
    """Files inside a folder that must become a file, and files or links where a folder must be."""
    created = [change.path for change in changes if change.old is None]
    inside = {path for at in created for path in disk.walk(at, lambda _: False)} if created else set()
    folders = {folder for at in created for folder in paths.parents(at)}
    above = {folder for folder in folders if (file := disk.read(folder)) and file.mode is not Mode.FOLDER}
    staying = (inside | above) - {change.path for change in changes if change.new is None}
    return [_in_the_way(paths.below(path, spec.output)) for path in sorted(staying)]


def _snapshot_changes(disk: Reader, snapshot: Snapshot) -> Iterator[Change]:
    wanted = {f"{paths.SNAPSHOT}/{path}": file for path, file in snapshot.files.items()}
    for path in sorted({*wanted, *disk.walk(paths.SNAPSHOT, paths.is_clutter)}):
        found = disk.read(path)
        if found != wanted.get(path):
            yield Change(path, None if found and found.mode is Mode.FOLDER else found, wanted.get(path))


def _record_changes(disk: Reader, derived: dict[str, bytes]) -> Iterator[Change]:
    for path, data in derived.items():
        found = disk.read(path)
        if found is None or found.data.replace(b"\r\n", b"\n") != data:
            yield Change(path, found, File(data))


def _by_hand(path: str, file: File, records: Records) -> bool:
    vendored = records.lock is not None and records.lock.blobs.get(path) == file.blob
    return not vendored and not records.written(path, file)


def _baselines(disk: Reader, spec: Spec, rendered: Rendered, records: Records, options: Options) -> list[Finding]:
    """A baseline records itself only while upstream cannot have changed under it."""
    stored = disk.read(paths.ACCEPTED)
    accepted = baselines.parse(stored)
    first_sync = stored is None and records.lock_bytes is None
    if first_sync or (records.lock and records.lock.commit == spec.pin.rev):
        return []
    return list(baselines.stale(spec, rendered, accepted, options.accept))


def _locked(changes: Sequence[Change]) -> list[Finding]:
    message = "--locked forbids the change that this file needs. Run sync-upstream without it, and commit baselines/."
    return [
        Finding(Code.OUTDATED, change.path, message) for change in changes if paths.within(change.path, paths.BASELINES)
    ]


def _entries_after(entries: Sequence[Entry], rendered: Rendered, spared: set[str | None]) -> tuple[Entry, ...]:
    after = []
    for entry in entries:
        if entry.file_class is not FileClass.UNEXPLAINED or entry.path in spared:
            after.append(entry)
        elif entry.path in rendered.files:
            after.append(entry._replace(file_class=rendered.files[entry.path].file_class()))
    return tuple(after)
