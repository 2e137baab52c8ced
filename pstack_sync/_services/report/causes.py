"""The shipped files that differ between two versions of the port, and the cause of each change."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from pstack_sync._core.proof import Snapshot
from pstack_sync._core.provenance import TracedChange, edit_history, trace_changes, written_ranges
from pstack_sync._core.renames import find_renames
from pstack_sync._core.render import Shipped
from pstack_sync._core.spec import Spec
from pstack_sync._services.report.changes import Cause, Diff, WordChange, as_phrases, compared, reworded
from pstack_sync._values import paths
from pstack_sync._values.files import File


@dataclass(frozen=True)
class PortVersion:
    spec: Spec
    snapshot: Snapshot
    files: Mapping[str, Shipped]
    """What it ships, with the files that are kept by hand."""
    excluded: Mapping[str, str]


Ranges = Sequence[TracedChange] | Sequence[WordChange]


class Withheld(NamedTuple):
    """Words that upstream newly has, and for which the port ships others."""

    words: str
    deltas: tuple[str, ...]
    change: str
    """The id of the change between upstream's file and the shipped one."""


def _touching(ranges: Ranges, start: int, end: int, old: bool = False) -> Ranges:
    """Return the ranges that overlap or border on `[start:end]` of the new text, or with `old` of the old text."""
    low, high = map(attrgetter, ("old_start", "old_end") if old else ("start", "end"))
    first = last = bisect_left(ranges, start, key=high)
    while last < len(ranges) and low(ranges[last]) <= end:
        last += 1
    return ranges[first:last]


def _within(ranges: Ranges, start: int, end: int) -> list[TracedChange | WordChange]:
    """Return the ranges that overlap `[start:end]`, and the deletions that border on it."""
    return [
        change
        for change in _touching(ranges, start, end)
        if change.start == change.end or (change.start < end and start < change.end)
    ]


def _in_upstream(edits: Ranges, start: int, end: int) -> tuple[int, int]:
    """Return the range of upstream's text from which `[start:end]` of the shipped text comes."""

    def place(at: int, is_end: bool) -> int:
        index = bisect_left(edits, at + (not is_end), key=lambda edit: edit.start) - 1
        if index < 0:
            return at
        edit = edits[index]
        return edit.old_end + at - edit.end if at >= edit.end else edit.old_end if is_end else edit.old_start

    places = [place(start, False), place(end, True)]
    for edit in _within(edits, start, end):
        places += [edit.old_start, edit.old_end]
    return min(places), max(places)


def _ids(ranges: Iterable[TracedChange | WordChange]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(delta for change in ranges for delta in change.deltas))


class Versions:
    """An upstream file as two versions of the port ship it. `redeclared` has the deltas that differ between the two."""

    def __init__(self, old: Shipped, new: Shipped, redeclared: Collection[str]) -> None:
        self.old, self.new, self.redeclared = old, new, redeclared
        self.was, self.now = Diff(old.file, new.file).texts()
        self.had, self.has = (trace_changes(edit_history(item)) for item in (old, new))
        # A file that the port had before it had a source stands in for that source.
        upstream_was, self.upstream_now = Diff(old.original or old.file, new.original).texts()
        self.upstreams = list(reworded(upstream_was, self.upstream_now))
        is_as_upstream = (self.was, self.now) == (upstream_was, self.upstream_now)
        self._shipped = self.upstreams if is_as_upstream else list(reworded(self.was, self.now))

    @cached_property
    def _reach(self) -> Ranges:
        return written_ranges(self.old)

    def changes(self) -> list[WordChange]:
        return as_phrases(self.now, [part for change in self._shipped for part in self._explained(change)])

    def withheld(self, translation: Diff) -> Iterator[Withheld]:
        for edit in self.has:
            for new in _touching(self.upstreams, edit.old_start, edit.old_end):
                if words := self.upstream_now[max(new.start, edit.old_start) : min(new.end, edit.old_end)].strip():
                    phrase = bisect_left(translation.changes, edit.old_end, key=lambda change: change.old_end)
                    yield Withheld(words, edit.deltas, translation.changes[phrase].id)

    def _own(self, deltas: Iterable[str]) -> tuple[str, ...]:
        return tuple(delta for delta in dict.fromkeys(deltas) if delta in self.redeclared)

    def _explained(self, change: WordChange) -> Iterable[WordChange]:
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

    def _around_new_deltas(self, change: WordChange) -> Iterator[WordChange]:
        """Cut upstream's change where a delta that came with the change puts in its own words."""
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
            yield from self._upstreams(WordChange(old_at, old_start, at, start))
            yield WordChange(old_start, old_end, start, end, self._own(edit.deltas), Cause.DELTA)
            old_at, at = old_end, end
        yield from self._upstreams(WordChange(old_at, change.old_end, at, change.end))

    def _upstreams(self, part: WordChange) -> Iterator[WordChange]:
        if self.was[part.old_start : part.old_end] != self.now[part.start : part.end]:
            through = _ids(_within(self.has, part.start, part.end))
            yield part._replace(
                cause=Cause.UPSTREAM, deltas=tuple(delta for delta in through if delta not in self.redeclared)
            )


