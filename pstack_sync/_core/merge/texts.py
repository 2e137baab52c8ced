"""The three-way merge of one text: by lines as git does it, and where that conflicts, by words."""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from itertools import accumulate
from typing import NamedTuple

from pstack_sync._text.diff import likeness
from pstack_sync._text.edits import Edit, lines, splice, within
from pstack_sync._text.line_diff import line_blocks
from pstack_sync._text.rewording import is_whole_lines, rewording, sentence_bounds, sentences

Range = tuple[int, int]
_Clash = Callable[[str, Edit, Edit], bool]

_MOVED = 0.7  # the likeness from which a new sentence is a deleted one that has moved


class Fate(Enum):
    CARRIED = auto()
    MADE = auto()
    """Upstream made the same edit."""
    DELETED = auto()
    """Upstream deleted the passage that holds it."""
    CONFLICT = auto()


class Spot(NamedTuple):
    """An edit of ours, and what becomes of it."""

    fate: Fate
    base: Range
    ours: Range
    edit: Edit
    """Puts our version into upstream's new text."""


def merge(base: str, ours: str, theirs: str) -> list[Spot]:
    by_lines = list(_spots(base, _line_edits(base, ours), _line_edits(base, theirs), _touch))
    if all(spot.fate in (Fate.CARRIED, Fate.MADE) and _is_plain(spot, theirs) for spot in by_lines):
        return by_lines
    return by_words(base, ours, theirs)


def by_words(base: str, ours: str, theirs: str, neighbours_clash: bool = True) -> list[Spot]:
    upstream = rewording(base, theirs)
    spots = list(_spots(base, rewording(base, ours), upstream, _adjoin if neighbours_clash else _overlap))
    return _with_moves(spots, base, ours, theirs, upstream)


def merged(theirs: str, spots: Sequence[Spot], insisting: Sequence[Fate] = (Fate.CONFLICT,)) -> str:
    """Upstream's text with our edits. Ours stand also where their fate is one of `insisting`."""
    return splice(theirs, [spot.edit for spot in spots if spot.fate is Fate.CARRIED or spot.fate in insisting])


def carried(base: str, ours: str, theirs: str, insisting: Sequence[Fate] = (Fate.CONFLICT, Fate.DELETED)) -> str:
    """A merge that always has a result."""
    return ours if base == theirs else merged(theirs, by_words(base, ours, theirs, False), insisting)


def _is_plain(spot: Spot, theirs: str) -> bool:
    """Git takes two edits for the same one only if they give the same text."""
    return spot.fate is Fate.CARRIED or theirs[spot.edit.start : spot.edit.end] == spot.edit.text


def _line_edits(old: str, new: str) -> list[Edit]:
    a, b = lines(old), lines(new)
    starts = list(accumulate(map(len, a), initial=0))
    return [Edit(starts[i], starts[i_end], "".join(b[j:j_end])) for i, i_end, j, j_end in line_blocks(a, b)]


def _touch(base: str, first: Edit, second: Edit) -> bool:
    return second.start <= first.end


def _overlap(base: str, first: Edit, second: Edit) -> bool:
    if first.end != second.start:
        return first.end > second.start
    whole = is_whole_lines(base, first), is_whole_lines(base, second)
    return first.start == first.end and (
        whole == (False, True) or (whole[0] == whole[1] and second.start == second.end)
    )


def _adjoin(base: str, first: Edit, second: Edit) -> bool:
    """Words are neighbours if only spaces part them. The end of a line does not count as one."""
    if _overlap(base, first, second) or base[first.end : second.start].strip(" \t"):
        return first.end >= second.start
    if is_whole_lines(base, first):
        return is_whole_lines(base, second) and bool(first.text or second.text)
    return all((base[edit.start : edit.end] + edit.text).strip() for edit in (first, second))


