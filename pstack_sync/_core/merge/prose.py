"""The merge by words, for lines of Markdown prose on which git's line merge conflicts.

A word diff always has an answer, and the answer is often a guess. So the words merge only if every edit can belong to
no other sentence, and the result holds no name, link, code or outline that neither side wrote.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pstack_sync._core.merge.hunks import Outcome, Placement, Range, edits_adjoin, placements
from pstack_sync._core.merge.sentences import (
    Side,
    by_sentence,
    count_sentences,
    resemblance,
    resembling,
    shared_words,
    words,
)
from pstack_sync._text.diff import ALIKE, follow, is_whole_lines, word_diff
from pstack_sync._text.edits import Edit, line_bounds, splice
from pstack_sync._text.structure import outline
from pstack_sync._values import limits

_EXTENDED = 3  # A sentence of so many words is the same sentence, however many words are added to it.
# What only one side may change: a run without spaces, a quantity, and code, emphasis, links, tags and quotations.
_INDIVISIBLE = (
    r"[^\s\u3002\uff01\uff1f]+",
    r"\b\d+(?: [^\W\d]+){2}",  # a number and the words that may hold its unit
    r"(`+)[^`].*?\1",
    r"(\*\*|__|~~|\$|\").+?\1",
    r"(?<![\w*])([*_])[^*_\s].*?\1",
    r"\[[^\[\]]*\]\([^()]*\)",
    r"<!--.*?-->|<[^<>]+>",
)


class _Version(NamedTuple):
    """One side's version of the lines that conflict."""

    side: Side
    text: str
    edits: Sequence[Edit]


def merge_prose(base: str, ours: str, theirs: str, our_side: Side, their_side: Side) -> list[Placement] | None:
    """Return what becomes of each edit of ours in these lines, or None if a person must decide."""
    port = _Version(our_side, ours, word_diff(base, ours))
    upstream = _Version(their_side, theirs, word_diff(base, theirs))
    if len(port.edits) + len(upstream.edits) > limits.WORD_MERGE_EDITS:
        return None
    found = list(placements(base, port.edits, upstream.edits, edits_adjoin))
    if any(placement.outcome is Outcome.CONFLICT for placement in found):
        return None
    merged = splice(theirs, [placement.edit for placement in found if placement.outcome is Outcome.CARRIED])
    is_safe = _keeps_its_place(base, port, upstream) and _keeps_its_place(base, upstream, port)
    return found if is_safe and _has_an_author(merged, ours, theirs) else None


def is_gone(base: str, placement: Placement, upstream: Side) -> bool:
    """Tell whether upstream's new text has nothing like the sentences that held our edits."""
    lineage = upstream.sentences
    return not any(sentence in lineage.new or lineage.successors(sentence) for sentence in _held(base, placement))


def is_reworded(base: str, placement: Placement, upstream: Side) -> bool:
    """Tell whether upstream has changed a sentence that holds our edits."""
    return not _held(base, placement).isdisjoint(upstream.sentences.removed)


def only_rewords(base: str, placement: Placement, port: Side) -> bool:
    """Tell whether our edits add no sentence, and bring none from elsewhere. Such a sentence is no translation."""
    was, now = count_sentences(base), count_sentences(splice(base, placement.parts))
    elsewhere = [sentence for sentence in port.sentences.removed if sentence not in was]
    is_brought = any(sentence in port.sentences.old or resembling(sentence, elsewhere) for sentence in now - was)
    return now.total() <= was.total() and not is_brought


def _held(base: str, placement: Placement) -> set[str]:
    ranges = by_sentence(base)
    return {base[start:end] for edit in placement.parts for start, end in _sentences_at(base, edit, ranges)}


