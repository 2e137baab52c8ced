"""The port as a merge leaves it: its declarations rewritten, and its output with markers around each conflict."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from pstack_sync._adapters.declarations.revisions import with_allowances, with_rewrites
from pstack_sync._commands.record.edits import declared
from pstack_sync._commands.record.naming import Naming, taken_sources
from pstack_sync._commands.record.reshape import Shape
from pstack_sync._commands.update.target import Move
from pstack_sync._core.classify import Difference
from pstack_sync._core.derive.draft import Draft
from pstack_sync._core.merge.hunks import Cause, Hunk
from pstack_sync._core.merge.markers import marked
from pstack_sync._core.merge.merged import Merged
from pstack_sync._core.merge.port import PortMerge
from pstack_sync._core.merge.revise import renamed
from pstack_sync._core.merge.stages import Rewrites, text_of, with_text
from pstack_sync._text.edits import where_they_differ
from pstack_sync._values.files import File
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.memo import Memo

_WHY = {
    Cause.BOTH_CHANGED: "{whose} and the port both changed these lines.",
    Cause.DELETED: "{whose} deleted the text that the port edits here.",
    Cause.MOVED: "Text has moved, or what is around it has changed, so an edit may belong elsewhere.",
    Cause.RULE: "{whose} reworded or deleted text that a policy rule edits.",
    Cause.BROKEN: "With the changes of both sides, this file {fault}.",
}
_SETTLE = "Write what should ship, and delete the markers."
_GONE = "{whose} deleted this file, which the port edits. Delete it, or delete the markers to keep it as your own."
_SHOWN_LINES, _SHOWN_CHARACTERS = 3, 300


@dataclass(frozen=True)
class Carried:
    shape: Shape
    rewrites: Rewrites
    shown: Mapping[str, File]
    """The output, by its paths."""
    conflicts: Mapping[str, list[tuple[range, Finding]]]
    """For each file of it, the lines of each conflict."""


def place_of(file: Merged, move: Move) -> str | None:
    """None while it has no mount. A deleted file's conflict stands where the file did."""
    spec, old, new = move.sides.spec, file.file.old_path or "", file.file.path
    was = move.sides.shipped_before.get(old)
    return spec.mounted(new) if new else spec.mounted(move.moved.get(old, old)) or (was.path if was else old)


def carry(move: Move, merge: PortMerge, wanted: Mapping[str, str], memo: Memo) -> Carried:
    """`wanted` has the maintainer's text for some files, by upstream path."""
    sides = move.sides
    shape = Shape(sides.disk, sides.new, memo, sides.spec, sides.after, (), move.settings)
    taken = taken_sources(sides.disk, sides.spec)
    rewrites = merge.rewrites(wanted, Draft("", [*[it.id for it in sides.spec.deltas], *sides.spec.dropped()], taken))
    shape = shape.with_files(with_rewrites(shape.reader, sides.spec, rewrites))
    shape = _with_moved_allowances(shape, move)
    for file in merge.files:
        shape = _made_exact(shape, file, wanted.get(file.file.path or "", merge.text(file)))
    shown, conflicts = {path: item.file for path, item in shape.rendered.files.items()}, {}
    for file in merge.files:
        if (hunks := file.texts.conflicts()) and (place := place_of(file, move)):
            text, numbers = marked(file.texts, f"{sides.whose.removeprefix('the ')} {move.new_rev[:7]}")
            shown[place] = with_text(shown[place], text) if file.file.path else File(text.encode())
            conflicts[place] = [
                (lines, _finding(file, hunk, place, lines.start, sides.whose))
                for hunk, lines in zip(hunks, numbers, strict=True)
            ]
    return Carried(shape, rewrites, shown, conflicts)


def _with_moved_allowances(shape: Shape, move: Move) -> Shape:
    places = ((move.sides.shipped_before.get(old), shape.spec.mounted(new)) for old, new in move.moved.items())
    moved = {item.path: place for item, place in places if item and place and place != item.path}
    changed = {}
    for allowance in [it for it in shape.spec.allow if not it.place.inherited]:
        holding = [old for old in moved if allowance.text in (text_of(move.sides.before.files[old].file) or "")]
        files = renamed(allowance.files, moved, list(filter(allowance.files.matches, holding)), {})
        if files != allowance.files.patterns:
            changed[allowance] = {"files": list(files) if len(files) > 1 else files[0]}
    return shape.with_files(with_allowances(shape.reader, shape.spec, changed))


def _made_exact(shape: Shape, file: Merged, wanted: str) -> Shape:
    """Where a later rule would change the wanted words, one more delta follows it, for the same reason."""
    item = shape.rendered.files.get(shape.spec.mounted(file.file.path) or "") if file.file.path else None
    if item is None or item.upstream != file.file.path or text_of(item.file) == wanted:
        return shape
    edit = Difference(Code.EDITED, item.path, "", item.file, with_text(item.file, wanted))
    like = file.first_owner()
    return declared(replace(shape, edits=[edit]), like.reason, Naming(like.entry.get("purpose")))[0]


def _finding(file: Merged, hunk: Hunk, place: str, line: int, whose: str) -> Finding:
    deltas = file.owners(hunk)
    reasons = "\n".join(f"{delta.id}: {delta.reason}" for delta in deltas[:3])
    template = f"{_WHY[hunk.conflict]} {_SETTLE}" if file.file.path and hunk.conflict else _GONE
    detail = f"{three_texts(file, hunk, whose)}\n{reasons}" if file.file.path else reasons
    message = template.format(whose=whose.capitalize(), fault=hunk.fault)
    return Finding(Code.CONFLICT, place, message, line, deltas[0].id, detail=detail)


def three_texts(file: Merged, hunk: Hunk, whose: str) -> str:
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
