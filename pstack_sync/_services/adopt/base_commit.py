"""The upstream commit that a hand-made port was taken from, and where the port holds upstream's folders."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pstack_sync._adapters.git.objects import blob_ids, changes_along, read_objects
from pstack_sync._core.spec import mounted
from pstack_sync._text.diff import ALIKE, likeness, word_changes
from pstack_sync._text.edits import view
from pstack_sync._values import limits, paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Tree
from pstack_sync._values.findings import plural

Blobs = Mapping[str, str]
"""Blob ids by path."""

Alike = Callable[[str, str], bool]
"""Whether an upstream path and a port path hold mostly the same words."""

_EMPTY = File(b"").blob
_PLUGIN_FOLDERS = ("skills", "agents")
_PLUGIN_SIGNS = (*_PLUGIN_FOLDERS, ".cursor-plugin", ".claude-plugin")


def find_mounts(upstream: Blobs, port: Blobs, alike: Alike) -> dict[str, str]:
    twins = _twins(upstream, port)
    votes = _votes(upstream, twins)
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


def _votes(upstream: Blobs, twins: Sequence[tuple[str, str]]) -> dict[tuple[str, str], set[str]]:
    """Return the port's files that speak for each pair of an upstream folder and a port folder."""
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

    return votes


def vendored_for(sources: Iterable[str], upstream: Iterable[str]) -> list[str]:
    """Return the plugin around each mount, so that its version and its new parts are seen, or else the mount itself."""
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
    """Return the two paths without their common end, but never above a plugin's own folder."""
    source, target = there, here
    while source and target and source not in plugins and source.split("/")[-1] == target.split("/")[-1]:
        source, target = source.rpartition("/")[0], target.rpartition("/")[0]
    return None if source == there else (source, target)


def _renamed(twins: list[tuple[str, str]], mounts: Mapping[str, str], explained: set[str]) -> dict[str, str]:
    """Return mounts for single files that the port keeps under another name or in another place."""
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


_History = Sequence[tuple[str, Mapping[str, str | None]]]

_NEAR = 2  # a port that later took a file or two from a newer commit still has the older base
_CANDIDATES = 40


@dataclass(frozen=True)
class BaseCommit:
    rev: str
    mounts: Mapping[str, str]
    confidence: str
    evidence: str
    other_versions: Mapping[str, str]
    """Upstream paths whose port file is exactly another commit's version, with that commit."""


class _Texts(dict[str, str]):
    """Upstream's texts by blob id, read a batch at a time."""

    def load(self, repository: Path, blobs: Iterable[str]) -> None:
        found = read_objects(repository, set(blobs) - self.keys())
        self.update({blob: File(data).text() or "" for blob, data in found.items()})


class _Candidate(NamedTuple):
    """A commit that the port may have been taken from. The best candidate sorts first."""

    words_off: int
    files_missing: int
    position: int
    tree: dict[str, str]
    """The blob id at each port path."""


def find_base(repository: Path, tip: str, port: Tree, mounts: Mapping[str, str], tip_is_base: bool) -> BaseCommit:
    history, texts = changes_along(repository, tip, limits.ADOPT_COMMITS), _Texts()
    blobs = {path: _normal(file).blob for path, file in port.items()} | dict(_exact(history, port))
    scores = list(_scores(history, set(blobs.values())))
    best = len(history) - 1 if tip_is_base else max(range(len(scores)), key=lambda index: (scores[index], index))
    mounts = mounts or _mounts_at(repository, history[best][0], port, blobs, texts)
    if not mounts or not (tip_is_base or scores[best]):
        raise ConfigError(
            "No file here is the same as any file in upstream's history, so the base cannot be found. "
            "Name it with --rev, and the mapping with --mount FROM=TO."
        )
    near = {best} if tip_is_base else {index for index, score in enumerate(scores) if score >= scores[best] - _NEAR}
    contents = sorted(_contents(history, mounts, near), key=lambda content: -scores[content[0]])[:_CANDIDATES]
    texts.load(repository, (blob for _, tree in contents for path, blob in tree.items() if path in port))
    ranked = _ranked(contents, port, blobs, texts)
    rev = tip if tip_is_base else history[ranked[0].position][0]
    confidence, evidence = _evidence(ranked, history, blobs, tip_is_base)
    return BaseCommit(rev, mounts, confidence, evidence, _other_versions(history, mounts, blobs, ranked[0].tree))


