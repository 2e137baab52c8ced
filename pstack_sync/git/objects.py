"""Reading a bare repository. Blobs are read raw: a checkout or an archive would apply attributes and filters."""

import io
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pstack_sync import proof
from pstack_sync.git.process import GitError, run
from pstack_sync.snapshot import Snapshot
from pstack_sync.values import limits
from pstack_sync.values.files import File, Mode

# Without it, a damaged cache would send git looking upward for some other repository.
HERE = "--git-dir=."


@dataclass(frozen=True)
class Commit:
    id: str
    subject: str


def commit_id(repository: Path, name: str, quick: bool = False) -> str | None:
    """With `quick`, a ref that was never written costs no process."""
    if quick and not (repository / name).exists():
        return None
    try:
        return run(repository, HERE, "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}").decode().strip()
    except GitError:
        return None


def read_objects(repository: Path, names: Iterable[str]) -> dict[str, bytes]:
    """By id, through one process."""
    stream = io.BytesIO(run(repository, HERE, "cat-file", "--batch", stdin="\n".join([*names, ""]).encode()))
    found = {}
    while header := stream.readline().split():
        if len(header) != 3:
            raise GitError(f"the object {header[0].decode()} is missing")
        found[header[0].decode()] = stream.read(int(header[2]))
        stream.read(1)
    return found


def read_snapshot(repository: Path, rev: str, folders: Sequence[str]) -> Snapshot:
    only = [folder or "." for folder in folders]
    rows = run(repository, HERE, "--literal-pathspecs", "ls-tree", "-r", "-t", "-l", "-z", rev, "--", *only).split(
        b"\0"
    )[:-1]
    limits.enforce(len(rows), limits.FILES, "files and folders", "Upstream")
    wanted: set[str] = set()
    total = 0
    for row in rows:
        description, _, name = row.partition(b"\t")
        _, kind, oid, size = description.decode().split()
        if size.isdigit():
            total += int(size)
            limits.enforce(int(size), limits.FILE_BYTES, "bytes", f"Upstream's {os.fsdecode(name)}")
        if kind != "commit":
            wanted.add(oid)
    limits.enforce(total, limits.TREE_BYTES, "bytes", "Upstream")
    found = read_objects(repository, [rev, f"{rev}^{{tree}}", *wanted])
    listing = proof.list_commit(rev, folders, found)
    files = {path: File(found[blob], mode) for path, (mode, blob) in listing.files.items()}
    for path, file in files.items():
        if file.blob != listing.files[path][1]:
            raise GitError(f"the blob of {path} is corrupt")
    return Snapshot(listing, files)


def commits_between(repository: Path, old: str, new: str, folders: Sequence[str]) -> list[Commit]:
    """What reached `new`'s branch after `old` and touched the folders, oldest first."""
    if not commit_id(repository, old):
        return []
    only = [folder or "." for folder in folders]
    options = ("--first-parent", "--reverse", "--format=%H %s")
    log = run(repository, HERE, "--literal-pathspecs", "log", *options, f"{old}..{new}", "--", *only)
    return [Commit(line[:40], line[41:]) for line in log.decode(errors="replace").split("\n") if line]


def changes_along(repository: Path, tip: str, most: int) -> list[tuple[str, dict[str, str | None]]]:
    """The newest `most` first parents, oldest first, each with the blob ids that it sets. The first has all its own."""
    options = ("--first-parent", "-m", "--raw", "-z", "--no-abbrev", "--no-renames", "--root", "--format=%H")
    fields = iter(run(repository, HERE, "log", *options, f"--max-count={most}", tip, "--").split(b"\0"))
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
    rows = [row.partition(b"\t") for row in run(repository, HERE, "ls-tree", "-r", "-z", rev).split(b"\0")[:-1]]
    return {os.fsdecode(path): head[-40:].decode() for head, _, path in rows if b" blob " in head}
