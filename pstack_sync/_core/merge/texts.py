"""The three-way merge of one file's text: git's line merge, and where that conflicts, frontmatter and prose."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pstack_sync._core.merge.checks import checked
from pstack_sync._core.merge.frontmatter import entries, merge_keys
from pstack_sync._core.merge.hunks import Cause, Hunk, TextMerge
from pstack_sync._core.merge.prose import followed, is_gone, is_reworded, merge_prose, only_rewords
from pstack_sync._core.merge.sentences import Side
from pstack_sync._core.merge.words import Fate, Range, Spot, grouped
from pstack_sync._text.edits import Edit, line_bounds, line_starts
from pstack_sync._text.markdown import is_markdown
from pstack_sync._text.nesting import enclosing, headings, labels
from pstack_sync._text.structure import prose_lines


class Edits(NamedTuple):
    """What the merge must know of the port's edits. The functions take a range of the port's text."""

    may_retire: Callable[[Range], bool] = lambda _: False
    """Whether the edits may go unasked, with the text that upstream deleted."""
    is_policy: Callable[[Range], bool] = lambda _: False
    """Whether the edits are a person's decision, which holds only for the sentence that the person read."""
    guarded: Sequence[Range] = ()
    """The ranges of the old text where any change is a conflict."""


def merge(path: str, base: str, ours: str, theirs: str, edits: Edits) -> TextMerge:
    port, upstream = Side(base, ours), Side(base, theirs)
    texts = TextMerge(base, ours, theirs, ())
    settler = _Settler(path, texts, port, upstream, edits)
    hunks, moves = list[Hunk](), dict[int, list[Edit]]()
    for our_edits, their_edits, ranges in grouped(base, port.edits, upstream.edits, _touch):
        hunk = Hunk(ranges[0], ranges[1], ranges[2])
        if their_edits and any(_reaches(bounds, hunk.base) for bounds in edits.guarded):
            hunk = hunk.as_conflict(Cause.RULE)
        elif our_edits and their_edits:
            hunk, moved = settler.settled(hunk)
            moves |= {len(hunks): moved} if moved else {}
        elif our_edits:
            hunk = hunk._replace(edits=[Edit(*hunk.theirs, texts.versions(hunk)[1])])
        hunks.append(hunk)
    if not (edits.guarded or (port.edits and upstream.edits)):
        return texts._replace(hunks=hunks)
    with_moves = settler.with_moves(hunks, [edit for moved in moves.values() for edit in moved]) if moves else None
    if (
        with_moves
        and not (merged := checked(path, texts._replace(hunks=with_moves), port, upstream, edits.is_policy)).conflicts()
    ):
        return merged
    # A move ties two hunks together, so it is not followed where one side of a conflict could undo half of it.
    hunks = [hunk.as_conflict(Cause.MOVED) if index in moves else hunk for index, hunk in enumerate(hunks)]
    return checked(path, texts._replace(hunks=hunks), port, upstream, edits.is_policy)


def _touch(base: str, first: Edit, second: Edit) -> bool:
    return second.start <= first.end


def _reaches(guarded: Range, changed: Range) -> bool:
    """An empty range is where a rule deleted lines, so a change on either side of it counts."""
    if guarded[0] == guarded[1]:
        return changed[0] <= guarded[0] <= changed[1]
    return changed[0] < guarded[1] and guarded[0] < changed[1]