def _mounts_at(repository: Path, commit: str, port: Tree, blobs: Blobs, texts: _Texts) -> dict[str, str]:
    tree, names = blob_ids(repository, commit), {path.rpartition("/")[2] for path in port}
    texts.load(repository, (blob for path, blob in tree.items() if path.rpartition("/")[2] in names))
    return find_mounts(tree, blobs, lambda there, here: likeness(texts[tree[there]], port[here].text() or "") >= ALIKE)


def _ranked(
    contents: Sequence[tuple[int, dict[str, str]]], port: Tree, blobs: Blobs, texts: _Texts
) -> list[_Candidate]:
    @cache
    def distance(blob: str | None, path: str) -> int:
        return sum(word_changes(texts[blob] if blob else "", port[path].text() or "")[1:]) + (blob != blobs[path])

    shared = {path for _, tree in contents for path in tree if path in port}
    return sorted(
        _Candidate(sum(distance(tree.get(path), path) for path in shared), len(tree.keys() - shared), index, tree)
        for index, tree in contents
    )


def _evidence(ranked: Sequence[_Candidate], history: _History, blobs: Blobs, is_given: bool) -> tuple[str, str]:
    """Return the confidence in the best candidate, and a sentence that says why."""
    tree = ranked[0].tree
    same = sum(blobs.get(path) == blob for path, blob in tree.items())
    evidence = f"{same} of the {plural(len(tree.keys() & blobs.keys()), 'file')} that both have are upstream's exactly"
    confidence = "given" if is_given else "high" if same >= 3 else "low"
    if len(ranked) > 1:
        margin, rival = ranked[1].words_off - ranked[0].words_off, history[ranked[1].position][0]
        evidence += f"; the next best commit, {rival[:7]}, is {plural(margin, 'word')} further off"
        confidence = confidence if margin else "low"
    return confidence, f"{evidence}."


def _normal(file: File) -> File:
    """Undo what a checkout may have done to line endings, which says nothing about the base."""
    text = file.text()
    return file if text is None else File(view(text).encode())


def _exact(history: _History, port: Tree) -> Blobs:
    known = {blob for _, changes in history for blob in changes.values()}
    return {path: file.blob for path, file in port.items() if file.blob in known}


def _scores(history: _History, wanted: set[str]) -> Iterator[int]:
    """Yield how many of the port's blobs each commit holds."""
    tree: dict[str, str | None] = {}
    held: Counter[str | None] = Counter()
    for _, changes in history:
        held.subtract(tree.get(path) for path in changes if tree.get(path) in wanted)
        held.update(blob for blob in changes.values() if blob in wanted)
        tree |= changes
        yield len(+held)


def _contents(history: _History, mounts: Mapping[str, str], near: set[int]) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each distinct content of the mounts among the commits in `near`, with the first commit that has the
    content.
    """
    tree: dict[str, tuple[str, str | None]] = {}
    differs = True
    for index, (_, changes) in enumerate(history):
        for path, blob in changes.items():
            if here := mounted(mounts, path):
                tree[path], differs = (here, blob), True
        if differs and index in near:
            differs = False
            yield index, {here: blob for here, blob in tree.values() if blob}


def _other_versions(history: _History, mounts: Mapping[str, str], port: Blobs, base: Blobs) -> dict[str, str]:
    return {
        path: commit
        for commit, changes in history
        for path, blob in changes.items()
        if (here := mounted(mounts, path)) in base and here and blob == port.get(here, "") != base[here]
    }
