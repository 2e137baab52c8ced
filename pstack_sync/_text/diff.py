"""The word diff: how one text was reworded into another, by lines and by whole words within lines."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate, pairwise, takewhile

import regex

from pstack_sync._text.edits import Edit, edited_part, excerpt, line_bounds, lines, splice, to_raw, view

Block = tuple[int, int, int, int]
"""`a[0:1]` became `b[2:3]`."""

ALIKE = 0.5
"""The likeness from which two texts count as versions of one."""

PHRASE = 20
"""Edits this many characters apart, or fewer, read better as one."""

# difflib is quadratic or worse, so it only gets gaps of up to this many pairs.
_SMALL = 40_000
_RESYNC = 40
_SHOWN_BLOCKS = 3


def blocks(a: Sequence[str], b: Sequence[str]) -> list[Block]:
    """Return the blocks that differ, by a patience diff, which splits at items that each side has once."""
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
    """Return the longest run of unique items that stand in the same order on both sides."""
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


def with_view(raw: str, text: str) -> str:
    """Return `raw` with another text, in `raw`'s own line endings and with its BOM."""
    return splice(raw, to_raw(raw, word_diff(view(raw), text))) if raw != view(raw) else text


def is_near(text: str, end: int, start: int) -> bool:
    """Tell whether the text from `end` to `start` is short enough to lie inside one phrase."""
    return start - end <= PHRASE and "\n" not in text[end:start]


def joined(text: str, edits: Sequence[Edit], gap: int) -> list[Edit]:
    """Join the edits that have at most `gap` characters of one line between them."""
    groups: list[list[Edit]] = []
    for edit in edits:
        at = groups[-1][-1].end if groups else None
        if at is not None and edit.start - at <= gap and "\n" not in text[at : edit.start]:
            groups[-1] += [Edit(at, edit.start, text[at : edit.start]), edit]
        else:
            groups.append([edit])
    return [Edit(group[0].start, group[-1].end, "".join(edit.text for edit in group)) for group in groups]


def follow(edits: Sequence[Edit], start: int, end: int) -> tuple[int, int]:
    """Return where a range lies once the edits are made. An edit that reaches into it is taken in whole."""
    before = inside = 0
    low, high = start, end
    for edit in edits:
        growth = len(edit.text) - (edit.end - edit.start)
        if edit.end <= start:
            before += growth
        elif edit.start < end:
            low, high, inside = min(low, edit.start), max(high, edit.end), inside + growth
    return low + before, high + before + inside


def inverse(text: str, edits: Sequence[Edit]) -> list[Edit]:
    """Return the edits that turn the edited text back into `text`."""
    back, shift = [], 0
    for start, end, words in edits:
        back.append(Edit(start + shift, start + shift + len(words), text[start:end]))
        shift += len(words) - (end - start)
    return back


def word_changes(old: str, new: str) -> tuple[int, int, int]:
    """Count the words that `old` has, the words of `old` that `new` lacks, and the words that `new` adds."""
    a, b = re.findall(r"\w+", old), re.findall(r"\w+", new)
    changed = blocks(a, b)
    return (
        len(a),
        sum(block[1] - block[0] for block in changed),
        sum(block[3] - block[2] for block in changed),
    )


def likeness(old: str, new: str) -> float:
    """Return the share of the longer text's words that both have, in order."""
    words, removed, added = word_changes(old, new)
    return (words - removed) / max(words, words - removed + added, 1)


def token_distance(old: str, new: str) -> int:
    """Count the tokens, and the spaces between tokens, that only one of the texts has."""
    a, b = ([part for part in regex.split(f"({TOKEN.pattern})", text) if part] for text in (old, new))
    return sum(i_end - i + j_end - j for i, i_end, j, j_end in blocks(a, b))


def short_diff(old: str, new: str) -> tuple[int, str]:
    """Return the first line that differs, and the first few changed lines, each cut down to what changed."""
    a, b = lines(old), lines(new)
    changed, shown = blocks(a, b), []
    for i, i_end, j, j_end in changed[:_SHOWN_BLOCKS]:
        before, after = "".join(a[i:i_end]), "".join(b[j:j_end])
        edits = word_diff(before[:100_000], after[:100_000])
        at = edits[0].start if edits else 0
        for sign, side in (("-", before), ("+", after)):
            cut = excerpt(side, at, min(len(side), at + 160)).removesuffix("\n")
            shown += [f"{sign} {line}" for line in cut.split("\n")[:4] if side]
    if len(changed) > _SHOWN_BLOCKS:
        shown.append(f"… and {len(changed) - _SHOWN_BLOCKS} more")
    return changed[0][0] + 1, "\n".join(shown)


