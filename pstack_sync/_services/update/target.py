"""Finding the commit to move to, reading both commits, and following the folders that upstream renamed."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from pstack_sync._adapters.declarations.layer import load_own, port_file
from pstack_sync._adapters.declarations.load import load_spec
from pstack_sync._adapters.declarations.write import with_folders, with_mounts, with_rev
from pstack_sync._adapters.git.objects import blob_ids, commit_id, commits_between, is_ancestor
from pstack_sync._adapters.git.upstream import Upstream
from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._core.lock import read_records
from pstack_sync._core.proof import Listing, MissingFolderError, Snapshot, Source
from pstack_sync._core.renames import find_renames, under_new_name
from pstack_sync._core.render import render, render_once
from pstack_sync._core.spec import Spec
from pstack_sync._services.mirrors import Mirrors, refuse_unknown_source, whole_snapshot
from pstack_sync._services.update import bases
from pstack_sync._services.update.move import PinMove, UpdateRequest, Way
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError, UpstreamError
from pstack_sync._values.files import File, Overlay, Reader, Tree, Writes
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.memo import Memo
from pstack_sync._values.parts import Kind


class Remotes:
    """The repositories that an update reads.

    Each is opened once, since an open repository remembers that it has fetched.
    """

    def __init__(self, mirrors: Mirrors, folder: Folder, own: Spec, source: str) -> None:
        """`source` is the name of the source to move. Without a name, upstream or the base moves."""
        self.mirrors, self.folder, self.pin = mirrors, folder, own.pins[source]
        self._opened: dict[tuple[str, str], Upstream] = {}
        self.moves_base = self.pin is own.extends
        self.followed = mirrors.open_base(self.pin, folder) if self.moves_base else self.of(self.pin, own)
        self.is_mirror = (mirrors.base if self.moves_base else mirrors.of(self.pin)) not in (None, self.pin.url)

    def of(self, pin: Source, spec: Spec) -> Upstream:
        if (key := (pin.name, pin.url)) not in self._opened:
            self._opened[key] = self.mirrors.open_source(pin, spec, self.folder)
        return self._opened[key]

    def snapshot(self, pins: Sequence[Source], spec: Spec, disk: Reader, memo: Memo) -> Snapshot:
        return whole_snapshot(pins, disk, lambda pin: self.of(pin, spec), memo)

    def is_behind(self, pin: str, old: Listing | None, new: Listing) -> bool:
        """Tell whether the new commit is older than the pin.

        If history cannot tell, as in a stale or shallow mirror, dates do.
        """
        behind = self.followed.history(lambda at: is_ancestor(at, new.commit, pin))
        if behind is not None or old is None:
            return self.is_mirror if behind is None else behind
        was, now = (side.objects[side.commit].partition(b"\n\n")[0] for side in (old, new))
        if f"\nparent {old.commit}".encode() in now:
            return False
        gain, stale = _committed(now) - _committed(was), self.is_mirror and not self.followed.is_shallow()
        return f"\nparent {new.commit}".encode() in was or gain < 0 or (gain == 0 and stale)


def _committed(header: bytes) -> int:
    found = re.search(rb"^committer .*> (\d{1,18}) ", header, re.M)
    return int(found[1]) if found else 0


def move_to(disk: Folder, request: UpdateRequest, memo: Memo) -> PinMove:
    own, rev, renames, merging = load_own(disk, memo), request.rev, request.renames, request.way is Way.MERGE
    if request.source:
        refuse_unknown_source(request.source, own.sources, "--source")
    remotes = Remotes(request.mirrors, disk, own, request.source)
    pin = remotes.pin
    name = rev or pin.track
    find = remotes.followed.tip if name == pin.track else remotes.followed.resolve
    target = memo.of(("resolved", pin.url, name), lambda: find(name))
    move = both_sides(disk, remotes, target, renames, memo, merging)
    if target == pin.rev:
        return move
    if not rev and remotes.is_behind(pin.rev, *_listings(move)):
        raise UpstreamError(
            f"{name or 'HEAD'} of {remotes.followed.shown} is at {target[:7]}, behind the pin {pin.rev[:7]}. "
            "If that is a mirror, fetch into it. To go back on purpose, name the commit."
        )
    return _with_commits(move, remotes)


def _listings(move: PinMove) -> tuple[Listing | None, Listing]:
    """Return the listings of the old and the new commit that the port follows."""
    if move.moves_base and move.spec.base:
        return move.earlier.base.listing if move.earlier and move.earlier.base else None, move.spec.base.listing
    root = move.pin.root
    return move.old.listings()[root] if move.old_is_known else None, move.new.listings()[root]


def _with_commits(move: PinMove, remotes: Remotes) -> PinMove:
    pin, old = move.pin, move.old_rev
    if move.moves_base and move.spec.base:
        way = (move.old_rev, move.new_rev, list(move.spec.base.listing.trees))
        move = replace(move, base_commits=remotes.followed.history(lambda at: commits_between(at, *way)))
        move = replace(move, notices=[*move.notices, *_cut_short(remotes.followed, *way[:2])])
        pin, old = move.spec.upstream, (move.earlier or move.spec).upstream.rev
    if old == pin.rev:
        return move
    upstream = remotes.of(pin, move.spec)
    commits = upstream.history(lambda at: commits_between(at, old, pin.rev, pin.paths))
    return replace(move, commits=commits, notices=[*move.notices, *_cut_short(upstream, old, pin.rev)])


def _cut_short(remote: Upstream, old: str, new: str) -> list[Finding]:
    if not remote.is_shallow() or remote.history(lambda at: is_ancestor(at, old, new)):
        return []
    message = f"{remote.shown} is a shallow clone, so commits are missing from the list. Every changed file is in it."
    return [Finding(Code.UNCHECKED, None, message)]


def both_sides(
    disk: Reader, remotes: Remotes, target: str, renames: Mapping[str, str], memo: Memo, merging: bool
) -> PinMove:
    """Read the port before and after the move, without the commits between."""
    own, pin = load_own(disk, memo), remotes.pin
    spec = _old_spec(disk, own, remotes, memo)
    if own.extends:
        remotes.mirrors.fetch_base(
            pin._replace(rev=target) if remotes.moves_base else own.extends, remotes.folder, memo, disk
        )
    old = spec and _old_snapshot(disk, spec, remotes, memo)
    try:
        settings, after, new = _new_side(disk, own, remotes, target, renames, memo)
    except MissingFolderError:
        if remotes.moves_base or not old or target == pin.rev:
            raise
        wanted = [under_new_name(folder, renames) for folder in pin.folders]
        with pin.in_errors():
            renames = {**renames, **renamed_folders(remotes.followed, pin, old, target, wanted)}
        settings, after, new = _new_side(disk, own, remotes, target, renames, memo)
    remotes.mirrors.refuse_unknown(after)
    staying = (
        {}
        if remotes.moves_base
        else {path: file for path, file in new.files.items() if not paths.within(path, pin.root)}
    )
    known, notices = old or new._replace(files=staying), list[Finding]()
    if merging and spec and remotes.moves_base:
        spec, settings, notices = bases.adapt_to_new_base(disk, spec, settings, (known, new), memo)
        after = load_spec(Overlay(disk, settings), memo)
    before = render(_as_last_synced(spec or after, disk, bool(old), memo), known, memo)
    earlier, rendered = spec if remotes.moves_base else None, render_once(after, new, memo)
    move = PinMove(after, earlier, disk, settings, pin.rev, bool(old), known, new, before, rendered, renames, pin.name)
    if remotes.moves_base and target != pin.rev:
        bases.refuse_broken(move, memo)
    moved, maybe_moved = _moved_files(move, renames)
    return replace(move, moved=moved, maybe_moved=maybe_moved, notices=[*notices, *bases.passed_over(move)])


def _new_side(
    disk: Reader, own: Spec, remotes: Remotes, target: str, renames: Mapping[str, str], memo: Memo
) -> tuple[Writes, Spec, Snapshot]:
    (path, file), pin = port_file(disk), remotes.pin
    file = file if remotes.moves_base else with_new_names(path, file, own, pin, renames)
    settings = {path: with_rev(path, file, pin, target)}
    spec = load_spec(Overlay(disk, settings), memo)
    return settings, spec, remotes.snapshot(spec.sources, spec, disk, memo)


def _as_last_synced(spec: Spec, disk: Reader, old_is_known: bool, memo: Memo) -> Spec:
    """Leave out the templates, which may ask for a fact that only the new commit has, and keep the old mounts."""
    lock = read_records(disk, memo).lock
    unmounted = {path: place for path, place in lock.places.items() if spec.mounted(path) is None} if lock else {}
    deltas = [delta for delta in spec.deltas if not delta.template or (delta.inherited and old_is_known)]
    return replace(spec, mounts={**spec.mounts, **unmounted}).with_deltas(deltas)


def _moved_files(move: PinMove, renames: Mapping[str, str]) -> tuple[dict[str, str], Mapping[str, Sequence[str]]]:
    """Return the new path of each file that has clearly moved, and the candidates of each that may have."""
    old, new = move.old_files, move.new_files
    named = {path: under_new_name(path, renames) for path in old if path not in new}
    named = {path: now for path, now in named.items() if now in new and now not in old}
    for was, now in renames.items():
        if paths.root_of(was) != paths.root_of(now):
            raise ConfigError(f"--rename {was}={now}: a file cannot move to another source.")
        if not any(paths.within(path, was) for path in named):
            raise ConfigError(f"--rename {was}={now}: upstream has not removed the first and added the second.")
    if twice := [now for now, count in Counter(named.values()).items() if count > 1]:
        raise ConfigError(f"--rename gives {twice[0]} for two files. Only one file can have become that file.")
    taken = {*named, *named.values()}
    found = find_renames(*({path: file for path, file in side.items() if path not in taken} for side in (old, new)))
    return {**found.clear, **named}, found.unclear


def _old_spec(disk: Reader, own: Spec, remotes: Remotes, memo: Memo) -> Spec | None:
    """Read the port on its old base.

    Return None if a force-push has removed that base, so that the port can move on.
    """
    with suppress(UpstreamError):
        if own.extends:
            remotes.mirrors.fetch_base(own.followed, remotes.folder, memo, disk)
        return load_spec(disk, memo)
    return None


def _old_snapshot(disk: Reader, spec: Spec, remotes: Remotes, memo: Memo) -> Snapshot | None:
    """Read the old snapshot. Return None if a force-push has removed the old pin."""
    # `paths` may have been changed for the new commit already.
    lock = read_records(disk, memo).lock

    def as_locked(pin: Source) -> Source:
        folders = [paths.below(at, pin.root) for at in lock.folders if paths.root_of(at) == pin.root] if lock else []
        return pin._replace(paths=tuple(folders)) if folders and pin == remotes.pin else pin

    with suppress(UpstreamError):
        return remotes.snapshot(list(map(as_locked, spec.sources)), spec, disk, memo)
    return None


_MOST_CANDIDATES = 20


def renamed_folders(
    upstream: Upstream, pin: Source, old: Snapshot, rev: str, folders: Collection[str]
) -> dict[str, str]:
    """Return the new name of each folder that the new commit lacks. Refuse where the name is not clear."""

    def listed(commit: str) -> dict[str, str]:
        blobs = upstream.history(lambda at: blob_ids(at, commit) if commit_id(at, commit) else {})
        return {pin.root + path: blob for path, blob in blobs.items()}

    def files_in(tops: Sequence[str]) -> Tree:
        files = upstream.snapshot(rev, [paths.below(top, pin.root) for top in tops]).files if tops else {}
        return {pin.root + path: file for path, file in files.items()}

    now, was = listed(rev), listed(pin.rev)
    found = {}
    for folder in [folder for folder in folders if not any(paths.within(path, folder) for path in now)]:
        files = {path: file for path, file in old.files.items() if paths.within(path, folder)}
        candidates = _candidates(folder, files, {path: blob for path, blob in now.items() if path not in was})
        renames = find_renames(files, files_in(candidates))
        arrivals = Counter(_folder_of(new, paths.below(path, folder)) for path, new in renames.clear.items())
        clear = [name for name in candidates if 2 * arrivals[name] > len(files)]
        if not clear:
            maybe = [*renames.clear.values(), *[new for others in renames.unclear.values() for new in others]]
            named = [name for name in candidates if any(paths.within(path, name) for path in maybe)]
            raise UpstreamError(f"Upstream has no {folder} at {rev[:7]}. {_advice(folder, named)}")
        found[folder] = clear[0]
    return found


def _candidates(folder: str, files: Tree, added: Mapping[str, str]) -> list[str]:
    """Return the folders that have new files where the old folder had its files. The same bytes count for more."""
    by_name: dict[str, list[str]] = {}
    for path in files:
        by_name.setdefault(path.rpartition("/")[2], []).append(path)
    scores = Counter[str]()
    for new, blob in added.items():
        for path in by_name.get(new.rpartition("/")[2], ()):
            if (candidate := _folder_of(new, paths.below(path, folder))) and not candidate.endswith(":/"):
                scores[candidate] += 1 + (blob == files[path].blob)
    return [name for name, _ in scores.most_common(_MOST_CANDIDATES)]


def _folder_of(path: str, inside: str) -> str:
    """Return the folder below which `path` is `inside`, or nothing. An entry of `paths` may also be a file."""
    return path.removesuffix(f"/{inside}") if not inside or path.endswith(f"/{inside}") else ""


def _advice(folder: str, candidates: list[str]) -> str:
    if not candidates:
        return "Correct upstream.paths in deltas/port.yaml, or give the new name with --rename OLD=NEW."
    option = shlex.quote(f"{folder}={candidates[0]}")
    return (
        f"Its new name may be {' or '.join(candidates[:3])}. If so, add --rename {option}. "
        "If not, correct upstream.paths in deltas/port.yaml."
    )


def with_new_names(path: str, file: File, own: Spec, pin: Source, renamed: Mapping[str, str]) -> File:
    """Return `port.yaml` with the new names in the source's `paths` and in the mounts."""
    folders = tuple(dict.fromkeys(paths.below(under_new_name(folder, renamed), pin.root) for folder in pin.folders))
    mounts = dict(_mount(source, target, renamed) for source, target in own.mounts.items())
    file = file if folders == pin.paths else with_folders(path, file, pin, folders)
    return file if mounts == own.mounts else with_mounts(path, file, mounts)


def _mount(source: str, target: str, renamed: Mapping[str, str]) -> tuple[str, str]:
    """Rename a mount. A target with the source's name is renamed too, since a skill's folder must match its header."""
    new, (parent, _, name) = under_new_name(source, renamed), target.rpartition("/")
    follows = name == source.rpartition("/")[2] and name not in list(Kind)  # the host looks for `skills` by that name
    return new, paths.join(parent, new.rpartition("/")[2]) if follows else target
