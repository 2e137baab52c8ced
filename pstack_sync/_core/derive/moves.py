"""Files that a maintainer renamed by hand, and the mounts that put them there."""

import re
from collections.abc import Mapping
from dataclasses import replace

from pstack_sync._core.render import Rendered
from pstack_sync._core.spec import Spec, mounted
from pstack_sync._text.diff import ALIKE, likeness
from pstack_sync._values import paths
from pstack_sync._values.files import File, Tree

_PAIRS = 250_000  # past this many, only files with the same bytes are paired


def closeness(old: File, new: File) -> float:
    """Above 1 for the same bytes, and 0 for files that are not versions of one."""
    if old.data == new.data:
        return 2 * (old.mode == new.mode or (old.mode.regular and new.mode.regular))
    before, after = old.text(), new.text()
    score = likeness(before, after) if before and after else 0
    return score if score >= ALIKE else 0


def renames(gone: Tree, appeared: Tree) -> dict[str, str]:
    """The new path of each file that is gone and has one. An empty file could be any."""
    gone = {path: file for path, file in gone.items() if file.data}
    by_bytes: dict[bytes, list[str]] = {}
    for path, file in appeared.items():
        by_bytes.setdefault(file.data, []).append(path)
    pairs = {(old, new) for old, file in gone.items() for new in by_bytes.get(file.data, ())}
    if len(gone) * len(appeared) <= _PAIRS:
        words = {path: set(re.findall(r"\w+", file.text() or "")) for path, file in {**gone, **appeared}.items()}
        pairs |= {(old, new) for old in gone for new in appeared if 3 * len(words[old] & words[new]) > len(words[old])}
    ranked = [(-closeness(gone[old], appeared[new]), -_common_end(old, new), old, new) for old, new in pairs]
    found: dict[str, str] = {}
    taken = set()
    for score, _, old, new in sorted(ranked):
        if score and old not in found and new not in taken:
            found[old] = new
            taken.add(new)
    return found


def _common_end(one: str, other: str) -> int:
    parts = zip(reversed(one.split("/")), reversed(other.split("/")), strict=False)
    return next((count for count, (left, right) in enumerate(parts) if left != right), 0)


def mounts_for(spec: Spec, rendered: Rendered, moved: Mapping[str, str]) -> dict[str, str]:
    """All the mounts, once the output files have moved. A folder that moved whole gets one, so new files follow it."""
    wanted = {path: moved.get(item.path, item.path) for path, item in rendered.by_upstream().items()}
    mounts = dict(spec.mounts)
    for upstream, place in wanted.items():
        if mounted(mounts, upstream) == place:
            continue
        options = [(upstream, place)]
        while (pair := [part.rpartition("/") for part in options[0]])[0][2] == pair[1][2] and pair[0][0] and pair[1][0]:
            options.insert(0, (pair[0][0], pair[1][0]))
        source, target = next(it for it in options if it[0] == upstream or _moved_whole(spec, mounts, wanted, *it))
        others = {key: value for key, value in mounts.items() if key != source}
        mounts = others if mounted(others, source) == target else mounts | {source: target}
    return mounts


def own_mounts(spec: Spec, mounts: Mapping[str, str]) -> dict[str, str]:
    """Those of `port.yaml` that give these. One of the base's cannot be taken away, only given another target."""
    theirs = spec.base.spec.mounts if spec.base else {}
    every = {source: mounted(mounts, source) or "" for source in theirs.keys() - mounts.keys()} | dict(mounts)
    return {source: target for source, target in every.items() if theirs.get(source) != target}


def _moved_whole(spec: Spec, mounts: Mapping[str, str], wanted: Mapping[str, str], source: str, target: str) -> bool:
    """With `output: .`, a mount must not come to own a folder that is not the port's."""
    tried = {**mounts, source: target}
    inside = [path for path in wanted if paths.within(path, source)]
    return replace(spec, mounts=mounts).owns(target) and all(mounted(tried, path) == wanted[path] for path in inside)
