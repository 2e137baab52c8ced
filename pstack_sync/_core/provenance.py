"""Which delta made each change between an upstream text and the shipped text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from pstack_sync._core.deltas.delta import Delta
from pstack_sync._core.render import Shipped, translate
from pstack_sync._text.diff import is_near, with_view, word_diff
from pstack_sync._text.edits import Edit, splice, view
from pstack_sync._values.files import File


class TracedChange(NamedTuple):
    """Upstream's `[old_start:old_end]` became the shipped text's `[start:end]`."""

    old_start: int
    old_end: int
    start: int
    end: int
    deltas: tuple[str, ...]


def edit_history(item: Shipped) -> Iterator[tuple[str, str, Sequence[Edit]]]:
    """Yield each delta that edited a text file, with the text that the delta received and the edits."""
    text = item.original.text() if item.original else None
    if text is None or item.file.text() is None:
        return
    for step in item.steps:
        if step.edits:
            yield step.delta, text, step.edits
            text = splice(text, step.edits)


def trace_changes(steps: Iterable[tuple[str, str, Sequence[Edit]]]) -> list[TracedChange]:
    """Return the changes in order, cut down to the words that differ."""
    found: list[TracedChange] = []
    for delta, text, edits in steps:
        narrow = [
            Edit(edit.start + start, edit.start + end, words)
            for edit in edits
            for start, end, words in word_diff(text[edit.start : edit.end], edit.text)
        ]
        found = list(_composed(found, narrow, delta))
    return found


def chained(traces: Iterable[Sequence[TracedChange]]) -> list[TracedChange]:
    """Return where the first and the last text of some steps may differ. Each step starts from the one before."""
    found: list[TracedChange] = []
    for trace in traces:
        edits = [Edit(change.old_start, change.old_end, " " * (change.end - change.start)) for change in trace]
        found = list(_composed(found, edits, ""))
    return found


def written_ranges(item: Shipped) -> list[TracedChange]:
    """Return all the text that deltas wrote, including upstream's words that a delta only repeats."""
    found: list[TracedChange] = []
    for delta, _, edits in edit_history(item):
        found = list(_composed(found, edits, delta))
    return found


def traced_phrases(item: Shipped) -> list[TracedChange]:
    """Return a file's changes as people read them: a rewritten sentence that keeps "the" is still one change."""
    text = item.file.text() or ""
    found: list[TracedChange] = []
    for change in trace_changes(edit_history(item)):
        if found and found[-1].deltas == change.deltas and is_near(text, found[-1].end, change.start):
            found[-1] = found[-1]._replace(old_end=change.old_end, end=change.end)
        else:
            found.append(change)
    return found


def _composed(earlier: Sequence[TracedChange], edits: Sequence[Edit], delta: str) -> Iterator[TracedChange]:
    # Each part is a range of the text in between, with how much it grew before and how much it grows now.
    parts = [
        (change.start, change.end, change.end - change.start - (change.old_end - change.old_start), 0, change.deltas)
        for change in earlier
    ]
    parts += [(edit.start, edit.end, 0, len(edit.text) - (edit.end - edit.start), (delta,)) for edit in edits]
    parts.sort(key=lambda part: part[:2])
    grown = growing = index = 0
    while index < len(parts):
        first, start, end = index, *parts[index][:2]
        old_start, new_start = start - grown, start + growing
        ids: tuple[str, ...] = ()
        while index < len(parts) and (index == first or parts[index][0] < end):
            _, stop, before, now, names = parts[index]
            end, grown, growing, index = max(end, stop), grown + before, growing + now, index + 1
            ids += tuple(name for name in names if name not in ids)
        in_order = tuple(sorted(ids, key=lambda name: name == delta))
        yield TracedChange(old_start, end - grown, new_start, end + growing, in_order)


Rewrites = Mapping[str, Sequence[Delta]]
"""For each delta's id, the deltas that replace that delta. An empty list retires the delta."""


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


def apply_delta(delta: Delta, text: str) -> Stage:
    file, steps = translate(File(text.encode()), [delta])
    if not steps:
        return Stage(delta, text, text, 0)
    return Stage(delta, text, text_of(file) or "", steps[0].hits * steps[0].changed, bool(steps[0].misfit))


def run_chain(text: str, chain: Iterable[Delta]) -> list[Stage]:
    stages: list[Stage] = []
    for delta in chain:
        stages.append(apply_delta(delta, stages[-1].after if stages else text))
    return stages


def translated(text: str, chain: Iterable[Delta]) -> str:
    for delta in chain:
        text = apply_delta(delta, text).after
    return text


def rewritten(chain: Iterable[Delta], rewrites: Rewrites) -> list[Delta]:
    return [each for delta in chain for each in rewrites.get(delta.id, (delta,))]


def stage_changes(stages: Iterable[Stage]) -> list[TracedChange]:
    """Return where in the last text each delta left its words."""
    return trace_changes(
        (stage.delta.id, stage.before, word_diff(stage.before, stage.after))
        for stage in stages
        if stage.before != stage.after
    )


Intents = Mapping[str, Stage]
"""What each delta that may be rewritten did to the text that it was written for."""
