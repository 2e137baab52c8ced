"""`record`: keep hand edits of the output, as deltas."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pstack_sync._adapters.declarations.layer import is_topic
from pstack_sync._adapters.declarations.write import DeltaFiles
from pstack_sync._adapters.workspace.folder import Folder, open_port
from pstack_sync._adapters.workspace.stage import StagingArea
from pstack_sync._core.deltas.delta import PURPOSES
from pstack_sync._core.lock import read_records
from pstack_sync._core.plan import Options, Plan, with_backups
from pstack_sync._core.reconcile.draft import Label
from pstack_sync._core.reconcile.engine import Policy, Reconciled, reconcile
from pstack_sync._core.reconcile.pending import PendingPort
from pstack_sync._core.verify import Verdict, marker_findings
from pstack_sync._services.hand_edits import choose_edits
from pstack_sync._services.sync import apply_plan, no_plan, plan_sync
from pstack_sync._services.verify import verify
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError, refuse_unknown
from pstack_sync._values.files import Change, File
from pstack_sync._values.findings import Code, Finding, Result
from pstack_sync._values.memo import Memo


@dataclass(frozen=True, kw_only=True)
class RecordResult(Result):
    dry_run: bool
    recorded: tuple[str, ...]
    deltas: tuple[str, ...]
    changes: tuple[Change, ...]

    def _fields(self) -> dict[str, object]:
        return {
            "recorded": self.recorded,
            "deltas": self.deltas,
            "changes": [change.as_json() for change in self.changes],
        }


def record(start: Path, typed: Sequence[str], label: Label, dry_run: bool) -> RecordResult:
    folder, memo = open_port(start), Memo()
    label, is_retry = _checked(label), StagingArea(folder).is_in_use()
    return apply_plan(folder, lambda disk: _decide(disk, start, typed, label, is_retry, dry_run, memo), dry_run, memo)


def _decide(
    disk: Folder, start: Path, typed: Sequence[str], label: Label, is_retry: bool, dry_run: bool, memo: Memo
) -> tuple[Plan, RecordResult]:
    verdict, records = verify(disk, memo), read_records(disk, memo)
    spec, snapshot, rendered = verdict.spec, verdict.snapshot, verdict.rendered
    nothing = RecordResult(root=disk.root, output=spec.output, dry_run=dry_run, recorded=(), deltas=(), changes=())

    def stop(findings: Sequence[Finding], notices: Sequence[Finding] = ()) -> tuple[Plan, RecordResult]:
        return no_plan(spec, findings), replace(nothing, findings=tuple(findings), notices=tuple(notices))

    if not (snapshot and rendered) or rendered.findings:
        return stop(rendered.findings if rendered else verdict.findings)
    edits = choose_edits(disk, start, spec, rendered, records, typed, is_retry)
    if edits.refusals or not (edits.files or paths.JOURNAL in records.journal):
        return stop(edits.refusals, edits.notices)
    port = PendingPort.of(DeltaFiles(), disk, snapshot, memo, {})
    done = reconcile(port, edits.files, Policy(renames=edits.renames, retire_undone=True, label=label))
    if markers := [finding for path, pair in done.declared.items() for finding in marker_findings(path, *pair)]:
        return stop(markers, edits.notices)
    planned = _plan(disk, verdict, done)
    mentioned = {notice.path for notice in edits.notices}
    notices = (*edits.notices, *[notice for notice in planned.notices if notice.path not in mentioned])
    if planned.findings or not planned.changes:
        return planned, replace(nothing, findings=planned.findings, notices=notices)
    return planned, replace(
        nothing, notices=notices, recorded=tuple(edits.files), deltas=tuple(done.new_ids), changes=planned.changes
    )


def _plan(disk: Folder, before: Verdict, done: Reconciled) -> Plan:
    # The maintainer has seen what the new deltas hide, and what the other deltas hid before.
    port, unseen = done.port, {finding.delta for finding in before.findings if finding.code is Code.STALE_BASELINE}
    accept = [delta.id for delta in port.spec.deltas if delta.baselined and delta.id not in unseen]
    planned = plan_sync(disk, port.spec, port.snapshot, Options(accept=accept, spare=True), port.memo, port.written)
    planned = with_backups(planned, before.spec, done.new_ids)
    return replace(planned, changes=(*_merge_attribute(disk, planned), *planned.changes))


_ATTRIBUTES = f"{paths.BASELINES}/.gitattributes"


def _merge_attribute(disk: Folder, planned: Plan) -> list[Change]:
    """Tell git to keep both sides of the baselines, since two branches add baselines at the same line."""
    needed = any(change.path == paths.ACCEPTED and change.old for change in planned.changes) and not disk.read(
        _ATTRIBUTES
    )
    return [Change(_ATTRIBUTES, None, File(b"accepted.json merge=union\n"))] if needed else []


def _checked(label: Label) -> Label:
    """Refuse a wrong option, and return the label with `to` as a path from the port's root."""
    if not label.reason.strip():
        raise ConfigError("--reason is empty. Say why the port needs this edit.")
    if label.purpose is not None:
        refuse_unknown("--purpose", label.purpose, PURPOSES)
    if label.id is not None and not re.fullmatch(r"\S+( \S+)*", label.id):
        raise ConfigError("--id must be one line of text, with no space at either end.")
    if label.to is None:
        return label
    path = paths.join(paths.DELTAS, label.to.removeprefix("./").removeprefix(f"{paths.DELTAS}/"))
    if not is_topic(path) or not paths.is_safe(path):
        raise ConfigError(
            f"--to {label.to} is no delta file. Name a .yaml file directly in deltas/, but not port.yaml."
        )
    return label._replace(to=path)
