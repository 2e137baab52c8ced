"""A move of the pin: the port before and after, the files that upstream changed, and the update's result."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

from pstack_sync._adapters.declarations.layer import load_own
from pstack_sync._adapters.git.objects import Commit
from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._core.plan import Options, Plan
from pstack_sync._core.proof import Snapshot, Source
from pstack_sync._core.render import Rendered, Shipped
from pstack_sync._core.spec import Spec
from pstack_sync._services.mirrors import Mirrors
from pstack_sync._services.powers import PowerChange, power_changes
from pstack_sync._services.sync import SyncResult
from pstack_sync._values import paths
from pstack_sync._values.files import File, Reader, Tree, Writes
from pstack_sync._values.findings import FileClass, Finding
from pstack_sync._values.memo import Memo


@dataclass(frozen=True)
class PinMove:
    """The port before and after a move of the pin."""

    spec: Spec
    """The declarations with the new pin."""
    earlier: Spec | None
    """The port on its old base, if the base moves."""
    disk: Reader
    settings: Writes
    """`port.yaml` with the new pin, and whatever else a new base asks of the declarations."""
    old_rev: str
    """Like `new_rev`, this is the base's commit if the base moves."""
    old_is_known: bool
    old: Snapshot
    new: Snapshot
    before: Rendered
    """Today's deltas on the old snapshot. A delta that is already corrected for the new text need not fit here."""
    after: Rendered
    renames: Mapping[str, str]
    """The files and folders whose new names are known: from the maintainer, or since `upstream.paths` needed them."""
    source: str = ""
    """The name of the source that moves. Without a name, upstream or the base moves."""
    moved: Mapping[str, str] = field(default_factory=dict)
    """The new path of each file that has clearly moved."""
    maybe_moved: Mapping[str, Sequence[str]] = field(default_factory=dict)
    commits: Sequence[Commit] = ()
    base_commits: Sequence[Commit] = ()
    notices: Sequence[Finding] = ()

    @cached_property
    def origins(self) -> dict[str, str]:
        """The old path of each file that has clearly moved."""
        return {new: old for old, new in self.moved.items()}

    @property
    def pin(self) -> Source:
        return self.spec.pins[self.source]

    @property
    def moves_base(self) -> bool:
        return self.pin is self.spec.extends

    @property
    def new_rev(self) -> str:
        return self.pin.rev

    @property
    def renames_settings(self) -> bool:
        """Whether `port.yaml` gets new names of files or folders."""
        was, now = load_own(self.disk, Memo()), self.spec
        return (was.pins[self.source].paths, was.mounts) != (self.pin.paths, now.top.mounts)

    def place_of(self, upstream: str) -> str:
        """Return the path by which a finding names one of the new files."""
        return self.spec.mounted(upstream) or upstream

    @property
    def same_content(self) -> bool:
        was, now = (spec.base and spec.base.files for spec in (self.earlier or self.spec, self.spec))
        return self.old_is_known and self.old.trees() == self.new.trees() and was == now

    @property
    def whose(self) -> str:
        """What brings the new text. To a port with a base, upstream's changes come as the base's."""
        return "the base" if self.moves_base else self.pin.noun

    @cached_property
    def old_files(self) -> Tree:
        """All that the port's deltas can edit: upstream's files, and those that the base adds."""
        return {**self.old.files, **self.before.added}

    @cached_property
    def new_files(self) -> Tree:
        return {**self.new.files, **self.after.added}

    @cached_property
    def shipped_before(self) -> dict[str, Shipped]:
        return self.before.by_upstream()

    @cached_property
    def shipped_after(self) -> dict[str, Shipped]:
        return self.after.by_upstream()

    def port_file(self, old_upstream: str) -> File | None:
        """Return what the port ships today. A clone that has not synced has no output, so the render stands in."""
        item = self.shipped_before.get(old_upstream)
        return (self.disk.read(paths.join(self.spec.output, item.path)) or item.file) if item else None


class Status(StrEnum):
    """What becomes of a file, with the cases that need most attention first."""

    QUESTION = "question"
    MERGED = "merged"
    UNCHANGED = "unchanged"
    TRANSLATED = "translated"
    REMOVED = "removed"
    IDENTICAL = "identical"
    EXCLUDED = "excluded"


@dataclass(frozen=True)
class FileChange:
    action: str
    upstream: str
    moved_from: str | None
    path: str | None
    file_class: FileClass
    status: Status
    meaning: str

    def as_json(self) -> dict[str, str | None]:
        named = {"action": self.action, "upstream": self.upstream, "from": self.moved_from, "path": self.path}
        return named | {"class": self.file_class, "status": self.status, "meaning": self.meaning}


def file_changes(move: PinMove, merged: Collection[str | None], asked: Collection[str | None]) -> list[FileChange]:
    """Describe upstream's changed files. `merged` has upstream paths, and `asked` has the paths of the findings."""
    old, new, origins = move.old_files, move.new_files, move.origins
    changes = []
    for path in sorted({*old, *new} - move.moved.keys()):
        if old.get(path) == new.get(path):
            continue
        if path in new:
            action = "changed" if path in old else "moved" if path in origins else "added"
            item, rendered = move.shipped_after.get(path), move.after
            status, meaning = _outcome(path, origins.get(path, path), move, path in merged)
        else:
            action, item, rendered = "removed", move.shipped_before.get(path), move.before
            status, meaning = (Status.REMOVED, f"leaves {item.path}") if item else (Status.EXCLUDED, "was not shipped")
        if item and item.path in asked:
            status, meaning = Status.QUESTION, f"{item.path} needs your decision"
        changes.append(FileChange(action, path, origins.get(path), *_place(path, item, rendered), status, meaning))
    return changes


