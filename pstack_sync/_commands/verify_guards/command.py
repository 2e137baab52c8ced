"""The guards run with the real program, and their trials counted."""

import json
import os
import shlex
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from pstack_sync._adapters.workspace import open_port
from pstack_sync._commands.verify_guards.mutant import Expected, Reported
from pstack_sync._commands.verify_guards.trials import Guarded, Outcome, Trial, run_guards
from pstack_sync._values.errors import PortError
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.result import Result


@dataclass(frozen=True, kw_only=True)
class GuardsResult(Result):
    counts: Mapping[str, int]
    kinds: Mapping[str, Counter[Outcome]]

    def _fields(self) -> dict[str, object]:
        return {"counts": self.counts, "kinds": self.kinds}


def verify_guards(start: Path, only: str | None, progress: Callable[[str], None], singly: bool = False) -> GuardsResult:
    folder = open_port(start)
    return _counted(run_guards(folder, real_command, progress, only, singly), folder.root)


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


def _miss(trial: Trial) -> Finding:
    message = f"{trial.name}: {trial.why} Reproduce it: pstack-sync verify-guards --only {shlex.quote(trial.name)}"
    first = trial.expected[0] if trial.expected else Expected(Code.GUARD_MISSED)
    return Finding(Code.GUARD_MISSED, first.path, message, delta=first.delta)


def _counted(guarded: Guarded, root: Path) -> GuardsResult:
    kinds: dict[str, Counter[Outcome]] = {}
    for trial in guarded.trials:
        kinds.setdefault(trial.kind, Counter())[trial.outcome] += 1
    total = Counter(trial.outcome for trial in guarded.trials)
    counts = {
        "mutants": total[Outcome.CAUGHT] + total[Outcome.MISSED],
        "caught": total[Outcome.CAUGHT],
        "missed": total[Outcome.MISSED],
        "equivalent": total[Outcome.EQUIVALENT],
        "harmless": total[Outcome.PASSED] + total[Outcome.FALSE_ALARM],
        "false_alarms": total[Outcome.FALSE_ALARM],
        "not_tried": total[Outcome.NOT_TRIED],
        "on_real_files": total.total() - total[Outcome.EQUIVALENT] - total[Outcome.NOT_TRIED],
        "among_others": sum(not trial.alone for trial in guarded.trials),
    }
    findings = tuple(_miss(trial) for trial in guarded.trials if trial.why)
    equivalent = [
        Finding(Code.EQUIVALENT, None, f"{trial.name} changes neither the render nor the lock.")
        for trial in guarded.trials
        if trial.outcome is Outcome.EQUIVALENT
    ]
    not_tried = [
        Finding(
            Code.UNCHECKED, None, f"{kind}: {tally[Outcome.NOT_TRIED]:,} not tried, since this disk cannot show it."
        )
        for kind, tally in kinds.items()
        if tally[Outcome.NOT_TRIED]
    ]
    notices = (*guarded.notices, *not_tried, *equivalent)
    return GuardsResult(findings=findings, notices=notices, root=root, counts=counts, kinds=kinds)
