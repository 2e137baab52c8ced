"""Named deltas rewritten in their places, after the text under the deltas has changed."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterator, Sequence

from pstack_sync._core.deltas.delta import INTENT_KEYS, Delta, Entry
from pstack_sync._core.merge.hunks import carry_edits
from pstack_sync._core.merge.port import Refit, RefitFile
from pstack_sync._core.provenance import (
    Intents,
    Rewrites,
    Stage,
    TracedChange,
    rewritten,
    run_chain,
    stage_changes,
    text_of,
    translated,
)
from pstack_sync._core.reconcile.derive import keys_for, passage, text_keys, trimmed
from pstack_sync._core.reconcile.draft import Draft, drafted, short_name, slug
from pstack_sync._core.reconcile.pending import PendingPort
from pstack_sync._core.render import Rendered
from pstack_sync._core.spec import Spec
from pstack_sync._text.diff import word_diff
from pstack_sync._text.edits import Edit, splice
from pstack_sync._values import paths
from pstack_sync._values.files import Tree
from pstack_sync._values.globs import escape


def refitted(refit: Refit, draft: Draft) -> Rewrites:
    """Return what becomes of each delta: new anchors and counts, and nothing if the delta has lost its work."""
    collector = _RewriteCollector(refit.spec, refit.rendered, draft)
    for file in refit.files:
        rewrites = _refit_file(file.text, file.chain, file.intents, file.wanted)
        collector.rewrite(file.path, file.chain, rewrites, run_chain(file.text, rewritten(file.chain, rewrites)))
    for name, path in refit.released:
        collector.release(name, path)
    for name, path in refit.held:
        collector.hold(name, path)
    return collector.rewrites(refit.frozen)


def _refit_file(text: str, chain: Sequence[Delta], intents: Intents, wanted: str) -> Rewrites:
    """Rewrite one file's named deltas. The result may fall short where a rule would change the wanted words."""
    for guess in ({}, dict.fromkeys(intents, ())):
        stages = run_chain(text, rewritten(chain, guess))
        if (stages[-1].after if stages else text) == wanted and not any(stage.misfit for stage in stages):
            return guess
    if not intents:
        return {}
    if chain[-1].replaces_whole and chain[-1].id in intents:
        return {chain[-1].id: fitted(intents[chain[-1].id], text, wanted)}
    rewrites, intents = replay(text, chain, intents, _insisting)
    tried: set[tuple[str, str]] = set()
    for _ in range(3 * len(intents)):
        amended = _amended(run_chain(text, rewritten(chain, rewrites)), intents, wanted, tried)
        if not amended:
            break
        rewrites, intents = replay(text, chain, {**intents, **amended}, _yielding)
    return _simplest(text, chain, rewrites)


def replay(
    text: str, chain: Sequence[Delta], intents: Intents, choose: Callable[[Stage, str], Sequence[Delta]]
) -> tuple[Rewrites, Intents]:
    """Fit each delta to the text that the deltas before it have left, as a rebase does."""
    rewrites, now = {}, {}
    for delta in chain:
        if delta.id in intents:
            rewrites[delta.id] = choose(intents[delta.id], text)
        before, text = text, translated(text, rewrites.get(delta.id, (delta,)))
        if delta.id in intents:
            now[delta.id] = intents[delta.id]._replace(before=before, after=text)
    return rewrites, now


def _insisting(was: Stage, text: str) -> Sequence[Delta]:
    return fitted(was, text, was.after if was.delta.replaces_whole else carry_edits(was.before, was.after, text))


def _yielding(was: Stage, text: str) -> Sequence[Delta]:
    return fitted(was, text, was.after if was.delta.replaces_whole else carry_edits(was.before, was.after, text, ()))


def fitted(was: Stage, text: str, wanted: str) -> Sequence[Delta]:
    """Return the smallest change to a delta with which `text` becomes `wanted`. All returned deltas have the old id."""
    if text == wanted and not was.delta.replaces_whole:
        return ()
    return next((deltas for deltas in _candidates(was, text, wanted) if translated(text, deltas) == wanted), ())


