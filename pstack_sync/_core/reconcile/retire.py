"""Deltas that can leave a file: the maintainer has undone their edit, or the render is the same without them."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations

from pstack_sync._core.deltas.delta import Delta
from pstack_sync._core.provenance import Stage, edit_history, run_chain, stage_changes, text_of, trace_changes
from pstack_sync._core.reconcile.derive import derive
from pstack_sync._core.reconcile.draft import REJECTED, Draft
from pstack_sync._core.reconcile.pending import PendingPort, Revision
from pstack_sync._core.renames import closeness
from pstack_sync._core.render import Rendered, Shipped, translate
from pstack_sync._core.spec import Spec
from pstack_sync._text.diff import token_distance, word_diff
from pstack_sync._values import paths
from pstack_sync._values.files import File, Writes
from pstack_sync._values.globs import Globs, escape

_SEARCHED_BYTES = 20_000_000  # a file's size times its candidates; past this they are tried only all together


def _can_leave(spec: Spec, rendered: Rendered, name: str, files: set[str]) -> bool:
    names = set(map(escape, files))
    rest = Globs(tuple(glob for glob in spec.delta(name).files.patterns if glob not in names))
    return rendered.matches[name].keys() <= files or not any(map(rest.matches, files))


def _undone_in_file(spec: Spec, item: Shipped, edited: File) -> set[str]:
    assert item.original
    standing = _untouched(item, edited) if item.steps else set()
    candidates = [step.delta for step in reversed(item.steps) if step.changed and step.delta not in standing]
    singly = candidates if len(candidates) > 1 and len(candidates) * len(edited.data) <= _SEARCHED_BYTES else []
    dropped, current = set[str](), item.file
    for names in [set(candidates), *[{name} for name in singly]]:
        if not names <= dropped:
            file, names = _without_deltas(spec, item, dropped | names)
            was_overridden = any(spec.delta(name).replaces_whole for name in names - dropped)
            if (was_overridden and edited.data == item.original.data) or _lies_between(current, file, edited):
                dropped, current = names, file
    return dropped


def _without_deltas(spec: Spec, item: Shipped, names: set[str]) -> tuple[File, set[str]]:
    """Render a file without some deltas. A later delta that edited only their words goes too, and joins the names."""
    assert item.original
    did = {step.delta: step.hits for step in item.steps if step.changed and step.delta not in names}
    file, steps = translate(item.original, [delta for delta in spec.deltas if delta.id in did])
    does = {step.delta: step.hits for step in steps if step.changed}
    lost = {name for name, hits in did.items() if does.get(name) != hits}
    return _without_deltas(spec, item, names | lost) if lost else (file, names)


def _untouched(item: Shipped, edited: File) -> set[str]:
    """Return the deltas whose changes the hand edit does not reach."""
    old, new = item.file.text(), edited.text()
    if old is None or new is None:
        return set()
    edits = word_diff(old, new)
    ends = [edit.end for edit in edits]
    reached: set[str] = set()
    found = trace_changes(edit_history(item))
    for change in found:
        at = bisect_left(ends, change.start)
        if at < len(edits) and edits[at].start <= change.end:
            reached.update(change.deltas)
    return {name for change in found for name in change.deltas} - reached


def _lies_between(start: File, middle: File, end: File) -> bool:
    """Tell whether every change from `start` to `middle` is also a change from `start` to `end`."""
    if middle == start or middle.mode not in (start.mode, end.mode):
        return False
    if middle.data in (start.data, end.data):
        return True
    texts = [file.text() for file in (start, middle, end)]
    first, second, third = (text or "" for text in texts)
    detour = token_distance(first, second) + token_distance(second, third)
    return None not in texts and detour <= token_distance(first, third)


def has_a_persons_count(delta: Delta) -> bool:
    """Tell whether a person wrote the count, to say that no other match is meant. No learnt rule may replace such a
    count.

    `record` and `adopt` give each `replace` a count, which only says that the anchor is unique.
    """
    return bool(delta.count) and delta.is_reviewed and not paths.is_recorded_topic(delta.place.file)


def idle_deltas(
    chains: Mapping[str, Sequence[Delta]], rendered: Rendered, kept: Collection[str] = ()
) -> dict[str, set[str]]:
    """Return the upstream files that stay the same without a delta, by id. A rule must be idle in all its files."""
    shipped = rendered.by_upstream()
    staying = set(kept)
    while True:
        found: dict[str, set[str]] = {}
        for path, chain in chains.items():
            for name in _idle_in_file(shipped[path], chain, staying) if shipped[path].steps and len(chain) > 1 else ():
                found.setdefault(name, set()).add(path)
        rules = {delta.id for chain in chains.values() for delta in chain if delta.is_rule and delta.id in found}
        if not (needed := {name for name in rules if found[name] != rendered.matches[name].keys()}):
            return found
        staying |= needed


def _idle_in_file(item: Shipped, chain: Sequence[Delta], staying: Collection[str]) -> set[str]:
    assert item.original
    hits = {step.delta: step.hits for step in item.steps}
    gone: set[str] = set()
    for names in _idle_candidates(item, chain):
        if names.isdisjoint(staying) and not names <= gone:
            left = [delta for delta in chain if delta.id not in gone | names]
            file, steps = translate(item.original, left)
            now = {step.delta: step.hits for step in steps if step.changed}
            if file == item.file and all(
                _still_fits(delta, hits.get(delta.id, 0), now.get(delta.id, 0)) for delta in left
            ):
                gone |= names
    return gone


def _still_fits(delta: Delta, before: int, now: int) -> bool:
    return now == before or (delta.is_rule and now > before)


def _idle_candidates(item: Shipped, chain: Sequence[Delta]) -> Iterator[set[str]]:
    """Yield the sets of deltas that may cancel each other, and the single deltas whose work another delta may do."""
    acted = {step.delta for step in item.steps if step.changed}
    yield from map(set, combinations([delta.id for delta in chain if delta.id in acted and not delta.edits_content], 2))
    stages = run_chain(text_of(item.original) or "", [delta for delta in chain if delta.edits_content])
    overlaps = [change.deltas for change in stage_changes(stages) if len(change.deltas) > 1]
    for names in dict.fromkeys(overlaps):
        yield set(names)
        yield from map(set, combinations(names[:20], 2))
    yield from ({name} for name in _maybe_redundant(stages, {name for names in overlaps for name in names}))


def _maybe_redundant(stages: Sequence[Stage], overlapping: Collection[str]) -> Iterator[str]:
    """Yield the named deltas that overlap another delta, or that take a match away from a later rule."""
    rules = {
        at: stage.delta
        for at, stage in enumerate(stages)
        if stage.delta.is_rule and stage.delta.found(stages[0].before)
    }
    for index, stage in enumerate(stages):
        later = [rule for at, rule in rules.items() if at > index and _may_stand_in(rule, stage.delta)]
        is_named = stage.hits and not stage.delta.is_rule and not stage.delta.replaces_whole
        takes_a_match = (len(rule.found(stage.before)) > len(rule.found(stage.after)) for rule in later)
        if is_named and (stage.delta.id in overlapping or any(takes_a_match)):
            yield stage.delta.id


def _may_stand_in(rule: Delta, delta: Delta) -> bool:
    """Tell whether a rule may take over a delta's edit. A merge must not then ask less about that edit."""
    is_as_firm = rule.purpose == "policy" or delta.purpose != "policy"
    is_decided = has_a_persons_count(delta) or delta.id.startswith(REJECTED)
    return is_as_firm and not delta.owns_passage and (rule.is_reviewed or not is_decided)


