"""Deltas that stop acting on some files, or on all."""

from collections.abc import Collection

from pstack_sync._core.deltas import Delta
from pstack_sync._core.deltas.delta import Entry
from pstack_sync._core.render import Rendered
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
