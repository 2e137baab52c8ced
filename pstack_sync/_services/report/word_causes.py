"""The changed words between two versions of a shipped file, each with its cause by the two renders' provenance.

    old shipped text <--old deltas-- old upstream --upstream--> new upstream --new deltas--> new shipped text

A word is unchanged only if it comes through all three steps. Any other word belongs to the step that takes or gives it.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

from pstack_sync._core.provenance import (
    TracedChange,
    chained,
    edit_history,
    trace_changes,
    traced_phrases,
    written_ranges,
)
from pstack_sync._core.render import Shipped
from pstack_sync._services.report.changes import Cause, Diff, Sides, WordChange, as_phrases, reworded, risk
from pstack_sync._services.report.ranges import Trace, flipped, inside, overlapping, projected, touching
from pstack_sync._text.diff import word_diff
from pstack_sync._text.edits import words_after, words_before
from pstack_sync._values.files import File

_WORD = re.compile(r"\w+")
_NEAREST = 20
"""How many removed copies of a word are looked at, to tell where the word came from."""

Why = tuple[Cause, tuple[str, ...]]


class Sources(NamedTuple):
    """The changes to the text that the deltas receive. They are upstream's, unless `whys` has their names."""

    changes: Trace
    whys: Mapping[str, Why]


class Withheld(NamedTuple):
    """Words that upstream newly has, and for which the port ships others."""

    words: str
    deltas: tuple[str, ...]
    change: str
    """The id of the change between upstream's file and the shipped one."""


@dataclass(frozen=True)
class _Way:
    """The three steps from one shipped text to the other. Each trace leads from its old range to its new range."""

    text: str
    sources: tuple[str, str]
    """The text that the deltas receive on this side, and on the other side."""
    near: Trace
    upstream: Trace
    far: Trace

    @cached_property
    def near_back(self) -> Trace:
        return flipped(self.near)

    @cached_property
    def upstream_back(self) -> Trace:
        return flipped(self.upstream)

    def cuts(self, start: int, end: int) -> list[int]:
        """Return the places in a range of the shipped text at which some step begins or ends."""
        here = projected(self.near, start, end)
        places = [step[:2] for step in (*touching(self.upstream, *here), *touching(self.moved_and_edited, *here))]
        edits = touching(self.far, *projected(self.upstream, *here))
        places += [projected(self.upstream_back, *step[:2]) for step in edits]
        ranges = [step[:2] for step in touching(self.near, start, end)]
        ranges += [projected(self.near_back, *place) for place in places]
        edges = {edge for bounds in ranges for at in bounds for edge in _whole_words(self.text, at, at)}
        return sorted({start, end, *[edge for edge in edges if start < edge < end]})

    @cached_property
    def moved_and_edited(self) -> Trace:
        """The words that upstream has only moved, and that a delta takes out on the other side.

        Such a word has kept a neighbour, or upstream has added the word as often as it has removed the word.
        """
        here, there = self.sources
        taken = [
            (word, edit.deltas)
            for edit in self.far
            for word in _WORD.finditer(there, edit.old_start, edit.old_end)
            if here and overlapping(self.upstream_back, *word.span())
        ]
        removed: dict[str, list[re.Match[str]]] = {word[0]: [] for word, _ in taken}
        added: Counter[str] = Counter()
        for change in self.upstream if taken else ():
            added.update(word[0] for word in _WORD.finditer(there, change.start, change.end))
            for word in _WORD.finditer(here, change.old_start, change.old_end):
                removed.get(word[0], []).append(word)
        found = {}
        for word, deltas in taken:
            copies, place = removed[word[0]], projected(self.upstream_back, *word.span())[0]
            middle = bisect_left(copies, place, key=lambda copy: copy.start())
            near = sorted(
                copies[max(0, middle - _NEAREST) : middle + _NEAREST], key=lambda copy: abs(copy.start() - place)
            )
            alike = [copy for copy in near if _neighbours(copy) & _neighbours(word)]
            for copy in (alike or (near if added[word[0]] >= len(copies) else []))[:1]:
                found[copy.span()] = TracedChange(*copy.span(), *word.span(), deltas)
        return sorted(found.values())


class _Run(NamedTuple):
    start: int
    end: int
    why: Why
    instead_of: str | None = None

    @property
    def key(self) -> Why:
        """What runs share that read as one change."""
        return (Cause.UPSTREAM, ()) if self.why[0] is Cause.UPSTREAM else (self.why[0], tuple(sorted(self.why[1])))


def _ids(changes: Iterable[TracedChange]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(delta for change in changes for delta in change.deltas))


def _text(file: File | None) -> str:
    return (file and file.text()) or ""


def _trace(item: Shipped) -> Trace:
    if item.original is None:
        return []
    if item.original.text() is None or item.file.text() is None:
        return [TracedChange(0, len(_text(item.original)), 0, len(_text(item.file)), item.deltas())]
    return trace_changes(edit_history(item))


