"""Why each passage of one file differs between two versions of the port."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from pstack_sync._commands.parity_report.changes import Cause, Change, Diff, as_phrases, reworded
from pstack_sync._core import provenance
from pstack_sync._core.render import Shipped

Ranges = Sequence[provenance.Change] | Sequence[Change]


class Withheld(NamedTuple):
    """Words that upstream newly has, and for which the port ships others."""

    words: str
    deltas: tuple[str, ...]
    change: str
    """The id of the change between upstream's file and the shipped one."""


def _touching(ranges: Ranges, start: int, end: int, old: bool = False) -> Ranges:
    """Those that share a character with `[start:end]` of the new text, or of the old, or that border on it."""
    low, high = map(attrgetter, ("old_start", "old_end") if old else ("start", "end"))
    first = last = bisect_left(ranges, start, key=high)
    while last < len(ranges) and low(ranges[last]) <= end:
        last += 1
    return ranges[first:last]


def _within(ranges: Ranges, start: int, end: int) -> list[provenance.Change | Change]:
    """The same, but of those that only border on it, just the deletions."""
    return [it for it in _touching(ranges, start, end) if it.start == it.end or (it.start < end and start < it.end)]


def _in_upstream(edits: Ranges, start: int, end: int) -> tuple[int, int]:
    """The range of upstream's text from which `[start:end]` of the shipped text comes."""

    def place(at: int, is_end: bool) -> int:
        index = bisect_left(edits, at + (not is_end), key=lambda it: it.start) - 1
        if index < 0:
            return at
        edit = edits[index]
        return edit.old_end + at - edit.end if at >= edit.end else edit.old_end if is_end else edit.old_start

    places = [place(start, False), place(end, True)]
    for edit in _within(edits, start, end):
        places += [edit.old_start, edit.old_end]
    return min(places), max(places)


def _ids(ranges: Iterable[provenance.Change | Change]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(delta for it in ranges for delta in it.deltas))


class Versions:
    """One file of upstream's as two ports ship it. `redeclared` has the deltas that do not act alike in both."""

    def __init__(self, old: Shipped, new: Shipped, redeclared: Collection[str]) -> None:
        self.old, self.new, self.redeclared = old, new, redeclared
        self.was, self.now = Diff(old.file, new.file).texts()
        self.had, self.has = (provenance.changes(provenance.history(item)) for item in (old, new))
        # A file that the port had before it had a source stands in for that source.
        upstream_was, self.upstream_now = Diff(old.original or old.file, new.original).texts()
        self.upstreams = list(reworded(upstream_was, self.upstream_now))
        is_as_upstream = (self.was, self.now) == (upstream_was, self.upstream_now)
        self._shipped = self.upstreams if is_as_upstream else list(reworded(self.was, self.now))

    @cached_property
    def _reach(self) -> Ranges:
        return provenance.reach(self.old)

    def changes(self) -> list[Change]:
        return as_phrases(self.now, [part for it in self._shipped for part in self._explained(it)])

    def withheld(self, translation: Diff) -> Iterator[Withheld]:
        for edit in self.has:
            for new in _touching(self.upstreams, edit.old_start, edit.old_end):
                if words := self.upstream_now[max(new.start, edit.old_start) : min(new.end, edit.old_end)].strip():
                    phrase = bisect_left(translation.changes, edit.old_end, key=lambda it: it.old_end)
                    yield Withheld(words, edit.deltas, translation.changes[phrase].id)

    def _own(self, deltas: Iterable[str]) -> tuple[str, ...]:
        return tuple(delta for delta in dict.fromkeys(deltas) if delta in self.redeclared)

    def _explained(self, change: Change) -> Iterable[Change]:
        old, new = (change.old_start, change.old_end), (change.start, change.end)
        acting = _ids([*_within(self.had, *old), *_within(self.has, *new)])
        if not self.upstreams:
            named = self._own(acting) or acting or self._own([*self.old.deltas(), *self.new.deltas()])
            return [change._replace(cause=Cause.DELTA, deltas=named)]
        by_upstream = _touching(self.upstreams, *_in_upstream(self.had, *old), old=True) or _touching(
            self.upstreams, *_in_upstream(self.has, *new)
        )
        if not by_upstream:  # but a change elsewhere can still decide what an unchanged delta matches
            own = self._own(acting)
            return [change._replace(cause=Cause.DELTA if own else Cause.UPSTREAM, deltas=own or acting)]
        if rewritten := self._own(_ids(_touching(self._reach, *old))):
            return [change._replace(cause=Cause.MERGE, deltas=self._own([*rewritten, *acting]))]
        return self._around_new_deltas(change)

    def _around_new_deltas(self, change: Change) -> Iterator[Change]:
        """Upstream's change, cut where a delta that came with it puts in words of its own."""
        old_at, at = change.old_start, change.start
        for edit in _within(self.has, at, change.end):
            start, end = max(edit.start, at), min(edit.end, change.end)
            replaced = self.upstream_now[edit.old_start : edit.old_end].strip()
            found = self.was.find(replaced, old_at, change.old_end) if replaced else -1
            if not self._own(edit.deltas) or (start == end and found < 0):
                continue
            if found >= 0:
                old_start, old_end = found, found + len(replaced)
            else:
                old_start, old_end = (change.old_end if start > at else old_at), change.old_end
            yield from self._upstreams(Change(old_at, old_start, at, start))
            yield Change(old_start, old_end, start, end, self._own(edit.deltas), Cause.DELTA)
            old_at, at = old_end, end
        yield from self._upstreams(Change(old_at, change.old_end, at, change.end))

    def _upstreams(self, part: Change) -> Iterator[Change]:
        if self.was[part.old_start : part.old_end] != self.now[part.start : part.end]:
            through = _ids(_within(self.has, part.start, part.end))
            yield part._replace(cause=Cause.UPSTREAM, deltas=tuple(it for it in through if it not in self.redeclared))
