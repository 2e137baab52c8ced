"""`settle` as release a1b921b had it, for programs that call it."""

from pstack_sync._adapters.declarations import load_spec
from pstack_sync._adapters.workspace import Folder
from pstack_sync._commands.sync_upstream.settle import carry_out, plan_sync
from pstack_sync._core.plan import Options, Plan
from pstack_sync._core.snapshot import Snapshot
from pstack_sync._core.spec import Spec
from pstack_sync._values.changes import Overlay
from pstack_sync._values.errors import PortError
from pstack_sync._values.files import Writes
from pstack_sync._values.memo import Memo


def settle(
    folder: Folder,
    spec: Spec,
    snapshot: Snapshot,
    options: Options,
    memo: Memo,
    declarations: Writes | None = None,
    vendored: bool = False,
) -> Plan:
    def decide(disk: Folder) -> tuple[Plan, None]:
        planned = plan_sync(disk, spec, snapshot, options, memo, declarations, vendored)
        writes = planned.changes and not planned.findings and not options.dry_run
        if writes and load_spec(Overlay(disk, declarations or {}), memo).digest != spec.digest:
            raise PortError("The files in deltas/ changed during this run. Nothing was written. Run it again.")
        return planned, None

    return carry_out(folder, decide, options.dry_run, memo)[0]
