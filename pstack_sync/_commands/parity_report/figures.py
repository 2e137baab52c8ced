"""What the report counts: words, for each file, delta and group of files."""

from collections.abc import Mapping
from dataclasses import dataclass

from pstack_sync._core.classify import Entry
from pstack_sync._core.deltas import Delta


@dataclass(frozen=True)
class Words:
    upstream: int = 0
    removed: int = 0
    added: int = 0

    def __add__(self, other: "Words") -> "Words":
        return Words(self.upstream + other.upstream, self.removed + other.removed, self.added + other.added)

    @property
    def kept(self) -> float:
        return 1 - self.removed / self.upstream if self.upstream else 1.0

    @property
    def percent(self) -> str:
        """Rounded down, so that 100% means that nothing is lost."""
        return f"{(self.upstream - self.removed) * 1000 // self.upstream / 10 if self.upstream else 100:g}%"

    def as_json(self) -> dict[str, float]:
        return vars(self) | {"kept": self.kept}


@dataclass(frozen=True)
class FileRow:
    entry: Entry
    words: Words | None
    override: bool


@dataclass(frozen=True)
class DeltaRow:
    delta: Delta
    hits: Mapping[str, int]
    words: Words

    @property
    def total(self) -> int:
        return sum(self.hits.values())

    def as_json(self) -> dict[str, object]:
        keys = {key: getattr(self.delta, key) for key in ("id", "kind", "purpose", "reason")}
        counted = {"hits": self.total, "words_removed": self.words.removed, "words_added": self.words.added}
        return (
            keys
            | {"owner": self.delta.place.owner, "declared": str(self.delta.place), "files": dict(self.hits)}
            | counted
        )


@dataclass(frozen=True)
class Group:
    """The files of one plugin or of one part, such as the skills."""

    name: str
    counts: Mapping[str, int]
    overrides: int
    words: Words

    def as_json(self) -> dict[str, object]:
        return {"name": self.name, "counts": self.counts, "overrides": self.overrides, "words": self.words.as_json()}
