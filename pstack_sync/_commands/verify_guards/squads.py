"""Mutants that can share a run of the checker. Each run reads the whole port, so one a mutant takes quadratic time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from pstack_sync._commands.verify_guards.mutant import Expected, Mutant
from pstack_sync._values.files import File, Writes

_RUNS = 32
"""Of a kind that has a mutant for each file."""

Squad = Sequence[Mutant]


@dataclass(frozen=True)
class Patched(Mapping[str, File | None]):
    """Changes of which one is to a file that other mutants change too. It is worked out when it is read."""

    path: str
    file: File
    patch: Callable[[str, File, Sequence[Any]], File]
    parts: Sequence[Any]
    others: Writes

    @cached_property
    def _all(self) -> Writes:
        return {**self.others, self.path: self.patch(self.path, self.file, self.parts)}

    def __getitem__(self, path: str) -> File | None:
        return self._all[path]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)


def squads(mutants: Iterable[Mutant], files: int) -> Iterator[Squad]:
    """Those in one are of one kind, and none reaches what another does. The first of each kind is alone."""
    size = -(-files // _RUNS)
    waiting: dict[str, list[tuple[set[str], list[Mutant]]]] = {}
    for mutant in mutants:
        if mutant.kind not in waiting or not mutant.reach:
            waiting.setdefault(mutant.kind, [])
            yield [mutant]
            continue
        forming = waiting[mutant.kind]
        at = next((at for at, (reach, _) in enumerate(forming) if reach.isdisjoint(mutant.reach)), len(forming))
        forming += [(set(), [])] * (at == len(forming))
        forming[at][0].update(mutant.reach)
        forming[at][1].append(mutant)
        if len(forming[at][1]) >= size:
            yield forming.pop(at)[1]
    yield from (squad for forming in waiting.values() for _, squad in forming)


def as_one(squad: Squad) -> Mutant:
    changes: dict[str, File | None] = {}
    shared: dict[str, list[Patched]] = {}
    for mutant in squad:
        if isinstance(mutant.changes, Patched):
            shared.setdefault(mutant.changes.path, []).append(mutant.changes)
        changes |= mutant.changes.others if isinstance(mutant.changes, Patched) else mutant.changes
    for patches in shared.values():
        changes |= replace(patches[0], parts=[part for it in patches for part in it.parts])
    return replace(squad[0], changes=changes, expected=[it for mutant in squad for it in mutant.expected])


def vouched_for(squad: Squad, reported: Iterable[Expected]) -> list[bool]:
    """Whether each has a finding that no other can have caused."""
    named = {name for it in reported for name in (it.path, it.delta)}
    return [not named.isdisjoint(mutant.reach) for mutant in squad]
