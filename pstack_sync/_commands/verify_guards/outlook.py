"""All that the checker must say of a mutant, with what follows from a changed declaration."""

from collections.abc import Sequence
from typing import NamedTuple

from pstack_sync._adapters.declarations import load_spec
from pstack_sync._commands.verify_guards.mutant import Expected, Mutant, Original
from pstack_sync._core import lock
from pstack_sync._core.render import render_once
from pstack_sync._core.snapshot import Snapshot
from pstack_sync._values import paths
from pstack_sync._values.changes import Overlay
from pstack_sync._values.errors import PortError
from pstack_sync._values.findings import Code
from pstack_sync._values.memo import Memo


class Outlook(NamedTuple):
    expected: Sequence[Expected]
    refusal: str = ""
    """The error that it must give instead, if the changed port cannot be rendered at all."""


def outlook_of(mutant: Mutant, port: Original, snapshot: Snapshot, memo: Memo) -> Outlook | None:
    """None if the mutant changes neither the render nor the lock."""
    if not mutant.rerenders:
        return Outlook(mutant.expected)
    spec = load_spec(Overlay(None, {**port.files, **mutant.changes}), memo)
    try:
        rendered = render_once(spec, snapshot, memo)
    except PortError as error:
        return Outlook(mutant.expected, str(error))
    before, after = port.rendered.files, rendered.files
    stale = [
        Expected(Code.OUTDATED, path) for path in before if path not in after or after[path].file != before[path].file
    ]
    new = [Expected(Code.MISSING, path) for path in after if port.at(path) not in port.files]
    dumped = memo.of(("lock of", spec.digest), lambda: lock.dump(spec, snapshot, rendered))
    same_lock = dumped == port.files[paths.LOCK].data.replace(b"\r\n", b"\n")
    return Outlook([*mutant.expected, *stale, *new]) if stale or new or not same_lock else None
