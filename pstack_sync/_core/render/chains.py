"""The deltas that each file passes through, and which of them its text gives anything to do."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from pstack_sync._core.deltas import Delta
from pstack_sync._core.spec import Spec
from pstack_sync._text.literals import Literals
from pstack_sync._values.globs import Globs
from pstack_sync._values.memo import Memo


class _Sieve:
    """The rules that need a literal, by their place among all deltas."""

    def __init__(self, deltas: Sequence[Delta], memo: Memo) -> None:
        self.rules = {index for index, delta in enumerate(deltas) if delta.is_rule and delta.needs}
        self._needing: dict[str, list[int]] = {}
        for index in sorted(self.rules):
            for literal in deltas[index].needs:
                self._needing.setdefault(literal, []).append(index)
        self._literals = memo.of(("literals", *self._needing), partial(Literals, self._needing))

    def woken_by(self, text: str) -> set[int]:
        return {index for literal in self._literals.maybe_in(text) for index in self._needing[literal]}


class Chain:
    """One for all files that the same deltas select."""

    def __init__(self, declared: Sequence[Delta], selecting: list[int], sieve: _Sieve) -> None:
        """An override voids the text edits before it."""
        last = max([index for index in selecting if declared[index].replaces_whole], default=0)
        self._indexes = [index for index in selecting if index >= last or not declared[index].edits_content]
        self._sieve = sieve
        self._always = [at for at, index in enumerate(self._indexes) if index not in sieve.rules]
        self.deltas = [declared[index] for index in self._indexes]
        self.identity = "\0".join([delta.identity for delta in self.deltas])
        self.overrides = any(self.deltas[at].replaces_whole for at in self._always)

    def due(self, current: Callable[[], str | None]) -> Iterator[Delta]:
        """Without the rules whose literals are not in the text, as `current` gives it when their turn comes."""
        at, searched, stops = 0, None, self._stops("")
        while at < len(self.deltas):
            if self._indexes[at] in self._sieve.rules:
                if (text := current()) is not searched:
                    searched, stops = text, self._stops(text or "")
                at = stops[bisect_left(stops, at)]
            yield from self.deltas[at : at + 1]
            at += 1

    def _stops(self, text: str) -> list[int]:
        """A rule that is not in the chain stops it at the next that is, which does no harm."""
        woken = [bisect_left(self._indexes, index) for index in self._sieve.woken_by(text)]
        return sorted([*self._always, *woken, len(self.deltas)])


def shared_chains(spec: Spec, upstream: list[str], memo: Memo) -> dict[str, Chain]:
    by_globs: dict[tuple[str, ...], list[int]] = {}
    for index, delta in enumerate(spec.deltas):
        by_globs.setdefault(delta.files.patterns, []).append(index)
    selected_by: dict[str, list[tuple[str, ...]]] = {path: [] for path in upstream}
    listing, sieve = "\0".join(upstream), _Sieve(spec.deltas, memo)
    for patterns in by_globs:
        for path in memo.of(("select", listing, patterns), partial(Globs(patterns).select, upstream)):
            selected_by[path].append(patterns)

    @cache
    def chain(*globs: tuple[str, ...]) -> Chain:
        return Chain(spec.deltas, sorted([index for patterns in globs for index in by_globs[patterns]]), sieve)

    return {path: chain(*globs) for path, globs in selected_by.items()}


def chains_of(spec: Spec, upstream: list[str], memo: Memo) -> dict[str, list[Delta]]:
    """Files may share a list."""
    return {path: chain.deltas for path, chain in shared_chains(spec, upstream, memo).items()}
