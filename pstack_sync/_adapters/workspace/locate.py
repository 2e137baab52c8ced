"""Finding the port around a folder, and the output path that a typed one means."""

import os
from pathlib import Path

from pstack_sync._adapters.declarations import PORT_FILES
from pstack_sync._adapters.workspace.folder import Folder, keeps_modes
from pstack_sync._core.last_sync import read_records
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.memo import Memo


def find_root(start: Path) -> Path | None:
    return next((at for at in (start, *start.parents) if any((at / name).exists() for name in PORT_FILES)), None)


def output_paths(folder: Folder, output: str, start: Path, typed: str) -> list[str]:
    """What a typed path may mean in the output: from the working folder, or else from the output itself."""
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
