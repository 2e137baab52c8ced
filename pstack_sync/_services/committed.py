"""`--tracked`: a port as the next commit will have it, and so as a clone will."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import TypeVar

from pstack_sync._adapters.declarations.layer import PORT_FILES, load_settings
from pstack_sync._adapters.git import working_copy
from pstack_sync._adapters.git.objects import read_objects
from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._core.lock import read_records
from pstack_sync._values import paths
from pstack_sync._values.errors import PortError
from pstack_sync._values.files import File, Mode, Overlay, Reader, object_id
from pstack_sync._values.findings import Code, Finding, Result, plural
from pstack_sync._values.memo import Memo

R = TypeVar("R", bound=Result)


def check_committed(folder: Folder, check: Callable[[Reader, Memo], R]) -> R:
    """Run a check on the working copy without its drafts, and then on what git's index has of the port."""
    memo = Memo()
    lock = read_records(folder, memo).lock
    outputs, vendored = (lock.fingerprints, lock.blobs) if lock else ((), ())
    drafts = _drafts(folder, load_settings(folder, memo).output, {*outputs, *vendored})
    message = f"This check leaves out {plural(len(drafts), 'file')} that git does not track. `git add` includes a file."
    notices = [Finding(Code.UNCHECKED, None, message, detail="\n".join(drafts[:20]))] if drafts else []
    working = Overlay(folder, dict.fromkeys(drafts))
    result = check(working, memo)
    if result.ok:
        staged = _Staged(folder, working, outputs)
        try:
            in_a_clone = check(staged, memo)
        except PortError as error:
            raise type(error)(staged.notice().message, *error.messages) from None
        if not in_a_clone.ok:
            result, notices = in_a_clone, [*notices, staged.notice()]
    return replace(result, notices=(*notices, *result.notices))


def _drafts(folder: Folder, output: str, locked: Collection[str]) -> list[str]:
    tops = working_copy.untracked(folder.root, [paths.DELTAS, paths.SNAPSHOT, output])
    found = [path for top in tops for path in folder.walk(top, paths.is_clutter)]
    known = {*PORT_FILES, paths.PROOF, paths.BASE_PROOF, *locked}
    return [path for path in found if path not in known and not paths.within(path, paths.BASELINES)]


class _Staged:
    """The files in git's index. A part that a sync writes, and of which git has no file, is read from the disk."""

    def __init__(self, folder: Folder, working: Reader, outputs: Collection[str]) -> None:
        self._root, self._working, self._index = folder.root, working, working_copy.staged(folder.root)
        parts: list[Callable[[str], bool]] = [
            lambda path: path in outputs,
            lambda path: path == paths.PROOF or paths.within(path, paths.SNAPSHOT),
            lambda path: path in (paths.LOCK, paths.ACCEPTED),
            paths.in_base,
        ]
        self._synced = [holds for holds in parts if not any(map(holds, self._index))]
        if self._index.keys().isdisjoint(PORT_FILES):  # the commit has no port yet
            self._synced = [bool]
        self._differing: set[str] = set()

    def read(self, path: str) -> File | None:
        on_disk = self._working.read(path)
        if paths.within(path, paths.STATE) or any(holds(path) for holds in self._synced):
            return on_disk
        file = self._blob(*self._index[path], on_disk) if path in self._index else None
        self._differing.update([path] if file != on_disk else [])
        return file

    def _blob(self, mode: str, oid: str, on_disk: File | None) -> File | None:
        if mode == Mode.SUBMODULE:
            return on_disk
        if on_disk and object_id("blob", on_disk.data, "sha1" if len(oid) == 40 else "sha256") == oid:
            return File(on_disk.data, Mode(mode))
        return File(read_objects(self._root, [oid], bare=False)[oid], Mode(mode))

    def walk(self, top: str, skip: Callable[[str], bool]) -> list[str]:
        on_disk = self._working.walk(top, skip)
        synced = {path for path in on_disk if any(holds(path) for holds in self._synced)}
        self._differing.update(path for path in on_disk if path not in synced and path not in self._index)
        return sorted(synced.union(path for path in self._index if paths.within(path, top) and not skip(path)))

    def notice(self) -> Finding:
        files = plural(len(self._differing), "file")
        message = f"The working copy passes, but a clone would not: the commit differs in {files}. Use `git add`."
        return Finding(Code.UNCHECKED, None, message, detail="\n".join(sorted(self._differing)[:20]))
