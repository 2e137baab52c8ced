"""One file written, put in its place or taken away, never through a symlink."""

import os
from contextlib import suppress
from pathlib import Path

from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Mode


def write_new(target: Path | str, file: File, durable: bool = False) -> None:
    """With `durable`, the bytes are on the disk when this returns."""
    if file.mode is Mode.LINK:
        os.symlink(os.fsdecode(file.data), target)
        return
    permissions = 0o777 if file.mode is Mode.EXECUTABLE else 0o666
    with open(target, "xb", opener=lambda path, flags: os.open(path, flags, permissions)) as stream:
        stream.write(file.data)
        if durable:
            stream.flush()
            os.fsync(stream.fileno())


def flush_folders(root: Path, path: str) -> None:
    """Put a file's name on the disk, with those of the folders above it. A removed file's folder may be gone too."""
    for folder in (*paths.parents(path), ""):
        # Some file systems, and Windows, cannot flush a folder.
        with suppress(OSError):
            descriptor = os.open(root / folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def put(root: Path, path: str, staged: str | None, real: set[str]) -> None:
    """Rename `staged` to the path, or with None remove it. `real` holds the folders already seen to be no symlinks."""
    target = f"{root}/{path}"
    for parent in reversed(list(paths.parents(path))):
        if parent not in real:
            # Checked now rather than when planning: where case is ignored, an earlier write may be this link.
            if os.path.islink(f"{root}/{parent}"):
                raise ConfigError(f"{parent} is a symlink, and {path} would be written through it. Remove the link.")
            if staged:
                # Not asked first: FUSE may still answer for a folder that was just removed under another spelling.
                with suppress(FileExistsError):
                    os.mkdir(f"{root}/{parent}")
            real.add(parent)
    if staged is None:
        with suppress(FileNotFoundError):
            os.unlink(target)
        prune(root, path)
        real.clear()
        return
    try:
        os.replace(staged, target)
    except IsADirectoryError:
        for empty, _, _ in os.walk(target, topdown=False):
            os.rmdir(empty)
        os.replace(staged, target)


def prune(root: Path, path: str) -> None:
    """Remove the empty folders above a path."""
    for parent in paths.parents(path):
        try:
            os.rmdir(root / parent)
        except FileNotFoundError:
            continue
        except OSError:
            return
