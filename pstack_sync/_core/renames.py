"""Which new file continues a file that is gone, and whether that is clear or only likely."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from pstack_sync._text.diff import ALIKE, likeness
from pstack_sync._text.markdown import is_markdown
from pstack_sync._values import paths
from pstack_sync._values.files import File, Tree

_MOST_PAIRS = 250_000
_MOSTLY_THE_SAME = 0.7
_DISTINCT = 5  # words. Two unrelated files may well share a shorter text.
_SKILL = "SKILL.md"
_HEADER_NAME = re.compile(r"(?m)^name: .*")

_Pair = tuple[str, str]


class Renames(NamedTuple):
    """Each is by the old path."""

    clear: Mapping[str, str]
    """No other reading is plausible, so edits may follow."""
    likely: Mapping[str, str]
    """The clear renames, and the best match of each other file.

    For uses where a wrong match changes no shipped byte.
    """
    unclear: Mapping[str, Sequence[str]]
    """Every candidate of each file that has no clear one, the best first."""


def closeness(old: File, new: File) -> float:
    """Score two files: above 1 for the same bytes, and 0 for files that are not versions of each other."""
    if old.data == new.data:
        return 2 if old.mode == new.mode or (old.mode.regular and new.mode.regular) else 0
    before, after = old.text(), new.text()
    score = likeness(before, after) if before and after else 0
    return score if score >= ALIKE else 0


def find_renames(old: Tree, new: Tree) -> Renames:
    """Compare two whole trees. An empty file could be any file, so it has no candidates."""
    candidates = _Candidates(old, new)
    clear: dict[str, str] = {}
    # A skill is named by its folder, so where SKILL.md went tells the name of the skill's other files.
    for pair in sorted(candidates.scores, key=lambda pair: _base_name(pair[0]) != _SKILL):
        if candidates.is_clear(pair, clear):
            clear[pair[0]] = pair[1]
    likely, unclear = dict(clear), dict[str, list[str]]()
    claimed, matched = set(clear.values()), set(clear.values())
    for gone, come in sorted(candidates.scores, key=lambda pair: (-candidates.scores[pair], -_common_end(*pair), pair)):
        if gone not in clear and come not in claimed:
            unclear.setdefault(gone, []).append(come)
            if candidates.scores[gone, come] and gone not in likely and come not in matched:
                likely[gone] = come
                matched.add(come)
    return Renames(clear, likely, unclear)


def displaced_texts(sources: Iterable[str], old: Tree, new: Tree) -> list[_Pair]:
    """Pair each of these old files with the other files that newly have its text, and more of it than the file has.

    `find_renames` pairs only removed and added paths. Here the old path may remain, or the new path may have existed.
    """
    changed = {path: file for path, file in new.items() if old.get(path) != file}
    kept = {path: closeness(old[path], new[path]) if path in new else 0 for path in sources if old[path].data}
    # A file that still has most of its text gives way only to an added file with its very bytes.
    emptied = {path: old[path] for path in kept if kept[path] < _MOSTLY_THE_SAME}
    added = {path: file.data for path, file in new.items() if path not in old}
    copies = _matching({path: old[path].data for path in kept}, added)
    return [
        (source, target)
        for source, target in sorted(_worth_comparing(emptied, changed, copies))
        if kept[source] < closeness(old[source], new[target]) >= _MOSTLY_THE_SAME
        and (not closeness(old[source], old[target]) if target in old else source in new)
    ]


def find_copies(sources: Tree, files: Tree) -> dict[str, str]:
    """Return the file that is clearly each source's copy: it has the same text, or the same stem and most of the text.

    The stem is the name up to the first dot, so `a.agent.md` may be a copy of `a.md`.
    """
    stems, texts = set(map(_stem, sources)), {file.data for file in sources.values()}
    near = {path: file for path, file in files.items() if _stem(path) in stems or file.data in texts}
    ranks = {}
    for source, path in _worth_comparing(sources, near, set()):
        is_namesake, is_in_place = _stem(source) == _stem(path), source.split("/")[-2:-1] == path.split("/")[-2:-1]
        is_same = sources[source] == near[path] and len(near[path].data.split()) >= (1 if is_namesake else _DISTINCT)
        # Manifests and other data look alike by their keys, so only a document may have moved and changed.
        may_differ = is_namesake and (is_in_place or is_markdown(source))
        least = ALIKE if is_in_place else _MOSTLY_THE_SAME
        if is_same or (may_differ and near[path].data and closeness(sources[source], near[path]) >= least):
            ranks[source, path] = is_same, is_namesake, is_in_place
    return {
        source: path
        for (source, path), rank in sorted(ranks.items())
        if sum(other >= rank for pair, other in ranks.items() if source == pair[0] or path == pair[1]) == 1
    }


def _stem(path: str) -> str:
    return _base_name(path).lstrip(".").partition(".")[0]


def under_new_name(path: str, renamed: Mapping[str, str]) -> str:
    """Return a path after the renames of these files and folders."""
    top = next((top for top in (path, *paths.parents(path)) if top in renamed), None)
    return path if top is None else paths.join(renamed[top], paths.below(path, top))


class _Candidates:
    def __init__(self, old: Tree, new: Tree) -> None:
        self._old, self._new = old, new
        gone = {path: file for path, file in old.items() if path not in new and file.data}
        come = {path: file for path, file in new.items() if path not in old}
        self._names = Counter(_name(path, old) for path in old) if gone and come else Counter()
        self._copies = Counter(file.data for file in old.values()) if gone and come else Counter()
        named = _matching({path: _name(path, old) for path in gone}, {path: _name(path, new) for path in come})
        scores = {pair: closeness(old[pair[0]], new[pair[1]]) for pair in sorted(_worth_comparing(gone, come, named))}
        self.scores = {pair: score for pair, score in scores.items() if score or self._has_its_name(pair, {})}
        self._pairs_of: dict[str, list[_Pair]] = {}
        for pair in self.scores:
            for path in pair:
                self._pairs_of.setdefault(path, []).append(pair)

    def is_clear(self, pair: _Pair, clear: Mapping[str, str]) -> bool:
        """Tell whether the name and the content both say so, or the content leaves no doubt."""
        score = self.scores[pair]
        rivals = [other for path in pair for other in self._pairs_of[path] if other != pair]
        namesakes = [other for other in rivals if self._has_its_name(other, clear)]
        if self._has_its_name(pair, clear):
            is_best_named = all(_common_end(*other) < _common_end(*pair) for other in namesakes)
            return score >= _MOSTLY_THE_SAME and is_best_named and all(self.scores[other] <= score for other in rivals)
        skill = _skill_of(pair[0], self._old)
        # Skills share templates and licences. A file of a skill that is gone has moved only if the skill has.
        is_orphan = skill not in (None, pair[0]) and skill not in self._new and skill not in clear
        is_boilerplate = self._copies[self._old[pair[0]].data] > 1
        is_alone = not (namesakes or any(map(self._has_its_content, rivals)))
        return is_alone and not (is_orphan or is_boilerplate) and self._has_its_content(pair)

    def _has_its_name(self, pair: _Pair, clear: Mapping[str, str]) -> bool:
        """Tell whether the names agree. A common name, such as README.md, counts only with the name of its folder."""
        was, now = _name(pair[0], self._old), _name(pair[1], self._new)
        if (skill := _skill_of(pair[0], self._old)) and skill in clear and skill != pair[0]:
            return clear[skill] == _skill_of(pair[1], self._new) and was[1] == now[1]
        headers = [_HEADER_NAME.search(file.text() or "") for file in (self._old[pair[0]], self._new[pair[1]])]
        if skill == pair[0] and was[1] == now[1] and headers[0] and headers[1] and headers[0][0] == headers[1][0]:
            return True
        return was == now and (self._names[was] == 1 or _common_end(*pair) > 1)

    def _has_its_content(self, pair: _Pair) -> bool:
        old, new = self._old[pair[0]], self._new[pair[1]]
        before, after = (_untitled(file.text() or "") for file in (old, new))
        return self.scores[pair] > 1 or (before == after and bool(before.strip("-\r\n")))


def _untitled(text: str) -> str:
    """Return the text without the two lines that a rename changes: the header's name and the first title."""
    return re.sub(r"(?m)^# .*", "", _HEADER_NAME.sub("", text, count=1), count=1)


