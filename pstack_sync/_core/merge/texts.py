"""The three-way merge of one file's text: git's line merge, then keys and words, then checks of the result."""

import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from pstack_sync._core.merge.hunks import (
    ConflictCause,
    Hunk,
    Outcome,
    Placement,
    Range,
    TextMerge,
    clashing_runs,
    take_theirs,
)
from pstack_sync._core.merge.prose import follow_sentences, is_gone, is_reworded, merge_prose, only_rewords
from pstack_sync._core.merge.sentences import Side, count_sentences, words
from pstack_sync._text.edits import Edit, line_bounds, line_starts, lines
from pstack_sync._text.markdown import header_bounds, is_markdown
from pstack_sync._text.structure import (
    QUOTED,
    cells,
    enclosing,
    faults,
    headings,
    labels,
    prose_lines,
    step_numbers,
    surroundings,
)


class EditRules(NamedTuple):
    """What the merge must know of the port's edits. The functions take a range of the port's text."""

    may_retire: Callable[[Range], bool] = lambda _: False
    """Whether the edits may go unasked, with the text that upstream deleted."""
    is_policy: Callable[[Range], bool] = lambda _: False
    """Whether the edits are a person's decision, which holds only for the sentence that the person read."""
    guarded: Sequence[Range] = ()
    """The ranges of the old text where any change is a conflict."""


def merge(path: str, base: str, ours: str, theirs: str, edits: EditRules) -> TextMerge:
    port, upstream = Side(base, ours), Side(base, theirs)
    texts = TextMerge(base, ours, theirs, ())
    settler = _Settler(path, texts, port, upstream, edits)
    hunks, moves = list[Hunk](), dict[int, list[Edit]]()
    for our_edits, their_edits, ranges in clashing_runs(base, port.edits, upstream.edits, _touch):
        hunk = Hunk(ranges[0], ranges[1], ranges[2])
        if their_edits and any(_reaches(bounds, hunk.base) for bounds in edits.guarded):
            hunk = hunk.as_conflict(ConflictCause.RULE)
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
        and not (
            merged := check_merge(path, texts._replace(hunks=with_moves), port, upstream, edits.is_policy)
        ).conflicts()
    ):
        return merged
    # A move ties two hunks together, so it is not followed where one side of a conflict could undo half of it.
    hunks = [hunk.as_conflict(ConflictCause.MOVED) if index in moves else hunk for index, hunk in enumerate(hunks)]
    return check_merge(path, texts._replace(hunks=hunks), port, upstream, edits.is_policy)


def _touch(base: str, first: Edit, second: Edit) -> bool:
    return second.start <= first.end


def _reaches(guarded: Range, changed: Range) -> bool:
    """Tell whether a change touches a guarded range. An empty range is a deletion, so both neighbours count."""
    if guarded[0] == guarded[1]:
        return changed[0] <= guarded[0] <= changed[1]
    return changed[0] < guarded[1] and guarded[0] < changed[1]


