"""The steps of a render: exclude, mount, translate, add, and judge the result."""

from collections.abc import Mapping
from functools import partial

from pstack_sync._core.deltas import Delta
from pstack_sync._core.render.facts import template_facts
from pstack_sync._core.render.fit import misfits
from pstack_sync._core.render.layout import collisions, refuse_unsafe, unmapped
from pstack_sync._core.render.rendered import Rendered, Shipped, Step
from pstack_sync._core.render.translate import translate
from pstack_sync._core.snapshot import Snapshot
from pstack_sync._core.spec import Spec
from pstack_sync._values import limits
from pstack_sync._values.memo import Memo


def render(spec: Spec, snapshot: Snapshot, memo: Memo) -> Rendered:
    upstream = sorted(snapshot.files)
    excluded = exclusions(spec, upstream)
    places = {path: spec.mounted(path) for path in upstream if path not in excluded}
    mounted = {path: place for path, place in places.items() if place is not None}
    chains = chains_of(spec, list(mounted), memo)

    shipped, growth = [], 0
    for path, place in mounted.items():
        original, chain = snapshot.files[path], chains[path]
        key = ("translate", original.mode, original.blob, *[delta.identity for delta in chain])
        file, steps = memo.of(key, partial(translate, original, chain)) if chain else (original, ())
        shipped.append(Shipped(place, file, path, original, steps))
        if (more := len(file.data) - len(original.data)) > 0 and not any(delta.replaces_whole for delta in chain):
            limits.enforce(growth := growth + more, limits.GROWTH_BYTES, "bytes", f"What deltas add, up to {path},")
    shipped += _additions(spec, snapshot, shipped)

    files = {item.path: item for item in sorted(shipped, key=lambda item: item.path)}
    refuse_unsafe(spec, files)
    matches = _matches(spec, shipped, excluded)
    findings = [
        *misfits(spec, snapshot.files, shipped, excluded, matches),
        *[unmapped(path) for path in places if path not in mounted],
        *collisions(spec, shipped),
    ]
    return Rendered(files, excluded, matches, tuple(findings))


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


def chains_of(spec: Spec, upstream: list[str], memo: Memo) -> dict[str, list[Delta]]:
    """The deltas that each file passes through. An override voids the text edits before it."""
    chains: dict[str, list[Delta]] = {path: [] for path in upstream}
    listing = "\0".join(upstream)
    for delta in spec.deltas:
        for path in memo.of(("select", listing, delta.files.patterns), partial(delta.files.select, upstream)):
            if delta.replaces_whole:
                chains[path] = [earlier for earlier in chains[path] if not earlier.edits_content]
            chains[path].append(delta)
    return chains


def _additions(spec: Spec, snapshot: Snapshot, shipped: list[Shipped]) -> list[Shipped]:
    targets = [(add, path, source) for add in spec.adds() for path, source in add.targets().items()]
    origins = {item.path: item.upstream for item in shipped} | {path: None for _, path, _ in targets}
    return [
        Shipped(
            path,
            add.content(source, lambda: template_facts(spec, snapshot, origins)),
            steps=(Step(add.id, 1),),
            source=source,
        )
        for add, path, source in targets
    ]


def _matches(spec: Spec, shipped: list[Shipped], excluded: Mapping[str, str]) -> dict[str, dict[str, int]]:
    matches: dict[str, dict[str, int]] = {delta.id: {} for delta in spec.deltas}
    for path, delta_id in excluded.items():
        matches[delta_id][path] = 1
    for item in shipped:
        for step in item.steps:
            if step.hits:
                matches[step.delta][item.upstream or item.path] = step.hits
    return matches
