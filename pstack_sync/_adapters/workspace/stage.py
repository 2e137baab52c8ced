"""A transaction's staged files under `.pstack-sync/`: the new bytes, the old bytes, and the list of steps.

The list outlives a kill, so that the next writer can finish the run or roll it back.
"""

import json
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError, PortError
from pstack_sync._values.files import Change, File, Mode
from pstack_sync._values.findings import Code, Finding

_STAGE = f"{paths.STATE}/stage"
_LIST = f"{paths.STATE}/writing.json"


class WriteStep(NamedTuple):
    """A change, with the hashes of its bytes. Modes are left out, since a disk may not keep them."""

    number: int
    path: str
    old: str | None
    new: str | None


class StagingArea:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._root = folder.root
        self._real: set[str] = set()

    def is_in_use(self) -> bool:
        """Tell whether a run is writing, or was killed while it wrote."""
        return os.path.lexists(self._root / _LIST)

    def fill(self, changes: Sequence[Change], saved: str) -> list[WriteStep]:
        self.clear()
        os.mkdir(self._root / _STAGE)
        steps = []
        for number, change in enumerate(changes):
            steps.append(step := WriteStep(number, change.path, _hash(change.old), _hash(change.new)))
            for side, file in (("new", change.new), ("old", change.old)):
                if file:
                    write_new(self._staged(side, step), file, durable=side == "new" and _is_irreplaceable(step))
        write_new(self._root / _LIST, File(json.dumps([saved, steps]).encode()))
        return steps

    def left(self) -> tuple[list[WriteStep], str]:
        """Return the steps and the backup folder of an interrupted run.

        An unreadable list means that no step was taken.
        """
        self._folder.refuse_links(_STAGE)
        try:
            saved, rows = json.loads((self._root / _LIST).read_bytes())
            steps = [WriteStep(int(number), *rest) for number, *rest in rows]
            return (steps, str(saved)) if all(paths.is_safe(step.path) for step in steps) else ([], "")
        except (FileNotFoundError, ValueError, TypeError):
            return [], ""

    def clear(self) -> None:
        shutil.rmtree(self._root / _STAGE, ignore_errors=True)
        if self.is_in_use():
            with suppress(OSError):  # every step is taken or undone, as the next writer will see
                os.unlink(self._root / _LIST)

    def read(self, path: str) -> File | None:
        """Read what is on disk at this moment. A folder counts as no file."""
        file = self._folder.fresh().read(path) if os.path.lexists(f"{self._root}/{path}") else None
        return None if file and file.mode is Mode.FOLDER else file

    def hash_at(self, path: str) -> str | None:
        return _hash(self.read(path))

    def holds(self, side: str, step: WriteStep) -> bool:
        return os.path.lexists(self._staged(side, step))

    def take(self, step: WriteStep, old: File | None) -> None:
        """Make the change, unless the file is no longer `old`."""
        witness = self._staged("witness", step)
        if old and old.mode.regular:
            # A second name for the old file shows a save that comes between the check and the rename.
            with suppress(OSError):
                os.link(f"{self._root}/{step.path}", witness)
        if self.read(step.path) != old:
            raise _overtaken(step.path)
        put_in_place(self._root, step.path, self._staged("new", step) if step.new else None, self._real)
        if old and (late := self.read(f"{_STAGE}/witness{step.number}")) and late.data != old.data:
            os.replace(witness, self._staged("old", step))
            raise _overtaken(step.path)
        if _is_irreplaceable(step):
            flush_folders(self._root, step.path)

    def undo(self, steps: Sequence[WriteStep]) -> None:
        """Undo the steps that were done. A file that someone has changed since stays as it is."""
        for step in reversed(steps):
            if not self.holds("new", step) and self.hash_at(step.path) == step.new:
                put_in_place(self._root, step.path, self._staged("old", step) if step.old else None, set())
            else:
                prune(self._root, step.path)

    def _staged(self, side: str, step: WriteStep) -> str:
        return f"{self._root}/{_STAGE}/{side}{step.number}"


def _is_irreplaceable(step: WriteStep) -> bool:
    """Tell whether a power cut must not empty this file. A sync can rebuild every other file."""
    return paths.within(step.path, paths.DELTAS) or step.path == paths.ACCEPTED


def _hash(file: File | None) -> str | None:
    return file.sha256 if file else None


def _overtaken(path: str) -> PortError:
    return PortError(f"{path} was changed during this run, so the run was rolled back. Run it again.")


def resume(folder: Folder, starting: bool) -> list[Finding]:
    """Call it inside `exclusive`. `starting` says that the caller is about to make a port here.

    A run that only renders is left for the caller to plan again. One that had begun on the declarations is finished,
    since half of them may not load. One that was making the port is taken back for a caller that will do it all again.
    """
    stage = StagingArea(folder)
    steps, saved = stage.left()
    notices = [Finding(Code.SAVED, saved, f"An interrupted run saved your edits in {saved}/.")] if saved else []
    declared = [step for step in steps if paths.within(step.path, paths.DELTAS)]
    made_the_port = any(step.path == paths.PORT_FILE and not step.old for step in steps)
    begun = any(stage.hash_at(step.path) == step.new for step in declared)
    if starting and made_the_port and _is_as_left(stage, steps):
        _roll_back(stage, steps)
    elif (begun and _is_as_left(stage, steps)) or _is_half_a_merge(stage, steps):
        _finish(stage, steps)
        notices.append(Finding(Code.RESUMED, None, "An earlier run was interrupted. Its changes are now complete."))
    stage.clear()
    return notices


def _is_half_a_merge(stage: StagingArea, steps: Sequence[WriteStep]) -> bool:
    """Tell whether a merge was partly written. A file that was not yet written would pass for a resolution."""
    return any(step.path == paths.MERGE for step in steps) and any(
        stage.hash_at(step.path) == step.new for step in steps
    )


def _is_as_left(stage: StagingArea, steps: Sequence[WriteStep]) -> bool:
    """Tell whether nobody has changed the files since. Otherwise the interrupted run's plan no longer holds."""
    possible = {(step.path, side) for step in steps for side in (step.old, step.new)}
    return all((step.path, stage.hash_at(step.path)) in possible for step in steps)


def _finish(stage: StagingArea, steps: Sequence[WriteStep]) -> None:
    for step in steps:
        if (not step.new or stage.holds("new", step)) and stage.hash_at(step.path) == step.old:
            stage.take(step, stage.read(step.path))


def _roll_back(stage: StagingArea, steps: Sequence[WriteStep]) -> None:
    """Put each path straight back to its first state. A file that the run created needs nothing from the stage."""
    first = {step.path: step for step in reversed(steps)}
    moved = [step._replace(new=now) for step in first.values() if (now := stage.hash_at(step.path)) != step.old]
    if all(stage.holds("old", step) for step in moved if step.old):
        stage.undo(sorted(moved))


def write_new(target: Path | str, file: File, durable: bool = False) -> None:
    """Create a file. With `durable`, the bytes are on the disk when this returns."""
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


def put_in_place(root: Path, path: str, staged: str | None, real: set[str]) -> None:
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
