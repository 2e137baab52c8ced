"""The upstream commit that a hand-made port was taken from."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pstack_sync._adapters.git import objects
from pstack_sync._adapters.git.history import blob_ids, changes_along
from pstack_sync._commands.adopt.mounts import Blobs, find_mounts
from pstack_sync._core.spec import mounted
from pstack_sync._text.diff import ALIKE, likeness, word_changes
from pstack_sync._text.edits import view
from pstack_sync._values import limits
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Tree
from pstack_sync._values.findings import plural

_History = Sequence[tuple[str, Mapping[str, str | None]]]

_NEAR = 2  # a port that later took a file or two from a newer commit still has the older base
_CANDIDATES = 40


@dataclass(frozen=True)
class Base:
    rev: str
    mounts: Mapping[str, str]
    confidence: str
    evidence: str
    other_versions: Mapping[str, str]
    """Upstream paths whose port file is exactly another commit's version, with that commit."""


def find_base(repository: Path, tip: str, port: Tree, mounts: Mapping[str, str], tip_is_base: bool) -> Base:
    history = changes_along(repository, tip, limits.ADOPT_COMMITS)
    blobs = {path: _normal(file).blob for path, file in port.items()}
    blobs |= _exact(history, port)
    scores = list(_scores(history, set(blobs.values())))
    best = len(history) - 1 if tip_is_base else max(range(len(scores)), key=lambda index: (scores[index], index))

    texts: dict[str, str] = {}

    def load(wanted: set[str]) -> None:
        found = objects.read_objects(repository, wanted - texts.keys()) if wanted - texts.keys() else {}
        texts.update({blob: File(data).text() or "" for blob, data in found.items()})

    if not mounts:
        tree = blob_ids(repository, history[best][0])
        names = {path.rpartition("/")[2] for path in port}
        load({blob for path, blob in tree.items() if path.rpartition("/")[2] in names})
        mounts = find_mounts(
            tree, blobs, lambda there, here: likeness(texts[tree[there]], port[here].text() or "") >= ALIKE
        )
    if not mounts or not (tip_is_base or scores[best]):
        raise ConfigError(
            "No file here is the same as any file in upstream's history, so the base cannot be found. "
            "Name it with --rev, and the mapping with --mount FROM=TO."
        )

    @cache
    def distance(blob: str | None, here: str) -> int:
        return sum(word_changes(texts[blob] if blob else "", port[here].text() or "")[1:]) + (blob != blobs[here])

    near = {best} if tip_is_base else {index for index, score in enumerate(scores) if score >= scores[best] - _NEAR}
    contents = sorted(_contents(history, mounts, near), key=lambda content: -scores[content[0]])[:_CANDIDATES]
    load({blob for _, tree in contents for here, blob in tree.items() if here in port})
    shared = {here for _, tree in contents for here in tree if here in port}
    ranked = sorted(
        (sum(distance(tree.get(here), here) for here in shared), len(tree.keys() - shared), index, tree)
        for index, tree in contents
    )
    cost, _, index, tree = ranked[0]
    same = sum(blobs.get(here) == blob for here, blob in tree.items())
    evidence = f"{same} of the {plural(len(tree.keys() & shared), 'file')} that both have are upstream's exactly"
    confidence = "given" if tip_is_base else "high" if same >= 3 else "low"
    if len(ranked) > 1:
        margin = ranked[1][0] - cost
        evidence += f"; the next best commit, {history[ranked[1][2]][0][:7]}, is {plural(margin, 'word')} further off"
        confidence = confidence if margin else "low"
    rev = tip if tip_is_base else history[index][0]
    return Base(rev, mounts, confidence, f"{evidence}.", _other_versions(history, mounts, blobs, tree))


def _normal(file: File) -> File:
    """A checkout may have changed every line ending, and the base is still the same."""
    text = file.text()
    return file if text is None else File(view(text).encode())


def _exact(history: _History, port: Tree) -> Blobs:
    known = {blob for _, changes in history for blob in changes.values()}
    return {path: file.blob for path, file in port.items() if file.blob in known}


def _scores(history: _History, wanted: set[str]) -> Iterator[int]:
    """How many of the port's blobs each commit holds."""
    tree: dict[str, str | None] = {}
    held: Counter[str | None] = Counter()
    for _, changes in history:
        held.subtract(tree.get(path) for path in changes if tree.get(path) in wanted)
        held.update(blob for blob in changes.values() if blob in wanted)
        tree |= changes
        yield len(+held)


def _contents(history: _History, mounts: Mapping[str, str], near: set[int]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each different content of the mounts among the commits in `near`, by port path, with the first that has it."""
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