Why = tuple[Cause, tuple[str, ...]]


class ChangedFile(NamedTuple):
    path: str
    action: str
    """`added`, `changed`, `moved`, `removed`, or `kept` where only upstream's version changed."""
    moved_from: str | None = None
    why: Why | None = None
    """The cause of what happened to the file as a whole, or to bytes that are not words."""
    diff: Diff | None = None
    """None if the earlier text is unknown."""
    withheld: Sequence[Withheld] = ()

    @property
    def changes(self) -> Sequence[WordChange]:
        return self.diff.changes if self.diff else ()

    @property
    def causes(self) -> list[Cause]:
        found = {self.why and self.why[0], *[change.cause for change in self.changes]}
        return [cause for cause in Cause if cause in found]

    @property
    def deltas(self) -> list[str]:
        named = [self.why[1] if self.why else (), *[change.deltas for change in self.changes]]
        return list(dict.fromkeys(chain(*named, *[passage.deltas for passage in self.withheld])))

    def as_json(self) -> dict[str, object]:
        named = {"path": self.path, "action": self.action, "from": self.moved_from}
        if self.diff is None:
            return named | dict.fromkeys(("causes", "deltas", "changes", "remarks", "withheld"))
        withheld = [passage._asdict() for passage in self.withheld]
        return named | {"causes": self.causes, "deltas": self.deltas} | self.diff.as_json() | {"withheld": withheld}


def changed_files(
    before: PortVersion, after: PortVersion, redeclared: Collection[str], translations: Mapping[str, Diff]
) -> Iterator[ChangedFile]:
    origins = _origins(before.files, after.files)
    for path in sorted({*after.files, *(before.files.keys() - origins.values())}):
        old, new = before.files.get(origins.get(path, path)), after.files.get(path)
        if old and not new:
            why = _presence(old, after)
            yield ChangedFile(path, "removed", None, why, compared(f"since {path}", old.file, None, *why))
        elif new and not (old and (old.path, old.file, old.original) == (path, new.file, new.original)):
            why = _of_bytes(old, new, before, after, redeclared) if old else _presence(new, before)
            # Before there was a port, none of upstream's words were new.
            translation = translations.get(path) if before.snapshot.files else None
            if (file := _changed(old, new, why, redeclared, translation)).action != "kept" or file.withheld:
                yield file


