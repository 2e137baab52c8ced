"""Where a file holds program code, whose names and strings are data and tell the reader nothing to do."""

from bisect import bisect_right
from functools import cached_property

from pstack_sync._text.markdown import fenced_blocks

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
        """The code on both sides of that place, up to a blank line. Empty outside code."""
        index = bisect_right(self._bounds, at, key=lambda bounds: bounds[0])
        start, end = self._bounds[index - 1] if index else (0, 0)
        before, after = self._text[max(start, at - reach) : at], self._text[at : min(end, at + reach)]
        return before.rpartition("\n\n")[2] + after.partition("\n\n")[0] if at < end else ""
