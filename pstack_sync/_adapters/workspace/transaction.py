"""Writing a port's files: all of them or none, and one writer at a time.

Everything is first staged, the old bytes too. Only renames touch the port, so a full disk fails before anything has
changed, a failure is undone by renaming back, and a kill leaves each file whole.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._adapters.workspace.renames import flush_folders, write_new
from pstack_sync._adapters.workspace.stage import Stage, Step
from pstack_sync._values import limits, paths
from pstack_sync._values.changes import Change
from pstack_sync._values.errors import PortError
from pstack_sync._values.files import File, Writes


@contextmanager
def locked(path: Path, what: str) -> Iterator[None]:
    from filelock import FileLock, Timeout  # 40 ms to import, and only writers need it

    lock = FileLock(path, timeout=limits.LOCK_SECONDS)
    try:
        lock.acquire()
    except Timeout:
        raise PortError(f"Another pstack-sync is using {what}. Try again when it has finished.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def exclusive(folder: Folder) -> Iterator[Folder]:
    """The folder, to be read again, once no other writer has it."""
    folder.refuse_links(paths.STATE)
    state = folder.root / paths.STATE
    state.mkdir(parents=True, exist_ok=True)
    with locked(state / "lock", "this port"):
        ignore = File(b"*\n")
        if Folder(state).read(".gitignore") != ignore:
            (state / ".gitignore").unlink(missing_ok=True)
            write_new(state / ".gitignore", ignore)
        yield folder.fresh()


def save(folder: Folder, files: Mapping[str, File]) -> str:
    """Copy files that are about to be replaced to a new folder, and return its path from the root."""
    folder.refuse_links(f"{paths.STATE}/saved")
    place = next(at for n in count(1) if not os.path.lexists(folder.root / (at := f"{paths.STATE}/saved/{n}")))
    for path, file in files.items():
        target = folder.root / place / path
        target.parent.mkdir(parents=True, exist_ok=True)
        write_new(target, file, durable=True)
        flush_folders(folder.root, f"{place}/{path}")
    return place


def commit(folder: Folder, changes: Sequence[Change], saved: str = "") -> None:
    """Apply the changes in order. Call it inside `exclusive`. `saved` is what `save` returned, if it was needed."""
    stage = Stage(folder)
    started: list[Step] = []
    try:
        for step in stage.fill(changes, saved):
            started.append(step)
            stage.take(step, changes[step.number].old)
    except BaseException as error:
        outcome = "Nothing was changed."
        try:
            stage.undo(started)
            stage.clear()
        except (OSError, PortError):
            outcome = "Some files could not be put back." + f" Your edits are in {saved}/." * bool(saved)
        if not isinstance(error, OSError):
            raise
        where = started[-1].path if started else paths.STATE
        raise PortError(f"Cannot write {where}: {error.strerror}. {outcome} Fix that and run it again.") from None
    stage.clear()


def write_files(folder: Folder, files: Writes) -> None:
    """Write files that depend on nothing in the folder, as one transaction."""
    with exclusive(folder) as current:
        commit(current, [Change(path, current.read(path), file) for path, file in files.items()])
