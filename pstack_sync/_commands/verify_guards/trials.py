"""Every mutant tried in memory, one of each kind on real files too, and each judged."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from pathlib import Path

from pstack_sync._adapters.declarations import load_spec
from pstack_sync._adapters.workspace import Folder
from pstack_sync._adapters.workspace.transaction import write_files
from pstack_sync._commands.check_piisms import check_port
from pstack_sync._commands.verify_guards import declarations, files, text
from pstack_sync._commands.verify_guards.cores import spread
from pstack_sync._commands.verify_guards.mutant import CHECK, VERIFY, Expected, Mutant, Original, Reported
from pstack_sync._commands.verify_sync import verify
from pstack_sync._core import lock
from pstack_sync._core.classify import present
from pstack_sync._core.render import render_once
from pstack_sync._core.snapshot import Snapshot
from pstack_sync._values import paths
from pstack_sync._values.changes import Overlay
from pstack_sync._values.errors import ConfigError, PortError
from pstack_sync._values.files import File, Reader
from pstack_sync._values.findings import Code, Finding, plural
from pstack_sync._values.memo import Memo

RealCommand = Callable[[Path, str], Reported]
"""Runs a command of the real program in a folder. Raises `PortError` if it could not run."""


class Outcome(StrEnum):
    CAUGHT = "caught"
    MISSED = "missed"
    EQUIVALENT = "equivalent"
    PASSED = "passed"
    FALSE_ALARM = "false alarm"


@dataclass(frozen=True)
class Trial:
    kind: str
    name: str
    outcome: Outcome
    expected: Sequence[Expected]
    why: str = ""


@dataclass(frozen=True)
class Guarded:
    trials: Sequence[Trial]
    on_disk: int
    notices: Sequence[Finding]


def mutants(port: Original) -> Iterator[Mutant]:
    yield from files.output_mutants(port)
    yield from files.snapshot_mutants(port)
    yield from files.record_mutants(port)
    yield from text.rule_mutants(port)
    yield from text.harmless_changes(port)
    yield from declarations.port_file_mutants(port)
    yield from declarations.allowance_mutants(port)
    yield from declarations.planted_mutants(port)
    yield from declarations.delta_mutants(port)


def run_guards(folder: Folder, real: RealCommand, progress: Callable[[str], None], only: str | None = None) -> Guarded:
    clean = Memo()
    port, snapshot = _read_clean(folder, clean)
    trials: list[Trial] = []
    on_disk: dict[tuple[str, str], tuple[int, Future[Trial]]] = {}
    chosen = (mutant for mutant in mutants(port) if only in (None, mutant.name))
    # One thread, since the mutants on disk share one copy.
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(1) as pool:
        copy = Folder(Path(scratch))
        write_files(copy, port.files)
        for mutant, (trial, expected) in spread(partial(_try_in_memory, port, snapshot, clean), chosen):
            progress(f"{len(trials):,} mutants tried; now {mutant.kind}")
            if trial.outcome is not Outcome.EQUIVALENT and (mutant.kind, mutant.command) not in on_disk:
                again = pool.submit(_try_on_disk, port, replace(mutant, expected=expected), copy, real)
                on_disk[mutant.kind, mutant.command] = (len(trials), again)
            trials.append(trial)
        for index, future in on_disk.values():
            if (trial := future.result()).why:
                trials[index] = replace(trial, why=f"On real files, {trial.why}")
    if not trials:
        raise ConfigError(f"--only {only} names no mutant of this port. Copy the name from a miss.")
    return Guarded(trials, len(on_disk), [*folder.notices(), *text.unguarded(port)])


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
    tree: dict[str, File] = {path: file for path in stored if (file := folder.read(path))}
    tree |= {f"{paths.SNAPSHOT}/{path}": file for path, file in snapshot.files.items()}
    return Original(tree, spec, rendered), snapshot


def _consequences(port: Original, snapshot: Snapshot, reader: Reader, memo: Memo) -> list[Expected] | None:
    """The output files that a changed declaration leaves behind. None if it changes neither render nor lock."""
    spec = load_spec(reader, memo)
    rendered = render_once(spec, snapshot, memo)
    before, after = port.rendered.files, rendered.files
    stale = [
        Expected(Code.OUTDATED, path) for path in before if path not in after or after[path].file != before[path].file
    ]
    new = [Expected(Code.MISSING, path) for path in after if port.at(path) not in port.files]
    if (
        not stale
        and not new
        and lock.dump(spec, snapshot, rendered) == port.files[paths.LOCK].data.replace(b"\r\n", b"\n")
    ):
        return None
    return [*stale, *new]


def _try_in_memory(port: Original, snapshot: Snapshot, clean: Memo, mutant: Mutant) -> tuple[Trial, list[Expected]]:
    """The trial, and all that the checker had to report in it."""
    reader, memo = Overlay(None, {**port.files, **mutant.changes}), Memo(clean)
    consequences = _consequences(port, snapshot, reader, memo) if mutant.rerenders else []
    if consequences is None:
        return Trial(mutant.kind, mutant.name, Outcome.EQUIVALENT, ()), []
    expected = [*mutant.expected, *consequences]

    def run() -> Reported:
        found = verify(reader, memo) if mutant.command == VERIFY else check_port(reader, memo)
        return [finding.as_json() for finding in found.findings]

    return _judge(replace(mutant, expected=expected), run), expected


def _try_on_disk(port: Original, mutant: Mutant, copy: Folder, real: RealCommand) -> Trial:
    write_files(copy, mutant.changes)
    try:
        return _judge(mutant, lambda: real(copy.root, mutant.command))
    finally:
        write_files(copy, {path: port.files.get(path) for path in mutant.changes})


def _judge(mutant: Mutant, run: Callable[[], Reported]) -> Trial:
    good, bad = (Outcome.CAUGHT, Outcome.MISSED) if mutant.expected else (Outcome.PASSED, Outcome.FALSE_ALARM)
    try:
        reported = run()
    except PortError as error:
        return Trial(mutant.kind, mutant.name, bad, mutant.expected, f"{mutant.command} could not run: {error}")
    absent = [expected for expected in mutant.expected if not expected.is_in(reported)]
    if not absent and (mutant.expected or not reported):
        return Trial(mutant.kind, mutant.name, good, mutant.expected)
    said = ", ".join(f"{finding['code']} at {finding['path']}" for finding in reported[:3]) or "nothing"
    why = f"{mutant.command} should report {absent[0] if absent else 'nothing'}; it reports {said}."
    return Trial(mutant.kind, mutant.name, bad, absent, why)
