"""A port's declarations, parsed: a list of sources and a list of layers."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from pstack_sync._core.deltas.delta import Delta
from pstack_sync._core.host import Allowance, ForbidRule, Host
from pstack_sync._core.proof import Listing, Source
from pstack_sync._values import paths
from pstack_sync._values.files import Tree
from pstack_sync._values.findings import Code, Finding, Place
from pstack_sync._values.globs import Globs
from pstack_sync._values.hosts import DEFAULT_HOST


class Capability(NamedTuple):
    id: str
    feature: str
    mechanism: str
    status: str
    evidence: str
    place: Place
    provides: tuple[str, ...] = ()
    """The host's rules whose text is no piism, since the package supplies that feature."""


NOT_OBSERVED = "not observed"


@dataclass(frozen=True, kw_only=True)
class Layer:
    """What one port declares. A port that extends another port is a second layer on top of that port's layer."""

    sources: tuple[Source, ...] = ()
    extends: Source | None = None
    """The port under this layer, whose upstream this layer shares. `paths` are more folders of that upstream."""
    output: str = ""
    mounts: Mapping[str, str] = field(default_factory=dict)
    format: int = 1
    ignore: tuple[str, ...] = ()
    host: str = ""
    """A built-in host's name, or the path of a host file from the port's root. Empty if the layer names no host."""
    tested_with: Mapping[str, str] = field(default_factory=dict)
    drop: tuple[str, ...] = ()
    """The ids of the deltas that this layer takes away from the layers under it."""
    drop_place: Place | None = None
    digest: str = ""
    """The hash of every byte under `deltas/`. This field and the fields below need more than `port.yaml`."""
    own_host: Host | None = None
    deltas: tuple[Delta, ...] = ()
    forbid: tuple[ForbidRule, ...] = ()
    allow: tuple[Allowance, ...] = ()
    capabilities: tuple[Capability, ...] = ()


class Base(NamedTuple):
    """The port that is extended, at its pinned commit."""

    layer: Layer
    listing: Listing
    files: Tree
    """By path from the root of the port that extends the base."""
    accepted: frozenset[tuple[str, str]] | None
    """None if the base has no baselines, as before its first sync."""

    @property
    def spec(self) -> "Spec":
        return stack([self.layer])


def mounted(mounts: Mapping[str, str], upstream: str) -> str | None:
    """Return a file's output path, by the longest mount that holds the file.

    A file that the base adds keeps its place.
    """
    root = paths.root_of(upstream)
    for source in (upstream, *paths.parents(upstream), root):
        if source in mounts:
            return paths.join(mounts[source], paths.below(upstream, source)) or upstream.split("/")[-1]
    return paths.below(upstream, root) if root == paths.ADDED else None


