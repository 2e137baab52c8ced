"""Scanning a port's output, or any files, for hidden text and for text that the host cannot act on."""

import codecs
import os
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pstack_sync._adapters.declarations.hosts import checked_as, host_of, rules_for
from pstack_sync._adapters.declarations.load import load_spec
from pstack_sync._adapters.workspace.folder import Folder, find_root
from pstack_sync._core.hidden_text import scan_hidden
from pstack_sync._core.host import Allowance, Host, Rule
from pstack_sync._core.lock import read_records
from pstack_sync._core.piisms import (
    Scan,
    find_matches,
    missing_evidence,
    readable,
    scan_text,
    stale_allowance,
    stale_provisions,
)
from pstack_sync._core.spec import Spec
from pstack_sync._core.supplies import lapsed
from pstack_sync._core.verify import owned_paths
from pstack_sync._text.edits import view
from pstack_sync._text.markdown import is_markdown
from pstack_sync._values import limits, paths
from pstack_sync._values.errors import ConfigError, LimitError
from pstack_sync._values.files import File, Mode, Reader
from pstack_sync._values.findings import Code, Finding, Result
from pstack_sync._values.hosts import NO_HOST
from pstack_sync._values.memo import Memo


@dataclass(frozen=True, kw_only=True)
class CheckResult(Result):
    scanned: int

    @property
    def families(self) -> Counter[str]:
        return Counter(finding.family for finding in self.findings if finding.family)

    def _fields(self) -> dict[str, object]:
        return {"counts": {"files": self.scanned, "families": self.families}}


_TAGS = re.compile(rb"\xf3\xa0(?:[\x80-\x87][\x80-\xbf]\xf3\xa0){2}")
"""Three tags or variation selectors in UTF-8, which a picture does not have by chance."""


def _is_read(path: str, file: File) -> bool:
    """Tell whether a scan reads a file. A model reads on past a NUL, so a NUL must not keep a text from the scan."""
    is_wide = file.data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    is_text = b"\0" not in file.data or (is_markdown(path) and not is_wide) or _TAGS.search(file.data)
    return file.mode.regular and bool(is_text)


def _position(finding: Finding) -> tuple[str, int, int]:
    return finding.path or "", finding.line or 0, finding.column or 0


def _joined(*scans: Scan) -> Scan:
    findings = sorted((found for scan in scans for found in scan.findings), key=_position)
    return Scan(tuple(findings), frozenset[Allowance]().union(*[scan.used for scan in scans]))


def scan_file(shown: str, file: File, rules: Sequence[Rule], allowances: Sequence[Allowance]) -> Scan | None:
    """Scan one file, and its name, which a model reads too. Return None for a file that is not text."""
    if not _is_read(shown, file):
        return None
    text = view(file.data.decode(errors="replace"))
    in_name = scan_hidden(shown, shown, allowances)
    in_name = in_name._replace(findings=tuple(replace(found, line=None, column=None) for found in in_name.findings))
    return _joined(in_name, scan_hidden(shown, text, allowances), scan_text(shown, text, rules, allowances))


def allowances_for(spec: Spec, path: str) -> tuple[Allowance, ...]:
    return tuple(allowance for allowance in spec.allow if allowance.files.matches(path))


def _used(file: File, rules: Sequence[Rule]) -> set[str]:
    return {hit.rule.id for hit in find_matches(readable(file) or "", rules)}


def check_port(reader: Reader, memo: Memo, with_tools: bool = False) -> CheckResult:
    """Scan a port's output. Only an update asks for unknown tools, since a port has lived with those that it has."""
    spec = load_spec(reader, memo)
    scanner, (shipped, installed) = _PortScanner(spec, memo), shipped_paths(spec, reader, memo)
    scans, unread = scan_all(reader, {paths.join(spec.output, path): path for path in sorted(shipped)}, scanner.scan)
    if not scans:
        raise ConfigError("The output holds no text to check. Run sync-upstream first.")
    used = {allowance for scan in scans for allowance in scan.used}
    idle = [allowance for allowance in spec.allow if allowance not in used and not allowance.place.inherited]
    tools = scanner.unknown_tools(reader) if spec.host != NO_HOST and (with_tools or idle) else _joined()
    findings = (
        *[finding for scan in scans for finding in scan.findings],
        *(tools.findings if with_tools else ()),
        *[stale_allowance(allowance) for allowance in idle if allowance not in tools.used],
        *stale_provisions(spec.providers(), scanner.provided_in_use),
        *missing_evidence(spec.providers(), reader),
    )
    notices = (*unread, *map(installed_notice, installed), *_about_the_rules(spec, scanner.rules))
    return CheckResult(findings=findings, notices=notices, output=spec.output, scanned=len(scans))


def check_new_text(before: Reader, after: Reader, moved: Mapping[str, str | None], memo: Memo) -> Result:
    """Return what the scan says of a port after an update, and not before. `moved` has the files' new paths."""

    def check(reader: Reader) -> Result:
        try:
            return check_port(reader, memo, with_tools=True)
        except ConfigError:  # the output has no text
            return Result()

    old, now = check(before), check(after)
    known = Counter((moved.get(found.path or "", found.path), found.rule, found.text) for found in old.findings)
    # Where a file now has the same hit more often, the new ones are those on lines that it did not have.
    lines, new = {found.detail for found in old.findings}, []
    for found in sorted(now.findings, key=lambda found: found.detail not in lines):
        known[key := (found.path, found.rule, found.text)] -= 1
        if known[key] < 0:
            new.append(found)
    notices = [notice for notice in now.notices if notice.path and notice not in old.notices]
    return Result(findings=tuple(sorted(new, key=_position)), notices=tuple(notices))