def _candidates(was: Stage, text: str, wanted: str) -> Iterator[Sequence[Delta]]:
    delta = was.delta
    yield (delta,)
    # An anchor that now matches further on would make the port own all the text up to there.
    may_have_grown = delta.owns_passage and delta.anchored and not delta.by_shape
    if not may_have_grown and (reworded := delta.giving(text, wanted)):
        yield (reworded,)

    def like(keys: Entry) -> Delta:
        same = {key: delta.entry[key] for key in ("id", "files", *INTENT_KEYS) if key in delta.entry}
        return drafted({**same, **keys}, delta.place)

    edits = word_diff(text, wanted)
    start, end = edits[0].start, edits[-1].end
    whole = trimmed(text, Edit(start, end, wanted[start : len(wanted) - len(text) + end]))
    if text and delta.baselined and (keys := passage(text, whole)):
        yield (like(keys),)
    if text and was.hits == 1 and (len(edits) == 1 or "\n" not in text[start:end]):
        yield (like(keys_for(text, whole)),)
    yield [like(keys) for keys in text_keys(text, wanted)]


def _amended(stages: Sequence[Stage], intents: Intents, wanted: str, tried: set[tuple[str, str]]) -> Intents:
    """Share the remaining difference out: each edit goes to the delta whose words are nearest."""
    now = stages[-1].after if stages else next(iter(intents.values())).after
    if now == wanted:
        return {}
    changes = [change for change in stage_changes(stages) if any(name in intents for name in change.deltas)]
    shares: dict[str, list[Edit]] = {}
    for edit in word_diff(now, wanted):
        shares.setdefault(_owner(edit, changes, intents), []).append(edit)
    untried = [name for name in shares if (name, now) not in tried]
    tried.update((name, now) for name in untried)
    return {
        name: intents[name]._replace(after=carry_edits(now, splice(now, shares[name]), intents[name].after))
        for name in untried
    }


def _owner(edit: Edit, changes: Sequence[TracedChange], intents: Intents) -> str:
    def distance(change: TracedChange) -> int:
        return max(change.start - edit.end, edit.start - change.end)

    first = bisect_left(changes, edit.start, key=lambda change: change.end)
    last = bisect_right(changes, edit.end, key=lambda change: change.start)
    nearest = min(changes[max(0, first - 1) : last + 1], key=distance, default=None)
    whole = [name for name, was in intents.items() if was.delta.replaces_whole]
    if nearest is None or (whole and distance(nearest) > 0):
        return (whole or list(intents))[-1]
    return [name for name in intents if name in nearest.deltas][-1]


def _simplest(text: str, chain: Sequence[Delta], rewrites: Rewrites) -> Rewrites:
    """Drop a rewritten delta that only does what a later rule does, and restore a delta that worked as it was."""

    def outcome(tried: Rewrites, but: str) -> tuple[str, list[tuple[int, bool]]]:
        stages = run_chain(text, rewritten(chain, tried))
        named = [stage for stage in stages if stage.delta.id != but and not stage.delta.is_rule]
        return stages[-1].after if stages else text, [(stage.hits, stage.misfit) for stage in named]

    for delta in chain:
        if list(rewrites.get(delta.id, ())) not in ([], [delta]):
            options = ({**rewrites, delta.id: simpler} for simpler in ((), (delta,)))
            now = outcome(rewrites, delta.id)
            rewrites = next((option for option in options if outcome(option, delta.id) == now), rewrites)
    return rewrites


Hits = dict[str, dict[str, int]]
"""For each delta's id, the files that the unchanged delta works on, with the hits in each file."""


