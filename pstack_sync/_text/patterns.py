"""Searching text: the maintainer's regular expressions under a time limit, and many literals at once."""

import math
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice
from typing import TypeVar

import regex
from ahocorasick_rs import AhoCorasick

from pstack_sync._values import limits
from pstack_sync._values.errors import ConfigError, LimitError

Pattern = regex.Pattern[str]
T = TypeVar("T")

_LEADING_LITERAL = re.compile(r"(?:\\b)?((?:(?:[^\\.^$*+?{\[()]|\\[^\w\s])(?![*+?{]))*)")
_REFERENCE = re.compile(r"\\\\|\\g<(\w+)>|\\([1-9]\d?)")
_FLAG_OR_VERB = re.compile(r"\(\?[^:=!<]|\(\*")


def compile_pattern(source: str, where: str, flags: int = 0) -> Pattern:
    # The regex module unrolls counted repeats while compiling, and its timeout does not cover that.
    repeats = [max(1, int(least)) for least in re.findall(r"\{(\d{1,18})", source)]
    unrolled = math.prod(repeats) if re.search(r"\}.*\)\{", source, re.S) else max(repeats, default=0)
    limits.enforce(unrolled, limits.REGEX_REPEATS, "counted repeats", f"{where}: the regex")
    try:
        pattern = regex.compile(source, flags)
    except (regex.error, RecursionError, OverflowError) as error:
        raise ConfigError(f"{where}: the regex is invalid: {error}. Write it in Python's syntax.") from None
    if pattern.match("") and pattern.match("\x01\x02\x03", 1):
        raise ConfigError(f"{where}: the regex matches the empty string everywhere. Make it need some text.")
    return pattern


@cache
def needed_by(pattern: Pattern) -> tuple[str, ...]:
    """Literals of which a text must hold one to match. Empty if there is no telling.

    Every `|` is taken to start an alternative. One that does not only adds a literal, so nothing has to be parsed.
    """
    if pattern.flags & (regex.IGNORECASE | regex.VERBOSE) or _FLAG_OR_VERB.search(pattern.pattern):
        return ()
    leading = [_LEADING_LITERAL.findall(part)[0] for part in pattern.pattern.split("|")]
    return tuple(re.sub(r"\\(.)", r"\1", literal) for literal in leading) if all(leading) else ()


def matches(pattern: Pattern, text: str, where: str, most: int | None = None) -> Iterator[regex.Match[str]]:
    if (needs := needed_by(pattern)) and not any(literal in text for literal in needs):
        return iter(())
    # Collected first, so that the clock does not run while the caller works.
    return iter(_timed(where, lambda seconds: list(islice(pattern.finditer(text, timeout=seconds), most))))


def is_whole(pattern: Pattern, text: str, where: str) -> bool:
    return bool(_timed(where, lambda seconds: pattern.fullmatch(text, timeout=seconds)))


def count_matches(pattern: Pattern, text: str, where: str) -> int:
    last = _timed(where, lambda seconds: deque(enumerate(pattern.finditer(text, timeout=seconds), 1), 1))
    return last[0][0] if last else 0


def substituted(pattern: Pattern, template: str, text: str, where: str) -> tuple[str, int]:
    return _timed(where, lambda seconds: pattern.subn(template, text, timeout=seconds))


def copied_length(match: regex.Match[str], template: str) -> int:
    """How many characters the template's references to groups would copy."""
    groups = {str(number): number for number in range(match.re.groups + 1)} | dict(match.re.groupindex)
    names = [named or numbered for named, numbered in _REFERENCE.findall(template)]
    return sum(match.end(groups[name]) - match.start(groups[name]) for name in names if name in groups)


def _timed(where: str, search: Callable[[float], T]) -> T:
    try:
        return search(limits.REGEX_SECONDS)
    except TimeoutError:
        raise LimitError(
            f"{where}: the regex timed out after {limits.REGEX_SECONDS} s on one file. "
            "Simplify it; nested repeats such as (a+)+ are the usual cause."
        ) from None


_START = 32
_PIECE = 65_536  # the library lists every occurrence, which for a whole file could be many times its size


class Literals:
    def __init__(self, literals: Iterable[str]) -> None:
        self._by_start: dict[str, set[str]] = {}
        for literal in literals:
            self._by_start.setdefault(literal[:_START], set()).add(literal)
        self._search = AhoCorasick(list(self._by_start), store_patterns=True).find_matches_as_strings

    def maybe_in(self, text: str) -> set[str]:
        """Every one that is in the text. A long one is judged by its start."""
        starts: set[str] = set()
        for at in range(0, len(text), _PIECE):
            starts.update(self._search(text[at : at + _PIECE + _START], overlapping=True))
        return {literal for start in starts for literal in self._by_start[start]}
