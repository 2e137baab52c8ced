"""Load a spec: the port's own layer, on top of the vendored base if the port extends another port."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from pstack_sync._adapters.declarations.hosts import host_of
from pstack_sync._adapters.declarations.layer import PORT_FILES, load_own, load_settings, wrong_provides
from pstack_sync._core import baselines
from pstack_sync._core.deltas.delta import Delta
from pstack_sync._core.proof import OF_BASE, Snapshot, Source, Wanted
from pstack_sync._core.spec import Base, Spec, stack
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError, PortError
from pstack_sync._values.files import Overlay, Reader, Tree
from pstack_sync._values.findings import Finding
from pstack_sync._values.memo import Memo
from pstack_sync._values.urls import redact

Take = Callable[[tuple[str, ...], Wanted], Snapshot]
"""Gives the wanted files at and below some paths of the base's commit."""

_DECLARED = (paths.DELTAS, paths.ACCEPTED)


def load_spec(reader: Reader, memo: Memo) -> Spec:
    """Read all declarations. The base comes from its vendored copy, unless this run has read the base already."""
    own = load_own(reader, memo)
    if not (extends := own.extends):
        return own

    def vendored() -> Base:
        base, findings = read_base(extends, reader, memo)
        if base is None:
            raise ConfigError(f"The base at {extends.rev[:7]} is not vendored as it should be. {findings[0].message}")
        return base

    def layered() -> Spec:
        from pstack_sync._core.supplies import without_lapsed  # it loads the scanner, which a plain verify does without

        base = known_base(extends, memo, vendored)
        spec = stack([base.layer, own.top], base)
        for name in {source.name for source in base.layer.sources} & {source.name for source in own.sources}:
            raise ConfigError(f"The base has a source called {name} too. Give the port's source another name.")
        wrong_provides(spec).refuse()
        return without_lapsed(spec, host_of(spec).rules) if spec.provided() else spec

    return memo.of(("layered", own.digest), layered)


class _TamperedError(Exception):
    """Its arguments are the findings."""


def known_base(pin: Source, memo: Memo, read: Callable[[], Base]) -> Base:
    """Read a base once in a run. A commit's id stands for all the commit's bytes."""
    return memo.of(("base", pin.rev), read)


def read_base(pin: Source, reader: Reader, memo: Memo) -> tuple[Base | None, list[Finding]]:
    """Return the vendored base if every file is authentic, and the findings about the copy."""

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


def base_from(pin: Source, take: Take, memo: Memo) -> Base:
    """Read a base. Only the declarations say which files are kept by hand, so a base with such files is read twice."""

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
    return Base(replace(spec.top, deltas=spec.deltas), snapshot.listing, _vendored(snapshot.files), accepted)


def _holding(spec: Spec, kept: Tree) -> Iterator[Delta]:
    """Make each hand-kept file a copy. Two deltas may keep one file, and only the first delta copies that file."""
    for delta in spec.deltas:
        yield (held := delta.holding(paths.join(paths.BASE, spec.output), kept))
        kept = {path: file for path, file in kept.items() if path not in held.copied} if held is not delta else kept


def _vendored(files: Tree) -> Tree:
    return {f"{paths.BASE}/{path}": file for path, file in files.items()}


def _declared(files: Tree, memo: Memo) -> Spec:
    reader = Overlay(None, files)
    if not any(f"{paths.BASE}/{name}" in files for name in PORT_FILES):
        raise ConfigError(f"It is no port: it has no {paths.PORT_FILE}. Name a port's repository.")
    if further := load_settings(reader, memo, paths.BASE).extends:
        raise ConfigError(
            f"It extends another port itself, and only one level is supported. Extend {redact(further.url)} instead."
        )
    return load_own(reader, memo, paths.BASE)


@contextmanager
def _about(pin: Source) -> Iterator[None]:
    """Say in errors that the base is at fault, with paths as they are in the base's own repository."""
    try:
        yield
    except PortError as error:
        lead = f"The base {redact(pin.url)} at {pin.rev[:7]} cannot be used. "
        raise type(error)(*[lead + message.replace(f"{paths.BASE}/", "") for message in error.messages]) from None
