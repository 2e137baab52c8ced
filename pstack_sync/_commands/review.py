"""`review`: list the unreviewed groups of deltas, or write one decision about some of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from pstack_sync._adapters.declarations.write import DeltaFiles
from pstack_sync._adapters.workspace.folder import Folder, open_port
from pstack_sync._core.deltas.delta import PURPOSES, UNREVIEWED, Delta
from pstack_sync._core.plan import Options, Plan, with_backups
from pstack_sync._core.reconcile import decisions
from pstack_sync._core.reconcile.pending import PendingPort
from pstack_sync._core.spec import Spec
from pstack_sync._core.verify import Verdict
from pstack_sync._services.groups import ReviewGroup, changes_of, effects, grouped, is_rejectable, review_groups
from pstack_sync._services.report.build import shipped_files
from pstack_sync._services.sync import apply_plan, no_plan, plan_sync
from pstack_sync._services.verify import verify
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError, refuse_unknown
from pstack_sync._values.files import Change
from pstack_sync._values.findings import Result
from pstack_sync._values.memo import Memo


class Action(StrEnum):
    ACCEPT = "accept"
    REJECT = "reject"
    REVERT = "revert"


class Decision(NamedTuple):
    action: Action | None
    """None only asks for the groups."""
    reason: str | None
    purpose: str | None


@dataclass(frozen=True, kw_only=True)
class ReviewResult(Result):
    groups: tuple[ReviewGroup, ...]
    """The groups that were named, or else the unreviewed groups. After a decision: the groups that are left."""
    action: Action | None = None
    decided: tuple[str, ...] = ()
    """The ids of the deltas that the decision was about."""
    dry_run: bool = False
    changes: tuple[Change, ...] = ()

    def _fields(self) -> dict[str, object]:
        return {
            "groups": [group.as_json() for group in self.groups],
            "decided": self.decided,
            "changes": [change.as_json() for change in self.changes],
        }


def decision_of(ids: Sequence[str], reason: str | None, purpose: str | None, **asked: bool) -> Decision:
    """Read the options, and refuse those that contradict each other."""
    actions = [Action(name) for name, given in asked.items() if given]
    if len(actions) > 1:
        raise ConfigError("Give only one of --accept, --reject and --revert.")
    if actions and not ids:
        raise ConfigError(f"--{actions[0]} needs the id of a group or a delta. `review --list` shows the groups.")
    if (reason, purpose) != (None, None) and actions in ([], [Action.REVERT]):
        raise ConfigError("--reason and --purpose go with --accept or --reject.")
    if reason is not None and (not reason.strip() or reason.strip().startswith(UNREVIEWED)):
        raise ConfigError(f"--reason is empty or starts with {UNREVIEWED} Say why the port needs these edits.")
    if purpose is not None:
        refuse_unknown("--purpose", purpose, PURPOSES)
    return Decision(next(iter(actions), None), reason and reason.strip(), purpose)


def review(start: Path, ids: Sequence[str], decision: Decision, dry_run: bool) -> ReviewResult:
    folder, memo = open_port(start), Memo()
    if decision.action is None:
        return _listing(folder, verify(folder, memo), ids)
    result = apply_plan(folder, lambda disk: _decide(disk, ids, decision, dry_run, memo), dry_run, memo)
    return replace(result, groups=_listing(folder.fresh(), verify(folder.fresh(), memo), ()).groups)


def _listing(folder: Folder, verdict: Verdict, ids: Sequence[str]) -> ReviewResult:
    spec, snapshot, rendered = verdict.spec, verdict.snapshot, verdict.rendered
    nothing = ReviewResult(root=folder.root, output=spec.output, groups=())
    chosen = _chosen(spec, ids) if ids else grouped(spec)
    if not (snapshot and rendered):
        return replace(nothing, findings=tuple(verdict.findings), groups=tuple(review_groups(chosen, None)))
    shipped = shipped_files(folder, verdict)[0]
    groups = review_groups(chosen, effects(spec, rendered, snapshot.files, shipped))
    shown = (replace(group, changes=tuple(changes_of(group.deltas, spec, rendered, shipped))) for group in groups)
    return replace(nothing, groups=tuple(shown))


def _chosen(spec: Spec, ids: Sequence[str]) -> Mapping[str, Sequence[Delta]]:
    known = {delta.id: [delta] for delta in spec.deltas} | grouped(spec)
    for name in ids:
        if name not in known:
            close = "".join(f" Did you mean {other}?" for other in get_close_matches(name, known, 1, 0.8))
            raise ConfigError(f"{name} is no unreviewed group and no delta.{close} `review --list` shows the groups.")
        if known[name][0].inherited:
            raise ConfigError(f"{name} is the base's delta. Review it in the base, or list it under extends.drop.")
    return {name: known[name] for name in ids}


def _decide(
    disk: Folder, ids: Sequence[str], decision: Decision, dry_run: bool, memo: Memo
) -> tuple[Plan, ReviewResult]:
    verdict = verify(disk, memo)
    spec, deltas = (
        verdict.spec,
        list({it.id: it for group in _chosen(verdict.spec, ids).values() for it in group}.values()),
    )
    # On a port that does not verify, a decision would also write changes that nobody has asked for.
    if verdict.findings or not verdict.snapshot:
        planned = no_plan(spec, verdict.findings)
    else:
        port = _decided(PendingPort.of(DeltaFiles(), disk, verdict.snapshot, memo, {}), deltas, decision)
        planned = _plan(disk, verdict, port)
    return planned, ReviewResult(
        findings=planned.findings,
        notices=planned.notices,
        root=disk.root,
        output=spec.output,
        groups=(),
        action=decision.action,
        decided=tuple(delta.id for delta in deltas),
        dry_run=dry_run,
        changes=() if planned.findings else planned.changes,
    )


def _decided(port: PendingPort, deltas: Sequence[Delta], decision: Decision) -> PendingPort:
    if decision.action is Action.ACCEPT:
        return decisions.accept(port, deltas, decision.reason, decision.purpose)
    if decision.action is Action.REVERT:
        return decisions.revert(port, [delta.id for delta in deltas])
    for delta in deltas:
        if not is_rejectable(delta):
            raise ConfigError(f"{delta.where} is no rule, so it cannot be rejected. To drop its edits, use --revert.")
        port = decisions.reject(port, port.spec.delta(delta.id), decision.reason, decision.purpose)
    return port


def _plan(disk: Folder, before: Verdict, port: PendingPort) -> Plan:
    """Plan the sync. A file that was kept by hand goes with its delta, after a copy is saved."""
    spec, output = port.spec, port.spec.output
    by_hand = [entry.path for entry in before.entries if before.spec.keeps(entry.path) and not spec.keeps(entry.path)]
    gone = {at: file for path in by_hand if (file := disk.read(at := paths.join(output, path)))}
    # The maintainer had accepted all that the deltas hid, and no decision hides more.
    accept = [delta.id for delta in spec.deltas if delta.baselined]
    planned = plan_sync(
        disk, spec, port.snapshot, Options(accept=accept), port.memo, {**port.written, **dict.fromkeys(gone)}
    )
    known = {delta.identity for delta in before.spec.deltas}
    planned = with_backups(planned, before.spec, [delta.id for delta in spec.deltas if delta.identity not in known])
    return replace(planned, displaced={**planned.displaced, **gone})
