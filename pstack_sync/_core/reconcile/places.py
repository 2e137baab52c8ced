"""The mounts for files that the port keeps elsewhere, and the globs for files that the port lacks."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from pstack_sync._core.spec import Spec, mounted
from pstack_sync._values import paths
from pstack_sync._values.globs import Globs, covering, escape

_SKILL = "/SKILL.md"


def excluding(dropped: Collection[str], shipped: Iterable[str], mounts: Iterable[str]) -> list[str]:
    """Return globs for deleted files. A folder that is deleted whole gets one glob, so that new files stay out too.

    The glob is never for a mount or a folder of skills, nor for a folder whose only file is no skill.
    """
    skills = {path.removesuffix(_SKILL) for path in dropped if path.endswith(_SKILL)}
    roots = [f"{source}/" for source in mounts if source not in skills]
    listed, globs = sorted(dropped), []
    for glob in covering(dropped, [*shipped, *skills, *roots]):
        held = Globs((glob,)).select(listed)
        globs.append(glob if len(held) > 1 or held[0].endswith(_SKILL) else escape(held[0]))
    return globs


def mounts_for(spec: Spec, wanted: Mapping[str, str]) -> dict[str, str]:
    """Return all mounts with which each upstream file that ships has its `wanted` output path.

    A folder that moved whole gets one mount, so new files follow.
    """
    mounts = dict(spec.mounts)
    for upstream, place in wanted.items():
        if place == (replace(spec, mounts=mounts).mounted(upstream) if spec.renames else mounted(mounts, upstream)):
            continue
        options = [(upstream, place)]
        for above in zip(paths.parents(upstream), paths.parents(place), strict=False):
            if paths.below(upstream, above[0]) == paths.below(place, above[1]):
                options.insert(0, above)
        source, target = next(
            option for option in options if option[0] == upstream or _moved_whole(spec, mounts, wanted, *option)
        )
        others = {key: value for key, value in mounts.items() if key != source}
        mounts = others if mounted(others, source) == target else mounts | {source: target}
    return mounts


def own_mounts(spec: Spec, mounts: Mapping[str, str]) -> dict[str, str]:
    """Return the mounts to write in `port.yaml`. A mount of the base cannot be removed, only given another target."""
    theirs = spec.base.layer.mounts if spec.base else {}
    every = {source: mounted(mounts, source) or "" for source in theirs.keys() - mounts.keys()} | dict(mounts)
    return {source: target for source, target in every.items() if theirs.get(source) != target}


def _moved_whole(spec: Spec, mounts: Mapping[str, str], wanted: Mapping[str, str], source: str, target: str) -> bool:
    """Tell whether one mount can move a whole folder.

    With `output: .`, a mount must not claim a folder outside the port.
    """
    tried = {**mounts, source: target}
    inside = [path for path in wanted if paths.within(path, source)]
    return replace(spec, mounts=mounts).owns(target) and all(mounted(tried, path) == wanted[path] for path in inside)
