"""How `verify-guards` reaches the real program, and how its result is shown."""

import json
import os
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

from pstack_sync.cli.output import Result, verdict_line
from pstack_sync.guards import Guarded, Outcome, Trial
from pstack_sync.guards.mutant import Expected, Reported
from pstack_sync.values.errors import PortError
from pstack_sync.values.findings import Code, Finding, plural


def real_command(root: Path, command: str) -> Reported:
    # -P keeps the working folder off the import path: a port may hold upstream's Python files.
    search = os.pathsep.join(filter(None, [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]))
    done = subprocess.run(
        [sys.executable, "-P", "-m", "pstack_sync", "-C", str(root), command, "--format", "json"],
        env=os.environ | {"PYTHONPATH": search},
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    findings: Reported = json.loads(done.stdout or "{}").get("findings", [])
    if done.returncode != int(bool(findings)):
        raise PortError(f"exit status {done.returncode}. {done.stderr.decode(errors='replace').strip()[-200:]}")
    return findings


def _miss(trial: Trial) -> Finding:
    message = f"{trial.name}: {trial.why} Reproduce it: pstack-sync verify-guards --only {shlex.quote(trial.name)}"
    first = trial.expected[0] if trial.expected else Expected(Code.GUARD_MISSED)
    return Finding(Code.GUARD_MISSED, first.path, message, delta=first.delta)


def guard_result(guarded: Guarded, root: Path) -> Result:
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
        "on_real_files": guarded.on_disk,
    }
    findings = [_miss(trial) for trial in guarded.trials if trial.why]
    equivalent = [
        Finding(Code.EQUIVALENT, None, f"{trial.name} changes neither the render nor the lock.")
        for trial in guarded.trials
        if trial.outcome is Outcome.EQUIVALENT
    ]
    table = [f"{'kind':<26}" + "".join(f"{outcome:>13}" for outcome in Outcome)]
    table += [
        f"{kind:<26}" + "".join(f"{tally[outcome] or '-':>13}" for outcome in Outcome) for kind, tally in kinds.items()
    ]
    summary = (
        f"{plural(counts['mutants'], 'mutant')}: {counts['caught']:,} caught, {counts['missed']:,} missed. "
        f"{total[Outcome.PASSED]} of {counts['harmless']} harmless changes passed. "
        f"{guarded.on_disk} also ran on real files."
    )
    lines = [*table, summary, verdict_line(findings, "The guards hold.")]
    return Result(findings, [*guarded.notices, *equivalent], lines, {"counts": counts, "kinds": kinds}, root)
