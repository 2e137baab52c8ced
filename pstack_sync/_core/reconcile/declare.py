"""The declarations that make the render give edited, new and deleted files."""

from collections.abc import Collection, Sequence

from pstack_sync._core.deltas.delta import Delta
from pstack_sync._core.merge.hunks import carry_edits
from pstack_sync._core.provenance import text_of, with_text
from pstack_sync._core.reconcile.derive import Grouping, Pairs, derive
from pstack_sync._core.reconcile.draft import Draft, Label, NamedDraft, short_name
from pstack_sync._core.reconcile.pending import PendingPort, Revision
from pstack_sync._core.reconcile.places import excluding
from pstack_sync._core.reconcile.retire import without_files
from pstack_sync._core.render import Shipped, translate
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Mode, Tree, Writes
from pstack_sync._values.globs import escape


def revision_for(
    port: PendingPort, edits: Writes, label: Label, translated: Collection[str], grouping: Grouping
) -> Revision:
    """Declare `edits`, which are by output path. A file in `translated` gets an override only as the last resort."""
    spec, rendered, draft = port.spec, port.rendered, NamedDraft(label, edits, port)
    found = {path: None if file and file.mode is Mode.FOLDER else file for path, file in edits.items()}
    texts = {path: file for path, file in found.items() if file and _is_edited_text(rendered.files.get(path), file)}
    dropped = _declare_presence({path: found[path] for path in found if path not in texts}, port, draft)
    pairs, overrides = _pairs(port, texts, label.to)
    overridden = derive(pairs, draft, translated, grouping)
    copies, rewrites = _edit_copies(port, found, draft)
    rewrites |= _without_deleted_copies(port, found)
    for delta in spec.own():
        if not delta.adds_files:
            rewrites[delta.id] = without_files(
                delta, rendered, {*dropped, *(overridden if delta.edits_content else ())}
            )
    files = {**overrides, **copies, **draft.files}
    return Revision(rewrites, files, draft.entries, draft.topic(spec), topic_is_fixed=bool(label.to))


def _is_edited_text(item: Shipped | None, file: File) -> bool:
    return bool(item and item.upstream and item.file.mode.regular and file.mode.regular)


def _has_own_source(spec: Spec, item: Shipped | None) -> bool:
    """Tell whether an edit of an added file belongs in its source, which is not so for a file added beside others."""
    return bool(item and item.source and not spec.delta(item.steps[0].delta).beside.patterns)


def _without_deleted_copies(port: PendingPort, found: Writes) -> dict[str, Sequence[Delta]]:
    """Take each shipped file out of `beside` if the file stays, and what was added beside the file is deleted."""
    deleted = {path for path, file in found.items() if file is None}
    rewrites: dict[str, Sequence[Delta]] = {}
    for add in [add for add in port.spec.adds() if add.beside.patterns]:
        if alone := [
            f"!{escape(path)}"
            for path, item in port.rendered.files.items()
            if path not in deleted and not deleted.isdisjoint(add.targets_beside(path, found.get(path) or item.file))
        ]:
            if add.inherited:
                raise ConfigError(
                    f"{add.where} is the base's, and adds a file that you deleted. Restore that file, then declare "
                    f"a delta of your own with that id, and with {alone[0]} in its beside."
                )
            rewrites[add.id] = [add.changed({"beside": (*add.beside.patterns, *alone)})]
    return rewrites


def _declare_presence(files: Writes, port: PendingPort, draft: Draft) -> list[str]:
    """Declare new files, links and deleted files. Return the upstream paths that no longer ship."""
    dropped = []
    for path, file in files.items():
        item = port.rendered.files.get(path)
        if item and item.upstream:
            dropped.append(item.upstream)
        if file and not file.mode.regular:
            draft.declare(short_name(path), {"kind": "add", "path": escape(path)})
        elif file and not _has_own_source(port.spec, item):
            draft.declare(short_name(path), {"kind": "add", "path": path, "from": draft.store(path, file)})
    if dropped:
        globs = excluding(dropped, port.rendered.by_upstream().keys() - dropped, port.spec.mounts)
        name = short_name(next((path for path in dropped if path.endswith("/SKILL.md")), dropped[0]))
        draft.declare(f"without-{name}", {"kind": "exclude", "files": globs if len(globs) > 1 else globs[0]})
    return dropped


