"""Differences between two texts, by line and by word, in near-linear time."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, pairwise

from pstack_sync._text.edits import Edit, excerpt, line_at, lines, splice, to_raw, view

Block = tuple[int, int, int, int]
"""`a[0:1]` became `b[2:3]`."""

ALIKE = 0.5
"""The likeness from which two texts count as versions of one."""

PHRASE = 20
"""Edits this many characters apart, or fewer, read better as one."""

_TOKEN = re.compile(r"\w+ ?|\n|[^\S\n]+|[^\w\s] ?")
# difflib is quadratic or worse, so it only gets gaps of up to this many pairs.
_SMALL = 40_000
_RESYNC = 40


def blocks(a: Sequence[str], b: Sequence[str]) -> list[Block]:
    """Patience diff: split at items that occur once on each side, and compare the gaps closely."""
    found: list[Block] = []
    gaps = [(0, len(a), 0, len(b))]
    while gaps:
        i, i_end, j, j_end = gaps.pop()
        while i < i_end and j < j_end and a[i] == b[j]:
            i, j = i + 1, j + 1
        while i < i_end and j < j_end and a[i_end - 1] == b[j_end - 1]:
            i_end, j_end = i_end - 1, j_end - 1
        left, right = a[i:i_end], b[j:j_end]
        if not left or not right:
            found += [(i, i_end, j, j_end)] if left or right else []
        elif len(left) * len(right) > _SMALL and (anchors := _anchors(left, right)):
            edges = [(-1, -1), *anchors, (len(left), len(right))]
            gaps += [
                (i + x + 1, i + next_x, j + y + 1, j + next_y)
                for (x, y), (next_x, next_y) in pairwise(edges)
                if next_x - x > 1 or next_y - y > 1
            ]
        else:
            found += [(i + p, i + q, j + r, j + s) for p, q, r, s in _without_anchors(left, right)]
    return sorted(found)


def _anchors(a: Sequence[str], b: Sequence[str]) -> list[tuple[int, int]]:
    """The longest run of unique items that stand in the same order on both sides."""
    in_a, in_b = Counter(a), Counter(b)
    where = {item: y for y, item in enumerate(b) if in_b[item] == 1 and in_a[item] == 1}
    pairs = [(x, where[item]) for x, item in enumerate(a) if item in where]
    tails: list[int] = []
    ranks = []
    for _, y in pairs:
        rank = bisect_left(tails, y)
        tails[rank : rank + 1] = [y]
        ranks.append(rank)
    run: list[tuple[int, int]] = []
    for pair, rank in zip(reversed(pairs), reversed(ranks), strict=True):
        if rank == len(tails) - len(run) - 1:
            run.append(pair)
    return run[::-1]


def _without_anchors(a: Sequence[str], b: Sequence[str]) -> Iterator[Block]:
    if len(a) * len(b) <= _SMALL:
        for tag, *block in SequenceMatcher(None, a, b, autojunk=False).get_opcodes():
            if tag != "equal":
                yield (block[0], block[1], block[2], block[3])
        return
    # Long and repetitive: after each difference, skip to the nearest place where both sides agree.
    i = j = 0
    while i < len(a) or j < len(b):
        if a[i : i + 1] == b[j : j + 1]:
            i, j = i + 1, j + 1
            continue
        skips = ((i + x, j + far - x) for far in range(1, _RESYNC) for x in range(far + 1))
        near = (at for at in skips if at[0] <= len(a) and at[1] <= len(b))
        p, q = next(((p, q) for p, q in near if a[p : p + 3] == b[q : q + 3]), (len(a), len(b)))
        yield (i, p, j, q)
        i, j = p, q


def _as_edits(a: Sequence[str], b: Sequence[str], offset: int) -> list[Edit]:
    starts = list(accumulate(map(len, a), initial=offset))
    return [Edit(starts[i], starts[i_end], "".join(b[j:j_end])) for i, i_end, j, j_end in blocks(a, b)]


def word_edits(old: str, new: str) -> list[Edit]:
    """Edits of whole words that turn `old` into `new`."""
    edits = []
    for start, end, text in _as_edits(lines(old), lines(new), 0):
        edits += _as_edits(_TOKEN.findall(old[start:end]), _TOKEN.findall(text), start)
    return edits


def with_view(raw: str, text: str) -> str:
    """`raw` with another text, in its own line endings and with its BOM."""
    return splice(raw, to_raw(raw, word_edits(view(raw), text))) if raw != view(raw) else text


def is_near(text: str, end: int, start: int) -> bool:
    """Whether what ends at one place and what starts at a later one belong to one phrase."""
    return start - end <= PHRASE and "\n" not in text[end:start]


def joined(text: str, edits: Sequence[Edit], gap: int) -> list[Edit]:
    """Edits with at most `gap` characters of one line between them, as one."""
    groups: list[list[Edit]] = []
    for edit in edits:
        at = groups[-1][-1].end if groups else None
        if at is not None and edit.start - at <= gap and "\n" not in text[at : edit.start]:
            groups[-1] += [Edit(at, edit.start, text[at : edit.start]), edit]
        else:
            groups.append([edit])
    return [Edit(group[0].start, group[-1].end, "".join(edit.text for edit in group)) for group in groups]


def follow(edits: Sequence[Edit], start: int, end: int) -> tuple[int, int]:
    """Where a range lies once the edits are made. An edit that reaches into it is taken in whole."""
    before = inside = 0
    low, high = start, end
    for edit in edits:
        growth = len(edit.text) - (edit.end - edit.start)
        if edit.end <= start:
            before += growth
        elif edit.start < end:
            low, high, inside = min(low, edit.start), max(high, edit.end), inside + growth
    return low + before, high + before + inside


def word_changes(old: str, new: str) -> tuple[int, int, int]:
    """How many words `old` has, how many of them `new` lacks, and how many `new` adds."""
    a, b = re.findall(r"\w+", old), re.findall(r"\w+", new)
    changed = blocks(a, b)
    return (
        len(a),
        sum(block[1] - block[0] for block in changed),
        sum(block[3] - block[2] for block in changed),
    )


def likeness(old: str, new: str) -> float:
    """The share of the longer text's words that both have, in order."""
    words, removed, added = word_changes(old, new)
    return (words - removed) / max(words, words - removed + added, 1)


def short_diff(old: str, new: str, most: int = 3) -> tuple[int, str]:
    """The first line of `new` that differs, and the first few differences, each cut down to what changed."""
    changes = _as_edits(lines(old), lines(new), 0)
    shown = []
    for start, end, text in changes[:most]:
        first = word_edits(old[start:end][:100_000], text[:100_000])
        at = first[0].start if first else 0
        for sign, side in (("-", old[start:end]), ("+", text)):
            cut = excerpt(side, at, min(len(side), at + 160)).removesuffix("\n")
            shown += [f"{sign} {line}" for line in cut.split("\n")[:4] if side]
    if len(changes) > most:
        shown.append(f"… and {len(changes) - most} more")
    return line_at(old, changes[0].start), "\n".join(shown)
