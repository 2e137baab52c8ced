"""Which delta made each change between an upstream text and the shipped one."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pstack_sync._core.render import Shipped
from pstack_sync._text.diff import is_near, word_edits
from pstack_sync._text.edits import Edit, splice


class Change(NamedTuple):
    """Upstream's `[old_start:old_end]` became the shipped text's `[start:end]`."""

    old_start: int
    old_end: int
    start: int
    end: int
    deltas: tuple[str, ...]


def history(item: Shipped) -> Iterator[tuple[str, str, Sequence[Edit]]]:
    """Each delta that edited a text file, with the text that it received and its edits."""
    text = item.original.text() if item.original else None
    if text is None or item.file.text() is None:
        return
    for step in item.steps:
        if step.edits:
            yield step.delta, text, step.edits
            text = splice(text, step.edits)


def changes(steps: Iterable[tuple[str, str, Sequence[Edit]]]) -> list[Change]:
    """In order, and cut down to the words that differ."""
    found: list[Change] = []
    for delta, text, edits in steps:
        narrow = [
            Edit(edit.start + start, edit.start + end, words)
            for edit in edits
            for start, end, words in word_edits(text[edit.start : edit.end], edit.text)
        ]
        found = list(_composed(found, narrow, delta))
    return found


def reach(item: Shipped) -> list[Change]:
    """All the text that deltas wrote, with the words of upstream's that they only repeat."""
    found: list[Change] = []
    for delta, _, edits in history(item):
        found = list(_composed(found, edits, delta))
    return found


def phrases(item: Shipped) -> list[Change]:
    """A file's changes as people read them: a rewritten sentence that happens to keep "the" is still one."""
    text = item.file.text() or ""
    found: list[Change] = []
    for change in changes(history(item)):
        if found and found[-1].deltas == change.deltas and is_near(text, found[-1].end, change.start):
            found[-1] = found[-1]._replace(old_end=change.old_end, end=change.end)
        else:
            found.append(change)
    return found


def _composed(earlier: Sequence[Change], edits: Sequence[Edit], delta: str) -> Iterator[Change]:
    # Each part is a range of the text in between, with how much it grew before and how much it grows now.
    parts = [(it.start, it.end, it.end - it.start - (it.old_end - it.old_start), 0, it.deltas) for it in earlier]
    parts += [(it.start, it.end, 0, len(it.text) - (it.end - it.start), (delta,)) for it in edits]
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
        yield Change(old_start, end - grown, new_start, end + growing, in_order)
