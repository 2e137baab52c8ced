"""Git's conflict markers: written around the whole lines of a conflict, and found again."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pstack_sync._core.classify import Difference
from pstack_sync._text.edits import Edit, line_bounds, splice, within
from pstack_sync._values.findings import Code, Finding

OPEN = "A merge is open. Finish it with `update --continue`, or take it back with `update --abort`."

# A row of `=` alone is also how Markdown underlines a heading.
_MARKER = rb"(?m)^(?:\xef\xbb\xbf)?(?:<{7,}|>{7,}|\|{7,})(?: .*|\r?)$"
_DIVIDER = rb"|^={7}\r?$"


class Passage(NamedTuple):
    """Whole lines that hold conflicts."""

    start: int
    end: int
    conflicts: Sequence[int]
    """Their indexes."""
    theirs: str


def passages(text: str, theirs: Sequence[Edit]) -> list[Passage]:
    """`text` has our side of each conflict, and `theirs` are the edits that put upstream's side in its place."""
    groups: list[tuple[int, int, list[int]]] = []
    for index, edit in enumerate(theirs):
        start = line_bounds(text, edit.start, edit.start)[0]
        ends_lines = all(
            side[-1:] in ("", "\n") for side in (text[start : edit.end], text[start : edit.start] + edit.text)
        )
        end = edit.end if ends_lines else line_bounds(text, edit.end, edit.end)[1]
        if groups and start <= groups[-1][1]:
            groups[-1] = (groups[-1][0], end, [*groups[-1][2], index])
        else:
            groups.append((start, end, [index]))
    return [
        Passage(start, end, held, within(text, start, end, [theirs[at] for at in held])) for start, end, held in groups
    ]


def marked(text: str, found: Sequence[Passage], upstream: str) -> tuple[str, list[range]]:
    """The text with markers, and the numbers of each passage's lines in it."""
    blocks, numbers, added = [], [], 0
    for start, end, _, theirs in found:
        ours, theirs = (side + "\n" * (side[-1:] not in ("", "\n")) for side in (text[start:end], theirs))
        block = f"<<<<<<< the port\n{ours}=======\n{theirs}>>>>>>> {upstream}\n"
        first = text.count("\n", 0, start) + 1 + added
        numbers.append(range(first, first + block.count("\n")))
        added += block.count("\n") - text.count("\n", start, end)
        blocks.append(Edit(start, end, block))
    return splice(text, blocks), numbers


def left_in(edits: Iterable[Difference], dividers: bool = False) -> Iterator[Finding]:
    """With `dividers`, a row of seven `=` is a marker too."""
    message = "This file has a merge-conflict marker. Resolve the conflict, and delete the markers."
    for edit in edits:
        data = edit.found.data if edit.found and edit.found.mode.regular else b""
        for line in _marker_lines(data, edit.wanted.data if edit.wanted else b"", dividers):
            yield Finding(Code.CONFLICT, edit.path, message, line)


def _marker_lines(data: bytes, had: bytes, dividers: bool) -> list[int]:
    """Where each conflict starts, or else the first stray marker. A text about merging `had` some already."""
    pattern = re.compile(_MARKER + _DIVIDER * dividers)
    known, found = [line.rstrip() for line in pattern.findall(had)], list(pattern.finditer(data))
    if len(found) <= len(known) or b"\0" in data:
        return []
    new = [match for match in found if match[0].rstrip() not in known] or found
    return [data.count(b"\n", 0, it.start()) + 1 for it in [it for it in new if b"<" * 7 in it[0]] or new[:1]]
