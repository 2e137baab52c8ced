"""The changes of upstream's that a merge keeps out unasked, because the port has decided about that text already."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from pstack_sync._core.deltas.delta import Delta
from pstack_sync._core.host import Rule
from pstack_sync._core.merge.hunks import Range, TextMerge
from pstack_sync._core.merge.sentences import Lineage, count_sentences, words
from pstack_sync._core.merge.texts import key_bounds
from pstack_sync._core.piisms import Match, find_matches
from pstack_sync._core.provenance import Stage
from pstack_sync._text.diff import blocks, follow, inverse, sentence_bounds, sentences, word_diff
from pstack_sync._text.edits import Edit, line_at, line_bounds, splice
from pstack_sync._text.markdown import is_markdown
from pstack_sync._text.structure import prose_lines
from pstack_sync._values.files import File, Mode


class Kept(NamedTuple):
    """One change that is kept out. The ranges are in the three texts of the merge."""

    base: Range
    ours: Range
    theirs: Range
    text: str
    """What stands there in both of upstream's texts during the merge, so that the merge sees no change."""
    old: str
    new: str
    """`old` and `new` are upstream's versions, for the notice."""
    owner: Delta | None = None
    """The delta with `on_change: keep`."""
    rule: str = ""
    """Without an owner, the host's rule that matches both versions."""


def overlaps(one: Range, other: Range) -> bool:
    """Tell whether two ranges share text. An empty range counts if it touches the other range."""
    if one[0] == one[1] or other[0] == other[1]:
        return one[0] <= other[1] and other[0] <= one[1]
    return one[0] < other[1] and other[0] < one[1]


def without_changes(texts: TextMerge, kept: Iterable[Kept]) -> tuple[list[Edit], list[Edit]]:
    """Return the edits of the old and of the new text that take these changes away."""
    ordered = sorted(kept, key=lambda change: change.base)
    in_base = [Edit(*change.base, change.text) for change in ordered if change.text != texts.base[slice(*change.base)]]
    return in_base, [Edit(*change.theirs, change.text) for change in ordered]


def outside_conflicts(merged: TextMerge, kept: Iterable[Kept]) -> list[Kept]:
    """Return the changes that lie in no conflict of a merge without them. A conflict shows upstream's own text."""
    found, shift = [], 0
    for change in sorted(kept, key=lambda change: change.base):
        start = change.theirs[0] + shift
        shift = start + len(change.text) - change.theirs[1]
        if not any(overlaps(hunk.theirs, (start, start + len(change.text))) for hunk in merged.conflicts()):
            found.append(change)
    return found


def apart(kept: Iterable[Kept]) -> list[Kept]:
    """Return the changes without each one that overlaps an earlier one."""
    found: list[Kept] = []
    for change in kept:
        if not any(overlaps(change.base, other.base) for other in found):
            found.append(change)
    return found


class _Sentence(NamedTuple):
    bounds: Range
    text: str
    masked: str
    matches: Sequence[Match]


def _masked_sentences(text: str, rules: Sequence[Rule]) -> list[_Sentence]:
    bounds = list(sentences(text, 0, len(text)))
    held: list[list[Match]] = [[] for _ in bounds]
    for match in find_matches(text, rules):
        index = bisect_right(bounds, match.start, key=lambda sentence: sentence[0]) - 1
        is_free = index >= 0 and not (held[index] and match.start < held[index][-1].end)
        if is_free and match.end <= bounds[index][1]:
            held[index].append(match)
    found = []
    for (start, end), matches in zip(bounds, held, strict=True):
        masks = [Edit(match.start - start, match.end - start, f"\0{match.rule.id}\0") for match in matches]
        found.append(_Sentence((start, end), text[start:end], splice(text[start:end], masks), matches))
    return found


def _same_but_for_matches(old: str, new: str, rules: Sequence[Rule]) -> Iterator[tuple[_Sentence, _Sentence]]:
    """Pair the sentences that differ only in their matches. A list that grew or was reordered has no pairs."""
    before, after = _masked_sentences(old, rules), _masked_sentences(new, rules)
    masks = [[sentence.masked for sentence in side] for side in (before, after)]
    had, has = (Counter(sentence.text for sentence in side) for side in (before, after))
    old_masks, new_masks = map(Counter, masks)
    x = y = 0
    for i, i_end, j, j_end in [*blocks(*masks), (len(before), 0, len(after), 0)]:
        for was, now in zip(before[x:i], after[y:j], strict=True):
            is_replaced = had[was.text] > has[was.text] and had[now.text] < has[now.text]
            if is_replaced and old_masks[was.masked] == new_masks[now.masked]:
                yield was, now
        x, y = i_end, j_end


