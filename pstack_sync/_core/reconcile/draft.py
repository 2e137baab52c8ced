"""New deltas while they are collected: their ids, their topic file, and the files that they copy."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import count
from typing import Any, NamedTuple

from pstack_sync._core.deltas.delta import UNREVIEWED, Delta, Entry
from pstack_sync._core.deltas.registry import KINDS
from pstack_sync._core.reconcile.pending import PendingPort
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Tree
from pstack_sync._values.findings import Place
from pstack_sync._values.globs import escape

RECORDED = "files/recorded"

KEEPS_TEXT = f"{UNREVIEWED} This keeps text that a new rule would change. Delete it to let the rule apply."
"""The reason of a delta that waits for a decision, and so is never folded."""


REJECTED = "rejected-"
"""The start of the id of a delta that stands for a rejected rule, and so is never folded into a rule again."""


def files_key(upstream: Iterable[str]) -> str | list[str]:
    """Return the `files` that names exactly these paths."""
    globs = [escape(path) for path in upstream]
    return globs[0] if len(globs) == 1 else globs


def short_name(path: str) -> str:
    """Return a file's name for an id. Every skill's file is SKILL.md, so a skill goes by its folder."""
    return path.removesuffix("/SKILL.md").rpartition("/")[2].removesuffix(".md")


def slug(name: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", name.lower()))[:48].strip("-")


def drafted(entry: Entry, place: Place, sources: Tree | None = None) -> Delta:
    """Build the delta that an entry declares, before the entry is in any file."""
    files = entry.get("files", ())
    return KINDS[entry["kind"]]({**entry, "files": (files,) if isinstance(files, str) else files}, place, sources or {})


class Draft:
    def __init__(self, reason: str, ids: Iterable[str] = (), taken: Collection[str] = (), **intent: str | None) -> None:
        """`taken` are the files under `deltas/`, and the folders there that are copied whole.

        `intent` are the values of `purpose` and `on_change`.
        """
        self.reason, self._intent = reason, {key: value for key, value in intent.items() if value}
        self.entries: list[dict[str, Any]] = []
        self.files: dict[str, File] = {}
        self._ids = set(ids)
        self._last_number: dict[str, int] = {}
        self._taken = set(map(paths.folded, taken))
        self._folders = {folder for path in self._taken for folder in paths.parents(path)}

    def declare(self, name: str, keys: dict[str, Any], reason: str | None = None) -> None:
        self.entries.append(
            {"id": self.id_for(name, keys["kind"]), **keys, **self._intent, "reason": reason or self.reason}
        )

    def id_for(self, name: str, kind: str) -> str:
        return self.free_id(slug(name) or kind)

    def free_id(self, stem: str) -> str:
        free = stem
        while free in self._ids:
            self._last_number[stem] = self._last_number.get(stem, 1) + 1
            free = f"{stem}-{self._last_number[stem]}"
        self._ids.add(free)
        return free

    def store(self, path: str, file: File) -> str:
        """Keep a copy under `deltas/`, and return the `from` that names it."""
        return self.store_all(path, {"": file})

    def store_all(self, path: str, files: Mapping[str, File]) -> str:
        """Keep a copy of a folder under `deltas/`. `files` are by their paths in the folder."""
        for number in count(1):
            name = paths.join(RECORDED if number == 1 else f"recorded-{number}", path.replace(paths.ROOT, "/"))
            at = paths.folded(f"{paths.DELTAS}/{name}")
            if at not in self._folders and self._taken.isdisjoint((at, *paths.parents(at))):
                break
        self._taken.add(at)
        self._folders.update(paths.parents(at))
        self.files |= {paths.join(f"{paths.DELTAS}/{name}", inside): file for inside, file in files.items()}
        return name


class Label(NamedTuple):
    """What new deltas are called, and where they are declared. Paths are from the port's root."""

    reason: str
    purpose: str | None = None
    id: str | None = None
    to: str | None = None
    """The topic file that the maintainer has named. Later files may edit the same text."""
    first_topic: str | None = None
    """The topic file in a new port. No other branch can exist there yet, so ids need no mark."""
    on_change: str | None = None

    @classmethod
    def like(cls, delta: Delta) -> "Label":
        return cls(delta.reason, delta.entry.get("purpose"), on_change=delta.entry.get("on_change"))


def draft_for(port: PendingPort, reason: str = "") -> Draft:
    """Start a draft whose ids and files are free in this port."""
    return Draft(reason, *_taken(port))


def _taken(port: PendingPort) -> tuple[list[str], list[str]]:
    """Return the ids in use, and the files under `deltas/` with the folders there that are copied whole."""
    spec = port.spec
    files = [*port.reader.walk(paths.DELTAS, paths.is_clutter), *[add.top for add in spec.adds() if add.copied]]
    return [*[delta.id for delta in spec.deltas], *spec.top.drop], files


class NamedDraft(Draft):
    """An id that another file's edit could get too ends in a mark of the first edited path."""

    def __init__(self, label: Label, edited: Collection[str], port: PendingPort) -> None:
        ids, files = _taken(port)
        if used := next((delta for delta in port.spec.deltas if delta.id == label.id), None):
            raise ConfigError(f"--id {label.id} is already used at {used.place}. Choose another.")
        super().__init__(label.reason, ids, files, purpose=label.purpose, on_change=label.on_change)
        self._label, self._first = label, min(edited, default="")
        self._mark = hashlib.sha256(os.fsencode(self._first)).hexdigest()[:4]
        self._upstream = [item.upstream for path in edited if (item := port.rendered.files.get(path)) and item.upstream]
        uses = Counter(slug(short_name(path)) for path in port.rendered.by_upstream())
        names = {slug(short_name(path)) for path in self._upstream}
        self._distinct = {name for name in names if uses[name] == 1 and not re.search(r"-\d+$|^$", name)}

    def id_for(self, name: str, kind: str) -> str:
        stem = slug(name) or kind
        is_own = stem.removeprefix("without-").removesuffix("-override") in self._distinct
        return self.free_id(self._label.id or (stem if is_own or self._label.first_topic else f"{stem}-{self._mark}"))

    def topic(self, spec: Spec) -> str:
        """Return the topic file.

        New deltas edit what the others left, so the file sorts after all that reach these paths.
        """
        if named := self._label.to or self._label.first_topic:
            return named
        suffix = f"{slug(short_name(self._first))}-{self._mark}.yaml"
        last = max(
            (delta.place.file for delta in spec.own() if any(map(delta.files.matches, self._upstream))), default=""
        )
        stems = ("deltas/99-", last.rpartition("recorded")[0], f"{last.rpartition('.')[0]}_")
        names = (f"{stem}recorded_{number:02}-{suffix}" for stem in stems if stem for number in range(1, 100))
        return next(name for name in names if name >= last)
