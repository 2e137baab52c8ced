"""The port as a merge leaves it: rewritten deltas, conflict markers, and the maintainer's resolutions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain

from pstack_sync._adapters.declarations.write import DeltaFiles, with_allowances
from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._core.merge.hunks import ConflictCause, Hunk, with_markers
from pstack_sync._core.merge.moved import renamed_globs
from pstack_sync._core.merge.port import FileMerge, PortMerge, edits_within_deltas
from pstack_sync._core.merge.texts import EditRules
from pstack_sync._core.merge.texts import merge as merge_texts
from pstack_sync._core.provenance import Rewrites, text_of, with_text
from pstack_sync._core.reconcile.draft import Label
from pstack_sync._core.reconcile.engine import Policy, reconcile
from pstack_sync._core.reconcile.pending import PendingPort
from pstack_sync._core.verify import Difference, marker_findings, owned_paths
from pstack_sync._services.hand_edits import ignored_by_git
from pstack_sync._services.update.move import PinMove
from pstack_sync._text.diff import marked_words
from pstack_sync._text.edits import where_they_differ
from pstack_sync._values import paths
from pstack_sync._values.files import File, Mode, Writes
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.memo import Memo

_WHY = {
    ConflictCause.BOTH_CHANGED: "{whose} and the port both changed these lines.",
    ConflictCause.DELETED: "{whose} deleted the text that the port edits here.",
    ConflictCause.MOVED: "Text has moved, or what is around it has changed, so an edit may belong elsewhere.",
    ConflictCause.RULE: "{whose} reworded or deleted text that a policy rule edits.",
    ConflictCause.BROKEN: "With the changes of both sides, this file {fault}.",
}
_SETTLE = "Write what should ship, and delete the markers."
_GONE = "{whose} deleted this file, which the port edits. Delete it, or delete the markers to keep it as your own."
_SHOWN_LINES, _SHOWN_CHARACTERS = 3, 300


@dataclass(frozen=True)
class MergedPort:
    port: PendingPort
    rewrites: Rewrites
    shown: Mapping[str, File]
    """The output, by its paths."""
    conflicts: Mapping[str, list[tuple[range, Finding]]]
    """For each output file, the lines of each conflict."""


def place_of(file: FileMerge, move: PinMove) -> str | None:
    """Return a file's output path, or None while the file has no mount. A deleted file keeps its old place."""
    spec, old, new = move.spec, file.file.old_path or "", file.file.path
    was = move.shipped_before.get(old)
    return spec.mounted(new) if new else spec.mounted(move.moved.get(old, old)) or (was.path if was else old)


def merge_port(move: PinMove, merge: PortMerge, wanted: Mapping[str, str], memo: Memo) -> MergedPort:
    """Rewrite the deltas for the merged texts. `wanted` has the maintainer's text for some files, by upstream path."""
    port = PendingPort(DeltaFiles(), move.disk, move.new, memo, move.spec, move.after, move.settings)
    done = reconcile(port, {}, Policy(merge.refit(wanted)))
    port = _with_moved_allowances(done.port, move)
    for delta, old in merge.owned_files():
        item = move.shipped_before[old]
        port = reconcile(port, {item.path: item.file}, Policy(label=Label.like(delta)._replace(on_change=None))).port
    shown, conflicts = port.output(), {}
    for file in merge.files:
        if (hunks := file.texts.conflicts()) and (place := place_of(file, move)):
            text, numbers = with_markers(file.texts, f"{move.whose.removeprefix('the ')} {move.new_rev[:7]}")
            shown[place] = with_text(shown[place], text) if file.file.path else File(text.encode())
            conflicts[place] = [
                (lines, _finding(file, hunk, place, lines.start, move.whose))
                for hunk, lines in zip(hunks, numbers, strict=True)
            ]
    return MergedPort(port, done.rewrites, shown, conflicts)


def _with_moved_allowances(port: PendingPort, move: PinMove) -> PendingPort:
    places = ((move.shipped_before.get(old), port.spec.mounted(new)) for old, new in move.moved.items())
    moved = {item.path: place for item, place in places if item and place and place != item.path}
    changed = {}
    for allowance in [allowance for allowance in port.spec.allow if not allowance.place.inherited]:
        holding = [old for old in moved if allowance.text in (text_of(move.before.files[old].file) or "")]
        files = renamed_globs(allowance.files, moved, list(filter(allowance.files.matches, holding)), {})
        if files != allowance.files.patterns:
            changed[allowance] = {"files": list(files) if len(files) > 1 else files[0]}
    return port.with_files(with_allowances(port.reader, port.spec, changed))


def _finding(file: FileMerge, hunk: Hunk, place: str, line: int, whose: str) -> Finding:
    deltas = file.owners(hunk)
    reasons = "\n".join(f"{delta.id}: {delta.reason}" for delta in deltas[:3])
    template = f"{_WHY[hunk.conflict]} {_SETTLE}" if file.file.path and hunk.conflict else _GONE
    detail = f"{three_texts(file, hunk, whose)}\n{reasons}" if file.file.path else reasons
    message = template.format(whose=whose.capitalize(), fault=hunk.fault)
    return Finding(Code.CONFLICT, place, message, line, deltas[0].id, detail=detail)


