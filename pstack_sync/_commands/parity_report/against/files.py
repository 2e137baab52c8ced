"""The shipped files that were added, changed, moved and removed."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from pstack_sync._commands.parity_report.against.causes import Versions, Withheld
from pstack_sync._commands.parity_report.against.earlier import Side
from pstack_sync._commands.parity_report.changes import Cause, Change, Diff, compared
from pstack_sync._core.renames import find_renames
from pstack_sync._core.render import Shipped
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.files import File

Why = tuple[Cause, tuple[str, ...]]


class ChangedFile(NamedTuple):
    path: str
    action: str
    """`added`, `changed`, `moved`, `removed`, or `kept` where only upstream's version changed."""
    moved_from: str | None = None
    why: Why | None = None
    """Of what happened to the file as a whole, or to bytes that are no words."""
    diff: Diff | None = None
    """None if the earlier text is unknown."""
    withheld: Sequence[Withheld] = ()

    @property
    def changes(self) -> Sequence[Change]:
        return self.diff.changes if self.diff else ()

    @property
    def causes(self) -> list[Cause]:
        found = {self.why and self.why[0], *[it.cause for it in self.changes]}
        return [cause for cause in Cause if cause in found]

    @property
    def deltas(self) -> list[str]:
        named = [self.why[1] if self.why else (), *[it.deltas for it in self.changes]]
        return list(dict.fromkeys(chain(*named, *[it.deltas for it in self.withheld])))

    def as_json(self) -> dict[str, object]:
        named = {"path": self.path, "action": self.action, "from": self.moved_from}
        if self.diff is None:
            return named | dict.fromkeys(("causes", "deltas", "changes", "remarks", "withheld"))
        withheld = [it._asdict() for it in self.withheld]
        return named | {"causes": self.causes, "deltas": self.deltas} | self.diff.as_json() | {"withheld": withheld}


def changed_files(
    before: Side, after: Side, redeclared: Collection[str], translations: Mapping[str, Diff]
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


def by_the_base(file: ChangedFile, old: Spec, after: Side) -> ChangedFile:
    """With the base as the cause of what its own deltas and files did."""
    new, item = after.spec, after.files.get(file.path)
    own = {delta.id for delta in (*old.own(), *new.own())} | {*old.dropped()} ^ {*new.dropped()}

    def cause(was: Cause | None, deltas: Sequence[str]) -> Cause | None:
        is_theirs = was in (Cause.DELTA, Cause.MERGE) and deltas and own.isdisjoint(deltas)
        return Cause.BASE if is_theirs or (was is Cause.UPSTREAM and item and item.addition) else was

    changes = [it._replace(cause=cause(it.cause, it.deltas)) for it in file.changes]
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
    """The old path of each file that moved: by its upstream path, or else by likeness."""
    gone = {path: item for path, item in old.items() if path not in new}
    come = {path: item for path, item in new.items() if path not in old}
    by_upstream = {item.upstream: path for path, item in gone.items() if item.upstream}
    origins = {path: by_upstream[item.upstream] for path, item in come.items() if item.upstream in by_upstream}
    taken = {*origins, *origins.values()}
    left = ({path: it.original or it.file for path, it in side.items() if path not in taken} for side in (gone, come))
    return origins | {now: was for was, now in find_renames(*left).likely.items()}


def _pi_only(item: Shipped) -> Why:
    return (Cause.DELTA if item.source else Cause.HAND), item.deltas()


def _presence(item: Shipped, other: Side) -> Why:
    """Why one side ships a file that the other does not."""
    if item.upstream is None:
        return _pi_only(item)
    if item.upstream in other.excluded:
        return Cause.DELTA, (other.excluded[item.upstream],)
    if item.addition:
        return Cause.DELTA, (item.addition.delta,)
    vendored = any(paths.within(item.upstream, top) for top in other.spec.pin.paths)
    return (Cause.UPSTREAM if vendored and item.upstream not in other.snapshot.files else Cause.SETTINGS), ()


def _of_move(old: Shipped, new: Shipped) -> Why:
    if new.upstream is None:
        return _pi_only(new)
    return (Cause.SETTINGS if old.upstream == new.upstream else Cause.UPSTREAM), ()


def _of_bytes(old: Shipped, new: Shipped, before: Side, after: Side, redeclared: Collection[str]) -> Why:
    if new.original is None:
        # A template's facts, such as the versions, are upstream's.
        sources = [
            side.spec.delta(it.deltas()[0]).sources[it.source]
            for side, it in ((before, old), (after, new))
            if it.source
        ]
        is_filled_in = len(sources) == 2 and sources[0] == sources[1] and before.spec.pin.rev != after.spec.pin.rev
        return (Cause.UPSTREAM, new.deltas()) if is_filled_in else _pi_only(new)
    own = tuple(delta for delta in dict.fromkeys([*old.deltas(), *new.deltas()]) if delta in redeclared)
    if old.original == new.original:
        return Cause.DELTA, own
    return (Cause.MERGE if own else Cause.UPSTREAM), own
