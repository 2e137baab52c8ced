"""The port as a merge leaves it: its declarations rewritten, and its output with markers around each conflict."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from pstack_sync._adapters.declarations.revisions import with_allowances, with_rewrites
from pstack_sync._commands.record.edits import declared
from pstack_sync._commands.record.naming import Naming, taken_sources
from pstack_sync._commands.record.reshape import Shape
from pstack_sync._commands.update.passages import side_by_side
from pstack_sync._commands.update.target import Move
from pstack_sync._core.classify import Difference
from pstack_sync._core.derive.draft import Draft
from pstack_sync._core.merge.files import Merged
from pstack_sync._core.merge.markers import marked
from pstack_sync._core.merge.port import PortMerge, conflicting
from pstack_sync._core.merge.revise import renamed
from pstack_sync._core.merge.stages import Rewrites, text_of, with_text
from pstack_sync._core.merge.texts import Spot
from pstack_sync._text.edits import excerpt
from pstack_sync._values.files import File
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.memo import Memo

_BOTH = "{} and the port changed the same words. Write what should ship, and delete the markers."
_DELETED = "{} deleted the text that the port edits here. Delete the markers and what should not ship."
_GONE = "{} deleted this file, which the port edits. Delete it, or delete the markers to keep it as your own."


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
    spec, (old, new) = move.sides.spec, file.file[:2]
    return spec.mounted(new) if new else spec.mounted(move.moved.get(old, old)) or old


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
        if file.conflicts() and (place := place_of(file, move)):
            text, passages = conflicting(file)
            text, numbers = marked(text, passages, f"{sides.whose.removeprefix('the ')} {move.new_rev[:7]}")
            shown[place] = with_text(shown[place], text) if file.file.path else File(text.encode())
            spots = [file.conflicts()[passage.conflicts[0]] for passage in passages]
            conflicts[place] = list(zip(numbers, _findings(file, place, spots, numbers, sides.whose), strict=True))
    return Carried(shape, rewrites, shown, conflicts)


def _with_moved_allowances(shape: Shape, move: Move) -> Shape:
    places = ((move.sides.shipped_before.get(old), shape.spec.mounted(new)) for old, new in move.moved.items())
    moved = {item.path: place for item, place in places if item and place and place != item.path}
    changed = {}
    for allowance in [it for it in shape.spec.allow if not it.place.inherited]:
        holding = [old for old in moved if allowance.text in (text_of(move.sides.before.files[old].file) or "")]
        files = renamed(allowance.files, moved, list(filter(allowance.files.matches, holding)))
        if files != allowance.files.patterns:
            changed[allowance] = {"files": list(files) if len(files) > 1 else files[0]}
    return shape.with_files(with_allowances(shape.reader, shape.spec, changed))


def _made_exact(shape: Shape, file: Merged, wanted: str) -> Shape:
    """Where a later rule would change the wanted words, one more delta follows it, for the same reason."""
    item = shape.rendered.files.get(shape.spec.mounted(file.file.path) or "") if file.file.path else None
    if item is None or item.upstream != file.file.path or text_of(item.file) == wanted:
        return shape
    edit = Difference(Code.EDITED, item.path, "", item.file, with_text(item.file, wanted))
    like = next(iter(file.file.meant.values())).delta
    return declared(replace(shape, edits=[edit]), like.reason, Naming(like.entry.get("purpose")))[0]


def _findings(file: Merged, place: str, spots: list[Spot], numbers: list[range], whose: str) -> Iterator[Finding]:
    for spot, lines in zip(spots, numbers, strict=True):
        deltas = file.owners[spot]
        texts = [excerpt(file.base, *spot.base), excerpt(file.theirs, *spot.edit[:2]), excerpt(file.ours, *spot.ours)]
        deleted = not file.theirs[spot.edit.start : spot.edit.end].strip()
        message = (_GONE if file.file.path is None else _DELETED if deleted else _BOTH).format(whose.capitalize())
        why = "\n".join(f"{delta.id}: {delta.reason}" for delta in deltas[:3])
        shown = side_by_side([it.strip() or "(nothing here)" for it in texts], whose)
        detail = f"{shown}\n{why}" if file.file.path else why
        yield Finding(Code.CONFLICT, place, message, lines.start, deltas[0].id, detail=detail)
