"""How one text was reworded into another, as a reader would say it: by lines, and by whole words within them."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise, takewhile

import regex

from pstack_sync._text.diff import PHRASE, Block, blocks
from pstack_sync._text.edits import Edit, lines

WORD = r"\w+(?:[-.]\w+)*"
"""A name such as `gpt-5.5` is one word, so that two changes of it never blend."""

_TOKEN = regex.compile(rf"{WORD}|\S")  # unlike `re`, it takes a combining mark for part of its word
_SENTENCE_END = re.compile(r"\n|[.!?][)*`\"']* +|[\u3002\uff01\uff1f]")
_PAIRED = 40_000  # pairs of lines; a larger block is compared by its words alone
_PARAGRAPH = 8_000
_ALIKE = 0.6
_REWRAPPED = 0.6


def rewording(old: str, new: str) -> list[Edit]:
    """A line that was added or removed is an edit of its own, and never part of its neighbour's."""
    head, tail = _same_ends(old, new)
    a, b = (lines(text[head : len(text) - tail]) for text in (old, new))
    starts = list(accumulate(map(len, a), initial=head))
    edits = []
    for i, i_end, j, j_end in _paragraph_blocks(a, b):
        found = list(_by_lines(a[i:i_end], b[j:j_end], starts[i]))
        if 1 < (i_end - i) * (j_end - j) <= _PAIRED:  # or else the block was compared by its words already
            flowing = _by_words("".join(a[i:i_end]), "".join(b[j:j_end]), starts[i])
            found = flowing if _size(old, flowing) < _REWRAPPED * _size(old, found) else found
        edits += found
    return edits


def is_whole_lines(text: str, edit: Edit) -> bool:
    starts_line = all(text[at - 1 : at] in ("", "\n") for at in (edit.start, edit.end))
    return starts_line and edit.text[-1:] in ("", "\n")


def sentence_bounds(text: str, start: int, end: int) -> tuple[int, int]:
    """The sentences that hold a range. A line's end ends one too, and is not part of it."""
    first = text.rfind("\n", 0, start) + 1
    first = max([first, *[match.end() for match in _SENTENCE_END.finditer(text, first, start)]])
    last = _SENTENCE_END.search(text, max(start, end - 1))
    return first, max(end, last.start() + len(last[0].rstrip()) if last else len(text))


def belong_together(text: str, end: int, start: int) -> bool:
    """Whether what ends at one place and what starts at a later one are a few words apart, or in one sentence."""
    return start - end <= PHRASE or not _SENTENCE_END.search(text, max(0, end - 1), start)


