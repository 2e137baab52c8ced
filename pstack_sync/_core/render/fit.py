"""Whether each delta still does its job, and if not, why."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from pstack_sync._core.deltas import Delta
from pstack_sync._core.deltas.delta import HOST_WORDS, WHY
from pstack_sync._core.render.rendered import Shipped, Step
from pstack_sync._core.render.translate import received
from pstack_sync._core.spec import Spec
from pstack_sync._values.files import Tree
from pstack_sync._values.findings import Code, Finding, plural
from pstack_sync._values.paths import ADDED

_REPAIR = "Correct it or delete it."
_THE_BASES = "It is the base's: list its id under extends.drop, or declare a delta of your own with that id."
"""In place of the last sentence, which is advice for a delta that can be edited."""


def misfits(
    spec: Spec,
    upstream: Tree,
    shipped: Sequence[Shipped],
    excluded: Mapping[str, str],
    matches: Mapping[str, Mapping[str, int]],
    inherited: bool = False,
) -> Iterator[Finding]:
    """Of the port's own deltas, or of the base's."""
    judge = _Judge(spec, upstream, shipped, excluded)
    for delta in [delta for delta in spec.deltas if delta.inherited == inherited]:
        for finding in _of_delta(judge, delta, matches[delta.id]):
            yield (
                replace(finding, message=f"{finding.message.rpartition('. ')[0]}. {_THE_BASES}")
                if inherited
                else finding
            )


def _of_delta(judge: "_Judge", delta: Delta, hits: Mapping[str, int]) -> Iterator[Finding]:
    yield from _placeholders(delta)
    if delta.adds_files:
        return
    faults = list(judge.faults(delta, hits))
    yield from faults
    total = sum(hits.values())
    if not faults and delta.count not in (None, total):
        why = f"has {plural(total, 'match', 'matches')}, and its count is {delta.count}."
        only = judge.shown(next(iter(hits))) if len(hits) == 1 else None
        yield delta.finding(Code.COUNT, only, f"{why} Read them, then correct the count or the anchor.")


def _placeholders(delta: Delta) -> Iterator[Finding]:
    for key, blank in (("with", HOST_WORDS), ("text", HOST_WORDS), ("reason", WHY)):
        if blank in delta.entry.get(key, ""):
            yield delta.finding(Code.PLACEHOLDER, None, f"still has {blank} in its {key}. Write your own words there.")


class _Judge:
    def __init__(self, spec: Spec, upstream: Tree, shipped: Sequence[Shipped], excluded: Mapping[str, str]) -> None:
        self.spec = spec
        self.upstream = upstream
        self.excluded = excluded
        self.shipped = {item.upstream: item for item in shipped if item.upstream}
        self.steps: dict[str, dict[str, Step]] = {delta.id: {} for delta in spec.deltas}
        for path, item in self.shipped.items():
            for step in item.steps:
                self.steps[step.delta][path] = step

    def shown(self, path: str) -> str:
        return self.shipped[path].path if path in self.shipped else path

    def faults(self, delta: Delta, hits: Mapping[str, int]) -> Iterator[Finding]:
        steps = self.steps[delta.id]
        for path, step in steps.items():
            if step.misfit:
                yield delta.finding(step.misfit[0], self.shown(path), step.misfit[1])
        acted = set(hits if delta.drops_files else ()) | {
            path for path, step in steps.items() if step.changed or step.misfit
        }
        idle = [path for path in delta.files.named() if path not in acted]
        for path in idle:
            why = self._cause(delta, path) or f"it finds nothing to change there. {_REPAIR}"
            yield delta.finding(Code.STALE_DELTA, self.shown(path), f"does not change {path}: {why}")
        if not acted and not idle:
            selected = delta.files.select(sorted(self.upstream))
            causes = [cause for path in selected if (cause := self._cause(delta, path, len(selected) > 1))]
            why = f"it finds nothing to change in {plural(len(selected), 'file')}. {_REPAIR}"
            if not selected:
                why = f"no upstream file matches its files, which are whole upstream paths. {_REPAIR}"
            yield delta.finding(Code.STALE_DELTA, None, f"matches nothing: {causes[0] if causes else why}")

    def _cause(self, delta: Delta, path: str, among_many: bool = False) -> str | None:
        """Among many files, only a cause that shows the delta would otherwise have applied to this one."""
        if path not in self.upstream and path.startswith(ADDED):
            return f"the base adds no such file. {_REPAIR}"
        if path not in self.upstream:
            return f"upstream has no such file; files are whole upstream paths. {_REPAIR}"
        original = self.upstream[path]
        would_apply = delta.apply(original, original.mode, received(original, ())).hits
        if among_many and not would_apply and not delta.drops_files and path not in self.shipped:
            return None
        if path in self.excluded:
            return f"{_name(self.spec.delta(self.excluded[path]), delta)} excludes that file. {_REPAIR}"
        if path not in self.shipped:
            return "no mount ships that file. Mount it."
        if path in self.steps[delta.id]:
            return f"its result is what was there already. {_REPAIR}"
        return self._consumer(delta, path, bool(would_apply) or not among_many)

    def _consumer(self, delta: Delta, path: str, blame_override: bool) -> str | None:
        original = self.upstream[path]
        others = [self.spec.delta(step.delta) for step in self.shipped[path].steps]
        earlier = self.spec.deltas[: self.spec.deltas.index(delta)]
        for index, other in reversed(list(enumerate(others))):
            if other not in earlier:
                if other.replaces_whole and blame_override:
                    return f"{_name(other, delta)} later overrides that file. {_REPAIR}"
            elif delta.apply(original, original.mode, received(original, others[:index])).edits:
                return f"{_name(other, delta)} already replaced that text. Move it up or delete it."
        return None


def _name(other: Delta, seen_from: Delta) -> str:
    same_file = other.place.file == seen_from.place.file
    return f"{other.id} ({f'line {other.place.line}' if same_file else other.place})"
