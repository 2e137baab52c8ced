"""Everything that a sync needs to know of the port, as one value."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pstack_sync._core.classify import Survey, survey
from pstack_sync._core.last_sync import Records, read_records
from pstack_sync._core.render import Rendered
from pstack_sync._core.snapshot import Snapshot
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.changes import Change, Overlay
from pstack_sync._values.files import Mode, Reader, Writes
from pstack_sync._values.memo import Memo

_STORED = (paths.PROOF, paths.ACCEPTED, paths.LOCK, paths.JOURNAL)


class Observed(NamedTuple):
    records: Records
    stored: Writes
    """The proof, the baselines, the lock and the journal, as they are."""
    output: Survey
    vendor: Sequence[Change]
    """Where `vendor/` differs from the snapshot."""
    declared: Sequence[Change]
    """Where `deltas/` differs from the declarations that are to be written."""
    obstacles: Mapping[str, set[str]]
    """For each output path that has no file, what lies inside it or stands where a folder above it must be."""


def observe(
    disk: Reader, spec: Spec, snapshot: Snapshot, rendered: Rendered, memo: Memo, declarations: Writes, vendored: bool
) -> Observed:
    stored = {path: disk.read(path) for path in _STORED}
    records = read_records(Overlay(None, stored), memo)
    output = survey(spec, rendered, records, Overlay(disk, declarations) if declarations else disk)
    absent = [it.at for it in output.differences if it.found is None or it.found.mode is Mode.FOLDER]
    return Observed(
        records,
        stored,
        output,
        [] if vendored else list(_snapshot_changes(disk, snapshot)),
        [Change(path, old, new) for path, new in declarations.items() if (old := disk.read(path)) != new],
        _obstacles(disk, absent),
    )


def _snapshot_changes(disk: Reader, snapshot: Snapshot) -> Iterator[Change]:
    wanted = {f"{paths.SNAPSHOT}/{path}": file for path, file in snapshot.files.items()}
    for path in sorted({*wanted, *disk.walk(paths.SNAPSHOT, paths.is_clutter)}):
        found = disk.read(path)
        if found != wanted.get(path):
            yield Change(path, None if found and found.mode is Mode.FOLDER else found, wanted.get(path))


def _obstacles(disk: Reader, absent: Sequence[str]) -> dict[str, set[str]]:
    folders = {folder for at in absent for folder in paths.parents(at)}
    blocked = {folder for folder in folders if (file := disk.read(folder)) and file.mode is not Mode.FOLDER}
    return {at: {*disk.walk(at, lambda _: False), *blocked.intersection(paths.parents(at))} for at in absent}
