"""The mounts that put files where a maintainer has moved them by hand."""

from collections.abc import Mapping
from dataclasses import replace

from pstack_sync._core.render import Rendered
from pstack_sync._core.spec import Spec, mounted
from pstack_sync._values import paths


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
