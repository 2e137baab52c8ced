"""An update's result, with the command that takes it up again."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pstack_sync._adapters.git.history import Commit
from pstack_sync._adapters.workspace import open_port
from pstack_sync._commands.sync_upstream.result import SyncResult
from pstack_sync._commands.sync_upstream.source import named_upstream, source_from
from pstack_sync._commands.update.files import FileChange
from pstack_sync._commands.update.move import Updated, update
from pstack_sync._core.plan import Options
from pstack_sync._values.urls import redact


@dataclass(frozen=True, kw_only=True)
class UpdateResult(SyncResult):
    """The findings are the open questions, and `rev` is the commit that was asked for."""

    old_rev: str
    same_content: bool
    commits: tuple[Commit, ...]
    upstream_files: tuple[FileChange, ...]
    rerun: str | None
    """The command to run once the questions are answered."""

    def _fields(self) -> dict[str, object]:
        return super()._fields() | {
            "from": self.old_rev,
            "to": self.rev,
            "same_content": self.same_content,
            "commits": [vars(commit) for commit in self.commits],
            "upstream_files": [file.as_json() for file in self.upstream_files],
            "rerun": self.rerun,
        }


def update_port(
    start: Path, rev: str | None, upstream: str | None, options: Options, progress: Callable[[str], None]
) -> UpdateResult:
    folder = open_port(start)
    updated = update(folder, source_from(start, upstream, progress), rev, options)
    again = [word for name in options.accept for word in ("--accept", name)]
    if upstream and upstream != named_upstream(None):
        again += ["--upstream", redact(upstream)]
    return update_result(updated, folder.root, options.dry_run, rerun_command(updated, again))


def rerun_command(updated: Updated, options: Sequence[str]) -> str:
    return shlex.join(["pstack-sync", "update", updated.new, *options])


def update_result(updated: Updated, root: Path, dry_run: bool, rerun: str) -> UpdateResult:
    return UpdateResult.of(
        updated.plan,
        root,
        dry_run,
        old_rev=updated.old,
        same_content=updated.same_content,
        commits=tuple(updated.commits),
        upstream_files=tuple(updated.files),
        rerun=rerun if updated.plan.findings else None,
    )
