"""Git's conflict markers: written around the whole lines of a conflict, and found again."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from pstack_sync._core.classify import Difference
from pstack_sync._text.edits import line_at
from pstack_sync._values.findings import Code, Finding

if TYPE_CHECKING:  # a verify looks for markers, and should not load the merge
    from pstack_sync._core.merge.hunks import TextMerge

OPEN = "A merge is open. Finish it with `update --continue`, or take it back with `update --abort`."

# A row of `=` alone is also how Markdown underlines a heading.
_MARKER = rb"(?m)^(?:\xef\xbb\xbf)?(?:<{7,}|>{7,}|\|{7,})(?: .*|\r?)$"
_DIVIDER = rb"|^={7}\r?$"


def marked(merge: "TextMerge", upstream: str) -> tuple[str, list[range]]:
    """Return the text with markers, and the line numbers of each conflict in that text."""

    def between_markers(*sides: str) -> str:
        ours, theirs = (side if side[-1:] in ("", "\n") else f"{side}\n" for side in sides)
        return f"<<<<<<< the port\n{ours}=======\n{theirs}>>>>>>> {upstream}\n"

    text = merge.text(between_markers)
    return text, [range(line_at(text, start), line_at(text, end)) for start, end in merge.places(between_markers)]


def with_our_side(text: str) -> str:
    """Return what an editor leaves of a marked text when the port's side of each conflict is taken."""
    return re.sub(r"(?ms)^<{7} the port\n(.*?)^={7}\n.*?^>{7} [^\n]*\n", r"\1", text)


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
