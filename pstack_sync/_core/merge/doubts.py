"""Why a delta that still applies may no longer mean what it did."""

import re
from collections.abc import Sequence

from pstack_sync._core.merge.stages import Stage
from pstack_sync._core.merge.texts import Fate, Range, by_words, merged
from pstack_sync._text.diff import ALIKE, follow, likeness
from pstack_sync._text.edits import Edit, lines
from pstack_sync._text.rewording import is_whole_lines, rewording, sentence_bounds

ELSEWHERE = "now matches other text than it did"
TAKEN_OVER = "makes an edit that upstream has now made itself"
INSIDE = "would put its words in the middle of upstream's new ones"


def doubt(was: Stage, now: Stage) -> str | None:
    """The end of a sentence that starts with the delta's id. A baseline asks about a span's text by itself."""
    if not now.hits or was.before == now.before or not was.delta.anchored:
        return None
    upstream = rewording(was.before, now.before)
    old, new = was.delta.found(was.before), now.delta.found(now.before)
    pairs = [
        (one, other) for one in old for other in new if _is_same_place(was.before, one, now.before, other, upstream)
    ]
    if len({one for one, _ in pairs}) < len(old) and len({other for _, other in pairs}) < len(new):
        return ELSEWHERE
    spots = by_words(was.before, was.after, now.before, False)
    wanted = merged(now.before, spots)
    if _repeats_upstream(was, now) or (any(it.fate is Fate.MADE for it in spots) and len(pairs) == len(old)):
        return TAKEN_OVER if wanted != now.after or _repeats_upstream(was, now) else None
    clean = all(spot.fate is Fate.CARRIED for spot in spots) and len(old) == len(new) and not was.delta.baselined
    adds_lines = was.after.count("\n") > was.before.count("\n")
    return INSIDE if clean and adds_lines and wanted.split() != now.after.split() else None


def _is_same_place(old: str, one: Range, new: str, other: Range, upstream: Sequence[Edit]) -> bool:
    """Where the diff leads, or in a sentence much like its own that has moved. Never inside a longer word."""
    if _splits_a_word(new, other) > _splits_a_word(old, one):
        return False
    low, high = follow(upstream, *one)
    touched = any(edit.start < one[1] and one[0] < edit.end for edit in upstream)
    if (low, high) == other or (not touched and low <= other[1] and other[0] <= high):
        return True
    if old[slice(*one)] != new[slice(*other)]:  # a pattern's match, or a passage
        return low < other[1] and other[0] < high
    return likeness(old[slice(*sentence_bounds(old, *one))], new[slice(*sentence_bounds(new, *other))]) > ALIKE


def _splits_a_word(text: str, bounds: Range) -> int:
    return sum(bool(re.fullmatch(r"\w\w", text[at - 1 : at + 1])) for at in bounds)


def _repeats_upstream(was: Stage, now: Stage) -> bool:
    """Whether upstream has gained the lines that the delta adds, or its words at the very place."""
    for edit in rewording(now.before, now.after):
        added = [line for line in lines(edit.text) if re.search(r"\w", line)]
        if edit.start < edit.end or not added:
            continue
        if is_whole_lines(now.before, edit):
            if all(now.before.count(it.strip()) > was.before.count(it.strip()) for it in added):
                return True
        elif (sentence := now.before[slice(*sentence_bounds(now.before, edit.start, edit.end))]) not in was.before:
            words = rf"(?<!\w){re.escape(edit.text.strip())}(?!\w)"
            gained = len(re.findall(words, now.before)) > len(re.findall(words, was.before))
            if gained and re.search(words, sentence):
                return True
    return False
