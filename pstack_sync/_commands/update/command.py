"""An update's result, with the command that takes it up again."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from pstack_sync._adapters.git.history import Commit
from pstack_sync._adapters.workspace import open_port
from pstack_sync._commands.sync_upstream.result import SyncResult
from pstack_sync._commands.sync_upstream.source import BASE_VARIABLE, VARIABLE, named_upstream, source_from
from pstack_sync._commands.update import session
from pstack_sync._commands.update.files import FileChange
from pstack_sync._commands.update.news import Words
from pstack_sync._commands.update.updated import Updated
from pstack_sync._core.plan import Options
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.urls import redact


class Way(StrEnum):
    ASK = "ask"
    MERGE = "merge"
    CONTINUE = "continue"
    ABORT = "abort"


@dataclass(frozen=True, kw_only=True)
class UpdateResult(SyncResult):
    """The findings are the open questions, and `rev` is the commit that was asked for."""

    old_rev: str
    same_content: bool
    commits: tuple[Commit, ...]
    upstream_files: tuple[FileChange, ...]
    rerun: str | None
    """The command to run once the questions are answered."""
    words: tuple[Words, ...] = ()
    way: Way = Way.ASK
    open: bool = False
    """Whether a merge is left open, or in a dry run would be."""
    base_commits: tuple[Commit, ...] = ()
    pins: tuple[str | None, str] | None = None
    """Upstream's old and new commit, in a port with a base. `old_rev` and `rev` are then the base's."""

    def _fields(self) -> dict[str, object]:
        return super()._fields() | {
            "from": self.old_rev,
            "to": self.rev,
            "same_content": self.same_content,
            "commits": [vars(commit) for commit in self.commits],
            "upstream_files": [file.as_json() for file in self.upstream_files],
            "rerun": self.rerun,
            "words": [vars(file) for file in self.words],
            "open": self.open,
            "base_commits": [vars(commit) for commit in self.base_commits],
            "pin": dict(zip(("from", "to"), self.pins or (self.old_rev, self.rev), strict=True)),
        }


def way_of(rev: str | None, reason: str | None, **asked: bool) -> Way:
    """`--merge` says nothing new beside `--continue` or `--abort`, and may stay on the line."""
    ways = [Way(name.rstrip("_")) for name, given in asked.items() if given]
    way = ways[-1] if ways else Way.ASK
    if Way.CONTINUE in ways and Way.ABORT in ways:
        raise ConfigError("Give --continue or --abort, not both.")
    if rev and way in (Way.CONTINUE, Way.ABORT):
        raise ConfigError(f"--{way} takes no REV: the open merge has one. Leave it out.")
    if reason is not None and way is not Way.CONTINUE:
        raise ConfigError("--reason is for the edits that --continue finds. Leave it out.")
    return way


def update_port(
    start: Path,
    rev: str | None,
    upstream: str | None,
    options: Options,
    progress: Callable[[str], None],
    way: Way,
    reason: str | None,
    base: str | None,
    renames: Sequence[str],
) -> UpdateResult:
    folder, source = open_port(start), source_from(start, upstream, progress, base)
    named = dict(map(_old_and_new, renames))
    if way is Way.ABORT:
        updated = session.abort(folder, options.dry_run)
    elif way is Way.CONTINUE:
        updated = session.continue_merge(folder, source, options, named, reason)
    else:
        updated = session.start(folder, source, rev, options, named, merging=way is Way.MERGE)
    again = ["--merge"] if way is Way.MERGE else []
    for option, values in (("--accept", options.accept), ("--rename", renames)):
        again += [word for value in values for word in (option, value)]
    for option, typed, variable in (("--upstream", upstream, VARIABLE), ("--base", base, BASE_VARIABLE)):
        again += [option, redact(typed)] if typed and typed != named_upstream(None, variable) else []
    rerun, writes = shlex.join(["pstack-sync", "update", updated.new, *again]), updated.plan.is_no_sync
    if way is Way.CONTINUE or (writes and not options.dry_run):
        rerun = shlex.join(["pstack-sync", "update", "--continue", *(["--reason", reason] if reason else [])])
    result = _result(updated, folder.root, options.dry_run, rerun)
    made = updated.plan.changes if writes else result.changes
    is_open = bool(result.findings) and (writes or way is Way.CONTINUE)
    return replace(
        result, changes=tuple(it for it in made if not paths.within(it.path, paths.STATE)), way=way, open=is_open
    )


def _old_and_new(typed: str) -> tuple[str, str]:
    old, _, new = (part.removesuffix("/") for part in typed.partition("="))
    if not (old and new):
        raise ConfigError(f"--rename {typed} is not OLD=NEW. Give two whole upstream paths, of files or of folders.")
    return old, new


def _result(updated: Updated, root: Path, dry_run: bool, rerun: str) -> UpdateResult:
    spec = updated.plan.spec
    result = UpdateResult.of(
        updated.plan,
        root,
        dry_run,
        old_rev=updated.old,
        same_content=updated.same_content,
        commits=tuple(updated.commits),
        upstream_files=tuple(updated.files),
        rerun=rerun if updated.plan.findings else None,
        words=tuple(updated.words),
        base_commits=tuple(updated.base_commits),
        pins=(updated.old_pin, spec.pin.rev) if spec.base else None,
    )
    return replace(result, rev=updated.new)
