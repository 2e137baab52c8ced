"""One file through its deltas."""

from collections.abc import Sequence

from pstack_sync._core.deltas import Delta
from pstack_sync._core.deltas.delta import NOTHING
from pstack_sync._core.render.rendered import Step
from pstack_sync._text.edits import Edit, splice, to_raw, view
from pstack_sync._values import limits
from pstack_sync._values.files import File


def translate(upstream: File, deltas: Sequence[Delta]) -> tuple[File, tuple[Step, ...]]:
    data, mode, raw = upstream.data, upstream.mode, upstream.text()
    text = raw and view(raw)
    steps, most = [], limits.LISTED_EDITS
    for delta in deltas:
        if raw and text and len(text) > most and (bulk := delta.in_bulk(raw, text, most)):
            steps.append(Step(delta.id, bulk[0], (Edit(0, len(raw), bulk[1]),), bulk[1] != raw))
            raw, text = bulk[1], view(bulk[1])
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
        mode = effect.mode or mode
        text = raw and view(raw)
        steps.append(Step(delta.id, effect.hits, edits, before != (raw, data, mode), effect.hides, effect.misfit))
    if not steps:
        return upstream, ()
    file = File(data if raw is None else raw.encode(), mode)
    if len(file.data) > limits.FILE_BYTES:  # characters were counted so far, and one may take several bytes
        next(delta for delta in deltas if delta.id == steps[-1].delta).enforce_size(len(file.data))
    return file, tuple(steps)


def received(upstream: File, deltas: Sequence[Delta]) -> str | None:
    """The text that a delta gets after these have run."""
    raw = translate(upstream, deltas)[0].text()
    return raw and view(raw)
