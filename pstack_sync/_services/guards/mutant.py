"""A fault to plant in a port, what the checker must then report, and batches of such faults."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from pstack_sync._adapters.declarations.load import load_spec
from pstack_sync._core.lock import dump_lock
from pstack_sync._core.proof import Snapshot
from pstack_sync._core.render import Rendered, render_once
from pstack_sync._core.spec import Spec
from pstack_sync._values import paths
from pstack_sync._values.errors import PortError
from pstack_sync._values.files import File, Overlay, Tree, Writes
from pstack_sync._values.findings import Code
from pstack_sync._values.memo import Memo

VERIFY = "verify-sync"
CHECK = "check-piisms"
UPDATE = "update"
"""Only its scan of the new text, for which the mutant is that text."""
NONSENSE = "zq-guard-7f3a"

Reported = Sequence[Mapping[str, Any]]
"""Findings as the JSON output has them, so that one judge serves runs in this process and in another."""


@dataclass(frozen=True)
class Expected:
    """None matches anything."""

    code: Code
    path: str | None = None
    delta: str | None = None
    rule: str | None = None
    line: int | None = None
    declared: str | None = None

    def given(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value is not None}

    def is_in(self, reported: Reported) -> bool:
        return any(self.given().items() <= finding.items() for finding in reported)

    def __str__(self) -> str:
        return ", ".join(f"{key} {value}" for key, value in self.given().items())


@dataclass(frozen=True)
class Mutant:
    kind: str
    subject: str
    changes: Mapping[str, File | None]
    """By path from the port's root. None deletes."""
    expected: Sequence[Expected]
    """All must be reported. With none, the change is harmless and nothing may be."""
    command: str = VERIFY
    rerenders: bool = False
    """Whether it changes a declaration, so that what the render then gives adds to `expected`."""
    reach: Collection[str] = ()
    """The paths and the delta that findings about this mutant name. A mutant with no reach is tried alone."""

    @property
    def name(self) -> str:
        return f"{self.kind}: {self.subject}"


@dataclass(frozen=True)
class Original:
    """The clean port, in memory."""

    files: Tree
    spec: Spec
    rendered: Rendered
    snapshot: Snapshot
    memo: Memo
    """What the checks of the clean port have worked out, for each trial to start from."""
    has_modes: bool
    """Whether the port's disk keeps executable bits."""

    def at(self, path: str) -> str:
        return paths.join(self.spec.output, path)

    def is_free(self, path: str) -> bool:
        """Tell whether a new output file here would be the tool's business and have no source."""
        owned = self.spec.owns(path) and not self.spec.skips(self.at(path))
        kept = self.spec.keeps(path)
        taken = any(self.at(at) in self.files for at in (path, *paths.parents(path)))
        return owned and not kept and not taken and not any(paths.within(at, self.at(path)) for at in self.files)


def at_path(kind: str, subject: str, changes: Writes, expected: Expected, command: str = VERIFY) -> Mutant:
    """Build a mutant that shows at the expected path, and nowhere else."""
    return Mutant(kind, subject, changes, [expected], command, reach=[expected.path] if expected.path else ())


def longer(file: File, line: str = NONSENSE) -> File:
    return File(file.data + f"\n{line}\n".encode(), file.mode)


class Expectations(NamedTuple):
    expected: Sequence[Expected]
    refusal: str = ""
    """The error that it must give instead, if the changed port cannot be rendered at all."""


def expectations_of(mutant: Mutant, port: Original, memo: Memo) -> Expectations | None:
    """Return what the checker must report, or None if the mutant changes neither the render nor the lock."""
    if not mutant.rerenders:
        return Expectations(mutant.expected)
    spec = load_spec(Overlay(None, {**port.files, **mutant.changes}), memo)
    try:
        rendered = render_once(spec, port.snapshot, memo)
    except PortError as error:
        return Expectations(mutant.expected, str(error))
    before, after = port.rendered.files, rendered.files
    stale = [
        Expected(Code.OUTDATED, path) for path in before if path not in after or after[path].file != before[path].file
    ]
    new = [Expected(Code.MISSING, path) for path in after if port.at(path) not in port.files]
    dumped = memo.of(("lock of", spec.digest), lambda: dump_lock(spec, port.snapshot, rendered))
    same_lock = dumped == port.files[paths.LOCK].data.replace(b"\r\n", b"\n")
    return Expectations([*mutant.expected, *stale, *new]) if stale or new or not same_lock else None


_RUNS = 32
"""The target number of checker runs for each kind of mutant."""

Batch = Sequence[Mutant]


@dataclass(frozen=True)
class Patched(Mapping[str, File | None]):
    """Changes that include a patch of a file which other mutants patch too. The patch is applied on first use."""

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


def batches(mutants: Iterable[Mutant], files: int) -> Iterator[Batch]:
    """Batch mutants of one kind that touch different files. The first mutant of each kind runs alone."""
    size = -(-files // _RUNS)
    waiting: dict[str, list[tuple[set[str], list[Mutant]]]] = {}
    for mutant in mutants:
        if mutant.kind not in waiting or not mutant.reach:
            waiting.setdefault(mutant.kind, [])
            yield [mutant]
            continue
        forming = waiting[mutant.kind]
        at = next((at for at, (reach, _) in enumerate(forming) if reach.isdisjoint(mutant.reach)), len(forming))
        if at == len(forming):
            forming.append((set(), []))
        forming[at][0].update(mutant.reach)
        forming[at][1].append(mutant)
        if len(forming[at][1]) >= size:
            yield forming.pop(at)[1]
    yield from (batch for forming in waiting.values() for _, batch in forming)


def as_one(batch: Batch) -> Mutant:
    changes: dict[str, File | None] = {}
    shared: dict[str, list[Patched]] = {}
    for mutant in batch:
        if isinstance(mutant.changes, Patched):
            shared.setdefault(mutant.changes.path, []).append(mutant.changes)
        changes |= mutant.changes.others if isinstance(mutant.changes, Patched) else mutant.changes
    for patches in shared.values():
        changes |= replace(patches[0], parts=[part for patch in patches for part in patch.parts])
    return replace(
        batch[0],
        changes=changes,
        expected=[expected_finding for mutant in batch for expected_finding in mutant.expected],
    )


def vouched_for(batch: Batch, reported: Iterable[Expected]) -> list[bool]:
    """Tell for each mutant whether there is a finding that no other mutant can have caused."""
    named = {name for expected_finding in reported for name in (expected_finding.path, expected_finding.delta)}
    return [not named.isdisjoint(mutant.reach) for mutant in batch]
