"""The parts of a Markdown text with LF endings: frontmatter, sections, references and code samples."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from pstack_sync._text.edits import line_starts

if TYPE_CHECKING:
    from markdown_it.token import Token


_HEADER = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*$", re.S | re.M)


def is_markdown(path: str) -> bool:
    return path.endswith((".md", ".mdc"))


def header_bounds(text: str) -> tuple[int, int] | None:
    """Return where the YAML between the two `---` lines starts and ends."""
    match = _HEADER.match(text)
    return match.span(1) if match else None


@lru_cache(maxsize=8)  # a merge asks several questions of each text
def _parse(text: str, inline: bool) -> "list[Token]":
    from markdown_it import MarkdownIt  # 60 ms to import, and most ports never need it

    # Blanked, or the closing --- would make a heading of the last key.
    end = match.end() if (match := _HEADER.match(text)) else 0
    body = "\n" * text.count("\n", 0, end) + text[end:].replace("\r", " ")
    return MarkdownIt("commonmark").disable([] if inline else ["inline"]).parse(body)


def sections(text: str) -> list[tuple[str, int, int]]:
    """Return each heading's title and its extent, up to the next heading of the same or a higher level."""
    tokens = _parse(text, inline=False)
    starts = line_starts(text)
    found = []
    next_at_level = {"h1": len(text)}
    for index, token in reversed(list(enumerate(tokens))):
        if token.type == "heading_open" and token.level == 0 and token.map:
            end = min(at for level, at in next_at_level.items() if level <= token.tag)
            next_at_level[token.tag] = starts[token.map[0]]
            found.append((tokens[index + 1].content, starts[token.map[0]], end))
    return found[::-1]


def verbatim_lines(text: str) -> set[int]:
    """Return the indexes of the lines that are frontmatter, code or HTML."""
    header = _HEADER.match(text)
    found = set(range(text.count("\n", 0, header.end()) + 1)) if header else set()
    for token in _parse(text, inline=False):
        if token.type in ("fence", "code_block", "html_block") and token.map:
            found.update(range(*token.map))
    return found


def numbered_lists(text: str) -> list[list[int]]:
    """Return the numbers of each ordered list, as they are written."""
    found: list[list[int]] = []
    at_level: dict[int, list[int]] = {}
    for token in _parse(text, inline=False):
        if token.type == "ordered_list_open":
            found.append([])
            at_level[token.level + 1] = found[-1]
        elif token.type == "list_item_open" and token.info:
            at_level[token.level].append(int(token.info))
    return found


def code_samples(text: str) -> Iterator[tuple[str, str, bool]]:
    """Yield the language and the code of each fenced block, and whether the block has its closing fence."""
    for token in _parse(text, inline=False):
        if token.type == "fence" and token.map:
            is_closed = token.map[1] - token.map[0] == token.content.count("\n") + 2
            yield _language(token), token.content, is_closed


def _language(fence: "Token") -> str:
    return re.split(r"[^\w#]", fence.info.strip())[0]


def fenced_blocks(text: str) -> list[tuple[str, int, int]]:
    """Return the language and the extent of each fenced block."""
    fences = (
        [token for token in _parse(text, inline=False) if token.type == "fence"] if re.search("```|~~~", text) else []
    )
    starts = line_starts(text) if fences else []
    return [(_language(fence), starts[fence.map[0]], starts[fence.map[1]]) for fence in fences if fence.map]


def references(text: str) -> Iterator[tuple[int, str, str]]:
    """Yield the line, type (`link` or `code`) and text of each link target and code span outside code blocks."""
    for block in _parse(text, inline=True):
        line = block.map[0] + 1 if block.map else 0
        for token in block.children or ():
            if token.type in ("softbreak", "hardbreak"):
                line += 1
            elif token.type == "code_inline":
                yield line, "code", token.content
            elif target := token.attrs.get("href") or token.attrs.get("src"):
                yield line, "link", str(target)


# By a file's suffix or a fence's language. YAML and plain blocks are left out: agents and roles are set up in those.
_PROGRAMS = (
    "bash c c# cjs console cpp cs csharp curl dart elixir ex go golang java javascript js json jsonc jsonl jsx kotlin "
    "kt lua mjs mts php powershell ps1 py python rb rs ruby rust scala sh shell sql swift ts tsx typescript zsh"
)


class Samples:
    def __init__(self, path: str, text: str) -> None:
        self._suffix, self._text = path.rpartition(".")[2].lower(), text

    @cached_property
    def _bounds(self) -> list[tuple[int, int]]:
        programs = _PROGRAMS.split()
        if self._suffix in programs:
            return [(0, len(self._text))]
        return [(start, end) for language, start, end in fenced_blocks(self._text) if language.lower() in programs]

    def around(self, at: int, reach: int = 2000) -> str:
        """Return the code on both sides of that place, up to a blank line. Empty outside code."""
        index = bisect_right(self._bounds, at, key=lambda bounds: bounds[0])
        start, end = self._bounds[index - 1] if index else (0, 0)
        before, after = self._text[max(start, at - reach) : at], self._text[at : min(end, at + reach)]
        return before.rpartition("\n\n")[2] + after.partition("\n\n")[0] if at < end else ""
