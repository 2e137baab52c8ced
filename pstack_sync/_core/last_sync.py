"""What earlier syncs left behind: the lock, and this working copy's journal."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from pstack_sync._core import lock
from pstack_sync._core.lock import DamagedError, Lock
from pstack_sync._values import paths
from pstack_sync._values.files import File, Reader
from pstack_sync._values.memo import Memo

Journal = Mapping[str, list[str]]
"""The fingerprints that sync wrote, or was about to write, at each path from the port's root."""


class Records(NamedTuple):
    lock: Lock | None
    lock_bytes: bytes | None
    """With LF endings, whatever git's settings did to it."""
    lock_fault: str | None
    journal: Journal

    def written(self, path: str, file: File) -> bool:
        """Whether a sync put exactly this file there, so that replacing it loses nothing."""
        locked = self.lock and file.fingerprint == self.lock.fingerprints.get(path)
        return bool(locked) or file.fingerprint in self.journal.get(path, ())

    def written_here(self, path: str) -> list[str]:
        """The fingerprints that this working copy's syncs put there. Until it has had one, the lock's."""
        if self.journal or not self.lock:
            return self.journal.get(path, [])
        return [self.lock.fingerprints[path]] if path in self.lock.fingerprints else []

    def upstream(self) -> list[str]:
        return [paths.below(path, paths.SNAPSHOT) for path in self.lock.blobs] if self.lock else []

    def outputs(self) -> set[str]:
        journalled = {path for path in self.journal if not paths.is_reserved(path)}
        return journalled.union(self.lock.fingerprints if self.lock else ())


def read_records(reader: Reader, memo: Memo) -> Records:
    stored = reader.read(paths.JOURNAL)
    journal = memo.of(("journal", stored.sha256), lambda: _parse_journal(stored.data)) if stored else {}
    file = reader.read(paths.LOCK)
    if file is None:
        return Records(None, None, "is missing", journal)
    data = file.data.replace(b"\r\n", b"\n") if b"\r" in file.data else file.data
    try:
        return Records(memo.of(("lock", file.sha256), lambda: lock.parse(data)), data, None, journal)
    except DamagedError as error:
        return Records(None, data, str(error), journal)


def dump_journal(journal: Journal) -> File:
    return File(json.dumps(journal).encode())


def _parse_journal(data: bytes) -> Journal:
    """A journal only ever excuses files, so one that cannot be read is safely taken as empty."""
    try:
        return {path: list(map(str, seen)) for path, seen in json.loads(data).items() if paths.is_safe(path)}
    except (ValueError, TypeError, AttributeError):
        return {}
