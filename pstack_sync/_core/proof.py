"""The proof: git's own objects, from the pinned commit down to each vendored file's blob id."""

import base64
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from pstack_sync._values import limits, paths
from pstack_sync._values.errors import FORMAT, UpstreamError, refuse_newer
from pstack_sync._values.files import Mode, object_id

_ENTRY = re.compile(rb"([0-7]+) ([^\0]*)\0(.{20})", re.S)


class ProofError(Exception):
    """The objects do not lead from the pin to the vendored folders."""


class MissingFolderError(UpstreamError):
    """The commit lacks a folder that is to be vendored."""


class Listing(NamedTuple):
    """What the pinned commit holds in the vendored folders. Every id has been recomputed."""

    commit: str
    trees: Mapping[str, str]
    files: Mapping[str, tuple[Mode, str]]
    submodules: tuple[str, ...]
    objects: Mapping[str, bytes]
    """The commit and the trees that were needed, and no others."""


Wanted = Callable[[str], bool]
"""For a base: which files of the folders count. A folder need not exist then."""


def owner_of(wanted: Wanted | None) -> str:
    return "The base" if wanted else "Upstream"


def list_commit(
    rev: str, folders: Sequence[str], objects: Mapping[str, bytes], wanted: Wanted | None = None
) -> Listing:
    owner = owner_of(wanted)
    used: dict[str, bytes] = {}
    trees: dict[str, str] = {}
    files: dict[str, tuple[Mode, str]] = {}
    submodules = []

    def load(kind: str, oid: str) -> bytes:
        if oid not in objects or object_id(kind, objects[oid]) != oid:
            raise ProofError(f"it holds no {kind} that hashes to {oid}")
        return used.setdefault(oid, objects[oid])

    pending = [("", Mode.FOLDER, load("commit", rev)[5:45].decode())]
    for visited, (path, mode, oid) in enumerate(pending):
        limits.enforce(visited, limits.FILES, "files and folders", owner)
        if path in folders:
            trees[path] = oid
        vendored = any(paths.within(path, folder) for folder in folders)
        if mode is Mode.FOLDER and (vendored or any(paths.within(folder, path) for folder in folders)):
            limits.enforce(path.count("/"), limits.FOLDER_DEPTH, "levels of folders", owner)
            pending += _entries(path, load("tree", oid), owner)
        elif vendored and mode is Mode.SUBMODULE:
            submodules.append(path)
        elif vendored and (wanted is None or wanted(path)):
            files[path] = (mode, oid)
    for folder in folders:
        if folder not in trees and wanted is None:
            raise MissingFolderError(
                f"Upstream has no {folder} at {rev[:7]}. Correct upstream.paths in deltas/port.yaml."
            )
    return Listing(rev, trees, dict(sorted(files.items())), tuple(sorted(submodules)), used)


def _entries(folder: str, tree: bytes, owner: str) -> Iterator[tuple[str, Mode, str]]:
    seen = set()
    for bits, raw_name, oid in _ENTRY.findall(tree):
        name = raw_name.decode(errors="surrogateescape")
        path = paths.join(folder, name)
        if not name or "/" in name or name in seen or not paths.is_safe(name):
            raise UpstreamError(f"{owner} has an entry that is unsafe to write: {path}. Pin another commit.")
        seen.add(name)
        yield path, _mode(int(bits, 8)), oid.hex()


def _mode(bits: int) -> Mode:
    """Old repositories hold modes such as 100664, which git reads as this does."""
    special = {0o04: Mode.FOLDER, 0o12: Mode.LINK, 0o16: Mode.SUBMODULE}
    return special.get(bits >> 12) or (Mode.EXECUTABLE if bits & 0o100 else Mode.FILE)


def dump(objects: Mapping[str, bytes]) -> bytes:
    encoded = {oid: base64.b64encode(data).decode() for oid, data in objects.items()}
    return json.dumps({"format": FORMAT, "objects": encoded}, indent=1, sort_keys=True).encode() + b"\n"


def parse(data: bytes, where: str = paths.PROOF) -> dict[str, bytes]:
    try:
        document = json.loads(data)
        refuse_newer(document["format"], where)
        return {oid: base64.b64decode(text) for oid, text in document["objects"].items()}
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise ProofError("it is damaged") from None