WORD = r"\w+(?:[-.]\w+)*"
"""A name such as `gpt-5.5` is one word, so that two changes of the name never blend."""

TOKEN = regex.compile(rf"{WORD}|\S")  # unlike `re`, it takes a combining mark for part of its word
_SENTENCE_END = re.compile(r"\n|[.!?][)*`\"']* +|[\u3002\uff01\uff1f]")
_PAIRED = 40_000  # pairs of lines; a larger block is compared by its words alone
_PARAGRAPH = 8_000
_ALIKE_LINES = 0.6
_REWRAPPED = 0.6


def word_diff(old: str, new: str) -> list[Edit]:
    """Return edits of whole words that turn `old` into `new`. An added or removed line is an edit of its own."""
    head, tail = _same_ends(old, new)
    a, b = (lines(text[head : len(text) - tail]) for text in (old, new))
    starts = list(accumulate(map(len, a), initial=head))
    edits = []
    for i, i_end, j, j_end in _paragraph_blocks(a, b):
        found = list(_by_lines(a[i:i_end], b[j:j_end], starts[i]))
        if 1 < (i_end - i) * (j_end - j) <= _PAIRED:  # or else the block was compared by its words already
            flowing = _edits_by_words("".join(a[i:i_end]), "".join(b[j:j_end]), starts[i])
            found = flowing if _size(old, flowing) < _REWRAPPED * _size(old, found) else found
        edits += found
    return edits


def is_whole_lines(text: str, edit: Edit) -> bool:
    starts_line = all(text[at - 1 : at] in ("", "\n") for at in (edit.start, edit.end))
    return starts_line and edit.text[-1:] in ("", "\n")


def sentence_bounds(text: str, start: int, end: int) -> tuple[int, int]:
    """Return the bounds of the sentences that hold a range. The end of a line also ends a sentence."""
    first = text.rfind("\n", 0, start) + 1
    first = max([first, *[match.end() for match in _SENTENCE_END.finditer(text, first, start)]])
    last = _SENTENCE_END.search(text, max(start, end - 1))
    return first, max(end, last.start() + len(last[0].rstrip()) if last else len(text))


def belong_together(text: str, end: int, start: int) -> bool:
    """Tell whether `end` and a later `start` are a few words apart, or in one sentence."""
    return start - end <= PHRASE or in_one_sentence(text, end, start)


def in_one_sentence(text: str, end: int, start: int) -> bool:
    return not _SENTENCE_END.search(text, max(0, end - 1), start)


