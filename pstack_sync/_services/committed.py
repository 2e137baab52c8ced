"""`--tracked`: a port as the next commit will have it, and so as a clone will."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from pstack_sync._adapters.declarations.layer import PORT_FILES, load_settings
from pstack_sync._adapters.declarations.load import load_spec
from pstack_sync._adapters.git import working_copy
from pstack_sync._adapters.git.objects import read_objects
from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._core.lock import read_records
from pstack_sync._services.git_checks import hidden_from_git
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
    tops = [paths.DELTAS, paths.BASELINES, paths.SNAPSHOT, paths.PROOF, paths.SOURCES, paths.BASE]
    tops.append(load_settings(folder, memo).output)
    untracked = [
        path for top in working_copy.untracked(folder.root, tops) for path in folder.walk(top, paths.is_clutter)
    ]
    known = {*PORT_FILES, paths.PROOF, paths.BASE_PROOF, *outputs, *vendored}
    known.update(f"{paths.vendored(paths.root_of(paths.unvendored(at)))}.proof" for at in vendored)
    drafts = [
        path
        for path in untracked
        if path not in known and not (paths.in_base(path) or paths.within(path, paths.BASELINES))
    ]
    message = f"This check leaves out {plural(len(drafts), 'file')} that git does not track. `git add` includes a file."
    notices = [Finding(Code.UNCHECKED, None, message, detail="\n".join(drafts[:20]))] if drafts else []
    working = Overlay(folder, dict.fromkeys(drafts))
    result = check(working, memo)
    if result.ok:
        index = working_copy.staged(folder.root)
        ignored = hidden_from_git(folder.root, load_spec(working, memo), [*outputs, *vendored])[1].difference(index)
        staged = _Staged(folder.root, working, index, _left_to_a_sync(index, outputs, untracked, ignored))
        try:
            in_a_clone = check(staged, memo)
        except PortError as error:
            raise type(error)(staged.notice().message, *error.messages) from None
        if not in_a_clone.ok:
            result, notices = in_a_clone, [*notices, staged.notice()]
    return replace(result, notices=(*notices, *result.notices))


def _left_to_a_sync(
    index: Collection[str], outputs: Collection[str], untracked: Collection[str], ignored: Collection[str]
) -> Callable[[str], bool]:
    """Return a test of whether a clone gets a file from a sync, because the port keeps that part out of git.

    `ignored` are the files in folders that git ignores whole. A part that is only untracked beside a committed part
    has been forgotten.
    """
    if not any(name in index for name in PORT_FILES):  # the commit has no port yet
        return bool
    parts: list[Callable[[str], bool]] = [
        lambda path: path in outputs,
        lambda path: path == paths.PROOF or paths.within(path, paths.SNAPSHOT) or paths.within(path, paths.SOURCES),
        lambda path: path in (paths.LOCK, paths.ACCEPTED),
        paths.in_base,
    ]
    out = [holds for holds in parts if not any(map(holds, index))]
    out = out if len(out) == len(parts) else [holds for holds in out if not any(map(holds, untracked))]
    return lambda path: path in ignored or paths.within(path, paths.STATE) or any(holds(path) for holds in out)


class _Staged:
    """The files in git's index, and from the disk the files that a sync would give a clone."""

    def __init__(
        self, root: Path, working: Reader, index: Mapping[str, tuple[str, str]], is_synced: Callable[[str], bool]
    ) -> None:
        self._root, self._working, self._index, self._is_synced = root, working, index, is_synced
        self._differing: set[str] = set()

    def read(self, path: str) -> File | None:
        on_disk = self._working.read(path)
        if self._is_synced(path):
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
        synced = set(filter(self._is_synced, on_disk))
        self._differing.update(path for path in on_disk if path not in synced and path not in self._index)
        return sorted(synced.union(path for path in self._index if paths.within(path, top) and not skip(path)))

    def notice(self) -> Finding:
        files = plural(len(self._differing), "file")
        message = f"The working copy passes, but a clone would not: the commit differs in {files}. Use `git add`."
        return Finding(Code.UNCHECKED, None, message, detail="\n".join(sorted(self._differing)[:20]))
