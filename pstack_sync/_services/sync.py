"""The end of every command that changes a port: plan the sync, and write the plan under the port's lock."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeVar

from pstack_sync._adapters.workspace.folder import Folder, TrackedFolder
from pstack_sync._adapters.workspace.transaction import Decision, write_under_lock
from pstack_sync._core.lock import read_records
from pstack_sync._core.plan import Options, Plan, journalled, plan
from pstack_sync._core.proof import Snapshot
from pstack_sync._core.spec import Spec
from pstack_sync._core.verify import MERGE_IS_OPEN, count_classes
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import Change, Overlay, Writes
from pstack_sync._values.findings import Finding, Result
from pstack_sync._values.memo import Memo


@dataclass(frozen=True, kw_only=True)
class SyncResult(Result):
    rev: str
    dry_run: bool
    changes: tuple[Change, ...]
    """What was written, or in a dry run would be. With a finding, nothing is."""
    counts: Mapping[str, int]

    @classmethod
    def of(cls, planned: Plan, root: Path, dry_run: bool, **more: Any) -> Self:
        return cls(
            findings=planned.findings,
            notices=planned.notices,
            root=root,
            output=planned.spec.output,
            dry_run=dry_run,
            changes=() if planned.findings else planned.changes,
            counts=count_classes(planned.entries),
            **{"rev": planned.spec.upstream.rev} | more,
        )

    def _fields(self) -> dict[str, object]:
        return {"changes": [change.as_json() for change in self.changes], "counts": self.counts}


R = TypeVar("R", bound=Result)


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
    """Plan what brings the port to `spec`'s render. `declarations` are the maintainer's files to write with the plan.

    `vendored` says that this run has just found exactly `snapshot` on disk. `as_if` stands in for files on disk.
    """
    copies = [paths.SOURCES, *[source.copy.folder for source in spec.sources], paths.BASE if spec.base else ""]
    disk.refuse_links(paths.DELTAS, *copies, paths.BASELINES, spec.output)
    refuse_unknown_baselines(spec, options.accept)
    planned = plan(Overlay(disk, as_if) if as_if else disk, spec, snapshot, options, memo, declarations or {}, vendored)
    if not planned.auto_accepted:
        return planned
    from pstack_sync._services.git_checks import written_at_another_pin  # it loads git

    return replace(planned, findings=(*planned.findings, *written_at_another_pin(disk, planned, snapshot, memo)))


def no_plan(spec: Spec, findings: Sequence[Finding] = ()) -> Plan:
    """Return the empty plan of a command that refuses, or has nothing to do."""
    return Plan(spec, (), tuple(findings), (), (), {}, {})


def apply_plan(
    folder: Folder,
    decide: Callable[[Folder], tuple[Plan, R]],
    dry_run: bool,
    memo: Memo,
    starting: bool = False,
    merging: bool = False,
) -> R:
    """Write the plan that `decide` makes, and return its result with the notices of the writing.

    `decide` must read the port only through the folder that it is given, or a concurrent change would go unseen. Only a
    command that is `merging` may run while a merge is open.
    """

    def decision(disk: Folder) -> Decision[tuple[Plan, R]]:
        if not merging and disk.read(paths.MERGE):
            raise ConfigError(MERGE_IS_OPEN)
        planned, _ = decided = decide(disk)
        if planned.opens_or_aborts_merge:
            return Decision(decided, planned.changes, planned.displaced)
        if planned.findings or not planned.stored:  # the command refuses, or has nothing to do
            return Decision(decided, refuses=bool(planned.findings))
        return Decision(decided, _with_journal(planned, folder, memo), planned.displaced)

    if dry_run:
        (planned, result), notices = decision(TrackedFolder(folder)).result, list[Finding]()
    else:
        (planned, result), notices = write_under_lock(folder, decision, starting)
    if not planned.findings and not planned.opens_or_aborts_merge and _may_trouble_a_clone(planned, dry_run):
        from pstack_sync._services.git_checks import clone_notices  # most syncs need no git

        notices += clone_notices(folder.fresh(), planned)
    return replace(result, notices=(*result.notices, *notices))


def _with_journal(planned: Plan, folder: Folder, memo: Memo) -> list[Change]:
    journal = read_records(Overlay(None, planned.stored), memo).journal
    # After a pull, the only work left may be to note what this working copy now holds.
    is_behind = journal and journal != planned.journal and os.access(folder.root / paths.STATE, os.W_OK)
    if not planned.changes and not is_behind:
        return []
    return journalled(planned.changes, planned.stored[paths.JOURNAL], journal, planned.journal)


def refuse_unknown_baselines(spec: Spec, accept: Sequence[str]) -> None:
    baselined = {delta.id for delta in spec.deltas if delta.baselined}
    for delta_id in accept:
        if delta_id not in baselined:
            raise ConfigError(f"--accept {delta_id} names no span or override. Take the id from the finding.")


def _may_trouble_a_clone(planned: Plan, dry_run: bool) -> bool:
    """Tell whether to ask git about the files on disk: after a write, or if the port itself ships rules for git."""
    if planned.changes:
        return not dry_run
    return any(path.rpartition("/")[2] in (".gitignore", ".gitattributes") for path in planned.journal)
