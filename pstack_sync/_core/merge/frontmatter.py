"""The merge by keys, for lines of frontmatter on which git's line merge conflicts."""

import re

from pstack_sync._core.merge.words import Range
from pstack_sync._text.markdown import header_bounds

_ENTRY = re.compile(r"([\w-]+):.*\n(?:[ \t].*\n|- .*\n)*")


def entries(text: str, bounds: Range) -> dict[str, str] | None:
    """Return the lines of each key in a range. None unless the range holds only whole keys of the frontmatter."""
    header, (at, end) = header_bounds(text), bounds
    if not (header and header[0] <= at and end <= header[1]):
        return None
    found = {}
    while at < end and (match := _ENTRY.match(text, at, header[1])) and match[1] not in found:
        found[match[1]], at = match[0], match.end()
    return found if at == end and (at == header[1] or _ENTRY.match(text, at)) else None


def merge_keys(base: dict[str, str], ours: dict[str, str], theirs: dict[str, str]) -> str | None:
    """Return the merged lines. None if both sides changed or removed one key, or the port reordered the keys."""
    edited = [name for name in base | ours if ours.get(name) != base.get(name)]
    if any(theirs.get(name) not in (base.get(name), ours.get(name)) for name in edited):
        return None
    if base.keys() - ours.keys() - theirs.keys():  # A side may have renamed that key.
        return None
    if [name for name in ours if name in base] != [name for name in base if name in ours]:
        return None
    order, at = list(theirs), 0
    for name in ours:
        if name not in order:
            order.insert(at, name)
        at = order.index(name) + 1
    return "".join((ours if name in edited else theirs).get(name, "") for name in order)
