"""Where mutants are tried: a copy of the port on disk, read as `verify-sync` reads it."""

import os
from collections.abc import Container
from pathlib import Path

from pstack_sync._adapters.workspace import Folder, open_port
from pstack_sync._adapters.workspace.scratch import Scratch
from pstack_sync._values.files import File, Tree


class Bench:
    """Each process that uses it gets a copy of its own."""

    def __init__(self, folder: Path, files: Tree, modes: bool) -> None:
        self._folder, self._files, self._modes = folder, files, modes
        self._copies: dict[str, Scratch] = {}
        self._clean: dict[str, File | None] = {}

    def copy(self, user: str = "") -> Scratch:
        name = f"{os.getpid()}{user}"
        if name not in self._copies:
            self._copies[name] = Scratch(self._folder / name, self._files, self._modes)
        return self._copies[name]

    def opened(self, changed: Container[str]) -> Folder:
        return _Planted(open_port(self.copy().root), changed, self._files, self._clean)


class _Planted(Folder):
    """Every walk, and every file that the mutant changed, comes from the disk each time. The rest come once."""

    def __init__(
        self, folder: Folder, changed: Container[str], files: Container[str], clean: dict[str, File | None]
    ) -> None:
        super().__init__(folder.root, folder.executables)
        self._changed, self._files, self._clean = changed, files, clean

    def read(self, path: str) -> File | None:
        if path in self._changed or path not in self._files or self.executables is not None:
            return super().read(path)
        if path not in self._clean:
            self._clean[path] = super().read(path)
        return self._clean[path]
