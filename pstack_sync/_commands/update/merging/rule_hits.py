"""What the deltas do to upstream's new words, as findings and notices that show those words."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from pstack_sync._commands.update.target import Move
from pstack_sync._core.deltas import Delta
from pstack_sync._core.merge.hits import Hit
from pstack_sync._core.merge.merged import Merged
from pstack_sync._core.merge.port import PortMerge
from pstack_sync._core.merge.sentences import words
from pstack_sync._core.merge.stages import result, text_of
from pstack_sync._core.render import Rendered
from pstack_sync._text.diff import follow
from pstack_sync._text.edits import Edit, line_at, line_bounds, where_they_differ
from pstack_sync._text.rewording import rewording
from pstack_sync._values.files import Writes
from pstack_sync._values.findings import Code, Finding, plural

T = TypeVar("T")

_LONGEST, _CONTEXT, _MOST_SHOWN = 4_000, 2_000, 200


def new_hits(
    move: Move, merge: PortMerge, accept: Collection[str], edited: Writes
) -> tuple[list[Finding], list[Finding]]:
    """Return one finding for each rule that a person must confirm, and notices for the other rules."""
    hits: dict[Delta, dict[str, list[Hit]]] = {}
    files: dict[str, Merged] = {}
    for file in merge.translated:
        place = move.sides.spec.mounted(file.file.path or "")
        for hit in file.new_hits:
            if place and not _is_undone(file, hit, place, edited):
                hits.setdefault(move.sides.spec.delta(hit.delta), {}).setdefault(place, []).append(hit)
                files[place] = file
    findings, notices = [], []
    for rule, by_file in hits.items():
        shown = {place: _listed(partial(_new_hit, files[place]), found) for place, found in by_file.items()}
        is_miscounted = rule.count not in (None, sum(move.sides.after.matches[rule.id].values()))
        if rule.id not in accept and (is_miscounted or not rule.is_reviewed):
            findings.append(_question(rule, shown, sum(map(len, by_file.values())), move.sides.whose))
            continue
        for place, found in by_file.items():
            message = f"{rule.id} changes {move.sides.whose}'s new text in {plural(len(found), 'place')}."
            notices.append(Finding(Code.NEW_HIT, place, message, delta=rule.id, detail=shown[place]))
    return findings, notices


def _is_undone(file: Merged, hit: Hit, place: str, edited: Writes) -> bool:
    """Tell whether the maintainer has rewritten that sentence in the open merge."""
    sentence = file.new.sentence(hit)
    is_gone = place in edited and sentence not in (text_of(edited[place]) or "")
    return is_gone and (not file.needs_merging or sentence in file.texts.text())


def _question(rule: Delta, by_file: Mapping[str, str], count: int, whose: str) -> Finding:
    why, or_else = ("has a count", "correct the count") if rule.is_reviewed else ("is not reviewed", "review the rule")
    what = (
        f"{why}, and changes {whose}'s new text in {plural(count, 'place')}. "
        f"If these are right, {or_else} or pass --accept {rule.id}. If not, narrow the rule."
    )
    detail = "\n".join(f"{place}:\n{lines}" for place, lines in by_file.items())
    return replace(rule.finding(Code.NEW_HIT, next(iter(by_file)), what), detail=detail)


def _listed(show: Callable[[T], str], places: Sequence[T]) -> str:
    more = [f"… and {len(places) - _MOST_SHOWN:,} more"] if len(places) > _MOST_SHOWN else []
    return "\n".join([*dict.fromkeys(map(show, places[:_MOST_SHOWN])), *more])


def _new_hit(file: Merged, hit: Hit) -> str:
    return _before_and_after(_lines(file.new.original, *hit.before), _lines(file.new.text, *hit.after))


def _lines(text: str, start: int, end: int) -> str:
    """Return the whole lines that hold a range. An empty range between two lines is in neither."""
    is_between = start == end and text[start - 1 : start] in ("", "\n")
    low, high = line_bounds(text, start, end)
    return "" if is_between else text[max(low, start - _CONTEXT) : min(high, end + _CONTEXT)]


def _before_and_after(before: str, after: str) -> str:
    sides = zip("-+", where_they_differ((before, after), _LONGEST), strict=True)
    return "\n".join(f"{sign} {line}" for sign, text in sides for line in text.strip("\n").splitlines())


def lost_hits(move: Move, merge: PortMerge) -> Iterator[Finding]:
    """Yield a notice for each rule that misses a sentence since upstream reworded it. For a policy it is a conflict."""
    for file in [file for file in merge.translated if file.file.path and file.lost_hits]:
        by_rule: dict[str, list[Hit]] = {}
        for hit in [hit for hit in file.lost_hits if file.rule(hit).purpose != "policy"]:
            by_rule.setdefault(hit.delta, []).append(hit)
        show = partial(_lost_hit, file, rewording(file.old.text, file.new.text))
        for name, hits in by_rule.items():
            message = f"{name} loses {plural(len(hits), 'hit')}: {move.sides.whose} reworded or deleted that text."
            place = move.sides.spec.mounted(file.file.path or "")
            yield Finding(Code.RETIRED, place, message, delta=name, detail=_listed(show, hits))


def _lost_hit(file: Merged, changes: Sequence[Edit], hit: Hit) -> str:
    was = _lines(file.old.text, *hit.after) or _lines(file.old.original, *hit.before)
    return _before_and_after(was, _lines(file.new.text, *follow(changes, *hit.after)))


def swallowed(move: Move, merge: PortMerge, rendered: Rendered, waiting: Collection[str | None]) -> Iterator[Finding]:
    """Yield a notice for each file, but those `waiting`, in which named deltas keep new words of upstream's out."""
    shipped, fixed = rendered.by_upstream(), {delta.id for delta in merge.step.after.deltas if delta.is_fixed}
    for file in merge.translated:
        item = shipped.get(file.file.path or "")
        if not item or item.path in waiting or fixed.issuperset(item.deltas()):
            continue
        # A delta that was written for the new text is part of `file.new.text`, so this starts from the rules alone.
        rules = [delta for delta in file.file.chain if delta.is_fixed]
        old, new, ships = result(file.file.old, rules), result(file.file.new, rules), text_of(item.file) or ""
        edits = rewording(new, ships)
        if lost := _of_new_words(edits, old, new):
            message = f"The port's edits keep new words of {move.sides.whose}'s out."
            line, detail = (
                line_at(ships, follow(edits, *lost[0][:2])[0]),
                _listed(partial(_edit, new, ships, edits), lost),
            )
            yield Finding(Code.NEW_HIT, item.path, message, line, detail=detail)


def _of_new_words(edits: Sequence[Edit], old: str, new: str) -> list[Edit]:
    """Return the edits of the new text that take away a word which the old text did not have there."""
    added = [edit for edit in rewording(new, old) if words(new[edit.start : edit.end])]
    ends = [edit.end for edit in added]
    nearest = ((edit, bisect_right(ends, edit.start)) for edit in edits if edit.start < edit.end)
    return [edit for edit, index in nearest if index < len(added) and added[index].start < edit.end]


def _edit(text: str, edited: str, edits: Sequence[Edit], edit: Edit) -> str:
    return _before_and_after(_lines(text, edit.start, edit.end), _lines(edited, *follow(edits, edit.start, edit.end)))
