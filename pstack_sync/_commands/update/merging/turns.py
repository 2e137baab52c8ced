"""Starting a merge, going on with it, and taking it back."""

from collections.abc import Callable
from dataclasses import replace

from pstack_sync._adapters.declarations import load_settings
from pstack_sync._adapters.git.history import Commit
from pstack_sync._adapters.workspace import Folder
from pstack_sync._adapters.workspace.stage import Stage
from pstack_sync._commands.sync_upstream.settle import carry_out, no_plan, refuse_unknown_baselines
from pstack_sync._commands.sync_upstream.source import Source
from pstack_sync._commands.update.files import file_changes
from pstack_sync._commands.update.merging.attempt import attempt
from pstack_sync._commands.update.merging.showing import taking_back
from pstack_sync._commands.update.move import Updated, ask
from pstack_sync._commands.update.remotes import Remotes
from pstack_sync._commands.update.target import Move, both_sides, move_to
from pstack_sync._core import baselines
from pstack_sync._core.merge.open_merge import OpenMerge, read_merge
from pstack_sync._core.plan import Options, Plan
from pstack_sync._values import paths
from pstack_sync._values.changes import Overlay
from pstack_sync._values.errors import ConfigError, UpstreamError
from pstack_sync._values.findings import Code
from pstack_sync._values.memo import Memo
from pstack_sync._values.urls import redact


def start(folder: Folder, source: Source, rev: str | None, options: Options) -> Updated:
    def decide(disk: Folder, memo: Memo) -> Updated:
        move = move_to(disk, source, rev, memo, merging=True)
        sides = move.sides
        if move.old_rev == move.new_rev:
            return ask(disk, move, options, memo)
        _refuse_unmergeable(move, options)
        # A delta that does not fit the old text, or hides what nobody has accepted, was written for the new one.
        fresh = {it.delta for it in sides.before.findings if it.code in (Code.STALE_DELTA, Code.COUNT)}
        if stored := disk.read(paths.ACCEPTED):
            fresh |= {it.delta for it in baselines.unknown(sides.before, baselines.parse(stored))}
        settled = [delta.identity for delta in sides.spec.own() if delta.id not in {*fresh, *options.accept}]
        mirror, base = (it and redact(it) for it in (source.mirror, source.base))
        commits, of_base = ([(it.id, it.subject) for it in side] for side in (move.commits, move.base_commits))
        state = OpenMerge(
            move.old_rev, move.new_rev, mirror, commits, move.moved, settled, options.accept, {}, {}, base, of_base
        )
        return attempt(disk, move, state, None, memo)

    return _turn(folder, decide, options.dry_run, merging=False)


def go_on(folder: Folder, source: Source, options: Options, reason: str | None) -> Updated:
    if reason is not None and not reason.strip():
        raise ConfigError("--reason is empty. Say why the port needs these edits.")
    again = Stage(folder).is_in_use()

    def decide(disk: Folder, memo: Memo) -> Updated:
        if (state := read_merge(disk)) is None:
            return _nothing_open(disk, again, memo)
        own = load_settings(disk, memo)
        if own.followed.rev != state.old:
            raise ConfigError(f"The pin changed while the merge was open. Put {state.old} back, or run update --abort.")
        remotes = Remotes(
            replace(source, mirror=source.mirror or state.mirror, base=source.base or state.base), disk, own
        )
        before = Overlay(disk, {path: state.before.get(path) for path in state.written})
        move = both_sides(before, remotes, state.new, memo, merging=True)
        commits, of_base = ([Commit(*it) for it in side] for side in (state.commits, state.base_commits))
        move = replace(move, commits=commits, base_commits=of_base, files=file_changes(move.sides, state.moved.items))
        _refuse_unmergeable(move, options)
        return attempt(disk, move, state._replace(accept=[*state.accept, *options.accept]), reason, memo)

    return _turn(folder, decide, options.dry_run, merging=True)


def abort(folder: Folder, dry_run: bool) -> Updated:
    again = Stage(folder).is_in_use()

    def decide(disk: Folder, memo: Memo) -> Updated:
        if (state := read_merge(disk)) is None:
            return _nothing_open(disk, again, memo)
        changes, displaced = taking_back(disk, state)
        spec = load_settings(Overlay(None, state.before), memo)
        return _in_place(replace(no_plan(spec), changes=tuple(changes), displaced=displaced), state.new)

    return _turn(folder, decide, dry_run, merging=True)


def _turn(folder: Folder, decide: Callable[[Folder, Memo], Updated], dry_run: bool, merging: bool) -> Updated:
    memo = Memo()

    def planning(disk: Folder) -> tuple[Plan, Updated]:
        updated = decide(disk, memo)
        return updated.plan, updated

    planned, updated = carry_out(folder, planning, dry_run, memo, merging=merging)
    return replace(updated, plan=planned)


def _refuse_unmergeable(move: Move, options: Options) -> None:
    refuse_unknown_baselines(move.sides.spec, options.accept)
    if move.sides.spec.base and not move.sides.earlier:
        raise UpstreamError(
            f"A merge needs the old base {move.old_rev[:7]}, which is neither in vendor/ nor in its repository. "
            "Name a clone that has it with --base, or update without --merge."
        )
    if not move.old_is_known:
        old = move.sides.earlier.pin.rev if move.sides.earlier else move.old_rev
        raise UpstreamError(
            f"A merge needs the old pin {old[:7]}, which is neither in vendor/ nor upstream. "
            "Name a mirror that has it with --upstream, or update without --merge."
        )


def _nothing_open(disk: Folder, interrupted: bool, memo: Memo) -> Updated:
    """After a kill, the earlier run has just been completed."""
    if not interrupted:
        raise ConfigError("No merge is open. Start one with `update --merge`.")
    spec = load_settings(disk, memo)
    return _in_place(no_plan(spec), spec.followed.rev)


def _in_place(planned: Plan, left: str) -> Updated:
    rev = planned.spec.followed.rev
    return Updated(left, rev, left == rev, (), (), replace(planned, is_no_sync=True))
