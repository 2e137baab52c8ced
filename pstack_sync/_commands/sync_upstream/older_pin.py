"""New baselines of deltas that git shows to be older than the pin, as after a merge, a rebase or a revert."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from pstack_sync._adapters.declarations import PORT_FILES
from pstack_sync._adapters.declarations.document import read_document
from pstack_sync._adapters.git.working_copy import versions
from pstack_sync._adapters.workspace import Folder
from pstack_sync._core import baselines
from pstack_sync._core.last_sync import read_records
from pstack_sync._core.plan import Plan
from pstack_sync._core.snapshot import Snapshot
from pstack_sync._values import paths
from pstack_sync._values.errors import PortError
from pstack_sync._values.files import File
from pstack_sync._values.findings import Finding
from pstack_sync._values.memo import Memo

_Entries = list[dict[str, Any]]


def written_at_another_pin(disk: Folder, planned: Plan, snapshot: Snapshot, memo: Memo) -> Iterator[Finding]:
    spec, lock = planned.spec, read_records(disk, memo).lock

    @cache
    def elsewhere(topic: str) -> list[tuple[_Entries, bytes]]:
        """The topic's deltas and the lock, in each commit of it that has another pin."""
        return [
            (_entries(topic, text), old_lock)
            for text, old_lock, *settings in versions(disk.root, topic, [paths.LOCK, *PORT_FILES])
            if any(settings) and spec.followed.rev.encode() not in b"".join(settings).lower()
        ]

    @cache
    def today(topic: str) -> dict[str, dict[str, Any]]:
        return {entry["id"]: _acting(entry) for entry in _entries(topic, (disk.read(topic) or File(b"")).data)}

    for entry in planned.self_recorded:
        # Under a base, the same file of upstream's does not mean the same text.
        delta, blob = spec.delta(entry.delta), None if spec.base else snapshot.files[entry.upstream].blob.encode()
        digest, matches = lock.deltas.get(delta.id, ("", {})) if lock else ("", {})
        if digest == delta.digest and entry.upstream in matches:
            continue  # it was synced at this pin, and only what comes before it has changed
        for entries, old_lock in elsewhere(delta.place.file):
            is_same = today(delta.place.file).get(delta.id, {}) in map(_acting, entries)
            if is_same and not (blob and blob in old_lock):
                yield baselines.unaccepted(spec, entry)
                break


def _entries(topic: str, data: bytes) -> _Entries:
    with suppress(PortError, TypeError, KeyError, ValueError):  # an old version need not be valid
        return [dict(entry) for entry in read_document(topic, File(data))["deltas"]]
    return []


def _acting(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if key not in ("id", "reason", "purpose")}
