"""The parts of a three-way merge: two sides' edits set against each other, and the merged hunks."""

import re
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from pstack_sync._text.diff import is_whole_lines, word_diff
from pstack_sync._text.edits import Edit, edited_part, line_at, splice

Range = tuple[int, int]
Clash = Callable[[str, Edit, Edit], bool]
"""Whether two edits of a text, given in their order, are too close to make both."""


class Outcome(Enum):
    CARRIED = auto()
    MADE = auto()
    """Upstream made the same edit."""
    DELETED = auto()
    """Upstream deleted the passage that holds the edit."""
    CONFLICT = auto()


class Placement(NamedTuple):
    """A place that the port edits, and what becomes of the edits."""

    outcome: Outcome
    base: Range
    ours: Range
    edit: Edit
    """Puts our version into upstream's new text."""
    parts: Sequence[Edit]
    """Our edits of the old text."""


def carry_edits(
    base: str, ours: str, theirs: str, insisting: Sequence[Outcome] = (Outcome.CONFLICT, Outcome.DELETED)
) -> str:
    """Make our edits in `theirs`, also those whose outcome is in `insisting`.

    The result is a first try at a delta's new words, which the caller must check against the text that should ship.
    """
    found = placements(base, word_diff(base, ours), word_diff(base, theirs), edits_overlap)
    return splice(
        theirs,
        [
            placement.edit
            for placement in found
            if placement.outcome is Outcome.CARRIED or placement.outcome in insisting
        ],
    )


def edits_overlap(base: str, first: Edit, second: Edit) -> bool:
    if first.end != second.start:
        return first.end > second.start
    whole = is_whole_lines(base, first), is_whole_lines(base, second)
    return first.start == first.end and (
        whole == (False, True) or (whole[0] == whole[1] and second.start == second.end)
    )


def edits_adjoin(base: str, first: Edit, second: Edit) -> bool:
    """Tell whether two edits overlap or are neighbours.

    Only spaces may part neighbours, and a line's end is no space.
    """
    if edits_overlap(base, first, second) or base[first.end : second.start].strip(" \t"):
        return first.end >= second.start
    if is_whole_lines(base, first):
        return is_whole_lines(base, second) and bool(first.text or second.text)
    return all((base[edit.start : edit.end] + edit.text).strip() for edit in (first, second))


def clashing_runs(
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


def placements(base: str, ours: Sequence[Edit], theirs: Sequence[Edit], clash: Clash) -> Iterator[Placement]:
    for our_edits, their_edits, (in_base, in_ours, in_theirs) in clashing_runs(base, ours, theirs, clash):
        if our_edits:
            words = edited_part(base, *in_base, our_edits)
            same = words == edited_part(base, *in_base, their_edits)
            outcome = (
                Outcome.CARRIED
                if not their_edits
                else Outcome.MADE
                if same
                else _of_unlike(base, our_edits, their_edits)
            )
            yield Placement(outcome, in_base, in_ours, Edit(*in_theirs, words), our_edits)


def _of_unlike(base: str, ours: Sequence[Edit], theirs: Sequence[Edit]) -> Outcome:
    def deleted_by(cuts: Sequence[Edit], edits: Sequence[Edit]) -> bool:
        return not any(cut.text.strip() for cut in cuts) and all(any(_holds(base, c, e) for c in cuts) for e in edits)

    if deleted_by(theirs, ours):
        return Outcome.DELETED if any(edit.text.strip() for edit in ours) else Outcome.MADE
    return (
        Outcome.CARRIED
        if deleted_by(ours, theirs) and not any(edit.text.strip() for edit in theirs)
        else Outcome.CONFLICT
    )


def _holds(base: str, cut: Edit, edit: Edit) -> bool:
    """Tell whether an edit lies inside a deletion.

    Lines added at the edge may as well belong to the text that stays.
    """
    if edit.start == edit.end and is_whole_lines(base, edit):
        return bool(base[cut.start : edit.start].strip() and base[edit.end : cut.end].strip())
    return not (base[edit.start : cut.start].strip() or base[cut.end : edit.end].strip())


Settle = Callable[[str, str], str]
"""Gives the text that stands in the place of a conflict, from the port's side and upstream's."""


def take_ours(ours: str, theirs: str) -> str:
    return ours


def take_theirs(ours: str, theirs: str) -> str:
    return theirs


class ConflictCause(Enum):
    """Why lines are a conflict."""

    BOTH_CHANGED = auto()
    DELETED = auto()
    MOVED = auto()
    RULE = auto()
    BROKEN = auto()


class Hunk(NamedTuple):
    """Whole lines that one side changed, or both sides, by their range in each text."""

    base: Range
    ours: Range
    theirs: Range
    edits: Sequence[Edit] = ()
    """What makes the merged lines of upstream's lines."""
    retired: Sequence[tuple[Outcome, Range, Range]] = ()
    """Our edits that end here, each with its range in the base and in ours."""
    conflict: ConflictCause | None = None
    fault: str = ""
    """What would be wrong with the file, if the cause is BROKEN."""

    def as_conflict(self, cause: ConflictCause) -> "Hunk":
        return Hunk(self.base, self.ours, self.theirs, conflict=cause)


class TextMerge(NamedTuple):
    base: str
    ours: str
    theirs: str
    hunks: Sequence[Hunk]

    def conflicts(self) -> list[Hunk]:
        return [hunk for hunk in self.hunks if hunk.conflict]

    def versions(self, hunk: Hunk) -> tuple[str, str, str]:
        """Return a hunk's old lines, the port's and upstream's."""
        return self.base[slice(*hunk.base)], self.ours[slice(*hunk.ours)], self.theirs[slice(*hunk.theirs)]

    def text(self, settle: Settle = take_ours) -> str:
        return splice(self.theirs, [Edit(*hunk.theirs, self.lines_of(hunk, settle)) for hunk in self.hunks])

    def places(self, settle: Settle = take_ours) -> Iterator[Range]:
        """Yield where each conflict stands in the merged text."""
        shift = 0
        for hunk in self.hunks:
            start, size = hunk.theirs[0] + shift, len(self.lines_of(hunk, settle))
            shift = start + size - hunk.theirs[1]
            if hunk.conflict:
                yield start, start + size

    def lines_of(self, hunk: Hunk, settle: Settle = take_ours) -> str:
        if hunk.conflict:
            return settle(*self.versions(hunk)[1:])
        return edited_part(self.theirs, *hunk.theirs, hunk.edits)


def with_markers(merge: "TextMerge", upstream: str) -> tuple[str, list[range]]:
    """Return the text with markers, and the line numbers of each conflict in that text."""

    def between_markers(*sides: str) -> str:
        ours, theirs = (side if side[-1:] in ("", "\n") else f"{side}\n" for side in sides)
        return f"<<<<<<< the port\n{ours}=======\n{theirs}>>>>>>> {upstream}\n"

    text = merge.text(between_markers)
    return text, [range(line_at(text, start), line_at(text, end)) for start, end in merge.places(between_markers)]


def with_our_side(text: str) -> str:
    """Return what an editor leaves of a marked text when the port's side of each conflict is taken."""
    return re.sub(r"(?ms)^<{7} the port\n(.*?)^={7}\n.*?^>{7} [^\n]*\n", r"\1", text)
