"""From what was observed to what a sync would write, and what forbids it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pstack_sync._core import baselines, lock, proof
from pstack_sync._core.baselines import Hidden
from pstack_sync._core.classify import Difference, Entry
from pstack_sync._core.last_sync import Journal, Records
from pstack_sync._core.notices import notices
from pstack_sync._core.plan.journalled import journal_after
from pstack_sync._core.plan.observe import Observed, observe
from pstack_sync._core.plan.seen import may_record_itself
from pstack_sync._core.render import Rendered, render_once
from pstack_sync._core.snapshot import Snapshot
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.changes import Change
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Mode, Reader, Tree, Writes
from pstack_sync._values.findings import Code, FileClass, Finding
from pstack_sync._values.memo import Memo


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
    stored: Writes = field(default_factory=dict)
    """The tool's own records, as they were when this was decided."""
    self_recorded: tuple[Hidden, ...] = ()
    """The baselines that are new, and that nobody was asked to accept."""
    is_no_sync: bool = False
    """It opens a merge or takes one back. Its changes are made whatever the findings, and the journal stays."""


def plan(
    disk: Reader,
    spec: Spec,
    snapshot: Snapshot,
    options: Options,
    memo: Memo,
    declarations: Writes,
    vendored: bool = False,
) -> Plan:
    spec = spec.knowing(snapshot.files)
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
        **({paths.BASE_PROOF: proof.dump(spec.base.listing.objects)} if spec.base else {}),
        paths.PROOF: proof.dump(snapshot.listing.objects),
        paths.ACCEPTED: baselines.dump(baselines.needed(rendered)),
        paths.LOCK: memo.of(("lock of", spec.digest), lambda: lock.dump(spec, snapshot, rendered)),
    }
    # Declarations go first and the lock last: whatever a kill interrupts, the next sync knows what to finish.
    files = sorted([*observed.vendor, *output], key=lambda change: change.new is not None)
    changes = (*observed.declared, *files, *_record_changes(observed.stored, derived))

    self_recorded, unseen = _new_baselines(observed, spec, rendered, options)
    findings = [*rendered.findings, *unseen]
    if not rendered.findings:
        findings += [*blocked, *_obstructed(observed, spec, output)]
        findings += _locked(changes) if options.locked else []
    return Plan(
        spec,
        _entries_after(found.entries, rendered, {it.path for it in spared}),
        tuple(findings),
        (*notices(spec, snapshot, rendered, records, memo), *[it.finding() for it in spared], *found.idle_adds),
        changes,
        {it.path: it.old for it in files if it.old and _by_hand(it.path, it.old, observed)},
        journal_after(spec, snapshot, rendered, records, [it.at for it in spared]),
        observed.stored,
        tuple(self_recorded),
    )


def _output_changes(
    differences: Sequence[Difference], records: Records, options: Options
) -> tuple[list[Change], list[Finding], list[Difference]]:
    """The changes, the findings that forbid them, and the differences that stay."""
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
    vendored = records.lock is not None and records.lock.blobs.get(path) == file.blob
    return not vendored and path not in observed.proven and not records.written(path, file)


def _new_baselines(
    observed: Observed, spec: Spec, rendered: Rendered, options: Options
) -> tuple[list[Hidden], list[Finding]]:
    """Those that record themselves, and findings for the others."""
    stored = observed.stored[paths.ACCEPTED]
    accepted = baselines.parse(stored)
    new = baselines.unknown(rendered, accepted, options.accept)
    own = [it for it in new if may_record_itself(it, spec, rendered, observed.records, accepted if stored else None)]
    return own, [baselines.unaccepted(spec, entry) for entry in new if entry not in own]


def _locked(changes: Sequence[Change]) -> list[Finding]:
    message = "--locked forbids the change that this file needs. Run sync-upstream without it, and commit baselines/."
    return [
        Finding(Code.OUTDATED, change.path, message) for change in changes if paths.within(change.path, paths.BASELINES)
    ]


def _entries_after(entries: Sequence[Entry], rendered: Rendered, spared: set[str]) -> tuple[Entry, ...]:
    after = []
    for entry in entries:
        if entry.file_class is not FileClass.UNEXPLAINED or entry.path in spared:
            after.append(entry)
        elif entry.path in rendered.files:
            after.append(entry._replace(file_class=rendered.files[entry.path].file_class()))
    return tuple(after)
