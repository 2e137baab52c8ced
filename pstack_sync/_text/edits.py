"""Edits to text, positions in text, and the LF view through which deltas see any file."""

import re
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import accumulate
from typing import NamedTuple

BOM = "\ufeff"


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def splice(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits that are in order and do not overlap."""
    result, at = StringIO(newline=""), 0  # a list of the parts could be many times the size of the text
    for edit in edits:
        result.write(text[at : edit.start] + edit.text)
        at = edit.end
    result.write(text[at:])
    return result.getvalue()


def edited_part(text: str, start: int, end: int, edits: Iterable[Edit]) -> str:
    """Return what `text[start:end]`, which must hold the edits, becomes."""
    return splice(text[start:end], [Edit(edit.start - start, edit.end - start, edit.text) for edit in edits])


def edited_range(text: str, edit: Edit, start: int, end: int) -> str:
    """Return what `text[start:end]`, which must hold the edit, becomes."""
    return text[start : edit.start] + edit.text + text[edit.end : end]


def view(raw: str) -> str:
    """Return the text without its BOM and with LF endings."""
    text = raw.removeprefix(BOM)
    return text.replace("\r\n", "\n") if "\r" in text else text


def has_mixed_endings(raw: str) -> bool:
    return 0 < raw.count("\r\n") < raw.count("\n")


def stored_as(raw: str, text: str) -> str:
    """Give a new view the BOM and the line endings of `raw`, whose endings must not be mixed."""
    return (BOM if raw.startswith(BOM) else "") + (text.replace("\n", "\r\n") if "\r\n" in raw else text)


def to_raw(raw: str, edits: Iterable[Edit]) -> tuple[Edit, ...]:
    return tuple(onto_raw(raw, edits))


def onto_raw(raw: str, edits: Iterable[Edit]) -> Iterator[Edit]:
    """Move edits of `view(raw)`, in order, onto `raw`. New lines end as the line where the edit starts does."""
    shift = int(raw.startswith(BOM))
    first = crlf = raw.find("\r\n") if "\r" in raw else -1

    def moved(at: int) -> int:
        nonlocal shift, crlf
        while 0 <= crlf < at + shift:
            shift, crlf = shift + 1, raw.find("\r\n", crlf + 2)
        return at + shift

    for start, end, text in edits:
        start = moved(start)
        if first >= 0 and "\n" in text:
            newline = raw.find("\n", start)
            if raw.endswith("\r", 0, newline if newline >= 0 else raw.rfind("\n")):
                text = text.replace("\n", "\r\n")
        yield Edit(start, moved(end), text)


def lines(text: str) -> list[str]:
    """Split a text into lines with their endings. Only LF ends a line, as in git and in editors' line numbers."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def line_starts(text: str) -> list[int]:
    """Return where each line starts, and last of all where the text ends."""
    return list(accumulate(map(len, lines(text)), initial=0))


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def line_bounds(text: str, start: int, end: int) -> tuple[int, int]:
    """Return where the whole lines that hold `text[start:end]` begin and end, with their last newline."""
    return text.rfind("\n", 0, start) + 1, text.find("\n", max(start, end - 1)) + 1 or len(text)


def is_line(text: str, start: int, end: int) -> bool:
    """Tell whether a range is one whole line, with its newline."""
    return text[start - 1 : start] in ("", "\n") and text.find("\n", start, end) == end - 1 >= start


def excerpt(text: str, start: int, end: int, reach: int = 60) -> str:
    """Return a passage with a little of its line on each side, short enough to read."""
    before = text[max(0, start - reach) : start]
    after = text[end : end + reach]
    left = before.rpartition("\n")[2] if "\n" in before or start <= reach else f"…{before}"
    right = after.partition("\n")[0] if "\n" in after or end + reach >= len(text) else f"{after}…"
    middle = text[start:end] if end - start <= 600 else f"{text[start : start + 300]} … {text[end - 300 : end]}"
    return left + middle + right


def where_they_differ(texts: Sequence[str], most: int) -> list[str]:
    """Cut versions of one text down to the part in which they differ, up to `most` characters, with some context."""
    head = _same_start(texts)
    tail = _same_start([text[head:][::-1] for text in texts])
    return [excerpt(text, head, min(len(text) - tail, head + most)) for text in texts]


def _same_start(texts: Sequence[str]) -> int:
    columns = enumerate(zip(*texts, strict=False))
    return next((at for at, characters in columns if len(set(characters)) > 1), min(map(len, texts)))


def occurrences(text: str, anchor: str) -> list[int]:
    """Return where `anchor` starts, left to right, without overlaps."""
    return list(each_occurrence(text, anchor))


def each_occurrence(text: str, anchor: str) -> Iterator[int]:
    at = text.find(anchor)
    while at >= 0:
        yield at
        at = text.find(anchor, at + len(anchor))


_LONGEST_WORD = 30  # a line without spaces still has short anchors


def words_before(text: str, at: int, amount: int, inside: bool = False) -> int:
    """Go back to the start of the word that `at` splits, and then `amount` words further."""
    window = text[max(0, at - (amount + 1) * 2 * _LONGEST_WORD) : at + 1].ljust(
        min(at, (amount + 1) * 2 * _LONGEST_WORD) + 1
    )
    return at + 1 - words_after(window[::-1], 1, amount, inside)


def words_after(text: str, at: int, amount: int, inside: bool = False) -> int:
    """Go on to the end of the word that `at` splits, and `amount` words further.

    With `inside`, touching is splitting.
    """
    rest = rf"\S{{0,{_LONGEST_WORD}}}" if inside or text[max(0, at - 1) : at].strip() else ""
    match = re.compile(rf"{rest}(?:\s{{0,{_LONGEST_WORD}}}\S{{0,{_LONGEST_WORD}}}){{{amount}}}").match(text, at)
    return match.end() if match else at