class _Settler:
    """Settles the hunks that both sides changed."""

    def __init__(self, path: str, texts: TextMerge, ours: Side, theirs: Side, edits: EditRules) -> None:
        self._is_markdown, self._texts, self._edits = is_markdown(path), texts, edits
        self._ours, self._theirs = ours, theirs
        self._prose: dict[str, tuple[list[int], dict[int, str]]] = {}

    def settled(self, hunk: Hunk) -> tuple[Hunk, list[Edit]]:
        """Return the hunk, and those of its edits that follow their sentences to other lines."""
        base, ours, theirs = self._texts.versions(hunk)
        if ours == theirs:
            return hunk._replace(retired=[(Outcome.MADE, hunk.base, hunk.ours)]), []
        if self._is_markdown:
            was, mine, new = (entries(text, bounds) for text, bounds in self._places(hunk))
            if (
                was is not None
                and mine is not None
                and new is not None
                and (keys := merge_keys(was, mine, new)) is not None
            ):
                return hunk._replace(edits=[Edit(*hunk.theirs, keys)]), []
            if self._is_prose(hunk) and (found := merge_prose(base, ours, theirs, self._ours, self._theirs)):
                return self._by_words(hunk, found)
        return hunk.as_conflict(ConflictCause.BOTH_CHANGED if theirs.strip() else ConflictCause.DELETED), []

    def _by_words(self, hunk: Hunk, found: Sequence[Placement]) -> tuple[Hunk, list[Edit]]:
        base = self._texts.versions(hunk)[0]
        edits, retired, moves = [], [], []
        for placement in found:
            in_base, in_ours = _shifted(placement.base, hunk.base[0]), _shifted(placement.ours, hunk.ours[0])
            is_policy = self._edits.is_policy(in_ours)
            if placement.outcome is Outcome.CARRIED:
                if is_policy and is_reworded(base, placement, self._theirs):
                    return hunk.as_conflict(ConflictCause.BOTH_CHANGED), []
                edits.append(Edit(*_shifted(placement.edit[:2], hunk.theirs[0]), placement.edit.text))
                if self._is_relabelled(in_base[0], edits[-1].start, is_policy):
                    return hunk.as_conflict(ConflictCause.MOVED), []
            elif placement.outcome is Outcome.DELETED and not is_gone(base, placement, self._theirs):
                moved = follow_sentences(base, placement, self._theirs)
                if moved is None or any(
                    self._leaves_its_place(hunk.base[0] + was.start, now.start, is_policy)
                    for was, now in zip(placement.parts, moved, strict=True)
                ):
                    return hunk.as_conflict(ConflictCause.MOVED), []
                moves += moved
            elif placement.outcome is Outcome.MADE or (
                self._edits.may_retire(in_ours) and only_rewords(base, placement, self._ours)
            ):
                retired.append((placement.outcome, in_base, in_ours))
            else:
                return hunk.as_conflict(ConflictCause.DELETED), []
        return hunk._replace(edits=edits, retired=retired), moves

    def _is_relabelled(self, was: int, now: int, is_policy: bool) -> bool:
        """Tell whether an edit's text would be about another case. The offsets are in the old and the new text."""
        return _is_other_context(labels(self._texts.base, was), labels(self._texts.theirs, now), is_policy)

    def _leaves_its_place(self, was: int, now: int, is_policy: bool) -> bool:
        """Tell whether an edit would change context.

        A translation may follow its sentence to another section; a policy may not.
        """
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
        """Tell whether a hunk is all prose.

        Rows of a table count only under one header, which gives the cells their meaning.
        """
        headers = set()
        for text, (start, end) in self._places(hunk):
            if text not in self._prose:
                self._prose[text] = line_starts(text), prose_lines(text)
            starts, prose = self._prose[text]
            headers |= set(map(prose.get, range(bisect_left(starts, start), bisect_left(starts, end))))
        return None not in headers and len(headers - {""}) <= 1


def _is_other_context(old: set[str], new: set[str], is_policy: bool) -> bool:
    """Tell whether an edit would lose a label or a parent, or a policy edit would gain either."""
    return old != new if is_policy else not old <= new


def _parents(text: str, at: int, with_headings: bool) -> set[str]:
    start, end = line_bounds(text, at, at)
    return {*enclosing(text, start, text[start:end], True), *(headings(text, start, True) if with_headings else ())}


def _shifted(bounds: Range, by: int) -> Range:
    return bounds[0] + by, bounds[1] + by


_ENTRY = re.compile(r"([\w-]+):.*\n(?:[ \t].*\n|- .*\n)*")


def key_bounds(text: str) -> list[Range]:
    """Return the lines of each key of the frontmatter."""
    header = header_bounds(text)
    return [match.span() for match in _ENTRY.finditer(text, *header)] if header else []


def entries(text: str, bounds: Range) -> dict[str, str] | None:
    """Return the lines of each key in a range. None unless the range holds only whole keys of the frontmatter."""
    header, (at, end) = header_bounds(text), bounds
    if not (header and header[0] <= at and end <= header[1]):
        return None
    found = {}
    while at < end and (match := _ENTRY.match(text, at, header[1])) and match[1] not in found:
        found[match[1]], at = match[0], match.end()
    return found if at == end and (at == header[1] or _ENTRY.match(text, at)) else None


