"""What a render takes from that of the base alone: what has been accepted there, and what fitted there."""

from collections.abc import Mapping, Sequence

from pstack_sync._core.render.rendered import Rendered, Shipped, Step
from pstack_sync._core.spec import Spec


def over_the_base(spec: Spec, item: Shipped, alone: Rendered) -> Shipped:
    """The base answers for what its own deltas hide. The port's override hides the base's result."""
    if not (spec.base and item.upstream and any(step.hides for step in item.steps)):
        return item
    theirs, accepted = alone.files.get(spec.base.spec.mounted(item.upstream) or ""), spec.base.accepted
    if theirs is None or theirs.upstream != item.upstream:
        return item

    def seen(step: Step) -> Step:
        delta = spec.delta(step.delta)
        if delta.inherited:
            is_theirs = step.hides in [it.hides for it in theirs.steps]
            is_accepted = is_theirs if accepted is None else (item.upstream, step.hides) in accepted
            return step._replace(hides=None) if is_accepted else step
        if delta.replaces_whole:
            differs = delta.sources[delta.top].data != theirs.file.data
            return step._replace(hides=theirs.file.blob, changed=step.changed or differs)
        return step

    return item._replace(steps=tuple(seen(step) if step.hides else step for step in item.steps))


def unshadowed(
    spec: Spec, shipped: Sequence[Shipped], excluded: Mapping[str, str], alone: Rendered
) -> tuple[list[Shipped], dict[str, str]]:
    """With each file that the port excludes or overrides as the base has it, whose deltas are not stale for that."""
    inherited = {delta.id for delta in spec.deltas if delta.inherited}
    overriding = {delta.id for delta in spec.own() if delta.replaces_whole}
    shadowed = {path for path, name in excluded.items() if name not in inherited}
    shadowed |= {item.upstream for item in shipped if item.upstream and not overriding.isdisjoint(item.deltas())}
    theirs = [
        item._replace(steps=tuple(step for step in item.steps if step.delta in inherited), addition=None)
        for item in alone.files.values()
        if item.upstream in shadowed
    ]
    dropped = {path: name for path, name in alone.excluded.items() if path in shadowed and name in inherited}
    return (
        [*[item for item in shipped if item.upstream not in shadowed], *theirs],
        {path: name for path, name in excluded.items() if path not in shadowed} | dropped,
    )
