"""Changed deltas and allowances, as the files to write."""

from collections.abc import Mapping, Sequence
from typing import Any

from pstack_sync._adapters.declarations.rewrite import with_entries_changed
from pstack_sync._adapters.declarations.write import topic_text
from pstack_sync._core.deltas import Delta
from pstack_sync._core.deltas.delta import Entry
from pstack_sync._core.piisms import Allowance
from pstack_sync._core.spec import Spec
from pstack_sync._values.files import File, Reader, Writes

_FIRST, _LAST = ("id", "kind", "files"), ("count", "purpose", "reason")


def entry_of(delta: Delta) -> dict[str, Any]:
    """As a maintainer would write it."""
    files = delta.files.patterns
    keys = {**delta.declaration(), "files": list(files) if len(files) > 1 else files[0]}
    return {key: keys[key] for key in (*_FIRST, *[key for key in keys if key not in _LAST], *_LAST) if key in keys}


def with_rewrites(disk: Reader, spec: Spec, rewrites: Mapping[str, Sequence[Delta]]) -> Writes:
    """Each delta replaced by those under its id. If the first has that id, only its keys that differ are touched."""
    changed: dict[str, Entry | None] = {}
    added: dict[str, list[Entry]] = {}
    for delta in spec.deltas:
        if list(now := rewrites.get(delta.id, [delta])) != [delta]:
            stays = bool(now) and now[0].id == delta.id
            was, keys = entry_of(delta), entry_of(now[0]) if stays else {}
            differing = {key: keys.get(key) for key in was | keys if was.get(key) != keys.get(key)}
            changed[delta.id] = differing if stays else None
            added[delta.id] = [entry_of(it) for it in now[stays:]]
    before = {path: file for delta in spec.deltas for path, file in delta.sources.items()}
    kept = [each for delta in spec.deltas for each in rewrites.get(delta.id, [delta])]
    after = {path: file for delta in kept for path, file in delta.sources.items()}
    sources = {path: after.get(path) for path in before | after if before.get(path) != after.get(path)}
    return {**sources, **with_keys(disk, spec, changed, added)}


def with_keys(
    disk: Reader, spec: Spec, changed: Mapping[str, Entry | None], added: Mapping[str, Sequence[Entry]] | None = None
) -> Writes:
    """The delta files with these keys changed, by id. One that `record` made goes when nothing is left in it."""
    topics: dict[str, list[str]] = {}
    for delta in spec.deltas:
        topics.setdefault(delta.place.file, []).append(delta.id)
    files = {}
    for path, ids in topics.items():
        keys = {at: changed[name] for at, name in enumerate(ids) if changed.get(name, {}) != {}}
        more = {at: added[name] for at, name in enumerate(ids) if added and added.get(name)}
        if keys or more:
            files[path] = with_entries_changed(path, disk.read(path) or File(b""), "deltas", keys, more)
    empty = topic_text(()).encode()
    return {path: None if "recorded" in path and file.data == empty else file for path, file in files.items()}


def with_allowances(disk: Reader, spec: Spec, changed: Mapping[Allowance, Entry | None]) -> Writes:
    files = {}
    for path in {allowance.place.file for allowance in changed}:
        listed = [allowance for allowance in spec.allow if allowance.place.file == path]
        keys = {at: changed[allowance] for at, allowance in enumerate(listed) if allowance in changed}
        files[path] = with_entries_changed(path, disk.read(path) or File(b""), "allow", keys, {})
    return files