def merge_keys(base: dict[str, str], ours: dict[str, str], theirs: dict[str, str]) -> str | None:
    """Return the merged lines. None if both sides changed or removed one key, or the port reordered the keys."""
    edited = [name for name in base | ours if ours.get(name) != base.get(name)]
    if any(theirs.get(name) not in (base.get(name), ours.get(name)) for name in edited):
        return None
    if base.keys() - ours.keys() - theirs.keys():  # A side may have renamed that key.
        return None
    if [name for name in ours if name in base] != [name for name in base if name in ours]:
        return None
    order, at = list(theirs), 0
    for name in ours:
        if name not in order:
            order.insert(at, name)
        at = order.index(name) + 1
    return "".join((ours if name in edited else theirs).get(name, "") for name in order)


_SENTENCE = 3  # words. Anything shorter may well stand twice.


def check_merge(
    path: str, merged: TextMerge, ours: Side, theirs: Side, is_policy: Callable[[Range], bool]
) -> TextMerge:
    unwanted = {*_unwanted(ours, theirs), *_unwanted(theirs, ours)}
    if ours.sentences.is_exhausted() or theirs.sentences.is_exhausted():
        return _joined(merged, 0, len(merged.hunks), "has too many changes to tell which sentence is which")
    by_us, by_them = Rearrangement(path, ours), Rearrangement(path, theirs)

    def is_misplaced(hunk: Hunk) -> bool:
        base, mine, new = merged.versions(hunk)
        return mine != new and (
            (new != base and by_us.displaces(hunk.base, hunk.ours, new))
            or (mine != base and by_them.displaces(hunk.base, hunk.theirs, mine, is_policy(hunk.ours)))
        )

    hunks = [
        hunk.as_conflict(ConflictCause.MOVED)
        if not hunk.conflict and (is_misplaced(hunk) or _revives(merged, hunk, unwanted))
        else hunk
        for hunk in merged.hunks
    ]
    return _without_new_faults(path, merged._replace(hunks=hunks), ours, theirs)


def _unwanted(remover: Side, mover: Side) -> Iterator[tuple[str, str | None]]:
    """Yield the mover's version of each sentence that the remover took out.

    If the remover only reworded the sentence, the old sentence comes along. In its place, both rewordings may merge.
    """
    removing, moving = remover.sentences, mover.sentences
    for sentence in removing.removed:
        if moving.old[sentence] == moving.new[sentence] == 1:
            yield sentence, None
        elif sentence not in moving.new and removing.new.keys().isdisjoint(versions := moving.successors(sentence)):
            yield from ((version, sentence if removing.successors(sentence) else None) for version in versions)


def _revives(merged: TextMerge, hunk: Hunk, unwanted: Collection[tuple[str, str | None]]) -> bool:
    """Tell whether a sentence that one side took out comes back, because the other side moved the sentence."""
    had, has = count_sentences(merged.versions(hunk)[0]), count_sentences(merged.lines_of(hunk))
    return any(sentence in has and origin not in had for sentence, origin in unwanted)


def _without_new_faults(path: str, merged: TextMerge, ours: Side, theirs: Side) -> TextMerge:
    """Make one conflict of as few hunks as it takes for the file to be sound, whichever side a person takes."""
    known = faults(path, ours.text) | faults(path, theirs.text)

    def first_fault(start: int, end: int) -> str | None:
        tried = _joined(merged, start, end, "")
        texts = dict.fromkeys([tried.text(), tried.text(take_theirs)])
        found = ([*(faults(path, text) - known), *_doubled(path, text, ours, theirs)] for text in texts)
        return next((listed[0] for listed in found if listed), None)

    if (fault := first_fault(0, 0)) is None:
        return merged
    # With all hunks in one conflict, each side is its author's whole file, so both searches have an answer.
    end = bisect_left(range(len(merged.hunks)), True, key=lambda end: first_fault(0, end) is None)
    start = bisect_left(range(1, end), True, key=lambda start: first_fault(start, end) is not None)
    return _joined(merged, start, end, fault)


