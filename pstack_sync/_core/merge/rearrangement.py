"""What one side has changed around lines, so that the other side's edit of those lines would mean something else."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import partial

from pstack_sync._core.merge.sentences import Side
from pstack_sync._core.merge.words import Range
from pstack_sync._text.edits import line_starts, lines
from pstack_sync._text.markdown import is_markdown
from pstack_sync._text.nesting import enclosing, headings
from pstack_sync._text.structure import QUOTED, cells, step_numbers, surroundings

_Parents = Callable[[str, int], Iterable[str]]
_STEP_REFERENCE = re.compile(r"(?i)\b(?:step|phase|stage)s? (\w+)")


class Rearrangement:
    def __init__(self, path: str, side: Side) -> None:
        self._is_markdown, self._base, self._text = is_markdown(path), side.base, side.text
        removed = {line for edit in side.edits for line in lines(side.base[edit.start : edit.end])}
        self._moved = removed & {line for edit in side.edits for line in lines(edit.text) if line.strip()}
        self._lines = set(lines(side.text))
        self._layouts = [(line_starts(text), surroundings(path, text)) for text in (side.base, side.text)]
        was, now = step_numbers(side.base), step_numbers(side.text)
        self._renumbered = {number for step, number in was.items() if now.get(step, number) != number}

    def displaces(self, in_base: Range, in_side: Range, edited: str, is_policy: bool = False) -> bool:
        """`edited` is the other side's version of the lines."""
        old_references = _STEP_REFERENCE.findall(self._base[slice(*in_base)])
        # In code and data, a new line above an edit changes what the edit means. In prose it rarely does.
        is_code = not self._is_markdown or QUOTED in _neighbours(self._layouts[0], in_base)
        checks = [
            (partial(enclosing, line=edited, markdown=self._is_markdown), is_policy or is_code),
            (partial(headings, markdown=self._is_markdown), is_policy or not self._is_markdown),
        ]
        return (
            any(self._has_other_parents(*check, *at) for check in checks for at in zip(in_base, in_side, strict=True))
            or self._has_other_surroundings(in_base, in_side)
            or not self._renumbered.isdisjoint(set(_STEP_REFERENCE.findall(edited)).difference(old_references))
        )

    def _has_other_parents(self, parents: _Parents, is_strict: bool, in_base: int, in_side: int) -> bool:
        """A parent that was only reworded is the same parent. With `is_strict`, a new parent counts as a moved one."""
        if not (self._moved or is_strict):
            return False
        was, now = set(parents(self._base, in_base)), set(parents(self._text, in_side))
        return bool(self._moved & (was ^ now) or (is_strict and self._lines & (was - now)))

    def _has_other_surroundings(self, in_base: Range, in_side: Range) -> bool:
        """Tell whether the side has put the lines in a comment or in code, or has swapped their table's columns."""
        (above, below), (now_above, now_below) = map(_neighbours, self._layouts, (in_base, in_side))
        is_swapped = cells(above) != cells(now_above) and sorted(cells(above)) == sorted(cells(now_above))
        return is_swapped or (above == below == QUOTED) != (now_above == now_below == QUOTED)


def _neighbours(layout: tuple[list[int], list[str]], bounds: Range) -> tuple[str, str]:
    """Return the surroundings of the line before a range of lines, and of the line after it."""
    starts, padded = layout[0], ["", *layout[1], ""]
    return padded[bisect_left(starts, bounds[0])], padded[bisect_left(starts, bounds[1]) + 1]
