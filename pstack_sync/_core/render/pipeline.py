"""The steps of a render: exclude, mount, translate, add, and judge the result."""

from collections.abc import Iterator, Mapping
from functools import cache, partial

from pstack_sync._core.extending import stale_drops
from pstack_sync._core.render.chains import shared_chains
from pstack_sync._core.render.facts import template_facts
from pstack_sync._core.render.fit import misfits
from pstack_sync._core.render.layered import over_the_base, unshadowed
from pstack_sync._core.render.layout import collisions, refuse_unsafe, unmapped
from pstack_sync._core.render.rendered import Addition, Rendered, Shipped, Step
from pstack_sync._core.render.translate import through
from pstack_sync._core.snapshot import Snapshot
from pstack_sync._core.spec import Base, Spec
from pstack_sync._values import limits, paths
from pstack_sync._values.files import Tree
from pstack_sync._values.findings import Finding
from pstack_sync._values.memo import Memo


def render(spec: Spec, snapshot: Snapshot, memo: Memo) -> Rendered:
    rendered = _render(spec, snapshot, memo)
    refuse_unsafe(spec, rendered.files)
    return rendered


def _render(spec: Spec, snapshot: Snapshot, memo: Memo) -> Rendered:
    adds = [(add, path, source) for add in spec.adds() for path, source in add.targets().items()]
    inherited = {f"{paths.ADDED}{path}": (add, source) for add, path, source in adds if add.inherited}
    # A file that the base adds twice stays in the list once, as the collision that it is.
    own = [it for it in adds if inherited.get(f"{paths.ADDED}{it[1]}") != (it[0], it[2])]
    upstream = sorted([*snapshot.files, *inherited])
    excluded = exclusions(spec, upstream)
    places = {path: spec.mounted(path) for path in upstream if path not in excluded}
    mounted = {path: place for path, place in places.items() if place is not None}

    @cache
    def facts() -> Mapping[str, str]:
        origins = {place: None if path in inherited else path for path, place in mounted.items()}
        return template_facts(spec, snapshot, origins | {path: None for _, path, _ in own})

    added = {path: add.content(source, facts) for path, (add, source) in inherited.items()}
    originals = {**snapshot.files, **added}
    shipped = [
        item._replace(addition=Addition(it[0].id, it[1])) if (it := inherited.get(item.upstream or "")) else item
        for item in _translated(spec, originals, mounted, memo)
    ]
    shipped += [Shipped(path, add.content(at, facts), steps=(Step(add.id, 1),), source=at) for add, path, at in own]
    alone = render_base(spec.base, snapshot, memo) if spec.base else None
    shipped = [over_the_base(spec, item, alone) for item in shipped] if alone else shipped

    files = {item.path: item for item in sorted(shipped, key=lambda item: item.path)}
    matches = _matches(spec, shipped, excluded)
    findings = [
        *stale_drops(spec),
        *_misfits_of_the_base(spec, originals, shipped, excluded, alone),
        *misfits(spec, originals, shipped, excluded, matches),
        *[unmapped(path) for path in places if path not in mounted],
        *collisions(spec, shipped),
    ]
    return Rendered(files, excluded, matches, tuple(findings), added)


def render_base(base: Base, snapshot: Snapshot, memo: Memo) -> Rendered:
    """The base by itself, on the snapshot of its pin. It is never written."""
    key = ("base alone", base.listing.commit, snapshot.listing.commit, len(snapshot.files))
    return memo.of(key, lambda: _render(base.spec, snapshot, memo))


def _translated(spec: Spec, originals: Tree, mounted: Mapping[str, str], memo: Memo) -> Iterator[Shipped]:
    chains, growth = shared_chains(spec, list(mounted), memo), 0
    for path, place in mounted.items():
        original, chain = originals[path], chains[path]
        key = ("translate", original.mode, original.blob, chain.identity)
        file, steps = memo.of(key, partial(through, original, chain.due)) if chain.deltas else (original, ())
        yield Shipped(place, file, path, original, steps)
        if (more := len(file.data) - len(original.data)) > 0 and not chain.overrides:
            limits.enforce(growth := growth + more, limits.GROWTH_BYTES, "bytes", f"What deltas add, up to {path},")


def _misfits_of_the_base(
    spec: Spec, originals: Tree, shipped: list[Shipped], excluded: Mapping[str, str], alone: Rendered | None
) -> Iterator[Finding]:
    if any(delta.inherited for delta in spec.deltas):
        shipped, excluded = unshadowed(spec, shipped, excluded, alone) if alone else (shipped, excluded)
        yield from misfits(spec, originals, shipped, excluded, _matches(spec, shipped, excluded), inherited=True)


def render_once(spec: Spec, snapshot: Snapshot, memo: Memo) -> Rendered:
    """For the snapshot of `spec`'s own pin, which its digest therefore covers."""
    return memo.of(("render", spec.digest), lambda: render(spec, snapshot, memo))


def exclusions(spec: Spec, upstream: list[str]) -> dict[str, str]:
    excluded: dict[str, str] = {}
    for delta in spec.deltas:
        if delta.drops_files:
            for path in delta.files.select(upstream):
                excluded.setdefault(path, delta.id)
    return excluded


def _matches(spec: Spec, shipped: list[Shipped], excluded: Mapping[str, str]) -> dict[str, dict[str, int]]:
    matches: dict[str, dict[str, int]] = {delta.id: {} for delta in spec.deltas}
    for path, delta_id in excluded.items():
        matches[delta_id][path] = 1
    for item in shipped:
        if item.addition:
            matches[item.addition.delta][item.path] = 1
        for step in item.steps:
            if step.hits:
                matches[step.delta][item.upstream or item.path] = step.hits
    return matches
