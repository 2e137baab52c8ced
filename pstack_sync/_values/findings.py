"""Findings, and the result that every command returns."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from pstack_sync._values.errors import FORMAT
from pstack_sync._values.paths import in_base


class Code(StrEnum):
    EDITED = "edited"
    MISSING = "missing"
    MODE = "mode"
    UNDECLARED = "undeclared"
    VENDOR_TAMPERED = "vendor-tampered"
    OUTDATED = "outdated"
    STALE_DELTA = "stale-delta"
    COUNT = "count"
    STALE_BASELINE = "stale-baseline"
    UNMAPPED = "unmapped"
    COLLISION = "collision"
    PIISM = "piism"
    HIDDEN_TEXT = "hidden-text"
    STALE_ALLOW = "stale-allow"

    GUARD_MISSED = "guard-missed"
    MISSING_EVIDENCE = "missing-evidence"
    CONFLICT = "conflict"
    OPEN_MERGE = "open-merge"
    PLACEHOLDER = "placeholder"
    NEW_HIT = "new-hit"

    MANIFEST = "manifest"
    SKILL = "skill"
    AGENT = "agent"
    REFERENCE = "reference"
    PI_LOAD = "pi-load"
    PART = "part"

    NEW_VOCABULARY = "new-vocabulary"
    EXCLUDED_CHANGED = "excluded-changed"
    SUBMODULE = "submodule"
    LFS_POINTER = "lfs-pointer"
    GIT_IGNORED = "git-ignored"
    GIT_ATTRIBUTES = "git-attributes"
    DANGLING_LINK = "dangling-link"
    UNUSED_MOUNT = "unused-mount"
    SAVED = "saved"
    KEPT = "kept"
    MERGED = "merged"
    MOVED = "moved"
    RETIRED = "retired"
    RULE = "rule"
    RESUMED = "resumed"
    UNCHECKED = "unchecked"
    ACCIDENT = "accident"
    EQUIVALENT = "equivalent"
    BASE = "base"
    URL = "url"
    LICENSE = "license"


class FileClass(StrEnum):
    IDENTICAL = "identical"
    TRANSLATED = "translated"
    PI_ONLY = "pi-only"
    EXCLUDED = "excluded"
    UNEXPLAINED = "unexplained"


@dataclass(frozen=True)
class Place:
    """A line of a file, by its path from the port's root."""

    file: str
    line: int | None = None

    def __str__(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"

    @property
    def inherited(self) -> bool:
        """Whether what is declared here is the base's."""
        return in_base(self.file)

    @property
    def owner(self) -> str:
        return "base" if self.inherited else "port"


_IN_JSON = ("code", "path", "message", "line", "delta", "declared", "detail", "fix", "rule", "family", "column", "hint")


@dataclass(frozen=True)
class Finding:
    """A notice has the same shape."""

    code: Code
    path: str | None
    message: str
    line: int | None = None
    delta: str | None = None
    declared: Place | None = None
    """The declaration to change, when the fault is in one."""
    detail: str | None = None
    """Lines to show under the message, such as a diff."""
    fix: str | None = None
    """YAML to paste."""
    rule: str | None = None
    family: str | None = None
    column: int | None = None
    hint: str | None = None
    text: str | None = field(default=None, compare=False)
    """The words that the finding is about, such as a rule's match or a broken link."""
    files: tuple[str, ...] = field(default=(), compare=False)
    """The upstream paths of an `unmapped` finding."""
    problem: str = field(default="", compare=False)
    advice: str = field(default="", compare=False)
    """`problem` and `advice` are the parts of the message, if `Finding.of` has built the message."""

    @classmethod
    def of(
        cls, code: Code, path: str | None, problem: str, advice: str, declared: Place | None = None, **fields: Any
    ) -> "Finding":
        """Build the message from the declaration's place, what is wrong, and what to do."""
        message = f"{declared}: {problem} {advice}" if declared else f"{problem} {advice}"
        return cls(code, path, message.rstrip(), declared=declared, problem=problem, advice=advice, **fields)

    def declared_at(self, place: Place) -> "Finding":
        """Return the same finding, for a declaration that stands at another place."""
        moved = Finding.of(self.code, self.path, self.problem, self.advice, place)
        return replace(self, declared=place, message=moved.message if self.problem else self.message)

    def where(self) -> str:
        return ":".join(str(part) for part in (self.path, self.line, self.column) if part)

    def as_json(self) -> dict[str, str | int | None]:
        declared = str(self.declared) if self.declared else None
        return {key: getattr(self, key) for key in _IN_JSON} | {"declared": declared}


def envelope(findings: Sequence[Finding], notices: Sequence[Finding]) -> dict[str, object]:
    """Return the fields that every command's JSON starts with."""
    return {
        "format": FORMAT,
        "ok": not findings,
        "findings": [finding.as_json() for finding in findings],
        "notices": [notice.as_json() for notice in notices],
    }


def plural(amount: int, noun: str, nouns: str = "") -> str:
    return f"{amount:,} {noun if amount == 1 else nouns or noun + 's'}"


@dataclass(frozen=True, kw_only=True)
class Result:
    findings: tuple[Finding, ...] = ()
    notices: tuple[Finding, ...] = ()
    root: Path = Path()
    output: str = ""
    """The paths of findings in shipped files are relative to `root / output`."""

    @property
    def ok(self) -> bool:
        return not self.findings

    def as_json(self) -> dict[str, Any]:
        """Return what `--format json` prints, as plain dicts and lists."""
        document: dict[str, Any] = json.loads(json.dumps(envelope(self.findings, self.notices) | dict(self._fields())))
        return document

    def _fields(self) -> Mapping[str, object]:
        """Return what the command adds to the JSON."""
        return {}
