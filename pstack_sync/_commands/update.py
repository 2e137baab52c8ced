"""`update`: move the pin, or ask the questions that stand in the way."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from pstack_sync._adapters.workspace.folder import Folder, open_port
from pstack_sync._adapters.workspace.stage import StagingArea
from pstack_sync._core.merge.open_merge import OpenMerge, read_merge
from pstack_sync._core.plan import Options, Plan
from pstack_sync._services.mirrors import BASE_VARIABLE, VARIABLE, mirrors_from, named_upstream
from pstack_sync._services.sync import apply_plan
from pstack_sync._services.update.move import Sides, UpdateRequest, UpdateResult, Way
from pstack_sync._services.update.session import abort_merge, continue_merge, nothing_open, settle_files, start_update
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.findings import Code
from pstack_sync._values.memo import Memo
from pstack_sync._values.urls import redact

_FOR_AN_OPEN_MERGE = (Way.CONTINUE, Way.ABORT, Way.SETTLE)


def way_of(rev: str | None, reason: str | None, sides: Sides, **asked: bool) -> Way:
    """Choose what to do from the options. `--merge` may stay on the line beside `--continue` or `--abort`."""
    ways = [Way(name.rstrip("_")) for name, given in asked.items() if given]
    way = ways[-1] if ways else Way.ASK
    if Way.CONTINUE in ways and Way.ABORT in ways:
        raise ConfigError("Give --continue or --abort, not both.")
    if sides.always and not sides.ours:
        raise ConfigError("--always goes with --ours PATH. It keeps the port's text in later merges too.")
    if sides.ours or sides.theirs:
        if way is Way.ABORT:
            raise ConfigError("--abort drops the merge, so there is nothing to settle. Leave --ours and --theirs out.")
        way = Way.CONTINUE if way is Way.CONTINUE else Way.SETTLE
    if rev and way in _FOR_AN_OPEN_MERGE:
        option = "--ours or --theirs" if way is Way.SETTLE else f"--{way}"
        raise ConfigError(f"{option} takes no REV: the open merge already has its commit. Leave REV out.")
    if reason is not None and way is not Way.CONTINUE:
        raise ConfigError("--reason is for the edits that --continue finds. Leave it out.")
    if reason is not None and not reason.strip():
        raise ConfigError("--reason is empty. Say why the port needs these edits.")
    return way


def update(
    start: Path,
    rev: str | None,
    typed: tuple[str | None, str | None, Sequence[str]],
    options: Options,
    progress: Callable[[str], None],
    way: Way,
    reason: str | None,
    renames: Sequence[str],
    sides: Sides,
    source: str | None,
) -> UpdateResult:
    """`typed` has the values of `--upstream`, `--base` and `--mirror`."""
    upstream, base, named = typed
    folder, mirrors, memo = open_port(start), mirrors_from(start, upstream, progress, base, named), Memo()
    request = UpdateRequest(folder, mirrors, way, rev, options, dict(map(_old_and_new, renames)), reason, source or "")
    is_for_open_merge, is_retry = way in _FOR_AN_OPEN_MERGE, StagingArea(folder).is_in_use()

    def decide(disk: Folder) -> tuple[Plan, UpdateResult]:
        if not is_for_open_merge:
            return start_update(disk, request, memo)
        if (state := read_merge(disk)) is None:
            return nothing_open(disk, request, is_retry, memo)
        return (abort_merge if way is Way.ABORT else continue_merge)(disk, _for(request, state), state, memo)

    def settle(disk: Folder) -> tuple[Plan, UpdateResult]:
        if (state := read_merge(disk)) is None:
            return nothing_open(disk, request, False, memo)
        return settle_files(disk, start, _for(request, state)._replace(way=Way.SETTLE), state, sides, memo)

    settled = None
    if sides.ours or sides.theirs:
        settled = apply_plan(folder, settle, options.dry_run, memo, merging=True)
        if way is Way.SETTLE or settled.findings or options.dry_run:
            return replace(settled, rerun="pstack-sync update --continue")
    result = apply_plan(folder, decide, options.dry_run, memo, merging=is_for_open_merge)
    if settled:
        saved = [notice for notice in settled.notices if notice.code in (Code.SAVED, Code.KEPT)]
        result = replace(result, settled=settled.settled, notices=(*saved, *result.notices))
    return replace(result, rerun=_rerun(request, result, upstream, base, renames)) if result.findings else result


def _for(request: UpdateRequest, state: OpenMerge) -> UpdateRequest:
    if request.source not in ("", state.source):
        raise ConfigError(f"The open merge is not of the source {request.source}. Leave --source out.")
    return request._replace(source=state.source)


def _rerun(
    request: UpdateRequest, result: UpdateResult, upstream: str | None, base: str | None, renames: Sequence[str]
) -> str:
    """Return the command to run once the questions are answered."""
    if request.way is Way.CONTINUE or (result.open and not result.dry_run):
        return shlex.join(
            ["pstack-sync", "update", "--continue", *(["--reason", request.reason] if request.reason else [])]
        )
    words = ["--merge"] if request.way is Way.MERGE else []
    words += ["--source", request.source] if request.source else []
    named = [f"{name}={redact(mirror)}" for name, mirror in request.mirrors.named.items()]
    for option, values in (("--accept", request.options.accept), ("--rename", renames), ("--mirror", named)):
        words += [word for value in values for word in (option, value)]
    for option, typed, variable in (("--upstream", upstream, VARIABLE), ("--base", base, BASE_VARIABLE)):
        if typed and typed != named_upstream(None, variable):
            words += [option, redact(typed)]
    return shlex.join(["pstack-sync", "update", result.rev, *words])


def _old_and_new(typed: str) -> tuple[str, str]:
    old, _, new = (part.removesuffix("/") for part in typed.partition("="))
    if not (old and new):
        raise ConfigError(f"--rename {typed} is not OLD=NEW. Give two whole upstream paths, of files or of folders.")
    return old, new
