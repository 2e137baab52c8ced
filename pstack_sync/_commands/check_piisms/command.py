"""The scan of a port's output, or of typed paths, each file with its rules and allowances."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pstack_sync._adapters.declarations import load_spec
from pstack_sync._adapters.declarations.hosts import checked_as, host_of, rules_for, typed_host
from pstack_sync._adapters.workspace import Folder, find_root, open_port
from pstack_sync._commands.check_piisms.coverage import Clutter, installed_notice, scan_all, shipped_paths
from pstack_sync._commands.untracked import as_committed
from pstack_sync._core import piisms
from pstack_sync._core.capabilities import missing_evidence, stale_provisions
from pstack_sync._core.host import Host
from pstack_sync._core.host_rules import Rule
from pstack_sync._core.piisms import Allowance, Scan
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Reader
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.memo import Memo
from pstack_sync._values.result import Result


@dataclass(frozen=True)
class Checked:
    findings: tuple[Finding, ...]
    scanned: int
    notices: tuple[Finding, ...] = ()
    output: str = ""


@dataclass(frozen=True, kw_only=True)
class CheckResult(Result):
    scanned: int

    @property
    def families(self) -> Counter[str]:
        return Counter(finding.family for finding in self.findings if finding.family)

    def _fields(self) -> dict[str, object]:
        return {"counts": {"files": self.scanned, "families": self.families}}


def check_piisms(start: Path, given: Sequence[str], host: str | None = None, tracked: bool = False) -> CheckResult:
    if host and not given:
        raise ConfigError(f"--host is for paths. A port names its host in {paths.PORT_FILE}.")
    if given and tracked:
        raise ConfigError("--tracked is for a whole port. Leave it out, or the paths.")
    if given:
        return CheckResult(root=start, **vars(check_paths(start, given, typed_host(start, host) if host else None)))
    folder, memo = open_port(start), Memo()
    reader, left_out = as_committed(folder, tracked, memo)
    checked = check_port(reader, memo)
    return CheckResult(root=folder.root, **vars(replace(checked, notices=(*left_out, *checked.notices))))


def scan_file(shown: str, file: File | None, rules: Sequence[Rule], allowances: Sequence[Allowance]) -> Scan | None:
    """None for a file that is not text."""
    text = piisms.readable(file) if file else None
    return None if text is None else piisms.scan(shown, text, rules, allowances)


def allowances_for(spec: Spec, path: str) -> tuple[Allowance, ...]:
    return tuple(allowance for allowance in spec.allow if allowance.files.matches(path))


def _used(file: File, rules: Sequence[Rule]) -> set[str]:
    return {hit.rule.id for hit in piisms.hits(piisms.readable(file) or "", rules)}


def check_port(reader: Reader, memo: Memo) -> Checked:
    spec = load_spec(reader, memo)
    rules = rules_for(spec)
    rules_key = (
        host_of(spec).identity,
        *sorted(spec.provided()),
        *[(rule.id, rule.hint, rule.pattern.pattern) for rule in spec.forbid],
    )
    provided = [rule for rule in host_of(spec).rules if rule.id in spec.provided()]
    in_use: set[str] = set()

    def scan(path: str, file: File) -> Scan | None:
        if unseen := [rule for rule in provided if rule.id not in in_use]:
            in_use.update(
                memo.of(("uses", file.fingerprint, rules_key, frozenset(in_use)), lambda: _used(file, unseen))
            )
        allowed = allowances_for(spec, path)
        key = ("scan", path, file.fingerprint, rules_key, allowed)
        return memo.of(key, lambda: scan_file(path, file, rules, allowed))

    shipped, installed = shipped_paths(spec, reader, memo)
    scans, unread = scan_all(reader, {paths.join(spec.output, path): path for path in sorted(shipped)}, scan)
    if not scans:
        raise ConfigError("The output holds no text to check. Run sync-upstream first.")
    used = {allowance for found in scans for allowance in found.used}
    stale = [piisms.stale_allowance(it) for it in spec.allow if it not in used and not it.place.inherited]
    findings = (
        *[finding for found in scans for finding in found.findings],
        *stale,
        *stale_provisions(spec.providers(), in_use),
        *missing_evidence(spec.providers(), reader),
    )
    no_rules = Finding(Code.UNCHECKED, None, "No rule applies: the host is none, and the port forbids nothing.")
    return Checked(
        findings, len(scans), (*unread, *map(installed_notice, installed)) if rules else (no_rules,), spec.output
    )


def check_paths(base: Path, given: Sequence[str], host: Host | None = None) -> Checked:
    results = [_scan_path(base, typed, host) for typed in given]
    scans, unread = [it for found, _ in results for it in found], [it for _, named in results for it in named]
    if not scans:
        raise ConfigError(f"There is no text to check in {', '.join(given)}. Name files or folders that hold some.")
    return Checked(tuple(finding for found in scans for finding in found.findings), len(scans), tuple(unread))


def _scan_path(base: Path, typed: str, host: Host | None) -> tuple[list[Scan], list[Finding]]:
    """Without `host`, files in some port get its host's rules, and in its output its own rules and allowances too."""
    target = (base / typed).resolve()
    if not target.exists():
        raise ConfigError(f"{typed} does not exist. Name a file or a folder.")
    root = None if host else find_root(target)
    spec = load_spec(Folder(root), Memo()) if root else None
    folder = Folder(root or target.parent)
    top = target.relative_to(folder.root).as_posix() if target != folder.root else ""
    owned = shipped_paths(spec, folder, Memo())[0] if spec else set()
    skip = Clutter(top, lambda at: at == paths.STATE)
    shown = {at: os.path.join(typed, paths.below(at, top)) if at != top else typed for at in folder.walk(top, skip)}
    places = {name: at for at, name in shown.items()}

    def scan(name: str, file: File) -> Scan | None:
        if spec and paths.within(at := places[name], spec.output) and (inside := paths.below(at, spec.output)) in owned:
            return scan_file(name, file, rules_for(spec), allowances_for(spec, inside))
        return scan_file(name, file, (host or checked_as(spec)).rules, ())

    scans, unread = scan_all(folder, shown, scan)
    return scans, [*unread, *[installed_notice(os.path.join(typed, path)) for path in sorted(skip.installed)]]
