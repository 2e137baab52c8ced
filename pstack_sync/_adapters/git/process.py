"""Running git apart from the user's repository, and never waiting on it for ever."""

import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue

from pstack_sync._values import limits
from pstack_sync._values.errors import ConfigError, LimitError, PortError
from pstack_sync._values.urls import redact

Progress = Callable[[str], None]

# A git hook sets these, and they would point our commands at the user's repository and index.
REPOSITORY_VARIABLE = re.compile(
    r"GIT_(DIR|COMMON_DIR|WORK_TREE|IMPLICIT_WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES"
    r"|NAMESPACE|PREFIX|SHALLOW_FILE|GRAFT_FILE|QUARANTINE_PATH|DEFAULT_HASH|\w+_PATHSPECS)"
)
SETTINGS = (
    "protocol.ext.allow=never",
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "fetch.unpackLimit=1",  # one pack is quicker to write than a file for each object
    "log.showSignature=false",
)
ENVIRONMENT = {"LC_ALL": "C", "GIT_NO_REPLACE_OBJECTS": "1", "GIT_OPTIONAL_LOCKS": "0"}
NO_PROMPTS = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}
NO_GIT = "git is not on the PATH. Install it."


class GitError(PortError):
    """Git failed. The message is its own, without credentials."""


def silent(_: str) -> None:
    """The progress of a run that nobody watches."""


def _start(cwd: Path, arguments: Sequence[str], stdin: int, stdout: int, prompts: bool) -> subprocess.Popen[bytes]:
    environment = {name: value for name, value in os.environ.items() if not REPOSITORY_VARIABLE.fullmatch(name)}
    environment |= ENVIRONMENT | ({} if prompts else NO_PROMPTS)
    command = ["git", *[word for setting in SETTINGS for word in ("-c", setting)], *arguments]
    try:
        # In its own session git has no terminal to prompt on, and its helpers can be killed with it.
        return subprocess.Popen(
            command,
            cwd=cwd,
            env=environment,
            stdin=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
            start_new_session=not prompts,
        )
    except FileNotFoundError:
        raise PortError(NO_GIT) from None


def failure(stderr: str) -> GitError:
    lines = redact(stderr).replace("\r", "\n").strip().split("\n")
    causes = [line for line in lines if line.startswith(("fatal:", "error:", "ssh:"))]
    return GitError("; ".join(causes[:2] or lines[-1:]))


def run(cwd: Path, *arguments: str, stdin: bytes = b"", also: int = 0) -> bytes:
    """A command that stays on this machine. `also` is another exit status that is no failure."""
    process = _start(cwd, arguments, subprocess.PIPE, subprocess.PIPE, prompts=False)
    stdout, stderr = process.communicate(stdin)
    if process.returncode not in (0, also):
        raise failure(stderr.decode(errors="replace"))
    return stdout


def transfer(cwd: Path, arguments: Sequence[str], progress: Progress) -> None:
    """A command that talks to upstream. It may take any time, as long as it keeps reporting progress."""
    patience = _patience()
    prompts = os.isatty(0) and sys.stderr.isatty()
    process = _start(cwd, arguments, subprocess.DEVNULL, subprocess.DEVNULL, prompts)
    chunks: SimpleQueue[bytes] = SimpleQueue()

    def pump() -> None:
        assert process.stderr
        with process.stderr as stream:
            while chunk := os.read(stream.fileno(), 65536):
                chunks.put(chunk)
        chunks.put(b"")

    threading.Thread(target=pump, daemon=True).start()
    stderr = b""
    try:
        while chunk := chunks.get(timeout=patience):
            stderr = stderr[-65536:] + chunk
            progress(redact(re.split(r"[\r\n]", chunk.decode(errors="replace").strip())[-1]))
        process.wait(patience)
    except (Empty, subprocess.TimeoutExpired):
        raise LimitError(
            f"Upstream timed out: git said nothing for {patience:g} s. Check the address and your credentials, "
            "or raise PSTACK_SYNC_TIMEOUT."
        ) from None
    finally:
        if process.poll() is None:
            with suppress(OSError, AttributeError):
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            process.wait()
    if process.returncode:
        raise failure(stderr.decode(errors="replace"))


def _patience() -> float:
    setting = os.environ.get("PSTACK_SYNC_TIMEOUT") or str(limits.GIT_SILENCE_SECONDS)
    if not re.fullmatch(r"\d{1,6}(\.\d+)?", setting):
        raise ConfigError(f"PSTACK_SYNC_TIMEOUT is {setting}. Set it to a number of seconds.")
    return float(setting)
