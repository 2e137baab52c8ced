"""One file through its deltas."""

from collections.abc import Callable, Iterable, Sequence

from pstack_sync._core.deltas import Delta
from pstack_sync._core.deltas.delta import NOTHING
from pstack_sync._core.render.rendered import Step
from pstack_sync._text.edits import Edit, splice, to_raw, view
from pstack_sync._values import limits
from pstack_sync._values.files import File


def translate(upstream: File, deltas: Sequence[Delta]) -> tuple[File, tuple[Step, ...]]:
    return through(upstream, lambda _: deltas)


def through(
    upstream: File, due: Callable[[Callable[[], str | None]], Iterable[Delta]]
) -> tuple[File, tuple[Step, ...]]:
    """`due` gives the deltas, and may ask at any time for the text as it is then."""
    data, mode, raw = upstream.data, upstream.mode, upstream.text()
    text = raw and view(raw)
    steps, most = [], limits.LISTED_EDITS

    def current() -> str | None:
        return text

    for delta in due(current):
        if raw and text and len(text) > most and (bulk := delta.in_bulk(raw, text, most)):
            steps.append(Step(delta.id, bulk[0], (Edit(0, len(raw), bulk[1]),), bulk[1] != raw))
            raw, text, last = bulk[1], view(bulk[1]), delta
            continue
        effect = delta.apply(upstream, mode, text)
        if effect is NOTHING:
            continue
        before = (raw, data, mode)
        edits: tuple[Edit, ...] = ()
        if effect.data is not None:
            data, old, raw = effect.data, raw, File(effect.data).text()
            edits = () if old is None or raw is None else (Edit(0, len(old), raw),)
        elif raw is not None:
            delta.enforce_size(len(text or "") + sum(len(edit.text) - edit.end + edit.start for edit in effect.edits))
            edits = to_raw(raw, effect.edits)
            old, raw = raw, splice(raw, edits)
            if len(edits) > max(limits.DENSE_EDITS, len(old) // 16):
                edits, most = (Edit(0, len(old), raw),), limits.DENSE_EDITS
        mode, last = effect.mode or mode, delta
        text = raw and view(raw)
        steps.append(Step(delta.id, effect.hits, edits, before != (raw, data, mode), effect.hides, effect.misfit))
    if not steps:
        return upstream, ()
    file = File(data if raw is None else raw.encode(), mode)
    last.enforce_size(len(file.data))  # characters were counted so far, and one may take several bytes
    return file, tuple(steps)


def received(upstream: File, deltas: Sequence[Delta]) -> str | None:
    """The text that a delta gets after these have run."""
    raw = translate(upstream, deltas)[0].text()
    return raw and view(raw)
