"""Where a command reads upstream."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pstack_sync._adapters.workspace import Folder
from pstack_sync._values.urls import is_local

if TYPE_CHECKING:
    from pstack_sync._adapters.git.upstream import Upstream

VARIABLE = "PSTACK_SYNC_UPSTREAM"


@dataclass(frozen=True)
class Source:
    """Where to read upstream, if not at the port's `url`."""

    mirror: str | None = None
    progress: Callable[[str], None] = lambda _: None

    def open(self, url: str, folder: Folder) -> "Upstream":
        from pstack_sync._adapters.git.upstream import Upstream  # a sync with a valid snapshot runs no git

        return Upstream(self.mirror or url, folder.root, self.progress)


def named_upstream(typed: str | None) -> str | None:
    """The environment's stands in for one that is not given."""
    return (os.environ.get(VARIABLE) if typed is None else typed) or None


def source_from(start: Path, typed: str | None, progress: Callable[[str], None]) -> Source:
    mirror = named_upstream(typed)
    if mirror and is_local(mirror) and not mirror.startswith("-"):
        mirror = os.path.abspath(start / os.path.expanduser(mirror))
    return Source(mirror, progress)
