"""`check-piisms`: Cursor-only text in a port's output, or in any files."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pstack_sync._adapters.declarations import load_spec
from pstack_sync._adapters.declarations.hosts import host_rules, rules_for
from pstack_sync._adapters.workspace import Folder, find_root, open_port
from pstack_sync._core import piisms
from pstack_sync._core.classify import present
from pstack_sync._core.last_sync import read_records
from pstack_sync._core.piisms import Allowance, Rule, Scan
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


def check_piisms(start: Path, given: Sequence[str]) -> CheckResult:
    folder = None if given else open_port(start)
    checked = check_port(folder, Memo()) if folder else check_paths(start, given)
    return CheckResult(root=folder.root if folder else start, **vars(checked))


def scan_file(shown: str, file: File | None, rules: Sequence[Rule], allowances: Sequence[Allowance]) -> Scan | None:
    """None for a file that is not text."""
    text = piisms.readable(file) if file else None
    return None if text is None else piisms.scan(shown, text, rules, allowances)


def allowances_for(spec: Spec, path: str) -> tuple[Allowance, ...]:
    return tuple(allowance for allowance in spec.allow if allowance.files.matches(path))


def check_port(reader: Reader, memo: Memo) -> Checked:
    spec = load_spec(reader, memo)
    rules = rules_for(spec)
    rules_key = (spec.host, *[(rule.id, rule.hint, rule.pattern.pattern) for rule in spec.forbid])

    def scan(path: str) -> Scan | None:
        file, allowed = reader.read(paths.join(spec.output, path)), allowances_for(spec, path)
        key = ("scan", path, file and file.fingerprint, rules_key, allowed)
        return memo.of(key, lambda: scan_file(path, file, rules, allowed))

    # A shipped file is scanned even where `ignore` covers it.
    written = [at for at in read_records(reader, memo).outputs() if paths.within(at, spec.output)]
    shipped = present(spec, reader).union(paths.below(at, spec.output) for at in written)
    scans = [found for path in sorted(shipped) if (found := scan(path))]
    if not scans:
        raise ConfigError("The output holds no text to check. Run sync-upstream first.")
    used = {allowance for found in scans for allowance in found.used}
    stale = [piisms.stale_allowance(allowance) for allowance in spec.allow if allowance not in used]
    findings = (*[finding for found in scans for finding in found.findings], *stale)
    no_rules = Finding(Code.UNCHECKED, None, "No rule applies: the host is none, and the port forbids nothing.")
    return Checked(findings, len(scans), () if rules else (no_rules,), spec.output)


def check_paths(base: Path, given: Sequence[str]) -> Checked:
    scans = [found for typed in given for found in _scan_path(base, typed) if found]
    if not scans:
        raise ConfigError(f"There is no text to check in {', '.join(given)}. Name files or folders that hold some.")
    return Checked(tuple(finding for found in scans for finding in found.findings), len(scans))


def _scan_path(base: Path, typed: str) -> list[Scan | None]:
    """Files in some port's output get that port's rules and allowances."""
    target = (base / typed).resolve()
    if not target.exists():
        raise ConfigError(f"{typed} does not exist. Name a file or a folder.")
    root = find_root(target)
    spec = load_spec(Folder(root), Memo()) if root else None
    folder = Folder(root or target.parent)
    top = target.relative_to(folder.root).as_posix() if target != folder.root else ""
    owned = present(spec, folder) if spec else set()
    scans = []
    for path in folder.walk(top, lambda at: paths.is_clutter(paths.below(at, top)) or at == paths.STATE):
        shown = os.path.join(typed, paths.below(path, top)) if path != top else typed
        if spec and paths.within(path, spec.output) and (inside := paths.below(path, spec.output)) in owned:
            scans.append(scan_file(shown, folder.read(path), rules_for(spec), allowances_for(spec, inside)))
        else:
            scans.append(scan_file(shown, folder.read(path), host_rules("pi"), ()))
    return scans