class MatchSwaps:
    """Finds the sentences in which upstream only put one match of a host rule in the place of another."""

    def __init__(self, old: str, new: str, texts: TextMerge) -> None:
        """`old` and `new` are upstream's texts before the port's rules."""
        self._old, self._new, self._texts = old, new, texts
        self._diffs: dict[tuple[str, str], list[Edit]] = {}

    def unshipped(self, rules: Sequence[Rule]) -> Iterator[Kept]:
        """Yield the swaps of words that the port does not ship."""
        base, ours, theirs, _ = self._texts
        for was, now in _same_but_for_matches(self._old, self._new, rules):
            old_rules, new_rules = self._diff(self._old, base), self._diff(self._new, theirs)
            in_base, in_theirs = follow(old_rules, *was.bounds), follow(new_rules, *now.bounds)
            swaps = [pair for pair in zip(was.matches, now.matches, strict=True) if self._shows(*pair)]
            is_whole = not (_crosses(old_rules, was.bounds) or _crosses(new_rules, now.bounds))
            if swaps and is_whole and all(self._is_unshipped(*pair) for pair in swaps):
                in_ours, text = follow(self._diff(base, ours), *in_base), base[slice(*in_base)]
                yield Kept(in_base, in_ours, in_theirs, text, was.text, now.text, rule=swaps[0][0].rule.id)

    def _diff(self, old: str, new: str) -> list[Edit]:
        if (old, new) not in self._diffs:
            self._diffs[old, new] = word_diff(old, new)
        return self._diffs[old, new]

    def _translation(self, text: str, translated: str, match: Match) -> tuple[Range, str]:
        bounds = follow(self._diff(text, translated), match.start, match.end)
        return bounds, translated[slice(*bounds)]

    def _shows(self, was: Match, now: Match) -> bool:
        """Tell whether two matches still differ after the port's rules."""
        base, _, theirs, _ = self._texts
        return self._translation(self._old, base, was)[1] != self._translation(self._new, theirs, now)[1]

    def _is_unshipped(self, was: Match, now: Match) -> bool:
        """Tell whether the port lacks the old match. If a rule translates the new match, the old translation counts."""
        text, bounds = self._old, (was.start, was.end)
        if self._translation(self._new, self._texts.theirs, now)[1] != self._new[now.start : now.end]:
            text, bounds = self._texts.base, self._translation(self._old, self._texts.base, was)[0]
        edits = self._diff(text, self._texts.ours)
        is_moved = any(text[slice(*bounds)] in edit.text for edit in edits)
        return not is_moved and any(edit.start < bounds[1] and bounds[0] < edit.end for edit in edits)


def _crosses(edits: Sequence[Edit], bounds: Range) -> bool:
    return any(edit.start < at < edit.end for edit in edits for at in bounds)


class Passage(NamedTuple):
    """Text that a delta with `on_change: keep` replaces."""

    owner: Delta
    base: Range
    theirs: Range | None = None
    """The passage in the new text, if a heading marks it."""
    is_anchor: bool = False
    """The delta only adds lines beside this text, so a change of the text ships if it merges."""


