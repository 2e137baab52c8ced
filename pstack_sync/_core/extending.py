"""A port's own declarations on top of its base's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import TypeVar

from pstack_sync._core.deltas import Delta
from pstack_sync._core.host_rules import ForbidRule
from pstack_sync._core.spec import Base, Capability, Spec
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.globs import Globs

T = TypeVar("T", bound=Delta | ForbidRule | Capability)


def on_top(own: Spec, base: Base) -> Spec:
    assert own.extends
    theirs = base.spec
    host = own if own.extends.names_a_host else theirs
    # What the base's package supplies, it supplies on the base's host.
    capabilities = [it if host.host == theirs.host else it._replace(provides=()) for it in theirs.capabilities]
    return replace(
        own,
        base=base,
        pin=theirs.pin,
        mounts={**theirs.mounts, **own.mounts},
        deltas=_by_id([delta for delta in theirs.deltas if delta.id not in own.dropped()], own.deltas),
        ignore=Globs((*theirs.ignore.patterns, *own.ignore.patterns)),
        host=host.host,
        own_host=host.own_host,
        tested_with={**theirs.tested_with, **own.tested_with},
        forbid=_by_id(theirs.forbid, own.forbid),
        allow=(*theirs.allow, *own.allow),
        capabilities=_by_id(capabilities, own.capabilities),
    )


def _by_id(theirs: Sequence[T], own: Sequence[T]) -> tuple[T, ...]:
    return tuple({it.id: it for it in (*theirs, *own)}.values())


def stale_drops(spec: Spec) -> Iterator[Finding]:
    known = [delta.id for delta in spec.base.spec.deltas] if spec.base else []
    for name in [name for name in spec.dropped() if name not in known]:
        assert spec.extends
        place = spec.extends.place
        step = "".join(f"Did you mean {it}?" for it in get_close_matches(name, known, 1, 0.8)) or "Delete it there."
        message = f"{place}: drop names {name}, and the base has no such delta. {step}"
        yield Finding(Code.STALE_DELTA, None, message, delta=name, declared=place)
