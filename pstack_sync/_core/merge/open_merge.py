"""The record of a merge that is open: where it leads, and every byte that it must be able to restore."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from pstack_sync._values import paths
from pstack_sync._values.errors import FORMAT, ConfigError, refuse_newer
from pstack_sync._values.files import Change, File, Mode, Reader, Writes

_COPIES = f"{paths.STATE}/merge"


class OpenMerge(NamedTuple):
    old: str
    new: str
    mirror: str | None
    commits: Sequence[Sequence[str]]
    settled: Sequence[str]
    """The identity of each delta that was written for the old text."""
    accept: Sequence[str]
    before: Writes
    """The declarations and the output, as they were."""
    written: Writes
    """The output as the merge gave it. Whatever differs from this is the maintainer's."""
    base: str | None = None
    """Where the base was read, if not at its url. With a base, `old` and `new` are its commits."""
    base_commits: Sequence[Sequence[str]] = ()
    renames: Sequence[tuple[str, str]] = ()
    """The old and the new path of each file or folder that the maintainer has named with `--rename`."""
    lock: str | None = None
    """The hash of the lock, which only git can change while the merge is open. None in a record of 7ec79dd."""
    reflog: int | None = None
    """How often git had moved or reset HEAD."""
    sided: Sequence[tuple[str, str]] = ()
    """Each file that `--ours` or `--theirs` wrote, with its fingerprint."""
    always: Sequence[str] = ()
    """The deltas that `--always` gave `on_change: keep`."""
    source: str = ""
    """The named source whose commits `old` and `new` are."""
    mirrors: Sequence[tuple[str, str]] = ()
    """The name of each source that was not read at its url, and where the source was read."""


def read_merge(reader: Reader) -> OpenMerge | None:
    if (stored := reader.read(paths.MERGE)) is None:
        return None

    def copy(path: str, fingerprint: str | None) -> File | None:
        if not paths.is_safe(path) or (paths.is_reserved(path) and not paths.within(path, paths.DELTAS)):
            raise ValueError(path)
        if fingerprint is None:
            return None
        mode, sha256 = fingerprint.split()
        file = reader.read(f"{_COPIES}/{sha256}") if sha256.isalnum() else None
        if file is None or file.sha256 != sha256:
            raise ValueError(path)
        return File(file.data, Mode(mode))

    try:
        fields = json.loads(stored.data)
        refuse_newer(fields.pop("format"), paths.MERGE)
        fields.pop("moved", None)  # 7ec79dd stored the renames that it had guessed
        for side in ("before", "written"):
            fields[side] = {path: copy(path, seen) for path, seen in fields[side].items()}
        return OpenMerge(**fields)
    except (ValueError, TypeError, KeyError, AttributeError):
        raise ConfigError(
            f"The record of the open merge is damaged. Delete {paths.MERGE}, then run `sync-upstream --force`."
        ) from None


def record_changes(reader: Reader, merge: OpenMerge | None) -> list[Change]:
    """Return the changes that store the record, or with None remove the record.

    Copies are written before the record.
    """
    wanted: dict[str, File | None] = {}
    if merge:
        files = [file for side in (merge.before, merge.written) for file in side.values() if file]
        wanted = {f"{_COPIES}/{file.sha256}": File(file.data) for file in files}
        fields: dict[str, Any] = {"format": FORMAT, **merge._asdict()}
        for side in ("before", "written"):
            fields[side] = {path: file and file.fingerprint for path, file in fields[side].items()}
    wanted[paths.MERGE] = File(json.dumps(fields).encode()) if merge else None
    wanted |= {path: None for path in reader.walk(_COPIES, lambda _: False) if path not in wanted}
    return changes_to(reader, wanted)


def changes_to(reader: Reader, files: Writes) -> list[Change]:
    found = ((path, reader.read(path), new) for path, new in files.items())
    changes = [Change(path, None if old and old.mode is Mode.FOLDER else old, new) for path, old, new in found]
    return [change for change in changes if change.old != change.new]
