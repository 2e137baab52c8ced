"""Which sentence of a new text continues a sentence of the old text, and whether another reading is plausible."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property, lru_cache

import regex

from pstack_sync._core.merge.hunks import Range
from pstack_sync._text.diff import blocks, sentences
from pstack_sync._text.edits import Edit, line_starts, lines
from pstack_sync._text.line_diff import line_blocks
from pstack_sync._values import limits

Split = Callable[[str], list[Range]]

PLAUSIBLE = 0.4
"""The resemblance from which a sentence may be a version of another. It is only ever a reason to ask."""

_NEAR_DUPLICATE = 0.6

# In a script without spaces, each character counts as a word.
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]|\w+")
_BULLET = re.compile(r"\s*(?:(?:[-*+>]|#+|\d+[.)])\s+)*")


@lru_cache(maxsize=1 << 14)
def words(text: str) -> Sequence[str]:
    return _WORD.findall(text.casefold())


def shared_words(one: str, other: str) -> int:
    """Count the words that both texts have, in order."""
    return len(words(one)) - sum(end - start for start, end, _, _ in blocks(words(one), words(other)))


def resemblance(one: str, other: str) -> float:
    """Return the share of the longer text's words that both texts have, in order."""
    return shared_words(one, other) / max(len(words(one)), len(words(other)), 1)


def overlap(one: str, other: str) -> float:
    """Return the share of the longer text's words that both texts have, in any order."""
    left, right = _numbered(one), _numbered(other)
    return len(left & right) / max(len(left), len(right), 1)


def resembling(text: str, others: Iterable[str], least: float = PLAUSIBLE) -> list[str]:
    return [other for other in others if overlap(text, other) >= least]


@lru_cache(maxsize=1 << 14)
def _numbered(text: str) -> frozenset[tuple[str, int]]:
    """Return the words as a set, in which a word's second use is another member."""
    return frozenset((word, use) for word, count in Counter(words(text)).items() for use in range(count))


def by_sentence(text: str) -> list[Range]:
    return _worded(text, sentences(text, 0, len(text)))


def by_line(text: str) -> list[Range]:
    return _worded(text, (match.span() for match in re.finditer(r".*\S", text)))


def _worded(text: str, ranges: Iterable[Range]) -> list[Range]:
    """Leave out bullets and numbers, which change when a sentence only moves."""
    bare = ((end - len(_BULLET.sub("", text[start:end], count=1)), end) for start, end in ranges)
    return [(start, end) for start, end in bare if any(map(str.isalpha, text[start:end]))]


def count_sentences(text: str, split: Split = by_sentence) -> Counter[str]:
    return Counter(text[start:end] for start, end in split(text))


class Lineage:
    """What one side did to the sentences of the old text, or with another `split` to its lines."""

    def __init__(self, old: str, new: str, split: Split = by_sentence) -> None:
        self.split = split
        self.old, self.new = count_sentences(old, split), count_sentences(new, split)
        self.removed, self.added = list(self.old - self.new), list(self.new - self.old)
        self._compared = 0

    def is_exhausted(self) -> bool:
        """Tell whether the texts are too large to compare. From then on, nothing is found and nothing is certain."""
        return self._compared > limits.COMPARED_CHARACTERS

    def like(self, sentence: str, others: Collection[str], least: float = PLAUSIBLE) -> list[str]:
        self._compared += len(others) * len(sentence)
        return [] if self.is_exhausted() else resembling(sentence, others, least)

    def successors(self, sentence: str) -> list[str]:
        """Return the new sentences that may be this sentence, reworded."""
        return self.like(sentence, self.added)

    def is_only_reading(self, sentence: str, successors: Collection[str]) -> bool:
        """Tell whether the sentence can have become nothing else, and nothing else can have become the successors."""
        if sentence in self.new or any(successor in self.old for successor in successors):
            return False
        rivals = [other for other in self.removed if other != sentence]
        if any(self.like(text, rivals) for text in (sentence, *successors)):
            return False
        if self._linking_words & (set(words(sentence)) ^ {word for text in successors for word in words(text)}):
            return False
        # Among near-duplicates, such as one bullet for each server, another word may mean another member.
        has_twins = self.old[sentence] > 1 or self.like(sentence, self.old, _NEAR_DUPLICATE) != [sentence]
        return not has_twins and set(self.successors(sentence)) <= set(successors)

    @cached_property
    def _linking_words(self) -> set[str]:
        """The words that occur once in the removed sentences and once in the added ones.

        Such a word suggests that the removed sentence with the word became the added sentence with the word.
        """
        old, new = (Counter(word for text in texts for word in words(text)) for texts in (self.removed, self.added))
        return {word for word, count in old.items() if count == new[word] == 1}

    def stands_once(self, sentence: str) -> bool:
        """Tell whether both texts have the sentence once, and no other sentence can have been reworded into it."""
        return self.old[sentence] == self.new[sentence] == 1 and not self.like(sentence, self.removed)


class Side:
    """One side's whole text, and what the side did to the lines and the sentences of the old text."""

    def __init__(self, base: str, text: str) -> None:
        self.base, self.text = base, text
        starts, rows = line_starts(base), lines(text)
        changed = line_blocks(lines(base), rows)
        self.edits = [Edit(starts[i], starts[i_end], "".join(rows[j:j_end])) for i, i_end, j, j_end in changed]

    @cached_property
    def sentences(self) -> Lineage:
        return Lineage(self.base, self.text, by_sentence)

    @cached_property
    def lines(self) -> Lineage:
        return Lineage(self.base, self.text, by_line)