def _spots(base: str, ours: Sequence[Edit], theirs: Sequence[Edit], clash: _Clash) -> Iterator[Spot]:
    # At one place, new lines come before new words.
    ordered = sorted(
        [(edit, side) for side, edits in enumerate((ours, theirs)) for edit in edits],
        key=lambda it: (it[0].start, it[0].end, not is_whole_lines(base, it[0])),
    )
    groups: list[tuple[list[Edit], list[Edit]]] = []
    for edit, side in ordered:
        if not (groups and groups[-1][1 - side] and clash(base, groups[-1][1 - side][-1], edit)):
            groups.append(([], []))
        groups[-1][side].append(edit)
    our_shift = their_shift = 0
    for group in groups:
        start, end = min(side[0].start for side in group if side), max(side[-1].end for side in group if side)
        mine, other = (within(base, start, end, side) for side in group)
        if group[0]:
            fate = Fate.CARRIED if not group[1] else Fate.MADE if mine == other else _of_unlike(base, *group)
            edit = Edit(start + their_shift, start + their_shift + len(other), mine)
            yield Spot(fate, (start, end), (start + our_shift, start + our_shift + len(mine)), edit)
        our_shift, their_shift = our_shift + len(mine) - (end - start), their_shift + len(other) - (end - start)


def _of_unlike(base: str, ours: Sequence[Edit], theirs: Sequence[Edit]) -> Fate:
    def deleted_by(cuts: Sequence[Edit], edits: Sequence[Edit]) -> bool:
        return not any(cut.text.strip() for cut in cuts) and all(any(_holds(base, c, e) for c in cuts) for e in edits)

    if deleted_by(theirs, ours):
        return Fate.DELETED if any(edit.text.strip() for edit in ours) else Fate.MADE
    return Fate.CARRIED if deleted_by(ours, theirs) and not any(it.text.strip() for it in theirs) else Fate.CONFLICT


def _holds(base: str, cut: Edit, edit: Edit) -> bool:
    """Lines that were added at the edge of a cut may as well belong to the text that stays."""
    if edit.start == edit.end and is_whole_lines(base, edit):
        return bool(base[cut.start : edit.start].strip() and base[edit.end : cut.end].strip())
    return not (base[edit.start : cut.start].strip() or base[cut.end : edit.end].strip())


def _with_moves(spots: Sequence[Spot], base: str, ours: str, theirs: str, upstream: Sequence[Edit]) -> list[Spot]:
    """A passage that is deleted here and added there takes our edits along."""
    lost = [spot for spot in spots if spot.fate in (Fate.DELETED, Fate.MADE) and not _is_plain(spot, theirs)]
    if not lost:
        return list(spots)
    shifts = accumulate((len(edit.text) - edit.end + edit.start for edit in upstream), initial=0)
    added = [(it.start + by, it.start + by + len(it.text)) for it, by in zip(upstream, shifts, strict=False) if it.text]
    new = sorted({part for low, high in added for part in sentences(theirs, *sentence_bounds(theirs, low, high))})
    found = [spot for spot in spots if spot not in lost]
    for spot in lost:
        was, mine = base[slice(*spot.base)], spot.edit.text
        parts = [_moved(was, edit, theirs, new) for edit in rewording(was, mine)]
        edits = [part for part in parts if isinstance(part, Edit)]
        taken = any(it.start < other.edit.end and other.edit.start < it.end for it in edits for other in found)
        if Fate.CONFLICT in parts or taken or (edits and len(set(edits)) < len(parts)):
            found.append(spot._replace(fate=Fate.CONFLICT))
        else:
            found += [spot._replace(fate=Fate.CARRIED, edit=edit) for edit in edits] or [spot]
    return sorted(found, key=lambda spot: spot.edit[:2])


def _moved(was: str, edit: Edit, theirs: str, new: Sequence[Range]) -> Edit | Fate:
    """The edit in the one new sentence that continues its own."""
    inside = edit.start if edit.start < edit.end else max(0, len(was[: edit.start].rstrip()) - 1)
    start, end = sentence_bounds(was, inside, edit.end)
    old = was[start:end]
    parts = [old[low:high] for low, high in sentences(old, 0, len(old))]
    alike = [(low, high) for low, high in new if any(likeness(part, theirs[low:high]) >= _MOVED for part in parts)]
    if not alike:
        return Fate.DELETED
    at = [low for low, _ in alike if theirs.startswith(old, low)]
    if len(at) == 1:
        return Edit(at[0] + edit.start - start, at[0] + edit.end - start, edit.text)
    low, high = alike[0]
    own = Edit(edit.start - start, edit.end - start, edit.text)
    spots = list(_spots(old, [own], rewording(old, theirs[low:high]), _adjoin))
    if len(alike) > 1 or spots[0].fate is not Fate.CARRIED:
        return Fate.CONFLICT
    return Edit(low + spots[0].edit.start, low + spots[0].edit.end, spots[0].edit.text)
