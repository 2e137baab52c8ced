"""An adoption from the options as they were given, and what it found."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pstack_sync._adapters.declarations import relative
from pstack_sync._adapters.scaffold import address_of, placed_host
from pstack_sync._adapters.workspace import Folder
from pstack_sync._commands.adopt.declare import Request, adopt
from pstack_sync._commands.adopt.pi_deltas import read_foreign
from pstack_sync._commands.sync_upstream.result import SyncResult
from pstack_sync._commands.sync_upstream.source import named_upstream
from pstack_sync._core.deltas.delta import UNREVIEWED
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.hosts import DEFAULT_HOST


@dataclass(frozen=True, kw_only=True)
class AdoptResult(SyncResult):
    mounts: Mapping[str, str]
    confidence: str
    evidence: str
    deltas: tuple[str, ...]
    overrides: int
    unreviewed: int
    rules: tuple[str, ...] = ()

    def _fields(self) -> dict[str, object]:
        return super()._fields() | {
            key: getattr(self, key) for key in ("rev", "mounts", "confidence", "evidence", "unreviewed", "rules")
        }


def adopt_port(
    start: Path,
    upstream: str | None,
    rev: str | None,
    mounts: Mapping[str, str] | Sequence[str],
    host: str | None,
    from_spec: str | None,
    accept: Sequence[str],
    dry_run: bool,
    progress: Callable[[str], None],
    literal: bool = False,
) -> AdoptResult:
    root = start.resolve()
    host, host_file = placed_host(root, root, host or DEFAULT_HOST)
    foreign = read_foreign(root / from_spec) if from_spec else None
    if not (url := named_upstream(upstream) or (foreign.repo if foreign else "")):
        raise ConfigError("adopt needs --upstream, the repository that this port was taken from.")
    url, clone, notices = address_of(root, root, url)
    request = Request(url, rev, _mounts(mounts), host, foreign, accept, dry_run, literal, host_file, clone)
    done = adopt(Folder(root), request, progress)
    base, deltas = done.base, done.plan.spec.deltas
    return AdoptResult.of(
        replace(done.plan, notices=(*notices, *done.plan.notices)),
        root,
        dry_run,
        mounts=base.mounts,
        confidence=base.confidence,
        evidence=base.evidence,
        deltas=tuple(delta.id for delta in deltas),
        overrides=sum(delta.replaces_whole for delta in deltas),
        unreviewed=sum(delta.reason.startswith(UNREVIEWED) for delta in deltas),
        rules=tuple(delta.id for delta in deltas if delta.is_rule and delta.anchored),
    )


def _mounts(given: Mapping[str, str] | Sequence[str]) -> dict[str, str]:
    pairs = given.items() if isinstance(given, Mapping) else map(_pair, given)
    return {relative(source, "--mount"): relative(target, "--mount") for source, target in pairs}


def _pair(typed: str) -> tuple[str, str]:
    source, _, target = typed.partition("=")
    if not source or not target:
        raise ConfigError(f"--mount {typed} needs the form FROM=TO, such as pstack/skills=skills.")
    return source, target
