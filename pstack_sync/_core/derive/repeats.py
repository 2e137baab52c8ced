"""Edits that were made more than once, each as one delta."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pstack_sync._core.deltas.anchoring import occurrences
from pstack_sync._core.derive.anchors import surroundings, trimmed
from pstack_sync._text.diff import joined, word_edits
from pstack_sync._text.edits import Edit, edited_range, splice

Differ = Callable[[str, str], list[Edit]]
"""The edits between two texts, of which each is to be one delta."""

_SHORTEST, _LONGEST = 3, 200
_PUNCTUATION = 3  # edits this close together are parts of one word, such as a path


@dataclass(frozen=True)
class Repeat:
    find: str
    replacement: str
    hits: Mapping[str, int]

    def keys(self) -> dict[str, Any]:
        return {"kind": "replace", "find": self.find, "with": self.replacement, "count": sum(self.hits.values())}


def _words(text: str, wanted: str) -> list[Edit]:
    return joined(text, word_edits(text, wanted), _PUNCTUATION)


def take_repeats(texts: dict[str, str], wanted: Mapping[str, str], edits_of: Differ | None = None) -> Iterator[Repeat]:
    """Applies each repeat to `texts` as it is found, the most frequent first."""
    places: dict[tuple[str, str], dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for path, text in texts.items():
        for edit in (edits_of or _words)(text, wanted[path]):
            edit = trimmed(text, edit)
            for start, end in {(edit.start, edit.end), *surroundings(text, edit, 3)}:
                if len(text[start:end].strip()) >= _SHORTEST and end - start <= _LONGEST:
                    replacement = edited_range(text, edit, start, end)
                    places[text[start:end], replacement][path].add(start)
    before = dict(texts)
    ranked = sorted((-sum(map(len, held.values())), len(pair[0]), pair) for pair, held in places.items())
    claimed: dict[str, bytearray] = {path: bytearray(len(text)) for path, text in texts.items()}
    for minus_total, _, (find, replacement) in ranked:
        if minus_total == -1:
            return
        # A file takes part only if the maintainer made this edit wherever its text occurs.
        held = {
            path: starts
            for path, starts in places[find, replacement].items()
            if not any(any(claimed[path][at : at + len(find)]) for at in starts)
            and set(occurrences(before[path], find)) == starts
            and texts[path].count(find) == len(starts)
        }
        if sum(map(len, held.values())) > 1:
            for path, starts in held.items():
                edits = [Edit(at, at + len(find), replacement) for at in occurrences(texts[path], find)]
                texts[path] = splice(texts[path], edits)
                for at in starts:
                    claimed[path][at : at + len(find)] = b"\1" * len(find)
            yield Repeat(find, replacement, {path: len(starts) for path, starts in held.items()})
