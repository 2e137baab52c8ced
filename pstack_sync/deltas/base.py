"""What every delta has, and the one method through which it changes a file."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

from pstack_sync.values import paths
from pstack_sync.values.edits import Edit, view
from pstack_sync.values.errors import ConfigError
from pstack_sync.values.files import File, Mode, Tree
from pstack_sync.values.findings import Code, Finding, Place
from pstack_sync.values.globs import Globs

Entry = Mapping[str, Any]
"""A declaration that has passed its schema."""

UNREVIEWED = "REVIEW:"
"""Starts a reason that a tool wrote in place of one that it could not know."""


class Effect(NamedTuple):
    """What one delta does to one file."""

    hits: int = 0
    edits: tuple[Edit, ...] = ()
    data: bytes | None = None
    mode: Mode | None = None
    hides: str | None = None
    """The hash of the upstream text that vanishes, for the baseline."""
    misfit: tuple[Code, str] | None = None
    """Why the delta cannot apply here, as the end of a sentence that starts with its id."""


NOTHING = Effect()


class Delta:
    """Treat as immutable. A kind reads its own keys in `configure` and acts in `apply`."""

    kind: ClassVar[str]
    baselined: ClassVar[bool] = False
    count: int | None = None

    def __init__(self, entry: Entry, place: Place, available: Tree) -> None:
        self.id: str = entry["id"]
        self.reason: str = entry["reason"].strip()
        self.purpose: str = entry.get("purpose", "host")
        self.files = Globs(tuple(entry.get("files", ())))
        self.entry = entry
        self.place = place
        self.where = f"{place}: {self.id}"
        self.sources: Tree = {}
        """The files that it copies, by path from the port's root."""
        self.configure(entry, available)
        acting = {key: entry[key] for key in entry.keys() - {"id", "reason", "purpose"}}
        copied = {path: file.fingerprint for path, file in self.sources.items()}
        self.digest = hashlib.sha256(json.dumps([acting, copied], sort_keys=True).encode()).hexdigest()[:16]
        self.identity = f"{self.digest} {self.id}"

    def configure(self, entry: Entry, available: Tree) -> None:
        """`available` is everything under `deltas/`."""

    def apply(self, upstream: File, mode: Mode, text: str | None) -> Effect:
        """`mode` and `text` are what earlier deltas left: LF text without a BOM, or None if it is not text."""
        return NOTHING

    def finding(self, code: Code, path: str | None, what: str) -> Finding:
        return Finding(code, path, f"{self.where} {what}", delta=self.id, declared=self.place)

    def one_of(self, *keys: str) -> str:
        given = [key for key in keys if key in self.entry]
        if len(given) != 1:
            raise ConfigError(f"{self.where} needs exactly one of {' and '.join(keys)}.")
        return given[0]

    def source(self, available: Tree) -> tuple[str, Tree]:
        """The file or folder that `from` names, and the files at or below it."""
        name = self.entry["from"].removeprefix("./").removeprefix(f"{paths.DELTAS}/").removesuffix("/")
        top = paths.join(paths.DELTAS, name)
        if not paths.is_safe(name):
            raise ConfigError(f"{self.where}: from reaches outside deltas/. Put the source in deltas/files/.")
        for path in (top, *paths.parents(top)):
            self._refuse_link(path, available.get(path))
        found = {path: file for path, file in available.items() if paths.within(path, top)}
        for path, file in found.items():
            self._refuse_link(path, file)
        if not found:
            raise ConfigError(f"{self.where}: {top} does not exist. from is a path under deltas/.")
        return top, found

    def _refuse_link(self, path: str, file: File | None) -> None:
        if file and not file.mode.regular:
            raise ConfigError(f"{self.where}: {path} is {file.mode.noun}. Put the file itself there.")


def typed(entry: Entry, key: str) -> str:
    """Text from a declaration, with the line endings that deltas see. A BOM typed here is text."""
    return view(f" {entry[key]}")[1:]


def whole_lines(text: str) -> str:
    return text if text.endswith("\n") else f"{text}\n"


def occurrences(text: str, anchor: str) -> list[int]:
    """Where `anchor` starts, left to right, without overlaps."""
    found = []
    at = text.find(anchor)
    while at >= 0:
        found.append(at)
        at = text.find(anchor, at + len(anchor))
    return found
