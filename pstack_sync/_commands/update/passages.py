"""A passage followed from old upstream to new upstream and to the port."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache

from pstack_sync._commands.update.sides import Sides
from pstack_sync._core import provenance
from pstack_sync._core.deltas import Delta
from pstack_sync._core.render import Shipped
from pstack_sync._core.render.translate import translate
from pstack_sync._core.spec import Spec
from pstack_sync._text.diff import follow, short_diff, word_edits
from pstack_sync._text.edits import Edit, excerpt
from pstack_sync._values.files import File

_Range = tuple[int, int]

_MOST = 3
_NEAR = 60


_edits = lru_cache(maxsize=8)(word_edits)


def of_delta(sides: Sides, delta_id: str, old_path: str, new_path: str) -> str:
    """The passages that a delta edited and upstream has touched, or else where upstream changed the file."""
    delta = sides.spec.delta(delta_id)
    was, now = sides.shipped_before.get(old_path), sides.shipped_after.get(new_path)
    old, new = _text(sides.old_files.get(old_path)), _text(sides.new_files.get(new_path))
    if sides.spec.base:
        was, now = _from_the_base(sides.earlier or sides.spec, was), _from_the_base(sides.spec, now)
        old, new = _text(was.original) if was else old, _text(now.original) if now else new
    port, ranges = _text(sides.port_file(old_path)), _made_by(delta, was)
    if old is None or new is None:
        gone = "(the file is gone)" if new_path not in sides.new_files else "(not text)"
        start, end = ranges[0] if ranges else (0, 0)
        return side_by_side([_cut(old, old, start, end), gone, _cut(old, port, start, end)], sides.whose)
    back = _edits(new, old)
    gained = sides.after.matches[delta_id].get(new_path, 0) > sides.before.matches.get(delta_id, {}).get(old_path, 0)
    fresh = _touched(_made_by(delta, now), back, 0)
    ranges = [] if gained else _touched(ranges, _edits(old, new), _NEAR)
    ranges = ranges or [follow(back, *bounds) for bounds in fresh] or [edit[:2] for edit in _edits(old, new)[:_MOST]]
    shown = [side_by_side([_cut(old, side, *bounds) for side in (old, new, port)], sides.whose) for bounds in ranges]
    if delta.baselined and old != new:
        shown.append(f"{sides.whose}'s changes to the file:\n{short_diff(old, new, 10)[1]}")
    return "\n\n".join(dict.fromkeys(shown))


def _from_the_base(spec: Spec, item: Shipped | None) -> Shipped | None:
    """The file as if the base's result were upstream's."""
    if not (item and item.upstream and item.original):
        return None
    chain = [delta for delta in spec.deltas if delta.files.matches(item.upstream)]
    original = translate(item.original, [delta for delta in chain if delta.inherited])[0]
    file, steps = translate(original, [delta for delta in chain if not delta.inherited])
    return item._replace(file=file, original=original, steps=steps)


def _made_by(delta: Delta, item: Shipped | None) -> list[_Range]:
    """Where in upstream's text a delta made its changes."""
    changes = provenance.phrases(item) if item else []
    return delta.passages([(change.old_start, change.old_end) for change in changes if delta.id in change.deltas])


def _touched(ranges: Sequence[_Range], edits: Sequence[Edit], reach: int) -> list[_Range]:
    """The first few ranges that have an edit in them or within reach."""
    ends = [edit.end for edit in edits]
    nearest = [(bisect_left(ends, start - reach), start, end) for start, end in ranges]
    return [(start, end) for at, start, end in nearest if at < len(edits) and edits[at].start <= end + reach][:_MOST]


def of_line(sides: Sides, path: str, old_path: str, line: int, column: int) -> str:
    """A place in the new output, with what stood there."""
    item = sides.after.files[path]
    text = _text(item.file)
    if text is None:
        return ""
    at = sum(len(before) + 1 for before in text.split("\n", line - 1)[: line - 1]) + column - 1
    others = (sides.old_files.get(old_path), item.original, sides.port_file(old_path))
    return side_by_side([_cut(text, _text(file), at, at + 1) for file in others])


def _text(file: File | None) -> str | None:
    return file.text() if file else None


def _cut(text: str | None, other: str | None, start: int, end: int) -> str:
    if text is None or other is None:
        return "(none)"
    edits = _edits(text, other)
    # Text inserted right at an empty range is what that range is about.
    inserted = sum(len(edit.text) for edit in edits if edit.start == edit.end == start == end)
    low, high = follow(edits, start, end)
    return excerpt(other, low - inserted, high).strip("\r\n") or "(nothing here)"


def side_by_side(texts: Sequence[str], whose: str = "upstream") -> str:
    labels = [*[f"{age} {whose.removeprefix('the ')}" for age in ("old", "new")], "port today"]
    width = max(map(len, labels))
    indent = "\n" + " " * (width + 2)
    return "\n".join(f"{it:<{width}}: {indent.join(text.splitlines())}" for it, text in zip(labels, texts, strict=True))