def sentences(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    cuts = [start, *[match.end() for match in _SENTENCE_END.finditer(text, start, end)], end]
    return ((low, low + len(text[low:high].rstrip())) for low, high in pairwise(cuts) if text[low:high].strip())


def _same_ends(old: str, new: str) -> tuple[int, int]:
    """Return how much at each end needs no comparing: whole lines, or the far words of a very long line."""
    shorter = min(len(old), len(new))
    head = bisect_left(range(shorter), True, key=lambda at: not old.startswith(new[: at + 1]))
    tail = bisect_left(range(shorter - head), True, key=lambda at: not old.endswith(new[-at - 1 :]))
    start = max(old.rfind("\n", 0, head), old.rfind(" ", 0, max(0, head - _PARAGRAPH))) + 1
    ends = (old.find("\n", len(old) - tail), old.find(" ", len(old) - tail + _PARAGRAPH))
    return start, len(old) - min(at + 1 or len(old) for at in ends)


def _size(text: str, edits: Sequence[Edit]) -> int:
    return sum(len(TOKEN.findall(f"{text[edit.start : edit.end]} {edit.text}")) for edit in edits)


def _paragraph_blocks(a: Sequence[str], b: Sequence[str]) -> list[Block]:
    """Compare lines, and join blocks that only blank lines part. A match of blank lines alone means nothing."""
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
            yield from _edits_by_words(a[x], b[y], starts[x])
        i, j = x + 1, y + 1
        while i < i_end and j < j_end and a[i] == b[j]:
            i, j = i + 1, j + 1
        while i < i_end and j < j_end and a[i_end - 1] == b[j_end - 1]:
            i_end, j_end = i_end - 1, j_end - 1
        if i < i_end and j < j_end:
            yield from _edits_by_words("".join(a[i:i_end]), "".join(b[j:j_end]), starts[i])
        elif i < i_end or j < j_end:
            yield Edit(starts[i], starts[i_end], "".join(b[j:j_end]))


def _versions(a: Sequence[str], b: Sequence[str]) -> list[tuple[int, int]]:
    """Return the pairs of lines, in order, that are versions of one another and share the most words."""
    if not 1 < len(a) * len(b) <= _PAIRED:
        return []
    left, right = ([Counter(re.findall(WORD, line)) for line in side] for side in (a, b))
    best: list[tuple[float, tuple[tuple[int, int], ...]]] = [(0, ())] * (len(b) + 1)
    for x, words in enumerate(left):
        above, best = best, best[:1]
        for y, others in enumerate(right):
            options = [above[y + 1], best[y]]
            shared, sizes = (words & others).total(), sorted((words.total(), others.total()))
            if shared and (shared >= _ALIKE_LINES * sizes[0] or 2 * shared >= sizes[1]):
                options.append((above[y][0] + shared + shared / sizes[1], (*above[y][1], (x, y))))
            best.append(max(options, key=lambda option: option[0]))
    return list(best[-1][1])


def _edits_by_words(old: str, new: str, offset: int) -> list[Edit]:
    edits = (_of_a_paragraph if len(old) + len(new) < _PARAGRAPH else _word_edits)(old, new)
    return [Edit(offset + start, offset + end, text) for start, end, text in edits]


def _word_edits(old: str, new: str) -> Sequence[Edit]:
    """Compare tokens and ignore spaces. The text between two matched tokens is then compared as it is."""
    a, b = list(TOKEN.finditer(old)), list(TOKEN.finditer(new))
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
    """Compare tokens, and join changes that only punctuation parts."""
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
    """Return how far to shift a run that only one side has, to no other effect, so that it starts where a sentence
    does.
    """
    left = right = 0
    while left < before and tokens[start - left - 1][0] == tokens[end - left - 1][0]:
        left += 1
    while right < after and tokens[start + right][0] == tokens[end + right][0]:
        right += 1

    def starts_one(at: int) -> bool:
        return at == 0 or bool(_SENTENCE_END.search(tokens[at].string, tokens[at - 1].start(), tokens[at].start()))

    return next((by for by in sorted(range(-left, right + 1), key=abs) if starts_one(start + by)), 0)


_CONTEXT = 30
_LONGEST = 400


def marked_words(old: str, new: str, most: int = 20) -> list[str]:
    """Return a line for each change, marked as `git diff --word-diff` does, with a little context."""
    old, new = view(old), view(new)
    edits = joined(old, word_diff(old, new), 1)
    more = [f"… and {len(edits) - most:,} more"] if len(edits) > most else []
    return [*[_marked(old, edit) for edit in edits[:most]], *more]


def _marked(text: str, edit: Edit) -> str:
    gone = text[edit.start : edit.end]
    first, last = line_bounds(text, edit.start, edit.start)[0], line_bounds(text, edit.end, edit.end)[1]
    last = edit.end if first == edit.start and (edit.text or gone).endswith("\n") else last
    before, after = text[max(first, edit.start - _CONTEXT) : edit.start], text[edit.end : last][:_CONTEXT].rstrip("\n")
    change = (f"[-{_short(gone)}-]" if gone else "") + (f"{{+{_short(edit.text)}+}}" if edit.text else "")
    before = f"…{before}" if edit.start - _CONTEXT > first else before
    return before + change + (f"{after}…" if edit.end + _CONTEXT + 1 < last else after)


def _short(words: str) -> str:
    words = (words.strip("\n") or words).replace("\n", "¶")
    return words if len(words) <= _LONGEST else f"{words[: _LONGEST // 2]} … {words[-_LONGEST // 2 :]}"


def marked_sentences(old: str, new: str) -> list[str]:
    """Return each changed sentence whole, with its changes marked as `git diff --word-diff` does."""
    runs: list[tuple[int, int, list[Edit]]] = []
    for edit in joined(old, word_diff(old, new), 1):
        start, end = edit[:2] if is_whole_lines(old, edit) else sentence_bounds(old, edit.start, edit.end)
        gone, come = (words.strip("\n") or words for words in (old[edit.start : edit.end], edit.text))
        marked = edit._replace(text=(f"[-{gone}-]" if gone else "") + (f"{{+{come}+}}" if come else ""))
        if runs and start < runs[-1][1]:
            runs[-1] = (runs[-1][0], max(end, runs[-1][1]), [*runs[-1][2], marked])
        else:
            runs.append((start, end, [marked]))
    return [edited_part(old, *run).strip() for run in runs]
