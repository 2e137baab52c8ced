"""A transaction's files under `.pstack-sync/`: the new bytes, the old bytes, and the list of its steps.

The list outlives a kill, so that the next writer can tell how far the run came.
"""

import json
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._adapters.workspace.renames import flush_folders, prune, put, write_new
from pstack_sync._values import paths
from pstack_sync._values.changes import Change
from pstack_sync._values.errors import PortError
from pstack_sync._values.files import File, Mode

_STAGE = f"{paths.STATE}/stage"
_LIST = f"{paths.STATE}/writing.json"


class Step(NamedTuple):
    """A change, with the hashes of its bytes. Modes are left out, since a disk may not keep them."""

    number: int
    path: str
    old: str | None
    new: str | None


class Stage:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._root = folder.root
        self._real: set[str] = set()

    def is_in_use(self) -> bool:
        """Whether a run is writing, or was killed while it wrote."""
        return os.path.lexists(self._root / _LIST)

    def fill(self, changes: Sequence[Change], saved: str) -> list[Step]:
        self.clear()
        os.mkdir(self._root / _STAGE)
        steps = []
        for number, change in enumerate(changes):
            steps.append(step := Step(number, change.path, _hash(change.old), _hash(change.new)))
            for side, file in (("new", change.new), ("old", change.old)):
                if file:
                    write_new(self._staged(side, step), file, durable=side == "new" and _is_irreplaceable(step))
        write_new(self._root / _LIST, File(json.dumps([saved, steps]).encode()))
        return steps

    def left(self) -> tuple[list[Step], str]:
        """What `fill` was given. A list that cannot be read was cut short, before any step was taken."""
        self._folder.refuse_links(_STAGE)
        try:
            saved, rows = json.loads((self._root / _LIST).read_bytes())
            steps = [Step(int(number), *rest) for number, *rest in rows]
            return (steps, str(saved)) if all(paths.is_safe(step.path) for step in steps) else ([], "")
        except (FileNotFoundError, ValueError, TypeError):
            return [], ""

    def clear(self) -> None:
        shutil.rmtree(self._root / _STAGE, ignore_errors=True)
        if self.is_in_use():
            with suppress(OSError):  # every step is taken or undone, as the next writer will see
                os.unlink(self._root / _LIST)

    def read(self, path: str) -> File | None:
        """What is there at this moment. A folder is no file."""
        file = self._folder.fresh().read(path) if os.path.lexists(f"{self._root}/{path}") else None
        return None if file and file.mode is Mode.FOLDER else file

    def hash_at(self, path: str) -> str | None:
        return _hash(self.read(path))

    def holds(self, side: str, step: Step) -> bool:
        return os.path.lexists(self._staged(side, step))

    def take(self, step: Step, old: File | None) -> None:
        """Make the change, unless the file is no longer `old`."""
        witness = self._staged("witness", step)
        if old and old.mode.regular:
            # A second name for the old file shows a save that comes between the check and the rename.
            with suppress(OSError):
                os.link(f"{self._root}/{step.path}", witness)
        if self.read(step.path) != old:
            raise _overtaken(step.path)
        put(self._root, step.path, self._staged("new", step) if step.new else None, self._real)
        if old and (late := self.read(f"{_STAGE}/witness{step.number}")) and late.data != old.data:
            os.replace(witness, self._staged("old", step))
            raise _overtaken(step.path)
        if _is_irreplaceable(step):
            flush_folders(self._root, step.path)

    def undo(self, steps: Sequence[Step]) -> None:
        """Take back those that were taken. A file that someone has changed since is theirs, and stays."""
        for step in reversed(steps):
            if not self.holds("new", step) and self.hash_at(step.path) == step.new:
                put(self._root, step.path, self._staged("old", step) if step.old else None, set())
            else:
                prune(self._root, step.path)

    def _staged(self, side: str, step: Step) -> str:
        return f"{self._root}/{_STAGE}/{side}{step.number}"


def _is_irreplaceable(step: Step) -> bool:
    """A sync can rebuild every other file. It would also erase an edit whose delta a power cut had left empty."""
    return paths.within(step.path, paths.DELTAS) or step.path == paths.ACCEPTED


def _hash(file: File | None) -> str | None:
    return file.sha256 if file else None


def _overtaken(path: str) -> PortError:
    return PortError(f"{path} was changed during this run, so the run was taken back. Run it again.")
