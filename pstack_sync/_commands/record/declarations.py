"""What must be written under `deltas/` for the render to give the edited files."""

from collections.abc import Sequence

from pstack_sync._adapters.declarations import is_topic
from pstack_sync._adapters.declarations.write import append_deltas, topic_files
from pstack_sync._commands.record.retire import rewritten, without
from pstack_sync._commands.record.sources import edit_sources
from pstack_sync._core.classify import Difference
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

_TOPIC = "deltas/99-recorded"


def declarations_for(
    edits: Sequence[Difference], reason: str, disk: Reader, spec: Spec, rendered: Rendered
) -> tuple[Writes, list[str]]:
    """The files to write, and the ids of the new deltas."""
    copied = [add.top for add in spec.adds() if add.sources]
    draft = Draft(reason, [delta.id for delta in spec.deltas], [*disk.walk(paths.DELTAS, paths.is_clutter), *copied])
    written: dict[str, File | None] = {}
    added: dict[str, dict[str, File | None]] = {}
    pairs: dict[str, tuple[File, File]] = {}
    dropped: list[str] = []
    for edit in edits:
        item = rendered.files.get(edit.path)
        found = None if edit.found and edit.found.mode is Mode.FOLDER else edit.found
        regular = found if found and found.mode.regular else None
        if item and item.source:
            added.setdefault(item.steps[0].delta, {})[item.source] = regular
        elif item and item.upstream and regular and item.file.mode.regular:
            if source := _override_source(spec, item, regular):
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

    sources, changed = edit_sources(spec, added, draft)
    for delta in [delta for delta in spec.deltas if not delta.adds_files]:
        changed[delta.id] = without(delta, rendered, {*dropped, *(overridden if delta.edits_content else ())})
    written |= {**sources, **draft.sources, **rewritten(disk, spec, changed)}
    if draft.entries:
        written |= _appended(Overlay(disk, dict(written)), draft.entries)
    return written, [entry["id"] for entry in draft.entries]


def _override_source(spec: Spec, item: Shipped, edited: File) -> str | None:
    """The override's source, if it alone decides the bytes, now and after the edit."""
    acted = [spec.delta(delta) for delta in item.deltas()]
    last = next((delta for delta in reversed(acted) if delta.edits_content), None)
    if not (last and last.replaces_whole) or sum(last.top in delta.sources for delta in spec.deltas) > 1:
        return None
    later = [delta for delta in spec.deltas[spec.deltas.index(last) + 1 :] if delta.files.matches(item.upstream or "")]
    return last.top if translate(edited, later)[0].data == edited.data else None


def _appended(disk: Reader, entries: Sequence[Entry]) -> Writes:
    """New deltas edit what all the others left, so they go in the file that is read last."""
    last = max(filter(is_topic, disk.walk(paths.DELTAS, paths.is_clutter)), default="")
    try:
        if "recorded" in last and (longer := append_deltas(last, disk.read(last) or File(b""), entries)):
            return {last: longer}
        return topic_files(_TOPIC if last < f"{_TOPIC}.yaml" else f"{last.rpartition('.')[0]}_recorded", entries)
    except UnicodeEncodeError:
        raise ConfigError("A file's name or the reason is not UTF-8, so YAML cannot hold it. Rename it.") from None
