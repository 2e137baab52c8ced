"""Writing a port's files: all or none, and one writer at a time.

Everything is staged first, the old bytes too. Only renames touch the port, so a full disk fails before anything has
changed, a failure is undone by renaming back, and a kill leaves each file whole.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Generic, TypeVar

from pstack_sync._adapters.workspace.folder import Folder, TrackedFolder
from pstack_sync._adapters.workspace.stage import StagingArea, WriteStep, flush_folders, resume, write_new
from pstack_sync._values import limits, paths
from pstack_sync._values.errors import PortError
from pstack_sync._values.files import Change, File, Tree, Writes
from pstack_sync._values.findings import Code, Finding, plural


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
    """Wait until no other writer has the port, and yield the folder to read again."""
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
    stage = StagingArea(folder)
    started: list[WriteStep] = []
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
            outcome = "Some files could not be put back." + (f" Your edits are in {saved}/." if saved else "")
        if not isinstance(error, OSError):
            raise
        where = started[-1].path if started else paths.STATE
        raise PortError(f"Cannot write {where}: {error.strerror}. {outcome} Fix that and run it again.") from None
    stage.clear()


def write_files(folder: Folder, files: Writes) -> None:
    """Write files that depend on nothing in the folder, as one transaction."""
    with exclusive(folder) as current:
        commit(current, [Change(path, current.read(path), file) for path, file in files.items()])


T = TypeVar("T")


@dataclass(frozen=True)
class Decision(Generic[T]):
    result: T
    changes: Sequence[Change] = ()
    displaced: Tree = field(default_factory=dict)
    """Files with a person's words that the changes take away. They are saved first."""
    refuses: bool = False


def write_under_lock(
    folder: Folder, decide: Callable[[Folder], Decision[T]], starting: bool = False
) -> tuple[T, list[Finding]]:
    """Decide what to write, and write it under the port's lock. Return the result, and notices of the writing.

    Taking the lock creates files, which a run that writes nothing must not do. So the first decision is made without
    the lock. Under the lock, everything is read again, and decided again if anything differs. `starting` is as for
    `resume`.
    """
    seen, stage = TrackedFolder(folder), StagingArea(folder)
    decision = None if stage.is_in_use() else decide(seen)
    # What another run writes while this one reads can look like a fault, so such a refusal is not final.
    if decision and not decision.changes and (not decision.refuses or (seen.is_current() and not stage.is_in_use())):
        return decision.result, []
    with exclusive(folder) as current:
        notices = resume(current, starting)
        if decision is None or not seen.is_current():
            decision = decide(TrackedFolder(current))
        if decision.changes:
            saved = save(current, decision.displaced) if decision.displaced else ""
            commit(current, decision.changes, saved)
            notices += [_backup_notice(saved, decision.displaced)] if saved else []
    return decision.result, notices


def _backup_notice(place: str, files: Tree) -> Finding:
    message = f"Overwrote your edits in {plural(len(files), 'file')}. Backups are in {place}/."
    return Finding(Code.SAVED, place, message, detail="\n".join(list(files)[:20]))
