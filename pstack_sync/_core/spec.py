"""A port's declarations, parsed."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pstack_sync._core.deltas import Delta
from pstack_sync._core.host import Host
from pstack_sync._core.host_rules import ForbidRule
from pstack_sync._core.piisms import Allowance
from pstack_sync._core.proof import Listing
from pstack_sync._values import paths
from pstack_sync._values.files import Tree
from pstack_sync._values.findings import Place
from pstack_sync._values.globs import Globs
from pstack_sync._values.hosts import DEFAULT_HOST


class Pin(NamedTuple):
    url: str
    rev: str
    paths: tuple[str, ...]
    track: str | None = None


class Capability(NamedTuple):
    id: str
    feature: str
    mechanism: str
    status: str
    evidence: str
    place: Place
    provides: tuple[str, ...] = ()
    """The host's rules whose text is no piism, since the package supplies that feature."""


class Extends(NamedTuple):
    """What the `port.yaml` of a port that builds on another says."""

    pin: Pin
    drop: tuple[str, ...]
    place: Place
    """Of `drop`."""
    mounts: Mapping[str, str]
    names_a_host: bool


class Base(NamedTuple):
    """The port that is built on, at its commit."""

    spec: "Spec"
    listing: Listing
    files: Tree
    """By their paths from the root of the port that extends it."""
    accepted: frozenset[tuple[str, str]] | None
    """None if it has no baselines, as before its first sync."""


def mounted(mounts: Mapping[str, str], upstream: str) -> str | None:
    """The output path of an upstream file, by the longest mount that holds it. What a base adds has its own."""
    added = upstream.startswith(paths.ADDED)
    for source in (upstream, *paths.parents(upstream), ""):
        if source in mounts and source.startswith(paths.ADDED) == added:
            return paths.join(mounts[source], paths.below(upstream, source)) or upstream.split("/")[-1]
    return upstream.removeprefix(paths.ADDED) if added else None


@dataclass(frozen=True)
class Spec:
    digest: str
    """Of every byte under `deltas/`."""
    pin: Pin
    output: str
    mounts: Mapping[str, str]
    deltas: tuple[Delta, ...] = ()
    ignore: Globs = field(default_factory=Globs)
    host: str = DEFAULT_HOST
    """The name of a built-in one, or the path of a host file from the port's root."""
    tested_with: Mapping[str, str] = field(default_factory=dict)
    forbid: tuple[ForbidRule, ...] = ()
    allow: tuple[Allowance, ...] = ()
    capabilities: tuple[Capability, ...] = ()
    format: int = 1
    own_host: Host | None = None
    """What that file says."""
    extends: Extends | None = None
    base: Base | None = None
    """With it, the fields above hold what is inherited too. Until it has been read, `pin` is empty."""

    @property
    def followed(self) -> Pin:
        """The one that `port.yaml` states, and that `update` moves."""
        return self.extends.pin if self.extends else self.pin

    def own(self) -> list[Delta]:
        return [delta for delta in self.deltas if not delta.inherited]

    def base_ids(self) -> set[str]:
        """Of the deltas that are the base's, or that stand in the place of one."""
        return {delta.id for delta in self.base.spec.deltas}.difference(self.dropped()) if self.base else set()

    def dropped(self) -> tuple[str, ...]:
        return self.extends.drop if self.extends else ()

    def providers(self) -> list[Capability]:
        """The port's own. The base's evidence is in its repository, and is its to check."""
        return [it for it in self.capabilities if it.provides and not it.place.inherited]

    def provided(self) -> frozenset[str]:
        return frozenset(rule for capability in self.capabilities for rule in capability.provides)

    def adds(self) -> list[Delta]:
        return [delta for delta in self.deltas if delta.adds_files]

    def delta(self, delta_id: str | None) -> Delta:
        return next(delta for delta in self.deltas if delta.id == delta_id)

    def with_deltas(self, deltas: Iterable[Delta]) -> "Spec":
        """The port with other deltas, which stand in no file yet."""
        deltas = tuple(deltas)
        return replace(self, deltas=deltas, digest=" ".join([self.digest, *[delta.identity for delta in deltas]]))

    def mounted(self, upstream: str) -> str | None:
        return mounted(self.mounts, upstream)

    def owned(self) -> list[str]:
        """The files and folders of the output in which everything needs a source."""
        if self.output:
            return [""]
        added = [add.path or path.partition("/")[0] for add in self.adds() for path in add.targets()]
        return sorted({*self.mounts.values(), *added})

    def knowing(self, upstream: Collection[str]) -> "Spec":
        """With upstream's paths, a file that is mounted at `.` is told from a folder, and owns only its own name."""
        mounts = dict(self.mounts)
        for source in [source for source, target in mounts.items() if source and not target and upstream]:
            if not source.startswith(paths.ADDED) and not any(path.startswith(f"{source}/") for path in upstream):
                mounts[source] = source.rpartition("/")[2]
        return replace(self, mounts=mounts)

    def owns(self, path: str) -> bool:
        return any(paths.within(path, top) for top in self.owned())

    def keeps(self, path: str) -> bool:
        """Whether an output path is declared as kept by hand."""
        return any(add.kept.matches(path) for add in self.adds())

    def claims(self, path: str) -> bool:
        """Whether an output path is owned, kept by hand or skipped."""
        return self.keeps(path) or self.owns(path) or self.skips(paths.join(self.output, path))

    def reserves(self, path: str) -> bool:
        """Whether a path from the root holds declarations or records."""
        return paths.is_reserved(path, self.extends is not None)

    def skips(self, path: str) -> bool:
        """Whether a path from the root, at or below the output, is none of the tool's business."""
        inside = paths.below(path, self.output)
        if paths.is_clutter(inside) or self.reserves(path):
            return True
        return bool(self.ignore.patterns) and any(map(self.ignore.matches, (inside, *paths.parents(inside))))