@dataclass(frozen=True)
class Spec:
    """A port's layers, and what the layers declare together. Build a spec with `stack`."""

    digest: str
    layers: tuple[Layer, ...]
    """The lowest layer is first, and the port's own layer is last."""
    sources: tuple[Source, ...]
    """Upstream is first."""
    mounts: Mapping[str, str]
    deltas: tuple[Delta, ...]
    ignore: Globs
    host: str
    own_host: Host | None
    """What the host file says, if `host` is the path of a file."""
    tested_with: Mapping[str, str]
    forbid: tuple[ForbidRule, ...]
    allow: tuple[Allowance, ...]
    capabilities: tuple[Capability, ...]
    base: Base | None
    """The vendored copy from which the lowest layer was read."""

    @property
    def top(self) -> Layer:
        return self.layers[-1]

    @property
    def output(self) -> str:
        return self.layers[-1].output

    @property
    def extends(self) -> Source | None:
        return self.top.extends

    @property
    def upstream(self) -> Source:
        """In a port that extends another port, this is empty until the base has been read."""
        return next((source for source in self.sources if not source.name), Source("", "", ()))

    @property
    def followed(self) -> Source:
        """The pin that `port.yaml` states, and that a plain `update` moves."""
        return self.extends or self.upstream

    @property
    def pins(self) -> dict[str, Source]:
        """The pins that `port.yaml` states, by the name of the source. The `followed` pin has no name."""
        return {"": self.followed} | {source.name: source for source in self.top.sources if source.name}

    def pin_of(self, upstream: str) -> Source:
        """Return the pin in `port.yaml` that decides a file's text."""
        return self.pins.get(paths.source_of(upstream), self.followed)

    @property
    def folders(self) -> list[str]:
        """The vendored folders of all sources, as upstream paths."""
        return [folder for source in self.sources for folder in source.folders]

    @property
    def is_mixed(self) -> bool:
        """Whether the port has more than upstream's folders, or than the base's."""
        return len(self.sources) > 1 or bool(self.extends and self.extends.paths)

    @cached_property
    def renames(self) -> list[Delta]:
        return [delta for delta in self.deltas if delta.new_name]

    @cached_property
    def _places(self) -> Mapping[str, str]:
        """The mounts, with a mount for each renamed skill."""
        homes = ((delta, mounted(self.mounts, delta.folder)) for delta in self.renames)
        renamed = {delta.folder: paths.join(at.rpartition("/")[0], delta.new_name) for delta, at in homes if at}
        return {**self.mounts, **renamed}

    def reaching(self, upstream: str) -> list[Delta]:
        """Return the deltas whose `files` match an upstream file."""
        return [delta.on(upstream) for delta in self.deltas if delta.files.matches(upstream)]

    def own(self) -> list[Delta]:
        return [delta for delta in self.deltas if not delta.inherited]

    def base_ids(self) -> set[str]:
        """Return the ids of the deltas that are the base's, or that replace a delta of the base."""
        return {delta.id for layer in self.layers[:-1] for delta in layer.deltas}.difference(self.top.drop)

    def providers(self) -> list[Capability]:
        """Return the port's own capabilities that provide a rule. The base checks its own evidence."""
        return [
            capability for capability in self.capabilities if capability.provides and not capability.place.inherited
        ]

    def provided(self) -> frozenset[str]:
        return frozenset(rule for capability in self.capabilities for rule in capability.provides)

    def adds(self) -> list[Delta]:
        return [delta for delta in self.deltas if delta.adds_files]

    def delta(self, delta_id: str | None) -> Delta:
        return next(delta for delta in self.deltas if delta.id == delta_id)

    def with_deltas(self, deltas: Iterable[Delta]) -> "Spec":
        """Return the port with other deltas, which stand in no file yet."""
        deltas = tuple(deltas)
        return replace(self, deltas=deltas, digest=" ".join([self.digest, *[delta.identity for delta in deltas]]))

    def mounted(self, upstream: str) -> str | None:
        return mounted(self._places, upstream)

    def owned(self) -> list[str]:
        """Return the files and folders of the output in which everything needs a source."""
        if self.output:
            return [""]
        added = [add.path or path.partition("/")[0] for add in self.adds() for path in add.targets()]
        return sorted({*self._places.values(), *added})

    def with_file_mounts(self, upstream: Collection[str]) -> "Spec":
        """Resolve the mounts at `.`: a mounted file, unlike a folder, owns only its own name."""
        mounts = dict(self.mounts)
        for source in [source for source, target in mounts.items() if source and not target and upstream]:
            if paths.root_of(source) not in (source, paths.ADDED) and not any(
                path.startswith(f"{source}/") for path in upstream
            ):
                mounts[source] = source.rpartition("/")[2]
        return replace(self, mounts=mounts)

    def owns(self, path: str) -> bool:
        return any(paths.within(path, top) for top in self.owned())

    def keeps(self, path: str) -> bool:
        """Tell whether an output path is declared as kept by hand."""
        return any(add.kept.matches(path) for add in self.adds())

    def claims(self, path: str) -> bool:
        """Tell whether an output path is owned, kept by hand or skipped."""
        return self.keeps(path) or self.owns(path) or self.skips(paths.join(self.output, path))

    def reserves(self, path: str) -> bool:
        """Tell whether a path from the root holds declarations or records."""
        return paths.is_reserved(path, self.extends is not None)

    def skips(self, path: str) -> bool:
        """Tell whether the tool ignores a path from the root, at or below the output."""
        inside = paths.below(path, self.output)
        if paths.is_clutter(inside) or self.reserves(path):
            return True
        return bool(self.ignore.patterns) and any(map(self.ignore.matches, (inside, *paths.parents(inside))))


def stack(layers: Sequence[Layer], base: Base | None = None) -> Spec:
    """Combine layers. An entry replaces a lower layer's entry with the same id, and takes that entry's place."""
    hosting = next((layer for layer in reversed(layers) if layer.host), layers[0])
    host, deltas = hosting.host or DEFAULT_HOST, dict[str, Delta]()
    for layer in layers:
        deltas = {name: delta for name, delta in deltas.items() if name not in layer.drop}
        deltas |= {delta.id: delta for delta in layer.deltas}
    return Spec(
        digest=layers[-1].digest,
        layers=tuple(layers),
        sources=tuple(_with_more_folders(source, layers[-1]) for layer in layers for source in layer.sources),
        mounts={source: target for layer in layers for source, target in layer.mounts.items()},
        deltas=tuple(deltas.values()),
        ignore=Globs(tuple(glob for layer in layers for glob in layer.ignore)),
        host=host,
        own_host=hosting.own_host,
        tested_with={name: version for layer in layers for name, version in layer.tested_with.items()},
        forbid=tuple({rule.id: rule for layer in layers for rule in layer.forbid}.values()),
        allow=tuple(allowance for layer in layers for allowance in layer.allow),
        capabilities=_capabilities(layers, host),
        base=base,
    )


def _with_more_folders(source: Source, top: Layer) -> Source:
    if source.name or not (top.extends and top.extends.paths):
        return source
    return source._replace(paths=tuple(sorted({*source.paths, *top.extends.paths})), key=top.extends.key)


def _capabilities(layers: Sequence[Layer], host: str) -> tuple[Capability, ...]:
    """Combine the ledgers. A lower layer's package provides its features only on that layer's own host."""
    found: dict[str, Capability] = {}
    for layer in layers:
        provides = layer is layers[-1] or (layer.host or DEFAULT_HOST) == host
        found |= {row.id: row if provides else row._replace(provides=()) for row in layer.capabilities}
    return tuple(found.values())


def stale_drops(spec: Spec) -> Iterator[Finding]:
    known = [delta.id for layer in spec.layers[:-1] for delta in layer.deltas]
    for name in [name for name in spec.top.drop if name not in known]:
        from difflib import get_close_matches  # slow to import, and a clean port never gets here

        close = get_close_matches(name, known, 1, 0.8)
        problem = f"drop names {name}, and the base has no such delta."
        advice = f"Did you mean {close[0]}?" if close else "Delete it there."
        yield Finding.of(Code.STALE_DELTA, None, problem, advice, spec.top.drop_place, delta=name)
