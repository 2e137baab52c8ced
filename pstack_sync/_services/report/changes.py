"""Two versions of a text, each change between them, and whether a change touches a negation or a number."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from itertools import chain, count
from typing import NamedTuple

from pstack_sync._core.provenance import TracedChange, edit_history, trace_changes, traced_phrases
from pstack_sync._core.render import Applied, Shipped
from pstack_sync._services.report.ranges import Trace, inside, projected
from pstack_sync._text.diff import is_near, word_diff
from pstack_sync._text.edits import BOM, splice, words_after, words_before
from pstack_sync._values import paths
from pstack_sync._values.errors import LimitError
from pstack_sync._values.files import File, Mode, Reader
from pstack_sync._values.findings import Code, Finding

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
"""Words that often count nothing in prose, as in "the one that" and "once it ends"."""
_FEW_WORDS = 4

_NEGATING = "no|not|never|none|nothing|nobody|neither|nor|without|cannot"
# Such a word is no negation inside a name, as in /no-crumbs or not.md. An option such as --no-verify does negate.
_NEGATION = re.compile(rf"(?<![\w/])(?<!\w[.-])(?:{_NEGATING})(?![-./]?\w)|(?<=--)no(?=-)|\wn['\u2019]t\b", re.I)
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


class Sides(NamedTuple):
    """Both sides of a change, and what they share of the words that the change splits or touches."""

    old: str
    new: str
    left: str = ""
    right: str = ""

    @classmethod
    def of(cls, old: str, text: str, start: int, end: int) -> "Sides":
        """Take the new side from a text, in which `old` had the same surroundings."""
        first, last = words_before(text, start, 0, inside=True), words_after(text, end, 0, inside=True)
        return cls(old, text[start:end], text[first:start], text[end:last])

    @property
    def whole(self) -> tuple[str, str]:
        """An edit can turn "can" into "can't" from inside."""
        return self.left + self.old + self.right, self.left + self.new + self.right


def risk(sides: Sides) -> Risk | None:
    (before, after), shift = sides.whole, len(sides.left)
    found = [result for result in (_negations(before, after), _numbers(before, after)) if result[0]]
    if not found:
        return None

    def marks(matches: list[re.Match[str]], size: int) -> Marks:
        clipped = sorted((max(0, match.start() - shift), min(size, match.end() - shift)) for match in matches)
        return tuple((low, high) for low, high in clipped if low < high)

    what, gone, come = zip(*found, strict=True)
    return Risk(" and ".join(what), marks([*chain(*gone)], len(sides.old)), marks([*chain(*come)], len(sides.new)))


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
        before, after = ([match for match in side if match[0].lower() not in _AMBIGUOUS] for side in (before, after))
    had, has = list(map(_value, before)), list(map(_value, after))
    if had == has:
        return "", (), ()
    lost, gained = Counter(had) - Counter(has), Counter(has) - Counter(had)
    if not lost and not gained:
        return "changes a number", before, after
    verb = "changes" if lost and gained else "adds" if gained else "drops"
    return (
        f"{verb} a number",
        [match for match in before if _value(match) in lost],
        [match for match in after if _value(match) in gained],
    )


def _value(match: re.Match[str]) -> str:
    return _DIGITS.get(match[0].lower(), match[0].lower())


class Cause(StrEnum):
    UPSTREAM = "upstream"
    BASE = "base"
    DELTA = "delta"
    MERGE = "merge"
    SETTINGS = "settings"
    HAND = "hand"


class WordChange(NamedTuple):
    """The old text's `[old_start:old_end]` became the new text's `[start:end]`. `Diff.of` fills in the rest."""

    old_start: int
    old_end: int
    start: int
    end: int
    deltas: tuple[str, ...] = ()
    cause: Cause | None = None
    id: str = ""
    line: int = 0
    risk: Risk | None = None
    instead_of: str | None = None
    """In a comparison of two commits: upstream's new words, for which a delta ships this change's."""
    steps: Sequence[tuple[str, str, str]] = ()
    """Where deltas overlap: each delta, with the words that it received and the words that it left."""

    def sides(self, old: str, new: str) -> Sides:
        """Return the sides. Where the next change borders on this one, the two texts have other surroundings."""
        found = Sides.of(old[self.old_start : self.old_end], new, self.start, self.end)
        left = next(found.left[at:] for at in count() if old.endswith(found.left[at:], 0, self.old_start))
        size = next(size for size in count(len(found.right), -1) if old.startswith(found.right[:size], self.old_end))
        return found._replace(left=left, right=found.right[:size])

    def flagged_sides(self, old: str, new: str) -> Sides:
        """Return what a delta does to upstream's new words if that is worth a flag, and else the sides."""
        edit = None if self.instead_of is None else Sides.of(self.instead_of, new, self.start, self.end)
        return edit if edit and (risk(edit) or not old) else self.sides(old, new)

    def flagged(self, old: str, new: str) -> Risk | None:
        sides = self.flagged_sides(old, new)
        found = risk(sides)
        # The marks of the old side are for the words that shipped, and do not fit `instead_of`.
        return found._replace(old=()) if found and sides.old != old[self.old_start : self.old_end] else found


