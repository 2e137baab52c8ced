"""The checks of a merged text. Each turns hunks into conflicts where even a clean merge by git would be wrong."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator

from pstack_sync._core.merge.hunks import Cause, Hunk, TextMerge, take_theirs
from pstack_sync._core.merge.rearrangement import Rearrangement
from pstack_sync._core.merge.sentences import Side, counted, words
from pstack_sync._core.merge.words import Range
from pstack_sync._text.markdown import is_markdown
from pstack_sync._text.structure import faults

_SENTENCE = 3  # words. Anything shorter may well stand twice.


def checked(path: str, merged: TextMerge, ours: Side, theirs: Side, is_policy: Callable[[Range], bool]) -> TextMerge:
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
        hunk.as_conflict(Cause.MOVED)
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
    had, has = counted(merged.versions(hunk)[0]), counted(merged.lines_of(hunk))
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
    for sentence, count in counted(text).items():
        is_distinct = sentence in ours.sentences.old or (is_markdown(path) and len(words(sentence)) >= _SENTENCE)
        if count > 1 and ours.sentences.new[sentence] == theirs.sentences.new[sentence] == 1 and is_distinct:
            yield f'has "{sentence}" twice'


def _joined(merged: TextMerge, start: int, end: int, fault: str) -> TextMerge:
    """Make one conflict of the hunks from `start` up to `end`."""
    if start == end:
        return merged
    first, last = merged.hunks[start], merged.hunks[end - 1]
    ranges = (first.base[0], last.base[1]), (first.ours[0], last.ours[1]), (first.theirs[0], last.theirs[1])
    conflict = Hunk(*ranges, conflict=Cause.BROKEN, fault=fault)
    return merged._replace(hunks=[*merged.hunks[:start], conflict, *merged.hunks[end:]])