def _doubled(path: str, text: str, ours: Side, theirs: Side) -> Iterator[str]:
    """Find what each side has once and the merge twice, since both moved it, or both added it to a document."""
    for sentence, count in count_sentences(text).items():
        is_distinct = sentence in ours.sentences.old or (is_markdown(path) and len(words(sentence)) >= _SENTENCE)
        if count > 1 and ours.sentences.new[sentence] == theirs.sentences.new[sentence] == 1 and is_distinct:
            yield f'has "{sentence}" twice'


def _joined(merged: TextMerge, start: int, end: int, fault: str) -> TextMerge:
    """Make one conflict of the hunks from `start` up to `end`."""
    if start == end:
        return merged
    first, last = merged.hunks[start], merged.hunks[end - 1]
    ranges = (first.base[0], last.base[1]), (first.ours[0], last.ours[1]), (first.theirs[0], last.theirs[1])
    conflict = Hunk(*ranges, conflict=ConflictCause.BROKEN, fault=fault)
    return merged._replace(hunks=[*merged.hunks[:start], conflict, *merged.hunks[end:]])


_Parents = Callable[[str, int], Iterable[str]]
_STEP_REFERENCE = re.compile(r"(?i)\b(?:step|phase|stage)s? (\w+)")


class Rearrangement:
    def __init__(self, path: str, side: Side) -> None:
        self._is_markdown, self._base, self._text = is_markdown(path), side.base, side.text
        removed = {line for edit in side.edits for line in lines(side.base[edit.start : edit.end])}
        self._moved = removed & {line for edit in side.edits for line in lines(edit.text) if line.strip()}
        self._lines = set(lines(side.text))
        self._layouts = [(line_starts(text), surroundings(path, text)) for text in (side.base, side.text)]
        was, now = step_numbers(side.base), step_numbers(side.text)
        self._renumbered = {number for step, number in was.items() if now.get(step, number) != number}

    def displaces(self, in_base: Range, in_side: Range, edited: str, is_policy: bool = False) -> bool:
        """Tell whether this side's changes alter the meaning of `edited`, the other side's version of the lines."""
        old_references = _STEP_REFERENCE.findall(self._base[slice(*in_base)])
        # In code and data, a new line above an edit changes what the edit means. In prose it rarely does.
        is_code = not self._is_markdown or QUOTED in _neighbours(self._layouts[0], in_base)
        checks = [
            (partial(enclosing, line=edited, markdown=self._is_markdown), is_policy or is_code),
            (partial(headings, markdown=self._is_markdown), is_policy or not self._is_markdown),
        ]
        return (
            any(self._has_other_parents(*check, *at) for check in checks for at in zip(in_base, in_side, strict=True))
            or self._has_other_surroundings(in_base, in_side)
            or not self._renumbered.isdisjoint(set(_STEP_REFERENCE.findall(edited)).difference(old_references))
        )

    def _has_other_parents(self, parents: _Parents, is_strict: bool, in_base: int, in_side: int) -> bool:
        """Tell whether the lines have other parents.

        A reworded parent is the same; with `is_strict`, a new parent is not.
        """
        if not (self._moved or is_strict):
            return False
        was, now = set(parents(self._base, in_base)), set(parents(self._text, in_side))
        return bool(self._moved & (was ^ now) or (is_strict and self._lines & (was - now)))

    def _has_other_surroundings(self, in_base: Range, in_side: Range) -> bool:
        """Tell whether the side has put the lines in a comment or in code, or has swapped their table's columns."""
        (above, below), (now_above, now_below) = map(_neighbours, self._layouts, (in_base, in_side))
        is_swapped = cells(above) != cells(now_above) and sorted(cells(above)) == sorted(cells(now_above))
        return is_swapped or (above == below == QUOTED) != (now_above == now_below == QUOTED)


def _neighbours(layout: tuple[list[int], list[str]], bounds: Range) -> tuple[str, str]:
    """Return the surroundings of the line before a range of lines, and of the line after it."""
    starts, padded = layout[0], ["", *layout[1], ""]
    return padded[bisect_left(starts, bounds[0])], padded[bisect_left(starts, bounds[1]) + 1]
