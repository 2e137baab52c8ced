"""Where a command reads upstream and the base: at their URLs, or from a mirror."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pstack_sync._adapters.declarations.load import base_from, known_base, read_base
from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._core.proof import Source
from pstack_sync._core.spec import Base, Spec
from pstack_sync._values.errors import UpstreamError
from pstack_sync._values.files import Reader
from pstack_sync._values.memo import Memo
from pstack_sync._values.urls import is_local

if TYPE_CHECKING:
    from pstack_sync._adapters.git.upstream import Upstream


VARIABLE = "PSTACK_SYNC_UPSTREAM"
BASE_VARIABLE = "PSTACK_SYNC_BASE"


class Mirrors(NamedTuple):
    """Where to read them, if not at their `url`."""

    mirror: str | None = None
    progress: Callable[[str], None] = lambda _: None
    base: str | None = None

    def open(self, url: str, folder: Folder) -> "Upstream":
        from pstack_sync._adapters.git.upstream import Upstream  # a sync with a valid snapshot runs no git

        return Upstream(self.mirror or url, folder.root, self.progress)

    def open_base(self, pin: Source, folder: Folder) -> "Upstream":
        from pstack_sync._adapters.git.upstream import BaseRepository

        return BaseRepository(self.base or pin.url, folder.root, self.progress)

    def upstream_of(self, spec: Spec, folder: Folder) -> "Upstream":
        """Open the upstream of a spec. A base from another machine may not name a folder of this machine."""
        url = spec.upstream.url
        if spec.extends and not self.mirror and _is_here(url):
            if not _is_here(home := self.base or spec.extends.url):
                raise UpstreamError(
                    f"The base gives a local path, {url}, as its upstream. Name a clone with --upstream."
                )
            url = os.path.join(home.removeprefix("file://"), os.path.expanduser(url)) if is_local(url) else url
        return self.open(url, folder)

    def fetch_base(self, pin: Source, folder: Folder, memo: Memo, held: Reader | None = None) -> Base:
        """Read a base, so that `load_spec` finds the base.

        An authentic copy in `held` or the folder needs no network.
        """

        def read() -> Base:
            vendored = read_base(pin, held or folder, memo)[0]
            return vendored or base_from(pin, partial(self.open_base(pin, folder).snapshot, pin.rev), memo)

        return known_base(pin, memo, read)


def _is_here(url: str) -> bool:
    return is_local(url) or url.lower().startswith("file:")


def named_upstream(typed: str | None, variable: str = VARIABLE) -> str | None:
    """Return the typed mirror, or else the mirror that the environment names."""
    return (os.environ.get(variable) if typed is None else typed) or None


def mirrors_from(start: Path, typed: str | None, progress: Callable[[str], None], base: str | None = None) -> Mirrors:
    def absolute(mirror: str | None) -> str | None:
        is_path = mirror and is_local(mirror) and not mirror.startswith("-")
        return os.path.abspath(start / os.path.expanduser(mirror)) if mirror and is_path else mirror

    return Mirrors(absolute(named_upstream(typed)), progress, absolute(named_upstream(base, BASE_VARIABLE)))
