"""Whether a change may have changed the meaning, and by which words: a negation or a number."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from pstack_sync._core.derive.anchors import words_after, words_before

Marks = tuple[tuple[int, int], ...]

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve"
_TEENS = "thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_DIGITS = dict(zip(f"{_SMALL} {_TEENS} {_TENS}".split(), map(str, [*range(20), *range(20, 100, 10)]), strict=True))
_OTHERS = (
    r"(?:hundred|thousand|million|billion|dozen)(?:s|th)?|twice|thrice|triple|third|(?:four|fif|six|seven|ten)th"
    r"|(?:eigh|nin|eleven|twelf|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)tie)th"
)
_AMBIGUOUS = ("one", "once", "first", "second", "single", "double", "half", "quarter", "couple")
"""Prose is full of these where they count nothing, as in "the one that" and "once it ends"."""
_FEW_WORDS = 4

_NEGATION = re.compile(r"\b(?:no|not|never|none|nothing|nobody|neither|nor|without|cannot)\b|\wn['\u2019]t\b", re.I)
_NO_NUMBER = r"(?=\d*[a-f])[\da-f]{7,}\b|\d>|(?<=>&)"  # a commit's id, and a shell's 2>&1
# A number stands at the start of a word, so the digits in a model's name are none.
_IN_DIGITS = rf"(?<![\w.-])(?!{_NO_NUMBER})-?v?\d+(?:[.,-]\d+)*"
_NUMBER = re.compile(rf"{_IN_DIGITS}|\b(?:{'|'.join([*_DIGITS, _OTHERS, *_AMBIGUOUS])})\b", re.I)
_ANY_DIGITS = re.compile(r"\d+")


class Risk(NamedTuple):
    what: str
    old: Marks
    new: Marks
    """Where the words that raised it stand, within each side of the change."""


def whole_words(old: str, text: str, start: int, end: int) -> tuple[str, str, int]:
    """Both sides of a change of `old` into `text[start:end]`, out to the ends of words, and how far in it starts."""
    first, last = words_before(text, start, 0, inside=True), words_after(text, end, 0, inside=True)
    return text[first:start] + old + text[end:last], text[first:last], start - first


def risk(old: str, text: str, start: int, end: int) -> Risk | None:
    # An edit can turn "can" into "can't" from inside.
    before, after, shift = whole_words(old, text, start, end)
    found = [it for it in (_negations(before, after), _numbers(before, after)) if it[0]]
    if not found:
        return None

    def marks(matches: list[re.Match[str]], size: int) -> Marks:
        clipped = sorted((max(0, it.start() - shift), min(size, it.end() - shift)) for it in matches)
        return tuple((low, high) for low, high in clipped if low < high)

    what, gone, come = zip(*found, strict=True)
    return Risk(" and ".join(what), marks([*chain(*gone)], len(old)), marks([*chain(*come)], end - start))


_Found = tuple[str, Sequence[re.Match[str]], Sequence[re.Match[str]]]


def _negations(old: str, new: str) -> _Found:
    before, after = list(_NEGATION.finditer(old)), list(_NEGATION.finditer(new))
    if len(before) == len(after):
        return "", (), ()
    return ("adds a negation", (), after) if len(after) > len(before) else ("drops a negation", before, ())


def _numbers(old: str, new: str) -> _Found:
    # Where nothing but digits changed, they count wherever they stand, as in "top-3".
    pattern = _ANY_DIGITS if _ANY_DIGITS.sub("0", old) == _ANY_DIGITS.sub("0", new) else _NUMBER
    before, after = list(pattern.finditer(old)), list(pattern.finditer(new))
    if not (before and after) and max(len(old.split()), len(new.split())) > _FEW_WORDS:
        before, after = ([it for it in side if it[0].lower() not in _AMBIGUOUS] for side in (before, after))
    had, has = list(map(_value, before)), list(map(_value, after))
    if had == has:
        return "", (), ()
    lost, gained = Counter(had) - Counter(has), Counter(has) - Counter(had)
    if not lost and not gained:
        return "changes a number", before, after
    verb = "changes" if lost and gained else "adds" if gained else "drops"
    return f"{verb} a number", [it for it in before if _value(it) in lost], [it for it in after if _value(it) in gained]


def _value(match: re.Match[str]) -> str:
    return _DIGITS.get(match[0].lower(), match[0].lower())
