"""The lines that differ between two texts, as git finds them.

Where several diffs are equally short, the choice decides what a merge gives. So this makes git's choices: it sets
aside lines that cannot match, searches from both ends as Myers does, and slides each change as far down as it goes.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile

from pstack_sync._text.diff import Block, blocks

_EXACT = 256  # rounds of the search. Past them git guesses, and so does this, though not in the same way
_WINDOW = 100
_FREQUENT = 1024


def line_blocks(a: Sequence[str], b: Sequence[str]) -> list[Block]:
    head = _same_run(a, b, 0, len(a), 0, len(b))
    tail = _same_run(a, b, len(a) - 1, head - 1, len(b) - 1, head - 1, -1)
    in_a, in_b = _candidates(a, b, head, len(a) - tail), _candidates(b, a, head, len(b) - tail)
    changed_a, changed_b = set(range(head, len(a) - tail)) - set(in_a), set(range(head, len(b) - tail)) - set(in_b)
    for i, i_end, j, j_end in _search([a[at] for at in in_a], [b[at] for at in in_b]):
        changed_a.update(in_a[i:i_end])
        changed_b.update(in_b[j:j_end])
    _slide(a, changed_a, _runs(changed_b))
    _slide(b, changed_b, runs_a := _runs(changed_a))
    runs_b, found, extra_a, extra_b = _runs(changed_b), [], 0, 0
    for kept in sorted({*runs_a, *runs_b}):
        i, j = kept + extra_a, kept + extra_b
        found.append((i, i + runs_a[kept], j, j + runs_b[kept]))
        extra_a, extra_b = extra_a + runs_a[kept], extra_b + runs_b[kept]
    return found


def _same_run(a: Sequence[str], b: Sequence[str], i: int, i_end: int, j: int, j_end: int, step: int = 1) -> int:
    length = 0
    while (i_end - i) * step > 0 and (j_end - j) * step > 0 and a[i] == b[j]:
        i, j, length = i + step, j + step, length + 1
    return length


def _candidates(lines: Sequence[str], other: Sequence[str], start: int, end: int) -> list[int]:
    """Return the lines worth matching. A frequent line, such as a blank, is left out among lines with no match."""
    there = Counter(other)
    frequent = min(1 << (len(lines).bit_length() + 1) // 2, _FREQUENT)
    matches = [there[line] for line in lines[start:end]]

    def is_noise(at: int) -> bool:
        sides = (reversed(matches[max(0, at - _WINDOW) : at]), matches[at + 1 : at + 1 + _WINDOW])
        before, after = (list(takewhile(lambda count: not 0 < count < frequent, side)) for side in sides)
        unmatched = before.count(0) + after.count(0)
        return 0 in before and 0 in after and 3 * (len(before) + len(after) - unmatched + 2) < unmatched

    return [start + at for at, count in enumerate(matches) if count and (count < frequent or not is_noise(at))]


def _search(a: Sequence[str], b: Sequence[str]) -> Iterator[Block]:
    boxes = [(0, len(a), 0, len(b))]
    while boxes:
        i, i_end, j, j_end = boxes.pop()
        head = _same_run(a, b, i, i_end, j, j_end)
        i, j = i + head, j + head
        tail = _same_run(a, b, i_end - 1, i - 1, j_end - 1, j - 1, -1)
        i_end, j_end = i_end - tail, j_end - tail
        if i == i_end or j == j_end:
            yield i, i_end, j, j_end
        elif middle := _middle(a, b, i, i_end, j, j_end):
            boxes += [(i, middle[0], j, middle[1]), (middle[0], i_end, middle[1], j_end)]
        else:
            yield from ((i + p, i + q, j + r, j + s) for p, q, r, s in blocks(a[i:i_end], b[j:j_end]))


def _middle(a: Sequence[str], b: Sequence[str], i: int, i_end: int, j: int, j_end: int) -> tuple[int, int] | None:
    """Return where the shortest paths from the two corners meet.

    Each table has the furthest index of `a` on a diagonal.
    """

    def widened(reached: dict[int, int]) -> range:
        low, high = min(reached), max(reached)
        return range(high + (1 if high < i_end - j else -1), low - (2 if low > i - j_end else 0), -2)

    forward, backward = {i - j: i}, {i_end - j_end: i_end}
    for _ in range(_EXACT):
        last, forward = forward, {}
        for diagonal in widened(last):
            x = max(last.get(diagonal - 1, -1) + 1, last.get(diagonal + 1, -1))
            x = forward[diagonal] = x + _same_run(a, b, x, i_end, x - diagonal, j_end)
            if diagonal in backward and backward[diagonal] <= x:
                return x, x - diagonal
        last, backward = backward, {}
        for diagonal in widened(last):
            x = min(last.get(diagonal - 1, len(a) + 1), last.get(diagonal + 1, len(a) + 2) - 1)
            x = backward[diagonal] = x - _same_run(a, b, x - 1, i - 1, x - diagonal - 1, j - 1, -1)
            if diagonal in forward and x <= forward[diagonal]:
                return x, x - diagonal
    return None


def _runs(changed: set[int]) -> Counter[int]:
    """Return the length of each run of changed lines, by the number of unchanged lines before the run."""
    return Counter(at - earlier for earlier, at in enumerate(sorted(changed)))


def _slide(lines: Sequence[str], changed: set[int], facing: Counter[int]) -> None:
    """Slide each run until it joins another run, or faces a run of the other side, or is as low as it can go."""
    start = end = kept = 0

    def up() -> bool:
        nonlocal start, end, kept
        if start == 0 or lines[start - 1] != lines[end - 1]:
            return False
        changed.symmetric_difference_update((start - 1, end - 1))
        start, end, kept = start - 1, end - 1, kept - 1
        while start - 1 in changed:
            start -= 1
        return True

    while start < len(lines):
        while end in changed:
            end += 1
        size, can_face = 0, False
        while size != end - start:
            size = end - start
            while up():
                pass
            can_face = kept in facing
            while end < len(lines) and lines[start] == lines[end]:
                changed.symmetric_difference_update((start, end))
                start, kept = start + 1, kept + 1
                while end in changed:
                    end += 1
                can_face |= kept in facing
        while can_face and kept not in facing:
            up()
        start = end = end + 1
        kept += 1
