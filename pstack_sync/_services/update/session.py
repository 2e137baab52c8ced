"""Starting an update, and settling, continuing or aborting an open merge."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from pstack_sync._adapters.declarations.layer import load_settings
from pstack_sync._adapters.git.objects import Commit
from pstack_sync._adapters.git.working_copy import reflog_length
from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._core import baselines
from pstack_sync._core.deltas.delta import Delta
from pstack_sync._core.lock import Lock, read_records
from pstack_sync._core.merge.open_merge import OpenMerge
from pstack_sync._core.merge.port import keeps_its_hits
from pstack_sync._core.plan import Options, Plan
from pstack_sync._core.provenance import text_of
from pstack_sync._services.sync import no_plan, plan_sync
from pstack_sync._services.update.attempt import Attempt, attempt, finished_or_open
from pstack_sync._services.update.move import PinMove, Sides, UpdateRequest, UpdateResult, Way
from pstack_sync._services.update.proposals import with_questions
from pstack_sync._services.update.sides import plan_settling
from pstack_sync._services.update.target import Remotes, both_sides, move_to
from pstack_sync._services.update.working_copy import GitChanges, lock_hash, plan_abort
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError, UpstreamError
from pstack_sync._values.files import Overlay
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.memo import Memo
from pstack_sync._values.urls import redact

_ONLY_THE_MERGE = (
    "Git has changed the port since the merge began, so only the files that the merge wrote are restored. "
    "Run sync-upstream."
)


def start_update(disk: Folder, request: UpdateRequest, memo: Memo) -> tuple[Plan, UpdateResult]:
    """Merge in memory. Without `--merge`, the result is written only if no declaration has to change."""
    accept, is_merging = request.options.accept, request.way is Way.MERGE
    move = move_to(disk, request, memo)
    _refuse_unknown(move, accept, move.after.files)
    if move.old_rev == move.new_rev:
        baselined = [delta.id for delta in move.spec.deltas if delta.baselined and delta.id in accept]
        planned = plan_sync(disk, move.spec, move.new, Options(accept=baselined), memo)
        return planned, request.result_of(move, planned)
    state = _new_state(disk, move, request, memo)
    if not is_merging:
        tried = attempt(disk, move, state, None, memo, staying=accept)
        return tried.described(request, with_questions(disk, tried, accept, memo))
    _refuse_unmergeable(move)
    tried = attempt(disk, move, state, None, memo)
    if tried.plan.findings:
        state = state._replace(lock=lock_hash(disk), reflog=reflog_length(disk.root))
    return tried.described(request, finished_or_open(disk, tried, state))


def _new_state(disk: Folder, move: PinMove, request: UpdateRequest, memo: Memo) -> OpenMerge:
    mirrors, fresh = request.mirrors, _written_for_the_new_text(disk, move, request.options.accept, memo)
    return OpenMerge(
        old=move.old_rev,
        new=move.new_rev,
        mirror=mirrors.mirror and redact(mirrors.mirror),
        commits=[(commit.id, commit.subject) for commit in move.commits],
        settled=[delta.identity for delta in move.spec.own() if delta.id not in fresh],
        accept=request.options.accept,
        before={},
        written={},
        base=mirrors.base and redact(mirrors.base),
        base_commits=[(commit.id, commit.subject) for commit in move.base_commits],
        renames=list(request.renames.items()),
        source=move.source,
        mirrors=[(name, redact(mirror)) for name, mirror in mirrors.named.items()],
    )


def _written_for_the_new_text(disk: Folder, move: PinMove, accept: Collection[str], memo: Memo) -> set[str | None]:
    """Return the deltas that are not merged, since a person has fitted them to the new text or vouches for them."""
    lock = read_records(disk, memo).lock
    # A rule that the last sync had still applies to the old text, whatever its count or its pattern is now.
    old_rules = {delta.id for delta in move.spec.own() if delta.is_rule and lock and delta.id in lock.deltas}
    misfits = {finding.delta for finding in move.after.findings}
    fitting = [delta for delta in move.spec.own() if not (delta.is_rule or delta.id in misfits)]
    vouched = {delta.id for delta in fitting if delta.id in accept or (lock and _was_corrected(delta, lock, move))}
    return (_unfit_for_the_old_text(disk, move) - old_rules) | vouched


def _unfit_for_the_old_text(disk: Folder, move: PinMove) -> set[str | None]:
    unfit = {finding.delta for finding in move.before.findings if finding.code in (Code.STALE_DELTA, Code.COUNT)}
    if stored := disk.read(paths.ACCEPTED):
        unfit |= {hidden.delta for hidden in baselines.unknown(move.before, baselines.parse(stored))}
    return unfit


def _was_corrected(delta: Delta, lock: Lock, move: PinMove) -> bool:
    """Tell whether a delta has changed since the last sync, and edits the same sentences in both texts."""
    if lock.deltas.get(delta.id, [delta.digest])[0] == delta.digest:
        return False
    texts = [
        [text_of(side.get(path)) or "" for side in (move.old_files, move.new_files)] for path in delta.files.named()
    ]
    return all(keeps_its_hits(delta, old, new) for old, new in texts)


def continue_merge(disk: Folder, request: UpdateRequest, state: OpenMerge, memo: Memo) -> tuple[Plan, UpdateResult]:
    """Merge again from the start, and take what differs from the written output as the maintainer's resolution."""
    if stopped := _stopped_by_git(disk, request, state, memo):
        return stopped
    tried, state = _attempt_again(disk, request, state, memo)
    return tried.described(request, finished_or_open(disk, tried, state))