def _about_the_rules(spec: Spec, rules: Sequence[Rule]) -> Iterator[Finding]:
    if not rules:
        message = "No rule applies: the host is none, and the port forbids nothing. Only hidden text was looked for."
        yield Finding(Code.UNCHECKED, None, message)
    for rule, path in lapsed(spec, rules).items():
        message = (
            f"The base provides {rule}, but the port does not ship this file of the base, so the rule applies again. "
            "If the port supplies the feature, say so in a capability of its own."
        )
        yield Finding(Code.BASE, path, message, rule=rule)


class _PortScanner:
    """Scans a port's files, and notes which of the rules that the port `provides` for match some text."""

    def __init__(self, spec: Spec, memo: Memo) -> None:
        self._spec, self._memo, self.rules = spec, memo, rules_for(spec)
        forbidden = [(rule.id, rule.hint, rule.pattern.source) for rule in spec.forbid]
        self._key = (host_of(spec).identity, *sorted(spec.provided()), *forbidden)
        self._provided = [rule for rule in host_of(spec).rules if rule.id in spec.provided()]
        self.provided_in_use: frozenset[str] = frozenset()
        self._scanned: list[str] = []

    def scan(self, path: str, file: File) -> Scan | None:
        if not _is_read(path, file):  # a picture is not worth hashing for the key
            return None
        self._scanned.append(path)
        key = (file.fingerprint, self._key)
        if unseen := [rule for rule in self._provided if rule.id not in self.provided_in_use]:
            self.provided_in_use |= self._memo.of(("uses", key, self.provided_in_use), lambda: _used(file, unseen))
        allowed = allowances_for(self._spec, path)
        return self._memo.of(("scan", path, key, allowed), lambda: scan_file(path, file, self.rules, allowed))

    def unknown_tools(self, reader: Reader) -> Scan:
        """Scan the same files for calls of unknown tools."""
        from pstack_sync._services.tool_calls import KnownTools  # a plain check loads no host's adapter

        files = {path: file for path in self._scanned if (file := reader.read(paths.join(self._spec.output, path)))}
        known = KnownTools(host_of(self._spec), files, self._spec.forbid, self._memo)
        return _joined(*[known.scan(path, allowances_for(self._spec, path)) for path in files])


def check_paths(start: Path, given: Sequence[str], host: Host | None) -> CheckResult:
    results = [_scan_path(start, typed, host) for typed in given]
    scans = [scan for found, _ in results for scan in found]
    if not scans:
        raise ConfigError(f"There is no text to check in {', '.join(given)}. Name files or folders that hold some.")
    findings = tuple(finding for scan in scans for finding in scan.findings)
    notices = tuple(notice for _, unread in results for notice in unread)
    return CheckResult(findings=findings, notices=notices, root=start, scanned=len(scans))


def _scan_path(base: Path, typed: str, host: Host | None) -> tuple[list[Scan], list[Finding]]:
    """Scan one typed path.

    Without `host`, a port's file gets the port's host, and in the output its rules and allowances.
    """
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


def shipped_paths(spec: Spec, reader: Reader, memo: Memo) -> tuple[set[str], list[str]]:
    """Return every output path, whatever `ignore` says, and the `node_modules` folders, which are not read."""
    records = read_records(reader, memo)
    if not spec.output:
        vendored = [
            paths.unvendored(at) for pin in spec.sources for at in reader.walk(pin.copy.folder, paths.is_clutter)
        ]
        spec = spec.with_file_mounts({*records.upstream(), *vendored})
    skip = Clutter(spec.output, spec.reserves)
    written = [paths.below(at, spec.output) for at in records.outputs() if paths.within(at, spec.output)]
    return owned_paths(spec, reader, skip).union(written), sorted(filter(spec.owns, skip.installed))


class Clutter:
    """What a walk below `top` skips. It notes the folders of installed packages among that."""

    def __init__(self, top: str, also: Callable[[str], bool]) -> None:
        self._top, self._also = top, also
        self.installed: set[str] = set()

    def __call__(self, at: str) -> bool:
        path = paths.below(at, self._top)
        if not paths.is_clutter(path):
            return self._also(at)
        self.installed.update(re.findall(r"\A(?:.*?/)??node_modules(?=/|\Z)", path))
        return True


def scan_all(
    reader: Reader, shown: Mapping[str, str], scan: Callable[[str, File], Scan | None]
) -> tuple[list[Scan], list[Finding]]:
    """Scan the files in `shown`, and return a notice for each file that cannot be read."""
    scans, unread = [], []
    for at, name in shown.items():
        try:
            file = reader.read(at)
        except LimitError:
            unread.append(_unread(name, f"it is over the limit of {limits.FILE_BYTES:,} bytes"))
            continue
        if file and (found := scan(name, file)):
            scans.append(found)
        elif file and file.mode.regular:
            unread.append(_unread(name, "it has NUL bytes, as a picture or UTF-16 text does"))
        elif file and not (file.mode is Mode.LINK and _leads_into(at, file, shown)):
            unread.append(_unread(name, f"it is {file.mode.noun}"))
    return scans, unread


def _leads_into(at: str, link: File, files: Iterable[str]) -> bool:
    target = posixpath.normpath(posixpath.join(posixpath.dirname(at), os.fsdecode(link.data)))
    return any(paths.within(path, target) for path in files)


def _unread(name: str, why: str) -> Finding:
    return Finding(Code.UNCHECKED, name, f"This was not read: {why}.")


def installed_notice(name: str) -> Finding:
    return _unread(name, "it holds installed packages")