def _whole_words(text: str, start: int, end: int) -> tuple[int, int]:
    """Widen a range to the words that its ends split. A script with no spaces has no such words."""
    while start and re.fullmatch(r"\w\w", text[start - 1 : start + 1], re.A):
        start -= 1
    while end and re.fullmatch(r"\w\w", text[end - 1 : end + 1], re.A):
        end += 1
    return start, end


def _neighbours(word: re.Match[str]) -> set[tuple[str, str]]:
    before, after = word.string[max(0, word.start() - 60) : word.start()], word.string[word.end() : word.end() + 60]
    return {*[(last, "") for last in before.split()[-1:]], *[("", first) for first in after.split()[:1]]}


class Versions:
    """A file as two versions of the port ship it. `redeclared` has the deltas that differ between the two."""

    def __init__(self, old: Shipped, new: Shipped, redeclared: Collection[str], sources: Sources | None = None) -> None:
        self._old, self._new, self._redeclared = old, new, redeclared
        self.was, self.now = Diff(old.file, new.file).texts()
        # A file with no upstream stands in for its own source.
        self._source_was, self._source_now = (_text(item.original or item.file) for item in (old, new))
        self._upstreams, self._whys = sources or Sources(self._upstream_changes(), {})
        self._had, self._has = _trace(old), _trace(new)
        texts = self._source_was, self._source_now
        self._onward = _Way(self.was, texts, flipped(self._had), self._upstreams, self._has)
        self._back = _Way(self.now, (texts[1], texts[0]), flipped(self._has), self._onward.upstream_back, self._had)

    def _upstream_changes(self) -> Trace:
        was, now = self._source_was, self._source_now
        if not (was and now):
            return [TracedChange(0, len(was), 0, len(now), ())] if was != now else []
        found, growth = [], 0
        for start, end, text in word_diff(was, now):
            found.append(TracedChange(start, end, start + growth, start + growth + len(text), ()))
            growth += len(text) - (end - start)
        return found

    def changes(self) -> list[WordChange]:
        parts = [part for change in self._differences() for part in self._explained(change)]
        return as_phrases(self.now, parts)

    def withheld(self, translation: Diff) -> Iterator[Withheld]:
        for edit in self._has:
            for new in touching(self._back.upstream, edit.old_start, edit.old_end):
                if words := self._source_now[
                    max(new.old_start, edit.old_start) : min(new.old_end, edit.old_end)
                ].strip():
                    phrase = bisect_left(translation.changes, edit.old_end, key=lambda change: change.old_end)
                    yield from [
                        Withheld(words, edit.deltas, change.id) for change in translation.changes[phrase : phrase + 1]
                    ]

    def _differences(self) -> Iterator[WordChange]:
        """Yield what differs where a step has been. A delta that writes the same words in both texts leaves nothing."""
        gaps: list[WordChange] = []
        for step in chained([self._onward.near, self._upstreams, self._has]) if self.was != self.now else ():
            ends = _whole_words(self.was, step.old_start, step.old_end), _whole_words(self.now, step.start, step.end)
            before = max(step.old_start - ends[0][0], step.start - ends[1][0])
            after = max(ends[0][1] - step.old_end, ends[1][1] - step.end)
            gap = WordChange(step.old_start - before, step.old_end + after, step.start - before, step.end + after)
            if gaps and min(gap.old_start - gaps[-1].old_end, gap.start - gaps[-1].end) <= 0:
                gaps[-1] = gaps[-1]._replace(old_end=gap.old_end, end=gap.end)
            else:
                gaps.append(gap)
        for gap in gaps:
            yield from reworded(self.was, self.now, gap)

    def _explained(self, change: WordChange) -> Iterator[WordChange]:
        """Cut a change where its cause changes, and pair the removed and the added words of one cause."""
        gone = self._runs(self._onward, change.old_start, change.old_end)
        come = list(self._added(change.start, change.end))
        old_at, at = change.old_start, change.start
        while gone or come:
            is_pair = bool(gone and come and gone[0].key == come[0].key)
            adds = is_pair or not gone or any(run.key == gone[0].key for run in come)
            old = gone.pop(0) if is_pair or not adds else None
            new = come.pop(0) if adds else None
            whys = [run.why for run in (old, new) if run]
            deltas = tuple(dict.fromkeys(delta for _, named in whys for delta in named))
            ends = (old.end if old else old_at), (new.end if new else at)
            yield WordChange(
                old_at, ends[0], at, ends[1], deltas, whys[0][0], instead_of=new.instead_of if new else None
            )
            old_at, at = ends

    def _added(self, start: int, end: int) -> Iterator[_Run]:
        """Yield the runs of added text. A delta's edit of upstream's new words is a run of its own."""
        at = start
        for edit in self._as_whole_words(start, end) if start < end else ():
            yield from self._runs(self._back, at, edit.old_start)
            low, high = projected(self._back.near, edit.old_start, edit.old_end)
            words = self._source_now[min(low, edit.start) : max(high, edit.end)]
            why, own = self._why(self._back, edit.old_start, edit.old_end), self._own(edit.deltas)
            if not (why and why[0] is Cause.MERGE):
                why = (Cause.DELTA, own) if own else (Cause.UPSTREAM, edit.deltas)
            yield _Run(edit.old_start, edit.old_end, why, words)
            at = edit.old_end
        yield from self._runs(self._back, at, end)

    def _as_whole_words(self, start: int, end: int) -> Trace:
        """Return the edits in some added text, each so wide that it leaves no fragment of a word or of punctuation."""
        found: list[TracedChange] = []
        for edit in inside(self._edits_of_new_words, start, end):
            low = max(start, words_before(self.now, edit.old_start, 0, inside=True))
            high = min(end, words_after(self.now, edit.old_end, 0, inside=True))
            high = high if _WORD.search(self.now, high, end) else end
            if found and not _WORD.search(self.now, found[-1].old_end, low):
                found[-1] = found[-1]._replace(old_end=high, end=edit.end, deltas=_ids([found[-1], edit]))
            else:
                found.append(
                    edit._replace(old_start=low if _WORD.search(self.now, start, low) else start, old_end=high)
                )
        return found

    @cached_property
    def _edits_of_new_words(self) -> Trace:
        """From the shipped text to upstream's. An unchanged delta's edit is routine, unless it is worth a flag."""
        return [
            phrase
            for phrase in flipped(traced_phrases(self._new))
            if overlapping(self._back.upstream, phrase.start, phrase.end)
            if self._own(phrase.deltas)
            or risk(Sides.of(self._source_now[phrase.start : phrase.end], self.now, phrase.old_start, phrase.old_end))
        ]

    def _runs(self, way: _Way, start: int, end: int) -> list[_Run]:
        """Cut a range of a shipped text into runs of one cause. White space and unchanged words join a neighbour."""
        parts = [(low, high, self._why(way, low, high)) for low, high in pairwise(way.cuts(start, end))]
        worded = [(low, why) for low, high, why in parts if why and way.text[low:high].strip()]
        found = worded or [(low, why) for low, _, why in parts if why][:1] or [(start, self._indirect(()))]
        starts = [start, *[low for low, _ in found[1:]], end]
        runs = [
            _Run(low, high, why) for (low, high), (_, why) in zip(pairwise(starts), found, strict=True) if low < high
        ]
        joined = []
        for key, group in groupby(runs, lambda run: run.key):
            same = list(group)
            deltas = tuple(dict.fromkeys(delta for run in same for delta in run.why[1]))
            joined.append(_Run(same[0].start, same[-1].end, (key[0], deltas)))
        return joined

    def _own(self, deltas: Iterable[str]) -> tuple[str, ...]:
        return tuple(delta for delta in dict.fromkeys(deltas) if delta in self._redeclared)

    def _why(self, way: _Way, start: int, end: int) -> Why | None:
        """Return why the other shipped text lacks this range. None if the range comes through every step."""
        written, here = overlapping(way.near, start, end), projected(way.near, start, end)
        by_upstream, there = overlapping(way.upstream, *here), projected(way.upstream, *here)
        edited = touching(way.far, *there) if written else overlapping(way.far, *there)
        if not (written or by_upstream or edited):
            return None
        acting = _ids([*written, *edited])
        merged = self._own(
            _ids(overlapping(self._merged, *(here if way is self._onward else there), borders=bool(written)))
        )
        if merged and (written or by_upstream or set(merged) & set(acting)):
            return Cause.MERGE, self._own([*merged, *acting])
        if by_upstream and not written:
            taking = _ids(overlapping(way.moved_and_edited, *here))
            return (Cause.DELTA, self._own(taking) or taking) if taking else self._source_of(by_upstream, ())
        if own := self._own(acting):
            return Cause.DELTA, own
        # Upstream still has a word that an unchanged delta now takes out, so upstream did not remove the word.
        return self._indirect(acting, by_upstream) if written or way is self._back else (Cause.DELTA, acting)

    def _indirect(self, acting: tuple[str, ...], by_upstream: Trace = ()) -> Why:
        """Return why unchanged deltas act otherwise. A change elsewhere can decide what they match."""
        if self._upstreams:
            return self._source_of(by_upstream, acting)
        return Cause.DELTA, acting or self._own([*self._old.deltas(), *self._new.deltas()])

    def _source_of(self, changes: Trace, through: tuple[str, ...]) -> Why:
        whys = [self._whys[name] for name in _ids(changes)] or [(Cause.UPSTREAM, through)]
        return max(whys, key=lambda why: why[0] is not Cause.UPSTREAM)

    @cached_property
    def _merged(self) -> Trace:
        """The old deltas' ranges that upstream has changed, where the delta has changed too."""
        return [
            reach
            for reach in written_ranges(self._old)
            if self._own(reach.deltas) and touching(self._upstreams, reach.old_start, reach.old_end)
        ]
