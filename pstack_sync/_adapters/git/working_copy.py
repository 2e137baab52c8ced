"""What the repository that holds the port ignores."""

import os
from collections.abc import Iterable
from pathlib import Path

from pstack_sync._adapters.git.process import GitError, run


def ignored(root: Path, paths: Iterable[str]) -> dict[str, str]:
    """The paths that git would leave out of a commit, each with the ignore file that says so."""
    try:
        answer = run(
            root,
            "check-ignore",
            "--verbose",
            "-z",
            "--stdin",
            stdin=b"".join(os.fsencode(f"./{path}\0") for path in paths),
        )
    except GitError:  # none is ignored, or this is no repository
        return {}
    fields = os.fsdecode(answer).split("\0")
    rows = [fields[at : at + 4] for at in range(0, len(fields) - 1, 4)]
    return {path.removeprefix("./"): source for source, _, pattern, path in rows if not pattern.startswith("!")}
