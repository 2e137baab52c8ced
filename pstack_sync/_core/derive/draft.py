"""New declarations as they are collected: entries with free ids, and the files that they copy."""

import re
from collections.abc import Collection, Iterable, Mapping
from itertools import count
from typing import Any

from pstack_sync._core.deltas import KINDS, Delta
from pstack_sync._core.deltas.delta import Entry
from pstack_sync._values import paths
from pstack_sync._values.files import File, Tree
from pstack_sync._values.findings import Place
from pstack_sync._values.globs import escape

RECORDED = "files/recorded"


def files_key(upstream: Iterable[str]) -> str | list[str]:
    """The `files` that names exactly these paths."""
    globs = [escape(path) for path in upstream]
    return globs[0] if len(globs) == 1 else globs


def short_name(path: str) -> str:
    """Every skill's file is called SKILL.md, so that one goes by its folder."""
    return path.removesuffix("/SKILL.md").rpartition("/")[2].removesuffix(".md")


def slug(name: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", name.lower()))[:48].strip("-")


def drafted(entry: Entry, place: Place, sources: Tree | None = None) -> Delta:
    """The delta that an entry declares, before it is in any file."""
    files = entry.get("files", ())
    return KINDS[entry["kind"]]({**entry, "files": (files,) if isinstance(files, str) else files}, place, sources or {})


class Draft:
    def __init__(
        self, reason: str, ids: Iterable[str] = (), taken: Collection[str] = (), purpose: str | None = None
    ) -> None:
        """`taken` are the files under `deltas/`, and the folders there that are copied whole."""
        self.reason, self.purpose = reason, purpose
        self.entries: list[dict[str, Any]] = []
        self.sources: dict[str, File] = {}
        self._ids = set(ids)
        self._last_number: dict[str, int] = {}
        self._taken = set(map(paths.folded, taken))
        self._folders = {folder for path in self._taken for folder in paths.parents(path)}

    def declare(self, name: str, keys: dict[str, Any], reason: str | None = None) -> None:
        purpose = {"purpose": self.purpose} if self.purpose else {}
        self.entries.append({"id": self.id_for(name, keys["kind"]), **keys, **purpose, "reason": reason or self.reason})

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
        """The same for a folder, whose files are given by their paths in it."""
        for number in count(1):
            name = paths.join(RECORDED if number == 1 else f"recorded-{number}", path.replace(paths.ADDED, "base/"))
            at = paths.folded(f"{paths.DELTAS}/{name}")
            if at not in self._folders and self._taken.isdisjoint((at, *paths.parents(at))):
                break
        self._taken.add(at)
        self._folders.update(paths.parents(at))
        self.sources |= {paths.join(f"{paths.DELTAS}/{name}", inside): file for inside, file in files.items()}
        return name
