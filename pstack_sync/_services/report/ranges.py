"""Finding ranges in a trace, and following them through it. Each range that is asked for is one of the old text."""

from bisect import bisect_left
from collections.abc import Sequence

from pstack_sync._core.provenance import TracedChange

Trace = Sequence[TracedChange]
"""The changes from one text to another, in order."""


def flipped(trace: Trace) -> Trace:
    """Return the trace that leads back."""
    return [TracedChange(step.start, step.end, step.old_start, step.old_end, step.deltas) for step in trace]


def touching(trace: Trace, start: int, end: int) -> Trace:
    """Return the changes that overlap a range or border on it."""
    first = last = bisect_left(trace, start, key=lambda step: step.old_end)
    while last < len(trace) and trace[last].old_start <= end:
        last += 1
    return trace[first:last]


def overlapping(trace: Trace, start: int, end: int, borders: bool = False) -> Trace:
    """Return the changes that overlap a range. With `borders`, an empty range overlaps what it borders on."""
    return [
        step
        for step in touching(trace, start, end)
        if (step.old_start < end and start < step.old_end)
        or (borders and (start == end or step.old_start == step.old_end))
    ]


def inside(trace: Trace, start: int, end: int) -> Trace:
    return [step for step in touching(trace, start, end) if start <= step.old_start and step.old_end <= end]


def projected(trace: Trace, start: int, end: int) -> tuple[int, int]:
    """Return what a range becomes. A change that the range overlaps comes whole, and an insertion at its edge not."""
    before = bisect_left(trace, start + 1, key=lambda step: step.old_end)  # these end at the start, or earlier
    low = start + (trace[before - 1].end - trace[before - 1].old_end if before else 0)
    if before < len(trace) and trace[before].old_start < start:
        low = trace[before].start
    reached = bisect_left(trace, end, key=lambda step: step.old_start)  # these start before the end
    high = trace[reached - 1].end + max(0, end - trace[reached - 1].old_end) if reached else end
    return min(low, high), max(low, high)
