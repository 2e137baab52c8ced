"""The shipped files that differ between two versions of the port, and the cause of what became of each."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from pstack_sync._core.proof import Snapshot
from pstack_sync._core.provenance import trace_changes
from pstack_sync._core.renames import find_renames
from pstack_sync._core.render import Shipped, template_facts
from pstack_sync._core.spec import Spec
from pstack_sync._services.report.changes import Cause, Diff, WordChange, compared
from pstack_sync._services.report.word_causes import Sources, Versions, Why, Withheld
from pstack_sync._text.diff import word_diff
from pstack_sync._values import paths
from pstack_sync._values.files import File


@dataclass(frozen=True)
class PortVersion:
    spec: Spec
    snapshot: Snapshot
    files: Mapping[str, Shipped]
    """What it ships, with the files that are kept by hand."""
    excluded: Mapping[str, str]

    def facts(self, only: str | None = None) -> dict[str, str]:
        """Return what a template may ask for. With `only`, the counts are of that one file."""
        rendered = [
            item for item in ([self.files[only]] if only else self.files.values()) if item.upstream or item.source
        ]
        return template_facts(self.spec, self.snapshot, {item.path: item.from_upstream for item in rendered})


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
            why = _of_bytes(old, new, redeclared) if old else _presence(new, before)
            # Before there was a port, none of upstream's words were new.
            translation = translations.get(path) if before.snapshot.files else None
            sources = _filled_in(old, new, before, after, origins) if old else None
            if (file := _changed(old, new, why, redeclared, translation, sources)).action != "kept" or file.withheld:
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
    old: Shipped | None,
    new: Shipped,
    why: Why,
    redeclared: Collection[str],
    translation: Diff | None,
    sources: Sources | None,
) -> ChangedFile:
    name, was = f"since {new.path}", old.file if old else None
    if new.original or sources:
        versions = Versions(old or Shipped(new.path, File(b"")), new, redeclared, sources)
        changes, is_upstreams = versions.changes(), old or why[0] is Cause.UPSTREAM
        if not is_upstreams:  # upstream had the words before, and what brings the file brings them
            changes = [
                change._replace(cause=why[0], deltas=(*why[1], *change.deltas))
                if change.cause is Cause.UPSTREAM
                else change
                for change in changes
            ]
        diff = Diff.of(name, was, new.file, changes, flags=True)
        withheld = list(versions.withheld(translation)) if translation and is_upstreams else []
    else:
        diff, withheld = compared(name, was, new.file, *why), []
    if old is None:
        return ChangedFile(new.path, "added", None, why, diff, withheld)
    if old.path != new.path:
        return ChangedFile(new.path, "moved", old.path, _of_move(old, new), diff, withheld)
    action = "kept" if old.file == new.file else "changed"
    return ChangedFile(new.path, action, None, why if any(diff.remarks()) else None, diff, withheld)


def _filled_in(
    old: Shipped, new: Shipped, before: PortVersion, after: PortVersion, origins: Mapping[str, str]
) -> Sources | None:
    """Trace a template's text through the edit of its source, and then through each fact that changed."""
    if not (old.copied_from and new.copied_from and bool(old.addition) == bool(new.addition)):
        return None
    add, text = after.spec.delta(new.deltas()[0]), (old.original or old.file).text()
    if not add.template or text is None or add.copied[new.copied_from].text() is None:
        return None
    new_facts = after.facts()
    facts, steps, whys = new_facts | before.facts(), [], {}
    changed = {name: value for name, value in new_facts.items() if facts[name] != value}
    for name, value in {"": "", **changed}.items():  # the step with no name fills the new source with the old facts
        facts[name] = value
        filled = add.content(new.copied_from, lambda: facts).text() or ""
        if filled != text:
            steps.append((name, text, word_diff(text, filled)))
            whys[name] = _of_fact(name, add.id, before, after, origins)
        text = filled
    return Sources(trace_changes(steps), whys)


def _of_fact(name: str, template: str, before: PortVersion, after: PortVersion, origins: Mapping[str, str]) -> Why:
    """Return why a fact changed. A count changed by what brought or took the files that it counts."""
    if not name.startswith("counts."):
        return {"": Cause.DELTA, "url": Cause.SETTINGS}.get(name, Cause.UPSTREAM), (template,)
    whys, moved_to = [], {was: now for now, was in origins.items()}
    for side, other, twins in ((after, before, origins), (before, after, moved_to)):
        for path in [path for path in side.files.keys() - other.files.keys() if side.facts(path).get(name) == "1"]:
            if path not in twins:
                whys.append(_presence(side.files[path], other))
            elif other.facts(twins[path]).get(name) != "1":
                whys.append(_of_move(side.files[path], other.files[twins[path]]))
    ours = sorted(why for why in whys if why[0] is not Cause.UPSTREAM)
    if not ours:
        return (Cause.UPSTREAM, (template,)) if whys else (Cause.SETTINGS, ())
    return ours[0][0], tuple(dict.fromkeys(delta for _, deltas in ours for delta in deltas))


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
    vendored = any(paths.within(item.upstream, top) for top in other.spec.folders)
    return (Cause.UPSTREAM if vendored and item.upstream not in other.snapshot.files else Cause.SETTINGS), ()


def _of_move(old: Shipped, new: Shipped) -> Why:
    if new.upstream is None:
        return _pi_only(new)
    return (Cause.SETTINGS if old.upstream == new.upstream else Cause.UPSTREAM), ()


def _of_bytes(old: Shipped, new: Shipped, redeclared: Collection[str]) -> Why:
    if new.original is None:
        return _pi_only(new)
    own = tuple(delta for delta in dict.fromkeys([*old.deltas(), *new.deltas()]) if delta in redeclared)
    if old.original == new.original:
        return Cause.DELTA, own
    return (Cause.MERGE if own else Cause.UPSTREAM), own
