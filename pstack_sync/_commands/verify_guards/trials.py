"""Every mutant tried on disk, one of each kind with the real program too, and each judged."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from pathlib import Path

from pstack_sync._adapters.workspace import Folder
from pstack_sync._commands.check_piisms.command import check_port
from pstack_sync._commands.verify_guards import base, declarations, files, text
from pstack_sync._commands.verify_guards.bench import Bench
from pstack_sync._commands.verify_guards.cores import spread
from pstack_sync._commands.verify_guards.mutant import CHECK, VERIFY, Expected, Mutant, Original, Reported
from pstack_sync._commands.verify_guards.outlook import Outlook, outlook_of
from pstack_sync._commands.verify_guards.squads import Squad, as_one, squads, vouched_for
from pstack_sync._commands.verify_sync import verify
from pstack_sync._core.capabilities import evidence_file
from pstack_sync._core.classify import present
from pstack_sync._core.snapshot import Snapshot
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError, PortError
from pstack_sync._values.files import File
from pstack_sync._values.findings import Finding, plural
from pstack_sync._values.memo import Memo

RealCommand = Callable[[Path, str], Reported]
"""Runs a command of the real program in a folder. Raises `PortError` if it could not run."""


class Outcome(StrEnum):
    CAUGHT = "caught"
    MISSED = "missed"
    EQUIVALENT = "equivalent"
    PASSED = "passed"
    FALSE_ALARM = "false alarm"
    NOT_TRIED = "not tried"
    """The disk cannot show it."""


@dataclass(frozen=True)
class Trial:
    kind: str
    name: str
    outcome: Outcome
    expected: Sequence[Expected]
    why: str = ""
    alone: bool = True


_Tried = tuple[Trial, Outlook | None]
"""With what the checker had to say of that mutant. None if it had no run of its own."""


@dataclass(frozen=True)
class Guarded:
    trials: Sequence[Trial]
    notices: Sequence[Finding]


def mutants(port: Original) -> Iterator[Mutant]:
    yield from files.output_mutants(port)
    yield from files.snapshot_mutants(port)
    yield from files.record_mutants(port)
    yield from base.base_mutants(port)
    yield from text.rule_mutants(port)
    yield from text.harmless_changes(port)
    yield from declarations.port_file_mutants(port)
    yield from declarations.allowance_mutants(port)
    yield from declarations.provides_mutants(port)
    yield from declarations.planted_mutants(port)
    yield from declarations.delta_mutants(port)


def run_guards(
    folder: Folder, real: RealCommand, progress: Callable[[str], None], only: str | None = None, singly: bool = False
) -> Guarded:
    clean = Memo()
    port, snapshot = _read_clean(folder, clean)
    trials: list[Trial] = []
    repeated: dict[tuple[str, str], tuple[int, Future[Trial]]] = {}
    chosen = squads((it for it in mutants(port) if only in (None, it.name)), 1 if singly else len(port.rendered.files))
    # One thread, since the runs of the real program share one copy.
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(1) as pool:
        bench = Bench(Path(scratch), port.files, folder.executables is None)
        tried = spread(partial(_try_squad, partial(_try, port, snapshot, clean, bench)), chosen)
        for mutant, (trial, outlook) in (pair for squad, results in tried for pair in zip(squad, results, strict=True)):
            progress(f"{len(trials):,} mutants tried; now {trial.kind}")
            if outlook and (mutant.kind, mutant.command) not in repeated:
                again = pool.submit(_try_the_program, bench, mutant, outlook, real)
                repeated[mutant.kind, mutant.command] = (len(trials), again)
            trials.append(trial)
        for index, future in repeated.values():
            if (trial := future.result()).why:
                trials[index] = replace(trial, why=f"As a program, {trial.why}")
    if not trials:
        raise ConfigError(f"--only {only} names no mutant of this port. Copy the name from a miss.")
    return Guarded(trials, [*folder.notices(), *text.unguarded(port)])


def _read_clean(folder: Folder, memo: Memo) -> tuple[Original, Snapshot]:
    verdict = verify(folder, memo)
    for command in (VERIFY, CHECK):
        if found := verdict.findings if command == VERIFY else check_port(folder, memo).findings:
            raise ConfigError(
                f"The port is not clean to begin with: {command} has {plural(len(found), 'finding')}. Fix that first."
            )
    spec, rendered, snapshot = verdict.spec, verdict.rendered, verdict.snapshot
    assert rendered and snapshot
    stored = [*folder.walk(paths.DELTAS, paths.is_clutter), paths.PROOF, paths.LOCK, paths.ACCEPTED]
    stored += [paths.join(spec.output, path) for path in present(spec, folder).union(rendered.files)]
    stored += [evidence_file(capability) for capability in spec.providers()]
    stored += [*spec.base.files, paths.BASE_PROOF] if spec.base else []
    tree: dict[str, File] = {path: file for path in stored if (file := folder.read(path))}
    tree |= {f"{paths.SNAPSHOT}/{path}": file for path, file in snapshot.files.items()}
    return Original(tree, spec, rendered), snapshot


def _try_squad(attempt: Callable[[Mutant], _Tried], squad: Squad) -> list[_Tried]:
    """Whatever the shared run leaves in doubt is tried alone, so a miss is always one mutant's."""
    trial, outlook = attempt(as_one(squad)) if len(squad) > 1 else (None, None)
    caught = trial and trial.outcome is Outcome.CAUGHT and outlook and not outlook.refusal
    return [
        (Trial(mutant.kind, mutant.name, Outcome.CAUGHT, mutant.expected, alone=False), None)
        if shown
        else attempt(mutant)
        for mutant, shown in zip(squad, vouched_for(squad, trial.expected if trial and caught else ()), strict=True)
    ]


