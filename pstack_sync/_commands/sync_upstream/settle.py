"""The end of every command that changes a port: plan, and write the plan in the command's turn."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from pstack_sync._adapters.workspace import Folder
from pstack_sync._adapters.workspace.turn import Decision, take_turn
from pstack_sync._adapters.workspace.watched import Watched
from pstack_sync._core.last_sync import read_records
from pstack_sync._core.merge.markers import OPEN
from pstack_sync._core.plan import Options, Plan, plan
from pstack_sync._core.plan.journalled import journalled
from pstack_sync._core.snapshot import Snapshot
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.changes import Overlay
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import Writes
from pstack_sync._values.findings import Finding
from pstack_sync._values.memo import Memo

T = TypeVar("T")


def plan_sync(
    disk: Folder,
    spec: Spec,
    snapshot: Snapshot,
    options: Options,
    memo: Memo,
    declarations: Writes | None = None,
    vendored: bool = False,
    as_if: Writes | None = None,
) -> Plan:
    """What brings the port to `spec`'s render. `declarations` are files of the maintainer's to write with it.

    `vendored` says that this run has just found exactly `snapshot` on disk. `as_if` stands in for files there.
    """
    disk.refuse_links(paths.DELTAS, paths.SNAPSHOT, paths.BASELINES, spec.output, paths.BASE if spec.base else "")
    refuse_unknown_baselines(spec, options.accept)
    planned = plan(Overlay(disk, as_if) if as_if else disk, spec, snapshot, options, memo, declarations or {}, vendored)
    if not planned.self_recorded:
        return planned
    from pstack_sync._commands.sync_upstream.older_pin import written_at_another_pin  # it loads git

    return replace(planned, findings=(*planned.findings, *written_at_another_pin(disk, planned, snapshot, memo)))


def no_plan(spec: Spec, findings: Sequence[Finding] = ()) -> Plan:
    """Of a command that refuses, or has nothing to do."""
    return Plan(spec, (), tuple(findings), (), (), {}, {})


def carry_out(
    folder: Folder,
    decide: Callable[[Folder], tuple[Plan, T]],
    dry_run: bool,
    memo: Memo,
    starting: bool = False,
    merging: bool = False,
) -> tuple[Plan, T]:
    """Write the plan that `decide` makes. It must read the port only through the folder that it is given.

    Only a command that is `merging` may run while a merge is open.
    """

    def decision(disk: Folder) -> Decision[tuple[Plan, T]]:
        if not merging and disk.read(paths.MERGE):
            raise ConfigError(OPEN)
        planned, _ = decided = decide(disk)
        if planned.is_no_sync:
            return Decision(decided, planned.changes, planned.displaced)
        if planned.findings or not planned.stored:  # it refuses, or came to no plan
            return Decision(decided, refuses=bool(planned.findings))
        journal = read_records(Overlay(None, planned.stored), memo).journal
        # After a pull nothing may be left to do but to note what this working copy now holds.
        behind = journal and journal != planned.journal and os.access(folder.root / paths.STATE, os.W_OK)
        if not planned.changes and not behind:
            return Decision(decided)
        changes = journalled(planned.changes, planned.stored[paths.JOURNAL], journal, planned.journal)
        return Decision(decided, changes, planned.displaced)

    (planned, rest), notices = (
        (decision(Watched(folder)).result, []) if dry_run else take_turn(folder, decision, starting)
    )
    if not planned.findings and not planned.is_no_sync and _may_trouble_a_clone(planned, dry_run):
        from pstack_sync._commands.sync_upstream.clones import clone_notices  # it loads git

        notices += clone_notices(folder.fresh(), planned)
    return replace(planned, notices=(*planned.notices, *notices)), rest


def refuse_unknown_baselines(spec: Spec, accept: Sequence[str]) -> None:
    baselined = {delta.id for delta in spec.deltas if delta.baselined}
    for delta_id in accept:
        if delta_id not in baselined:
            raise ConfigError(f"--accept {delta_id} names no span or override. Take the id from the finding.")


def _may_trouble_a_clone(planned: Plan, dry_run: bool) -> bool:
    """Git is asked about files on disk. With nothing new there, only if the port itself brings rules for git."""
    if planned.changes:
        return not dry_run
    return any(path.rpartition("/")[2] in (".gitignore", ".gitattributes") for path in planned.journal)