def changed_powers(move: PinMove, rendered: Rendered) -> list[PowerChange]:
    """Compare what the package can run. The port's own files stand on both sides, since no update changes them."""
    after = {path: item.file for path, item in rendered.files.items()}
    before = {path: item.file for path, item in rendered.files.items() if not item.upstream}
    before |= {item.path: item.file for item in move.shipped_before.values()}
    shipped, origins = rendered.by_upstream(), move.origins
    twins = [(item, move.shipped_before.get(origins.get(path, path))) for path, item in shipped.items()]
    return power_changes(before, after, {item.path: was.path for item, was in twins if was})


def _place(path: str, item: Shipped | None, rendered: Rendered) -> tuple[str | None, FileClass]:
    if item:
        return item.path, item.file_class()
    return None, FileClass.EXCLUDED if path in rendered.excluded else FileClass.UNEXPLAINED


def _outcome(path: str, old_path: str, move: PinMove, is_merged: bool) -> tuple[Status, str]:
    item, was = move.shipped_after.get(path), move.shipped_before.get(old_path)
    if path in move.after.excluded:
        return Status.EXCLUDED, f"excluded by {move.after.excluded[path]}"
    if item is None:
        return Status.QUESTION, "has no place yet"
    if is_merged:
        return Status.MERGED, f"ships at {item.path}, merged with the port's edits"
    if was and (item.path, item.file) == (was.path, move.port_file(old_path)):
        return Status.UNCHANGED, f"{item.path} does not change: the deltas absorb the change"
    if item.deltas():
        return Status.TRANSLATED, f"ships at {item.path}, through {', '.join(item.deltas())}"
    return Status.IDENTICAL, f"ships at {item.path}, as it is"


@dataclass(frozen=True)
class ChangedWords:
    """What changes in one output file, a line for each change."""

    path: str
    lines: Sequence[str]


class Way(StrEnum):
    ASK = "ask"
    MERGE = "merge"
    CONTINUE = "continue"
    ABORT = "abort"
    SETTLE = "settle"


class Sides(NamedTuple):
    """The files whose conflicts get the port's side or upstream's, as the maintainer has typed them."""

    ours: Sequence[str] = ()
    theirs: Sequence[str] = ()
    always: bool = False


@dataclass(frozen=True, kw_only=True)
class UpdateResult(SyncResult):
    """The findings are the open questions, and `rev` is the commit that was asked for."""

    old_rev: str
    same_content: bool
    commits: tuple[Commit, ...]
    upstream_files: tuple[FileChange, ...]
    rerun: str | None
    """The command to run once the questions are answered."""
    words: tuple[ChangedWords, ...] = ()
    way: Way = Way.ASK
    open: bool = False
    """Whether a merge is left open, or in a dry run would be."""
    base_commits: tuple[Commit, ...] = ()
    pins: tuple[str | None, str] | None = None
    """Upstream's old and new commit, in a port with a base. `old_rev` and `rev` are then the base's."""
    settled: tuple[str, ...] = ()
    """The output files whose conflicts `--ours` or `--theirs` has settled."""
    can_run: tuple[PowerChange, ...] | None = None
    """What changes in what the package can run. None if the two commits were not compared."""
    source: str | None = None
    """The named source that moves."""

    def _fields(self) -> dict[str, object]:
        return super()._fields() | {
            "source": self.source,
            "from": self.old_rev,
            "to": self.rev,
            "same_content": self.same_content,
            "commits": [vars(commit) for commit in self.commits],
            "upstream_files": [file.as_json() for file in self.upstream_files],
            "can_run": None if self.can_run is None else [change.as_json() for change in self.can_run],
            "rerun": self.rerun,
            "words": [vars(file) for file in self.words],
            "open": self.open,
            "settled": self.settled,
            "base_commits": [vars(commit) for commit in self.base_commits],
            "pin": dict(zip(("from", "to"), self.pins or (self.old_rev, self.rev), strict=True)),
        }


class UpdateRequest(NamedTuple):
    folder: Folder
    mirrors: Mirrors
    way: Way
    rev: str | None
    options: Options
    renames: Mapping[str, str]
    reason: str | None
    source: str = ""

    def result(self, planned: Plan, old_rev: str, new_rev: str, **more: Any) -> UpdateResult:
        """Describe a plan. `more` are the fields that come of comparing the two commits."""
        fields = {"same_content": old_rev == new_rev, "commits": (), "upstream_files": (), "rerun": None}
        fields |= {"source": self.source or None, **more}
        result = UpdateResult.of(
            planned, self.folder.root, self.options.dry_run, old_rev=old_rev, rev=new_rev, way=self.way, **fields
        )
        changes = planned.changes if planned.opens_or_aborts_merge else result.changes
        is_open = bool(planned.findings) and (planned.opens_or_aborts_merge or self.way is Way.CONTINUE)
        shown = tuple(change for change in changes if not paths.within(change.path, paths.STATE))
        return replace(result, changes=shown, open=is_open)

    def result_of(
        self, move: PinMove, planned: Plan, files: Sequence[FileChange] = (), words: Sequence[ChangedWords] = ()
    ) -> UpdateResult:
        old_pin = move.earlier.upstream.rev if move.earlier else None
        return self.result(
            planned,
            move.old_rev,
            move.new_rev,
            same_content=move.same_content,
            commits=tuple(move.commits),
            upstream_files=tuple(files),
            words=tuple(words),
            base_commits=tuple(move.base_commits),
            pins=(old_pin, planned.spec.upstream.rev) if move.moves_base else None,
        )
