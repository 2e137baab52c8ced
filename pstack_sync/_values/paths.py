"""Where things live in a port, and arithmetic on its paths. The root is the empty path."""

import re
import unicodedata
from collections.abc import Callable, Iterator

DELTAS = "deltas"
PORT_FILE = "deltas/port.yaml"
SNAPSHOT = "vendor/upstream"
PROOF = "vendor/upstream.proof"
SOURCES = "vendor/upstream.sources"
BASE = "vendor/base"
BASE_PROOF = "vendor/base.proof"
BASELINES = "baselines"
LOCK = "baselines/lock.json"
ACCEPTED = "baselines/accepted.json"
STATE = ".pstack-sync"
JOURNAL = ".pstack-sync/journal.json"
MERGE = ".pstack-sync/merge.json"
ROOT = "://"
"""After a source's name, the start of every upstream path in that source. No real path has `//`."""
ADDED = "base://"
"""With its output path, what stands for an upstream path where the base adds a file."""

_RESERVED = tuple(f"{path}/" for path in (DELTAS, SNAPSHOT, PROOF, SOURCES, BASELINES, STATE))
_MOST_HOPS = 40  # Linux gives up on a chain of links here too
_CLUTTER = frozenset({"node_modules", ".git", ".DS_Store"})
# Windows and macOS also resolve these spellings to the parent folder or to .git.
_UNSAFE = re.compile(r"(?:^|[/\\])(?:\.\.?|\.git[. ]*|git~1)(?:[/\\]|\Z)|^[/\\]|^[a-z]:[/\\]|//|/\Z|\0", re.I)


# Only a source's root ends with a slash.
def join(folder: str, path: str) -> str:
    return f"{folder}/{path}" if folder and path and folder[-1] != "/" else folder + path


def within(path: str, folder: str) -> bool:
    """Tell whether a path is at or below a folder. The empty path does not hold the files of a named source."""
    if not folder:
        return ROOT not in path
    return path.startswith(folder) and (path[len(folder) : len(folder) + 1] in "/" or folder[-1] == "/")


def below(path: str, folder: str) -> str:
    """Return the part of `path` under `folder`, which must hold it."""
    return path[len(folder) + (folder[-1:] not in "/") :]


def parents(path: str) -> Iterator[str]:
    """Yield the folders above a path, nearest first, without the root."""
    while (path := path.rpartition("/")[0]) and path[-1] != "/":
        yield path


def root_of(path: str) -> str:
    """Return `NAME://` for an upstream path in a named source, and the empty path for any other path."""
    return path[: path.index(ROOT) + len(ROOT)] if ROOT in path else ""


def source_of(upstream: str | None) -> str:
    """Return the name of the source that holds an upstream path. Upstream and the base have no name."""
    root = root_of(upstream or "")
    return "" if root == ADDED else root.removesuffix(ROOT)


def vendored(upstream: str) -> str:
    """Return the path from the port's root at which an upstream file is kept."""
    name, is_named, path = upstream.partition(ROOT)
    return join(f"{SOURCES}/{name}", path) if is_named else join(SNAPSHOT, upstream)


def unvendored(at: str) -> str:
    """Return the upstream path of a file of a snapshot."""
    return below(at, SOURCES).replace("/", ROOT, 1) if within(at, SOURCES) else below(at, SNAPSHOT)


def folded(path: str) -> str:
    """Return one spelling for all the spellings that macOS or Windows take for one path."""
    return unicodedata.normalize("NFC", path).casefold()


def followed(path: str, target_of: Callable[[str], str | None]) -> str | None:
    """Resolve symlinks as the system would. Return None if the path leaves the root, or loops."""
    resolved: list[str] = []
    pending = path.split("/")
    hops = 0
    while pending:
        part = pending.pop(0)
        if part == "..":
            if not resolved:
                return None
            resolved.pop()
        elif part not in ("", "."):
            target = target_of("/".join([*resolved, part]))
            if target is None:
                resolved.append(part)
                continue
            hops += 1
            if target.startswith("/") or hops > _MOST_HOPS:
                return None
            pending[:0] = target.split("/")
    return "/".join(resolved)


def is_safe(path: str) -> bool:
    """Tell whether a path stays under the folder it is joined to, and out of `.git`."""
    return not _UNSAFE.search(path)


def is_reserved(path: str, extending: bool = False) -> bool:
    """Tell whether a path from the root holds the maintainer's declarations or the tool's records.

    The vendored base counts only in a port that is `extending` another port.
    """
    return f"{path.casefold()}/".startswith(_RESERVED) or (extending and in_base(path))


def in_base(path: str) -> bool:
    """Tell whether a path from the root is the vendored base's."""
    return f"{path.casefold()}/".startswith((f"{BASE}/", f"{BASE_PROOF}/"))


def is_clutter(path: str) -> bool:
    return not _CLUTTER.isdisjoint(path.split("/"))


def is_license(path: str) -> bool:
    return bool(re.search(r"(?i)(?:^|/)(?:(?:un)?licen[cs]e|copying)(?:[-.][^/]*)?\Z", path))


def is_recorded_topic(path: str) -> bool:
    """Tell whether a topic file has a name that `record` gives its files."""
    return bool(re.search(r"[-_]recorded(?:_\d+[\w-]*|-replacements)?\.yaml\Z", path))
