"""Globs over whole paths: `*` stays in a folder, `**` crosses folders, a leading `!` takes away."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from pstack_sync._values.paths import ROOT, parents

_TOKEN = re.compile(r"\\[*!\\]|(?:(?<=/)|^)\*\*/|\*\*|\*|.", re.S)
_WILD = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*"}


def escape(path: str) -> str:
    """Return the glob that names exactly this path."""
    return re.sub(r"[*\\]|^!", r"\\\g<0>", path)


def covering(wanted: Iterable[str], others: Iterable[str]) -> list[str]:
    """Return few globs that match every wanted path, and no folder that holds any of the `others`."""
    mixed = {folder for path in others for folder in parents(path)}
    globs = set()
    for path in wanted:
        whole = [folder for folder in parents(path) if folder not in mixed]
        globs.add(f"{escape(whole[-1])}/**" if whole else escape(path))
    return sorted(globs)


class _Pattern(NamedTuple):
    negated: bool
    prefix: str
    """The text before the first wildcard: the whole path when there is none."""
    wild: re.Pattern[str] | None
    crosses_roots: bool = True

    def matches(self, path: str) -> bool:
        if not self.wild:
            return path == self.prefix
        return bool(self.wild.fullmatch(path)) and (self.crosses_roots or ROOT not in path)

    def candidates(self, paths: Sequence[str]) -> Iterator[str]:
        for index in range(bisect_left(paths, self.prefix), len(paths)):
            if not paths[index].startswith(self.prefix):
                return
            yield paths[index]


@cache
def _compile(glob: str) -> _Pattern:
    tokens = _TOKEN.findall(glob.removeprefix("!"))
    first = next((index for index, token in enumerate(tokens) if token in _WILD), None)
    prefix = "".join(token[-1] for token in tokens[:first])
    if first is None:
        return _Pattern(glob.startswith("!"), prefix, None)
    source = "".join(_WILD.get(token) or re.escape(token[-1]) for token in tokens)
    # A rule for upstream's text would otherwise reach other sources, and the base's own files.
    return _Pattern(glob.startswith("!"), prefix, re.compile(source, re.S), glob.startswith("!") or ROOT in glob)


class Globs(NamedTuple):
    patterns: tuple[str, ...] = ()

    def matches(self, path: str) -> bool:
        """Tell whether a path matches. The last pattern that matches decides."""
        for pattern in map(_compile, reversed(self.patterns)):
            if pattern.matches(path):
                return not pattern.negated
        return False

    def select(self, paths: Sequence[str]) -> list[str]:
        """Return the matches among `paths`, which must be sorted."""
        chosen: set[str] = set()
        for pattern in map(_compile, self.patterns):
            hits = filter(pattern.matches, pattern.candidates(paths))
            (chosen.difference_update if pattern.negated else chosen.update)(hits)
        return sorted(chosen)

    def named(self) -> list[str]:
        """Return the paths that are given without a wildcard."""
        patterns = list(map(_compile, self.patterns))
        named = [pattern.prefix for pattern in patterns if not pattern.wild and not pattern.negated]
        return list(filter(self.matches, named)) if any(pattern.negated for pattern in patterns) else named

    def has_wildcard(self) -> bool:
        return any(pattern.wild and not pattern.negated for pattern in map(_compile, self.patterns))

    def tops(self) -> list[str]:
        """Return the files and folders under which every match lies."""
        return [
            pattern.prefix.rpartition("/")[0] if pattern.wild else pattern.prefix
            for pattern in map(_compile, self.patterns)
            if not pattern.negated
        ]
