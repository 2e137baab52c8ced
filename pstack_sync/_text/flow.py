"""A text as it is read: a line wrap, or any run of any kind of space, is one space."""

import re
from bisect import bisect_left
from functools import cached_property
from itertools import accumulate

# U+FFFD is what a no-break space in Latin-1 becomes.
_ODD = r"\t\r\xa0\u1680\u2000-\u200b\u202f\u205f\u3000\ufffd"
_SPACES = rf"(?:[ {_ODD}]|&nbsp;)*+"
# A wrapped line may repeat the mark of a quote or a comment. A blank line, a list item or a heading is no wrap.
_GOES_ON = rf"{_SPACES}(?:(?:>|//|#(?= [a-z])){_SPACES})*+(?![-*+|#\n]|\d+[.)] |```|\Z)"
_UNUSUAL = rf"(?:(?<=[{_ODD}])|(?<=&)nbsp;|(?<= )(?=[ {_ODD}]|&nbsp;))"
# It starts with one set of characters, so that the search can skip to them. A plain space must have more after it.
# It is left to `re` to compile on first use, since most commands load this module and never flow a text.
_GAP = (
    rf"[ \n&{_ODD}](?:(?<!\ )|(?=[ \n&{_ODD}]))(?<=\S[\s\S])"
    rf"(?:(?<=\n){_GOES_ON}|(?<= )\n{_GOES_ON}|{_UNUSUAL}{_SPACES}(?:\n{_GOES_ON})?)"
)


class Flowed:
    def __init__(self, original: str) -> None:
        self.original = original
        parts = re.split(f"({_GAP})", original)
        self.text = " ".join(parts[::2])
        self._lengths = list(map(len, parts))

    @cached_property
    def _gaps(self) -> tuple[list[int], list[int]]:
        """Where each gap's space is in `text`, and how much longer the original is before the first and after each."""
        places = accumulate(self._lengths[:-1:2], lambda place, length: place + 1 + length)
        return list(places), list(accumulate((length - 1 for length in self._lengths[1::2]), initial=0))

    def has_gap(self, start: int, end: int) -> bool:
        places = self._gaps[0]
        return bisect_left(places, start) < bisect_left(places, end)

    def in_original(self, start: int, end: int) -> tuple[int, int]:
        places, longer = self._gaps
        return start + longer[bisect_left(places, start)], end + longer[bisect_left(places, end)]
