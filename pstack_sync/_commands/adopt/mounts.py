"""Which upstream folders a hand-made port holds, and where: worked out from blob ids."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping

from pstack_sync._values import paths
from pstack_sync._values.files import File

Blobs = Mapping[str, str]
"""Blob ids by path."""

Alike = Callable[[str, str], bool]
"""Whether an upstream path and a port path hold mostly the same words."""

_EMPTY = File(b"").blob
_PLUGIN_FOLDERS = ("skills", "agents")
_PLUGIN_SIGNS = (*_PLUGIN_FOLDERS, ".cursor-plugin", ".claude-plugin")


def find_mounts(upstream: Blobs, port: Blobs, alike: Alike) -> dict[str, str]:
    twins = _twins(upstream, port)
    plugins = {
        folder.rpartition("/")[0] for path in upstream for folder in paths.parents(path) if _is_plugin_part(folder)
    }
    votes: dict[tuple[str, str], set[str]] = defaultdict(set)
    for here, there in twins:
        if roots := _roots(there, here, plugins):
            votes[roots].add(here)
    for target in {target for _, target in votes}:
        for source in plugins:
            votes.setdefault((source, target), set())

    mounts: dict[str, str] = {}
    explained: set[str] = set()
    # The pair of roots that explains most goes first, so that a copy in some other plugin is not taken for the origin.
    for source, target in sorted(votes, key=lambda roots: (-len(votes[roots]), roots)):
        found = {}
        for there in upstream:
            here = paths.join(target, paths.below(there, source))
            fresh = paths.within(there, source) and here in port and here not in explained
            if fresh and (upstream[there] == port[here] != _EMPTY or alike(there, here)):
                found[paths.below(there, source)] = here
        # A licence alone is the same in many folders.
        if found and (not mounts or any("/" in path for path in found)):
            for top in sorted({path.partition("/")[0] for path in found}):
                mounts.setdefault(paths.join(source, top), paths.join(target, top))
            explained.update(found.values())
    return mounts | _renamed(twins, mounts, explained)


def vendored_for(sources: Iterable[str], upstream: Iterable[str]) -> list[str]:
    """The plugin that each mount lies in, so that its version and its new parts are seen; or else the mount itself."""
    folders = {folder for path in upstream for folder in paths.parents(path)}
    plugins = {folder.rpartition("/")[0] for folder in folders if folder.rpartition("/")[2] in _PLUGIN_SIGNS}
    return outermost(
        next((at for at in (source, *paths.parents(source)) if at in plugins), source) for source in sources
    )


def outermost(folders: Iterable[str]) -> list[str]:
    given = set(folders)
    return sorted(at for at in given if not any(paths.within(at, other) for other in given - {at}))


def _is_plugin_part(folder: str) -> bool:
    return folder.rpartition("/")[2] in _PLUGIN_FOLDERS and folder.count("/") <= 2


def _twins(upstream: Blobs, port: Blobs) -> list[tuple[str, str]]:
    holders = defaultdict(list)
    for path, blob in upstream.items():
        holders[blob].append(path)
    return [(here, there) for here, blob in port.items() if blob != _EMPTY for there in holders[blob][:50]]


def _roots(there: str, here: str, plugins: set[str]) -> tuple[str, str] | None:
    """The two paths without their common end, but never above a plugin's own folder."""
    source, target = there, here
    while source and target and source not in plugins and source.split("/")[-1] == target.split("/")[-1]:
        source, target = source.rpartition("/")[0], target.rpartition("/")[0]
    return None if source == there else (source, target)


def _renamed(twins: list[tuple[str, str]], mounts: Mapping[str, str], explained: set[str]) -> dict[str, str]:
    """Single files of the mounted plugins that the port keeps under another name or in another place."""
    tops = Counter(source.partition("/")[0] for source in mounts)
    taken = {
        paths.join(source, paths.below(here, target))
        for source, target in mounts.items()
        for here in explained
        if paths.within(here, target)
    }
    found: dict[str, str] = {}
    for here, there in sorted(twins, key=lambda twin: -tops[twin[1].partition("/")[0]]):
        if here not in explained and there not in taken and there.partition("/")[0] in tops:
            found[there] = here
            taken.add(there)
            explained.add(here)
    return found
