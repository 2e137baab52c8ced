"""The structure that a merge must keep: what encloses a line, which lines are prose, and what is broken."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise, takewhile

from pstack_sync._text.diff import sentence_bounds
from pstack_sync._text.edits import line_bounds, lines
from pstack_sync._text.markdown import code_samples, header_bounds, is_markdown, numbered_lists, verbatim_lines
from pstack_sync._text.syntax import language_of, quoted_lines, repeated, syntax_faults

HEADING = re.compile(r"#{1,6}(?= )")

_UNDERLINE = re.compile(r"(=+|-+)\s*")
_SECTION = re.compile(r"\[\[?[^\s\[\]][^\[\]]*\]\]?\s*")  # of TOML and INI
_ITEM = re.compile(r"\s*(?:[-*+]\s|\d+[.)]\s|>)")
_INTRODUCTION = re.compile(r".*(?:[:\uff1a]|\*\*)\s*")
_LINE_START = r"[\s>]*(?:(?:[-*+]|\d+[.)]|#+)\s+)*"
_FEW_WORDS = r"(?:[^\s,:|]+ ){0,3}?[^\s,:|]+?"
# A row's first cell, an opening in bold or in code, or a few words before a comma, a colon or a dash.
_LABEL = re.compile(
    rf"(?>{_LINE_START})(\|[^|]*|\*\*.+?\*\*|`[^`]+`|{_FEW_WORDS}(?=[,:]\s|[\uff0c\uff1a]| ?[|\u2014]| [-\u2013] ))"
)
_TITLE = re.compile(rf"(?>{_LINE_START})({_FEW_WORDS})\s*$")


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


QUOTED = "quoted"

_TABLE_RULE = re.compile(r"[ >|:]*-[-|: ]*\n?")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_MARKS = re.compile(r"[ \t>]*(?:(?:[-*+]|\d+[.)]|#+)[ \t]+)*(?:[-=*_]{3,}$)?")
# Steps that are no items of one list: `## 2. Pour`, `// Step 2`, `**Phase B.**`, or `2.` after a paragraph.
_STEP = re.compile(
    r"(\s*(?:#+|//) (?:[^\W\d]+ )?|[-*\s]*(?i:step|phase|stage) |\*\*|(?=\d+[.)] ))"
    r"(\d{1,4}(?![\w-]|\.\d)|[A-Z](?=[.:)]))"
)
_NUMBER_WORDS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_AMOUNTS = {name: amount for amount, word in enumerate(_NUMBER_WORDS, 2) for name in (word, str(amount))}
_LINK_LABEL = re.compile(r" {0,3}(\[[^\]]+\]):")
_LINK_REFERENCE = re.compile(r"`[^`]*`|\](\[[^\[\]]+\])|(\[\^[^\[\]]+\])")


def prose_lines(text: str) -> dict[int, str]:
    """Return the index of each line of Markdown prose, with the header row of the table that holds the line, if any."""
    rows, verbatim = lines(text), verbatim_lines(text)
    found = {index: "" for index in range(len(rows)) if index not in verbatim}
    for has_cells, run in groupby(range(len(rows)), lambda index: index not in verbatim and "|" in rows[index]):
        indexes = list(run)
        rule = next((at for at, index in enumerate(indexes) if _TABLE_RULE.fullmatch(rows[index])), 0)
        if has_cells and rule:
            found |= dict.fromkeys(indexes[rule - 1 :], rows[indexes[rule - 1]])
    return found


def outline(text: str) -> list[tuple[str, int]]:
    """Return Markdown without its words: the indent, bullet, number or heading marks of each line, and its cells."""
    marks = ((_MARKS.findall(line)[0], len(_CELL_BORDER.findall(line))) for line in text.split("\n") if line.strip())
    # Plain lines in a row count as one, since they may be wrapped anywhere.
    return [mark for key, run in groupby(marks) for mark in ([key] if key == ("", 0) else run)]


def surroundings(path: str, text: str) -> list[str]:
    """Return what holds each line: a block of code, a comment or a string, or in a table the header. Else nothing."""
    count = len(lines(text))
    if is_markdown(path):
        prose = prose_lines(text)
        return [prose.get(index, QUOTED) for index in range(count)]
    quoted = quoted_lines(language_of(path, text), text)
    return [QUOTED if index in quoted else "" for index in range(count)]


def step_numbers(text: str) -> dict[str, str]:
    """Return the number of each step, by the rest of its line."""
    steps = (_STEP.match(line) for line in map(str.lstrip, lines(text)))
    return {step.string[step.end() :]: step[2] for step in steps if step}


def faults(path: str, text: str) -> Counter[str]:
    """Count what is broken in a file. Each fault is words that follow "the file"."""
    if is_markdown(path):
        return Counter(_markdown_faults(text))
    return Counter([*syntax_faults(language_of(path, text), text), *_miscounted(lines(text))])


def _markdown_faults(text: str) -> Iterator[str]:
    if bounds := header_bounds(text):
        yield from (f"has frontmatter that {fault}" for fault in syntax_faults("yaml", text[slice(*bounds)]))
    for language, code, is_closed in code_samples(text):
        yield from (f"has a {language} block that {fault}" for fault in syntax_faults(language.lower(), code))
        if not is_closed:
            yield "has a code block with no closing fence"
    rows, prose = lines(text), prose_lines(text)
    yield from _table_faults(rows, prose)
    yield from _link_faults(rows, prose)
    for numbers in numbered_lists(text):
        if len(set(numbers)) > 1 or numbers[0] > 1:  # a list may have 1 before every item
            yield from (f"has step {after} after step {step}" for step, after in pairwise(numbers) if after != step + 1)
    prose_rows = [rows[index] for index in prose]
    yield from _miscounted(prose_rows)
    yield from _repeated_headings(prose_rows)
    yield from _misannounced_lists(prose_rows)


def _table_faults(rows: Sequence[str], prose: Mapping[int, str]) -> Iterator[str]:
    for index, header in prose.items():
        if header and _width(rows[index]) != _width(header):
            yield f"has a row of width {_width(rows[index])} in a table of width {_width(header)}"
    for header, indexes in groupby(prose, prose.__getitem__):
        yield from repeated(f"the row {cells(rows[index])[0]}" for index in indexes if header)


def _link_faults(rows: Sequence[str], prose: Mapping[int, str]) -> Iterator[str]:
    defined = [label[1].lower() for index in prose if (label := _LINK_LABEL.match(rows[index]))]
    yield from repeated(defined)
    used = {"".join(found).lower() for index in prose for found in _LINK_REFERENCE.findall(rows[index])}
    yield from (f"uses {label} and does not define it" for label in sorted(used - {"", *defined}))


def _misannounced_lists(rows: Sequence[str]) -> Iterator[str]:
    """Find the lists whose length is not the one in their introduction, such as `Run these four checks:`."""
    for index, row in enumerate(rows):
        if row.rstrip("*\n ").endswith(":"):
            amounts = [_AMOUNTS[word] for word in re.findall(r"\w+(?= )", row.lower()) if word in _AMOUNTS]
            if amounts and items_below(rows, index) not in (0, *amounts):
                yield f"announces {amounts[-1]} items above a list of another length"


def _repeated_headings(rows: Sequence[str]) -> Iterator[str]:
    """Find the headings that stand twice in one section. Each section may have its own `### Example`."""
    seen: dict[int, set[str]] = {}
    for row in rows:
        if heading := HEADING.match(row):
            seen = {level: titles for level, titles in seen.items() if level <= len(heading[0])}
            siblings, title = seen.setdefault(len(heading[0]), set()), row[heading.end() :].strip()
            if title in siblings:
                yield f'has the heading "{title}" twice'
            siblings.add(title)


def cells(row: str) -> list[str]:
    return [cell.strip() for cell in _CELL_BORDER.split(row.strip(" >\n").removeprefix("|").removesuffix("|"))]


def _width(row: str) -> int:
    return len(cells(row))


def _miscounted(rows: Sequence[str]) -> Iterator[str]:
    """Find the steps with one label that do not count up. Steps may start again at 1, or under another heading."""
    last: dict[str, str] = {}
    for row in rows:
        if heading := HEADING.match(row):
            last = {label: step for label, step in last.items() if 0 < label.count("#") <= len(heading[0])}
        if match := _STEP.match(row):
            label, step = match.groups()
            starts_again = step == "1" and not (label and last.get(label) == step)
            if label in last and _number(step) != _number(last[label]) + 1 and not starts_again:
                yield f"has step {step} after step {last[label]}"
            last[label] = step


def _number(step: str) -> int:
    return int(step) if step.isdigit() else ord(step)
