"""The structure of a text that a merge must keep: which lines are prose, and what is broken."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from pstack_sync._text.edits import lines
from pstack_sync._text.markdown import code_samples, header_bounds, is_markdown, numbered_lists, verbatim_lines
from pstack_sync._text.nesting import HEADING, items_below
from pstack_sync._text.syntax import language_of, quoted_lines, repeated, syntax_faults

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
    for index, header in prose.items():
        if header and _width(rows[index]) != _width(header):
            yield f"has a row of width {_width(rows[index])} in a table of width {_width(header)}"
    for header, indexes in groupby(prose, prose.__getitem__):
        yield from repeated(f"the row {cells(rows[index])[0]}" for index in indexes if header)
    defined = [label[1].lower() for index in prose if (label := _LINK_LABEL.match(rows[index]))]
    yield from repeated(defined)
    used = {"".join(found).lower() for index in prose for found in _LINK_REFERENCE.findall(rows[index])}
    yield from (f"uses {label} and does not define it" for label in sorted(used - {"", *defined}))
    for numbers in numbered_lists(text):
        if len(set(numbers)) > 1 or numbers[0] > 1:  # a list may have 1 before every item
            yield from (f"has step {after} after step {step}" for step, after in pairwise(numbers) if after != step + 1)
    prose_rows = [rows[index] for index in prose]
    yield from _miscounted(prose_rows)
    yield from _repeated_headings(prose_rows)
    yield from _misannounced_lists(prose_rows)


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