class _RewriteCollector:
    """Collects what each file needs of the deltas, and then says what becomes of each."""

    def __init__(self, spec: Spec, rendered: Rendered, draft: Draft) -> None:
        self._spec, self._draft = spec, draft
        self._hits: Hits = {delta.id: {} for delta in spec.deltas}
        self._own: dict[str, dict[str, Sequence[Delta]]] = {delta.id: {} for delta in spec.deltas}
        for path, name in rendered.excluded.items():
            self._hits[name][path] = 1
        for path, item in rendered.by_upstream().items():
            for step in item.steps:
                if step.changed or step.misfit:
                    self._hits[step.delta][path] = step.hits

    def hold(self, name: str, path: str) -> None:
        """Keep a file in a delta's `files`, though the delta does nothing there."""
        self._hits[name].setdefault(path, 0)

    def release(self, name: str, path: str) -> None:
        """Take a file out of a delta's `files`, though the delta does something there."""
        self._hits[name].pop(path, None)

    def rewrite(self, path: str, chain: Sequence[Delta], rewrites: Rewrites, stages: Sequence[Stage]) -> None:
        """Note one file's rewrites. `stages` are the stages of the rewritten chain."""
        for delta in chain:
            self._hits[delta.id].pop(path, None)
            mine = [stage for stage in stages if stage.delta.id == delta.id and (stage.hits or stage.misfit)]
            if list(rewrites.get(delta.id, [delta])) == [delta]:
                self._hits[delta.id] |= {path: mine[0].hits} if mine else {}
            elif mine:
                self._own[delta.id][path] = [_counting(stage.delta, stage.hits) for stage in mine]

    def rewrites(self, frozen: Collection[str]) -> dict[str, list[Delta]]:
        return {
            delta.id: list(self._of(delta))
            for delta in self._spec.own()
            if not delta.adds_files and delta.id not in frozen
        }

    def _of(self, delta: Delta) -> Iterator[Delta]:
        hits = self._hits[delta.id]
        if hits:
            idle = {escape(path) for path in delta.files.named() if path not in hits}
            files = tuple(glob for glob in delta.files.patterns if glob not in idle)
            yield _counting(delta.changed({"files": files}) if idle else delta, sum(hits.values()))
        first = not hits
        for path, own in self._own[delta.id].items():
            stem = delta.id if len(delta.files.patterns) == 1 else f"{delta.id}-{slug(short_name(path))}"
            for each in own:
                keys = {"id": delta.id if first else self._draft.free_id(stem), "files": (escape(path),)}
                yield self._with_own_source(each.changed(keys | ({"count": None} if first and not delta.count else {})))
                first = False

    def _with_own_source(self, delta: Delta) -> Delta:
        """Give a rewritten delta a file of its own, if another delta copies the same file."""
        if not any(other.id != delta.id and delta.top in other.copied for other in self._spec.deltas):
            return delta
        name = self._draft.store(delta.files.named()[0], file := delta.copied[delta.top])
        return drafted({**delta.entry, "from": name}, delta.place, {f"{paths.DELTAS}/{name}": file})


def _counting(delta: Delta, hits: int) -> Delta:
    return delta.changed({"count": hits}) if delta.count and hits and delta.count != hits else delta


def refit_for_rules(port: PendingPort, rules: Collection[str], output: Tree) -> Refit:
    """Return the named deltas from which new `rules` take their text, and what each file should be to give `output`.

    What a new rule changes where no named delta did is left for a new delta.
    """
    files, chains = [], port.chains()
    for path, item in port.rendered.by_upstream().items():
        text, ours = text_of(item.original), text_of(output[item.path])
        if text is not None and ours is not None and any(step.delta in rules for step in item.steps):
            files.append(
                _under_new_rules(path, text, ours, [delta for delta in chains[path] if delta.edits_content], rules)
            )
    rewritable = {name for file in files for name in file.intents}
    frozen = {delta.id for delta in port.spec.deltas} - rewritable
    return Refit(port.spec, port.rendered, [file for file in files if file.intents], frozen)


def _under_new_rules(path: str, text: str, ours: str, chain: Sequence[Delta], rules: Collection[str]) -> RefitFile:
    stages = run_chain(text, [delta for delta in chain if delta.id not in rules])
    intents = {
        stage.delta.id: stage for stage in stages if stage.hits and stage.delta.anchored and not stage.delta.is_fixed
    }
    others = [delta for delta in chain if delta.id not in intents]
    base, theirs = translated(text, [delta for delta in others if delta.id not in rules]), translated(text, others)
    return RefitFile(path, text, chain, intents, carry_edits(base, ours, theirs) if intents else ours)