def _try(port: Original, snapshot: Snapshot, clean: Memo, bench: Bench, mutant: Mutant) -> _Tried:
    memo = Memo(clean)
    outlook = outlook_of(mutant, port, snapshot, memo)
    if outlook is None:
        return Trial(mutant.kind, mutant.name, Outcome.EQUIVALENT, ()), None
    if not bench.copy().can_show(mutant.changes):
        return Trial(mutant.kind, mutant.name, Outcome.NOT_TRIED, ()), None

    def run() -> Reported:
        reader = bench.opened(mutant.changes)
        found = verify(reader, memo) if mutant.command == VERIFY else check_port(reader, memo)
        return [finding.as_json() for finding in found.findings]

    with bench.copy().changed(mutant.changes):
        return _judge(mutant, outlook, run), outlook


def _try_the_program(bench: Bench, mutant: Mutant, outlook: Outlook, real: RealCommand) -> Trial:
    copy = bench.copy("-program")
    with copy.changed(mutant.changes):
        return _judge(mutant, outlook, lambda: real(copy.root, mutant.command))


def _judge(mutant: Mutant, outlook: Outlook, run: Callable[[], Reported]) -> Trial:
    expected, refusal = outlook
    good, bad = (Outcome.CAUGHT, Outcome.MISSED) if expected else (Outcome.PASSED, Outcome.FALSE_ALARM)
    try:
        reported = run()
    except PortError as error:
        if refusal and refusal in str(error):
            return Trial(mutant.kind, mutant.name, good, expected)
        return Trial(mutant.kind, mutant.name, bad, expected, f"{mutant.command} could not run: {error}")
    absent = [it for it in expected if refusal or not it.is_in(reported)]
    if not absent and (expected or not reported):
        return Trial(mutant.kind, mutant.name, good, expected)
    said = ", ".join(f"{finding['code']} at {finding['path']}" for finding in reported[:3]) or "nothing"
    should = "refuse" if refusal else f"report {absent[0] if absent else 'nothing'}"
    return Trial(mutant.kind, mutant.name, bad, absent, f"{mutant.command} should {should}; it reports {said}.")
