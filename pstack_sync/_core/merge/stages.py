"""One text through its deltas, with what each of them received and left."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from pstack_sync._core.deltas import Delta
from pstack_sync._core.provenance import Change, changes
from pstack_sync._core.render.translate import translate
from pstack_sync._text.diff import with_view
from pstack_sync._text.edits import view
from pstack_sync._text.rewording import rewording
from pstack_sync._values.files import File

Rewrites = Mapping[str, Sequence[Delta]]
"""By id, the deltas that take one's place. None at all retire it."""


class Stage(NamedTuple):
    """Both texts have LF endings and no BOM."""

    delta: Delta
    before: str
    after: str
    hits: int
    """0 if it changes nothing, or does not fit."""
    misfit: bool = False


def text_of(file: File | None) -> str | None:
    raw = file.text() if file else None
    return raw and view(raw)


def with_text(file: File, text: str) -> File:
    return File(with_view(file.text() or "", text).encode(), file.mode)


def stage(delta: Delta, text: str) -> Stage:
    file, steps = translate(File(text.encode()), [delta])
    if not steps:
        return Stage(delta, text, text, 0)
    return Stage(delta, text, text_of(file) or "", steps[0].hits * steps[0].changed, bool(steps[0].misfit))


def trace(text: str, chain: Iterable[Delta]) -> list[Stage]:
    stages: list[Stage] = []
    for delta in chain:
        stages.append(stage(delta, stages[-1].after if stages else text))
    return stages


def result(text: str, chain: Iterable[Delta]) -> str:
    for delta in chain:
        text = stage(delta, text).after
    return text


def rewritten(chain: Iterable[Delta], rewrites: Rewrites) -> list[Delta]:
    return [each for delta in chain for each in rewrites.get(delta.id, (delta,))]


def marks(stages: Iterable[Stage]) -> list[Change]:
    """Where in the last text each delta left its words."""
    return changes((it.delta.id, it.before, rewording(it.before, it.after)) for it in stages if it.before != it.after)
