"""What rules do to upstream's new text that they did not do to the old text, and the reverse."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from pstack_sync._core.merge.hunks import Range
from pstack_sync._core.merge.sentences import Lineage, count_sentences, overlap
from pstack_sync._core.provenance import Stage, stage_changes
from pstack_sync._text.diff import is_whole_lines, sentence_bounds
from pstack_sync._text.edits import Edit


class Hit(NamedTuple):
    """All that one rule changes in one sentence."""

    delta: str
    before: Range
    """The sentence in upstream's text."""
    after: Range
    """The sentence in the translated text. Empty where the rule deletes whole lines."""
    words: tuple[str, ...]
    """Upstream's words that the rule replaces."""


class Translation(NamedTuple):
    """One of upstream's texts, before and after the deltas that a merge applies as they are."""

    original: str
    text: str
    hits: Sequence[Hit]

    def sentence(self, hit: Hit) -> str:
        return self.text[slice(*hit.after)]


def translation(original: str, stages: Sequence[Stage], rules: Collection[str]) -> Translation:
    """Find the hits of the deltas whose ids are in `rules`."""
    text = stages[-1].after if stages else original
    found: dict[tuple[str, Range], Hit] = {}
    last = (0, 0), (0, 0)
    for change in stage_changes(stages) if any(stage.delta.id in rules for stage in stages) else ():
        old, new = (change.old_start, change.old_end), (change.start, change.end)
        if not is_whole_lines(original, Edit(*old, text[slice(*new)])):
            # One sentence may hold thousands of changes, and is then not searched again for each.
            is_in_the_last = old[1] < last[0][1] and new[1] < last[1][1]
            old, new = last = last if is_in_the_last else (sentence_bounds(original, *old), sentence_bounds(text, *new))
        for name in [name for name in change.deltas if name in rules]:
            hit = found.get((name, new), Hit(name, old, new, ()))
            words = (*hit.words, original[change.old_start : change.old_end])
            found[name, new] = hit._replace(words=words)
    return Translation(original, text, list(found.values()))


def new_hits(old: Translation, new: Translation) -> list[Hit]:
    """Return the hits in sentences that the old text did not have."""
    known = Counter((hit.delta, hit.words, _bare(old.sentence(hit))) for hit in old.hits)
    found = []
    for hit in new.hits:
        known[key := (hit.delta, hit.words, _bare(new.sentence(hit)))] -= 1
        if known[key] < 0:
            found.append(hit)
    return found


def lost_hits(old: Translation, new: Translation) -> list[Hit]:
    """Return the old text's hits whose sentence upstream has deleted, or reworded so that the rule misses it."""
    if not old.hits:
        return []
    lineage, had, has = Lineage(old.text, new.text), _hits_by_sentence(old), _hits_by_sentence(new)

    def is_kept(name: str, sentence: str) -> bool:
        if lineage.new[sentence] >= lineage.old[sentence]:
            return True
        best = _closest(sentence, lineage.successors(sentence))
        if not best:
            return False
        # The hit may as well be a new one, in a sentence that continues another.
        untouched = [other for other in lineage.removed if (name, other) not in had]
        has_hits = all(has[name, other] >= had[name, sentence] and not lineage.like(other, untouched) for other in best)
        return has_hits and not lineage.is_exhausted()

    def is_lost(hit: Hit) -> bool:
        if sentences := count_sentences(old.sentence(hit)):
            return not all(is_kept(hit.delta, sentence) for sentence in sentences)
        # The rule deleted this text, so the hit is lost only if the text ships now, in other words.
        return any(map(lineage.successors, count_sentences(old.original[slice(*hit.before)]))) or lineage.is_exhausted()

    return list(filter(is_lost, old.hits))


def _closest(sentence: str, others: Sequence[str]) -> list[str]:
    scores = {other: overlap(sentence, other) for other in others}
    best = max(scores.values(), default=0)
    return [other for other in others if scores[other] == best]


def _hits_by_sentence(side: Translation) -> Counter[tuple[str, str]]:
    found: dict[tuple[str, str], int] = {}
    for hit in side.hits:
        found |= {(hit.delta, sentence): len(hit.words) for sentence in count_sentences(side.sentence(hit))}
    return Counter(found)


def _bare(sentence: str) -> str:
    return " ".join(sentence.lstrip(" \t-*+>").split())
