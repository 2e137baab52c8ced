"""A host, as its data describes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pstack_sync._core.host_rules import Rule
from pstack_sync._values.files import File


@dataclass(frozen=True)
class Host:
    id: str
    """The name of a built-in one, or the path of its file."""
    name: str
    """As a sentence calls it."""
    rules: tuple[Rule, ...]
    names: Mapping[str, frozenset[str]] = field(default_factory=dict)
    file: File | None = None

    @property
    def identity(self) -> str:
        return self.file.sha256 if self.file else self.id

    def named(self, what: str) -> frozenset[str]:
        """Its `commands`, `skills`, `agents` or `skill_keys`. Empty where they are not known."""
        return self.names.get(what, frozenset())
