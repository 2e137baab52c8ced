"""The process around one command."""

import gc
import io
import os
import sys
from contextlib import suppress


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8" and not sys.flags.utf8_mode:
        # Git's names are UTF-8 whatever the locale, and only at its start can Python be told so.
        os.environ.setdefault("PYTHONIOENCODING", sys.stdout.encoding)
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # A run makes few cycles, and the default has it look for them all the time, during the imports too.
    gc.set_threshold(100_000)
    from pstack_sync._cli.app import run

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    status = run(sys.argv[1:])
    # Everything is written and closed by now. Python's own exit would take a twentieth of a verify to free it all.
    for stream in (sys.stdout, sys.stderr):
        with suppress(BrokenPipeError):
            stream.flush()
    os._exit(status)
