"""Writing a port's files: all of them or none, and one writer at a time.

Everything is first written under `.pstack-sync/stage`, the old bytes too. Only renames touch the port, so a full disk
fails before anything has changed, a failure is undone by renaming back, and a kill leaves each file whole.
"""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._values import limits, paths
from pstack_sync._values.changes import Change
from pstack_sync._values.errors import ConfigError, PortError
from pstack_sync._values.files import File, Mode, Writes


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
            _write(state / ".gitignore", ignore)
        yield folder.fresh()


def save(folder: Folder, files: Mapping[str, File]) -> str:
    """Copy files that are about to be replaced to a new folder, and return its path from the root."""
    folder.refuse_links(f"{paths.STATE}/saved")
    place = next(at for n in count(1) if not os.path.lexists(folder.root / (at := f"{paths.STATE}/saved/{n}")))
    for path, file in files.items():
        target = folder.root / place / path
        target.parent.mkdir(parents=True, exist_ok=True)
        _write(target, file)
    return place


def commit(folder: Folder, changes: Sequence[Change]) -> None:
    """Apply the changes in order. Call it inside `exclusive`."""
    stage = folder.root / paths.STATE / "stage"
    started: list[int] = []
    try:
        shutil.rmtree(stage, ignore_errors=True)
        stage.mkdir()
        for index, change in enumerate(changes):
            for side, file in (("new", change.new), ("old", change.old)):
                if file:
                    _write(f"{stage}/{side}{index}", file)
        real: set[str] = set()
        for index, change in enumerate(changes):
            started.append(index)
            _put(folder.root, change.path, f"{stage}/new{index}" if change.new else None, real)
    except BaseException as error:
        undone = _undo(folder.root, stage, [(index, changes[index]) for index in started])
        if not isinstance(error, OSError):
            raise
        where = changes[started[-1]].path if started else paths.STATE
        outcome = "Nothing was changed." if undone else "Some files could not be put back."
        raise PortError(f"Cannot write {where}: {error.strerror}. {outcome} Fix that and run it again.") from None
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def write_files(folder: Folder, files: Writes) -> None:
    """Write files that need no plan, as one transaction."""
    with exclusive(folder) as current:
        commit(current, [Change(path, current.read(path), file) for path, file in files.items()])


def _undo(root: Path, stage: Path, started: Sequence[tuple[int, Change]]) -> bool:
    whole = True
    for index, change in reversed(started):
        if Folder(root).read(change.path) == change.old:
            _prune(root, change.path, set())
            continue
        try:
            _put(root, change.path, f"{stage}/old{index}" if change.old else None, set())
        except (OSError, PortError):
            whole = False
    return whole


def _write(target: Path | str, file: File) -> None:
    if file.mode is Mode.LINK:
        os.symlink(os.fsdecode(file.data), target)
        return
    permissions = 0o777 if file.mode is Mode.EXECUTABLE else 0o666
    with open(target, "xb", opener=lambda path, flags: os.open(path, flags, permissions)) as stream:
        stream.write(file.data)


def _put(root: Path, path: str, staged: str | None, real: set[str]) -> None:
    """`real` holds the folders already seen to be no symlinks."""
    target = f"{root}/{path}"
    for parent in reversed(list(paths.parents(path))):
        if parent not in real:
            # Checked now rather than when planning: where case is ignored, an earlier write may be this link.
            if os.path.islink(f"{root}/{parent}"):
                raise ConfigError(f"{parent} is a symlink, and {path} would be written through it. Remove the link.")
            if staged and not os.path.isdir(f"{root}/{parent}"):
                os.mkdir(f"{root}/{parent}")
            real.add(parent)
    if staged is None:
        with suppress(FileNotFoundError):
            os.unlink(target)
        _prune(root, path, real)
        return
    try:
        os.replace(staged, target)
    except IsADirectoryError:
        for empty, _, _ in os.walk(target, topdown=False):
            os.rmdir(empty)
        os.replace(staged, target)


def _prune(root: Path, path: str, real: set[str]) -> None:
    for parent in paths.parents(path):
        try:
            os.rmdir(root / parent)
        except FileNotFoundError:
            continue
        except OSError:
            return
        real.discard(parent)
