"""Finding a port's folder and reading it, without ever following a symlink."""

import os
import re
import stat
from collections.abc import Callable
from pathlib import Path

from pstack_sync._adapters.declarations.layer import PORT_FILES
from pstack_sync._core.lock import read_records
from pstack_sync._values import limits, paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Mode
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.memo import Memo


class Folder:
    def __init__(self, root: Path, executables: frozenset[str] | None = None) -> None:
        """`executables` stands in for the executable bit on a file system that has none."""
        self.root = root
        self.executables = executables
        self._is_folder = {"": True}

    def fresh(self) -> "Folder":
        return Folder(self.root, self.executables)

    def notices(self) -> list[Finding]:
        message = "Executable bits were not checked: this file system does not keep them, or core.fileMode is false."
        return [] if self.executables is None else [Finding(Code.UNCHECKED, None, message)]

    def _stat(self, path: str) -> os.stat_result | None:
        if not self.is_folder(path.rpartition("/")[0]):
            return None
        try:
            return os.lstat(f"{self.root}/{path}")
        except FileNotFoundError:
            return None

    def is_folder(self, path: str) -> bool:
        if path not in self._is_folder:
            status = self._stat(path)
            self._is_folder[path] = status is not None and stat.S_ISDIR(status.st_mode)
        return self._is_folder[path]

    def read(self, path: str) -> File | None:
        status = self._stat(path)
        if status is None:
            return None
        full = f"{self.root}/{path}"
        if stat.S_ISLNK(status.st_mode):
            return File(os.fsencode(os.readlink(full)), Mode.LINK)
        if not stat.S_ISREG(status.st_mode):
            return File(b"", Mode.FOLDER if stat.S_ISDIR(status.st_mode) else Mode.SPECIAL)
        limits.enforce(status.st_size, limits.FILE_BYTES, "bytes", path)
        executable = status.st_mode & stat.S_IXUSR if self.executables is None else path in self.executables
        try:
            with open(full, "rb", buffering=0) as stream:
                return File(stream.readall(), Mode.EXECUTABLE if executable else Mode.FILE)
        except FileNotFoundError:  # it has just gone
            return None

    def walk(self, top: str, skip: Callable[[str], bool]) -> list[str]:
        if not self.is_folder(top):
            return [top] if self._stat(top) and not skip(top) else []
        found: list[str] = []
        pending = [top]
        while pending:
            folder = pending.pop()
            with os.scandir(f"{self.root}/{folder}") as entries:
                for entry in entries:
                    path = paths.join(folder, entry.name)
                    if not skip(path):
                        (pending if entry.is_dir(follow_symlinks=False) else found).append(path)
            limits.enforce(len(found), limits.FILES, "files", top or "The folder")
        return sorted(found)

    def refuse_links(self, *folders: str) -> None:
        """Refuse symlinks, since the folders that the tool writes into must lie inside the port."""
        for path in {part for folder in folders for part in (folder, *paths.parents(folder)) if part}:
            status = self._stat(path)
            if status and not stat.S_ISDIR(status.st_mode):
                what = "a symlink, which could lead outside the port" if stat.S_ISLNK(status.st_mode) else "a file"
                raise ConfigError(f"{path} is {what}. Replace it with a real folder.")


def keeps_modes(root: Path) -> bool:
    """Tell whether executable bits count.

    Only git's settings and the file system can say no; no file of the port can.
    """
    config = next((at / ".git/config" for at in (root, *root.parents) if (at / ".git").exists()), None)
    if config and config.is_file() and re.search(rb"(?im)^\s*filemode\s*=\s*false", config.read_bytes()):
        return False
    # Where every file seems executable, the maintainer's do too. Only then is it worth asking.
    suspect = any(path.lstat().st_mode & stat.S_IXUSR for path in root.glob(f"{paths.DELTAS}/port.y*ml"))
    return os.name != "nt" and not (suspect and _makes_all_executable(root))


def _makes_all_executable(root: Path) -> bool:
    import tempfile  # rarely needed, and slow to import

    try:
        with tempfile.TemporaryFile(dir=root) as probe:
            return bool(os.fstat(probe.fileno()).st_mode & stat.S_IXUSR)
    except OSError:  # read-only, so there is no telling, and modes are checked
        return False


def find_root(start: Path) -> Path | None:
    return next((at for at in (start, *start.parents) if any((at / name).exists() for name in PORT_FILES)), None)


def output_paths(folder: Folder, output: str, start: Path, typed: str) -> list[str]:
    """Return what a typed path may mean in the output: from the working folder, or else from the output itself."""
    top = folder.root / output
    full = [Path(os.path.normpath(base / typed)) for base in (start.resolve(), top)]
    return ["/".join(path.relative_to(top).parts) for path in full if path.is_relative_to(top)]


def open_port(start: Path) -> Folder:
    root = find_root(start.resolve())
    if root is None:
        raise ConfigError(f"No deltas/port.yaml in {start} or above it. Go to a port, or start one with init or adopt.")
    if keeps_modes(root):
        return Folder(root)
    lock = read_records(Folder(root), Memo()).lock
    return Folder(root, lock.executables if lock else frozenset())


class TrackedFolder(Folder):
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
        """Read everything again, and tell whether nothing has changed."""
        now = self.fresh()
        return (
            all(now.read(path) == file for path, file in self._kept.items())
            and all(hash(now.read(path)) == seen for path, seen in self._hashes)
            and all(now.walk(top, skip) == found for top, skip, found in self._walks)
        )