def without_files(delta: Delta, rendered: Rendered, gone: Collection[str], pass_over: bool = False) -> Sequence[Delta]:
    """Return what is left of a delta that no longer reaches these files.

    A delta fails if it names a file that it does not change, so those names go. With `pass_over`, the files stay in the
    port, so a wildcard must skip them too.
    """
    hits = rendered.matches[delta.id]
    left = hits.keys() - set(gone)
    if hits and not left:
        return ()
    names = set(map(escape, gone))
    files = [glob for glob in delta.files.patterns if glob not in names]
    if pass_over:
        files += [f"!{escape(path)}" for path in sorted(gone) if Globs(tuple(files)).matches(path)]
    count = sum(hits[path] for path in left) if delta.count and len(left) < len(hits) else delta.count
    if (tuple(files), count) == (delta.files.patterns, delta.count) or not (pass_over or len(left) < len(hits)):
        return [delta]
    return [delta.changed({"files": tuple(files), "count": count})]


def retire_undone(port: PendingPort, wanted: Writes) -> PendingPort:
    """Take away each delta whose edit the maintainer has undone by hand."""
    for find in (_brought_back, _undone, _restored):
        rewrites = {}
        for name, files in find(port, port.differing(wanted)).items():
            delta = port.spec.delta(name)
            left = without_files(delta, port.rendered, files, pass_over=True)
            # A copy of the base's edit would no longer follow the base. The edit stays then, and a new delta follows.
            if not (left and delta.inherited and not delta.drops_files):
                rewrites[name] = left
        simpler = port.revised(Revision(rewrites))
        # Another delta may count on a retired delta. Then that delta stays, and a new delta follows.
        port = port if simpler.rendered.findings else simpler
    return port


def _brought_back(port: PendingPort, edits: Writes) -> dict[str, set[str]]:
    """Find the exclusions of files that are in their place again."""
    new = {path: file for path, file in edits.items() if file and path not in port.rendered.files}
    found: dict[str, set[str]] = {}
    for upstream, delta in port.rendered.excluded.items():
        file = new.get(place := port.spec.mounted(upstream) or "")
        if file and closeness(port.rendered.added.get(upstream) or port.snapshot.files[upstream], file):
            found.setdefault(delta, set()).add(upstream)
            del new[place]
    return found


def _edited_files(port: PendingPort, edits: Writes) -> Iterator[tuple[str, Shipped, File]]:
    for path, file in edits.items():
        if (item := port.rendered.files.get(path)) and item.upstream and file and file.mode.regular:
            yield item.upstream, item, file


def _undone(port: PendingPort, edits: Writes) -> dict[str, set[str]]:
    """Find the deltas whose edits are gone. A rule counts only if its edits are gone from all its files."""
    found: dict[str, set[str]] = {}
    for path, item, file in _edited_files(port, edits):
        for delta in _undone_in_file(port.spec, item, file):
            found.setdefault(delta, set()).add(path)
    return {name: files for name, files in found.items() if _can_leave(port.spec, port.rendered, name, files)}


def _restored(port: PendingPort, edits: Writes) -> dict[str, set[str]]:
    """Find the deltas over a file that is upstream's again, if no text delta can undo them."""
    found: dict[str, set[str]] = {}
    for path, item, file in _edited_files(port, edits):
        if not (item.original and file.data == item.original.data):
            continue
        is_overridden = any(port.spec.delta(name).replaces_whole for name in item.deltas())
        if is_overridden or derive({path: (item.file, file)}, Draft(""), {path}):
            for delta in port.spec.reaching(path):
                if delta.edits_content and (delta.id in item.deltas() or translate(item.original, [delta])[1]):
                    found.setdefault(delta.id, set()).add(path)
    return found
