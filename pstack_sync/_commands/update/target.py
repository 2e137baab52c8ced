"""The commit to move to, and what upstream did on the way there."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from pstack_sync._adapters.declarations import load_own, load_spec, port_file
from pstack_sync._adapters.declarations.rewrite_settings import with_rev
from pstack_sync._adapters.git import history
from pstack_sync._adapters.git.history import Commit
from pstack_sync._adapters.git.upstream import Upstream
from pstack_sync._adapters.workspace import Folder
from pstack_sync._commands.sync_upstream.source import Source
from pstack_sync._commands.update import bases
from pstack_sync._commands.update.files import FileChange, file_changes
from pstack_sync._commands.update.remotes import Remotes
from pstack_sync._commands.update.sides import Sides
from pstack_sync._core.last_sync import read_records
from pstack_sync._core.proof import Listing
from pstack_sync._core.render import render, render_once
from pstack_sync._core.snapshot import Snapshot, read_snapshot
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.changes import Overlay
from pstack_sync._values.errors import UpstreamError
from pstack_sync._values.files import Reader, Writes
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.memo import Memo


@dataclass(frozen=True)
class Move:
    old_rev: str
    """Like `new_rev`, the base's commit if there is a base."""
    settings: Writes
    """`port.yaml` with the new pin, and what else a new base asks of the declarations."""
    sides: Sides
    old_is_known: bool
    commits: Sequence[Commit] = ()
    files: Sequence[FileChange] = ()
    base_commits: Sequence[Commit] = ()
    notices: Sequence[Finding] = ()

    @property
    def new_rev(self) -> str:
        return self.sides.spec.followed.rev

    @property
    def moved(self) -> dict[str, str]:
        return {file.moved_from: file.upstream for file in self.files if file.moved_from}

    @property
    def same_content(self) -> bool:
        sides = self.sides
        was, now = (spec.base and spec.base.files for spec in (sides.earlier or sides.spec, sides.spec))
        return self.old_is_known and sides.old.listing.trees == sides.new.listing.trees and was == now


def move_to(folder: Folder, source: Source, rev: str | None, memo: Memo, merging: bool = False) -> Move:
    own = load_own(folder, memo)
    remotes, pin = Remotes(source, folder, own), own.followed
    name = rev or pin.track
    find = remotes.followed.tip if name == pin.track else remotes.followed.resolve
    target = memo.of(("resolved", pin.url, name), lambda: find(name))
    move = both_sides(folder, remotes, target, memo, merging)
    if target == pin.rev:
        return move
    if not rev and remotes.is_behind(pin.rev, *_listings(move)):
        raise UpstreamError(
            f"{name or 'HEAD'} of {remotes.followed.shown} is at {target[:7]}, behind the pin {pin.rev[:7]}. "
            "If that is a mirror, fetch into it. To go back on purpose, name the commit."
        )
    return _with_the_way(move, remotes)


def _listings(move: Move) -> tuple[Listing | None, Listing]:
    """Of the two commits that the port follows."""
    sides = move.sides
    if sides.spec.base:
        return sides.earlier.base.listing if sides.earlier and sides.earlier.base else None, sides.spec.base.listing
    return sides.old.listing if move.old_is_known else None, sides.new.listing


def _with_the_way(move: Move, remotes: Remotes) -> Move:
    sides, pin = move.sides, move.sides.spec.pin
    if sides.spec.base:
        way = (move.old_rev, move.new_rev, list(sides.spec.base.listing.trees))
        move = replace(move, base_commits=remotes.followed.history(lambda at: history.commits_between(at, *way)))
        move = replace(move, notices=[*move.notices, *_cut_short(remotes.followed, *way[:2])])
    step = ((sides.earlier or sides.spec).pin.rev if sides.spec.base else move.old_rev, pin.rev, pin.paths)
    if step[0] == step[1]:
        return replace(move, files=file_changes(sides))
    upstream = remotes.upstream(sides.spec)
    commits = upstream.history(lambda at: history.commits_between(at, *step))
    files = file_changes(sides, lambda: upstream.history(lambda at: history.renames_between(at, *step)))
    return replace(move, commits=commits, files=files, notices=[*move.notices, *_cut_short(upstream, *step[:2])])


def _cut_short(remote: Upstream, old: str, new: str) -> list[Finding]:
    if not remote.is_shallow() or remote.history(lambda at: history.is_ancestor(at, old, new)):
        return []
    message = f"{remote.shown} is a shallow clone, so commits are missing from the list. Every changed file is in it."
    return [Finding(Code.UNCHECKED, None, message)]


def both_sides(disk: Reader, remotes: Remotes, target: str, memo: Memo, merging: bool) -> Move:
    """The port before and after, with nothing yet of the way between."""
    own = load_own(disk, memo)
    spec = _old_spec(disk, own, remotes, memo)
    if own.extends:
        remotes.source.fetch_base(own.followed._replace(rev=target), remotes.folder, memo, disk)
    path, file = port_file(disk)
    settings: Writes = {path: with_rev(path, file, target)}
    after, notices = load_spec(Overlay(disk, settings), memo), list[Finding]()
    vendored = read_snapshot(after.pin, disk, memo)[0] if own.extends else None
    new = vendored or remotes.upstream(after).snapshot(after.pin.rev, after.pin.paths)
    old = spec and (new if spec.pin == after.pin else _old_snapshot(disk, spec, remotes, memo))
    known = old or new._replace(files={})
    if merging and spec and spec.base:
        spec, settings, notices = bases.reconciled(disk, spec, settings, (known, new), memo)
        after = load_spec(Overlay(disk, settings), memo)
    # A template may ask for a fact that only the new commit has.
    today = (spec or after).with_deltas(
        it for it in (spec or after).deltas if not it.template or (it.inherited and old)
    )
    before = render(today, known, memo)
    sides = Sides(after, disk, known, new, before, render_once(after, new, memo), spec if own.extends else None)
    if after.base and target != own.followed.rev:
        bases.refuse_broken(sides, memo)
    return Move(own.followed.rev, settings, sides, old is not None, notices=[*notices, *bases.passed_over(sides)])


def _old_spec(disk: Reader, own: Spec, remotes: Remotes, memo: Memo) -> Spec | None:
    """None if a force-push has taken the old base, which must not keep the port from moving on."""
    with suppress(UpstreamError):
        if own.extends:
            remotes.source.fetch_base(own.followed, remotes.folder, memo, disk)
        return load_spec(disk, memo)
    return None


def _old_snapshot(disk: Reader, spec: Spec, remotes: Remotes, memo: Memo) -> Snapshot | None:
    """The same for upstream."""
    # A folder that was just added to `paths` need not exist at the old pin.
    pin, lock = spec.pin, read_records(disk, memo).lock
    if lock and not spec.base:
        held = {at for path in lock.blobs for at in (path, *paths.parents(path))}
        pin = pin._replace(paths=tuple(top for top in pin.paths if paths.join(paths.SNAPSHOT, top) in held))
    with suppress(UpstreamError):
        return read_snapshot(pin, disk, memo)[0] or remotes.upstream(spec).snapshot(pin.rev, pin.paths)
    return None
