"""Everything that a sync needs to know of the port, as one value."""

from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from pstack_sync._core import proof
from pstack_sync._core.classify import Survey, survey
from pstack_sync._core.last_sync import Records, read_records
from pstack_sync._core.proof import ProofError
from pstack_sync._core.render import Rendered
from pstack_sync._core.snapshot import Snapshot
from pstack_sync._core.spec import Spec
from pstack_sync._core.spelling import exact, spelt
from pstack_sync._values import paths
from pstack_sync._values.changes import Change, Overlay
from pstack_sync._values.files import File, Mode, Reader, Tree, Writes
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
    proven: Collection[str] = ()
    """The files of the vendored base that are to change, and whose bytes its stored proof names."""


def observe(
    disk: Reader, spec: Spec, snapshot: Snapshot, rendered: Rendered, memo: Memo, declarations: Writes, vendored: bool
) -> Observed:
    stored = {path: disk.read(path) for path in (*_STORED, *[paths.BASE_PROOF] * bool(spec.base))}
    records = read_records(Overlay(None, stored), memo)
    output = survey(spec, rendered, records, Overlay(disk, declarations) if declarations else disk)
    absent = [it.at for it in output.differences if it.found is None or it.found.mode is Mode.FOLDER]
    base = list(_changes_to(disk, paths.BASE, spec.base.files, ())) if spec.base else []
    return Observed(
        records,
        stored,
        output,
        [*base, *([] if vendored else _snapshot_changes(disk, snapshot, records))],
        declaration_changes(disk, declarations),
        _obstacles(disk, absent),
        _proven(base, stored.get(paths.BASE_PROOF)),
    )


def declaration_changes(disk: Reader, declarations: Writes) -> list[Change]:
    """In an order in which no delta ever names a source that is not there, and the port is one only when whole."""

    def rank(change: Change) -> tuple[bool, bool, int]:
        return change.new is None, change.path == paths.PORT_FILE, -change.path.count("/")

    changes = [Change(path, old, new) for path, new in declarations.items() if (old := disk.read(path)) != new]
    return sorted(changes, key=rank)


def _proven(changes: Sequence[Change], stored: File | None) -> set[str]:
    with suppress(ProofError):
        trees = b"".join(proof.parse(stored.data, paths.BASE_PROOF).values()) if stored and changes else b""
        return {it.path for it in changes if it.old and bytes.fromhex(it.old.blob) in trees}
    return set()


def _snapshot_changes(disk: Reader, snapshot: Snapshot, records: Records) -> Iterator[Change]:
    wanted = {f"{paths.SNAPSHOT}/{path}": file for path, file in snapshot.files.items()}
    return _changes_to(disk, paths.SNAPSHOT, wanted, records.lock.blobs if records.lock else ())


def _changes_to(disk: Reader, folder: str, wanted: Tree, written: Container[str]) -> Iterator[Change]:
    others = set(disk.walk(folder, paths.is_clutter)).difference(wanted)
    disk = exact(disk, wanted, others, written)
    for path in sorted({*wanted, *others}):
        found = disk.read(path)
        if found != wanted.get(path):
            yield Change(path, None if found and found.mode is Mode.FOLDER else found, wanted.get(path))


def _obstacles(disk: Reader, absent: Sequence[str]) -> dict[str, set[str]]:
    folders = {folder for at in absent for folder in paths.parents(at)}
    blocked = {folder for folder in folders if (file := disk.read(folder)) and file.mode is not Mode.FOLDER}
    found = {at: {*disk.walk(at, lambda _: False), *blocked.intersection(paths.parents(at))} for at in absent}
    listed = spelt(disk, {path for inside in found.values() for path in inside})
    real, same = {paths.folded(path): path for path in listed}, set(listed)
    return {at: {it if it in same else real.get(paths.folded(it), it) for it in found[at]} for at in absent}
