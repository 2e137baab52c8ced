"""Two versions of a text, and each change between them with its own name."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from pstack_sync._commands.parity_report.risks import Risk, risk
from pstack_sync._core import provenance
from pstack_sync._core.render import Shipped
from pstack_sync._text.diff import is_near
from pstack_sync._text.edits import BOM
from pstack_sync._text.rewording import rewording
from pstack_sync._values.files import File, Mode


class Cause(StrEnum):
    UPSTREAM = "upstream"
    BASE = "base"
    DELTA = "delta"
    MERGE = "merge"
    SETTINGS = "settings"
    HAND = "hand"


class Change(NamedTuple):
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


class Diff(NamedTuple):
    """It holds bytes and offsets, so that a large port's text is not in memory twice."""

    before: File | None
    after: File | None
    changes: Sequence[Change] = ()

    @classmethod
    def of(cls, name: str, before: File | None, after: File | None, changes: Iterable[Change], flags: bool) -> "Diff":
        """An id comes of `name` and the words, so that a link outlives changes elsewhere in the file."""
        old, new = cls(before, after).texts()
        seen: Counter[tuple[str, str]] = Counter()
        named, line, at = [], 1, 0
        for change in changes:
            words = (old[change.old_start : change.old_end], new[change.start : change.end])
            seen[words] += 1
            digest = hashlib.sha256(ascii((name, words, seen[words])).encode()).hexdigest()
            line, at = line + new.count("\n", at, change.start), change.start
            found = risk(words[0], new, change.start, change.end) if flags and before and after else None
            named.append(change._replace(id=f"change-{digest[:12]}", line=line, risk=found))
        return cls(before, after, named)

    def texts(self) -> tuple[str, str]:
        """An absent file is empty. So are both, if one is not text."""
        old, new = (file.text() if file else "" for file in (self.before, self.after))
        return ("", "") if old is None or new is None else (old, new)

    def remarks(self) -> Iterator[str]:
        """What differs, apart from words."""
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
            {"id": it.id, "line": it.line, "old": old[it.old_start : it.old_end], "new": new[it.start : it.end]}
            | {"cause": it.cause, "deltas": it.deltas, "flag": it.risk and it.risk.what}
            for it in self.changes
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


def reworded(old: str, new: str) -> Iterator[Change]:
    """The words that differ. A line ending or a byte-order mark is no word."""
    growth = 0
    for start, end, text in rewording(old, new) if old and new else [(0, len(old), new)]:
        if len({side.replace("\r", "").removeprefix(BOM) for side in (old[start:end], text)}) > 1:
            yield Change(start, end, start + growth, start + growth + len(text))
        growth += len(text) - (end - start)


def as_phrases(new: str, changes: Iterable[Change]) -> list[Change]:
    """Changes of one cause that lie a few characters apart read better as one."""
    found: list[Change] = []
    for change in changes:
        last = found[-1] if found else None
        if last and (last.cause, last.deltas) == (change.cause, change.deltas) and is_near(new, last.end, change.start):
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
    """Two files, in which every change has the same cause."""
    old, new = Diff(before, after).texts()
    changes = [it._replace(deltas=deltas, cause=cause) for it in reworded(old, new)]
    return Diff.of(name, before, after, as_phrases(new, changes), flags)


def translation(item: Shipped) -> Diff:
    """A shipped file against upstream's. All of a Pi-only file is one change.

    One that the base adds and the port edits is shown against the base's.
    """
    if item.original is None or (item.addition and item.file == item.original):
        return compared(item.path, None, item.file, deltas=item.deltas())
    changes = [Change(*it) for it in provenance.phrases(item)] if item.file.data != item.original.data else []
    return Diff.of(item.path, item.original, item.file, changes, flags=True)
