"""The pin moved, if the render at the new commit raises no question."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from pstack_sync._adapters.declarations import load_spec, port_file
from pstack_sync._adapters.declarations.rewrite import with_rev
from pstack_sync._adapters.git import history
from pstack_sync._adapters.git.history import Commit
from pstack_sync._adapters.git.upstream import Upstream
from pstack_sync._adapters.workspace import Folder
from pstack_sync._commands.sync_upstream.settle import carry_out, plan_sync
from pstack_sync._commands.sync_upstream.source import Source
from pstack_sync._commands.update.files import FileChange, file_changes
from pstack_sync._commands.update.new_piisms import new_piisms
from pstack_sync._commands.update.questions import explained
from pstack_sync._commands.update.sides import Sides
from pstack_sync._commands.update.vocabulary import new_vocabulary
from pstack_sync._core.last_sync import read_records
from pstack_sync._core.plan import Options, Plan
from pstack_sync._core.render import render, render_once
from pstack_sync._core.snapshot import Snapshot, read_snapshot
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.changes import Overlay
from pstack_sync._values.errors import UpstreamError
from pstack_sync._values.findings import Code, FileClass, Finding
from pstack_sync._values.memo import Memo


@dataclass(frozen=True)
class Updated:
    old: str
    new: str
    same_content: bool
    commits: Sequence[Commit]
    files: Sequence[FileChange]
    plan: Plan
    """Its findings are the open questions."""


def update(folder: Folder, source: Source, rev: str | None, options: Options) -> Updated:
    memo = Memo()

    def decide(disk: Folder) -> tuple[Plan, Updated]:
        updated = _decide(disk, source, rev, options, memo)
        return updated.plan, updated

    planned, updated = carry_out(folder, decide, options.dry_run, memo)
    return replace(updated, plan=planned)


def _decide(folder: Folder, source: Source, rev: str | None, options: Options, memo: Memo) -> Updated:
    spec = load_spec(folder, memo)
    upstream = source.open(spec.pin.url, folder)
    name = rev or spec.pin.track
    target = memo.of(("resolved", spec.pin.url, name), lambda: upstream.resolve(name))
    path, file = port_file(folder)
    moved = {path: with_rev(path, file, target)}
    after = load_spec(Overlay(folder, moved), memo)
    new = upstream.snapshot(target, spec.pin.paths)
    if target == spec.pin.rev:
        return Updated(target, target, True, (), (), plan_sync(folder, after, new, options, memo, moved))

    old = _old_snapshot(folder, spec, upstream, memo)
    known = old or new._replace(files={})
    sides = Sides(
        after, folder, known, new, render(_without_templates(spec), known, memo), render_once(after, new, memo)
    )
    step = (spec.pin.rev, target, spec.pin.paths)
    commits = upstream.history(lambda at: history.commits_between(at, *step))
    files = file_changes(sides, lambda: upstream.history(lambda at: history.renames_between(at, *step)))
    planned = plan_sync(folder, after, new, options, memo, moved)
    questions = explained([*planned.findings, *new_piisms(sides, files, planned, memo)], sides, files)
    notices = [*new_vocabulary(sides), *_excluded_changes(files), *planned.notices]
    if old is None:
        message = f"The old pin {spec.pin.rev[:7]} is neither in vendor/ nor upstream, so every file counts as added."
        notices.append(Finding(Code.UNCHECKED, None, message))
    same = old is not None and old.listing.trees == new.listing.trees
    planned = replace(planned, findings=tuple(questions), notices=tuple(notices))
    return Updated(spec.pin.rev, target, same, commits, files, planned)


def _old_snapshot(folder: Folder, spec: Spec, upstream: Upstream, memo: Memo) -> Snapshot | None:
    """None after a force-push, which must not keep the pin from moving on."""
    # A folder that was just added to `paths` need not exist at the old pin.
    pin, lock = spec.pin, read_records(folder, memo).lock
    if lock:
        held = {at for path in lock.blobs for at in (path, *paths.parents(path))}
        pin = pin._replace(paths=tuple(top for top in pin.paths if paths.join(paths.SNAPSHOT, top) in held))
    with suppress(UpstreamError):
        return read_snapshot(pin, folder, memo)[0] or upstream.snapshot(pin.rev, pin.paths)
    return None


def _without_templates(spec: Spec) -> Spec:
    """A template may ask for a fact that only the new commit has."""
    return replace(spec, deltas=tuple(delta for delta in spec.deltas if not delta.template))


def _excluded_changes(files: Sequence[FileChange]) -> list[Finding]:
    return [
        Finding(Code.EXCLUDED_CHANGED, file.upstream, f"Upstream {file.action} this file, which the port excludes.")
        for file in files
        if file.file_class is FileClass.EXCLUDED
    ]