def _pairs(port: PendingPort, texts: Tree, topic: str | None) -> tuple[Pairs, Tree]:
    """Return the texts to derive deltas from, and the overrides' files that take an edit directly."""
    pairs, overrides = {}, {}
    for path, edited in texts.items():
        item = port.rendered.files[path]
        now = item.file
        if source := _override_source(port.spec, item, edited):
            overrides[source], now = File(edited.data), File(edited.data, now.mode)
        pairs[item.upstream or ""] = _as_of(topic, port.spec, item, now, edited) if topic else (now, edited)
    return pairs, overrides


def _override_source(spec: Spec, item: Shipped, edited: File) -> str | None:
    """Return the override's file under `deltas/`, if that file alone decides the bytes, now and after the edit."""
    acted = [spec.delta(delta) for delta in item.deltas()]
    last = next((delta for delta in reversed(acted) if delta.edits_content), None)
    if (
        not last
        or not last.replaces_whole
        or last.inherited
        or sum(last.top in delta.copied for delta in spec.deltas) > 1
    ):
        return None
    reaching = spec.reaching(item.upstream or "")
    later = reaching[reaching.index(last) + 1 :]
    return last.top if translate(edited, later)[0].data == edited.data else None


def _as_of(topic: str, spec: Spec, item: Shipped, now: File, edited: File) -> tuple[File, File]:
    """Move an edit onto the text that the deltas up to the end of `topic` leave."""
    assert item.original
    first = spec.base_ids()
    reaching = spec.reaching(item.upstream or "")
    earlier = [delta for delta in reaching if delta.id in first or delta.place.file <= topic]
    then = translate(item.original, earlier)[0]
    base, ours, theirs = map(text_of, (now, edited, then))
    if now != item.file or base is None or ours is None or theirs in (None, base):
        return now, edited
    return File(then.data, now.mode), File(with_text(then, carry_edits(base, ours, theirs or "")).data, edited.mode)


def _edit_copies(port: PendingPort, found: Writes, draft: Draft) -> tuple[Writes, dict[str, Sequence[Delta]]]:
    """Put the edits of added files into the files under `deltas/` that they are copied from.

    If another delta needs that file as it is, the edited delta gets a file of its own.
    """
    edits: dict[str, dict[str, File | None]] = {}
    for path, file in found.items():
        if (item := port.rendered.files.get(path)) and item.source and _has_own_source(port.spec, item):
            edits.setdefault(item.steps[0].delta, {})[item.source] = file if file and file.mode.regular else None
    users = {delta.id: {**delta.copied, **edits.get(delta.id, {})} for delta in port.spec.deltas if delta.copied}
    written: dict[str, File | None] = {}
    rewrites: dict[str, Sequence[Delta]] = {}
    for name, wanted in edits.items():
        left = {path: file for path, file in users[name].items() if file}
        if all(other.get(path, file) == file for other in users.values() for path, file in wanted.items()):
            written |= wanted
            rewrites |= {} if left else {name: ()}
        else:
            del users[name]
            rewrites[name] = _with_own_copy(port.spec.delta(name), left, draft)
    return written, rewrites


def _with_own_copy(delta: Delta, files: Tree, draft: Draft) -> Sequence[Delta]:
    if not files:
        return ()
    inside = {paths.below(path, delta.top): file for path, file in files.items()}
    name = draft.store_all(delta.path or delta.top.rpartition("/")[2], inside)
    return [type(delta)({**delta.entry, "from": name}, delta.place, draft.files)]
