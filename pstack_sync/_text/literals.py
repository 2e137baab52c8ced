"""Which of many literals a text holds, in one pass over it."""

from collections.abc import Iterable

from ahocorasick_rs import AhoCorasick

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
