"""Changed deltas and allowances, as the files to write."""

from collections.abc import Mapping, Sequence
from typing import Any

from pstack_sync._adapters.declarations.own import port_file
from pstack_sync._adapters.declarations.rewrite import with_entries_changed
from pstack_sync._adapters.declarations.rewrite_settings import with_drop
from pstack_sync._adapters.declarations.write import appended, delta_ids, topic_text
from pstack_sync._core.deltas import Delta
from pstack_sync._core.deltas.delta import Entry
from pstack_sync._core.piisms import Allowance
from pstack_sync._core.spec import Spec
from pstack_sync._values.changes import Overlay
from pstack_sync._values.files import File, Reader, Writes

_REPLACING = "deltas/00-recorded-replacements.yaml"
_FIRST, _LAST = ("id", "kind", "files"), ("count", "purpose", "reason")


def entry_of(delta: Delta) -> dict[str, Any]:
    """As a maintainer would write it."""
    files = delta.files.patterns
    keys = {**delta.declaration(), **({"files": list(files) if len(files) > 1 else files[0]} if files else {})}
    return {key: keys[key] for key in (*_FIRST, *[key for key in keys if key not in _LAST], *_LAST) if key in keys}


def with_rewrites(disk: Reader, spec: Spec, rewrites: Mapping[str, Sequence[Delta]]) -> Writes:
    """Each delta replaced by those under its id. If the first has that id, only its keys that differ are touched."""
    changed: dict[str, Entry | None] = {}
    added: dict[str, list[Entry]] = {}
    for delta in spec.own():
        if list(now := rewrites.get(delta.id, [delta])) != [delta]:
            stays = bool(now) and now[0].id == delta.id
            was, keys = entry_of(delta), entry_of(now[0]) if stays else {}
            differing = {key: keys.get(key) for key in was | keys if was.get(key) != keys.get(key)}
            changed[delta.id] = differing if stays else None
            added[delta.id] = [entry_of(it) for it in now[stays:]]
    before = {path: file for delta in spec.own() for path, file in delta.sources.items()}
    kept = [each for delta in spec.own() for each in rewrites.get(delta.id, [delta])]
    after = {path: file for delta in kept for path, file in delta.sources.items()}
    sources = {path: after.get(path) for path in before | after if before.get(path) != after.get(path)}
    return {**sources, **with_keys(disk, spec, changed, added)}


def with_keys(
    disk: Reader, spec: Spec, changed: Mapping[str, Entry | None], added: Mapping[str, Sequence[Entry]] | None = None
) -> Writes:
    """The delta files with these keys changed, by id. One that `record` made goes when nothing is left in it."""
    added = {name: entries for name, entries in (added or {}).items() if entries}
    touched = {name for name, keys in changed.items() if keys != {}}.union(added)
    files = {}
    for path in dict.fromkeys(delta.place.file for delta in spec.own() if delta.id in touched):
        file = disk.read(path) or File(b"")
        ids = delta_ids(path, file)
        keys = {at: changed[name] for at, name in enumerate(ids) if changed.get(name, {}) != {}}
        more = {at: added[name] for at, name in enumerate(ids) if name in added}
        files[path] = with_entries_changed(path, file, "deltas", keys, more)
    empty = topic_text(()).encode()
    own = {path: None if "recorded" in path and file.data == empty else file for path, file in files.items()}
    return {**own, **_of_the_base(Overlay(disk, own), spec, changed)}


def _of_the_base(disk: Reader, spec: Spec, changed: Mapping[str, Entry | None]) -> Writes:
    """One of its deltas is changed by declaring it anew. One that goes is dropped, or it would apply again."""
    files: dict[str, File | None] = {}
    theirs = spec.base_ids()
    if gone := [name for name, keys in changed.items() if keys is None and name in theirs]:
        path, file = port_file(disk)
        files[path] = with_drop(path, file, [*spec.dropped(), *gone])
    anew = [entry_of(it.changed(keys)) for it in spec.deltas if it.inherited and (keys := changed.get(it.id))]
    return {**files, **(appended(disk, _REPLACING, anew, False) if anew else {})}


def with_allowances(disk: Reader, spec: Spec, changed: Mapping[Allowance, Entry | None]) -> Writes:
    files = {}
    for path in {allowance.place.file for allowance in changed}:
        listed = [allowance for allowance in spec.allow if allowance.place.file == path]
        keys = {at: changed[allowance] for at, allowance in enumerate(listed) if allowance in changed}
        files[path] = with_entries_changed(path, disk.read(path) or File(b""), "allow", keys, {})
    return files
