"""Whether every file has one safe place of its own in the output."""

import os
from collections.abc import Iterator, Mapping, Sequence

from pstack_sync._core.render.rendered import Shipped
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError, UpstreamError
from pstack_sync._values.files import Mode
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.paths import folded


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


def _collision(item: Shipped, other: Shipped) -> Finding:
    both = " and ".join(f"{one.upstream or one.source} (at {one.path})" for one in (other, item))
    return Finding(Code.COLLISION, item.path, f"{both} need the same place. Mount one elsewhere or exclude it.")


def refuse_unsafe(spec: Spec, files: Mapping[str, Shipped]) -> None:
    links = _links(files)
    for path, item in files.items():
        if spec.reserves(target := paths.join(spec.output, path)):
            origin = item.upstream or item.source
            raise ConfigError(f"{origin} would be written to {target}, which is not output. Mount it elsewhere.")
    for item in links.values():
        if _resolved(item.path, links) is None:
            raise UpstreamError(f"{item.upstream} is a symlink that leads out of the output. Exclude it.")


def dangling(spec: Spec, files: Mapping[str, Shipped]) -> Iterator[Finding]:
    links = _links(files)
    kept = [top for add in spec.adds() for top in add.kept.tops()]
    there = {part for path in (*files, *kept) for part in (path, *paths.parents(path), "")} if links else set()
    for item in links.values():
        if (target := _resolved(item.path, links) or "") not in there and not spec.keeps(target):
            message = (
                f"This is a symlink to {target}, which does not ship. Mount its target there, or exclude the link."
            )
            yield Finding(Code.DANGLING_LINK, item.path, message)


def _links(files: Mapping[str, Shipped]) -> dict[str, Shipped]:
    return {folded(path): item for path, item in files.items() if item.file.mode is Mode.LINK}


def _resolved(link: str, links: Mapping[str, Shipped]) -> str | None:
    return paths.followed(link, lambda path: os.fsdecode(it.file.data) if (it := links.get(folded(path))) else None)
