"""Running git against upstream: it may wait for a person or a slow line, and never for a dead one."""

import math
import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue

from pstack_sync._adapters.git.process import Progress, failure, start
from pstack_sync._values import limits
from pstack_sync._values.errors import ConfigError, LimitError
from pstack_sync._values.urls import is_local, redact


def transfer(cwd: Path, arguments: Sequence[str], progress: Progress, url: str = "ssh:") -> None:
    """`url` is the one that git will use, after any `insteadOf`."""
    patience, attended = _patience(), os.isatty(0) and sys.stderr.isatty()
    # Over HTTP git can time the line itself, and so counts neither a prompt nor a download that it does not report.
    timing = {"GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": str(math.ceil(patience))}
    may_ask = attended or os.environ.get("SSH_ASKPASS_REQUIRE") in ("force", "prefer")
    is_ssh = not is_local(url) and not url.startswith(("file:", "git:"))
    untimed = url.startswith(("http:", "https:")) or (may_ask and is_ssh)
    process = start(cwd, arguments, subprocess.DEVNULL, attended, timing)
    try:
        stderr = _follow(process, progress, None if untimed else patience)
    except (Empty, subprocess.TimeoutExpired):
        raise _timed_out(patience) from None
    finally:
        _stop(process)
    if process.returncode:
        raise _timed_out(patience) if "Operation too slow" in stderr else failure(stderr)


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
        progress(redact(re.split(r"[\r\n]", chunk.decode(errors="replace").strip())[-1]))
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
