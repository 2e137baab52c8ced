"""`adopt`: declare a hand-edited port, without changing a byte of the port."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pstack_sync._adapters.declarations.editor import with_shared_reason
from pstack_sync._adapters.declarations.layer import is_topic, relative
from pstack_sync._adapters.declarations.load import load_spec
from pstack_sync._adapters.git.upstream import Upstream
from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._core.plan import Options, Plan
from pstack_sync._core.reconcile.pending import PendingPort
from pstack_sync._services.adopt.base_commit import BaseCommit
from pstack_sync._services.adopt.declare import (
    AdoptRequest,
    declare_port,
    find_origin,
    refuse_changes,
)
from pstack_sync._services.adopt.pi_deltas import read_foreign, stale_overrides
from pstack_sync._services.groups import grouped, is_rejectable
from pstack_sync._services.mirrors import named_upstream
from pstack_sync._services.scaffold import (
    address_of,
    placed_host,
    refuse_occupied,
    refuse_overwriting,
)
from pstack_sync._services.sync import SyncResult, apply_plan, plan_sync
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import Overlay
from pstack_sync._values.findings import Finding
from pstack_sync._values.hosts import DEFAULT_HOST
from pstack_sync._values.memo import Memo


@dataclass(frozen=True, kw_only=True)
class AdoptResult(SyncResult):
    mounts: Mapping[str, str]
    confidence: str
    evidence: str
    deltas: tuple[str, ...]
    overrides: int
    unreviewed: int
    rules: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    """The ids of the groups that `review` will go through."""

    def _fields(self) -> dict[str, object]:
        return super()._fields() | {
            key: getattr(self, key)
            for key in ("rev", "mounts", "confidence", "evidence", "unreviewed", "rules", "groups")
        }


def adopt(
    start: Path,
    upstream: str | None,
    rev: str | None,
    mounts: Mapping[str, str] | Sequence[str],
    host: str | None,
    from_spec: str | None,
    accept: Sequence[str],
    dry_run: bool,
    progress: Callable[[str], None],
    literal: bool,
) -> AdoptResult:
    root, memo = start.resolve(), Memo()
    host, host_file = placed_host(root, root, host or DEFAULT_HOST)
    foreign = read_foreign(root / from_spec) if from_spec else None
    if not (url := named_upstream(upstream) or (foreign.repo if foreign else "")):
        raise ConfigError("adopt needs --upstream, the repository that this port was taken from.")
    url, clone, notices = address_of(root, root, url)
    request = AdoptRequest(url, rev, _mounts(mounts), host, host_file, foreign, accept, literal)
    remote = Upstream(url, root, progress, clone)

    def decide(disk: Folder) -> tuple[Plan, AdoptResult]:
        refuse_occupied(disk, host)
        found = find_origin(disk, remote, request)
        port, remarks = declare_port(disk, found, request, memo)
        planned = _plan(disk, port, request, [*notices, *found.notices, *remarks])
        return planned, _result(planned, found.base, root, dry_run)

    return apply_plan(Folder(root), decide, dry_run, memo, starting=True)


def _plan(disk: Folder, port: PendingPort, request: AdoptRequest, notices: Sequence[Finding]) -> Plan:
    # A topic file is left empty if overrides have voided all its rules.
    topics = {delta.place.file for delta in port.spec.deltas} | request.host_file.keys()
    files = {path: file for path, file in port.written.items() if file and (path in topics or not is_topic(path))}
    # Each rule keeps its own copy of a reason, so that a rule can be deleted by hand.
    with_rules = {delta.place.file for delta in port.spec.deltas if is_rejectable(delta)} | request.host_file.keys()
    files |= {path: with_shared_reason(path, files[path]) for path in topics - with_rules}
    refuse_overwriting(disk, files)
    spec = load_spec(Overlay(disk, files), port.memo)
    accept = [delta.id for delta in spec.deltas if delta.baselined]
    planned = plan_sync(disk, spec, port.snapshot, Options(accept=accept), port.memo, files)
    stale = stale_overrides(request.foreign, port.snapshot.files, request.accept) if request.foreign else ()
    planned = replace(planned, findings=(*planned.findings, *stale), notices=(*notices, *planned.notices))
    if not planned.findings:
        refuse_changes(planned, files)
    return planned


def _result(planned: Plan, base: BaseCommit, root: Path, dry_run: bool) -> AdoptResult:
    deltas = planned.spec.deltas
    return AdoptResult.of(
        planned,
        root,
        dry_run,
        mounts=planned.spec.mounts,
        confidence=base.confidence,
        evidence=base.evidence,
        deltas=tuple(delta.id for delta in deltas),
        overrides=sum(delta.replaces_whole for delta in deltas),
        unreviewed=sum(not delta.is_reviewed for delta in deltas),
        rules=tuple(delta.id for delta in deltas if delta.is_rule and delta.anchored),
        groups=tuple(grouped(planned.spec)),
    )


def _mounts(given: Mapping[str, str] | Sequence[str]) -> dict[str, str]:
    pairs = given.items() if isinstance(given, Mapping) else map(_pair, given)
    return {relative(source, "--mount"): relative(target, "--mount") for source, target in pairs}


def _pair(typed: str) -> tuple[str, str]:
    source, _, target = typed.partition("=")
    if not source or not target:
        raise ConfigError(f"--mount {typed} needs the form FROM=TO, such as pstack/skills=skills.")
    return source, target