def by_the_base(file: ChangedFile, old: Spec, after: PortVersion) -> ChangedFile:
    """Name the base as the cause of what the base's deltas and files did."""
    new, item = after.spec, after.files.get(file.path)
    own = {delta.id for delta in (*old.own(), *new.own())} | {*old.top.drop} ^ {*new.top.drop}

    def cause(was: Cause | None, deltas: Sequence[str]) -> Cause | None:
        is_theirs = was in (Cause.DELTA, Cause.MERGE) and deltas and own.isdisjoint(deltas)
        return Cause.BASE if is_theirs or (was is Cause.UPSTREAM and item and item.addition) else was

    changes = [change._replace(cause=cause(change.cause, change.deltas)) for change in file.changes]
    why = file.why and (cause(*file.why) or file.why[0], file.why[1])
    return file._replace(why=why, diff=file.diff and file.diff._replace(changes=changes))


def _changed(
    old: Shipped | None, new: Shipped, why: Why, redeclared: Collection[str], translation: Diff | None
) -> ChangedFile:
    name, was = f"since {new.path}", old.file if old else None
    if new.original and (old or why[0] is Cause.UPSTREAM):
        versions = Versions(old or Shipped(new.path, File(b"")), new, redeclared)
        diff = Diff.of(name, was, new.file, versions.changes(), flags=True)
        withheld = list(versions.withheld(translation)) if translation else []
    else:
        diff, withheld = compared(name, was, new.file, *why), []
    if old is None:
        return ChangedFile(new.path, "added", None, why, diff, withheld)
    if old.path != new.path:
        return ChangedFile(new.path, "moved", old.path, _of_move(old, new), diff, withheld)
    action = "kept" if old.file == new.file else "changed"
    return ChangedFile(new.path, action, None, why if any(diff.remarks()) else None, diff, withheld)


def _origins(old: Mapping[str, Shipped], new: Mapping[str, Shipped]) -> dict[str, str]:
    """Return the old path of each file that moved: by its upstream path, or else by likeness."""
    gone = {path: item for path, item in old.items() if path not in new}
    come = {path: item for path, item in new.items() if path not in old}
    by_upstream = {item.upstream: path for path, item in gone.items() if item.upstream}
    origins = {path: by_upstream[item.upstream] for path, item in come.items() if item.upstream in by_upstream}
    taken = {*origins, *origins.values()}
    left = (
        {path: item.original or item.file for path, item in side.items() if path not in taken} for side in (gone, come)
    )
    return origins | {now: was for was, now in find_renames(*left).likely.items()}


def _pi_only(item: Shipped) -> Why:
    return (Cause.DELTA if item.source else Cause.HAND), item.deltas()


def _presence(item: Shipped, other: PortVersion) -> Why:
    """Return why one side ships a file that the other does not."""
    if item.upstream is None:
        return _pi_only(item)
    if item.upstream in other.excluded:
        return Cause.DELTA, (other.excluded[item.upstream],)
    if item.addition:
        return Cause.DELTA, (item.addition.delta,)
    vendored = any(paths.within(item.upstream, top) for top in other.spec.upstream.paths)
    return (Cause.UPSTREAM if vendored and item.upstream not in other.snapshot.files else Cause.SETTINGS), ()


def _of_move(old: Shipped, new: Shipped) -> Why:
    if new.upstream is None:
        return _pi_only(new)
    return (Cause.SETTINGS if old.upstream == new.upstream else Cause.UPSTREAM), ()


def _of_bytes(old: Shipped, new: Shipped, before: PortVersion, after: PortVersion, redeclared: Collection[str]) -> Why:
    if new.original is None:
        # A template's facts, such as the versions, are upstream's.
        sources = [
            side.spec.delta(item.deltas()[0]).copied[item.source]
            for side, item in ((before, old), (after, new))
            if item.source
        ]
        is_filled_in = (
            len(sources) == 2 and sources[0] == sources[1] and before.spec.upstream.rev != after.spec.upstream.rev
        )
        return (Cause.UPSTREAM, new.deltas()) if is_filled_in else _pi_only(new)
    own = tuple(delta for delta in dict.fromkeys([*old.deltas(), *new.deltas()]) if delta in redeclared)
    if old.original == new.original:
        return Cause.DELTA, own
    return (Cause.MERGE if own else Cause.UPSTREAM), own
