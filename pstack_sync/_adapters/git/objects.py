"""Reading a repository's objects and history. Blobs are read raw, since a checkout would apply filters."""

import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pstack_sync._adapters.git.process import ForeignError, GitError, refuse_old_git, run_git
from pstack_sync._core.proof import Snapshot, Wanted, list_commit, owner_of
from pstack_sync._values import limits
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Mode

# Without it, a damaged cache would send git looking upward for some other repository.
HERE = "--git-dir=."


class TreeEntry(NamedTuple):
    """A row of `git ls-tree`."""

    path: str
    mode: str
    kind: str
    oid: str
    size: int
    """0 unless the entry is a blob, and its size was asked for."""


def _ask(folder: Path, *arguments: str, bare: bool = True, stdin: bytes = b"") -> bytes:
    return run_git(folder, *([HERE] if bare else []), "--literal-pathspecs", *arguments, stdin=stdin)


def list_tree(folder: Path, *arguments: str, bare: bool = True) -> list[TreeEntry]:
    """Run `git ls-tree -r` with more arguments. With `-l`, git must have every blob."""
    entries = []
    for row in _ask(folder, "ls-tree", "-r", "-z", *arguments, bare=bare).split(b"\0")[:-1]:
        head, _, name = row.partition(b"\t")
        mode, kind, oid, size = [*head.decode().split(), ""][:4]
        entries.append(TreeEntry(os.fsdecode(name), mode, kind, oid, int(size) if size.isdigit() else 0))
    return entries


def cat_files(folder: Path, names: Sequence[str], bare: bool = True) -> Iterator[tuple[str, bytes] | None]:
    """Yield the id and the bytes of each object, through one process. A missing object gives None."""
    asked = os.fsencode("".join(f"{name}\n" for name in names))
    stream = io.BytesIO(_ask(folder, "cat-file", "--batch", bare=bare, stdin=asked) if names else b"")
    for _ in names:
        header = re.fullmatch(rb"(\w+) \w+ (\d+)\n", stream.readline())
        yield (header[1].decode(), stream.read(int(header[2]) + 1)[:-1]) if header else None


def read_objects(repository: Path, names: Iterable[str], bare: bool = True) -> dict[str, bytes]:
    """Return the objects by id. All must exist."""
    listed, objects = list(names), {}
    for name, found in zip(listed, cat_files(repository, listed, bare), strict=True):
        if found is None:
            raise GitError(f"the object {name} is missing")
        objects[found[0]] = found[1]
    return objects


def snapshot_at(repository: Path, rev: str, folders: Sequence[str], wanted: Wanted | None = None) -> Snapshot:
    owner = owner_of(wanted)
    entries = list_tree(repository, "-t", "-l", rev, "--", *[folder or "." for folder in folders])
    limits.enforce(len(entries), limits.FILES, "files and folders", owner)
    blobs = [entry for entry in entries if entry.kind == "blob" and (wanted is None or wanted(entry.path))]
    for blob in blobs:
        limits.enforce(blob.size, limits.FILE_BYTES, "bytes", f"{owner}'s {blob.path}")
    limits.enforce(sum(blob.size for blob in blobs), limits.TREE_BYTES, "bytes", owner)
    needed = {entry.oid for entry in entries if entry.kind == "tree"} | {blob.oid for blob in blobs}
    found = read_objects(repository, [rev, f"{rev}^{{tree}}", *needed])
    listing = list_commit(rev, folders, found, wanted)
    files = {path: File(found[blob], mode) for path, (mode, blob) in listing.files.items()}
    for path, file in files.items():
        if file.blob != listing.files[path][1]:
            raise GitError(f"the blob of {path} is corrupt")
    return Snapshot(listing, files)


def blob_ids(repository: Path, rev: str, bare: bool = True) -> dict[str, str]:
    return {entry.path: entry.oid for entry in list_tree(repository, rev, bare=bare) if entry.kind == "blob"}


def commit_id(repository: Path, name: str, quick: bool = False) -> str | None:
    """Resolve a name to a commit. With `quick`, a ref that was never written costs no process."""
    if quick and not (repository / name).exists():
        return None
    try:
        return _ask(repository, "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}").decode().strip()
    except GitError:
        return None


def is_shallow(repository: Path) -> bool:
    return (repository / "shallow").exists()


@dataclass(frozen=True)
class Commit:
    id: str
    subject: str


