"""Where things live in a port, and arithmetic on its paths. The root is the empty path."""

import re
import unicodedata
from collections.abc import Callable, Iterator

DELTAS = "deltas"
PORT_FILE = "deltas/port.yaml"
SNAPSHOT = "vendor/upstream"
PROOF = "vendor/upstream.proof"
BASE = "vendor/base"
BASE_PROOF = "vendor/base.proof"
BASELINES = "baselines"
LOCK = "baselines/lock.json"
ACCEPTED = "baselines/accepted.json"
STATE = ".pstack-sync"
JOURNAL = ".pstack-sync/journal.json"
MERGE = ".pstack-sync/merge.json"
ADDED = "base://"
"""With its output path, what stands for an upstream path where the base adds a file. No real path has `//`."""

_RESERVED = tuple(f"{path}/" for path in (DELTAS, SNAPSHOT, PROOF, BASELINES, STATE))
_MOST_HOPS = 40  # Linux gives up on a chain of links here too
_CLUTTER = frozenset({"node_modules", ".git", ".DS_Store"})
# Windows and macOS also resolve these spellings to the parent folder or to .git.
_UNSAFE = re.compile(r"(?:^|[/\\])(?:\.\.?|\.git[. ]*|git~1)(?:[/\\]|\Z)|^[/\\]|^[a-z]:[/\\]|//|/\Z|\0", re.I)


def join(folder: str, path: str) -> str:
    return f"{folder}/{path}" if folder and path else folder or path


def within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


def below(path: str, folder: str) -> str:
    """Return the part of `path` under `folder`, which must hold it."""
    return path[len(folder) + 1 :] if folder else path


def parents(path: str) -> Iterator[str]:
    """Yield the folders above a path, nearest first, without the root."""
    while path := path.rpartition("/")[0]:
        yield path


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


def is_recorded_topic(path: str) -> bool:
    """Tell whether a topic file has a name that `record` gives its files."""
    return bool(re.search(r"[-_]recorded(?:_\d+[\w-]*|-replacements)?\.yaml\Z", path))
