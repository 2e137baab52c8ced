"""Trying each mutant in a copy of the port on disk, and one of each kind with the real program too."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Container, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from pathlib import Path

from pstack_sync._adapters.workspace.folder import Folder, open_port
from pstack_sync._adapters.workspace.scratch import TempCopy
from pstack_sync._core.piisms import evidence_file
from pstack_sync._core.verify import owned_paths
from pstack_sync._services.guards.mutant import (
    CHECK,
    UPDATE,
    VERIFY,
    Batch,
    Expectations,
    Expected,
    Mutant,
    Original,
    Reported,
    as_one,
    batches,
    expectations_of,
    vouched_for,
)
from pstack_sync._services.guards.parallel import parallel_map
from pstack_sync._services.guards.planting import (
    allowance_mutants,
    base_mutants,
    delta_mutants,
    harmless_changes,
    output_mutants,
    planted_mutants,
    port_file_mutants,
    provides_mutants,
    record_mutants,
    rule_mutants,
    snapshot_mutants,
)
from pstack_sync._services.scan import check_new_text, check_port
from pstack_sync._services.verify import verify
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError, PortError
from pstack_sync._values.files import File, Overlay, Tree
from pstack_sync._values.findings import plural
from pstack_sync._values.memo import Memo


class MutantWorkspace:
    """Where mutants are tried. Each process gets its own copy of the port."""

    def __init__(self, folder: Path, files: Tree, modes: bool) -> None:
        self._folder, self._files, self._modes = folder, files, modes
        self._copies: dict[str, TempCopy] = {}
        self._clean: dict[str, File | None] = {}

    def copy(self, user: str = "") -> TempCopy:
        name = f"{os.getpid()}{user}"
        if name not in self._copies:
            self._copies[name] = TempCopy(self._folder / name, self._files, self._modes)
        return self._copies[name]

    def opened(self, changed: Container[str]) -> Folder:
        return _Planted(open_port(self.copy().root), changed, self._files, self._clean)


class _Planted(Folder):
    """Every walk, and every file that the mutant changed, comes from the disk each time. The rest come once."""

    def __init__(
        self, folder: Folder, changed: Container[str], files: Container[str], clean: dict[str, File | None]
    ) -> None:
        super().__init__(folder.root, folder.executables)
        self._changed, self._files, self._clean = changed, files, clean

    def read(self, path: str) -> File | None:
        if path in self._changed or path not in self._files or self.executables is not None:
            return super().read(path)
        if path not in self._clean:
            self._clean[path] = super().read(path)
        return self._clean[path]


RealCommand = Callable[[Path, str], Reported]
"""Runs a command of the real program in a folder. Raises `PortError` if it could not run."""


class TrialOutcome(StrEnum):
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
    outcome: TrialOutcome
    expected: Sequence[Expected]
    why: str = ""
    alone: bool = True


_Tried = tuple[Trial, Expectations | None]
"""A trial, with what the checker had to report. None if the mutant had no run of its own."""


def mutants(port: Original) -> Iterator[Mutant]:
    yield from output_mutants(port)
    yield from snapshot_mutants(port)
    yield from record_mutants(port)
    yield from base_mutants(port)
    yield from rule_mutants(port)
    yield from harmless_changes(port)
    yield from port_file_mutants(port)
    yield from allowance_mutants(port)
    yield from provides_mutants(port)
    yield from planted_mutants(port)
    yield from delta_mutants(port)


def run_trials(
    port: Original, real: RealCommand, progress: Callable[[str], None], only: str | None, singly: bool
) -> list[Trial]:
    """Try every mutant, or `only` the mutant of that name."""
    trials: list[Trial] = []
    repeated: dict[tuple[str, str], tuple[int, Future[Trial]]] = {}
    chosen = (mutant for mutant in mutants(port) if only in (None, mutant.name))
    # One thread, since the runs of the real program share one copy.
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(1) as pool:
        workspace = MutantWorkspace(Path(scratch), port.files, port.has_modes)
        try_batch = partial(_try_batch, partial(_try, port, workspace))
        for batch, results in parallel_map(try_batch, batches(chosen, 1 if singly else len(port.rendered.files))):
            for mutant, (trial, expectations) in zip(batch, results, strict=True):
                progress(f"{len(trials):,} mutants tried; now {trial.kind}")
                # The program's `update` would need an upstream that has the mutant.
                if expectations and mutant.command != UPDATE and (mutant.kind, mutant.command) not in repeated:
                    again = pool.submit(_try_the_program, workspace, mutant, expectations, real)
                    repeated[mutant.kind, mutant.command] = (len(trials), again)
                trials.append(trial)
        for index, future in repeated.values():
            if (trial := future.result()).why:
                trials[index] = replace(trial, why=f"As a program, {trial.why}")
    if not trials:
        raise ConfigError(f"--only {only} names no mutant of this port. Copy the name from a miss.")
    return trials


def read_clean(folder: Folder) -> Original:
    memo = Memo()
    verdict = verify(folder, memo)
    for command in (VERIFY, CHECK):
        if found := verdict.findings if command == VERIFY else check_port(folder, memo).findings:
            raise ConfigError(
                f"The port is not clean to begin with: {command} has {plural(len(found), 'finding')}. Fix that first."
            )
    spec, rendered, snapshot = verdict.spec, verdict.rendered, verdict.snapshot
    assert rendered and snapshot
    stored = [*folder.walk(paths.DELTAS, paths.is_clutter), paths.LOCK, paths.ACCEPTED]
    stored += [source.copy.proof for source in spec.sources]
    stored += [paths.join(spec.output, path) for path in owned_paths(spec, folder).union(rendered.files)]
    stored += [evidence_file(capability) for capability in spec.providers()]
    stored += [*spec.base.files, paths.BASE_PROOF] if spec.base else []
    tree: dict[str, File] = {path: file for path in stored if (file := folder.read(path))}
    tree |= {paths.vendored(path): file for path, file in snapshot.files.items()}
    return Original(tree, spec, rendered, snapshot, memo, folder.executables is None)


def _try_batch(attempt: Callable[[Mutant], _Tried], batch: Batch) -> list[_Tried]:
    """Try a batch. A mutant that the shared run leaves in doubt is tried alone, so a miss always names one mutant."""
    trial, expectations = attempt(as_one(batch)) if len(batch) > 1 else (None, None)
    caught = trial and trial.outcome is TrialOutcome.CAUGHT and expectations and not expectations.refusal
    return [
        (Trial(mutant.kind, mutant.name, TrialOutcome.CAUGHT, mutant.expected, alone=False), None)
        if shown
        else attempt(mutant)
        for mutant, shown in zip(batch, vouched_for(batch, trial.expected if trial and caught else ()), strict=True)
    ]


def _try(port: Original, workspace: MutantWorkspace, mutant: Mutant) -> _Tried:
    memo = Memo(port.memo)
    expectations = expectations_of(mutant, port, memo)
    if expectations is None:
        return Trial(mutant.kind, mutant.name, TrialOutcome.EQUIVALENT, ()), None
    if not workspace.copy().can_show(mutant.changes):
        return Trial(mutant.kind, mutant.name, TrialOutcome.NOT_TRIED, ()), None

    def run() -> Reported:
        reader = workspace.opened(mutant.changes)
        if mutant.command == UPDATE:
            found = check_new_text(Overlay(None, port.files), reader, {}, memo).findings
        else:
            found = (verify if mutant.command == VERIFY else check_port)(reader, memo).findings
        return [finding.as_json() for finding in found]

    with workspace.copy().changed(mutant.changes):
        return _judge(mutant, expectations, run), expectations


def _try_the_program(
    workspace: MutantWorkspace, mutant: Mutant, expectations: Expectations, real: RealCommand
) -> Trial:
    copy = workspace.copy("-program")
    with copy.changed(mutant.changes):
        return _judge(mutant, expectations, lambda: real(copy.root, mutant.command))


def _judge(mutant: Mutant, expectations: Expectations, run: Callable[[], Reported]) -> Trial:
    expected, refusal = expectations
    good, bad = (
        (TrialOutcome.CAUGHT, TrialOutcome.MISSED) if expected else (TrialOutcome.PASSED, TrialOutcome.FALSE_ALARM)
    )
    try:
        reported = run()
    except PortError as error:
        if refusal and refusal in str(error):
            return Trial(mutant.kind, mutant.name, good, expected)
        return Trial(mutant.kind, mutant.name, bad, expected, f"{mutant.command} could not run: {error}")
    absent = [expected_finding for expected_finding in expected if refusal or not expected_finding.is_in(reported)]
    if not absent and (expected or not reported):
        return Trial(mutant.kind, mutant.name, good, expected)
    said = ", ".join(f"{finding['code']} at {finding['path']}" for finding in reported[:3]) or "nothing"
    should = "refuse" if refusal else f"report {absent[0] if absent else 'nothing'}"
    return Trial(mutant.kind, mutant.name, bad, absent, f"{mutant.command} should {should}; it reports {said}.")


def real_command(root: Path, command: str) -> Reported:
    # -P keeps the working folder off the import path: a port may hold upstream's Python files.
    search = os.pathsep.join(filter(None, [str(Path(__file__).parents[3]), os.environ.get("PYTHONPATH")]))
    done = subprocess.run(
        [sys.executable, "-P", "-m", "pstack_sync", "-C", str(root), command, "--format", "json"],
        env=os.environ | {"PYTHONPATH": search},
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    answer = json.loads(done.stdout or "{}")
    findings: Reported = answer.get("findings", [])
    if done.returncode != int(bool(findings)):
        cause = answer.get("error") or done.stderr.decode(errors="replace").strip()[-200:]
        raise PortError(f"exit status {done.returncode}. {cause}")
    return findings
