"""Starting an update, continuing an open merge, and aborting it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from pstack_sync._adapters.declarations import load_settings
from pstack_sync._adapters.git.history import Commit
from pstack_sync._adapters.git.working_copy import reflog_length
from pstack_sync._adapters.workspace import Folder
from pstack_sync._adapters.workspace.stage import Stage
from pstack_sync._commands.sync_upstream.settle import carry_out, no_plan, plan_sync
from pstack_sync._commands.sync_upstream.source import Source
from pstack_sync._commands.update.merging.attempt import attempt, finished_or_open
from pstack_sync._commands.update.merging.git_changes import GitChanges, lock_hash
from pstack_sync._commands.update.merging.showing import taking_back
from pstack_sync._commands.update.proposals import with_questions
from pstack_sync._commands.update.remotes import Remotes
from pstack_sync._commands.update.target import Move, both_sides, move_to
from pstack_sync._commands.update.updated import Updated
from pstack_sync._core import baselines
from pstack_sync._core.deltas import Delta
from pstack_sync._core.last_sync import read_records
from pstack_sync._core.merge.files import keeps_its_hits
from pstack_sync._core.merge.open_merge import OpenMerge, read_merge
from pstack_sync._core.merge.stages import text_of
from pstack_sync._core.plan import Options, Plan
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.changes import Overlay
from pstack_sync._values.errors import ConfigError, UpstreamError
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.memo import Memo
from pstack_sync._values.urls import redact

_ONLY_THE_MERGE = (
    "Git has changed the port since the merge began, so only the files that the merge wrote are taken back. "
    "Run sync-upstream."
)


def start(
    folder: Folder, source: Source, rev: str | None, options: Options, renames: Mapping[str, str], merging: bool
) -> Updated:
    """Merge in memory. Unless `merging`, write the result only if no declaration has to change."""

    def decide(disk: Folder, memo: Memo) -> Updated:
        move = move_to(disk, source, rev, renames, memo, merging)
        _refuse_unknown(move, options.accept, move.sides.after.files)
        if move.old_rev == move.new_rev:
            accept = [delta.id for delta in move.sides.spec.deltas if delta.baselined and delta.id in options.accept]
            return Updated.of(move, plan_sync(disk, move.sides.spec, move.sides.new, Options(accept=accept), memo))
        state = _new_state(disk, move, source, options, renames, memo)
        if not merging:
            tried = attempt(disk, move, state, None, memo, staying=options.accept)
            return tried.updated(with_questions(disk, tried, options.accept, memo))
        _refuse_unmergeable(move)
        tried = attempt(disk, move, state, None, memo)
        if tried.plan.findings:
            state = state._replace(lock=lock_hash(disk), reflog=reflog_length(disk.root))
        return tried.updated(finished_or_open(disk, tried, state))

    return _turn(folder, decide, options.dry_run, merging=False)


def _new_state(
    disk: Folder, move: Move, source: Source, options: Options, renames: Mapping[str, str], memo: Memo
) -> OpenMerge:
    fresh = _written_for_the_new_text(disk, move, options.accept, memo)
    settled = [delta.identity for delta in move.sides.spec.own() if delta.id not in fresh]
    mirror, base = (url and redact(url) for url in (source.mirror, source.base))
    commits, of_base = ([(commit.id, commit.subject) for commit in side] for side in (move.commits, move.base_commits))
    way = move.old_rev, move.new_rev, mirror, commits
    return OpenMerge(*way, settled, options.accept, {}, {}, base, of_base, list(renames.items()))


def _written_for_the_new_text(disk: Folder, move: Move, accept: Collection[str], memo: Memo) -> set[str | None]:
    """Return the deltas that are not merged, since a person has fitted them to the new text or vouches for them."""
    sides, lock = move.sides, read_records(disk, memo).lock
    fresh = {finding.delta for finding in sides.before.findings if finding.code in (Code.STALE_DELTA, Code.COUNT)}
    if stored := disk.read(paths.ACCEPTED):
        fresh |= {hidden.delta for hidden in baselines.unknown(sides.before, baselines.parse(stored))}

    def was_corrected(delta: Delta) -> bool:
        """It differs from the last sync's, and edits the same sentences in both texts."""
        if not lock or lock.deltas.get(delta.id, [delta.digest])[0] == delta.digest:
            return False
        texts = [
            [text_of(side.get(path)) or "" for side in (sides.old_files, sides.new_files)]
            for path in delta.files.named()
        ]
        return all(keeps_its_hits(delta, old, new) for old, new in texts)

    # A rule that the last sync had keeps its turn on the old text, whatever its count or its pattern is now.
    fresh -= {delta.id for delta in sides.spec.own() if delta.is_rule and lock and delta.id in lock.deltas}
    misfits = {finding.delta for finding in sides.after.findings}
    fitting = [delta for delta in sides.spec.own() if not (delta.is_rule or delta.id in misfits)]
    return fresh | {delta.id for delta in fitting if delta.id in accept or was_corrected(delta)}


