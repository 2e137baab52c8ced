"""Searching text: the maintainer's regular expressions under a time limit, and many literals at once."""

import math
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, takewhile
from typing import TYPE_CHECKING, TypeVar

from pstack_sync._values import limits
from pstack_sync._values.errors import ConfigError, LimitError

if TYPE_CHECKING:
    import regex

T = TypeVar("T")
MANY_RULES = 64
"""From this many rules on, one pass with `Literals` is quicker than a search for each rule."""
_KEY_LENGTH = 32
_PIECE = 65_536  # a list of every occurrence in a whole file could be many times the file's size
_REFERENCE = r"\\\\|\\g<(\w+)>|\\([1-9]\d?)"
# The tokens of the plain part of the syntax. Flags, verbs, named groups and long escapes are none of these.
_TOKEN = (
    r"(?s)(?P<literal>\\[^\w\s]|[^\\.^$*+?{}\[\]()|])|(?P<repeat>[*+?]|\{\d*,?\d*\})"
    r"|(?P<group>\((?:\?(?:[:=!]|<[=!]))?(?![?*]))|[)|.^$]|\\[bBdDsSwWnrtAZ]|\[\^?+\]?+(?:\\.|[^\]\\\[])*\]"
)


class Pattern:
    """A regex that a maintainer wrote. `where` is the place of the regex, for errors."""

    def __init__(self, source: str, where: str, flags: int = 0) -> None:
        import regex  # slow to import, and only a port that declares a regex needs its timeouts

        # The regex module unrolls counted repeats while compiling, and its timeout does not cover that.
        repeats = [max(1, int(least)) for least in re.findall(r"\{(\d{1,18})", source)]
        unrolled = math.prod(repeats) if re.search(r"\}.*\)\{", source, re.S) else max(repeats, default=0)
        limits.enforce(unrolled, limits.REGEX_REPEATS, "counted repeats", f"{where}: the regex")
        try:
            self.compiled = regex.compile(source, int(flags))
        except (regex.error, RecursionError, OverflowError) as error:
            raise ConfigError(f"{where}: the regex is invalid: {error}. Write it in Python's syntax.") from None
        if self.compiled.match("") and self.compiled.match("\x01\x02\x03", 1):
            raise ConfigError(f"{where}: the regex matches the empty string everywhere. Make it need some text.")
        self.source, self._where, self.needs = source, where, needed_by(source)

    def matches(self, text: str, most: int | None = None) -> "list[regex.Match[str]]":
        if self.needs and not any(map(text.__contains__, self.needs)):
            return []
        return self._timed(lambda seconds: list(islice(self.compiled.finditer(text, timeout=seconds), most)))

    def matches_whole(self, text: str) -> bool:
        return bool(self._timed(lambda seconds: self.compiled.fullmatch(text, timeout=seconds)))

    def count(self, text: str) -> int:
        last = self._timed(lambda seconds: deque(enumerate(self.compiled.finditer(text, timeout=seconds), 1), 1))
        return last[0][0] if last else 0

    def substitute(self, template: str, text: str) -> tuple[str, int]:
        return self._timed(lambda seconds: self.compiled.subn(template, text, timeout=seconds))

    def expand(self, match: "regex.Match[str]", template: str) -> str:
        from regex import error as regex_error

        try:
            return match.expand(template)
        except (regex_error, IndexError) as error:
            raise ConfigError(
                f"{self._where}: with does not fit the regex: {error}. Write a backslash as \\\\."
            ) from None

    def _timed(self, search: Callable[[float], T]) -> T:
        try:
            return search(limits.REGEX_SECONDS)
        except TimeoutError:
            raise LimitError(
                f"{self._where}: the regex timed out after {limits.REGEX_SECONDS} s on one file. "
                "Simplify it; nested repeats such as (a+)+ are the usual cause."
            ) from None


def copied_length(match: "regex.Match[str]", template: str) -> int:
    """Count the characters that the template's references to groups would copy."""
    groups = {str(number): number for number in range(match.re.groups + 1)} | dict(match.re.groupindex)
    names = [named or numbered for named, numbered in re.findall(_REFERENCE, template)]
    return sum(match.end(groups[name]) - match.start(groups[name]) for name in names if name in groups)


def needed_by(source: str) -> tuple[str, ...]:
    """Return literals of which a text must hold one for the regex to match. Empty if there is no telling."""
    tokens = list(re.finditer(_TOKEN, source))
    return _needed(iter(tokens)) if sum(len(token[0]) for token in tokens) == len(source) else ()


def _needed(tokens: Iterator[re.Match[str]]) -> tuple[str, ...]:
    """Read tokens up to the end of a group. Each part of an alternative is a character, or a group's literals."""
    alternatives: list[list[str | tuple[str, ...]]] = [[]]
    for token in takewhile(lambda token: token[0] != ")", tokens):
        if token[0] == "|":
            alternatives.append([])
        elif token["repeat"]:
            alternatives[-1][-1:] = [()]
        elif token["group"]:
            inside = _needed(tokens)
            alternatives[-1].append(() if "!" in token[0] else inside)
        else:
            alternatives[-1].append(token[0][-1] if token["literal"] else ())
    best = [_most_telling(parts) for parts in alternatives]
    return tuple(dict.fromkeys(chain(*best))) if all(best) else ()


def _most_telling(parts: Sequence[str | tuple[str, ...]]) -> tuple[str, ...]:
    """Return the run of characters, or the group, whose shortest literal is longest."""
    runs = groupby(parts, lambda part: isinstance(part, str))
    texts = [("".join(map(str, run)),) for is_text, run in runs if is_text]
    groups = [part for part in parts if part and isinstance(part, tuple)]
    return max([*texts, *groups], key=lambda literals: min(map(len, literals)), default=())


class Literals:
    """Finds which of many literals a text holds, in one pass whose cost hardly depends on their number."""

    def __init__(self, literals: Iterable[str]) -> None:
        self._by_key: dict[str, set[str]] = {}
        for literal in literals:
            self._by_key.setdefault(literal[:_KEY_LENGTH], set()).add(literal)
        # The search skips to a first character, and looks ahead from there, so that overlapping literals are found.
        firsts = re.escape("".join(sorted({key[0] for key in self._by_key})))
        self._search = re.compile(f"(?s)[{firsts}](?<=(?=({_trie(sorted(self._by_key))})).)" if firsts else "(?!)")

    def maybe_in(self, text: str) -> set[str]:
        """Return every literal that is in the text. A long literal is judged by its start."""
        longest: set[str] = set()
        for at in range(0, len(text), _PIECE):
            longest.update(self._search.findall(text, at, at + _PIECE + _KEY_LENGTH))
        keys = {found[:length] for found in longest for length in range(1, len(found) + 1)}
        return {literal for key in keys for literal in self._by_key.get(key, ())}


def _trie(keys: Sequence[str]) -> str:
    """Return a regex for the longest of the sorted keys, which tries each character once."""
    groups = groupby(filter(None, keys), lambda key: key[0])
    branches = [re.escape(first) + _trie([key[1:] for key in group]) for first, group in groups]
    branches += [""] if "" in keys else []
    return f"(?:{'|'.join(branches)})" if len(branches) > 1 else "".join(branches)
