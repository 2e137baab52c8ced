"""`sync-upstream`: fetch, vendor, render, write and lock, all or nothing."""

from collections.abc import Callable
from pathlib import Path

from pstack_sync._adapters.declarations.layer import load_own, load_settings
from pstack_sync._adapters.declarations.load import load_spec
from pstack_sync._adapters.workspace.folder import Folder, open_port
from pstack_sync._core.plan import Options, Plan
from pstack_sync._core.proof import Snapshot, read_snapshot
from pstack_sync._core.spec import Spec
from pstack_sync._services.mirrors import Mirrors, mirrors_from
from pstack_sync._services.sync import SyncResult, apply_plan, plan_sync
from pstack_sync._values.memo import Memo


def sync_upstream(
    start: Path, upstream: str | None, options: Options, progress: Callable[[str], None], base: str | None
) -> SyncResult:
    folder, mirrors, memo = open_port(start), mirrors_from(start, upstream, progress, base), Memo()

    def decide(disk: Folder) -> tuple[Plan, SyncResult]:
        spec = load_settings(disk, memo)
        if spec.extends:
            mirrors.fetch_base(load_own(disk, memo).followed, disk, memo)
            spec = load_spec(disk, memo)
        # An authentic snapshot in vendor/ needs no network.
        snapshot, faults = read_snapshot(spec.upstream, disk, memo)
        snapshot = snapshot or memo.of(("fetched", spec.upstream), lambda: _fetch(spec, disk, mirrors, memo))
        planned = plan_sync(disk, load_spec(disk, memo), snapshot, options, memo, vendored=not faults)
        return planned, SyncResult.of(planned, folder.root, options.dry_run)

    return apply_plan(folder, decide, options.dry_run, memo)


def _fetch(spec: Spec, disk: Folder, mirrors: Mirrors, memo: Memo) -> Snapshot:
    """Fetch the pin, and parse the delta files while git works. A mistake in a delta file ends the fetch."""
    upstream = mirrors.upstream_of(spec, disk)
    upstream.meanwhile = lambda: load_own(disk, memo)
    return upstream.snapshot(spec.upstream.rev, spec.upstream.paths)
