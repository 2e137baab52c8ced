"""The port that another builds on: which files of its commit count, and what they declare. None of it is trusted."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from pstack_sync._adapters.declarations.own import PORT_FILES, load_own, load_settings
from pstack_sync._core import baselines
from pstack_sync._core.deltas import Delta
from pstack_sync._core.proof import Wanted
from pstack_sync._core.snapshot import OF_BASE, Snapshot
from pstack_sync._core.spec import Base, Pin, Spec
from pstack_sync._values import paths
from pstack_sync._values.changes import Overlay
from pstack_sync._values.errors import ConfigError, PortError
from pstack_sync._values.files import Reader, Tree
from pstack_sync._values.findings import Finding
from pstack_sync._values.memo import Memo
from pstack_sync._values.urls import redact

Take = Callable[[tuple[str, ...], Wanted], Snapshot]
"""Gives the wanted files at and below some paths of the base's commit."""

_DECLARED = (paths.DELTAS, paths.ACCEPTED)


class _TamperedError(Exception):
    """Its arguments are the findings."""


def known_base(pin: Pin, memo: Memo, read: Callable[[], Base]) -> Base:
    """A commit's id stands for all its bytes, so a run needs to read it only once."""
    return memo.of(("base", pin.rev), read)


def read_base(pin: Pin, reader: Reader, memo: Memo) -> tuple[Base | None, list[Finding]]:
    """The vendored base if every file of it is authentic, and whatever is wrong with the copy."""

    def take(tops: tuple[str, ...], wanted: Wanted) -> Snapshot:
        copy = OF_BASE.read(pin._replace(paths=tops), reader, memo, wanted)
        if copy.snapshot is None:
            raise _TamperedError(*copy.findings)
        return copy.snapshot

    try:
        base = base_from(pin, take, memo)
    except _TamperedError as error:
        return None, list(error.args)
    return known_base(pin, memo, lambda: base), list(OF_BASE.surplus(base.listing, reader, memo))


def base_from(pin: Pin, take: Take, memo: Memo) -> Base:
    """Only its declarations say which files it keeps by hand, so a base that has any is read twice."""

    def declares(path: str) -> bool:
        return (paths.within(path, paths.DELTAS) or path == paths.ACCEPTED) and not paths.is_clutter(path)

    snapshot = take(_DECLARED, declares)
    with _about(pin):
        spec = memo.of(("declared in base", pin.rev), lambda: _declared(_vendored(snapshot.files), memo))
        stored = snapshot.files.get(paths.ACCEPTED)
        accepted = baselines.parse(stored) if stored else None

    def keeps(path: str) -> bool:
        return paths.within(path, spec.output) and not spec.skips(path) and spec.keeps(paths.below(path, spec.output))

    if tops := {paths.join(spec.output, top) for add in spec.adds() for top in add.kept.tops()}:
        snapshot = take((*_DECLARED, *sorted(tops)), lambda path: declares(path) or keeps(path))
        kept = _vendored({path: file for path, file in snapshot.files.items() if keeps(path)})
        spec = replace(spec, deltas=tuple(_holding(spec, kept)))
    return Base(spec, snapshot.listing, _vendored(snapshot.files), accepted)


def _holding(spec: Spec, kept: Tree) -> Iterator[Delta]:
    """Two deltas may keep one file by hand, and only one can copy it."""
    for delta in spec.deltas:
        yield (held := delta.holding(paths.join(paths.BASE, spec.output), kept))
        kept = {path: file for path, file in kept.items() if path not in held.sources} if held is not delta else kept


def _vendored(files: Tree) -> Tree:
    return {f"{paths.BASE}/{path}": file for path, file in files.items()}


def _declared(files: Tree, memo: Memo) -> Spec:
    reader = Overlay(None, files)
    if not any(f"{paths.BASE}/{name}" in files for name in PORT_FILES):
        raise ConfigError(f"It is no port: it has no {paths.PORT_FILE}. Name the repository of one.")
    if further := load_settings(reader, memo, paths.BASE).extends:
        raise ConfigError(f"It extends another port itself, and one level is all. Extend {further.pin.url} instead.")
    return load_own(reader, memo, paths.BASE)


@contextmanager
def _about(pin: Pin) -> Iterator[None]:
    """Its files are named as they are in its own repository, since they may not have been vendored."""
    try:
        yield
    except PortError as error:
        lead = f"The base {redact(pin.url)} at {pin.rev[:7]} cannot be used. "
        raise type(error)(*[lead + it.replace(f"{paths.BASE}/", "") for it in error.messages]) from None