class Diff(NamedTuple):
    """Two versions of a file. A diff holds bytes and offsets, so that a large port's text is not in memory twice."""

    before: File | None
    after: File | None
    changes: Sequence[WordChange] = ()

    @classmethod
    def of(
        cls, name: str, before: File | None, after: File | None, changes: Iterable[WordChange], flags: bool
    ) -> "Diff":
        """Name each change.

        An id comes from `name` and the words, so that a link outlives changes elsewhere in the file.
        """
        old, new = cls(before, after).texts()
        seen: Counter[tuple[str, str]] = Counter()
        named, line, at = [], 1, 0
        for change in changes:
            words = (old[change.old_start : change.old_end], new[change.start : change.end])
            seen[words] += 1
            digest = hashlib.sha256(ascii((name, words, seen[words])).encode()).hexdigest()
            line, at = line + new.count("\n", at, change.start), change.start
            is_edit = (before and after) or change.instead_of is not None
            found = change.flagged(old, new) if flags and is_edit else None
            named.append(change._replace(id=f"change-{digest[:12]}", line=line, risk=found))
        return cls(before, after, named)

    def texts(self) -> tuple[str, str]:
        """Return both texts. An absent file is empty, and both are empty if either file is not text."""
        old, new = (file.text() if file else "" for file in (self.before, self.after))
        return ("", "") if old is None or new is None else (old, new)

    def remarks(self) -> Iterator[str]:
        """Yield what differs, apart from words."""
        before, after = self.before, self.after
        if before and after and before.mode != after.mode:
            yield f"It is {after.mode.noun}, in place of {before.mode.noun}."
        if before and after and before.data == after.data:
            return
        if any(file and (file.text() is None or not file.data) for file in (before, after)):
            yield f"It is {', in place of '.join(_content(file) for file in (after, before) if file)}."
        elif before and after and _stored(before) != _stored(after):
            yield "The line endings or the byte-order mark differ."

    def as_json(self) -> dict[str, object]:
        old, new = self.texts()
        changes = [
            {
                "id": change.id,
                "line": change.line,
                "old": old[change.old_start : change.old_end],
                "new": new[change.start : change.end],
            }
            | {"cause": change.cause, "deltas": change.deltas, "flag": change.risk and change.risk.what}
            | {"instead_of": change.instead_of or None}
            for change in self.changes
        ]
        return {"changes": changes, "remarks": list(self.remarks())}


def _stored(file: File) -> tuple[bool, bool]:
    return b"\r\n" in file.data, file.data.startswith(BOM.encode())


def _content(file: File) -> str:
    if file.mode is Mode.LINK:
        return f"a symlink to {file.data.decode(errors='replace')}"
    if not file.mode.regular:
        return file.mode.noun
    return f"{len(file.data):,} bytes of {'binary data' if file.text() is None else 'text'}" if file.data else "empty"


