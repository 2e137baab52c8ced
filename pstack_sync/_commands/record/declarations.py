"""What must be written under `deltas/` for the render to give the edited files."""

from collections.abc import Collection, Sequence

from pstack_sync._adapters.declarations import is_topic
from pstack_sync._adapters.declarations.write import append_deltas, topic_text, with_deltas_changed
from pstack_sync._core.classify import Difference
from pstack_sync._core.deltas import Delta
from pstack_sync._core.deltas.delta import Entry
from pstack_sync._core.derive import derive
from pstack_sync._core.derive.draft import Draft, files_key, short_name
from pstack_sync._core.render import Rendered, Shipped
from pstack_sync._core.render.translate import translate
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.changes import Overlay
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Mode, Reader, Writes
from pstack_sync._values.globs import escape

_TOPIC = "deltas/99-recorded.yaml"


def declarations_for(
    edits: Sequence[Difference], reason: str, disk: Reader, spec: Spec, rendered: Rendered
) -> tuple[Writes, list[str]]:
    """The files to write, and the ids of the new deltas."""
    stored = disk.walk(paths.DELTAS, paths.is_clutter)
    copied = [add.top for add in spec.adds() if add.sources]
    # A copy of an edited file that no delta names was left by an interrupted run, so its place is free.
    used, edited = {path for delta in spec.deltas for path in delta.sources}, {edit.found for edit in edits}
    taken = [path for path in stored if path in used or disk.read(path) not in edited]
    draft = Draft(reason, [delta.id for delta in spec.deltas], [*taken, *copied])
    written: dict[str, File | None] = {}
    pairs: dict[str, tuple[File, File]] = {}
    dropped: list[str] = []
    restored: set[str] = set()
    for edit in edits:
        item = rendered.files.get(edit.path)
        found = None if edit.found and edit.found.mode is Mode.FOLDER else edit.found
        regular = found if found and found.mode.regular else None
        if item and item.source:
            written[item.source] = regular
        elif item and item.upstream and regular and item.file.mode.regular:
            source = _override_source(spec, item, regular)
            if source and item.original and item.original.data == regular.data:
                restored.add(item.upstream)
            elif source:
                written[source] = File(regular.data)
            pairs[item.upstream] = (File(regular.data, item.file.mode) if source else item.file, regular)
        else:
            dropped += [item.upstream] if item and item.upstream else []
            if regular:
                keys = {"kind": "add", "path": edit.path, "from": draft.store(edit.path, regular)}
                draft.declare(short_name(edit.path), keys)
        if found and not regular:
            draft.declare(short_name(edit.path), {"kind": "add", "path": escape(edit.path)})
    if dropped:
        draft.declare(f"without-{short_name(dropped[0])}", {"kind": "exclude", "files": files_key(dropped)})
    shipped = rendered.by_upstream()
    overridden = derive(pairs, draft, {path for path in pairs if shipped[path].steps})

    written |= draft.sources
    written |= _retired(Overlay(disk, dict(written)), spec, rendered, dropped, overridden | restored)
    if draft.entries:
        written |= _appended(Overlay(disk, dict(written)), sorted(filter(is_topic, stored)), draft.entries)
    return written, [entry["id"] for entry in draft.entries]


def _override_source(spec: Spec, item: Shipped, edited: File) -> str | None:
    """The override's source, if it alone decides the bytes, now and after the edit."""
    acted = [spec.delta(delta) for delta in item.deltas()]
    last = next((delta for delta in reversed(acted) if delta.edits_content), None)
    if not (last and last.replaces_whole) or sum(last.top in delta.sources for delta in spec.deltas) > 1:
        return None
    later = [delta for delta in spec.deltas[spec.deltas.index(last) + 1 :] if delta.files.matches(item.upstream or "")]
    return last.top if translate(edited, later)[0].data == edited.data else None


def _retired(
    disk: Reader, spec: Spec, rendered: Rendered, dropped: Collection[str], overridden: Collection[str]
) -> Writes:
    """A delta fails if it names a file that it no longer changes, so those names go."""
    changed: dict[str, dict[str, Entry | None]] = {}
    for delta in spec.deltas:
        gone = {*dropped, *(overridden if delta.edits_content else ())}
        keys = _without(delta, rendered, gone, disk)
        if keys != {}:
            changed.setdefault(delta.place.file, {})[delta.id] = keys
    return {path: with_deltas_changed(path, disk.read(path) or File(b""), keys) for path, keys in changed.items()}


def _without(delta: Delta, rendered: Rendered, gone: set[str], disk: Reader) -> Entry | None:
    """The keys that change, or None if nothing is left of the delta."""
    if delta.adds_files:
        return None if delta.sources and not any(map(disk.read, delta.sources)) else {}
    hits = rendered.matches[delta.id]
    if gone.isdisjoint(hits):
        return {}
    if hits.keys() <= gone:
        return None
    names = set(map(escape, gone))
    files = [glob for glob in delta.files.patterns if glob not in names]
    keys: dict[str, object] = {"files": files} if len(files) < len(delta.files.patterns) else {}
    return keys | ({"count": sum(hits[path] for path in hits.keys() - gone)} if delta.count else {})


def _appended(disk: Reader, topics: Sequence[str], entries: Sequence[Entry]) -> Writes:
    """New deltas edit what all the others left, so they go in the file that is read last."""
    last = topics[-1] if topics else ""
    try:
        if "recorded" in last and (longer := append_deltas(last, disk.read(last) or File(b""), entries)):
            return {last: longer}
        path = _TOPIC if last < _TOPIC else f"{last.rpartition('.')[0]}_recorded.yaml"
        return {path: File(topic_text(entries).encode())}
    except UnicodeEncodeError:
        raise ConfigError("A file's name or the reason is not UTF-8, so YAML cannot hold it. Rename it.") from None
