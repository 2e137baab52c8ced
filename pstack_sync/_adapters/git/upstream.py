"""A remote repository, read through a bare repository in the cache. A local clone is only ever read."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote

from platformdirs import user_cache_path

from pstack_sync._adapters.git.objects import HERE, blob_ids, commit_id, is_shallow, snapshot_at
from pstack_sync._adapters.git.process import (
    ForeignError,
    GitError,
    Progress,
    refuse_old_git,
    run_git,
    silent,
    transfer,
)
from pstack_sync._adapters.workspace.transaction import locked
from pstack_sync._core.proof import ProofError, Snapshot, Wanted
from pstack_sync._values.errors import ConfigError, UpstreamError
from pstack_sync._values.urls import is_local, redact, refuse_unsafe_url

T = TypeVar("T")

HEAD = "refs/upstream-head"
_BRANCHES = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*", "+refs/remotes/*:refs/remotes/*")
_REBUILT = "rebuilt"
_DENIED = "Authentication failed|could not read (Username|Password)|: Permission denied"


class Upstream:
    noun, option = "upstream", "--upstream"

    def __init__(self, url: str, base: Path, progress: Progress = silent, clone: str = "") -> None:
        """A relative `url` is taken from `base`. A `clone` is read in place of `url`, and fills the cache of `url`."""
        refuse_unsafe_url(url)
        whole = str((base / Path(url).expanduser()).resolve()) if is_local(url) else url
        self.url, self.shown = clone or whole, redact(clone or url)
        self.progress = progress
        self.meanwhile: Callable[[], object] = lambda: None
        """Work to do while git fetches."""
        cache = Path(os.environ.get("PSTACK_SYNC_CACHE") or user_cache_path("pstack-sync")).absolute()
        self._home = cache / hashlib.sha256(os.fsencode(redact(whole))).hexdigest()[:16]
        self._has_history = False

    def snapshot(self, rev: str, folders: Sequence[str], wanted: Wanted | None = None) -> Snapshot:
        return self._at_commit(rev, lambda repository: snapshot_at(repository, rev, folders, wanted))

    def listed(self, rev: str) -> Collection[str]:
        """Return the paths of all files of a commit."""
        return self._at_commit(rev, lambda repository: blob_ids(repository, rev))

    def _at_commit(self, rev: str, read: Callable[[Path], T]) -> T:
        def work(repository: Path, new: bool) -> T:
            if not new:
                with suppress(GitError):
                    return read(repository)
            self._fetch_commit(repository, rev)
            return read(repository)

        return self._in_cache(work)

    def resolve(self, name: str | None) -> str:
        """Return the commit that a branch, tag or id means upstream now. The default is upstream's HEAD."""
        if name is not None and (name.startswith("-") or "\0" in name):
            raise ConfigError(
                f"The revision {name} is refused: git would take it as an option. Name a commit, tag or branch."
            )
        commit = self.history(lambda repository: commit_id(repository, HEAD if name in (None, "HEAD") else str(name)))
        if commit is None and name and len(name) == 40:
            with suppress(UpstreamError):
                return self.snapshot(name.lower(), ()).listing.commit
        if commit is None:
            raise UpstreamError(f"{self.shown} has no {name or 'HEAD'}. Name one of its commits, tags or branches.")
        return commit

    def tip(self, name: str | None) -> str:
        """Resolve a name as `resolve` does, but prefer a branch to a tag of the same name."""
        plain = name and "\0" not in name
        return (plain and self.history(lambda at: commit_id(at, f"refs/heads/{name}"))) or self.resolve(name)

    def history(self, question: Callable[[Path], T]) -> T:
        """Ask something of a repository that holds every branch and tag."""

        def work(repository: Path, new: bool) -> T:
            if new or not self._has_history:
                self._fetch_history(repository)
            return question(repository)

        return self._in_cache(work)

    def is_shallow(self) -> bool:
        return self.history(is_shallow)

    def _in_cache(self, work: Callable[[Path, bool], T]) -> T:
        """Do some work in the cache.

        A failing cache is rebuilt beside the old cache, so that an outage loses nothing.
        """
        refuse_old_git()
        self._home.mkdir(parents=True, exist_ok=True)
        repository, rebuilt = self._home / "repository", self._home / _REBUILT
        with locked(self._home / "lock", "the cache"):
            if repository.exists():
                with suppress(GitError, ProofError):
                    return work(repository, False)
            _remove(rebuilt)
            try:
                run_git(self._home, "init", "--quiet", "--bare", "--template=", rebuilt.name)
                result = work(rebuilt, True)
            except (GitError, ProofError) as error:
                raise self._unreadable(error, borrows(rebuilt)) from None
            _remove(repository)
            rebuilt.rename(repository)
            return result

    def _unreadable(self, error: Exception, partial: bool = False) -> UpstreamError:
        step = f"Check the address, or name a mirror with {self.option}."
        if partial:
            step = f"That partial clone lacks files. Check the commit out there, or give {self.option} a whole clone."
        elif re.search("mismatched algorithms|object format", str(error)):
            step = "It names its commits by SHA-256, and a pin is SHA-1. Name a mirror that uses SHA-1."
        elif re.search(_DENIED, str(error)):
            step = "Check the address. Give git your credentials with a helper, GIT_ASKPASS or an ssh key."
        return UpstreamError(f"Cannot read {self.noun} {self.shown}: {error}. {step}")

    def _fetch(self, repository: Path, options: Sequence[str], *refspecs: str) -> None:
        if borrows(repository):
            raise GitError("its refs may be old")  # it is then made anew, which costs next to nothing
        # No remote and no FETCH_HEAD, so that the URL and its credentials are stored nowhere.
        fixed = ("--progress", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--update-shallow")
        arguments = [HERE, "fetch", *fixed, *options, "--", self.url, *refspecs]
        real = self.url if is_local(self.url) else run_git(repository, HERE, "ls-remote", "--get-url", self.url)
        try:
            transfer(repository, arguments, self.progress, os.fsdecode(real), self.meanwhile)
        except ForeignError as error:
            raise UpstreamError(*error.messages) from None
        except GitError as error:
            if re.search(_DENIED, str(error)):  # another try would only ask for the password again
                raise self._unreadable(error) from None
            # One that is not new has refs which the clone may no longer have.
            if repository.name != _REBUILT or not borrow(repository, self.url, HEAD):
                raise

    def _fetch_commit(self, repository: Path, rev: str) -> None:
        # A depth would cut off the history that an earlier update brought.
        depth = [] if commit_id(repository, HEAD, quick=True) else ["--depth=1"]
        try:
            self._fetch(repository, depth, f"+{rev}:refs/pins/{rev}")
        except GitError:
            # Some servers, and all bundles, serve only what a ref points to.
            self._fetch(repository, _deepen(repository), "+refs/*:refs/all/*")
            if not commit_id(repository, rev):
                self._fetch_history(repository)
            if not commit_id(repository, rev):
                raise UpstreamError(
                    f"{self.shown} has no commit {rev}. If a force-push removed it, name a mirror that has it "
                    f"with {self.option}, or move the pin with update."
                ) from None

    def _fetch_history(self, repository: Path) -> None:
        try:
            self._fetch(repository, ["--prune", *_deepen(repository)], *_BRANCHES, f"+HEAD:{HEAD}")
        except GitError as error:
            if "remote ref HEAD" not in str(error):
                raise
            self._fetch(repository, ["--prune", *_deepen(repository)], *_BRANCHES)
        self._has_history = True


class BaseRepository(Upstream):
    """That of the port which is extended."""

    noun, option = "the base", "--base"


class SourceRepository(Upstream):
    """That of a named source."""

    def __init__(self, name: str, url: str, base: Path, progress: Progress = silent, clone: str = "") -> None:
        super().__init__(url, base, progress, clone)
        self.noun, self.option = f"the source {name} at", f"--mirror {name}=PATH"


def _deepen(repository: Path) -> list[str]:
    return ["--unshallow"] if is_shallow(repository) else []


def _remove(repository: Path) -> None:
    """Delete a repository. Git makes packs read-only, and Windows does not delete a read-only file."""
    for path in repository.glob("objects/*/*"):
        with suppress(OSError):
            path.chmod(0o700)
    shutil.rmtree(repository, ignore_errors=True)


_ALTERNATES = "objects/info/alternates"


def _clone_folder(url: str) -> Path | None:
    path = Path(unquote(url.removeprefix("file://")) if url.startswith("file://") else url)
    return path if (is_local(url) or url.startswith("file://")) and path.is_dir() else None


def _clone_settings(url: str, keys: str) -> dict[str, str]:
    folder = _clone_folder(url)
    try:
        listed = run_git(folder, "config", "--local", "-z", "--get-regexp", keys, also=1) if folder else b""
    except GitError:  # it is no repository, as the fetch will say
        return {}
    return dict(row.partition("\n")[::2] for row in os.fsdecode(listed).split("\0")[:-1])


def remote_of(path: str) -> str | None:
    """Return the URL of a clone's `origin` or only remote, if other machines can use that URL."""
    remotes = _clone_settings(path, r"^remote\..*\.url$")
    url = remotes.get("remote.origin.url") or (remotes.popitem()[1] if len(remotes) == 1 else "")
    try:
        refuse_unsafe_url(url)
    except ConfigError:
        return None
    return None if is_local(url) or url.startswith("file:") else url


def borrow(repository: Path, url: str, head: str) -> bool:
    """Make a new repository read the objects of a partial clone in place. Return False if `url` is no partial clone.

    A fetch from a partial clone fails unless the clone has every file of every commit, even outside the vendored
    folders.
    """
    folder = _clone_folder(url)
    if not folder or not _clone_settings(url, r"^(remote\..*\.promisor|extensions\.partialclone)$"):
        return False
    home = folder / os.fsdecode(run_git(folder, "rev-parse", "--git-common-dir").rstrip(b"\n"))
    (repository / _ALTERNATES).write_bytes(os.fsencode(home / "objects") + b"\n")
    if (home / "shallow").exists():
        shutil.copyfile(home / "shallow", repository / "shallow")
    # No command that reads objects runs in the clone: it would fetch what is missing, as the clone's own settings say.
    refs = [row.split(b"\t") for row in run_git(repository, HERE, "ls-remote", url).splitlines() if b"^" not in row]
    updates = [b"update %s %s\n" % (head.encode() if name == b"HEAD" else name, oid) for oid, name in refs]
    run_git(repository, HERE, "update-ref", "--stdin", stdin=b"".join(updates))
    return True


def borrows(repository: Path) -> bool:
    return (repository / _ALTERNATES).exists()
