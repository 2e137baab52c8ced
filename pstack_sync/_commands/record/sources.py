"""Edits of added files, which go to their sources, and never to a source's other copies."""

from collections.abc import Mapping

from pstack_sync._core.deltas.delta import Entry
from pstack_sync._core.derive.draft import Draft
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.files import File, Writes


def edit_sources(spec: Spec, edits: Mapping[str, Writes], draft: Draft) -> tuple[Writes, dict[str, Entry | None]]:
    """The sources to write, and the deltas' keys to change. `edits` has each delta's sources as it needs them.

    A delta whose source must stay as it is for another gets a copy of its own, in `draft`.
    """
    users = {delta.id: {**delta.sources, **edits.get(delta.id, {})} for delta in spec.deltas if delta.sources}
    written: dict[str, File | None] = {}
    changed: dict[str, Entry | None] = {}
    for name, wanted in edits.items():
        delta, left = spec.delta(name), {path: file for path, file in users[name].items() if file}
        if all(other.get(path, file) == file for other in users.values() for path, file in wanted.items()):
            written |= wanted
        else:
            del users[name]
            own = {paths.below(path, delta.top): file for path, file in left.items()}
            changed[name] = {"from": draft.store_all(delta.path or delta.top.rpartition("/")[2], own)}
        if not left:
            changed[name] = None
    return written, changed
