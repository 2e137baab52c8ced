"""Running git: apart from the user's repository, and with a timeout for a remote that is silent."""

import math
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from queue import Empty, SimpleQueue

from pstack_sync._values import limits
from pstack_sync._values.errors import ConfigError, LimitError, PortError
from pstack_sync._values.urls import is_local, redact

Progress = Callable[[str], None]

# A git hook sets these, and they would point our commands at the user's repository and index.
_REPOSITORY_VARIABLE = re.compile(
    r"GIT_(DIR|COMMON_DIR|WORK_TREE|IMPLICIT_WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES"
    r"|NAMESPACE|PREFIX|SHALLOW_FILE|GRAFT_FILE|QUARANTINE_PATH|\w+_PATHSPECS)"
)
_SETTINGS = (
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
_ENVIRONMENT = {
    "LC_ALL": "C",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    # Of the repositories that we make, whatever the user prefers for new ones.
    "GIT_DEFAULT_HASH": "sha1",
    "GIT_DEFAULT_REF_FORMAT": "files",
}
_NO_PROMPTS = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never"}
OLDEST = (2, 30)
"""Git 2.30 brought `rev-parse --end-of-options`, and 2.29 brought `fetch --no-write-fetch-head`."""
_NO_GIT = "git is not on the PATH. Install it."


class GitError(PortError):
    """Git failed. The message is its own, without credentials."""


class ForeignError(GitError):
    """Git will not read a repository that another user owns."""


def silent(_: str) -> None:
    """Ignore the progress of a run that nobody watches."""


def refuse_old_git() -> None:
    found = re.search(r"(\d+)\.(\d+)", _version(shutil.which("git")))
    if found and (int(found[1]), int(found[2])) < OLDEST:
        raise PortError(f"git {found[0]} is too old. Install git {OLDEST[0]}.{OLDEST[1]} or newer.")


@cache
def _version(program: str | None) -> str:
    """Ask for git's version, once for each program that `git` may mean."""
    return run_git(Path(os.sep), "--version").decode(errors="replace")


def start_git(
    cwd: Path, arguments: Sequence[str], streams: int, attended: bool = False, more: Mapping[str, str] | None = None
) -> subprocess.Popen[bytes]:
    """Start git.

    `streams` is for stdin and stdout. Unless `attended`, only a helper or GIT_ASKPASS gives a password.
    """
    environment = {name: value for name, value in os.environ.items() if not _REPOSITORY_VARIABLE.fullmatch(name)}
    if not attended and "SSH_ASKPASS_REQUIRE" not in environment:  # a desktop sets SSH_ASKPASS, and it opens a window
        environment |= {"SSH_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never"}
    command = ["git", *[word for setting in _SETTINGS for word in ("-c", setting)], *arguments]
    try:
        # In its own session git has no terminal to prompt on, and its helpers can be killed with it.
        return subprocess.Popen(
            command,
            cwd=cwd,
            env={**environment, **_ENVIRONMENT, **({} if attended else _NO_PROMPTS), **(more or {})},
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


def run_git(
    cwd: Path, *arguments: str, stdin: bytes = b"", also: int = 0, more: Mapping[str, str] | None = None
) -> bytes:
    """Run a git command that needs no network. `also` is another exit status that is no failure."""
    process = start_git(cwd, arguments, subprocess.PIPE, more=more)
    stdout, stderr = process.communicate(stdin)
    if process.returncode not in (0, also):
        raise failure(stderr.decode(errors="replace"))
    return stdout


def transfer(
    cwd: Path, arguments: Sequence[str], progress: Progress, url: str, meanwhile: Callable[[], object]
) -> None:
    """Run git against a remote, and call `meanwhile` while git works. `url` is the URL after any `insteadOf`."""
    patience, attended = _patience(), os.isatty(0) and sys.stderr.isatty()
    # Over HTTP git can time the line itself, and so counts neither a prompt nor a download that it does not report.
    timing = {"GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": str(math.ceil(patience))}
    may_ask = attended or os.environ.get("SSH_ASKPASS_REQUIRE") in ("force", "prefer")
    is_ssh = not is_local(url) and not url.startswith(("file:", "git:"))
    untimed = url.startswith(("http:", "https:")) or (may_ask and is_ssh)
    process = start_git(cwd, arguments, subprocess.DEVNULL, attended, timing)
    try:
        meanwhile()
        stderr = _follow(process, lambda line: progress(_without_secrets(line, url)), None if untimed else patience)
    except (Empty, subprocess.TimeoutExpired):
        raise _timed_out(patience) from None
    finally:
        _stop(process)
    if process.returncode:
        raise _timed_out(patience) if "Operation too slow" in stderr else failure(_without_secrets(stderr, url))


def _without_secrets(text: str, url: str) -> str:
    """Redact what git says. Git may quote a part of a password that it takes for the host, or a server may echo it."""
    public = set(re.findall(r"[\w-]+", redact(url)))
    secrets = {word for word in re.findall(r"[\w-]{4,}", url) if word not in public}
    return re.sub(r"[\w-]+", lambda word: "***" if word[0] in secrets else word[0], redact(text))


def _follow(process: subprocess.Popen[bytes], progress: Progress, patience: float | None) -> str:
    chunks: SimpleQueue[bytes] = SimpleQueue()

    def pump() -> None:
        assert process.stderr
        with process.stderr as stream:
            while chunk := os.read(stream.fileno(), 65536):
                chunks.put(chunk)
        chunks.put(b"")

    threading.Thread(target=pump, daemon=True).start()
    stderr = b""
    while chunk := chunks.get(timeout=patience):
        stderr = stderr[-65536:] + chunk
        progress(re.split(r"[\r\n]", chunk.decode(errors="replace").strip())[-1])
    process.wait(patience)
    return stderr.decode(errors="replace")


def _stop(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        # On a terminal it has no group of its own. Ctrl-C has reached its helpers there, and they restore the echo.
        with suppress(OSError, AttributeError):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()


def _timed_out(patience: float) -> LimitError:
    return LimitError(
        f"Upstream timed out: nothing came for {patience:g} s. Check the address and your credentials, "
        "or raise PSTACK_SYNC_TIMEOUT."
    )


def _patience() -> float:
    setting = os.environ.get("PSTACK_SYNC_TIMEOUT") or str(limits.GIT_SILENCE_SECONDS)
    if not re.fullmatch(r"\d{1,6}(\.\d+)?", setting):
        raise ConfigError(f"PSTACK_SYNC_TIMEOUT is {setting}. Set it to a number of seconds.")
    return float(setting)
