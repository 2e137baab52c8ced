"""Changes to files: one to make, and many as if they were made."""

from collections.abc import Callable
from dataclasses import dataclass

from pstack_sync._values.files import File, Reader, Writes


@dataclass(frozen=True)
class Overlay:
    """Files in memory, over another reader or over nothing."""

    base: Reader | None
    files: Writes

    def read(self, path: str) -> File | None:
        if path in self.files or self.base is None:
            return self.files.get(path)
        return self.base.read(path)

    def walk(self, top: str, skip: Callable[[str], bool]) -> list[str]:
        below = f"{top}/" if top else ""
        own = [path for path, file in self.files.items() if file and (path.startswith(below) or path == top)]
        under = [path for path in self.base.walk(top, skip) if path not in self.files] if self.base else []
        return sorted([path for path in own if not skip(path)] + under)


@dataclass(frozen=True)
class Change:
    """None is an absent file."""

    path: str
    old: File | None
    new: File | None

    @property
    def action(self) -> str:
        return "remove" if self.new is None else "create" if self.old is None else "change"

    def as_json(self) -> dict[str, str]:
        return {"path": self.path, "action": self.action}
