"""The commit to move to, and what upstream did on the way there."""

from collections import Counter
from collections.abc import Mapping, Sequence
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
from pstack_sync._commands.update.folders import renamed_folders, with_new_names
from pstack_sync._commands.update.remotes import Remotes
from pstack_sync._commands.update.sides import Sides
from pstack_sync._core.last_sync import read_records
from pstack_sync._core.proof import Listing, MissingFolderError
from pstack_sync._core.renames import find_renames, under_new_name
from pstack_sync._core.render import render, render_once
from pstack_sync._core.snapshot import Snapshot, read_snapshot
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.changes import Overlay
from pstack_sync._values.errors import ConfigError, UpstreamError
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
    renames: Mapping[str, str]
    """The files and folders whose new names are known: from the maintainer, or since `upstream.paths` needed them."""
    moved: Mapping[str, str]
    """The new path of each file that has clearly moved."""
    maybe_moved: Mapping[str, Sequence[str]]
    commits: Sequence[Commit] = ()
    base_commits: Sequence[Commit] = ()
    notices: Sequence[Finding] = ()

    @property
    def new_rev(self) -> str:
        return self.sides.spec.followed.rev

    @property
    def renames_settings(self) -> bool:
        """Whether `port.yaml` gets new names of files or folders."""
        was, now = load_own(self.sides.disk, Memo()), self.sides.spec
        return not now.base and (was.pin.paths, was.mounts) != (now.pin.paths, now.mounts)

    def place_of(self, upstream: str) -> str:
        """Return the path by which a finding names one of the new files."""
        return self.sides.spec.mounted(upstream) or upstream

    @property
    def same_content(self) -> bool:
        sides = self.sides
        was, now = (spec.base and spec.base.files for spec in (sides.earlier or sides.spec, sides.spec))
        return self.old_is_known and sides.old.listing.trees == sides.new.listing.trees and was == now


def move_to(
    folder: Folder, source: Source, rev: str | None, renames: Mapping[str, str], memo: Memo, merging: bool
) -> Move:
    own = load_own(folder, memo)
    remotes, pin = Remotes(source, folder, own), own.followed
    name = rev or pin.track
    find = remotes.followed.tip if name == pin.track else remotes.followed.resolve
    target = memo.of(("resolved", pin.url, name), lambda: find(name))
    move = both_sides(folder, remotes, target, renames, memo, merging)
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
        return move
    upstream = remotes.upstream(sides.spec)
    commits = upstream.history(lambda at: history.commits_between(at, *step))
    return replace(move, commits=commits, notices=[*move.notices, *_cut_short(upstream, *step[:2])])


def _cut_short(remote: Upstream, old: str, new: str) -> list[Finding]:
    if not remote.is_shallow() or remote.history(lambda at: history.is_ancestor(at, old, new)):
        return []
    message = f"{remote.shown} is a shallow clone, so commits are missing from the list. Every changed file is in it."
    return [Finding(Code.UNCHECKED, None, message)]


def both_sides(
    disk: Reader, remotes: Remotes, target: str, renames: Mapping[str, str], memo: Memo, merging: bool
) -> Move:
    """The port before and after, with nothing yet of the way between."""
    own = load_own(disk, memo)
    spec = _old_spec(disk, own, remotes, memo)
    if own.extends:
        remotes.source.fetch_base(own.followed._replace(rev=target), remotes.folder, memo, disk)
    old = spec and _old_snapshot(disk, spec, remotes, memo)
    try:
        settings, after, new = _new_side(disk, own, remotes, target, renames, memo)
    except MissingFolderError:
        if own.extends or not old or target == own.pin.rev:
            raise
        wanted = [under_new_name(folder, renames) for folder in own.pin.paths]
        renames = {**renames, **renamed_folders(remotes.upstream(own), old, target, wanted)}
        settings, after, new = _new_side(disk, own, remotes, target, renames, memo)
    known, notices = old or new._replace(files={}), list[Finding]()
    if merging and spec and spec.base:
        spec, settings, notices = bases.reconciled(disk, spec, settings, (known, new), memo)
        after = load_spec(Overlay(disk, settings), memo)
    before = render(_as_last_synced(spec or after, disk, bool(old), memo), known, memo)
    sides = Sides(after, disk, known, new, before, render_once(after, new, memo), spec if own.extends else None)
    if after.base and target != own.followed.rev:
        bases.refuse_broken(sides, memo)
    notices += bases.passed_over(sides)
    return Move(own.followed.rev, settings, sides, bool(old), renames, *_moved_files(sides, renames), notices=notices)


def _new_side(
    disk: Reader, own: Spec, remotes: Remotes, target: str, renames: Mapping[str, str], memo: Memo
) -> tuple[Writes, Spec, Snapshot]:
    path, file = port_file(disk)
    settings = {path: with_rev(path, file if own.extends else with_new_names(path, file, own, renames), target)}
    spec = load_spec(Overlay(disk, settings), memo)
    vendored = read_snapshot(spec.pin, disk, memo)[0] if own.extends else None
    return settings, spec, vendored or remotes.upstream(spec).snapshot(spec.pin.rev, spec.pin.paths)


def _as_last_synced(spec: Spec, disk: Reader, old_is_known: bool, memo: Memo) -> Spec:
    """Leave out the templates, which may ask for a fact that only the new commit has, and keep the old mounts."""
    lock = read_records(disk, memo).lock
    unmounted = {path: place for path, place in lock.places.items() if spec.mounted(path) is None} if lock else {}
    deltas = [delta for delta in spec.deltas if not delta.template or (delta.inherited and old_is_known)]
    return replace(spec, mounts={**spec.mounts, **unmounted}).with_deltas(deltas)


def _moved_files(sides: Sides, renames: Mapping[str, str]) -> tuple[dict[str, str], Mapping[str, Sequence[str]]]:
    """Return the new path of each file that has clearly moved, and the candidates of each that may have."""
    old, new = sides.old_files, sides.new_files
    named = {path: under_new_name(path, renames) for path in old if path not in new}
    named = {path: now for path, now in named.items() if now in new and now not in old}
    for was, now in renames.items():
        if not any(paths.within(path, was) for path in named):
            raise ConfigError(f"--rename {was}={now}: upstream has not removed the first and added the second.")
    if twice := [now for now, count in Counter(named.values()).items() if count > 1]:
        raise ConfigError(f"--rename gives {twice[0]} for two files. Only one file can have become that file.")
    taken = {*named, *named.values()}
    found = find_renames(*({path: file for path, file in side.items() if path not in taken} for side in (old, new)))
    return {**found.clear, **named}, found.unclear


def _old_spec(disk: Reader, own: Spec, remotes: Remotes, memo: Memo) -> Spec | None:
    """None if a force-push has taken the old base, which must not keep the port from moving on."""
    with suppress(UpstreamError):
        if own.extends:
            remotes.source.fetch_base(own.followed, remotes.folder, memo, disk)
        return load_spec(disk, memo)
    return None


def _old_snapshot(disk: Reader, spec: Spec, remotes: Remotes, memo: Memo) -> Snapshot | None:
    """The same for upstream."""
    # `paths` may have been changed for the new commit already.
    pin, lock = spec.pin, read_records(disk, memo).lock
    if lock and not spec.base:
        pin = pin._replace(paths=lock.folders)
    with suppress(UpstreamError):
        return read_snapshot(pin, disk, memo)[0] or remotes.upstream(spec).snapshot(pin.rev, pin.paths)
    return None