def continue_merge(
    folder: Folder, source: Source, options: Options, renames: Mapping[str, str], reason: str | None
) -> Updated:
    if reason is not None and not reason.strip():
        raise ConfigError("--reason is empty. Say why the port needs these edits.")
    again = Stage(folder).is_in_use()

    def decide(disk: Folder, memo: Memo) -> Updated:
        if (state := read_merge(disk)) is None:
            return _nothing_open(disk, again, memo)
        own = load_settings(disk, memo)
        # A path answers for the file as it is now, and not for what git may do to it later.
        if from_git := list(GitChanges(disk, state).findings(own.output, options.accept)):
            return _refusal(own, state, from_git)
        if own.followed.rev != state.old:
            raise ConfigError(f"The pin changed while the merge was open. Put {state.old} back, or run update --abort.")
        remotes = Remotes(
            replace(source, mirror=source.mirror or state.mirror, base=source.base or state.base), disk, own
        )
        before = Overlay(disk, {path: state.before.get(path) for path in state.written})
        named = {**dict(state.renames), **renames}
        move = both_sides(before, remotes, state.new, named, memo, merging=True)
        commits, of_base = ([Commit(*it) for it in side] for side in (state.commits, state.base_commits))
        move = replace(move, commits=commits, base_commits=of_base)
        _refuse_unknown(move, options.accept, [paths.below(path, own.output) for path in state.written])
        _refuse_unmergeable(move)
        state = state._replace(accept=[*state.accept, *options.accept], renames=list(named.items()))
        tried = attempt(disk, move, state, reason, memo)
        return tried.updated(finished_or_open(disk, tried, state))

    return _turn(folder, decide, options.dry_run, merging=True)


def abort(folder: Folder, dry_run: bool) -> Updated:
    again = Stage(folder).is_in_use()

    def decide(disk: Folder, memo: Memo) -> Updated:
        if (state := read_merge(disk)) is None:
            return _nothing_open(disk, again, memo)
        untouchable = GitChanges(disk, state).untouchable()
        changes, displaced = taking_back(disk, state, untouchable)
        spec = load_settings(disk if untouchable else Overlay(None, state.before), memo)
        notices = (Finding(Code.UNCHECKED, None, _ONLY_THE_MERGE),) if untouchable else ()
        return _in_place(
            replace(no_plan(spec), changes=tuple(changes), displaced=displaced, notices=notices), state.new
        )

    return _turn(folder, decide, dry_run, merging=True)


def _turn(folder: Folder, decide: Callable[[Folder, Memo], Updated], dry_run: bool, merging: bool) -> Updated:
    memo = Memo()

    def planning(disk: Folder) -> tuple[Plan, Updated]:
        updated = decide(disk, memo)
        return updated.plan, updated

    planned, updated = carry_out(folder, planning, dry_run, memo, merging=merging)
    return replace(updated, plan=planned)


def _refuse_unknown(move: Move, accept: Collection[str], files: Collection[str]) -> None:
    known = {*files, *[delta.id for delta in move.sides.spec.deltas]}
    for name in [name for name in accept if name not in known]:
        raise ConfigError(f"--accept {name} names no delta and no file. Take the name from the finding.")


def _refusal(spec: Spec, state: OpenMerge, findings: list[Finding]) -> Updated:
    return Updated(state.old, state.new, False, (), (), no_plan(spec, findings))


def _refuse_unmergeable(move: Move) -> None:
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