def three_texts(file: FileMerge, hunk: Hunk, whose: str) -> str:
    """Show the old, the new and the port's lines one above the other, cut down to where they differ."""
    base, ours, theirs = file.texts.versions(hunk)
    labels = [*[f"{age} {whose.removeprefix('the ')}" for age in ("old", "new")], "port today"]
    width = max(map(len, labels))
    # The old and the new text are cut alike, since the question is what changed between them.
    texts = [
        *where_they_differ((base, theirs), _SHOWN_CHARACTERS),
        where_they_differ((base, ours), _SHOWN_CHARACTERS)[1],
    ]
    return "\n".join(
        f"{label if index == 0 else '':<{width}}{':' if index == 0 else ' '} {line}"
        for label, text in zip(labels, texts, strict=True)
        for index, line in enumerate(text.strip().splitlines()[:_SHOWN_LINES] or ["(nothing here)"])
    )


_NO_REASON = "This edit lies outside every delta. Say why the port needs it, with --reason TEXT."


def hand_edits(disk: Folder, written: Writes, draft: MergedPort) -> dict[str, File | None]:
    """Return the edited files by output path, as they should be now. An editor's line endings and BOM are no edit."""
    output, edits = draft.port.spec.output, {}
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


def _new_files(disk: Folder, written: Writes, draft: MergedPort) -> dict[str, File | None]:
    """Return the files that the maintainer has added. As for `record`, one that git ignores is left out."""
    spec = draft.port.spec
    places = {path: paths.join(spec.output, path) for path in owned_paths(spec, disk) if path not in draft.shown}
    new = [
        Difference(Code.UNDECLARED, path, at, None, disk.read(at))
        for path, at in places.items()
        if at not in written and not spec.keeps(path)
    ]
    ignored = dict(ignored_by_git(disk, spec, new))
    return {file.path: file.found for file in new if file.path not in ignored}


def _with_edits_of(path: str, written: str, edited: str, shown: str) -> str:
    """Carry a hand edit onto the text that changed deltas now give. Where the two clash, the hand edit stays."""
    return edited if shown == written else merge_texts(path, written, edited, shown, EditRules()).text()


def resolved(
    move: PinMove, merge: PortMerge, draft: MergedPort, edits: Writes, reason: str | None, memo: Memo
) -> tuple[MergedPort, list[Finding]]:
    """Return the merge with the maintainer's edits, and the findings that keep an edit from counting."""
    rendered = draft.port.output()
    markers = {
        path: list(marker_findings(path, rendered.get(path), file, path in draft.conflicts))
        for path, file in edits.items()
    }
    settled = {path: file for path, file in edits.items() if not markers[path]}
    files = {place: file for file in merge.files if (place := place_of(file, move)) in settled and place}
    wanted = _resolutions(files, settled)
    done = merge_port(move, merge, wanted, memo) if wanted else draft
    deleted = {place: file for place, file in files.items() if file.file.path is None}
    port = _with_kept_files(done.port, deleted, settled, reason)
    rest = port.differing({path: file for path, file in settled.items() if path not in deleted})
    unexplained = list(_unexplained(port, rest, reason))
    if reason and not unexplained:
        port = reconcile(port, rest, Policy(retire_undone=True, label=Label(reason))).port
    shown = {path: file for path, file in {**draft.shown, **edits}.items() if file}
    conflicts = {path: found for path, found in draft.conflicts.items() if path not in edits}
    return MergedPort(port, done.rewrites, shown, conflicts), [*chain(*markers.values()), *unexplained]


def _resolutions(files: Mapping[str, FileMerge], settled: Writes) -> dict[str, str]:
    """Return the text that each merged file's own deltas should give, by upstream path."""
    return {
        file.file.path: edits_within_deltas(file, text)
        for place, file in files.items()
        if file.file.path and (text := text_of(settled[place])) is not None
    }


def _with_kept_files(
    port: PendingPort, deleted: Mapping[str, FileMerge], settled: Writes, reason: str | None
) -> PendingPort:
    """Declare each file that upstream has deleted, and that the maintainer keeps, as the port's own file."""
    for place, file in deleted.items():
        if (kept := settled[place]) and kept.data.strip():
            like = file.first_owner()
            port = reconcile(
                port, {place: kept}, Policy(label=Label(reason or like.reason, like.entry.get("purpose")))
            ).port
    return port


def _unexplained(port: PendingPort, edits: Writes, reason: str | None) -> Iterator[Finding]:
    for path, file in edits.items():
        item = port.rendered.files.get(path)
        if item and item.source and port.spec.delta(item.steps[0].delta).template:
            message = f"This file is filled in from a template. Make the edit in {item.source}, and undo it here."
            yield Finding(Code.EDITED, path, message)
        elif not reason:
            words = marked_words(text_of(item.file if item else None) or "", text_of(file) or "", 5) if file else ()
            yield Finding(Code.EDITED if file else Code.MISSING, path, _NO_REASON, detail="\n".join(words) or None)
