"""The deltas whose edits a maintainer has taken back by hand."""

import re
from bisect import bisect_left
from collections.abc import Mapping

from pstack_sync._core.provenance import changes, history
from pstack_sync._core.render import Rendered, Shipped
from pstack_sync._core.render.translate import translate
from pstack_sync._core.spec import Spec
from pstack_sync._text.diff import blocks, word_edits
from pstack_sync._values.files import File
from pstack_sync._values.globs import Globs, escape

_TOKEN = re.compile(r"\w+|\s+|\S")
_SEARCHED_BYTES = 20_000_000  # a file's size times its candidates; past this they are tried only all together


def undone(spec: Spec, rendered: Rendered, edited: Mapping[str, File]) -> dict[str, set[str]]:
    """Each such delta with the upstream files where it is undone. A rule counts only if that is all of its files."""
    shipped = rendered.by_upstream()
    found: dict[str, set[str]] = {}
    for path, file in edited.items():
        for delta in _in_file(spec, shipped[path], file):
            found.setdefault(delta, set()).add(path)
    return {name: files for name, files in found.items() if _can_leave(spec, rendered, name, files)}


def _can_leave(spec: Spec, rendered: Rendered, name: str, files: set[str]) -> bool:
    names = set(map(escape, files))
    rest = Globs(tuple(glob for glob in spec.delta(name).files.patterns if glob not in names))
    return rendered.matches[name].keys() <= files or not any(map(rest.matches, files))


def _in_file(spec: Spec, item: Shipped, edited: File) -> set[str]:
    assert item.original
    original = item.original
    did = {step.delta: step.hits for step in item.steps if step.changed}
    acted = [delta for delta in spec.deltas if delta.id in did]

    def without(names: set[str]) -> tuple[File, set[str]]:
        """Later deltas that edited only what these wrote go with them."""
        file, steps = translate(original, [delta for delta in acted if delta.id not in names])
        does = {step.delta: step.hits for step in steps if step.changed}
        lost = {name for name, hits in did.items() if name not in names and does.get(name) != hits}
        return without(names | lost) if lost else (file, names)

    standing = _untouched(item, edited) if did else set()
    candidates = [name for name in reversed(did) if name not in standing]
    singly = candidates if len(candidates) > 1 and len(candidates) * len(edited.data) <= _SEARCHED_BYTES else []
    dropped, current = set[str](), item.file
    for names in [set(candidates), *[{name} for name in singly]]:
        if not names <= dropped:
            file, names = without(dropped | names)
            restored = edited.data == original.data and any(spec.delta(it).replaces_whole for it in names - dropped)
            if restored or _lies_between(current, file, edited):
                dropped, current = names, file
    return dropped


def _untouched(item: Shipped, edited: File) -> set[str]:
    """The deltas that made changes, none of which the edit reaches."""
    old, new = item.file.text(), edited.text()
    if old is None or new is None:
        return set()
    edits = word_edits(old, new)
    ends = [edit.end for edit in edits]
    reached: set[str] = set()
    found = changes(history(item))
    for change in found:
        at = bisect_left(ends, change.start)
        if at < len(edits) and edits[at].start <= change.end:
            reached.update(change.deltas)
    return {name for change in found for name in change.deltas} - reached


def _lies_between(start: File, middle: File, end: File) -> bool:
    """Whether everything that turns `start` into `middle` is part of what turns it into `end`."""
    if middle == start or middle.mode not in (start.mode, end.mode):
        return False
    if middle.data in (start.data, end.data):
        return True
    texts = [file.text() for file in (start, middle, end)]
    first, second, third = (_TOKEN.findall(text or "") for text in texts)
    return None not in texts and _distance(first, second) + _distance(second, third) <= _distance(first, third)


def _distance(old: list[str], new: list[str]) -> int:
    return sum(block[1] - block[0] + block[3] - block[2] for block in blocks(old, new))