def settle_files(
    disk: Folder, start: Path, request: UpdateRequest, state: OpenMerge, sides: Sides, memo: Memo
) -> tuple[Plan, UpdateResult]:
    """Write one side of each conflict in some files. The merge stays open."""
    if stopped := _stopped_by_git(disk, request, state, memo):
        return stopped
    tried, state = _attempt_again(disk, request, state, memo)
    if tried.is_blocked:
        return tried.described(request, tried.plan)
    planned, settled = plan_settling(disk, start, tried, state, sides)
    return planned, replace(request.result(planned, state.old, state.new), open=True, settled=settled)


def _stopped_by_git(
    disk: Folder, request: UpdateRequest, state: OpenMerge, memo: Memo
) -> tuple[Plan, UpdateResult] | None:
    own = load_settings(disk, memo)
    # An accepted path answers for the file as it is now, and not for what git may do to the file later.
    if from_git := list(GitChanges(disk, state).findings(own.output, request.options.accept)):
        return (planned := no_plan(own, from_git)), request.result(planned, state.old, state.new)
    return None


def _attempt_again(disk: Folder, request: UpdateRequest, state: OpenMerge, memo: Memo) -> tuple[Attempt, OpenMerge]:
    own, accept, mirrors = load_settings(disk, memo), request.options.accept, request.mirrors
    if state.source not in own.pins or own.pins[state.source].rev != state.old:
        raise ConfigError(f"The pin changed while the merge was open. Put {state.old} back, or run update --abort.")
    mirrors = mirrors._replace(mirror=mirrors.mirror or state.mirror, base=mirrors.base or state.base)
    mirrors = mirrors._replace(named={**dict(state.mirrors), **mirrors.named})
    before = Overlay(disk, {path: state.before.get(path) for path in state.written})
    renames = {**dict(state.renames), **request.renames}
    move = both_sides(before, Remotes(mirrors, disk, own, state.source), state.new, renames, memo, merging=True)
    commits, base_commits = ([Commit(*row) for row in rows] for rows in (state.commits, state.base_commits))
    move = replace(move, commits=commits, base_commits=base_commits)
    _refuse_unknown(move, accept, [paths.below(path, own.output) for path in state.written])
    _refuse_unmergeable(move)
    state = state._replace(accept=[*state.accept, *accept], renames=list(renames.items()))
    return attempt(disk, move, state, request.reason, memo), state


def abort_merge(disk: Folder, request: UpdateRequest, state: OpenMerge, memo: Memo) -> tuple[Plan, UpdateResult]:
    untouchable = GitChanges(disk, state).untouchable()
    changes, displaced = plan_abort(disk, state, untouchable)
    spec = load_settings(disk if untouchable else Overlay(None, state.before), memo)
    notices = (Finding(Code.UNCHECKED, None, _ONLY_THE_MERGE),) if untouchable else ()
    planned = replace(
        no_plan(spec), changes=tuple(changes), displaced=displaced, notices=notices, opens_or_aborts_merge=True
    )
    return planned, request.result(planned, state.new, spec.pins.get(state.source, spec.followed).rev)


def _refuse_unknown(move: PinMove, accept: Collection[str], files: Collection[str]) -> None:
    known = {*files, *[delta.id for delta in move.spec.deltas]}
    for name in [name for name in accept if name not in known]:
        raise ConfigError(f"--accept {name} names no delta and no file. Take the name from the finding.")


def _refuse_unmergeable(move: PinMove) -> None:
    if move.moves_base and not move.earlier:
        raise UpstreamError(
            f"A merge needs the old base {move.old_rev[:7]}, which is neither in vendor/ nor in its repository. "
            "Name a clone that has it with --base, or update without --merge."
        )
    if not move.old_is_known:
        old = move.earlier.upstream.rev if move.earlier else move.old_rev
        option = f"--mirror {move.source}=PATH" if move.source else "--upstream"
        raise UpstreamError(
            f"A merge needs the old pin {old[:7]}, which is neither in vendor/ nor upstream. "
            f"Name a mirror that has it with {option}, or update without --merge."
        )


def nothing_open(disk: Folder, request: UpdateRequest, is_retry: bool, memo: Memo) -> tuple[Plan, UpdateResult]:
    """Refuse when no merge is open, unless this run has just completed an interrupted run."""
    if not is_retry:
        raise ConfigError("No merge is open. Start one with `update --merge`.")
    planned = no_plan(spec := load_settings(disk, memo))
    return planned, request.result(planned, spec.followed.rev, spec.followed.rev)
