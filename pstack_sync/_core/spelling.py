"""One file under two spellings, on a disk that ignores case."""

from collections.abc import Collection, Container, Iterable

from pstack_sync._values import paths
from pstack_sync._values.changes import Overlay
from pstack_sync._values.files import Reader


def spelt(reader: Reader, asked: Iterable[str]) -> list[str]:
    """The files at these paths in any case, as the disk spells them."""
    way = {paths.folded(part) for path in asked for part in (path, *paths.parents(path))}
    return reader.walk("", lambda path: paths.folded(path) not in way) if way else []


def exact(reader: Reader, wanted: Collection[str], others: Collection[str], written: Container[str] = ()) -> Reader:
    """The reader, in which a wanted path and another spelling of it are never the same file.

    Otherwise a rename in case alone would find the new file in place, and then remove it as the old one.
    """
    by_fold = {paths.folded(path): path for path in wanted} if others else {}
    twins = {other: by_fold[key] for other in others if (key := paths.folded(other)) in by_fold}
    listed = set(spelt(reader, twins))
    hidden = [other for other in twins if other not in listed]
    for other, path in twins.items():
        if other in listed and path not in listed and reader.read(path):
            # A folder that also holds other files keeps its old spelling, and the file in it is then in its place.
            renamed = other in written or other.rpartition("/")[2] != path.rpartition("/")[2]
            hidden.append(path if renamed else other)
    return Overlay(reader, dict.fromkeys(hidden)) if hidden else reader
