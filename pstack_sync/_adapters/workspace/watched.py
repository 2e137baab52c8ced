"""A folder that knows whether it still holds what was read from it."""

from collections.abc import Callable

from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._values import paths
from pstack_sync._values.files import File


class Watched(Folder):
    """Declarations and records are read from disk once, so every step of a decision sees the same ones.

    Of output files only a hash is kept, or they would double the memory that a sync needs.
    """

    def __init__(self, folder: Folder) -> None:
        super().__init__(folder.root, folder.executables)
        self._kept: dict[str, File | None] = {}
        self._hashes: set[tuple[str, int]] = set()
        self._walks: list[tuple[str, Callable[[str], bool], list[str]]] = []

    def read(self, path: str) -> File | None:
        if not paths.is_reserved(path):
            file = super().read(path)
            self._hashes.add((path, hash(file)))
            return file
        if path not in self._kept:
            self._kept[path] = super().read(path)
        return self._kept[path]

    def walk(self, top: str, skip: Callable[[str], bool]) -> list[str]:
        found = super().walk(top, skip)
        self._walks.append((top, skip, found.copy()))
        return found

    def is_current(self) -> bool:
        """Reads everything again."""
        now = self.fresh()
        return (
            all(now.read(path) == file for path, file in self._kept.items())
            and all(hash(now.read(path)) == seen for path, seen in self._hashes)
            and all(now.walk(top, skip) == found for top, skip, found in self._walks)
        )
