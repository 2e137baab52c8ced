"""What a render returns."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from pstack_sync._text.edits import Edit
from pstack_sync._values.files import File, Tree
from pstack_sync._values.findings import Code, FileClass, Finding


class Step(NamedTuple):
    """What one delta did to one file. Edits are on the text that the step received, as it was stored."""

    delta: str
    hits: int
    edits: tuple[Edit, ...] = ()
    changed: bool = True
    hides: str | None = None
    misfit: tuple[Code, str] | None = None


class Addition(NamedTuple):
    """A file that the base adds. The port's deltas take it for one of upstream's, under `paths.ADDED`."""

    delta: str
    source: str


class Shipped(NamedTuple):
    path: str
    file: File
    upstream: str | None = None
    original: File | None = None
    steps: tuple[Step, ...] = ()
    source: str | None = None
    """For a Pi-only file, where under `deltas/` it is copied from."""
    addition: Addition | None = None

    @property
    def from_upstream(self) -> str | None:
        """Its path there, if upstream really has it."""
        return None if self.addition else self.upstream

    @property
    def copied_from(self) -> str | None:
        """Its source, whether the port adds it or the base does."""
        return self.addition.source if self.addition else self.source

    @property
    def added_by_base(self) -> tuple[str, ...]:
        """The id of the base's delta that adds it, if one does."""
        return (self.addition.delta,) if self.addition else ()

    def file_class(self) -> FileClass:
        if self.original is None or self.addition:
            return FileClass.PI_ONLY
        return FileClass.IDENTICAL if self.file == self.original else FileClass.TRANSLATED

    def deltas(self) -> tuple[str, ...]:
        return (*self.added_by_base, *[step.delta for step in self.steps if step.changed])


class Rendered(NamedTuple):
    files: Mapping[str, Shipped]
    """By output path, sorted."""
    excluded: Mapping[str, str]
    """The delta that excludes each upstream path."""
    matches: Mapping[str, Mapping[str, int]]
    """Each delta's hits, by upstream path (by output path for `add`)."""
    findings: tuple[Finding, ...]
    added: Tree = MappingProxyType({})
    """The files that the base adds, as the port's deltas receive them."""

    def by_upstream(self) -> dict[str, Shipped]:
        return {item.upstream: item for item in self.files.values() if item.upstream}
