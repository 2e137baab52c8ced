"""Questions about history, through GitPython.

They go to its `Git` and not to its commit and diff objects, which raise on names and encodings that git accepts.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pstack_sync._adapters.git import process
from pstack_sync._adapters.git.objects import commit_id, is_shallow, read_objects
from pstack_sync._adapters.git.process import ForeignError, GitError
from pstack_sync._values import limits
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Mode

_ENVIRONMENT_LOCK = threading.Lock()


@dataclass(frozen=True)
class Commit:
    id: str
    subject: str


@contextmanager
def _outside_any_hook() -> Iterator[None]:
    """GitPython hands git this process's environment, and can add to it but not take away."""
    with _ENVIRONMENT_LOCK:
        hidden = {
            name: os.environ.pop(name) for name in list(os.environ) if process.REPOSITORY_VARIABLE.fullmatch(name)
        }
        try:
            yield
        finally:
            os.environ.update(hidden)


def _ask(folder: Path, command: str, *arguments: str, bare: bool = True) -> bytes:
    process.refuse_old_git()  # first, since with no git at all GitPython fails while it is imported
    with _outside_any_hook():
        from git import Git

        git = Git(folder)(c=process.SETTINGS, literal_pathspecs=True, git_dir=str(folder.absolute()) if bare else None)
        status, output, errors = getattr(git, command)(
            *arguments,
            env=process.ENVIRONMENT | process.NO_PROMPTS,
            with_extended_output=True,
            with_exceptions=False,
            stdout_as_string=False,
            strip_newline_in_stdout=False,
        )
    if status:
        raise process.failure(errors)
    return bytes(output)


def commits_between(repository: Path, old: str, new: str, folders: Sequence[str]) -> list[Commit]:
    """What reached `new`'s branch after `old` and touched the folders, oldest first."""
    if not commit_id(repository, old):
        return []
    options = ("--first-parent", "--reverse", "--format=%H %s")
    log = _ask(repository, "log", *options, f"{old}..{new}", "--", *[folder or "." for folder in folders])
    return [Commit(line[:40], line[41:]) for line in log.decode(errors="replace").split("\n") if line]


def is_ancestor(repository: Path, older: str, newer: str) -> bool | None:
    """None if the repository lacks one of them, or may lack the way between."""
    if not (commit_id(repository, newer) and commit_id(repository, older)):
        return None
    found = not _ask(repository, "rev_list", "--max-count=1", older, f"^{newer}", "--")
    return found or (None if is_shallow(repository) else False)


def changes_along(repository: Path, tip: str, most: int) -> list[tuple[str, dict[str, str | None]]]:
    """The newest `most` first parents, oldest first, each with the blob ids that it sets. The first has all its own."""
    options = ("--first-parent", "-m", "--raw", "-z", "--no-abbrev", "--no-renames", "--root", "--format=%H")
    fields = iter(_ask(repository, "log", *options, f"--max-count={most}", tip, "--").split(b"\0"))
    commits: list[tuple[str, dict[str, str | None]]] = []
    for field in fields:
        if field.strip().startswith(b":"):
            _, mode, _, blob, _ = field.decode().split()
            commits[-1][1][os.fsdecode(next(fields))] = None if mode in ("000000", Mode.SUBMODULE) else blob
        elif field:
            commits.append((field.decode().strip(), {}))
    oldest = commits.pop()[0]
    return [(oldest, dict(blob_ids(repository, oldest))), *reversed(commits)]


def blob_ids(repository: Path, rev: str) -> dict[str, str]:
    rows = [row.partition(b"\t") for row in _ask(repository, "ls_tree", "-r", "-z", rev).split(b"\0")[:-1]]
    return {os.fsdecode(path): head[-40:].decode() for head, _, path in rows if b" blob " in head}


def commit_of(root: Path, ref: str) -> str:
    """The id of a commit of the repository that holds the port."""
    try:
        commit = _ask(root, "rev_parse", "--verify", "--end-of-options", f"{ref}^{{commit}}", bare=False)
    except ForeignError:
        raise
    except GitError:
        raise ConfigError(f"{ref} is not a commit of this port's repository. Fetch it, or name another.") from None
    return commit.decode().strip()


def files_at(root: Path, commit: str, wanted: Callable[[str], bool]) -> dict[str, File]:
    """Files of the port in that commit, by their path from its root. One over the size limit is left out."""
    listed = {}
    for row in _ask(root, "ls_tree", "-r", "-l", "-z", commit, bare=False).split(b"\0")[:-1]:
        head, _, name = row.partition(b"\t")
        mode, _, blob, size = head.decode().split()
        if size.isdigit() and int(size) <= limits.FILE_BYTES and wanted(path := os.fsdecode(name)):
            listed[path] = (blob, Mode(mode))
    blobs = read_objects(root, {blob for blob, _ in listed.values()}, bare=False) if listed else {}
    return {path: File(blobs[blob], mode) for path, (blob, mode) in listed.items()}


def file_at(root: Path, ref: str, path: str) -> bytes | None:
    """None if the commit lacks the file."""
    file = files_at(root, commit_of(root, ref), path.__eq__).get(path)
    return file.data if file else None