def follow_sentences(base: str, placement: Placement, upstream: Side) -> list[Edit] | None:
    """Return our edits at the new place of their sentences, if those moved unchanged and stand once."""
    ranges, found = by_sentence(base), []
    for edit in placement.parts:
        held = _sentences_at(base, edit, ranges)
        if not held or not all(upstream.sentences.stands_once(base[start:end]) for start, end in held):
            return None
        start, end = min(held[0][0], edit.start), max(held[-1][1], edit.end)
        if upstream.text.count(base[start:end]) != 1:
            return None
        shift = upstream.text.index(base[start:end]) - start
        found.append(Edit(edit.start + shift, edit.end + shift, edit.text))
    return found


def _sentences_at(text: str, edit: Edit, ranges: Sequence[Range]) -> list[Range]:
    """Return the sentences that an edit changes. New text between two sentences belongs to both."""
    if inside := [(start, end) for start, end in ranges if start < edit.end and edit.start < end]:
        return inside
    low, high = (0, len(text)) if is_whole_lines(text, edit) else line_bounds(text, edit.start, edit.end)
    before = [(start, end) for start, end in ranges if low <= start and end <= edit.start]
    after = [(start, end) for start, end in ranges if edit.end <= start and end <= high]
    return before[-1:] + after[:1]


def _keeps_its_place(base: str, editor: _Version, other: _Version) -> bool:
    """Tell whether the other side's text has exactly one place for each edit that only the editor made."""
    alone = [edit for edit in editor.edits if not any(_clash(base, edit, rival) for rival in other.edits)]
    for lineage in (other.side.sentences, other.side.lines):
        old, new = lineage.split(base), lineage.split(other.text)
        twins = Counter(base[start:end] for start, end in old) | Counter(other.text[start:end] for start, end in new)
        for edit in alone:
            for bounds in _sentences_at(base, edit, old):
                was, (low, high) = base[slice(*bounds)], follow(other.edits, *bounds)
                now = [other.text[start:end] for start, end in new if start < high and low < end]
                if now == [was] and twins[was] == 1:
                    continue
                if not (now and lineage.is_only_reading(was, now)):
                    return False
                if lineage.split is by_sentence and not _words_merge(base, bounds, edit, other.edits, now):
                    return False
    return True


def _clash(base: str, one: Edit, other: Edit) -> bool:
    return one == other or edits_adjoin(base, *sorted((one, other)))


def _words_merge(base: str, sentence: Range, edit: Edit, other_edits: Sequence[Edit], pieces: list[str]) -> bool:
    """Tell whether an edit has one place in a sentence that the other side has reworded into `pieces`."""
    (start, end), was, now = sentence, base[slice(*sentence)], " ".join(pieces)
    # A sentence that was split and has grown may now be two rules, and the edit would go to only one.
    if len(pieces) > 1 and len(words(now)) > len(words(was)):
        return False
    near = [other for other in other_edits if other.start <= end and start <= other.end]
    removed = {word for other in near for word in words(base[other.start : other.end])}
    added = {word for other in near for word in words(other.text)}
    is_reordered = any(words(was).count(word) == words(now).count(word) == 1 for word in removed & added)
    said_twice = (added & set(words(edit.text))) - set(words(was))
    place = [
        *words(base[start : edit.start])[-1:],
        *words(base[edit.start : edit.end]),
        *words(base[edit.end : end])[:1],
    ]
    is_repeated = any(_occurrences(place, words(text)) > 1 for text in (was, now))
    is_extended = _EXTENDED <= len(words(was)) == shared_words(was, now)
    return (is_extended or resemblance(was, now) >= ALIKE) and not (is_reordered or said_twice or is_repeated)


def _occurrences(run: list[str], text: Sequence[str]) -> int:
    return sum(text[at : at + len(run)] == run for at in range(len(text)))


def _has_an_author(merged: str, ours: str, theirs: str) -> bool:
    written = {*_indivisible(ours), *_indivisible(theirs)}
    return outline(merged) in (outline(ours), outline(theirs)) and written.issuperset(_indivisible(merged))


def _indivisible(text: str) -> Iterator[str]:
    return (match[0] for pattern in _INDIVISIBLE for match in re.finditer(pattern, text, re.S))
