"""Whether every file has one safe place of its own in the output."""

import os
import unicodedata
from collections.abc import Iterator, Mapping, Sequence

from pstack_sync._core.render.rendered import Shipped
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError, UpstreamError
from pstack_sync._values.files import Mode
from pstack_sync._values.findings import Code, Finding

_MOST_HOPS = 40  # Linux gives up on a chain of links here too


def unmapped(path: str) -> Finding:
    return Finding(Code.UNMAPPED, path, "This upstream file has no place. Mount it in deltas/port.yaml or exclude it.")


def collisions(spec: Spec, shipped: Sequence[Shipped]) -> Iterator[Finding]:
    """Paths are compared as macOS and Windows compare them, so that the port checks out there too."""
    taken: dict[str, Shipped] = {}
    for item in shipped:
        if (first := taken.setdefault(folded(item.path), item)) is not item:
            yield _collision(item, first)
    for key, item in taken.items():
        for folder in paths.parents(key):
            if folder in taken:
                yield _collision(item, taken[folder])
    places = sorted(item.path for item in shipped)
    for add in spec.adds():
        for path in add.kept.select(places):
            why = "keeps this path by hand, and the port also ships a file there. Exclude one or narrow the other."
            yield add.finding(Code.COLLISION, path, why)


def folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


def _collision(item: Shipped, other: Shipped) -> Finding:
    both = " and ".join(f"{one.upstream or one.source} (at {one.path})" for one in (other, item))
    return Finding(Code.COLLISION, item.path, f"{both} need the same place. Mount one elsewhere or exclude it.")


def refuse_unsafe(spec: Spec, files: Mapping[str, Shipped]) -> None:
    links = {folded(path): item for path, item in files.items() if item.file.mode is Mode.LINK}
    for path, item in files.items():
        if paths.is_reserved(target := paths.join(spec.output, path)):
            origin = item.upstream or item.source
            raise ConfigError(f"{origin} would be written to {target}, which is not output. Mount it elsewhere.")
    for item in links.values():
        if _escapes(item.path, links):
            raise UpstreamError(f"{item.upstream} is a symlink that leads out of the output. Exclude it.")


def _escapes(link: str, links: Mapping[str, Shipped]) -> bool:
    """Resolves as the system would, through the output's other links. A loop counts as leaving."""
    resolved: list[str] = []
    pending = link.split("/")
    hops = 0
    while pending:
        part = pending.pop(0)
        if part == "..":
            if not resolved:
                return True
            resolved.pop()
        elif part not in ("", "."):
            through = links.get(folded("/".join([*resolved, part])))
            if through is None:
                resolved.append(part)
                continue
            target = os.fsdecode(through.file.data)
            hops += 1
            if target.startswith("/") or hops > _MOST_HOPS:
                return True
            pending[:0] = target.split("/")
    return False
