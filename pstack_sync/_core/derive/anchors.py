"""One edit of one text as a delta, with the shortest anchors that find nothing else."""

import re
from collections.abc import Iterator
from typing import Any

from pstack_sync._text.edits import Edit, edited_range, line_bounds

_WORD = 30  # a line without spaces still has short anchors
_ENOUGH = 8  # a shorter anchor is unique only by luck, and could move to other text unnoticed
_PASSAGE = 80
_REACH = (0, 1, 2, 3, 4, 6, 8, 12, 16, 32, 64, 256)


def words_before(text: str, at: int, amount: int, inside: bool = False) -> int:
    """Back to the start of the word that `at` splits, and then `amount` words further."""
    window = text[max(0, at - (amount + 1) * 2 * _WORD) : at + 1].ljust(min(at, (amount + 1) * 2 * _WORD) + 1)
    return at + 1 - words_after(window[::-1], 1, amount, inside)


def words_after(text: str, at: int, amount: int, inside: bool = False) -> int:
    """With `inside`, a word that only touches `at` counts as split."""
    rest = rf"\S{{0,{_WORD}}}" if inside or text[max(0, at - 1) : at].strip() else ""
    match = re.compile(rf"{rest}(?:\s{{0,{_WORD}}}\S{{0,{_WORD}}}){{{amount}}}").match(text, at)
    return match.end() if match else at


def surroundings(text: str, edit: Edit, most: int = len(_REACH)) -> Iterator[tuple[int, int]]:
    """Ever wider ranges around an edit. Of those equally wide, the ones on fewer lines come first."""
    for reach in _REACH[:most]:
        splits = dict.fromkeys([(reach, 0), (0, reach), (reach // 2, reach - reach // 2)])
        ranges = [(words_before(text, edit.start, left), words_after(text, edit.end, right)) for left, right in splits]
        yield from sorted(ranges, key=lambda bounds: text.count("\n", *bounds))


def trimmed(text: str, edit: Edit) -> Edit:
    """Without the spaces that both sides start or end with."""
    old = text[edit.start : edit.end]
    head = min(len(side) - len(side.lstrip(" ")) for side in (old, edit.text))
    tail = min(len(side) - len(side.rstrip(" ")) for side in (old[head:], edit.text[head:]))
    return Edit(edit.start + head, edit.end - tail, edit.text[head : len(edit.text) - tail])


def keys_for(text: str, edit: Edit) -> dict[str, Any]:
    """The kind, and the keys after `files`. `text` must not be empty."""
    return _insert(text, edit) or (edit.end - edit.start > _PASSAGE and passage(text, edit)) or _replace(text, edit)


def _is_unique(text: str, start: int, end: int) -> bool:
    return start < end and text.find(text[start:end]) == start == text.rfind(text[start:end])


def _is_anchor(text: str, start: int, end: int) -> bool:
    return len(text[start:end].strip()) >= _ENOUGH and _is_unique(text, start, end)


def _replace(text: str, edit: Edit) -> dict[str, Any]:
    found = (bounds for test in (_is_anchor, _is_unique) for bounds in surroundings(text, edit) if test(text, *bounds))
    start, end = next(found, (0, len(text)))
    replacement = edited_range(text, edit, start, end)
    return {"kind": "replace", "find": text[start:end], "with": replacement, "count": 1}


def _insert(text: str, edit: Edit) -> dict[str, Any] | None:
    at = edit.start
    if at != edit.end or not edit.text.endswith("\n") or text[max(0, at - 1) : at] not in ("", "\n"):
        return None
    for side, inside in (("after", at - 1), ("before", at)):
        if 0 <= inside < len(text):
            start, stop = line_bounds(text, inside, inside + 1)
            for end in (words_after(text, start, amount) for amount in range(2, 9)):
                if _is_anchor(text, start, end := min(end, stop - 1)):
                    return {"kind": "insert", side: text[start:end], "text": edit.text}
    return None


def passage(text: str, edit: Edit) -> dict[str, Any] | None:
    """As a span, whose baseline shows any later change of the text between its anchors."""
    for start, end in surroundings(text, edit, 5):
        heads = (words_after(text, start, amount) for amount in range(2, 9))
        head = next((at for at in heads if _is_anchor(text, start, at)), end)
        for tail in (words_before(text, end, amount) for amount in range(2, 9)):
            if head <= tail < end and text.find(text[tail:end], head) == tail:
                replacement = edited_range(text, edit, start, end)
                return {"kind": "span", "from": text[start:head], "to": text[tail:end], "with": replacement}
    return None
