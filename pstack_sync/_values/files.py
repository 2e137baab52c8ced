"""Files as bytes and modes, readers of them, and changes to them."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, Protocol


class Mode(StrEnum):
    FILE = "100644"
    EXECUTABLE = "100755"
    LINK = "120000"
    FOLDER = "40000"
    SUBMODULE = "160000"
    SPECIAL = "0"

    @property
    def regular(self) -> bool:
        return self in (Mode.FILE, Mode.EXECUTABLE)

    @property
    def noun(self) -> str:
        return _NOUNS[self]


_NOUNS = {
    Mode.FILE: "a plain file",
    Mode.EXECUTABLE: "an executable file",
    Mode.LINK: "a symlink",
    Mode.FOLDER: "a folder",
    Mode.SUBMODULE: "a submodule",
    Mode.SPECIAL: "a special file",
}


def object_id(kind: str, data: bytes, algorithm: str = "sha1") -> str:
    """Return git's name for an object."""
    digest = hashlib.new(algorithm, f"{kind} {len(data)}\0".encode())
    digest.update(data)
    return digest.hexdigest()


@dataclass(frozen=True)
class File:
    """For a symlink, `data` is the target."""

    data: bytes
    mode: Mode = Mode.FILE

    @cached_property
    def blob(self) -> str:
        return object_id("blob", self.data)

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @cached_property
    def fingerprint(self) -> str:
        return f"{self.mode} {self.sha256}"

    def text(self) -> str | None:
        """Return the text, or None for what deltas pass through: links, binary files and encodings other than UTF-8."""
        if not self.mode.regular or b"\0" in self.data:
            return None
        try:
            return self.data.decode()
        except UnicodeDecodeError:
            return None


Tree = Mapping[str, File]
Writes = Mapping[str, File | None]
"""Files to put in place. None takes one away."""


class Reader(Protocol):
    """Files by their path from the port's root. Links are never followed."""

    def read(self, path: str) -> File | None: ...

    def walk(self, top: str, skip: Callable[[str], bool]) -> list[str]:
        """Return every path at or below `top` that is not a folder, sorted, without what `skip` rejects."""


class Overlay(NamedTuple):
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
