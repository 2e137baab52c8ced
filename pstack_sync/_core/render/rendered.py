"""What a render returns."""

from collections.abc import Mapping
from typing import NamedTuple

from pstack_sync._text.edits import Edit
from pstack_sync._values.files import File
from pstack_sync._values.findings import Code, FileClass, Finding


class Step(NamedTuple):
    """What one delta did to one file. Edits are on the text that the step received, as it was stored."""

    delta: str
    hits: int
    edits: tuple[Edit, ...] = ()
    changed: bool = True
    hides: str | None = None
    misfit: tuple[Code, str] | None = None


class Shipped(NamedTuple):
    path: str
    file: File
    upstream: str | None = None
    original: File | None = None
    steps: tuple[Step, ...] = ()
    source: str | None = None
    """For a Pi-only file, where under `deltas/` it is copied from."""

    def file_class(self) -> FileClass:
        if self.original is None:
            return FileClass.PI_ONLY
        return FileClass.IDENTICAL if self.file == self.original else FileClass.TRANSLATED

    def deltas(self) -> tuple[str, ...]:
        return tuple(step.delta for step in self.steps if step.changed)


class Rendered(NamedTuple):
    files: Mapping[str, Shipped]
    """By output path, sorted."""
    excluded: Mapping[str, str]
    """The delta that excludes each upstream path."""
    matches: Mapping[str, Mapping[str, int]]
    """Each delta's hits, by upstream path (by output path for `add`)."""
    findings: tuple[Finding, ...]

    def by_upstream(self) -> dict[str, Shipped]:
        return {item.upstream: item for item in self.files.values() if item.upstream}
