"""A clone on this machine that is named as upstream. It is only ever read."""

import os
import shutil
from pathlib import Path
from urllib.parse import unquote

from pstack_sync._adapters.git import objects
from pstack_sync._adapters.git.process import GitError, run
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.urls import is_local, refuse_unsafe_url

_ALTERNATES = "objects/info/alternates"


def _folder(url: str) -> Path | None:
    path = Path(unquote(url.removeprefix("file://")) if url.startswith("file://") else url)
    return path if (is_local(url) or url.startswith("file://")) and path.is_dir() else None


def _settings(url: str, keys: str) -> dict[str, str]:
    folder = _folder(url)
    try:
        listed = run(folder, "config", "--local", "-z", "--get-regexp", keys, also=1) if folder else b""
    except GitError:  # it is no repository, as the fetch will say
        return {}
    return dict(row.partition("\n")[::2] for row in os.fsdecode(listed).split("\0")[:-1])


def remote_of(path: str) -> str | None:
    """The URL of its `origin` or its only remote, if other machines can use that."""
    remotes = _settings(path, r"^remote\..*\.url$")
    url = remotes.get("remote.origin.url") or (remotes.popitem()[1] if len(remotes) == 1 else "")
    try:
        refuse_unsafe_url(url)
    except ConfigError:
        return None
    return None if is_local(url) or url.startswith("file:") else url


def borrow(repository: Path, url: str, head: str) -> bool:
    """Has a new repository read the objects of a partial clone in place. False if `url` is none.

    A fetch from one fails unless it has every file of every commit asked for, even outside the vendored folders.
    """
    folder = _folder(url)
    if not folder or not _settings(url, r"^(remote\..*\.promisor|extensions\.partialclone)$"):
        return False
    home = folder / os.fsdecode(run(folder, "rev-parse", "--git-common-dir").rstrip(b"\n"))
    (repository / _ALTERNATES).write_bytes(os.fsencode(home / "objects") + b"\n")
    if (home / "shallow").exists():
        shutil.copyfile(home / "shallow", repository / "shallow")
    # No command that reads objects runs in the clone: it would fetch what is missing, as the clone's own settings say.
    refs = [row.split(b"\t") for row in run(repository, objects.HERE, "ls-remote", url).splitlines() if b"^" not in row]
    updates = [b"update %s %s\n" % (head.encode() if name == b"HEAD" else name, oid) for oid, name in refs]
    run(repository, objects.HERE, "update-ref", "--stdin", stdin=b"".join(updates))
    return True


def borrows(repository: Path) -> bool:
    return (repository / _ALTERNATES).exists()
