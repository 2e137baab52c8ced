"""What must be written under `deltas/` for the render to give the edited files."""

from collections.abc import Sequence

from pstack_sync._adapters.declarations.revisions import with_keys
from pstack_sync._adapters.declarations.write import appended
from pstack_sync._commands.record.naming import NamedDraft, Naming
from pstack_sync._commands.record.retire import without
from pstack_sync._commands.record.sources import edit_sources
from pstack_sync._core.classify import Difference
from pstack_sync._core.derive import derive
from pstack_sync._core.derive.draft import files_key, short_name
from pstack_sync._core.merge.stages import text_of, with_text
from pstack_sync._core.merge.words import carried
from pstack_sync._core.render import Rendered, Shipped
from pstack_sync._core.render.translate import translate
from pstack_sync._core.spec import Spec
from pstack_sync._values.changes import Overlay
from pstack_sync._values.files import File, Mode, Reader, Writes
from pstack_sync._values.globs import escape


def declarations_for(
    edits: Sequence[Difference],
    reason: str,
    disk: Reader,
    spec: Spec,
    rendered: Rendered,
    naming: Naming | None = None,
) -> tuple[Writes, list[str]]:
    """The files to write, and the ids of the new deltas."""
    naming = naming or Naming()
    draft = NamedDraft(reason, naming, [edit.path for edit in edits], disk, spec, rendered)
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
    if naming.to:
        pairs = {path: _as_of(naming.to, spec, shipped[path], *pair) for path, pair in pairs.items()}
    overridden = derive(pairs, draft, {path for path in pairs if shipped[path].steps})

    sources, changed = edit_sources(spec, added, draft)
    for delta in [delta for delta in spec.own() if not delta.adds_files]:
        changed[delta.id] = without(delta, rendered, {*dropped, *(overridden if delta.edits_content else ())})
    written |= {**sources, **draft.sources, **with_keys(disk, spec, changed)}
    if draft.entries:
        written |= appended(
            Overlay(disk, dict(written)), naming.to or draft.topic(spec), draft.entries, bool(naming.to)
        )
    return written, [entry["id"] for entry in draft.entries]


def _override_source(spec: Spec, item: Shipped, edited: File) -> str | None:
    """The override's source, if it alone decides the bytes, now and after the edit."""
    acted = [spec.delta(delta) for delta in item.deltas()]
    last = next((delta for delta in reversed(acted) if delta.edits_content), None)
    if not last or not last.replaces_whole or last.inherited or sum(last.top in it.sources for it in spec.deltas) > 1:
        return None
    later = [delta for delta in spec.deltas[spec.deltas.index(last) + 1 :] if delta.files.matches(item.upstream or "")]
    return last.top if translate(edited, later)[0].data == edited.data else None


def _as_of(topic: str, spec: Spec, item: Shipped, now: File, edited: File) -> tuple[File, File]:
    """The same edit, on the text that the deltas up to the end of a file leave."""
    assert item.original
    first = spec.base_ids()
    reaching = [it for it in spec.deltas if it.files.matches(item.upstream or "")]
    earlier = [it for it in reaching if it.id in first or it.place.file <= topic]
    then = translate(item.original, earlier)[0]
    base, ours, theirs = map(text_of, (now, edited, then))
    if now != item.file or base is None or ours is None or theirs in (None, base):
        return now, edited
    return File(then.data, now.mode), File(with_text(then, carried(base, ours, theirs or "")).data, edited.mode)
