"""What the repository that holds the port does with its files, and which versions of them it has."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pstack_sync._adapters.git.objects import blob_ids, cat_files
from pstack_sync._adapters.git.process import ForeignError, GitError, run_git
from pstack_sync._values.errors import PortError
from pstack_sync._values.paths import parents

_VERSIONS = 100


class IgnoreRule(NamedTuple):
    file: str
    line: str
    pattern: str


def ignore_rules(root: Path, paths: Iterable[str], alone: bool = False) -> dict[str, IgnoreRule]:
    """Return the rule that matches each path, tracked or not.

    With `alone`, answer as if a repository began at `root`.
    """
    # Git refuses a path beyond a symlink, and with the index also one that lies in a submodule.
    is_link = cache(lambda folder: os.path.islink(root / folder))
    asked = [path for path in paths if not any(map(is_link, parents(path)))]
    fields = _ask(root, ["check-ignore", "--no-index", "--verbose", "--non-matching"], asked, alone)
    rows = zip(fields[3::4], map(IgnoreRule, fields[::4], fields[1::4], fields[2::4]), strict=True)
    return {path.removeprefix("./"): rule for path, rule in rows if rule.pattern and not rule.pattern.startswith("!")}


def ignored(root: Path, paths: Iterable[str]) -> dict[str, str]:
    """Return the paths that git would leave out of a commit, each with the ignore file that says so."""
    rules = ignore_rules(root, paths)
    known = tracked(root) if rules else {}
    return {path: rule.file for path, rule in rules.items() if path not in known}


def ignored_folders(root: Path) -> set[str]:
    """Return the highest folders that hold only ignored files. Git does not look inside a folder that a rule names."""
    listed = _ask(root, ["ls-files", "--others", "--ignored", "--exclude-standard", "--directory"])
    return {path[:-1] for path in listed if path.endswith("/")}


def attributes(root: Path, paths: Iterable[str], names: Sequence[str]) -> dict[str, dict[str, str]]:
    """Return each path's specified attributes, as `set`, `unset` or a value."""
    fields = _ask(root, ["check-attr", *names], paths)
    found: dict[str, dict[str, str]] = {}
    for path, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        if value != "unspecified":
            found.setdefault(path.removeprefix("./"), {})[name] = value
    return found


def tracked(root: Path) -> dict[str, tuple[str, str]]:
    """Return the mode and the blob id of each file in the index."""
    return _entries(_fields(root, "ls-files", "--stage", "-z"))


def staged(root: Path) -> dict[str, tuple[str, str]]:
    """Return the same for the commit that is being made. `git commit -a` names an index of its own to its hooks."""
    index = Path(os.environ.get("GIT_INDEX_FILE", "")).resolve()
    home = Path(os.fsdecode(run_git(root, "rev-parse", "--absolute-git-dir")).removesuffix("\n")).resolve()
    more = {"GIT_INDEX_FILE": str(index)} if index.parent == home and index.is_file() else None
    return _entries(_split(run_git(root, "ls-files", "--stage", "-z", more=more)))


def _entries(listed: Iterable[str]) -> dict[str, tuple[str, str]]:
    rows = [row.partition("\t") for row in listed]
    return {path: (head.split()[0], head.split()[1]) for head, _, path in rows}


def untracked(root: Path, tops: Sequence[str]) -> list[str]:
    """Return the paths that git neither tracks nor ignores. A nested repository is listed as its folder."""
    options = ("--others", "--exclude-standard", "-z", "--", *[top or "." for top in tops])
    return [path.removesuffix("/") for path in _split(run_git(root, "--literal-pathspecs", "ls-files", *options))]


def refusal(root: Path) -> str | None:
    """Return why git refuses to read the repository, if git does.

    The other functions then answer as for no repository.
    """
    try:
        run_git(root, "rev-parse", "--git-dir")
    except PortError as error:
        return str(error) if isinstance(error, ForeignError) else None
    return None


def committed(root: Path) -> dict[str, str]:
    """Return each file's blob id in HEAD. Empty where there is no git, no repository, or no commit yet."""
    try:
        return blob_ids(root, "HEAD", bare=False)
    except PortError:
        return {}


def checked_out(root: Path) -> dict[str, set[str]]:
    """Return each file's blob ids in the index and in HEAD."""
    found = {path: {blob} for path, (_, blob) in tracked(root).items()}
    for path, blob in committed(root).items():
        found.setdefault(path, set()).add(blob)
    return found


def saved_since_git_looked(root: Path) -> set[str]:
    """Return the tracked files whose time or inode differs from the index, even if the bytes are the same."""
    return set(_fields(root, "diff-files", "--relative", "--name-only", "-z"))


def reflog_length(root: Path) -> int:
    """Count how often git has moved HEAD. A stash and a reset count too."""
    return len(_fields(root, "log", "--walk-reflogs", "--format=%H", "-z", "HEAD", "--"))


def versions(root: Path, path: str, beside: Sequence[str]) -> list[list[bytes]]:
    """Return a file and the files `beside` it, in the newest commits of any branch that changed the file.

    A missing file is empty.
    """
    tips = ("--all", "--reflog", "--ignore-missing", "MERGE_HEAD")
    options = ("-z", "--format=%H", "--full-history", f"--max-count={_VERSIONS}", "--no-follow")
    commits = _fields(root, "--literal-pathspecs", "log", *options, *tips, "--", path)
    found = cat_files(root, [f"{commit}:./{name}" for commit in commits for name in (path, *beside)], bare=False)
    return [[(next(found) or ("", b""))[1] for _ in (path, *beside)] for _ in commits]


def _split(answer: bytes) -> list[str]:
    return os.fsdecode(answer).split("\0")[:-1]


def _fields(root: Path, *arguments: str) -> list[str]:
    """Return the NUL-separated fields of git's answer. Empty where there is no git, no repository, or no commit yet."""
    try:
        return _split(run_git(root, *arguments))
    except PortError:
        return []


def _ask(root: Path, command: list[str], paths: Iterable[str] | None = None, alone: bool = False) -> list[str]:
    """Ask git about paths. Where there is no repository, return what the answer will be after `git init`."""
    if not shutil.which("git"):
        return []
    stdin = b"".join(os.fsencode(f"./{path}\0") for path in paths or ())
    command = [*command, "-z", *([] if paths is None else ["--stdin"])]
    if not alone:
        with suppress(GitError):
            return _split(run_git(root, *command, stdin=stdin, also=1))
    with tempfile.TemporaryDirectory() as empty:
        run_git(Path(empty), "init", "--quiet", "--bare", "--template=")
        return _split(run_git(root, f"--git-dir={empty}", "--work-tree=.", *command, stdin=stdin, also=1))
