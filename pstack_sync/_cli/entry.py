"""The process around one command."""

import gc
import io
import sys


def main() -> None:
    # A run makes few cycles, and the default has it look for them all the time, during the imports too.
    gc.set_threshold(100_000)
    from pstack_sync._cli.app import run

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    status = run(sys.argv[1:])
    gc.freeze()  # or the exit walks every object once more
    sys.exit(status)
