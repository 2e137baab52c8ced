"""A sync, as the list of its steps."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from pstack_sync._adapters.declarations import load_own, load_settings, load_spec
from pstack_sync._adapters.workspace import Folder, open_port
from pstack_sync._commands.sync_upstream.result import SyncResult
from pstack_sync._commands.sync_upstream.settle import carry_out, plan_sync
from pstack_sync._commands.sync_upstream.source import Source, source_from
from pstack_sync._core.plan import Options, Plan
from pstack_sync._core.snapshot import Snapshot, read_snapshot
from pstack_sync._core.spec import Spec
from pstack_sync._values.errors import PortError
from pstack_sync._values.memo import Memo


def sync_upstream(
    start: Path, upstream: str | None, options: Options, progress: Callable[[str], None], base: str | None = None
) -> SyncResult:
    folder, source = open_port(start), source_from(start, upstream, progress, base)
    return SyncResult.of(sync(folder, source, options), folder.root, options.dry_run)


def sync(folder: Folder, source: Source, options: Options) -> Plan:
    memo = Memo()

    def decide(disk: Folder) -> tuple[Plan, None]:
        spec = load_settings(disk, memo)
        if spec.extends:
            source.fetch_base(load_own(disk, memo).followed, disk, memo)
            spec = load_spec(disk, memo)
        # An authentic snapshot in vendor/ needs no network.
        snapshot, faults = read_snapshot(spec.pin, disk, memo)
        snapshot = snapshot or memo.of(("fetched", spec.pin), lambda: _fetch(spec, disk, source, memo))
        return plan_sync(disk, load_spec(disk, memo), snapshot, options, memo, vendored=not faults), None

    return carry_out(folder, decide, options.dry_run, memo)[0]


def _fetch(spec: Spec, folder: Folder, source: Source, memo: Memo) -> Snapshot:
    """The delta files are parsed into `memo` while git works. A mistake in them is reported before a failed fetch."""

    @cache
    def parse() -> None:
        with suppress(PortError, OSError):
            load_own(folder, memo)

    def progress(text: str) -> None:
        source.progress(text)
        parse()

    try:
        return replace(source, progress=progress).upstream_of(spec, folder).snapshot(spec.pin.rev, spec.pin.paths)
    except (PortError, OSError):
        load_own(folder, Memo())
        raise
