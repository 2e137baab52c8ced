"""Deltas that stop acting on some files, or on all."""

from collections.abc import Collection, Mapping

from pstack_sync._adapters.declarations.rewrite import with_deltas_changed
from pstack_sync._adapters.declarations.write import topic_text
from pstack_sync._core.deltas import Delta
from pstack_sync._core.deltas.delta import Entry
from pstack_sync._core.render import Rendered
from pstack_sync._core.spec import Spec
from pstack_sync._values.files import File, Reader, Writes
from pstack_sync._values.globs import Globs, escape


def without(delta: Delta, rendered: Rendered, gone: Collection[str]) -> dict[str, object] | None:
    """The keys that change when the delta no longer reaches these files, or None if nothing is left of it.

    A delta fails if it names a file that it does not change, so those names go.
    """
    hits = rendered.matches[delta.id]
    if hits.keys().isdisjoint(gone):
        return {}
    if not (left := hits.keys() - set(gone)):
        return None
    names = set(map(escape, gone))
    files = [glob for glob in delta.files.patterns if glob not in names]
    keys: dict[str, object] = {"files": files} if len(files) < len(delta.files.patterns) else {}
    return keys | ({"count": sum(hits[path] for path in left)} if delta.count else {})


def leaving(delta: Delta, rendered: Rendered, files: Collection[str]) -> Entry | None:
    """The same for files that stay in the port, so that a wildcard must pass over them too."""
    keys = without(delta, rendered, files)
    names = set(map(escape, files))
    rest = tuple(glob for glob in delta.files.patterns if glob not in names)
    passed = [f"!{escape(path)}" for path in sorted(files) if Globs(rest).matches(path)]
    return keys | {"files": [*rest, *passed]} if keys is not None and passed else keys


def rewritten(disk: Reader, spec: Spec, changed: Mapping[str, Entry | None]) -> Writes:
    """The delta files with these keys changed, by id. One that `record` made goes when nothing is left in it."""
    topics: dict[str, dict[str, Entry | None]] = {}
    for delta in spec.deltas:
        if changed.get(delta.id, {}) != {}:
            topics.setdefault(delta.place.file, {})[delta.id] = changed[delta.id]
    files = {path: with_deltas_changed(path, disk.read(path) or File(b""), keys) for path, keys in topics.items()}
    empty = topic_text(()).encode()
    return {path: None if "recorded" in path and file.data == empty else file for path, file in files.items()}
