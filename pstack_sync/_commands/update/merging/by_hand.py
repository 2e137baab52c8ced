"""What the maintainer did to the output of an open merge, and the deltas for it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from pstack_sync._adapters.workspace import Folder
from pstack_sync._commands.record.choice import ignored_by_git
from pstack_sync._commands.record.edits import declared
from pstack_sync._commands.record.naming import Naming
from pstack_sync._commands.record.reshape import Shape, reshaped
from pstack_sync._commands.update.merging.carry import Carried, carry, place_of
from pstack_sync._commands.update.target import Move
from pstack_sync._core.classify import Difference, present
from pstack_sync._core.merge import markers
from pstack_sync._core.merge.port import PortMerge, share_of_the_deltas
from pstack_sync._core.merge.stages import text_of, with_text
from pstack_sync._core.merge.texts import Edits
from pstack_sync._core.merge.texts import merge as merge_texts
from pstack_sync._text.word_diff import word_diff
from pstack_sync._values import paths
from pstack_sync._values.files import File, Mode, Writes
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.memo import Memo

_NO_REASON = "This edit lies outside every delta. Say why the port needs it, with --reason TEXT."


def hand_edits(disk: Folder, written: Writes, draft: Carried) -> dict[str, File | None]:
    """By output path, the files as they should be now. An editor's line endings and BOM are no edit."""
    output, edits = draft.shape.spec.output, {}
    for path, shown in draft.shown.items():
        was, found = written.get(at := paths.join(output, path)), disk.read(at)
        if was is None or found == was:
            continue
        base, ours, theirs = map(text_of, (was, found, shown))
        if found and base is not None and ours is not None and theirs is not None:
            mode = shown.mode if found.mode == was.mode else found.mode
            found = File(with_text(shown, _with_edits_of(path, base, ours, theirs)).data, mode)
        if found != shown:
            edits[path] = None if found and found.mode is Mode.FOLDER else found
    return edits | _new_files(disk, written, draft) if written else {}


def _new_files(disk: Folder, written: Writes, draft: Carried) -> dict[str, File | None]:
    """Return the files that the maintainer has added. As for `record`, one that git ignores is left out."""
    spec = draft.shape.spec
    places = {path: paths.join(spec.output, path) for path in present(spec, disk) if path not in draft.shown}
    new = [
        Difference(Code.UNDECLARED, path, at, None, disk.read(at))
        for path, at in places.items()
        if at not in written and not spec.keeps(path)
    ]
    ignored = dict(ignored_by_git(disk, spec, new))
    return {file.path: file.found for file in new if file.path not in ignored}


def _with_edits_of(path: str, written: str, edited: str, shown: str) -> str:
    """Changed deltas give another text than was written. Where that text clashes with an edit, the edit stays."""
    return edited if shown == written else merge_texts(path, written, edited, shown, Edits()).text()


def resolved(
    move: Move, merge: PortMerge, draft: Carried, edits: Writes, reason: str | None, memo: Memo
) -> tuple[Carried, list[Finding]]:
    """The merge with the maintainer's edits, and what keeps any of them from counting."""
    unresolved = list(_markers(draft, edits))
    settled = {path: file for path, file in edits.items() if path not in {it.path for it in unresolved}}
    files = {place: file for file in merge.files if (place := place_of(file, move)) in settled and place}
    wanted = {
        file.file.path: share_of_the_deltas(file, text)
        for place, file in files.items()
        if file.file.path and (text := text_of(settled[place])) is not None
    }
    done = carry(move, merge, wanted, memo) if wanted else draft
    shape = done.shape
    for place, file in files.items():
        if file.file.path is None and (kept := settled.pop(place)) and kept.data.strip():
            like = file.first_owner()
            shape = _with_edits(shape, {place: kept})
            shape = declared(shape, reason or like.reason, Naming(like.entry.get("purpose")))[0]
    shape = _with_edits(shape, settled)
    unexplained = list(_unexplained(shape, reason))
    if shape.edits and not unexplained and reason:
        shape = declared(reshaped(shape, {}), reason, Naming())[0]
    shown = {path: file for path, file in {**draft.shown, **edits}.items() if file}
    conflicts = {path: found for path, found in draft.conflicts.items() if path not in edits}
    return Carried(shape, done.rewrites, shown, conflicts), [*unresolved, *unexplained]


def _markers(draft: Carried, edits: Writes) -> Iterator[Finding]:
    for path, file in edits.items():
        item = draft.shape.rendered.files.get(path)
        edit = Difference(Code.EDITED, path, "", item.file if item else None, file)
        yield from markers.left_in([edit], dividers=path in draft.conflicts)


def _with_edits(shape: Shape, files: Mapping[str, File | None]) -> Shape:
    wanted = {path: item.file for path, item in shape.rendered.files.items()}
    edits = [Difference(Code.EDITED, path, "", wanted.get(path), file) for path, file in files.items()]
    return replace(shape, edits=[edit for edit in edits if edit.wanted != edit.found])


def _unexplained(shape: Shape, reason: str | None) -> Iterator[Finding]:
    for edit in shape.edits:
        item = shape.rendered.files.get(edit.path)
        if item and item.source and shape.spec.delta(item.steps[0].delta).template:
            message = f"This file is filled in from a template. Make the edit in {item.source}, and take it back here."
            yield Finding(Code.EDITED, edit.path, message)
        elif not reason:
            words = word_diff(text_of(edit.wanted) or "", text_of(edit.found) or "", 5) if edit.found else ()
            yield Finding(
                Code.EDITED if edit.found else Code.MISSING, edit.path, _NO_REASON, detail="\n".join(words) or None
            )