def reworded(old: str, new: str, within: WordChange | None = None) -> Iterator[WordChange]:
    """Yield the words that differ, in the texts or `within` a part of them. A line ending or a BOM is no word."""
    old_start, old_end, start, end = within[:4] if within else (0, len(old), 0, len(new))
    was, now, growth = old[old_start:old_end], new[start:end], start - old_start
    for low, high, text in word_diff(was, now) if was and now else [(0, len(was), now)]:
        low, high = low + old_start, high + old_start
        sides = [(low, old[low:high] + old[high : high + 1]), (low + growth, text + old[high : high + 1])]
        if len({side.replace("\r\n", "\n").removeprefix("" if at else BOM) for at, side in sides}) > 1:
            yield WordChange(low, high, low + growth, low + growth + len(text))
        growth += len(text) - (high - low)


def as_phrases(new: str, changes: Iterable[WordChange]) -> list[WordChange]:
    """Join changes of one cause that lie a few characters apart, since they read better as one change."""
    found: list[WordChange] = []
    for change in changes:
        last = found[-1] if found else None
        is_alike = last and (last.cause, last.deltas, last.instead_of) == (change.cause, change.deltas, None)
        if last and is_alike and change.instead_of is None and is_near(new, last.end, change.start):
            found[-1] = last._replace(old_end=change.old_end, end=change.end)
        else:
            found.append(change)
    return found


def compared(
    name: str,
    before: File | None,
    after: File | None,
    cause: Cause | None = None,
    deltas: tuple[str, ...] = (),
    flags: bool = True,
) -> Diff:
    """Compare two files, in which every change has the same cause."""
    old, new = Diff(before, after).texts()
    changes = [change._replace(deltas=deltas, cause=cause) for change in reworded(old, new)]
    return Diff.of(name, before, after, as_phrases(new, changes), flags)


def against_upstream(item: Shipped) -> Diff:
    """Compare a shipped file with upstream's. All of a Pi-only file is one change.

    A file that the base adds and the port edits is compared with the base's file.
    """
    if item.original is None or (item.addition and item.file == item.original):
        return compared(item.path, None, item.file, deltas=item.deltas())
    phrases = traced_phrases(item) if item.file.data != item.original.data else []
    steps = _own_edits(item, [phrase for phrase in phrases if len(phrase.deltas) > 1])
    changes = [WordChange(*phrase, steps=steps.get(phrase, ())) for phrase in phrases]
    return Diff.of(item.path, item.original, item.file, changes, flags=True)


def _own_edits(item: Shipped, shared: Trace) -> dict[TracedChange, list[tuple[str, str, str]]]:
    """Follow each change that several deltas made through the render, and return what each delta did there."""
    found: dict[TracedChange, list[tuple[str, str, str]]] = {change: [] for change in shared}
    places = {change: (change.old_start, change.old_end) for change in shared}
    for delta, text, edits in edit_history(item) if shared else ():
        trace, after = trace_changes([(delta, text, edits)]), splice(text, edits)
        for change, (start, end) in places.items():
            own = inside(trace, start, end) if delta in change.deltas else []
            low, high = projected(trace, start, end)
            if own:
                found[change].append(
                    (delta, text[own[0].old_start : own[-1].old_end], after[own[0].start : own[-1].end])
                )
                low, high = min(low, own[0].start), max(high, own[-1].end)
            places[change] = low, high
    return found


def hand_kept(
    reader: Reader, output: str, declared: Mapping[str, Sequence[str]]
) -> tuple[dict[str, Shipped], list[Finding]]:
    """Read hand-kept files as if rendered.

    `declared` has each path's deltas. A file that is too large gets a notice.
    """
    files, unread = {}, []
    for path, deltas in declared.items():
        try:
            if file := reader.read(paths.join(output, path)):
                files[path] = Shipped(path, file, steps=tuple(Applied(delta, 1) for delta in deltas))
        except LimitError:
            unread.append(Finding(Code.UNCHECKED, path, "This file is too large for the report to show or compare."))
    return files, unread
