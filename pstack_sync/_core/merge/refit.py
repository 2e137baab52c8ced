"""A file's named deltas rewritten, each in its place, so that they turn a new upstream text into the wanted one."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence

from pstack_sync._core.deltas import Delta
from pstack_sync._core.deltas.delta import Entry
from pstack_sync._core.derive.anchors import keys_for, passage, trimmed
from pstack_sync._core.derive.draft import drafted
from pstack_sync._core.derive.proposals import text_keys
from pstack_sync._core.merge.stages import Rewrites, Stage, marks, result, rewritten, trace
from pstack_sync._core.merge.words import carried
from pstack_sync._core.provenance import Change
from pstack_sync._text.edits import Edit, splice
from pstack_sync._text.rewording import rewording

Meant = Mapping[str, Stage]
"""What each delta that may be rewritten did to the text that it was written for."""


def refit(text: str, chain: Sequence[Delta], meant: Meant, wanted: str) -> Rewrites:
    """The result may still fall short, where a rule would change the wanted words."""
    for guess in ({}, dict.fromkeys(meant, ())):
        stages = trace(text, rewritten(chain, guess))
        if (stages[-1].after if stages else text) == wanted and not any(it.misfit for it in stages):
            return guess
    if not meant:
        return {}
    if chain[-1].replaces_whole and chain[-1].id in meant:
        return {chain[-1].id: fitted(meant[chain[-1].id], text, wanted)}
    rewrites, meant = replay(text, chain, meant, _insisting)
    tried: set[tuple[str, str]] = set()
    for _ in range(3 * len(meant)):
        amended = _amended(trace(text, rewritten(chain, rewrites)), meant, wanted, tried)
        if not amended:
            break
        rewrites, meant = replay(text, chain, {**meant, **amended}, _yielding)
    return _simplest(text, chain, rewrites)


def replay(
    text: str, chain: Sequence[Delta], meant: Meant, choose: Callable[[Stage, str], Sequence[Delta]]
) -> tuple[Rewrites, Meant]:
    """As a rebase does: each delta is fitted to what the ones before it have left."""
    rewrites, now = {}, {}
    for delta in chain:
        if delta.id in meant:
            rewrites[delta.id] = choose(meant[delta.id], text)
        before, text = text, result(text, rewrites.get(delta.id, (delta,)))
        if delta.id in meant:
            now[delta.id] = meant[delta.id]._replace(before=before, after=text)
    return rewrites, now


def _insisting(was: Stage, text: str) -> Sequence[Delta]:
    return fitted(was, text, was.after if was.delta.replaces_whole else carried(was.before, was.after, text))


def _yielding(was: Stage, text: str) -> Sequence[Delta]:
    return fitted(was, text, was.after if was.delta.replaces_whole else carried(was.before, was.after, text, ()))


def fitted(was: Stage, text: str, wanted: str) -> Sequence[Delta]:
    """The least change to a delta with which it makes `wanted` of `text`. All that are returned have its id."""
    if text == wanted and not was.delta.replaces_whole:
        return ()
    return next((it for it in _candidates(was, text, wanted) if result(text, it) == wanted), ())


def _candidates(was: Stage, text: str, wanted: str) -> Iterator[Sequence[Delta]]:
    delta = was.delta
    yield (delta,)
    if reworded := delta.giving(text, wanted):
        yield (reworded,)

    def like(keys: Entry) -> Delta:
        same = {key: delta.entry[key] for key in ("id", "files", "purpose", "reason") if key in delta.entry}
        return drafted({**same, **keys}, delta.place)

    edits = rewording(text, wanted)
    start, end = edits[0].start, edits[-1].end
    whole = trimmed(text, Edit(start, end, wanted[start : len(wanted) - len(text) + end]))
    if text and delta.baselined and (keys := passage(text, whole)):
        yield (like(keys),)
    if text and was.hits == 1 and (len(edits) == 1 or "\n" not in text[start:end]):
        yield (like(keys_for(text, whole)),)
    yield [like(keys) for keys in text_keys(text, wanted)]


def _amended(stages: Sequence[Stage], meant: Meant, wanted: str, tried: set[tuple[str, str]]) -> Meant:
    """Deltas with the part of the remaining difference that is nearest to their words."""
    now = stages[-1].after if stages else next(iter(meant.values())).after
    if now == wanted:
        return {}
    changes = [change for change in marks(stages) if any(name in meant for name in change.deltas)]
    shares: dict[str, list[Edit]] = {}
    for edit in rewording(now, wanted):
        shares.setdefault(_owner(edit, changes, meant), []).append(edit)
    untried = [name for name in shares if (name, now) not in tried]
    tried.update((name, now) for name in untried)
    return {it: meant[it]._replace(after=carried(now, splice(now, shares[it]), meant[it].after)) for it in untried}


def _owner(edit: Edit, changes: Sequence[Change], meant: Meant) -> str:
    def distance(change: Change) -> int:
        return max(change.start - edit.end, edit.start - change.end)

    first = bisect_left(changes, edit.start, key=lambda change: change.end)
    last = bisect_right(changes, edit.end, key=lambda change: change.start)
    nearest = min(changes[max(0, first - 1) : last + 1], key=distance, default=None)
    whole = [name for name, was in meant.items() if was.delta.replaces_whole]
    if nearest is None or (whole and distance(nearest) > 0):
        return (whole or list(meant))[-1]
    return [name for name in meant if name in nearest.deltas][-1]


def _simplest(text: str, chain: Sequence[Delta], rewrites: Rewrites) -> Rewrites:
    """A rewritten delta may do only what a later rule does, or what it did as it was."""

    def outcome(tried: Rewrites, but: str) -> tuple[str, list[tuple[int, bool]]]:
        stages = trace(text, rewritten(chain, tried))
        named = [it for it in stages if it.delta.id != but and not it.delta.is_rule]
        return stages[-1].after if stages else text, [(it.hits, it.misfit) for it in named]

    for delta in chain:
        if list(rewrites.get(delta.id, ())) not in ([], [delta]):
            options = ({**rewrites, delta.id: simpler} for simpler in ((), (delta,)))
            now = outcome(rewrites, delta.id)
            rewrites = next((it for it in options if outcome(it, delta.id) == now), rewrites)
    return rewrites
