"""Reading a bare repository. Blobs are read raw: a checkout or an archive would apply attributes and filters."""

import io
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from pstack_sync._adapters.git.process import GitError, run
from pstack_sync._core import proof
from pstack_sync._core.proof import Wanted
from pstack_sync._core.snapshot import Snapshot
from pstack_sync._values import limits
from pstack_sync._values.files import File

# Without it, a damaged cache would send git looking upward for some other repository.
HERE = "--git-dir=."


def commit_id(repository: Path, name: str, quick: bool = False) -> str | None:
    """With `quick`, a ref that was never written costs no process."""
    if quick and not (repository / name).exists():
        return None
    try:
        return run(repository, HERE, "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}").decode().strip()
    except GitError:
        return None


def is_shallow(repository: Path) -> bool:
    return (repository / "shallow").exists()


def read_objects(repository: Path, names: Iterable[str], bare: bool = True) -> dict[str, bytes]:
    """By id, through one process."""
    where = [HERE] if bare else []
    stream = io.BytesIO(run(repository, *where, "cat-file", "--batch", stdin="\n".join([*names, ""]).encode()))
    found = {}
    while header := stream.readline().split():
        if len(header) != 3:
            raise GitError(f"the object {header[0].decode()} is missing")
        found[header[0].decode()] = stream.read(int(header[2]))
        stream.read(1)
    return found


def read_snapshot(repository: Path, rev: str, folders: Sequence[str], only_these: Wanted | None = None) -> Snapshot:
    owner = proof.owner_of(only_these)
    only = [folder or "." for folder in folders]
    rows = run(repository, HERE, "--literal-pathspecs", "ls-tree", "-r", "-t", "-l", "-z", rev, "--", *only).split(
        b"\0"
    )[:-1]
    limits.enforce(len(rows), limits.FILES, "files and folders", owner)
    wanted: set[str] = set()
    total = 0
    for row in rows:
        description, _, name = row.partition(b"\t")
        _, kind, oid, size = description.decode().split()
        if kind == "blob" and only_these and not only_these(os.fsdecode(name)):
            continue
        if size.isdigit():
            total += int(size)
            limits.enforce(int(size), limits.FILE_BYTES, "bytes", f"{owner}'s {os.fsdecode(name)}")
        if kind != "commit":
            wanted.add(oid)
    limits.enforce(total, limits.TREE_BYTES, "bytes", owner)
    found = read_objects(repository, [rev, f"{rev}^{{tree}}", *wanted])
    listing = proof.list_commit(rev, folders, found, only_these)
    files = {path: File(found[blob], mode) for path, (mode, blob) in listing.files.items()}
    for path, file in files.items():
        if file.blob != listing.files[path][1]:
            raise GitError(f"the blob of {path} is corrupt")
    return Snapshot(listing, files)
