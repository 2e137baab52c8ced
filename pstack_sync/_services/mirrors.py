"""Where a command reads upstream, the base and the other sources: at their URLs, or from a mirror."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from pstack_sync._adapters.declarations.load import base_from, known_base, read_base
from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._core.proof import Snapshot, Source, read_source
from pstack_sync._core.spec import Base, Spec
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError, UpstreamError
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
    named: Mapping[str, str] = MappingProxyType({})
    """By the name of the source."""

    def open(self, url: str, folder: Folder) -> "Upstream":
        from pstack_sync._adapters.git.upstream import Upstream  # a sync with a valid snapshot runs no git

        return Upstream(self.mirror or url, folder.root, self.progress)

    def open_base(self, pin: Source, folder: Folder) -> "Upstream":
        from pstack_sync._adapters.git.upstream import BaseRepository

        return BaseRepository(self.base or pin.url, folder.root, self.progress)

    def of(self, pin: Source) -> str | None:
        return self.named.get(pin.name) if pin.name else self.mirror

    def open_source(self, pin: Source, spec: Spec, folder: Folder) -> "Upstream":
        """Open one source of a spec. A base from another machine may not name a folder of this machine."""
        from pstack_sync._adapters.git.upstream import SourceRepository

        url = self.of(pin) or pin.url
        if spec.extends and not (pin.name and pin.name in spec.pins) and not self.of(pin) and _is_here(url):
            if not _is_here(home := self.base or spec.extends.url):
                what, option = (f"source {pin.name}", "--mirror") if pin.name else ("upstream", "--upstream")
                raise UpstreamError(f"The base gives a local path, {url}, as its {what}. Name a clone with {option}.")
            url = os.path.join(home.removeprefix("file://"), os.path.expanduser(url)) if is_local(url) else url
        return SourceRepository(pin.name, url, folder.root, self.progress) if pin.name else self.open(url, folder)

    def refuse_unknown(self, spec: Spec) -> None:
        for name in self.named:
            refuse_unknown_source(name, spec.sources, "--mirror")

    def fetch_base(self, pin: Source, folder: Folder, memo: Memo, held: Reader | None = None) -> Base:
        """Read a base, so that `load_spec` finds the base.

        An authentic copy in `held` or the folder needs no network.
        """

        def read() -> Base:
            vendored = read_base(pin, held or folder, memo)[0]
            return vendored or base_from(pin, partial(self.open_base(pin, folder).snapshot, pin.rev), memo)

        return known_base(pin, memo, read)


def refuse_unknown_source(name: str, sources: Sequence[Source], option: str) -> None:
    if name not in (known := [source.name for source in sources if source.name]):
        advice = f"Use one of: {', '.join(known)}." if known else "Add a source with add-source."
        raise ConfigError(f"{option} names {name}, and {paths.PORT_FILE} has no such source. {advice}")


def whole_snapshot(
    pins: Sequence[Source], disk: Reader, remote_of: Callable[[Source], "Upstream"], memo: Memo
) -> Snapshot:
    """Read every source. An authentic snapshot in `vendor/` needs no network."""

    def fetched(pin: Source) -> Snapshot:
        with pin.in_errors():
            return remote_of(pin).snapshot(pin.rev, pin.paths)

    return Snapshot.of(
        {pin: read_source(pin, disk, memo)[0] or memo.of(("fetched", pin), partial(fetched, pin)) for pin in pins}
    )


def _is_here(url: str) -> bool:
    return is_local(url) or url.lower().startswith("file:")


def named_upstream(typed: str | None, variable: str = VARIABLE) -> str | None:
    """Return the typed mirror, or else the mirror that the environment names."""
    return (os.environ.get(variable) if typed is None else typed) or None


def mirrors_from(
    start: Path, typed: str | None, progress: Callable[[str], None], base: str | None = None, named: Sequence[str] = ()
) -> Mirrors:
    """`named` has each `--mirror NAME=PATH` as it was typed."""

    def absolute(mirror: str) -> str:
        is_path = is_local(mirror) and not mirror.startswith("-")
        return os.path.abspath(start / os.path.expanduser(mirror)) if is_path else mirror

    by_name = {}
    for name, _, mirror in (pair.partition("=") for pair in named):
        if not (name and mirror) or "/" in name or ":" in name:
            raise ConfigError("--mirror takes NAME=PATH: a source's name, and a clone to read in place of its url.")
        by_name[name] = absolute(mirror)
    upstream, base = named_upstream(typed), named_upstream(base, BASE_VARIABLE)
    return Mirrors(upstream and absolute(upstream), progress, base and absolute(base), by_name)
