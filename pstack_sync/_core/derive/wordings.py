"""The edits of a text, each in all the forms in which it could be a rule."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import Flag, auto
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import regex

from pstack_sync._text.diff import PHRASE
from pstack_sync._text.edits import Edit, is_line, within
from pstack_sync._text.rewording import WORD

_TOKEN = regex.compile(rf"{WORD}(?:'s)?|\*\*|\S")
_LONGEST = 80
_LINE = 2_000
_CONTEXT = 3  # tokens on each side
_RUN = 3  # edits


class Context(Flag):
    """Where a rule reaches besides prose. A rule gets only the contexts that its examples were in."""

    PATH = auto()
    URL = auto()
    INLINE_CODE = auto()
    CODE_BLOCK = auto()


# What a rule passes over unless it has that context.
_SKIPPED = {
    Context.CODE_BLOCK: r"(?ms:^[ >]*(?P<fence>```+|~~~+).*?^[ >]*(?P=fence))",
    Context.INLINE_CODE: r"`[^`\n]+`",
    Context.URL: r"://\S+",
}
_SPACE = r"(?: |\n[ >]*)"


class Wording(NamedTuple):
    """Words and what takes their place. With two parts each, a name between them may be any, and is kept."""

    old: tuple[str, ...]
    new: tuple[str, ...]

    def pattern(self, contexts: Context) -> str:
        """Return a regex for whole words: `Task` is not found in `Tasks`, `sub-Task` or `Task.md`."""
        first, last = self.old[0], self.old[-1]
        head = r"(?<![\w-])" if regex.match(r"\w|\Z", first) else ""
        tail = r"(?![\w-]|\.\w)" if regex.match(r"\w|\Z", last[-1:]) else ""
        if Context.PATH not in contexts:
            head, tail = r"(?<![\w./\\~-])", r"(?![\w/\\-]|\.\w)" if tail else ""
        parts = (re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", part).replace("\n", r"\n") for part in self.old)
        words = r"(\w[\w-]*)".join(parts)
        if last.endswith("\n"):
            head, tail = "(?m)^", ""
        elif Context.CODE_BLOCK not in contexts:  # in code, a line's end is no space
            words = words.replace(" ", _SPACE)
        skipped = "|".join(pattern for context, pattern in _SKIPPED.items() if context not in contexts)
        return head + words + tail + (f"|(?:{skipped})(*SKIP)(*FAIL)" if skipped else "")

    @property
    def needle(self) -> str:
        """A word that every match holds."""
        return max(" ".join(self.old).split(), key=len)

    @property
    def replacement(self) -> str:
        return r"\g<1>".join(part.replace("\\", "\\\\") for part in self.new)

    def __str__(self) -> str:
        return f"{'NAME'.join(self.old).strip()} → {'NAME'.join(self.new).strip() or '(nothing)'}"


def wordings(text: str, edits: Sequence[Edit]) -> Counter[Wording]:
    found: Counter[Wording] = Counter()
    for index, edit in enumerate(edits):
        if (
            is_line(text, edit.start, edit.end)
            and not edit.text
            and _is_fit(text[edit.start : edit.end - 1], "")
            and _has_letters(text[edit.start : edit.end])
        ):
            found[Wording((text[edit.start : edit.end],), ("",))] += 1
        for last in range(index, min(index + _RUN, len(edits))):
            if last > index and edits[last].start - edits[last - 1].end > 2 * PHRASE:
                break
            low = edits[index - 1].end if index else 0
            high = edits[last + 1].start if last + 1 < len(edits) else len(text)
            found.update(set(_in_context(text, edits[index : last + 1], low, high)))
    return found


def _in_context(text: str, run: Sequence[Edit], low: int, high: int) -> Iterator[Wording]:
    """The context lies within `low` and `high`."""
    start, end = run[0].start, run[-1].end
    if end - start > _LONGEST or sum(len(edit.text) for edit in run) > _LONGEST:
        return
    before = [it.start() for it in _TOKEN.finditer(text, max(0, start - 2 * _LONGEST), start)][-_CONTEXT:]
    after = [it.end() for it in _TOKEN.finditer(text, end, end + 2 * _LONGEST)][:_CONTEXT]
    line = max(far := max(0, start - _LINE), text.rfind("\n", far, start))
    for left, right in product({start, *before}, {end, *after}):
        if low <= left and right <= high and not _is_cut_off(text, left, right):
            old, new = text[left:right], within(text, left, right, run)
            in_code = text.count("`", line, left) % 2
            if not in_code or old.count("`") == new.count("`"):
                yield from _forms(old, new)


def _is_cut_off(text: str, start: int, end: int) -> bool:
    """`.cursor`, `/loop` and `scripts/` are other words than `cursor`, `loop` and `scripts`."""
    head, tail = text[start - 1 : start + 1], text[end - 1 : end + 1]
    return bool(re.fullmatch(r"[./']\w|\w'", head) or re.fullmatch(r"[\w.]/", tail))


@lru_cache(maxsize=1 << 16)
def _forms(old: str, new: str) -> tuple[Wording, ...]:
    return (Wording((old,), (new,)), *_shapes(old, new)) if _is_fit(old, new) and _changes_a_word(old, new) else ()


def _is_fit(old: str, new: str) -> bool:
    """No rule deletes a single word, depends on a comma, or leaves a mark or a bracket without its partner."""
    words = re.findall(WORD, old)
    is_short = "\n" not in old + new and len(old) <= _LONGEST and sum(map(len, words)) > 2
    is_bare = old == old.strip() and not (old[-1:] in ",.;:" and old[-1:] == new[-1:]) and old[:1] not in ",;:"
    return is_short and is_bare and (len(words) > 1 or bool(re.search(r"\w", new))) and _unpaired(old) == _unpaired(new)


def _changes_a_word(old: str, new: str) -> bool:
    """A change of only numbers or punctuation says nothing about their next use."""
    before, after = (Counter(regex.findall(WORD, text)) for text in (old, new))
    changed = before - after or (after - before if _has_letters(before) else ())
    return _has_letters(changed)


def _has_letters(words: Iterable[str]) -> bool:
    return any(character.isalpha() for word in words for character in word)


def _unpaired(text: str) -> list[int]:
    brackets = [text.count(left) - text.count(right) for left, right in ("()", "[]", "<>")]
    return brackets + [text.count(mark) % 2 for mark in ("`", "**", '"')]


def _shapes(old: str, new: str) -> Iterator[Wording]:
    """With a name left open, or all of it after its first hyphen. A word must remain to find it by."""
    for word in re.findall(r"\w[\w-]{2,}", old):
        for name in {word, word.partition("-")[2] or word}:
            if old.count(name) == 1 == new.count(name) and _is_fit(old.replace(name, "~"), new.replace(name, "~")):
                yield Wording(tuple(old.split(name)), tuple(new.split(name)))
