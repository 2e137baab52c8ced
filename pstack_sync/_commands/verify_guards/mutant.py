"""A fault to plant in a port, and what the checker must then say."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pstack_sync._core.render import Rendered
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.files import File, Tree, Writes
from pstack_sync._values.findings import Code

VERIFY = "verify-sync"
CHECK = "check-piisms"
NONSENSE = "zq-guard-7f3a"

Reported = Sequence[Mapping[str, Any]]
"""Findings as the JSON output has them, so that one judge serves runs in this process and in another."""


@dataclass(frozen=True)
class Expected:
    """None matches anything."""

    code: Code
    path: str | None = None
    delta: str | None = None
    rule: str | None = None
    line: int | None = None
    declared: str | None = None

    def given(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value is not None}

    def is_in(self, reported: Reported) -> bool:
        return any(self.given().items() <= finding.items() for finding in reported)

    def __str__(self) -> str:
        return ", ".join(f"{key} {value}" for key, value in self.given().items())


@dataclass(frozen=True)
class Mutant:
    kind: str
    subject: str
    changes: Mapping[str, File | None]
    """By path from the port's root. None deletes."""
    expected: Sequence[Expected]
    """All must be reported. With none, the change is harmless and nothing may be."""
    command: str = VERIFY
    rerenders: bool = False
    """Whether it changes a declaration, so that what the render then gives adds to `expected`."""
    reach: Collection[str] = ()
    """The paths and the delta that findings about it name. Without any, it is tried alone."""

    @property
    def name(self) -> str:
        return f"{self.kind}: {self.subject}"


@dataclass(frozen=True)
class Original:
    """The clean port, in memory."""

    files: Tree
    spec: Spec
    rendered: Rendered

    def at(self, path: str) -> str:
        return paths.join(self.spec.output, path)

    def is_free(self, path: str) -> bool:
        """Whether a new output file here would be the tool's business and have no source."""
        owned = self.spec.owns(path) and not self.spec.skips(self.at(path))
        kept = self.spec.keeps(path)
        taken = any(self.at(at) in self.files for at in (path, *paths.parents(path)))
        return owned and not kept and not taken and not any(paths.within(at, self.at(path)) for at in self.files)


def at_path(kind: str, subject: str, changes: Writes, expected: Expected, command: str = VERIFY) -> Mutant:
    """One that shows at the expected path, and nowhere else."""
    return Mutant(kind, subject, changes, [expected], command, reach=[expected.path] if expected.path else ())


def longer(file: File) -> File:
    return File(file.data + f"\n{NONSENSE}\n".encode(), file.mode)
