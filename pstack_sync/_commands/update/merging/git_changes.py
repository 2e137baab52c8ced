"""What git has done to the working copy while a merge was open. None of that is the maintainer's resolution."""

import hashlib
import shlex
from collections.abc import Collection, Iterator
from functools import cached_property

from pstack_sync._adapters.git import working_copy
from pstack_sync._adapters.workspace import Folder
from pstack_sync._core.last_sync import read_records
from pstack_sync._core.merge.markers import with_our_side
from pstack_sync._core.merge.open_merge import OpenMerge
from pstack_sync._core.merge.stages import text_of
from pstack_sync._values import paths
from pstack_sync._values.files import File
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.memo import Memo

_WAYS_OUT = "Bring the merge back, as with `git stash pop`, or run update --abort and merge again."


def lock_hash(disk: Folder) -> str:
    return hashlib.sha256(read_records(disk, Memo()).lock_bytes or b"").hexdigest()


class GitChanges:
    def __init__(self, disk: Folder, state: OpenMerge) -> None:
        self._disk, self._state = disk, state
        self._committed = working_copy.committed(disk.root)
        self.has_other_port = state.lock not in (None, lock_hash(disk))
        """Whether git has brought another state of the port, as a pull or a switch of branch does."""

    def findings(self, output: str, accept: Collection[str]) -> Iterator[Finding]:
        """Yield what keeps `--continue` from taking the output for the maintainer's."""
        if self.has_other_port:
            message = f"Git has changed the port since the merge began. {_WAYS_OUT}"
            yield Finding(Code.CONFLICT, paths.LOCK, message)
            return
        for path in [paths.below(path, output) for path in self.put_back]:
            if path not in accept:
                message = (
                    f"Git seems to have taken the merged text of this file away. {_WAYS_OUT} "
                    f"If this is your resolution, pass --accept {shlex.quote(path)}."
                )
                yield Finding(Code.CONFLICT, path, message)

    def untouchable(self) -> set[str]:
        """Return the files that `--abort` must leave alone. Empty unless git has changed something."""
        state = self._state
        declarations = {*self._disk.walk(paths.DELTAS, paths.is_clutter), *state.before} - state.written.keys()
        brought = any(
            self._is_committed(path) and self._disk.read(path) != state.before.get(path) for path in declarations
        )
        if not (self.has_other_port or brought or self.put_back):
            return set()
        unwritten = {path for path, file in state.written.items() if file == state.before.get(path)}
        # A commit of the open merge itself holds what the merge wrote. With another lock, the same bytes are git's.
        gits = {
            path
            for path, file in state.written.items()
            if self._is_committed(path) and (self.has_other_port or self._disk.read(path) != file)
        }
        return declarations | unwritten | gits

    @cached_property
    def put_back(self) -> list[str]:
        """The files from which git may have taken the merged text away."""
        if not self._committed:
            return []
        state = self._state
        written = {path: file for path, file in state.written.items() if file != state.before.get(path)}
        found = {path: self._disk.read(path) for path in written}
        new = [path for path in written if not state.before.get(path) and path not in self._committed]
        # `git clean` and `git stash -u` remove every new file.
        cleaned = [] if any(found[path] for path in new) or working_copy.ignored(self._disk.root, new) else new
        changed = [(path, file) for path, file in found.items() if file and file != written[path]]
        return sorted([*cleaned, *[path for path, file in changed if self._is_from_git(path, file)]])

    def _is_from_git(self, path: str, found: File) -> bool:
        if path not in self._committed:
            return False
        before, written = self._state.before.get(path), text_of(self._state.written[path]) or ""
        text = text_of(found) or ""
        if found != before and self._is_committed(path):
            return True
        # Taking the port's side may give the very bytes that git has. The index then tells who saved the file.
        if found == before and (path not in self._saved or text != with_our_side(written)):
            return True
        new_lines = set(written.splitlines()) - set((text_of(before) or "").splitlines())
        return self._head_was_reset and bool(new_lines) and new_lines.isdisjoint(text.splitlines())

    def _is_committed(self, path: str) -> bool:
        file = self._disk.read(path)
        return bool(file) and self._committed.get(path) in _blobs(file)

    @cached_property
    def _saved(self) -> set[str]:
        return working_copy.saved_since_git_looked(self._disk.root)

    @cached_property
    def _head_was_reset(self) -> bool:
        return self._state.reflog not in (None, working_copy.reflog_length(self._disk.root))


def _blobs(file: File | None) -> list[str]:
    """Git may have converted the line endings on the way out."""
    return [file.blob, File(file.data.replace(b"\r\n", b"\n")).blob] if file else []
