"""The result of merging one text: the lines that changed, each settled or a conflict."""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from pstack_sync._core.merge.words import Fate, Range
from pstack_sync._text.edits import Edit, splice, within

Settle = Callable[[str, str], str]
"""Gives the text that stands in the place of a conflict, from the port's side and upstream's."""


def take_ours(ours: str, theirs: str) -> str:
    return ours


def take_theirs(ours: str, theirs: str) -> str:
    return theirs


class Cause(Enum):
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
    retired: Sequence[tuple[Fate, Range, Range]] = ()
    """Our edits that end here, each with its range in the base and in ours."""
    conflict: Cause | None = None
    fault: str = ""
    """What would be wrong with the file, if the cause is BROKEN."""

    def as_conflict(self, cause: Cause) -> "Hunk":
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
        return within(self.theirs, *hunk.theirs, hunk.edits)
