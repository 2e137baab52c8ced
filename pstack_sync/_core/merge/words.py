"""Two sides' edits of one text, set against each other word by word."""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from pstack_sync._text.edits import Edit, splice, within
from pstack_sync._text.rewording import is_whole_lines, rewording

Range = tuple[int, int]
Clash = Callable[[str, Edit, Edit], bool]
"""Whether two edits of a text, given in their order, are too close to make both."""


class Fate(Enum):
    CARRIED = auto()
    MADE = auto()
    """Upstream made the same edit."""
    DELETED = auto()
    """Upstream deleted the passage that holds the edit."""
    CONFLICT = auto()


class Spot(NamedTuple):
    """A place that the port edits, and what becomes of the edits."""

    fate: Fate
    base: Range
    ours: Range
    edit: Edit
    """Puts our version into upstream's new text."""
    parts: Sequence[Edit]
    """Our edits of the old text."""


def carried(base: str, ours: str, theirs: str, insisting: Sequence[Fate] = (Fate.CONFLICT, Fate.DELETED)) -> str:
    """Make our edits in `theirs`, also those whose fate is in `insisting`.

    The result is a first try at a delta's new words, which the caller must check against the text that should ship.
    """
    found = spots(base, rewording(base, ours), rewording(base, theirs), overlap)
    return splice(theirs, [spot.edit for spot in found if spot.fate is Fate.CARRIED or spot.fate in insisting])


def overlap(base: str, first: Edit, second: Edit) -> bool:
    if first.end != second.start:
        return first.end > second.start
    whole = is_whole_lines(base, first), is_whole_lines(base, second)
    return first.start == first.end and (
        whole == (False, True) or (whole[0] == whole[1] and second.start == second.end)
    )


def adjoin(base: str, first: Edit, second: Edit) -> bool:
    """Words are neighbours if only spaces part them. The end of a line does not count as a space."""
    if overlap(base, first, second) or base[first.end : second.start].strip(" \t"):
        return first.end >= second.start
    if is_whole_lines(base, first):
        return is_whole_lines(base, second) and bool(first.text or second.text)
    return all((base[edit.start : edit.end] + edit.text).strip() for edit in (first, second))


def grouped(
    base: str, ours: Sequence[Edit], theirs: Sequence[Edit], clash: Clash
) -> Iterator[tuple[list[Edit], list[Edit], list[Range]]]:
    """Yield each run of edits that clash: ours, theirs, and the run's range in the base, in ours and in theirs."""
    # At one place, new lines come before new words.
    ordered = sorted(
        [(edit, side) for side, edits in enumerate((ours, theirs)) for edit in edits],
        key=lambda pair: (pair[0].start, pair[0].end, not is_whole_lines(base, pair[0])),
    )
    groups: list[tuple[list[Edit], list[Edit]]] = []
    for edit, side in ordered:
        if not (groups and groups[-1][1 - side] and clash(base, groups[-1][1 - side][-1], edit)):
            groups.append(([], []))
        groups[-1][side].append(edit)
    shifts = [0, 0]
    for group in groups:
        start, end = min(edits[0].start for edits in group if edits), max(edits[-1].end for edits in group if edits)
        ranges = [(start, end)]
        for side, edits in enumerate(group):
            low = start + shifts[side]
            shifts[side] += sum(len(edit.text) - edit.end + edit.start for edit in edits)
            ranges.append((low, end + shifts[side]))
        yield *group, ranges


def spots(base: str, ours: Sequence[Edit], theirs: Sequence[Edit], clash: Clash) -> Iterator[Spot]:
    for our_edits, their_edits, (in_base, in_ours, in_theirs) in grouped(base, ours, theirs, clash):
        if our_edits:
            words = within(base, *in_base, our_edits)
            same = words == within(base, *in_base, their_edits)
            fate = Fate.CARRIED if not their_edits else Fate.MADE if same else _of_unlike(base, our_edits, their_edits)
            yield Spot(fate, in_base, in_ours, Edit(*in_theirs, words), our_edits)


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
