"""Running git apart from the user's repository."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path

from pstack_sync._values.errors import PortError
from pstack_sync._values.urls import redact

Progress = Callable[[str], None]

# A git hook sets these, and they would point our commands at the user's repository and index.
REPOSITORY_VARIABLE = re.compile(
    r"GIT_(DIR|COMMON_DIR|WORK_TREE|IMPLICIT_WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES"
    r"|NAMESPACE|PREFIX|SHALLOW_FILE|GRAFT_FILE|QUARANTINE_PATH|\w+_PATHSPECS)"
)
SETTINGS = (
    "protocol.ext.allow=never",
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "fetch.unpackLimit=1",  # one pack is quicker to write than a file for each object
    "core.fsync=none",  # git writes only our cache, which is checked when it is read and rebuilt if it is damaged
    "log.showSignature=false",
    "i18n.logOutputEncoding=UTF-8",
)
ENVIRONMENT = {
    "LC_ALL": "C",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    # Of the repositories that we make, whatever the user prefers for new ones.
    "GIT_DEFAULT_HASH": "sha1",
    "GIT_DEFAULT_REF_FORMAT": "files",
}
NO_PROMPTS = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never"}
OLDEST = (2, 30)
"""It brought `rev-parse --end-of-options`, and 2.29 `fetch --no-write-fetch-head`."""
_NO_GIT = "git is not on the PATH. Install it."


class GitError(PortError):
    """Git failed. The message is its own, without credentials."""


class ForeignError(GitError):
    """Git will not read a repository that another user owns."""


def silent(_: str) -> None:
    """The progress of a run that nobody watches."""


def refuse_old_git() -> None:
    found = re.search(r"(\d+)\.(\d+)", _version(shutil.which("git")))
    if found and (int(found[1]), int(found[2])) < OLDEST:
        raise PortError(f"git {found[0]} is too old. Install git {OLDEST[0]}.{OLDEST[1]} or newer.")


@cache
def _version(program: str | None) -> str:
    """Asked once for each program that `git` may mean."""
    return run(Path(os.sep), "--version").decode(errors="replace")


def start(
    cwd: Path, arguments: Sequence[str], streams: int, attended: bool = False, more: Mapping[str, str] | None = None
) -> subprocess.Popen[bytes]:
    """`streams` is for stdin and stdout. Unless it is `attended`, only a helper or GIT_ASKPASS gives a password."""
    environment = {name: value for name, value in os.environ.items() if not REPOSITORY_VARIABLE.fullmatch(name)}
    if not attended and "SSH_ASKPASS_REQUIRE" not in environment:  # a desktop sets SSH_ASKPASS, and it opens a window
        environment |= {"SSH_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never"}
    command = ["git", *[word for setting in SETTINGS for word in ("-c", setting)], *arguments]
    try:
        # In its own session git has no terminal to prompt on, and its helpers can be killed with it.
        return subprocess.Popen(
            command,
            cwd=cwd,
            env={**environment, **ENVIRONMENT, **({} if attended else NO_PROMPTS), **(more or {})},
            stdin=streams,
            stdout=streams,
            stderr=subprocess.PIPE,
            start_new_session=not attended,
        )
    except FileNotFoundError:
        raise PortError(_NO_GIT) from None


def failure(stderr: str) -> GitError:
    if remedy := re.search(r"git config --global --add safe\.directory (.*)", stderr):
        return ForeignError(
            f"Git will not read {remedy[1]}, which another user owns. If you trust it, run: {remedy[0]}"
        )
    lines = redact(stderr).replace("\r", "\n").strip().split("\n")
    causes = [line for line in lines if re.match("fatal:|error:|ssh:|.*: Permission denied", line)]
    return GitError("; ".join(causes[:2] or lines[-1:]))


def run(cwd: Path, *arguments: str, stdin: bytes = b"", also: int = 0) -> bytes:
    """A command that stays on this machine. `also` is another exit status that is no failure."""
    process = start(cwd, arguments, subprocess.PIPE)
    stdout, stderr = process.communicate(stdin)
    if process.returncode not in (0, also):
        raise failure(stderr.decode(errors="replace"))
    return stdout
