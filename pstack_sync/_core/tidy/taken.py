"""The named deltas from which a new rule takes their text, rewritten so that the port renders as it did."""

from collections.abc import Collection, Mapping, Sequence

from pstack_sync._core.deltas import Delta
from pstack_sync._core.derive.draft import Draft
from pstack_sync._core.merge.refit import refit
from pstack_sync._core.merge.revise import Revision
from pstack_sync._core.merge.stages import Rewrites, result, rewritten, text_of, trace
from pstack_sync._core.merge.words import carried
from pstack_sync._core.render import Rendered
from pstack_sync._core.spec import Spec
from pstack_sync._values.files import Tree


def refitted(
    spec: Spec, chains: Mapping[str, Sequence[Delta]], rendered: Rendered, fresh: Collection[str], today: Tree
) -> Rewrites:
    """`fresh` are the new rules. What one changes where no named delta did is left for the caller."""
    revision = Revision(spec, rendered, Draft("", [delta.id for delta in spec.deltas]))
    rewritable: set[str] = set()
    for path, item in rendered.by_upstream().items():
        chain = [delta for delta in chains[path] if delta.edits_content]
        text, ours = text_of(item.original), text_of(today[item.path])
        if text is None or ours is None or not any(step.delta in fresh for step in item.steps):
            continue
        stages = trace(text, [delta for delta in chain if delta.id not in fresh])
        if meant := {it.delta.id: it for it in stages if it.hits and it.delta.anchored and not it.delta.is_fixed}:
            others = [delta for delta in chain if delta.id not in meant]
            base, theirs = result(text, [it for it in others if it.id not in fresh]), result(text, others)
            found = refit(text, chain, meant, carried(base, ours, theirs))
            revision.rewrite(path, chain, found, trace(text, rewritten(chain, found)))
            rewritable |= meant.keys()
    return revision.rewrites({delta.id for delta in spec.deltas} - rewritable)
