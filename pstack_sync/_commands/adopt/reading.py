"""The files of a hand-made port. What git ignores, or lies outside the mounts, never stops an adoption."""

from collections.abc import Collection, Iterable

from pstack_sync._adapters.git.working_copy import ignored, ignored_folders
from pstack_sync._adapters.workspace import Folder
from pstack_sync._values import paths
from pstack_sync._values.errors import LimitError
from pstack_sync._values.files import File, Mode

UNREAD = File(b"", Mode.SPECIAL)
"""Stands for a file that is too large or forbidden to read. It cannot be upstream's, but it can be kept by hand."""


def read_port(folder: Folder, tops: Iterable[str]) -> tuple[dict[str, File], set[str]]:
    """The files at or below `tops`, and the files and folders there that git ignores. A folder ends in a slash."""
    closed = {path for path in ignored_folders(folder.root) if not _is_skipped(path)}
    tops = set(tops)

    open_tops = [top for top in tops if closed.isdisjoint((top, *paths.parents(top)))]
    listed = {path for top in open_tops for path in folder.walk(top, lambda at: at in closed or _is_skipped(at))}
    hidden = set(ignored(folder.root, listed))
    files = read_files(folder, sorted(listed - hidden))
    return files, hidden | {f"{path}/" for path in closed | tops.difference(open_tops)}


def _is_skipped(path: str) -> bool:
    return paths.is_clutter(path) or paths.is_reserved(path)


def read_files(folder: Folder, listed: Collection[str]) -> dict[str, File]:
    def read(path: str) -> File | None:
        try:
            return folder.read(path)
        except (LimitError, PermissionError):
            return UNREAD

    return {path: file for path in listed if (file := read(path)) and file.mode is not Mode.FOLDER}
