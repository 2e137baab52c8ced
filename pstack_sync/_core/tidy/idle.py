"""Deltas that make no difference: they cancel, or a later delta does their work."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations

from pstack_sync._core.deltas import Delta
from pstack_sync._core.merge.stages import marks, text_of, trace
from pstack_sync._core.render import Rendered, Shipped
from pstack_sync._core.render.translate import translate
from pstack_sync._core.tidy.counts import has_a_persons_count


def idle(chains: Mapping[str, Sequence[Delta]], rendered: Rendered, kept: Collection[str] = ()) -> dict[str, set[str]]:
    """By id, the upstream files that stay the same without the delta. For a rule, that must be all of its files."""
    shipped = rendered.by_upstream()
    staying = set(kept)
    while True:
        found: dict[str, set[str]] = {}
        for path, chain in chains.items():
            for name in _in_file(shipped[path], chain, staying) if shipped[path].steps and len(chain) > 1 else ():
                found.setdefault(name, set()).add(path)
        rules = {delta.id for chain in chains.values() for delta in chain if delta.is_rule and delta.id in found}
        if not (needed := {name for name in rules if found[name] != rendered.matches[name].keys()}):
            return found
        staying |= needed


def _in_file(item: Shipped, chain: Sequence[Delta], staying: Collection[str]) -> set[str]:
    assert item.original
    hits = {step.delta: step.hits for step in item.steps}
    gone: set[str] = set()
    for names in _candidates(item, chain):
        if names.isdisjoint(staying) and not names <= gone:
            left = [delta for delta in chain if delta.id not in gone | names]
            file, steps = translate(item.original, left)
            now = {step.delta: step.hits for step in steps if step.changed}
            if file == item.file and all(_still_fits(it, hits.get(it.id, 0), now.get(it.id, 0)) for it in left):
                gone |= names
    return gone


def _still_fits(delta: Delta, before: int, now: int) -> bool:
    return now == before or (delta.is_rule and now > before)


def _candidates(item: Shipped, chain: Sequence[Delta]) -> Iterator[set[str]]:
    acted = {step.delta for step in item.steps if step.changed}
    yield from map(set, combinations([it.id for it in chain if it.id in acted and not it.edits_content], 2))
    stages = trace(text_of(item.original) or "", [delta for delta in chain if delta.edits_content])
    tangles = [change.deltas for change in marks(stages) if len(change.deltas) > 1]
    for names in dict.fromkeys(tangles):
        yield set(names)
        yield from map(set, combinations(names[:20], 2))
    tangled = {name for names in tangles for name in names}
    rules = {at: it.delta for at, it in enumerate(stages) if it.delta.is_rule and it.delta.found(stages[0].before)}
    for index, it in enumerate(stages):
        later = [rule for at, rule in rules.items() if at > index and _may_stand_in(rule, it.delta)]
        is_named = it.hits and not it.delta.is_rule and not it.delta.replaces_whole
        forestalls = (len(rule.found(it.before)) > len(rule.found(it.after)) for rule in later)
        if is_named and (it.delta.id in tangled or any(forestalls)):
            yield {it.delta.id}


def _may_stand_in(rule: Delta, delta: Delta) -> bool:
    """A rule must not take over an edit of which a merge would then ask less."""
    is_as_firm = rule.purpose == "policy" or delta.purpose != "policy"
    return is_as_firm and (rule.is_reviewed or not has_a_persons_count(delta))
