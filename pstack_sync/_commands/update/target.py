"""The commit to move to, and what upstream did on the way there."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from pstack_sync._adapters.declarations import load_spec, port_file
from pstack_sync._adapters.declarations.rewrite import with_rev
from pstack_sync._adapters.git import history
from pstack_sync._adapters.git.history import Commit
from pstack_sync._adapters.git.upstream import Upstream
from pstack_sync._adapters.workspace import Folder
from pstack_sync._commands.sync_upstream.source import Source
from pstack_sync._commands.update.files import FileChange, file_changes
from pstack_sync._commands.update.sides import Sides
from pstack_sync._core.last_sync import read_records
from pstack_sync._core.render import render, render_once
from pstack_sync._core.snapshot import Snapshot, read_snapshot
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.changes import Overlay
from pstack_sync._values.errors import UpstreamError
from pstack_sync._values.files import Reader, Writes
from pstack_sync._values.memo import Memo


@dataclass(frozen=True)
class Move:
    old_rev: str
    settings: Writes
    """`port.yaml` with the new pin."""
    sides: Sides
    old_is_known: bool
    commits: Sequence[Commit]
    files: Sequence[FileChange]

    @property
    def moved(self) -> dict[str, str]:
        return {file.moved_from: file.upstream for file in self.files if file.moved_from}

    @property
    def same_content(self) -> bool:
        return self.old_is_known and self.sides.old.listing.trees == self.sides.new.listing.trees


def move_to(folder: Folder, source: Source, rev: str | None, memo: Memo) -> Move:
    spec = load_spec(folder, memo)
    upstream = source.open(spec.pin.url, folder)
    name = rev or spec.pin.track
    find = upstream.tip if name == spec.pin.track else upstream.resolve
    target = memo.of(("resolved", spec.pin.url, name), lambda: find(name))
    settings, sides, known = both_sides(folder, upstream, target, memo)
    if target == spec.pin.rev:
        return Move(target, settings, sides, True, (), ())
    if not rev and _is_behind(upstream, spec, sides, known, source.mirror not in (None, spec.pin.url)):
        raise UpstreamError(
            f"{name or 'HEAD'} of {upstream.shown} is at {target[:7]}, behind the pin {spec.pin.rev[:7]}. "
            "If that is a mirror, fetch into it. To go back on purpose, name the commit."
        )
    step = (spec.pin.rev, target, spec.pin.paths)
    commits = upstream.history(lambda at: history.commits_between(at, *step))
    files = file_changes(sides, lambda: upstream.history(lambda at: history.renames_between(at, *step)))
    return Move(spec.pin.rev, settings, sides, known, commits, files)


def both_sides(disk: Reader, upstream: Upstream, target: str, memo: Memo) -> tuple[Writes, Sides, bool]:
    """The new `port.yaml`, the port before and after, and whether the old pin could be read."""
    spec = load_spec(disk, memo)
    path, file = port_file(disk)
    settings = {path: with_rev(path, file, target)}
    after = load_spec(Overlay(disk, settings), memo)
    new = upstream.snapshot(target, spec.pin.paths)
    old = new if target == spec.pin.rev else _old_snapshot(disk, spec, upstream, memo)
    known = old or new._replace(files={})
    # A template may ask for a fact that only the new commit has.
    before = render(spec.with_deltas(delta for delta in spec.deltas if not delta.template), known, memo)
    return settings, Sides(after, disk, known, new, before, render_once(after, new, memo)), old is not None


def _old_snapshot(disk: Reader, spec: Spec, upstream: Upstream, memo: Memo) -> Snapshot | None:
    """None after a force-push, which must not keep the pin from moving on."""
    # A folder that was just added to `paths` need not exist at the old pin.
    pin, lock = spec.pin, read_records(disk, memo).lock
    if lock:
        held = {at for path in lock.blobs for at in (path, *paths.parents(path))}
        pin = pin._replace(paths=tuple(top for top in pin.paths if paths.join(paths.SNAPSHOT, top) in held))
    with suppress(UpstreamError):
        return read_snapshot(pin, disk, memo)[0] or upstream.snapshot(pin.rev, pin.paths)
    return None


def _is_behind(upstream: Upstream, spec: Spec, sides: Sides, old_is_known: bool, is_mirror: bool) -> bool:
    """A stale mirror lacks the pin, and so does an upstream after a force-push. Only the dates tell them apart."""
    target = sides.new.listing.commit
    behind = upstream.history(lambda at: history.is_ancestor(at, target, spec.pin.rev))
    if behind is not None or not old_is_known:
        return is_mirror if behind is None else behind
    old, new = (side.listing.objects[side.listing.commit].partition(b"\n\n")[0] for side in (sides.old, sides.new))
    gain = _committed(new) - _committed(old)
    return f"\nparent {target}".encode() in old or gain < 0 or (gain == 0 and is_mirror)


def _committed(header: bytes) -> int:
    found = re.search(rb"^committer .*> (\d{1,18}) ", header, re.M)
    return int(found[1]) if found else 0