class _Settler:
    """Settles the hunks that both sides changed."""

    def __init__(self, path: str, texts: TextMerge, ours: Side, theirs: Side, edits: Edits) -> None:
        self._is_markdown, self._texts, self._edits = is_markdown(path), texts, edits
        self._ours, self._theirs = ours, theirs
        self._prose: dict[str, tuple[list[int], dict[int, str]]] = {}

    def settled(self, hunk: Hunk) -> tuple[Hunk, list[Edit]]:
        """Return the hunk, and those of its edits that follow their sentences to other lines."""
        base, ours, theirs = self._texts.versions(hunk)
        if ours == theirs:
            return hunk._replace(retired=[(Fate.MADE, hunk.base, hunk.ours)]), []
        if self._is_markdown:
            was, mine, new = (entries(text, bounds) for text, bounds in self._places(hunk))
            if (
                was is not None
                and mine is not None
                and new is not None
                and (keys := merge_keys(was, mine, new)) is not None
            ):
                return hunk._replace(edits=[Edit(*hunk.theirs, keys)]), []
            if self._is_prose(hunk) and (spots := merge_prose(base, ours, theirs, self._ours, self._theirs)):
                return self._by_words(hunk, spots)
        return hunk.as_conflict(Cause.BOTH_CHANGED if theirs.strip() else Cause.DELETED), []

    def _by_words(self, hunk: Hunk, spots: Sequence[Spot]) -> tuple[Hunk, list[Edit]]:
        base = self._texts.versions(hunk)[0]
        edits, retired, moves = [], [], []
        for spot in spots:
            in_base, in_ours = _shifted(spot.base, hunk.base[0]), _shifted(spot.ours, hunk.ours[0])
            is_policy = self._edits.is_policy(in_ours)
            if spot.fate is Fate.CARRIED:
                if is_policy and is_reworded(base, spot, self._theirs):
                    return hunk.as_conflict(Cause.BOTH_CHANGED), []
                edits.append(Edit(*_shifted(spot.edit[:2], hunk.theirs[0]), spot.edit.text))
                if self._is_relabelled(in_base[0], edits[-1].start, is_policy):
                    return hunk.as_conflict(Cause.MOVED), []
            elif spot.fate is Fate.DELETED and not is_gone(base, spot, self._theirs):
                moved = followed(base, spot, self._theirs)
                if moved is None or any(
                    self._leaves_its_place(hunk.base[0] + was.start, now.start, is_policy)
                    for was, now in zip(spot.parts, moved, strict=True)
                ):
                    return hunk.as_conflict(Cause.MOVED), []
                moves += moved
            elif spot.fate is Fate.MADE or (self._edits.may_retire(in_ours) and only_rewords(base, spot, self._ours)):
                retired.append((spot.fate, in_base, in_ours))
            else:
                return hunk.as_conflict(Cause.DELETED), []
        return hunk._replace(edits=edits, retired=retired), moves

    def _is_relabelled(self, was: int, now: int, is_policy: bool) -> bool:
        """Tell whether an edit's text would be about another case. The offsets are in the old and the new text."""
        return _is_other_context(labels(self._texts.base, was), labels(self._texts.theirs, now), is_policy)

    def _leaves_its_place(self, was: int, now: int, is_policy: bool) -> bool:
        """A translation may follow its sentence into another section, and a policy may not."""
        old, new = _parents(self._texts.base, was, is_policy), _parents(self._texts.theirs, now, is_policy)
        return _is_other_context(old, new, is_policy) or self._is_relabelled(was, now, is_policy)

    def with_moves(self, hunks: Sequence[Hunk], moves: Sequence[Edit]) -> list[Hunk] | None:
        """Give each edit to the hunk that its sentence moved to. None unless each has a place of its own in prose."""
        placed, left = [], len(moves)
        for hunk in hunks:
            arriving = [edit for edit in moves if hunk.theirs[0] <= edit.start and edit.end <= hunk.theirs[1]]
            edits = sorted([*hunk.edits, *arriving])
            if arriving and self._is_prose(hunk) and all(one.end < other.start for one, other in pairwise(edits)):
                hunk, left = hunk._replace(edits=edits), left - len(arriving)
            placed.append(hunk)
        return None if left else placed

    def _places(self, hunk: Hunk) -> Iterator[tuple[str, Range]]:
        return zip(self._texts[:3], hunk[:3], strict=True)

    def _is_prose(self, hunk: Hunk) -> bool:
        """Rows of a table count only under one header, since under another a cell may mean something else."""
        headers = set()
        for text, (start, end) in self._places(hunk):
            if text not in self._prose:
                self._prose[text] = line_starts(text), prose_lines(text)
            starts, prose = self._prose[text]
            headers |= set(map(prose.get, range(bisect_left(starts, start), bisect_left(starts, end))))
        return None not in headers and len(headers - {""}) <= 1


def _is_other_context(old: set[str], new: set[str], is_policy: bool) -> bool:
    """No edit may lose a label or a parent, and a policy edit may not gain one."""
    return old != new if is_policy else not old <= new


def _parents(text: str, at: int, with_headings: bool) -> set[str]:
    start, end = line_bounds(text, at, at)
    return {*enclosing(text, start, text[start:end], True), *(headings(text, start, True) if with_headings else ())}


def _shifted(bounds: Range, by: int) -> Range:
    return bounds[0] + by, bounds[1] + by