def sentences(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    cuts = [start, *[match.end() for match in _SENTENCE_END.finditer(text, start, end)], end]
    return ((low, low + len(text[low:high].rstrip())) for low, high in pairwise(cuts) if text[low:high].strip())


def _same_ends(old: str, new: str) -> tuple[int, int]:
    """How much at each end needs no comparing: whole lines, and of a very long line the words that are far off."""
    shorter = min(len(old), len(new))
    head = bisect_left(range(shorter), True, key=lambda at: not old.startswith(new[: at + 1]))
    tail = bisect_left(range(shorter - head), True, key=lambda at: not old.endswith(new[-at - 1 :]))
    start = max(old.rfind("\n", 0, head), old.rfind(" ", 0, max(0, head - _PARAGRAPH))) + 1
    ends = (old.find("\n", len(old) - tail), old.find(" ", len(old) - tail + _PARAGRAPH))
    return start, len(old) - min(at + 1 or len(old) for at in ends)


def _size(text: str, edits: Sequence[Edit]) -> int:
    return sum(len(_TOKEN.findall(f"{text[edit.start : edit.end]} {edit.text}")) for edit in edits)


def _paragraph_blocks(a: Sequence[str], b: Sequence[str]) -> list[Block]:
    """Blank lines all look alike, so a match of those alone says nothing of what belongs together."""
    found: list[Block] = []
    for block in blocks(a, b):
        if found and not any(re.search(r"\w", line) for line in a[found[-1][1] : block[0]]):
            found[-1] = (found[-1][0], block[1], found[-1][2], block[3])
        else:
            found.append(block)
    return found


def _by_lines(a: Sequence[str], b: Sequence[str], offset: int) -> Iterator[Edit]:
    starts = list(accumulate(map(len, a), initial=offset))
    for (x, y), (i_end, j_end) in pairwise([(-1, -1), *_versions(a, b), (len(a), len(b))]):
        if x >= 0:
            yield from _by_words(a[x], b[y], starts[x])
        i, j = x + 1, y + 1
        while i < i_end and j < j_end and a[i] == b[j]:
            i, j = i + 1, j + 1
        while i < i_end and j < j_end and a[i_end - 1] == b[j_end - 1]:
            i_end, j_end = i_end - 1, j_end - 1
        if i < i_end and j < j_end:
            yield from _by_words("".join(a[i:i_end]), "".join(b[j:j_end]), starts[i])
        elif i < i_end or j < j_end:
            yield Edit(starts[i], starts[i_end], "".join(b[j:j_end]))


def _versions(a: Sequence[str], b: Sequence[str]) -> list[tuple[int, int]]:
    """The pairs of lines, in order, that are versions of one another and share the most words."""
    if not 1 < len(a) * len(b) <= _PAIRED:
        return []
    left, right = ([Counter(re.findall(WORD, line)) for line in side] for side in (a, b))
    best: list[tuple[float, tuple[tuple[int, int], ...]]] = [(0, ())] * (len(b) + 1)
    for x, words in enumerate(left):
        above, best = best, best[:1]
        for y, others in enumerate(right):
            options = [above[y + 1], best[y]]
            shared, sizes = (words & others).total(), sorted((words.total(), others.total()))
            if shared and (shared >= _ALIKE * sizes[0] or 2 * shared >= sizes[1]):
                options.append((above[y][0] + shared + shared / sizes[1], (*above[y][1], (x, y))))
            best.append(max(options, key=lambda option: option[0]))
    return list(best[-1][1])


def _by_words(old: str, new: str, offset: int) -> list[Edit]:
    edits = (_of_a_paragraph if len(old) + len(new) < _PARAGRAPH else _word_edits)(old, new)
    return [Edit(offset + start, offset + end, text) for start, end, text in edits]


def _word_edits(old: str, new: str) -> Sequence[Edit]:
    """Spaces take no part in the matching. What lies between two matched tokens is then compared as it is."""
    a, b = list(_TOKEN.finditer(old)), list(_TOKEN.finditer(new))
    kept, x, y = [(0, 0, 0, 0)], 0, 0
    for i, i_end, j, j_end in [*_token_blocks(a, b), (len(a), len(a), len(b), len(b))]:
        kept += [(*one.span(), *other.span()) for one, other in zip(a[x:i], b[y:j], strict=True)]
        x, y = i_end, j_end
    edits = []
    for (_, start, _, low), (end, _, high, _) in pairwise([*kept, (len(old), 0, len(new), 0)]):
        before, after = old[start:end], new[low:high]
        if before != after:
            head = _same_space(before, after)
            tail = _same_space(before[head:][::-1], after[head:][::-1])
            edits.append(Edit(start + head, end - tail, after[head : len(after) - tail]))
    return edits


# A file is compared again for each of its deltas, with most of its paragraphs as they were.
_of_a_paragraph = lru_cache(maxsize=1 << 12)(_word_edits)


def _same_space(one: str, other: str) -> int:
    pairs = zip(one, other, strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1] and pair[0].isspace(), pairs)))


def _token_blocks(a: Sequence[regex.Match[str]], b: Sequence[regex.Match[str]]) -> list[Block]:
    """Changes with only punctuation between them are one."""
    found: list[Block] = []
    for block in blocks([token[0] for token in a], [token[0] for token in b]):
        last = found[-1][1] if found else 0
        if found and not re.search(r"[\w\n]", a[last].string[a[last].start() : a[block[0] - 1].end() + 1]):
            found[-1] = (found[-1][0], block[1], found[-1][2], block[3])
        else:
            found.append(block)
    for index, (i, i_end, j, j_end) in enumerate(found):
        if i == i_end or j == j_end:
            room = (
                i - (found[index - 1][1] + 1 if index else 0),
                (found[index + 1][0] - 1 if index + 1 < len(found) else len(a)) - i_end,
            )
            by = _to_a_sentence(*((b, j, j_end) if i == i_end else (a, i, i_end)), *room)
            found[index] = (i + by, i_end + by, j + by, j_end + by)
    return found


def _to_a_sentence(tokens: Sequence[regex.Match[str]], start: int, end: int, before: int, after: int) -> int:
    """How far to shift a run that only one side has, to no other effect, so that it starts where a sentence does."""
    left = right = 0
    while left < before and tokens[start - left - 1][0] == tokens[end - left - 1][0]:
        left += 1
    while right < after and tokens[start + right][0] == tokens[end + right][0]:
        right += 1

    def starts_one(at: int) -> bool:
        return at == 0 or bool(_SENTENCE_END.search(tokens[at].string, tokens[at - 1].start(), tokens[at].start()))

    return next((by for by in sorted(range(-left, right + 1), key=abs) if starts_one(start + by)), 0)
