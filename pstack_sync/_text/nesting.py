"""What a line belongs to: the lines that enclose it, its headings, and the labels that say what it is about."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from pstack_sync._text.edits import line_bounds
from pstack_sync._text.markdown import header_bounds
from pstack_sync._text.rewording import sentence_bounds

HEADING = re.compile(r"#{1,6}(?= )")

_UNDERLINE = re.compile(r"(=+|-+)\s*")
_SECTION = re.compile(r"\[\[?[^\s\[\]][^\[\]]*\]\]?\s*")  # of TOML and INI
_ITEM = re.compile(r"\s*(?:[-*+]\s|\d+[.)]\s|>)")
_INTRODUCTION = re.compile(r".*(?:[:\uff1a]|\*\*)\s*")
_MARKS = r"[\s>]*(?:(?:[-*+]|\d+[.)]|#+)\s+)*"
_FEW_WORDS = r"(?:[^\s,:|]+ ){0,3}?[^\s,:|]+?"
# A row's first cell, an opening in bold or in code, or a few words before a comma, a colon or a dash.
_LABEL = re.compile(
    rf"(?>{_MARKS})(\|[^|]*|\*\*.+?\*\*|`[^`]+`|{_FEW_WORDS}(?=[,:]\s|[\uff0c\uff1a]| ?[|\u2014]| [-\u2013] ))"
)
_TITLE = re.compile(rf"(?>{_MARKS})({_FEW_WORDS})\s*$")


def enclosing(text: str, at: int, line: str, markdown: bool) -> Iterator[str]:
    """Yield the lines under which `line` would stand at an offset, the nearest first.

    Those are the lines indented less, and in Markdown a line such as `Never do this:` before a list.
    """
    depth = _depth(line, markdown)
    for above in _lines_above(text, at):
        if depth == (0, False):
            return
        if above.strip() and (outer := _depth(above, markdown)) < depth:
            if (outer[0] < depth[0] or _INTRODUCTION.fullmatch(above)) and not (markdown and HEADING.match(above)):
                yield above
            depth = outer


def items_below(rows: Sequence[str], index: int) -> int:
    """Count the items of the list that a line of Markdown introduces."""
    depths = (_depth(rows[at], True) for at in range(index + 1, len(rows)) if rows[at].strip())
    outer = _depth(rows[index], True)
    items = [indent for indent, is_item in takewhile(lambda depth: depth > outer, depths) if is_item]
    return items.count(min(items, default=0))


def headings(text: str, at: int, markdown: bool) -> Iterator[str]:
    """Yield the headings above an offset, the nearest first. In other files than Markdown, the `[section]`."""
    level, below, header = 7, "", header_bounds(text)
    for above in _lines_above(text, at, header[1] if header else 0):
        found = _level(above, below) if markdown else int(bool(_SECTION.fullmatch(above)))
        if 0 < found < level:
            yield above
            level = found
        below = above


def labels(text: str, at: int) -> set[str]:
    """Return what says which case the Markdown at an offset is about, such as `staging` in `- Staging: wipe it.`

    The sentence may have a label, and so may its line and each enclosing line. A short enclosing line is all label.
    """
    start, end = line_bounds(text, at, at)
    matches = [_LABEL.match(text, begin, end) for begin in (start, sentence_bounds(text, at, at)[0])]
    matches += [_LABEL.match(line) or _TITLE.match(line) for line in enclosing(text, start, text[start:end], True)]
    return {" ".join(re.findall(r"\w+", match[1].casefold())) for match in matches if match}


def _lines_above(text: str, at: int, top: int = 0) -> Iterator[str]:
    while at > top:
        at, end = text.rfind("\n", 0, at - 1) + 1, at
        yield text[at:end]


def _depth(line: str, markdown: bool) -> tuple[int, bool]:
    """Return the indent, and whether the line is an item, which is one step deeper than a paragraph."""
    line = line.lstrip("\n")
    return len(line) - len(line.lstrip(" \t")), markdown and bool(_ITEM.match(line))


def _level(line: str, below: str) -> int:
    """Return a heading's level, or 0."""
    if heading := HEADING.match(line):
        return len(heading[0])
    return (1 if below[0] == "=" else 2) if line.strip() and _UNDERLINE.fullmatch(below) else 0
