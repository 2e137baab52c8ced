"""A diff laid out for reading: each change with some words around it, and the rest folded."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from pstack_sync._commands.parity_report.changes import Change, Diff
from pstack_sync._commands.parity_report.risks import Marks
from pstack_sync._text.edits import view
from pstack_sync._values.findings import plural

_CONTEXT = 110

Runs = list[tuple[str, bool]]
"""Text, cut where it is marked or stops being so."""


class Shown(NamedTuple):
    change: Change
    old: Runs
    new: Runs
    ends_line: bool
    """Its last newline is held back, so that its tags stay on its line."""


class Hunk(NamedTuple):
    line: int
    parts: list[str | Shown]


class Gap(NamedTuple):
    text: str
    label: str
    """For a long one, which is folded."""


def hunks(diff: Diff) -> Iterator[Hunk | Gap]:
    old, new = diff.texts()
    parts: list[str | Shown] = []
    at = line = 0
    for change in [*diff.changes, None] if diff.changes else ():
        between = _slice(new, at, change.start if change else len(new))
        if parts and change and "\n" not in between and len(between) < 3 * _CONTEXT:
            parts.append(between)
        else:
            head, middle, tail = _cut(between, bool(parts), bool(change))
            if parts:
                yield Hunk(line, [*parts, head])
            if middle.strip():
                folded = len(middle) >= _CONTEXT
                yield Gap(middle.strip("\n"), plural(len(middle.split()), "unchanged word") if folded else "")
            parts, line = [tail], change.line - tail.count("\n") if change else 0
        if change:
            parts.append(shown(old, new, change))
            at = change.end


def shown(old: str, new: str, change: Change) -> Shown:
    marks = change.risk or ("", (), ())
    gone = _runs(old, change.old_start, change.old_end, marks[1])
    come = _runs(new, change.start, change.end, marks[2])
    ends_line = all(side[-1][0].endswith("\n") for side in (gone, come) if side)
    if ends_line:
        gone, come = ([*side[:-1], (side[-1][0][:-1], side[-1][1])] if side else side for side in (gone, come))
    return Shown(change, gone, come, ends_line)


def _slice(text: str, start: int, end: int) -> str:
    return view(text[start : end - (end > start and text[end - 1 : end + 1] == "\r\n")])


def _runs(text: str, start: int, end: int, marks: Marks) -> Runs:
    if not text[start:end].strip():  # a line break alone could not be seen
        return [(_slice(text, start, end).replace("\n", "¶\n"), False)] if end > start else []
    cuts = [start, *[start + at for mark in marks for at in mark], end]
    runs = [(_slice(text, *bounds), index % 2 == 1) for index, bounds in enumerate(pairwise(cuts))]
    return [run for run in runs if run[0]]


def _cut(text: str, after_change: bool, before_change: bool) -> tuple[str, str, str]:
    """Upstream's lines are whole paragraphs, so the context is some words and not some lines."""
    head = text[:_CONTEXT].partition("\n")[0] if after_change else ""
    head = head.rpartition(" ")[0] if len(head) == _CONTEXT else head
    rest = text[len(head) :]
    # A change that starts a line gets the end of the line before it.
    tail = rest[max(rest.rstrip("\n").rfind("\n") + 1, len(rest) - _CONTEXT) :].lstrip("\n") if before_change else ""
    tail = tail.partition(" ")[2] if len(tail) == _CONTEXT else tail
    return head, rest[: len(rest) - len(tail)], tail