def _base_name(path: str) -> str:
    return path.rpartition("/")[2]


def _skill_of(path: str, tree: Tree) -> str | None:
    """Return the SKILL.md of the skill that holds a file."""
    return next((skill for folder in paths.parents(path) if (skill := f"{folder}/{_SKILL}") in tree), None)


def _name(path: str, tree: Tree) -> tuple[str, str]:
    """Return the name of the file's skill, if any, and the file's own name without its suffix."""
    skill = _skill_of(path, tree)
    return skill.split("/")[-2] if skill else "", _base_name(path).rpartition(".")[0] or _base_name(path)


def _matching(gone: Mapping[str, object], come: Mapping[str, object]) -> set[_Pair]:
    """Return the pairs of paths that have the same value."""
    by_value: dict[object, list[str]] = {}
    for path, value in come.items():
        by_value.setdefault(value, []).append(path)
    return {(old, new) for old, value in gone.items() for new in by_value.get(value, ())}


def _worth_comparing(gone: Tree, come: Tree, named: set[_Pair]) -> set[_Pair]:
    """Return the pairs that have the same name, the same bytes, or many of the same words."""
    found = named | _matching(*({path: file.data for path, file in side.items()} for side in (gone, come)))
    if len(gone) * len(come) > _MOST_PAIRS:
        paired = {path for pair in found for path in pair}
        gone, come = ({path: file for path, file in side.items() if path not in paired} for side in (gone, come))
    if not 0 < len(gone) * len(come) <= _MOST_PAIRS:
        return found
    had, has = (
        {path: set(re.findall(r"\w+", file.text() or "")) for path, file in side.items()} for side in (gone, come)
    )
    return found | {(old, new) for old, new in product(gone, come) if 3 * len(had[old] & has[new]) > len(had[old])}


def _common_end(one: str, other: str) -> int:
    parts = list(zip(reversed(one.split("/")), reversed(other.split("/")), strict=False))
    return next((count for count, (left, right) in enumerate(parts) if left != right), len(parts))
