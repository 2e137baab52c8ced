"""`sync-upstream`: fetch, vendor, render, write and lock, all or nothing."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pstack_sync._adapters.declarations.layer import load_own, load_settings
from pstack_sync._adapters.declarations.load import load_spec
from pstack_sync._adapters.workspace.folder import Folder, open_port
from pstack_sync._core.plan import Options, Plan
from pstack_sync._core.proof import Source, read_snapshot
from pstack_sync._services.mirrors import mirrors_from, whole_snapshot
from pstack_sync._services.sync import SyncResult, apply_plan, plan_sync
from pstack_sync._values.memo import Memo

if TYPE_CHECKING:
    from pstack_sync._adapters.git.upstream import Upstream


def sync_upstream(
    start: Path,
    upstream: str | None,
    options: Options,
    progress: Callable[[str], None],
    base: str | None,
    named: Sequence[str],
) -> SyncResult:
    folder, mirrors, memo = open_port(start), mirrors_from(start, upstream, progress, base, named), Memo()

    def decide(disk: Folder) -> tuple[Plan, SyncResult]:
        spec = load_settings(disk, memo)
        if spec.extends:
            mirrors.fetch_base(load_own(disk, memo).followed, disk, memo)
            spec = load_spec(disk, memo)
        mirrors.refuse_unknown(spec)

        def remote_of(pin: Source) -> "Upstream":
            """Have the delta files parsed while git works. A mistake in a delta file ends the fetch."""
            remote = mirrors.open_source(pin, spec, disk)
            remote.meanwhile = lambda: load_own(disk, memo)
            return remote

        snapshot, faults = read_snapshot(spec.sources, disk, memo)
        snapshot = snapshot or whole_snapshot(spec.sources, disk, remote_of, memo)
        planned = plan_sync(disk, load_spec(disk, memo), snapshot, options, memo, vendored=not faults)
        return planned, SyncResult.of(planned, folder.root, options.dry_run)

    return apply_plan(folder, decide, options.dry_run, memo)
