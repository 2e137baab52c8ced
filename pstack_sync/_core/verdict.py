"""Whether everything in a port is explained by the pin and the deltas."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pstack_sync._core import baselines, lock
from pstack_sync._core.classify import Difference, Entry, present, survey
from pstack_sync._core.last_sync import Records, read_records
from pstack_sync._core.merge import markers
from pstack_sync._core.notices import notices
from pstack_sync._core.render import Rendered, render_once
from pstack_sync._core.snapshot import OF_UPSTREAM, Snapshot, Vendored, read_snapshot
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import Reader
from pstack_sync._values.findings import Code, FileClass, Finding
from pstack_sync._values.memo import Memo


class Verdict(NamedTuple):
    spec: Spec
    entries: tuple[Entry, ...]
    findings: tuple[Finding, ...]
    notices: tuple[Finding, ...] = ()
    snapshot: Snapshot | None = None
    rendered: Rendered | None = None
    """Both are None when the snapshot is not authentic: nothing can be derived from it then."""


def judge(spec: Spec, reader: Reader, memo: Memo) -> Verdict:
    snapshot, tampering = read_snapshot(spec.pin, reader, memo)
    if snapshot is None:
        return untraceable(spec, OF_UPSTREAM, tampering, reader, memo)

    spec, records = spec.knowing(snapshot.files), read_records(reader, memo)
    rendered = render_once(spec, snapshot, memo)
    found = survey(spec, rendered, records, reader)
    if not rendered.findings and all(entry.file_class is FileClass.EXCLUDED for entry in found.entries):
        raise ConfigError("The port ships no file, so there is nothing to check. Mount something.")
    expected_lock = memo.of(("lock of", spec.digest), lambda: lock.dump(spec, snapshot, rendered))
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
    return Verdict(spec, found.entries, findings, notices(spec, snapshot, rendered, records, memo), snapshot, rendered)


def untraceable(spec: Spec, copy: Vendored, tampering: Sequence[Finding], reader: Reader, memo: Memo) -> Verdict:
    """Of a port in which that copy is not authentic."""
    records = read_records(reader, memo)
    if reader.read(copy.proof) is None and not any(
        reader.walk(it, paths.is_clutter) for it in {paths.SNAPSHOT, copy.folder}
    ):
        raise ConfigError("There is no snapshot to verify against yet. Run sync-upstream first.")
    spec = spec.knowing(records.upstream())
    entries = [Entry(path, None, FileClass.UNEXPLAINED) for path in sorted(present(spec, reader))]
    return Verdict(spec, tuple(entries), (*tampering, *_moved_pin(spec, records)))


def _open_merge(differences: Iterable[Difference]) -> tuple[Finding, ...]:
    """The output is then meant to differ from the render."""
    return (Finding(Code.OPEN_MERGE, None, markers.OPEN), *markers.left_in(differences))


def _moved_pin(spec: Spec, records: Records) -> Iterator[Finding]:
    """Or a lock that cannot be read, which on a disk with no modes is why the snapshot seems wrong."""
    if records.lock is None:
        yield _rebuild(records)
    elif records.lock.followed != spec.followed.rev:
        message = f"The pin is {spec.followed.rev[:7]}, and the lock is for another commit. Run sync-upstream."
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
