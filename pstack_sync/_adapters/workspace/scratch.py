"""A throw-away copy of a port, changed in place and with no care for kills."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pstack_sync._adapters.workspace.stage import prune, write_new
from pstack_sync._values.files import File, Mode, Tree, Writes


class TempCopy:
    """A throw-away copy of a port. The copy never uses `Folder`, since the guards test `Folder`."""

    def __init__(self, root: Path, files: Tree, modes: bool) -> None:
        """Without `modes`, or where the disk keeps none, the copy says so to the checker as git would."""
        self.root, self._files = root, files
        root.mkdir()
        self.modes = modes and all(self._can_show(mode) for mode in (Mode.FILE, Mode.EXECUTABLE))
        self.links = self._can_show(Mode.LINK)
        self._write({**files, ".git/config": File(f"[core]\nfilemode = {self.modes}\n".encode())})

    def can_show(self, changes: Writes) -> bool:
        for path, file in changes.items():
            before = self._files.get(path)
            modes = {version.mode for version in (before, file) if version}
            if (modes == {Mode.FILE, Mode.EXECUTABLE} and not self.modes) or (Mode.LINK in modes and not self.links):
                return False
        return True

    @contextmanager
    def changed(self, changes: Writes) -> Iterator[None]:
        try:
            self._write(changes)
            yield
        finally:
            self._write({path: self._files.get(path) for path in changes})

    def _write(self, files: Writes) -> None:
        for path, file in files.items():
            target = self.root / path
            with suppress(FileNotFoundError):
                os.unlink(target)
            if file:
                target.parent.mkdir(parents=True, exist_ok=True)
                write_new(target, file)
            else:
                prune(self.root, path)

    def _can_show(self, mode: Mode) -> bool:
        probe = self.root / "probe"
        try:
            write_new(probe, File(b"x", mode))
        except OSError:
            return False
        bits = probe.lstat().st_mode
        probe.unlink()
        return mode is (Mode.LINK if stat.S_ISLNK(bits) else Mode.EXECUTABLE if bits & stat.S_IXUSR else Mode.FILE)