def commits_between(repository: Path, old: str, new: str, folders: Sequence[str]) -> list[Commit]:
    """Return the commits that reached `new`'s branch after `old` and touched the folders, oldest first."""
    if not commit_id(repository, old):
        return []
    options = ("--first-parent", "--reverse", "--format=%H %s")
    log = _ask(repository, "log", *options, f"{old}..{new}", "--", *[folder or "." for folder in folders])
    return [Commit(line[:40], line[41:]) for line in log.decode(errors="replace").split("\n") if line]


def is_ancestor(repository: Path, older: str, newer: str) -> bool | None:
    """Tell whether `older` leads to `newer`. None if the repository lacks a commit, or may lack the commits between."""
    if not (commit_id(repository, newer) and commit_id(repository, older)):
        return None
    found = not _ask(repository, "rev-list", "--max-count=1", older, f"^{newer}", "--")
    return found or (None if is_shallow(repository) else False)


def changes_along(repository: Path, tip: str, most: int) -> list[tuple[str, dict[str, str | None]]]:
    """Return the newest `most` first parents, oldest first, with the blob ids that each commit sets.

    The oldest commit lists all its files.
    """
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


def commit_of(root: Path, ref: str) -> str:
    """Return the id of a commit of the repository that holds the port."""
    refuse_old_git()
    try:
        commit = _ask(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}", bare=False)
    except ForeignError:
        raise
    except GitError:
        raise ConfigError(f"{ref} is not a commit of this port's repository. Fetch it, or name another.") from None
    return commit.decode().strip()


def merge_base(root: Path, commit: str) -> str | None:
    """Return the newest commit that `commit` shares with HEAD and any merge in progress. None if git knows none."""
    heads = _ask(root, "rev-list", "--no-walk", "--ignore-missing", "HEAD", "MERGE_HEAD", "--", bare=False).decode()
    found = run_git(root, "merge-base", commit, *heads.split(), also=1) if heads else b""
    return found.decode().strip() or None


def files_at(root: Path, commit: str, wanted: Callable[[str], bool]) -> dict[str, File]:
    """Return the port's files in a commit, by path from the port's root. A file over the size limit is left out."""
    blobs = [entry for entry in list_tree(root, "-l", commit, bare=False) if entry.kind == "blob"]
    blobs = [blob for blob in blobs if blob.size <= limits.FILE_BYTES and wanted(blob.path)]
    data = read_objects(root, {blob.oid for blob in blobs}, bare=False)
    return {blob.path: File(data[blob.oid], Mode(blob.mode)) for blob in blobs}


def file_at(root: Path, ref: str, path: str) -> bytes | None:
    """Return a file's bytes at a commit, or None if the commit lacks the file."""
    file = files_at(root, commit_of(root, ref), path.__eq__).get(path)
    return file.data if file else None


class FileStep(NamedTuple):
    """What one commit did to one file. A mode and a blob id are None where the file does not exist."""

    commit: Commit
    old_path: str
    path: str
    before: tuple[Mode, str] | None
    after: tuple[Mode, str] | None


def file_steps(root: Path, most: int) -> list[FileStep]:
    """Return the changes under `root` in its repository's newest commits, newest first, with abbreviated commit ids.

    Merges are left out, and so is the oldest commit of a shallow clone, which only seems to add every file.
    """
    is_cut = _ask(root, "rev-parse", "--is-shallow-repository", bare=False).strip() == b"true"
    commits = ("--topo-order", "--no-merges", "--full-history", f"--min-parents={int(is_cut)}", f"--max-count={most}")
    changes = ("--raw", "-z", "--no-abbrev", "--find-renames", "--root", "--relative", "--no-follow")
    shown = ("--no-show-signature", "--no-color", "--encoding=UTF-8", "--format=%H %s")
    fields = iter(_ask(root, "log", *commits, *changes, *shown, "HEAD", "--", ".", bare=False).split(b"\0"))
    steps, commit = [], Commit("", "")
    for field in fields:
        if field.strip().startswith(b":"):
            old_mode, mode, old_blob, blob, status = field.decode().strip(": \n").split()
            old_path = os.fsdecode(next(fields))
            sides = ((old_mode, old_blob), (mode, blob))
            before, after = (None if at in ("000000", Mode.SUBMODULE) else (Mode(at), oid) for at, oid in sides)
            steps.append(
                FileStep(commit, old_path, os.fsdecode(next(fields)) if status[0] == "R" else old_path, before, after)
            )
        elif field:
            name, _, subject = field.decode(errors="replace").lstrip("\n").partition(" ")
            commit = Commit(name[:7], subject)
    return steps