class OwnedPassages:
    """Finds upstream's changes in the passages that the port owns."""

    def __init__(self, path: str, texts: TextMerge) -> None:
        self._is_markdown, self._texts = is_markdown(path), texts
        self._prose: dict[str, dict[int, str]] = {}

    def of(self, was: Stage) -> Iterator[Passage]:
        """Yield the passages of a named delta, without the words of other sentences that only make an anchor unique."""
        delta, (base, _, theirs, _) = was.delta, self._texts
        to_base, changes = word_diff(was.before, base), word_diff(was.before, was.after)
        if delta.baselined and delta.by_shape and (sections := delta.found(theirs)):
            yield Passage(delta, follow(to_base, *delta.found(was.before)[0]), sections[0])
            return
        edited = [self._whole(was.before, change[:2]) for change in changes]
        for start, end, _ in delta.apply(File(b""), Mode.FILE, was.before).edits if delta.anchored else ():
            if start == end:
                yield Passage(delta, follow(to_base, *delta.found(was.before)[0]), is_anchor=True)
                continue
            inner = [bounds for bounds in sentences(was.before, start, end) if self._is_sentence(was.before, bounds)]
            if parts := inner + [bounds for bounds in edited if overlaps(bounds, (start, end))]:
                low, high = _hull(*parts)
                yield Passage(delta, _stripped(base, follow(to_base, max(start, low), min(end, high))))
        if not delta.anchored:
            yield from (Passage(delta, follow(to_base, *bounds)) for bounds in edited)

    def changes(self, passages: Sequence[Passage], by_lines: bool = False) -> Iterator[tuple[Kept, bool]]:
        """Yield the change of each passage's sentences, and whether the change is in the passage itself.

        With `by_lines`, the rest of their lines comes along. A change that reaches further, or that moves text in or
        out, is left to the merge.
        """
        base, ours, theirs, _ = self._texts
        had = [self._whole(base, passage.base, by_lines) for passage in passages]
        has = [
            passage.theirs or self._whole(theirs, follow(self._edits[1], *bounds), by_lines)
            for passage, bounds in zip(passages, had, strict=True)
        ]
        for passage in passages:
            in_base, in_ours, in_theirs = self._widened(passage, by_lines)
            old, text, new = base[slice(*in_base)], ours[slice(*in_ours)], theirs[slice(*in_theirs)]
            if new in (old, text) or any(map(_leaves, self._lineages, (old, new), (new, old))):
                continue
            sides = zip((base, theirs), (self._edits[1], self._undo[1]), (in_base, in_theirs), (had, has), strict=True)
            if not any(_reaches_beyond(*side) for side in sides):
                start, end = self._whole(base, passage.base) if by_lines else passage.base
                is_inside = bool(passage.theirs) or any(
                    edit.start < end and start < edit.end for edit in self._edits[1]
                )
                change = Kept(in_base, in_ours, in_theirs, text, old, new, passage.owner)
                yield change, is_inside and (by_lines or not passage.is_anchor)

    @cached_property
    def _edits(self) -> list[list[Edit]]:
        return [word_diff(self._texts.base, text) for text in (self._texts.ours, self._texts.theirs)]

    @cached_property
    def _undo(self) -> list[list[Edit]]:
        return [inverse(self._texts.base, edits) for edits in self._edits]

    @cached_property
    def _lineages(self) -> tuple[Lineage, Lineage]:
        """What became of the old sentences, and where the new sentences came from."""
        return Lineage(self._texts.base, self._texts.theirs), Lineage(self._texts.theirs, self._texts.base)

    def _widened(self, passage: Passage, by_lines: bool) -> list[Range]:
        """Return the smallest ranges of the three texts that correspond, hold the passage, and cut no sentence."""
        base, *sides = self._texts[:3]
        ranges = [passage.base, *[follow(edits, *passage.base) for edits in self._edits]]
        ranges[2] = _hull(ranges[2], passage.theirs or ranges[2])
        while True:
            returned = [follow(back, *bounds) for back, bounds in zip(self._undo, ranges[1:], strict=True)]
            start, end = ranges[0]
            cut = [edit[:2] for edits in self._edits for edit in edits if edit.start < end and start < edit.end]
            in_base = self._whole(base, _hull(ranges[0], *returned, *cut), by_lines)
            wider = [in_base]
            for text, edits, bounds in zip(sides, self._edits, ranges[1:], strict=True):
                wider.append(self._whole(text, _hull(bounds, follow(edits, *in_base)), by_lines))
            if wider == ranges:
                return ranges
            ranges = wider

    def _is_sentence(self, text: str, bounds: Range) -> bool:
        return sentence_bounds(text, *bounds) == bounds

    def _whole(self, text: str, bounds: Range, by_lines: bool = False) -> Range:
        """Widen a range to whole sentences in prose, whole keys in frontmatter, and whole lines elsewhere."""
        start, end = _stripped(text, bounds)
        if start == end:
            return bounds
        if text not in self._prose:
            self._prose[text] = prose_lines(text) if self._is_markdown else {}
        if not by_lines and line_at(text, start) - 1 in self._prose[text]:
            return _hull(bounds, sentence_bounds(text, start, end))
        keys = [key for key in key_bounds(text) if overlaps(key, (start, end))] if self._is_markdown else []
        return _hull(bounds, line_bounds(text, start, end), *keys)


def _leaves(lineage: Lineage, passage: str, other_version: str) -> bool:
    """Tell whether a sentence of a passage stands elsewhere in the other text, as it is or reworded."""
    stays = count_sentences(other_version)
    for sentence in count_sentences(passage) - stays:
        successors = lineage.successors(sentence)
        if sentence not in lineage.removed or (successors and stays.keys().isdisjoint(successors)):
            return True
    return lineage.is_exhausted()


def _reaches_beyond(text: str, edits: Sequence[Edit], bounds: Range, owned: Sequence[Range]) -> bool:
    """Tell whether the edits take away a word that is inside `bounds`, but outside the owned ranges."""
    for edit in edits:
        at, stop = max(edit.start, bounds[0]), min(edit.end, bounds[1])
        for start, end in [*sorted(owned), (stop, stop)]:
            if words(text[at : min(start, stop)]):
                return True
            at = max(at, end)
    return False


def _hull(*ranges: Range) -> Range:
    return min(start for start, _ in ranges), max(end for _, end in ranges)


def _stripped(text: str, bounds: Range) -> Range:
    part = text[slice(*bounds)]
    start = bounds[1] - len(part.lstrip())
    return start, start + len(part.strip())
